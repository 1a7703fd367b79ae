"""Making tensors. The default types are float64, int64 and complex128, as in NumPy."""

from typing import Any

from . import _host, _native
from ._arguments import Sizes, as_tuple
from ._autograd import context_of
from ._context import Device, context
from ._dtypes import DType
from ._sharing import from_buffer, from_dlpack, placed
from ._tensor import Operand, Tensor

__all__ = [
    "arange",
    "asarray",
    "astype",
    "empty",
    "empty_like",
    "eye",
    "from_bytes",
    "full",
    "full_like",
    "linspace",
    "ones",
    "ones_like",
    "zeros",
    "zeros_like",
]


def _buffer_of(obj: Any) -> memoryview | None:
    try:
        return memoryview(obj)
    except TypeError:
        return None


def _stacked(nested: Any, dtype: DType | None, device: Device | None) -> Tensor | None:
    """Lists of arrays of one type keep that type, and tensors their device and their tape."""
    if not _host.holds_arrays(nested):
        return None
    parts = [asarray(item, dtype=dtype, device=device) for item in nested]
    if len(types := {part.dtype for part in parts}) > 1:
        dtype = _host.type_of_numbers(*(zeros((), dtype=one) for one in types))
        wrapped = (part.astype(DType.int64) < 0 for part in parts if part.dtype is DType.uint64)
        if dtype is DType.int64 and any(mask.any() for mask in wrapped):
            raise OverflowError("mixed integers become int64, which a uint64 here does not fit")
    target = next((part.device for part in parts if part.device != "cpu"), context_of(parts))
    return _native.stack([asarray(part, dtype=dtype, device=target) for part in parts], 0)


def asarray(
    obj: Any,
    /,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
    copy: bool | None = None,
) -> Tensor:
    """A tensor of a number, nested lists, a buffer, or anything with `__dlpack__`.

    It shares memory where it can, unless `copy` is True. If `copy` is False, it must.
    """
    if isinstance(obj, Tensor):
        x = obj
    elif (view := _buffer_of(obj)) is not None:
        ctx = context(device)
        x = from_buffer(ctx if ctx == "cpu" else context(), view, copy is not False)
    elif hasattr(obj, "__dlpack__"):
        x = from_dlpack(obj, device=device, copy=False if copy is False else None)
    elif copy is False:
        raise ValueError(f"a {type(obj).__name__} cannot become a tensor without a copy")
    elif (stacked := _stacked(obj, dtype, device)) is not None:
        return stacked
    else:
        return _host.from_lists(context(device), obj, dtype)
    if dtype is not None and dtype is not x.dtype:
        if copy is False:
            raise ValueError(f"{x.dtype.name} cannot become {dtype} without a copy")
        x, copy = _native.cast(x, dtype), None
    return placed(x, x.device if device is None else context(device), copy, ValueError)


def from_bytes(
    data: bytes | bytearray | memoryview,
    /,
    shape: Sizes,
    dtype: DType,
    *,
    device: Device | None = None,
) -> Tensor:
    """A copy of elements in row-major order, as `Tensor.tobytes` gives them."""
    return _native.from_host(context(device), dtype, as_tuple(shape), data)


def astype(
    x: Tensor, dtype: DType, /, *, copy: bool = True, device: Device | None = None
) -> Tensor:
    """`x` converted to `dtype`. With `copy` False, it is `x` itself if nothing changes."""
    return asarray(x, dtype=dtype, device=device, copy=copy or None)


def zeros(shape: Sizes, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """A tensor of zeros."""
    return _native.zeros(context(device), dtype or DType.float64, as_tuple(shape))


def zeros_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """`zeros` in the shape, type and device of `x`."""
    return zeros(x.shape, dtype=dtype or x.dtype, device=device or x.device)


def ones(shape: Sizes, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """A tensor of ones."""
    return _native.ones(context(device), dtype or DType.float64, as_tuple(shape))


def ones_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """`ones` in the shape, type and device of `x`."""
    return ones(x.shape, dtype=dtype or x.dtype, device=device or x.device)


def empty(shape: Sizes, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """A tensor of unspecified values."""
    return zeros(shape, dtype=dtype, device=device)


def empty_like(x: Tensor, /, *, dtype: DType | None = None, device: Device | None = None) -> Tensor:
    """`empty` in the shape, type and device of `x`."""
    return empty(x.shape, dtype=dtype or x.dtype, device=device or x.device)


def full(
    shape: Sizes, fill_value: Operand, *, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """A tensor with one value in every element."""
    if isinstance(fill_value, Tensor):
        value = asarray(fill_value, dtype=dtype, device=device)
        return _native.broadcast_to(value, as_tuple(shape)).copy()
    dtype = dtype or _host.type_keeping(fill_value)
    return _native.full(context(device), dtype, as_tuple(shape), fill_value)


def full_like(
    x: Tensor, /, fill_value: Operand, *, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """`full` in the shape, type and device of `x`."""
    return full(x.shape, fill_value, dtype=dtype or x.dtype, device=device or x.device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: DType | None = None,
    device: Device | None = None,
) -> Tensor:
    """A matrix with ones on diagonal `k`, and zeros elsewhere."""
    return _native.eye(
        context(device), dtype or DType.float64, n_rows, n_rows if n_cols is None else n_cols, k
    )


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
) -> Tensor:
    """The vector start, start + step, ... without `stop`; or with no `stop`, from 0 to `start`."""
    if stop is None:
        start, stop = 0, start
    dtype = dtype or _host.type_of_numbers(start, stop, step)
    return _native.arange(context(device), dtype, start, stop, step)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: DType | None = None,
    device: Device | None = None,
    endpoint: bool = True,
) -> Tensor:
    """`num` evenly spaced values."""
    dtype = dtype or _host.type_keeping(start, stop, 0.0)
    return _native.linspace(context(device), dtype, start, stop, num, endpoint)
