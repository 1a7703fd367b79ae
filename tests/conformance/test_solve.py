"""Linear systems, inverses and determinants."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from capi import Context, lib
from checks import DEVICE, LAYOUTS, LINALG, check_allocation_failures, fails, laid_out, sample
from factors import arrays, batches, check_solution, conditioned, only_triangle, triangle
from matrices import adjoint, epsilon, norm1, wide

# Orders and numbers of right-hand sides, on both sides of where the device changes its method.
if DEVICE == "cpu":
    SIZES = [
        (1, 1),
        (2, 8),
        (2, 9),
        (3, 600),
        (4, 1),
        (5, 3),
        (16, 16),
        (17, 1),
        (8, 8),
        (9, 1),
        (32, 32),
        (32, 63),
        (32, 64),
        (20, 1),
        (21, 1),
        (33, 257),
        (140, 5),
    ]
    LARGE = 256
else:
    SIZES = [(1, 1), (2, 3), (3, 100), (33, 2), (64, 1), (65, 3)]
    LARGE = 65
each_size = pytest.mark.parametrize("n, k", SIZES)
each_type = pytest.mark.parametrize("dtype", LINALG)
each_path = pytest.mark.parametrize("n", [4, 40, LARGE])
ONLY_X = (True, False)


def right_side(rng, a, k):
    """B = A X for a random X, which keeps the solution in range at any scale."""
    return (wide(a) @ sample(rng, (*a.shape[:-1], k), a.dtype)).astype(a.dtype)


def dominant(rng, shape, dtype):
    return sample(rng, shape, dtype) + (shape[-1] * 1.5 * np.eye(shape[-1])).astype(dtype)


@each_type
@pytest.mark.parametrize("n, k", [*SIZES, (LARGE + 1, 2)])
def test_solve_and_lu_solve(ctx, rng, dtype, n, k):
    for a in batches(conditioned(rng, n, dtype, "general"), [-1]):
        lu, pivots, _ = ctx.lu(a)
        for system, options in [(a, None), (adjoint(a), {"adjoint": 1})]:
            b = right_side(rng, system, k)
            check_solution(system, b, ctx.solve(a, b, options, want=ONLY_X))
            check_solution(system, b, ctx.lu_solve(lu, pivots, b, options, want=ONLY_X))


@each_type
@each_size
def test_cholesky_solve(ctx, rng, dtype, n, k):
    for upper, a in enumerate(batches(conditioned(rng, n, dtype, "definite"), [-1, -2])):
        factor = only_triangle(ctx.cholesky(a, upper % 2)[0].numpy(), upper % 2)
        b = right_side(rng, a, k)
        check_solution(a, b, ctx.cholesky_solve(factor, b, upper % 2, None, want=ONLY_X))


@each_type
@each_size
def test_triangular_solve(ctx, rng, dtype, n, k):
    # The R of a QR factorization has the condition of its matrix. Phases make its diagonal complex.
    r = np.linalg.qr(wide(conditioned(rng, n, dtype, "general")[-4:]), "r")
    phases = wide(sample(rng, n, dtype))
    r = (r * (phases / np.abs(phases))).astype(dtype)
    mild = (sample(rng, (4, n, n), dtype) / n).astype(dtype)
    for upper, unit, adjoined in itertools.product([0, 1], repeat=3):
        a = (
            triangle(mild, upper, 1) + np.eye(n, dtype=dtype)
            if unit
            else r
            if upper
            else adjoint(r)
        )
        system = adjoint(a) if adjoined else a
        b, given = right_side(rng, system, k), only_triangle(a, upper, unit)
        results = ctx.triangular_solve(given, b, upper, unit, {"adjoint": adjoined}, want=ONLY_X)
        check_solution(system, b, results)


@each_type
@pytest.mark.parametrize("n", [1, 2, 3, 5, 17, LARGE + 1])
def test_inverse(ctx, rng, dtype, n):
    stack = conditioned(rng, n, dtype, "general")
    # The inverse of a tiny, ill-conditioned matrix is close to overflow, and its norm past it.
    sizes = norm1(stack)[:, None, None]
    stack = np.where(sizes < 1e-20, stack * dtype(1e4), stack)
    for a in batches(stack, [0]):
        identity = np.broadcast_to(np.eye(n, dtype=dtype), a.shape)
        check_solution(a, identity, ctx.inverse(a, want=ONLY_X))


@each_type
@pytest.mark.parametrize("n", [0, 1, 2, 3, 9, 33, LARGE])
def test_determinants(ctx, rng, dtype, n):
    a = dominant(rng, (5, n, n), dtype)[:, rng.permutation(n)] / dtype(max(1.5 * n, 1))
    close = 30 * (n + 1) * epsilon(dtype)
    assert_allclose(ctx.det(a)[0].numpy(), np.linalg.det(wide(a)), rtol=close)
    for power in [0, np.finfo(dtype).maxexp - 30, np.finfo(dtype).minexp + 30]:
        sign, log_abs, _ = arrays(ctx.slogdet(a * dtype(2.0**power)))
        expected_sign, expected_log = np.linalg.slogdet(wide(a))
        assert (sign.dtype, log_abs.dtype) == (a.dtype, a.real.dtype)
        assert_allclose(sign, expected_sign, rtol=close)
        expected_log += n * power * np.log(2)
        assert_allclose(log_abs, expected_log, rtol=4 * epsilon(dtype), atol=close)


@each_type
def test_det_overflows_only_if_the_result_does(ctx, dtype):
    big = 2.0 ** (np.finfo(dtype).maxexp - 10)
    pivots = [[big, big, 1 / big, -3 / big], [1 / big, 1 / big, big, big], [big] * 4, [1 / big] * 4]
    a = np.stack([np.diag(row) for row in pivots]).astype(dtype)
    assert_array_equal(ctx.det(a)[0].numpy(), [-3, 1, np.inf, 0])


@each_path
def test_determinants_of_bad_matrices(ctx, rng, n):
    a = np.stack([np.eye(n), sample(rng, (n, n), np.float64), np.zeros((n, n)), np.eye(n)])
    a[1, :, 1], a[3, 0, 1] = 0, np.inf
    det, info = arrays(ctx.det(a))
    assert_array_equal(det, [1, 0, 0, np.nan])
    assert_array_equal(info, [0, 0, 0, lib.RUSH_ERR_NOT_FINITE])
    sign, log_abs = arrays(ctx.slogdet(a[:3], want=(True, True, False)))
    assert_array_equal([sign, log_abs], [[1, 0, 0], [0, -np.inf, -np.inf]])
    with fails("NOT_FINITE", "rush_slogdet", "[3]"):
        ctx.slogdet(a, want=(False, True, False))


def with_lu(ctx, a, b, options, **want):
    lu, pivots, _ = ctx.lu(a)
    return ctx.lu_solve(lu, pivots, b, options, **want)


# Each solve, and the matrix of the system that it takes `a` for.
SOLVES = {
    "solve": (lambda ctx, *given, **want: ctx.solve(*given, **want), lambda a: a),
    "lu_solve": (with_lu, lambda a: a),
    "cholesky_solve": (
        lambda ctx, a, b, options, **want: ctx.cholesky_solve(a, b, 0, options, **want),
        lambda a: np.tril(a) @ adjoint(np.tril(a)),
    ),
    "triangular_solve": (
        lambda ctx, a, b, options, **want: ctx.triangular_solve(a, b, 0, 0, options, **want),
        np.tril,
    ),
}
each_solve = pytest.mark.parametrize("name", SOLVES)


@each_solve
@pytest.mark.parametrize("n", [0, 3, 66])
def test_vectors_and_broadcasting(ctx, rng, name, n):
    solve, system_of = SOLVES[name]
    for a_batch, b_shape, vectors in [
        ((), (n,), 0),
        ((2,), (n,), 0),
        ((), (3, n, 2), 0),
        ((2, 1), (3, n, 1), 0),
        ((2, 1), (3, n), 1),
        ((0,), (n, 2), 0),
        ((1,), (0, n, 2), 0),
        ((2,), (n, 0), 0),
    ]:
        a, b = dominant(rng, (*a_batch, n, n), np.float64), sample(rng, b_shape, np.float64)
        x, info = arrays(solve(ctx, a, b, {"vectors": vectors}))
        as_columns = vectors or b.ndim == 1
        expected = np.linalg.solve(system_of(a), b[..., None] if as_columns else b)
        assert_array_equal(info, np.zeros(expected.shape[:-2], np.int32), strict=True)
        assert_allclose(x, expected[..., 0] if as_columns else expected, atol=1e-13, strict=True)


@each_solve
@pytest.mark.parametrize("n", [3, 66])
def test_views(ctx, rng, name, n):
    solve, system_of = SOLVES[name]
    a, b = dominant(rng, (2, 2, n, n), np.complex64), sample(rng, (2, 2, n, 3), np.complex64)
    for layout in LAYOUTS[1:]:
        given = [laid_out(ctx, array, layout) for array in (a, b)]
        if name == "lu_solve":
            factors = [laid_out(ctx, array, layout) for array in arrays(ctx.lu(a))[:2]]
            results = ctx.lu_solve(*factors, given[1], None, want=ONLY_X)
        else:
            results = solve(ctx, *given, None, want=ONLY_X)
        check_solution(system_of(wide(a)).astype(a.dtype), b, results)
        assert_array_equal(given[1].numpy(), b)


@pytest.mark.parametrize("name", ["solve", "cholesky_solve", "triangular_solve"])
@each_path
def test_bad_matrices_fail_alone(ctx, rng, name, n):
    solve, system_of = SOLVES[name]
    a, b = dominant(rng, (3, n, n), np.float64), sample(rng, (2, 1, n, 2), np.float64)
    a[1, :, 2], a[2, 3, 0] = 0, np.inf
    x, info = arrays(solve(ctx, a, b, None))
    assert_array_equal(info, [[0, lib.RUSH_ERR_SINGULAR, lib.RUSH_ERR_NOT_FINITE]] * 2)
    assert_allclose(x[:, :1], np.linalg.solve(system_of(a[0]), b), atol=1e-13)
    assert np.isnan(x[:, 1:]).all()
    assert_array_equal(solve(ctx, a, b, None, want=(False, True))[1].numpy(), info)
    with fails("SINGULAR", f"rush_{name}", "index [1]", "pivot 2 "):
        solve(ctx, a, b, None, want=ONLY_X)


@pytest.mark.cuda
def test_tf32_never_reaches_a_solve(rng):
    a = dominant(rng, (LARGE, LARGE), np.float32)
    b = right_side(rng, a, 40)
    check_solution(a, b, Context(DEVICE, allow_tf32=1).solve(a, b, None, want=ONLY_X))


def test_singular_inverse(ctx):
    with fails("SINGULAR", "rush_inverse", "pivot 1 "):
        ctx.inverse(np.array([[49.0, 98], [49, 98]]), want=ONLY_X)


@each_path
def test_given_lu_factors_are_checked(ctx, rng, n):
    a, b = dominant(rng, (6, n, n), np.float64), sample(rng, (n, 2), np.float64)
    lu, pivots, _ = arrays(ctx.lu(a))
    pivots[1, 2], pivots[2, 0], pivots[3, n - 1] = n, -1, 2**31 - 1
    lu[4, 1, 1], lu[5, 0, 1] = 0, np.nan
    statuses = [0, *[lib.RUSH_ERR_INDEX] * 3, lib.RUSH_ERR_SINGULAR, lib.RUSH_ERR_NOT_FINITE]
    for options, system in [(None, a[0]), ({"adjoint": 1}, a[0].T)]:
        x, info = arrays(ctx.lu_solve(lu, pivots, b, options))
        assert_array_equal(info, statuses)
        assert_allclose(x[0], np.linalg.solve(system, b), atol=1e-13)
        assert np.isnan(x[1:]).all()
    with fails("INDEX", "entry 2", "index [1]"):
        ctx.lu_solve(lu, pivots, b, None, want=ONLY_X)
    with fails("SHAPE", "pivots", f"[6, {n}]"):
        ctx.lu_solve(lu, pivots[0], b, None)
    with fails("DTYPE", "pivots", "i64"):
        ctx.lu_solve(lu, pivots.astype(np.int64), b, None)


@each_path
def test_nan_in_b_stays_in_its_column(ctx, rng, n):
    a, b = dominant(rng, (n, n), np.float64), sample(rng, (n, 3), np.float64)
    b[0, 1] = np.nan
    (x,) = arrays(ctx.solve(a, b, None, want=ONLY_X))
    assert np.isnan(x[:, 1]).all()
    assert_allclose(x[:, ::2], np.linalg.solve(a, b[:, ::2]), atol=1e-13)


@each_solve
def test_bad_arguments(ctx, name):
    solve, a = SOLVES[name][0], np.stack([np.eye(3)] * 2)
    with fails("ARGUMENT", "b is NULL"):
        solve(ctx, a, None, None)
    with fails("DTYPE", "f64", "f32"):
        solve(ctx, a, np.ones(3, np.float32), None)
    with fails("SHAPE", "square"):
        solve(ctx, np.eye(3, 2), np.ones(3), None)
    for shape in [(), (2,), (2, 3)]:
        with fails("SHAPE", "[2, 3, 3]", str(list(shape))):
            solve(ctx, a, np.ones(shape), None)
    with fails("SHAPE", "broadcast"):
        solve(ctx, a, np.ones((3, 3, 1)), None)


@pytest.mark.parametrize("n", [3, LARGE])
def test_allocation_failures(rng, n):
    a, b = dominant(rng, (n, n), np.float64), sample(rng, (2, n), np.float64)
    for solve, system_of in SOLVES.values():
        x, _ = check_allocation_failures(lambda *given, f=solve: f(*given, {"vectors": 1}), a, b)
        assert_allclose(x @ system_of(a).T, b, atol=1e-12)
    inverse, _ = check_allocation_failures(lambda ctx, t: ctx.inverse(t), a)
    assert_allclose(inverse @ a, np.eye(n), atol=1e-12)
    _, log_abs, _ = check_allocation_failures(lambda ctx, t: ctx.slogdet(t), a)
    assert_allclose(log_abs, np.linalg.slogdet(a)[1])
