"""The functions of rushlight.linalg."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from . import _native
from ._arguments import Axes, as_axes, as_tuple, choose, positive
from ._dtypes import DType
from ._errors import ArgumentError, LinAlgError, ShapeError
from ._manipulation import expand_dims, matrix_transpose, moveaxis
from ._mathematics import matmul, tensordot, vecdot
from ._tensor import Tensor

__all__ = [
    "EighResult",
    "LUResult",
    "LinAlgError",
    "LstsqResult",
    "QRResult",
    "SVDResult",
    "SVDTopKResult",
    "SVDTruncatedResult",
    "SlogdetResult",
    "cholesky",
    "cholesky_solve",
    "cond",
    "det",
    "diagonal",
    "eigh",
    "eigvalsh",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_norm",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svd_top_k",
    "svd_truncated",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

Order = float | Literal["fro", "nuc"]
Algorithm = Literal["auto", "jacobi", "qr_iteration", "divide_and_conquer", "polar"]
_ALGORITHMS = {
    "auto": _native.SVD_AUTO,
    "jacobi": _native.SVD_JACOBI,
    "qr_iteration": _native.SVD_QR_ITERATION,
    "divide_and_conquer": _native.SVD_DIVIDE_AND_CONQUER,
    "polar": _native.SVD_POLAR,
}
_NORMS = {
    "fro": _native.NORM_FROBENIUS,
    "nuc": _native.NORM_NUCLEAR,
    1: _native.NORM_ONE,
    2: _native.NORM_TWO,
    math.inf: _native.NORM_INFINITY,
}


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class EighResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class LUResult(NamedTuple):
    LU: Tensor
    pivots: Tensor


@dataclass(frozen=True, eq=False, kw_only=True)
class LstsqResult:
    """Not a tuple, since NumPy's and PyTorch's have the residuals in second place."""

    solution: Tensor
    rank: Tensor


class SVDTopKResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor
    residual: Tensor


class SVDTruncatedResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor
    rank: Tensor
    discarded_weight: Tensor
    residual: Tensor


def _run(
    function: Callable[..., tuple[Tensor, ...]], wanted: str, check: bool, *arguments: Any
) -> tuple[Tensor, ...]:
    """Asking for `info` is what tells C not to fail."""
    return function(*arguments, wanted) if check else function(*arguments, f"{wanted} info")[:-1]


def _cutoffs(rtol: float | None, atol: float) -> "_native.CutoffOptions":
    """As in PyTorch, an `atol` above 0 makes the default `rtol` 0."""
    return {
        "has_relative_cutoff": rtol is not None or bool(atol > 0),
        "relative_cutoff": rtol or 0,
        "absolute_cutoff": atol,
    }


def _tolerance(given: float | None) -> float:
    """C takes 0 to mean its default."""
    if given == 0:
        raise ArgumentError("tolerance must be above 0")
    return given or 0


def _is_upper(UPLO: str) -> bool:
    return choose("UPLO", UPLO, {"L": False, "U": True})


def svd(
    x: Tensor, /, *, full_matrices: bool = True, algorithm: Algorithm = "auto", check: bool = True
) -> SVDResult:
    """x = U diag(S) Vh, with S descending."""
    options = {
        "full_matrices": full_matrices,
        "algorithm": choose("algorithm", algorithm, _ALGORITHMS),
    }
    return SVDResult(*_run(_native.svd, "u s vh", check, x, options))


def svdvals(x: Tensor, /, *, algorithm: Algorithm = "auto", check: bool = True) -> Tensor:
    """The singular values, descending."""
    options = {"algorithm": choose("algorithm", algorithm, _ALGORITHMS)}
    return _run(_native.svd, "s", check, x, options)[0]


def svd_top_k(
    x: Tensor,
    k: int,
    /,
    *,
    tolerance: float = 1e-3,
    seed: int = 0,
    max_iterations: int = 100,
    check: bool = True,
) -> SVDTopKResult:
    """The `k` largest singular values and their vectors, by a randomized block Krylov method."""
    options = {
        "tolerance": _tolerance(tolerance),
        "seed": seed,
        "max_iterations": positive("max_iterations", max_iterations),
    }
    return SVDTopKResult(*_run(_native.svd_top_k, "u s vh residual", check, x, k, options))


def svd_truncated(
    x: Tensor,
    /,
    max_rank: int | None = None,
    *,
    rtol: float = 0,
    atol: float = 0,
    weight_cutoff: float = 0,
    tolerance: float | None = None,
    seed: int = 0,
    max_iterations: int = 100,
    check: bool = True,
) -> SVDTruncatedResult:
    """The best approximation by the values that pass the cut-offs, with zeros past `rank`.

    With a `tolerance` it iterates as `svd_top_k` does, instead of taking a full SVD.
    """
    options = {
        "relative_cutoff": rtol,
        "absolute_cutoff": atol,
        "weight_cutoff": weight_cutoff,
        "tolerance": _tolerance(tolerance),
        "seed": seed,
        "max_iterations": positive("max_iterations", max_iterations),
    }
    limit = 2**63 - 1 if max_rank is None else max_rank
    wanted = "u s vh rank discarded_weight residual"
    return SVDTruncatedResult(*_run(_native.svd_truncated, wanted, check, x, limit, options))


def qr(
    x: Tensor, /, *, mode: Literal["reduced", "complete"] = "reduced", check: bool = True
) -> QRResult:
    """x = Q R, where the diagonal of R is real and not negative."""
    options = {"full_matrices": choose("mode", mode, {"reduced": False, "complete": True})}
    return QRResult(*_run(_native.qr, "q r", check, x, options))


def cholesky(x: Tensor, /, *, upper: bool = False, check: bool = True) -> Tensor:
    """The L of x = L Lᴴ, or with `upper` the U of x = Uᴴ U."""
    return _run(_native.cholesky, "factor", check, x, upper)[0]


def eigh(x: Tensor, /, *, UPLO: Literal["L", "U"] = "L", check: bool = True) -> EighResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns."""
    return EighResult(*_run(_native.eigh, "values vectors", check, x, _is_upper(UPLO)))


def eigvalsh(x: Tensor, /, *, UPLO: Literal["L", "U"] = "L", check: bool = True) -> Tensor:
    """The ascending eigenvalues of a Hermitian matrix."""
    return _run(_native.eigh, "values", check, x, _is_upper(UPLO))[0]


def lu_factor(x: Tensor, /, *, check: bool = True) -> LUResult:
    """P x = L U, with both factors in one matrix, and row exchanges that count from 0."""
    return LUResult(*_run(_native.lu, "lu pivots", check, x))


def solve(x1: Tensor, x2: Tensor, /, *, adjoint: bool = False, check: bool = True) -> Tensor:
    """Solves x1 @ result = x2, or with `adjoint` the system of the conjugate transpose."""
    return _run(_native.solve, "x", check, x1, x2, {"adjoint": adjoint})[0]


def lu_solve(
    factors: tuple[Tensor, Tensor], b: Tensor, /, *, adjoint: bool = False, check: bool = True
) -> Tensor:
    """`solve`, given the result of `lu_factor`."""
    return _run(_native.lu_solve, "x", check, *factors, b, {"adjoint": adjoint})[0]


def cholesky_solve(
    factor: Tensor, b: Tensor, /, *, upper: bool = False, check: bool = True
) -> Tensor:
    """`solve`, given the result of `cholesky`."""
    return _run(_native.cholesky_solve, "x", check, factor, b, upper, {})[0]


def solve_triangular(
    a: Tensor,
    b: Tensor,
    /,
    *,
    upper: bool,
    unit_diagonal: bool = False,
    adjoint: bool = False,
    check: bool = True,
) -> Tensor:
    """`solve` with one triangle of `a`."""
    return _run(
        _native.triangular_solve, "x", check, a, b, upper, unit_diagonal, {"adjoint": adjoint}
    )[0]


def inv(x: Tensor, /, *, check: bool = True) -> Tensor:
    """The inverse."""
    return _run(_native.inverse, "inverse", check, x)[0]


def det(x: Tensor, /, *, check: bool = True) -> Tensor:
    """The determinant."""
    return _run(_native.det, "det", check, x)[0]


def slogdet(x: Tensor, /, *, check: bool = True) -> SlogdetResult:
    """The determinant as sign * exp(logabsdet)."""
    return SlogdetResult(*_run(_native.slogdet, "sign log_abs", check, x))


def lstsq(
    a: Tensor,
    b: Tensor,
    /,
    *,
    rtol: float | None = None,
    atol: float = 0,
    damping: float = 0,
    check: bool = True,
) -> LstsqResult:
    """The shortest X that minimises |a X - b|² + damping² |X|², and the rank of `a`."""
    x, rank = _run(_native.lstsq, "x rank", check, a, b, damping, _cutoffs(rtol, atol))
    return LstsqResult(solution=x, rank=rank)


def pinv(
    x: Tensor,
    /,
    *,
    rtol: float | None = None,
    atol: float = 0,
    damping: float = 0,
    check: bool = True,
) -> Tensor:
    """The pseudo-inverse, or with `damping` Tikhonov's regularised one."""
    return _run(_native.pinv, "inverse", check, x, damping, _cutoffs(rtol, atol))[0]


def matrix_rank(
    x: Tensor, /, *, rtol: float | None = None, atol: float = 0, check: bool = True
) -> Tensor:
    """How many singular values are above both `atol` and `rtol` times the largest.

    By default `rtol` is max(m, n) times the type's epsilon, or 0 if `atol` is above 0. The same
    holds in `pinv` and `lstsq`.
    """
    return _run(_native.matrix_rank, "rank", check, x, _cutoffs(rtol, atol))[0]


def cond(x: Tensor, /, p: Order = 2, *, check: bool = True) -> Tensor:
    """The condition number in the norm `p`."""
    return _run(_native.cond, "out", check, x, choose("p", p, _NORMS))[0]


def matrix_norm(
    x: Tensor, /, *, keepdims: bool = False, ord: Order = "fro", check: bool = True
) -> Tensor:
    """The norm of each matrix. A negative order takes the smallest sum or singular value."""
    if ord == -2:
        result = _native.min(svdvals(x, check=check), (-1,), False)
    elif ord in (-1, -math.inf):
        result = _native.min(vector_norm(x, axis=-2 if ord == -1 else -1, ord=1), (-1,), False)
    else:
        result = _run(_native.matrix_norm, "out", check, x, choose("ord", ord, _NORMS))[0]
    return expand_dims(result, (-2, -1)) if keepdims else result


def vector_norm(
    x: Tensor, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> Tensor:
    """sum(abs(x) ** ord) ** (1 / ord), without overflow."""
    return _native.vector_norm(x, as_axes(axis), keepdims, ord)


def norm(
    x: Tensor, /, ord: Order | None = None, axis: Axes = None, keepdims: bool = False
) -> Tensor:
    """NumPy's norm: that of a matrix over two axes, and otherwise of a vector."""
    axes = tuple(range(x.ndim)) if axis is None else as_tuple(axis)
    if ord is None or (len(axes) == 1 and not isinstance(ord, str)):
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
    if len(axes) != 2:
        raise ShapeError(f"a norm of order {ord!r} is not defined over {len(axes)} axes")
    result = matrix_norm(moveaxis(x, axes, (-2, -1)), ord=ord)
    return expand_dims(result, axes) if keepdims else result


def outer(x1: Tensor, x2: Tensor, /) -> Tensor:
    """The outer product of two vectors."""
    if (x1.ndim, x2.ndim) != (1, 1):
        raise ShapeError(f"shapes {x1.shape} and {x2.shape} are not those of two vectors")
    return x1[:, None] * x2


def diagonal(x: Tensor, /, *, offset: int = 0) -> Tensor:
    """A view of a diagonal of each matrix."""
    return _native.diagonal(x, offset, -2, -1)


def trace(x: Tensor, /, *, offset: int = 0, dtype: DType | None = None) -> Tensor:
    """The sum of a diagonal of each matrix."""
    if dtype is None:
        return _native.trace(x, offset)
    return _native.trace(x.astype(dtype, copy=False), offset).astype(dtype, copy=False)
