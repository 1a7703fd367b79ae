"""The elementwise functions that are not generated, and products."""

from collections.abc import Sequence

from . import _native
from ._arguments import as_tuple
from ._autograd import context_of
from ._dtypes import COMPLEX, FLOATING
from ._elementwise import maximum, minimum
from ._errors import ShapeError
from ._host import type_keeping
from ._manipulation import moveaxis
from ._operands import like
from ._tensor import Operand, Tensor

__all__ = [
    "axpy",
    "clip",
    "gemm",
    "matmul",
    "outer",
    "positive",
    "reciprocal",
    "square",
    "tensordot",
    "vecdot",
    "where",
]


def positive(x: Tensor, /) -> Tensor:
    """A copy of `x`."""
    return _native.contiguous(x)


def square(x: Tensor, /) -> Tensor:
    """x * x."""
    return _native.multiply(x, x)


def reciprocal(x: Tensor, /) -> Tensor:
    """1 / x."""
    return _native.apply_scalar_left(x, _native.BINARY_DIVIDE, 1)


def clip(
    x: Tensor, /, min: Tensor | float | None = None, max: Tensor | float | None = None
) -> Tensor:
    """minimum(maximum(x, min), max), where a bound of None is left out."""
    if not isinstance(min, Tensor) and not isinstance(max, Tensor):
        return _native.clamp(x, min, max)
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


def where(condition: Tensor, x1: Operand, x2: Operand, /) -> Tensor:
    """`x1` where `condition` is true, and `x2` elsewhere. Either may be a number."""
    if not isinstance(x1, Tensor) and not isinstance(x2, Tensor):
        x1 = _native.full(context_of([condition]), type_keeping(x1, x2), (), x1)
    return _native.where(condition, like(x1, x2), like(x2, x1))


def axpy(y: Tensor, x: Tensor, /, *, alpha: complex = 1) -> None:
    """Adds `alpha * x` to `y` in place, in one pass."""
    _native.axpy(y, x, alpha)


def matmul(x1: Tensor, x2: Tensor, /) -> Tensor:
    """x1 @ x2."""
    return _native.matmul(x1, x2)


def gemm(
    c: Tensor,
    a: Tensor,
    b: Tensor,
    /,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    conjugate_a: bool = False,
    conjugate_b: bool = False,
) -> None:
    """Writes `alpha * a @ b + beta * c` into `c`, which is not read if `beta` is 0."""
    _native.gemm(c, a, b, alpha, beta, conjugate_a, conjugate_b)


def tensordot(
    x1: Tensor, x2: Tensor, /, *, axes: int | tuple[Sequence[int], Sequence[int]] = 2
) -> Tensor:
    """Sums products over pairs of axes, or over the last `axes` of `x1` and the first of `x2`."""
    if isinstance(axes, Sequence):
        first, second = axes
        return _native.tensordot(x1, x2, as_tuple(first), as_tuple(second))
    if axes < 0:
        raise ValueError(f"axes is {axes}, but must not be negative")
    return _native.tensordot(x1, x2, range(-axes, 0), range(axes))


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The product of each element of `x1` with each of `x2`, as a matrix."""
    return _native.reshape(x1, (x1.size, 1)) * _native.reshape(x2, (x2.size,))


def vecdot(x1: Tensor, x2: Tensor, /, *, axis: int = -1) -> Tensor:
    """The sum of conj(x1) * x2 along `axis`, which is counted in each operand separately."""
    a, b = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ShapeError(f"shapes {x1.shape} and {x2.shape} differ along axis {axis}")
    total = _native.sum((_native.conj(a) if a.dtype in COMPLEX else a) * b, (-1,), False)
    return total if x1.dtype in FLOATING else _native.cast(total, x1.dtype)
