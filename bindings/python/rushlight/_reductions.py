"""Reductions, sorting and searching."""

from typing import NamedTuple

from . import _native
from ._arguments import Axes, as_axes
from ._dtypes import DType
from ._errors import ShapeError
from ._tensor import Tensor

__all__ = [
    "TopKResult",
    "all",
    "any",
    "argmax",
    "argmin",
    "argsort",
    "count_nonzero",
    "cumulative_sum",
    "logsumexp",
    "max",
    "mean",
    "min",
    "nonzero",
    "prod",
    "sort",
    "std",
    "sum",
    "top_k",
    "var",
]


def _in_type(x: Tensor, dtype: DType | None) -> Tensor:
    return x if dtype in (None, x.dtype) else _native.cast(x, dtype)


def sum(
    x: Tensor, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> Tensor:
    """The sum. Integers and bool give int64, unless there is a `dtype`."""
    return _in_type(_native.sum(_in_type(x, dtype), as_axes(axis), keepdims), dtype)


def prod(
    x: Tensor, /, *, axis: Axes = None, dtype: DType | None = None, keepdims: bool = False
) -> Tensor:
    """The product. Integers and bool give int64, unless there is a `dtype`."""
    return _in_type(_native.prod(_in_type(x, dtype), as_axes(axis), keepdims), dtype)


def mean(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The mean of floating-point or complex elements."""
    return _native.mean(x, as_axes(axis), keepdims)


def min(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The smallest element, or NaN if there is one."""
    return _native.min(x, as_axes(axis), keepdims)


def max(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The largest element, or NaN if there is one."""
    return _native.max(x, as_axes(axis), keepdims)


def argmin(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The position of the first NaN, or else of the first smallest element."""
    return _native.argmin(x, as_axes(axis), keepdims)


def argmax(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The position of the first NaN, or else of the first largest element."""
    return _native.argmax(x, as_axes(axis), keepdims)


def logsumexp(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """log(sum(exp(x))), without overflow."""
    return _native.logsumexp(x, as_axes(axis), keepdims)


def any(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether any element is not zero."""
    return _native.any(x, as_axes(axis), keepdims)


def all(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Whether no element is zero."""
    return _native.all(x, as_axes(axis), keepdims)


def var(
    x: Tensor, /, *, axis: Axes = None, correction: float = 0, keepdims: bool = False
) -> Tensor:
    """The variance: of a population, or with a `correction` of 1 of a sample."""
    return _native.var(x, as_axes(axis), keepdims, correction)


def std(
    x: Tensor, /, *, axis: Axes = None, correction: float = 0, keepdims: bool = False
) -> Tensor:
    """The standard deviation: of a population, or with a `correction` of 1 of a sample."""
    return _native.std(x, as_axes(axis), keepdims, correction)


def count_nonzero(x: Tensor, /, *, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """How many elements are not zero."""
    return sum(_in_type(x, DType.bool), axis=axis, keepdims=keepdims)


def cumulative_sum(
    x: Tensor,
    /,
    *,
    axis: int | None = None,
    dtype: DType | None = None,
    include_initial: bool = False,
) -> Tensor:
    """The running sums along `axis`, which a vector does not need."""
    if axis is None and x.ndim > 1:
        raise ShapeError(f"a tensor of shape {x.shape} needs an axis")
    axis = axis or 0
    sums = _in_type(_native.cumsum(_in_type(x, dtype), axis), dtype)
    if not include_initial:
        return sums
    widths = [1, 0] + [0, 0] * (x.ndim - 1 - axis % x.ndim)
    return _native.pad(sums, widths, _native.PAD_CONSTANT, None)


def sort(x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True) -> Tensor:
    """The elements in order along `axis`, with NaNs last. It is always stable."""
    return _native.sort(x, axis, descending)


def argsort(
    x: Tensor, /, *, axis: int = -1, descending: bool = False, stable: bool = True
) -> Tensor:
    """The positions from which `sort` takes its elements."""
    return _native.argsort(x, axis, descending)


class TopKResult(NamedTuple):
    values: Tensor
    indices: Tensor


def top_k(x: Tensor, k: int, /, *, axis: int = -1, largest: bool = True) -> TopKResult:
    """The `k` largest or smallest elements along `axis`, in order, and their positions."""
    return TopKResult(*_native.top_k(x, k, axis, largest, "values indices"))


def nonzero(x: Tensor, /) -> tuple[Tensor, ...]:
    """The positions of the elements that are not zero, one vector an axis. It waits for a GPU."""
    if x.ndim == 0:
        raise ShapeError("nonzero needs at least one axis")
    mask = _native.reshape(_in_type(x, DType.bool), (x.size,))
    rest = argsort(mask, descending=True)[: int(sum(mask))]
    positions = []
    for size in x.shape[:0:-1]:
        positions.append(rest % (size or 1))
        rest = rest // (size or 1)
    return (rest, *reversed(positions))
