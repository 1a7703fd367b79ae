"""Element types."""

import builtins
import enum
from dataclasses import dataclass
from typing import TYPE_CHECKING

from . import _native
from ._arguments import choose

if TYPE_CHECKING:
    from ._tensor import Tensor

__all__ = [
    "DType",
    "FloatInfo",
    "IntegerInfo",
    "bfloat16",
    "bool",
    "complex64",
    "complex128",
    "finfo",
    "float16",
    "float32",
    "float64",
    "iinfo",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]


class DType(enum.Enum):
    """An element type. int8, int16, uint16, uint32 and uint64 can only be stored and cast."""

    bool = _native.BOOL
    uint8 = _native.U8
    uint16 = _native.U16
    uint32 = _native.U32
    uint64 = _native.U64
    int8 = _native.I8
    int16 = _native.I16
    int32 = _native.I32
    int64 = _native.I64
    float16 = _native.F16
    bfloat16 = _native.BF16
    float32 = _native.F32
    float64 = _native.F64
    complex64 = _native.C64
    complex128 = _native.C128

    def __repr__(self) -> str:
        return f"rushlight.{self.name}"

    __str__ = __repr__

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return _native.dtype_size(self)


bool = DType.bool
uint8, uint16, uint32, uint64 = DType.uint8, DType.uint16, DType.uint32, DType.uint64
int8, int16, int32, int64 = DType.int8, DType.int16, DType.int32, DType.int64
float16, bfloat16, float32, float64 = DType.float16, DType.bfloat16, DType.float32, DType.float64
complex64, complex128 = DType.complex64, DType.complex128

SIGNED = (int8, int16, int32, int64)
UNSIGNED = (uint8, uint16, uint32, uint64)
REAL = (float16, bfloat16, float32, float64)
COMPLEX = (complex64, complex128)
FLOATING = REAL + COMPLEX
COMPLEX_OF = {float32: complex64, float64: complex128}
PARTS_OF = {complex64: float32, complex128: float64}
_KINDS: dict[str, tuple[DType, ...]] = {
    "bool": (bool,),
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": SIGNED + UNSIGNED,
    "real floating": REAL,
    "complex floating": COMPLEX,
    "numeric": SIGNED + UNSIGNED + FLOATING,
}


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> builtins.bool:
    """Whether `dtype` is of a kind, such as "integral" or "real floating", or of any in a tuple."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    return dtype is kind if isinstance(kind, DType) else dtype in choose("kind", kind, _KINDS)


@dataclass(frozen=True)
class FloatInfo:
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


@dataclass(frozen=True)
class IntegerInfo:
    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: "DType | Tensor", /) -> FloatInfo:
    """The limits of a floating-point type, or of the parts of a complex one."""
    dtype = type if isinstance(type, DType) else type.dtype
    dtype = PARTS_OF.get(dtype, dtype)
    if dtype not in REAL:
        raise ValueError(f"{dtype} is not a floating-point type")
    bits, fraction = 8 * dtype.itemsize, {float16: 10, bfloat16: 7, float32: 23, float64: 52}[dtype]
    eps, exponent = 2.0**-fraction, 2 ** (bits - fraction - 2) - 1
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(bits, eps, largest, -largest, 2.0 ** (1 - exponent), dtype)


def iinfo(type: "DType | Tensor", /) -> IntegerInfo:
    """The limits of an integer type."""
    dtype = type if isinstance(type, DType) else type.dtype
    if dtype not in SIGNED + UNSIGNED:
        raise ValueError(f"{dtype} is not an integer type")
    bits = 8 * dtype.itemsize
    least = -(2 ** (bits - 1)) if dtype in SIGNED else 0
    return IntegerInfo(bits, least + 2**bits - 1, least, dtype)
