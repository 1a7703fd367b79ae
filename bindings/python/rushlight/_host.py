"""Copying between tensors and Python's bytes, lists and numbers."""

import array
import math
import numbers
from typing import Any

from . import _native
from ._context import Context
from ._dtypes import COMPLEX, FLOATING, REAL, SIGNED, UNSIGNED, DType
from ._errors import ShapeError
from ._tensor import Tensor

# The array module's codes.
_CODES = dict(zip((DType.bool, *SIGNED, *UNSIGNED), "BbhiqBHIQ", strict=True))


def read(x: Tensor) -> bytearray:
    data = bytearray(x.nbytes)
    _native.to_host(x, data)
    return data


def to_lists(x: Tensor) -> Any:
    if x.dtype in FLOATING:
        x = _native.cast(x, DType.float64 if x.dtype in REAL else DType.complex128)
    items: list[Any] = array.array(_CODES.get(x.dtype, "d"), read(x)).tolist()
    if x.dtype in COMPLEX:
        items = list(map(complex, items[::2], items[1::2]))
    elif x.dtype is DType.bool:
        items = list(map(bool, items))
    for axis in reversed(range(x.ndim)):
        size = x.shape[axis]
        items = [items[i * size : (i + 1) * size] for i in range(math.prod(x.shape[:axis]))]
    return items[0]


def holds_arrays(nested: Any) -> bool:
    """Whether these are lists with a tensor, or another library's array or number, somewhere."""
    items, kinds = [nested], {type(nested)}
    for _ in range(_native.MAX_RANK):
        if not any(issubclass(kind, list | tuple) for kind in kinds):
            break
        items = [inner for item in items if isinstance(item, list | tuple) for inner in item]
        kinds = set(map(type, items))
        if any(hasattr(kind, "dtype") for kind in kinds):
            return True
    return False


def _flatten(nested: Any) -> tuple[list[int], list[Any], set[type]]:
    shape: list[int] = []
    items = [nested]
    while len(shape) <= _native.MAX_RANK:
        if any(hasattr(kind, "tolist") for kind in set(map(type, items))):
            items = [item.tolist() if hasattr(item, "tolist") else item for item in items]
        kinds = set(map(type, items))
        lists = {kind for kind in kinds if issubclass(kind, list | tuple | range)}
        if not lists:
            return shape, items, kinds
        if lists != kinds or len(set(map(len, items))) > 1:
            raise ShapeError(f"the lists are ragged after shape {tuple(shape)}")
        shape.append(len(items[0]))
        items = [inner for item in items for inner in item]
    raise ShapeError(f"a tensor has at most {_native.MAX_RANK} axes")


def default_type(kinds: set[type]) -> DType:
    """The type that holds numbers of all these classes."""
    for holds, dtype in (
        (bool, DType.bool),
        (numbers.Integral, DType.int64),
        (numbers.Real, DType.float64),
        (numbers.Complex, DType.complex128),
    ):
        if all(issubclass(kind, holds) for kind in kinds):
            return dtype if kinds else DType.float64
    names = sorted(kind.__name__ for kind in kinds if not issubclass(kind, numbers.Complex))
    raise TypeError(f"a tensor holds numbers, not {names[0]}")


def type_of_numbers(*values: Any) -> DType:
    """NumPy's numbers and tensors of one element count as the Python numbers that they hold."""
    return default_type({type(v.item() if hasattr(v, "item") else v) for v in values})


def type_keeping(*values: Any) -> DType:
    """The one type of the NumPy numbers and tensors among these, if the rest are of its sort or a
    narrower one. Otherwise `type_of_numbers`."""
    widest = type_of_numbers(*values)
    typed = [v for v in values if hasattr(v, "dtype")]
    names = {getattr(v.dtype, "name", "") for v in typed}
    if len(names) == 1 and type_of_numbers(*typed) is widest:
        return DType.__members__.get(names.pop(), widest)
    return widest


def from_lists(ctx: Context, nested: Any, dtype: DType | None) -> Tensor:
    shape, items, kinds = _flatten(nested)
    found = default_type(kinds)
    dtype = found if dtype is None else dtype
    if dtype in _CODES:
        whole = map(bool if dtype is DType.bool else int, items)
        return _native.from_host(ctx, dtype, shape, array.array(_CODES[dtype], whole))
    wide = DType.complex128 if found in COMPLEX else DType.float64
    if wide in COMPLEX:
        items = [part for item in items for part in (item.real, item.imag)]
    x = _native.from_host(ctx, wide, shape, array.array("d", items))
    return x if dtype is wide else _native.cast(x, dtype)
