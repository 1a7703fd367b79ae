"""The tensor. Its methods call the package's functions, which are looked up when they run."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, TypeAlias

import rushlight

from . import _native
from ._arguments import Axes, Sizes, as_tuple, text_of
from ._context import Device, context
from ._dtypes import FLOATING, REAL, DType
from ._errors import ArgumentError, ShapeError, make_error

__all__ = ["Tensor"]

_DTYPES = {dtype.value: dtype for dtype in DType}
_Operator: TypeAlias = "Callable[[Tensor, Operand], Tensor]"


def _is_operand(other: object, kinds: tuple[type, ...] = (float, int, numbers.Complex)) -> bool:
    if isinstance(other, (Tensor, *kinds)):
        return True
    # Python would go on to compare identities or repeat the list, and NumPy to leave the tape.
    if isinstance(other, list | tuple) or hasattr(other, "__dlpack__"):
        raise TypeError(f"a Tensor does not mix with a {type(other).__name__}: see asarray")
    return False


def before_writing(x: Tensor) -> Tensor:
    """`x` as an operand of what will overwrite it. A tape may need its old values."""
    return x.copy() if x.device._has_tape else x


def _operators(name: str) -> tuple[_Operator, _Operator, _Operator]:
    """x + y, y + x and x += y, for the function "add"."""

    def plain(self: Tensor, other: Operand) -> Any:
        return getattr(rushlight, name)(self, other) if _is_operand(other) else NotImplemented

    def reflected(self: Tensor, other: Operand) -> Any:
        return getattr(rushlight, name)(other, self) if _is_operand(other) else NotImplemented

    def in_place(self: Tensor, other: Operand) -> Any:
        # The derivative of a sum needs no operand.
        old = self if name in ("add", "subtract") else before_writing(self)
        _native.copy(self, getattr(rushlight, name)(old, old if other is self else other))
        return self

    return plain, reflected, in_place


def _reduction(name: str) -> Callable[..., Tensor]:
    def method(self: Tensor, axis: Axes = None, *, out: None = None, **options: Any) -> Any:
        # numpy.sum(x) and its kin call the method, with `out`, `dtype` and `ddof`.
        if out is not None:
            raise TypeError(f"{name} has no `out`")
        if options.get("dtype") is None:
            options.pop("dtype", None)
        if "ddof" in options and "correction" not in options:
            options["correction"] = options.pop("ddof")
        return getattr(rushlight, name)(self, axis=axis, **options)

    method.__name__, method.__doc__ = name, f"rushlight.{name} of the tensor."
    return method


class Tensor(_native.Tensor):
    """An array on one device. `asarray`, `from_dlpack`, `zeros` and the like make one."""

    __slots__ = ("__weakref__",)
    # So that NumPy's operators defer to ours, instead of converting silently.
    __array_priority__ = 100

    @property
    def dtype(self) -> DType:
        return _DTYPES[_native.tensor_dtype(self)]

    @property
    def ndim(self) -> int:
        return _native.tensor_rank(self)

    @property
    def size(self) -> int:
        return _native.tensor_count(self)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def is_contiguous(self) -> bool:
        """Whether the elements lie densely in row-major order."""
        return bool(_native.tensor_is_contiguous(self))

    @property
    def is_read_only(self) -> bool:
        return bool(_native.tensor_is_read_only(self))

    @property
    def T(self) -> Tensor:
        """A view of a matrix transposed. For a batch of them, see `mT`."""
        if self.ndim > 2:
            raise ShapeError(f"T is not for shape {self.shape}: see mT and permute_dims")
        return _native.permute(self, range(self.ndim)[::-1])

    @property
    def mT(self) -> Tensor:
        """A view with each matrix transposed."""
        return _native.transpose(self, -2, -1)

    def data_ptr(self) -> int:
        """The address of the element at index zero, on the tensor's device."""
        return _native.tensor_data(self)

    def to_device(self, device: Device, /, *, stream: None = None) -> Tensor:
        """The tensor on another context: a view from one CPU context to another, else a copy."""
        target = context(device)
        if stream is not None:
            raise ValueError("a context has its own stream: see Context")
        if target is self.device:
            return self
        if str(target) == _native.tensor_device(self) == "cpu" and not self.device._has_tape:
            return _native.detach(target, self)
        return _native.transfer(target, self.device, self)

    def astype(self, dtype: DType, /, *, copy: bool = True) -> Tensor:
        return rushlight.astype(self, dtype, copy=copy)

    def reshape(self, shape: Sizes, /, *more: int) -> Tensor:
        return rushlight.reshape(self, as_tuple(shape) + more)

    def flatten(self) -> Tensor:
        """A copy as a vector."""
        return rushlight.reshape(self, self.size, copy=True)

    def squeeze(self, axis: Axes = None) -> Tensor:
        return rushlight.squeeze(self, axis)

    sum, prod, mean, var, std = map(_reduction, ("sum", "prod", "mean", "var", "std"))
    min, max, argmin, argmax = map(_reduction, ("min", "max", "argmin", "argmax"))
    any, all = map(_reduction, ("any", "all"))

    def detach(self) -> Tensor:
        """A view that is a constant to the tape."""
        return _native.detach(self.device, self)

    def copy(self) -> Tensor:
        """A dense, row-major copy."""
        return _native.contiguous(self)

    def tobytes(self) -> bytes:
        """The elements in row-major order."""
        return bytes(rushlight._host.read(self))

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return rushlight._host.to_lists(self)

    def item(self) -> Any:
        """The only element, as a Python number."""
        integer, real, imag = _native.item(self)
        if self.dtype in FLOATING:
            return real if self.dtype in REAL else complex(real, imag)
        return bool(integer) if self.dtype is DType.bool else integer + int(real)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item(), digits)

    def __index__(self) -> int:
        if self.ndim or self.dtype in (*FLOATING, DType.bool):
            raise TypeError("only an integer tensor of rank 0 is an index")
        return int(self)

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("a tensor of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: Operand) -> bool:
        return bool(rushlight.equal(self, value).any())

    def __getitem__(self, key: Any) -> Tensor:
        return rushlight._indexing.get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        rushlight._indexing.set_item(self, key, value)

    def __repr__(self) -> str:
        return text_of(lambda room: _native.format(self, {}, room)).rstrip()

    def __str__(self) -> str:
        """A tensor of rank 0 prints as a number, so that it fits in a line of text."""
        return repr(self) if self.ndim else repr(self).partition("\n")[0]

    def __format__(self, specification: str) -> str:
        return format(self.item(), specification) if specification else str(self)

    def __bytes__(self) -> bytes:
        return self.tobytes()

    def __copy__(self) -> Tensor:
        return self.copy()

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        rebuild = functools.partial(rushlight.from_bytes, device=self.device)
        return rebuild, (self.tobytes(), self.shape, self.dtype)

    def __array_namespace__(self, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None:
            raise ArgumentError("rushlight has only a part of each version of the array API")
        return rushlight

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """NumPy calls this only if it was refused a buffer, so this gives it the reason."""
        import numpy

        return numpy.array(memoryview(self), dtype=dtype, copy=copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return rushlight._sharing.dlpack_device(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        return rushlight._sharing.to_capsule(self, stream, max_version, dl_device, copy)

    def __neg__(self) -> Tensor:
        return _native.negative(self)

    def __pos__(self) -> Tensor:
        return self.copy()

    def __abs__(self) -> Tensor:
        return _native.abs(self)

    def __invert__(self) -> Tensor:
        return _native.logical_not(self)

    def __matmul__(self, other: Tensor) -> Tensor:
        return _native.matmul(self, other) if _is_operand(other, ()) else NotImplemented

    def __rmatmul__(self, other: Tensor) -> Tensor:
        return _native.matmul(other, self) if _is_operand(other, ()) else NotImplemented

    def __imatmul__(self, other: Tensor) -> Tensor:
        old = before_writing(self)
        product = _native.matmul(old, old if other is self else other)
        if product.shape != self.shape:
            raise ShapeError(f"a product of {product.shape} does not fit {self.shape}")
        _native.copy(self, product)
        return self

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __and__, __rand__, __iand__ = _operators("logical_and")
    __or__, __ror__, __ior__ = _operators("logical_or")
    __xor__, __rxor__, __ixor__ = _operators("logical_xor")
    __lt__ = _operators("less")[0]
    __le__ = _operators("less_equal")[0]
    __gt__ = _operators("greater")[0]
    __ge__ = _operators("greater_equal")[0]
    __eq__ = _operators("equal")[0]  # type: ignore[assignment]
    __ne__ = _operators("not_equal")[0]  # type: ignore[assignment]


Operand: TypeAlias = Tensor | complex

_native.configure(Tensor, make_error)
