"""QR, Cholesky, LU and the Hermitian eigenproblem."""

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

from capi import Context, lib
from checks import DEVICE, LAYOUTS, LINALG, check_allocation_failures, fails, laid_out, sample
from factors import (
    arrays,
    batches,
    check_cholesky,
    check_eigh,
    check_lu,
    check_qr,
    conditioned,
    definite,
    every_family,
    hermitian,
)
from matrices import adjoint, epsilon, residual_ratio, wide

# Each list holds both sides of the sizes at which the device changes its method.
if DEVICE == "cpu":
    ORDERS = [1, 2, 3, 4, 5, 8, 9, 16, 17, 32, 33, 49, 129]
    SHAPES = [(1, 70), (70, 1), (2, 5), (5, 2), (60, 3), (40, 70), (70, 40), (319, 40), (320, 40)]
    LARGE_ORDERS = [255, 256]
else:
    ORDERS = [1, 2, 3, 9, 33]
    SHAPES = [(1, 7), (7, 1), (2, 5), (60, 3), (3, 65), (65, 3)]
    LARGE_ORDERS = [64, 65]
SQUARES = [(n, n) for n in ORDERS]
TWO_TYPES = [np.float64, np.complex64]


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("shape", SQUARES + SHAPES, ids=str)
def test_qr(ctx, rng, dtype, shape):
    stack = every_family(rng, *shape, dtype)
    for a in batches(stack, [-1]):
        q, r = check_qr(ctx, a)
        check_qr(ctx, a, full=True)
    # The last is random, and so has only one QR factorization.
    close = 1000 * max(shape) * epsilon(dtype)
    (r_alone,) = arrays(ctx.qr(stack[-1], None, want=(False, True, False)))
    (q_alone,) = arrays(ctx.qr(stack[-1], None, want=(True, False, False)))
    assert_allclose(r_alone, r, rtol=0, atol=close * np.abs(r).max())
    assert_allclose(q_alone, q, rtol=0, atol=close)


@pytest.mark.cpu
@pytest.mark.parametrize(
    "dtype, shape",
    [
        *((np.float64, (n, n)) for n in (48, 49)),
        *((np.complex64, (n, n)) for n in (64, 65)),
        *((np.complex128, (2048 + step, 8)) for step in (0, 1)),
        *((np.complex128, (2**16 + step, 2)) for step in (0, 1)),
        *((np.complex128, (2**18 + step, 1)) for step in (0, 1)),
    ],
    ids=str,
)
def test_qr_where_blocks_begin(ctx, rng, dtype, shape):
    check_qr(ctx, sample(rng, shape, dtype))


@pytest.mark.cpu
@pytest.mark.parametrize("columns", [2, 3])
def test_qr_of_points_that_move_four_at_a_time(ctx, rng, columns):
    for rows in range(68, 73):
        check_qr(ctx, sample(rng, (rows, columns), np.float32))


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("shape", [(2, 2), (5, 3), (3, 5)], ids=str)
def test_qr_of_each_family_alone(ctx, rng, dtype, shape):
    stack = every_family(rng, *shape, dtype)
    for a in stack if DEVICE == "cpu" else stack[:1]:
        check_qr(ctx, a)
        check_qr(ctx, a, full=True)


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("shape", [(4095, 3), (4097, 3), (2300, 67), (33000, 9)], ids=str)
def test_qr_of_tall_matrices(ctx, rng, dtype, shape):
    a = sample(rng, shape, dtype)
    _, r = check_qr(ctx, a)
    (r_alone,) = arrays(ctx.qr(a, None, want=(False, True, False)))
    assert_allclose(r_alone, r, rtol=0, atol=100 * epsilon(dtype) * np.abs(r).max())


@pytest.mark.parametrize("dtype", TWO_TYPES)
def test_qr_of_tall_families(ctx, rng, dtype):
    check_qr(ctx, every_family(rng, 4100, 10, dtype))


@pytest.mark.parametrize(
    "shape",
    [
        (8, 256, 2),
        (8, 257, 2),
        (2, 4, 3008, 2),
        pytest.param((8, 3855, 17), marks=pytest.mark.hardware),
        pytest.param((2**18 + 1, 17), marks=pytest.mark.hardware),
    ],
    ids=str,
)
def test_qr_of_long_constant_columns(ctx, rng, shape):
    """Equal terms round the same way every time, which is the worst case for a running sum."""
    levels = rng.uniform(0.5, 2, (*shape[:-2], 1, shape[-1]))
    check_qr(ctx, np.broadcast_to(levels, shape).astype(np.float32))


def test_a_tall_matrix_that_is_not_finite_fails_alone(ctx, rng):
    a = sample(rng, (8, 300, 2), np.float32)
    a[3, 70, 1], a[7, -1, 0] = np.inf, np.nan
    q, r, info = arrays(ctx.qr(a, None))
    good = info == 0
    assert_array_equal(np.flatnonzero(info == lib.RUSH_ERR_NOT_FINITE), [3, 7])
    assert residual_ratio(a[good], wide(q[good]) @ r[good], 2) < 30
    assert np.isnan(q[~good]).all() and np.isnan(r[~good]).all()


@pytest.mark.cpu
def test_full_qr_across_blocks_of_rows(ctx, rng):
    a, x = sample(rng, (1537, 48), np.complex64), sample(rng, (1537, 4), np.complex128)
    q, r = map(wide, arrays(ctx.qr(a, {"full_matrices": 1}, want=(True, True, False))))
    assert residual_ratio(a, q @ r, 48) < 30
    assert_allclose(adjoint(q) @ (q @ x), x, rtol=0, atol=100 * epsilon(a.dtype))


@pytest.mark.parametrize("dtype", TWO_TYPES)
@pytest.mark.parametrize("shape", [(6, 4), (40, 12)], ids=str)
def test_qr_is_accurate_column_by_column(ctx, rng, dtype, shape):
    """Columns so different in size that their squares underflow and overflow."""
    reach = np.finfo(dtype).maxexp * 0.6
    sizes = np.exp2(np.linspace(reach, -reach, shape[1]).round())
    a = sample(rng, shape, dtype)
    q, r = check_qr(ctx, (a * sizes).astype(dtype))
    assert residual_ratio(a, wide(q) @ (r / sizes), shape[1]) < 30
    check_qr(ctx, np.ones(shape, dtype))


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("n", ORDERS)
def test_cholesky(ctx, rng, dtype, n):
    for a in batches(conditioned(rng, n, dtype, "definite"), [-1]):
        check_cholesky(ctx, a, upper=False)
        check_cholesky(ctx, a, upper=True)


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("shape", SQUARES + SHAPES, ids=str)
def test_lu(ctx, rng, dtype, shape):
    stack = every_family(rng, *shape, dtype)
    if shape[0] == shape[1]:
        stack = np.concatenate([conditioned(rng, shape[0], dtype, "general"), stack])
    # Those of low rank may well meet a pivot of exactly zero.
    (info,) = arrays(ctx.lu(stack, want=(False, False, True)))
    singular = info == lib.RUSH_ERR_SINGULAR
    values = np.linalg.svd(wide(stack[singular]), compute_uv=False)
    assert (values[:, -1] <= 5 * epsilon(dtype) * values[:, 0]).all()
    assert singular[~stack.any(axis=(1, 2))].all()
    for a in batches(stack[~singular], [-1]):
        check_lu(ctx, a)


@pytest.mark.parametrize("n", [3, 20, LARGE_ORDERS[-1]])
def test_lu_has_the_format_of_scipy(ctx, rng, n):
    a = sample(rng, (n, n), np.float64)
    lu, pivots = arrays(ctx.lu(a, want=(True, True, False)))
    expected_lu, expected_pivots = scipy.linalg.lu_factor(a)
    assert_array_equal(pivots, expected_pivots)
    assert_allclose(lu, expected_lu, atol=1e-10)


@pytest.mark.parametrize("n", [3, 20, LARGE_ORDERS[-1]])
def test_lu_with_subnormal_pivots(ctx, rng, n):
    a = sample(rng, (n, n), np.float64)
    a[:, 0] *= 1e-310
    check_lu(ctx, a)


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("n", ORDERS)
def test_eigh(ctx, rng, dtype, n):
    stack = hermitian(every_family(rng, n, n, dtype))
    check_eigh(ctx, stack, upper=False)
    check_eigh(ctx, stack[-1], upper=True)
    check_eigh(ctx, conditioned(rng, n, dtype, "definite")[-4:], upper=True)


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("n", [4, 21])
def test_eigh_of_hard_tridiagonals(ctx, dtype, n):
    beside = np.eye(n, k=1) + np.eye(n, k=-1)
    wilkinson = np.diag(np.abs(np.arange(n) - n // 2)) + beside
    grades = np.geomspace(1, 1e-9, n)
    graded = (beside + np.eye(n)) * np.outer(grades, grades)
    stack = np.stack([beside, wilkinson, graded, graded[::-1, ::-1], np.ones((n, n))])
    check_eigh(ctx, stack.astype(dtype), upper=False)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_eigh_within_rounding_of_the_identity(ctx, rng, dtype):
    """As is the Gram matrix of any orthonormal columns."""
    n, count = 17, 200 if DEVICE == "cpu" else 4
    sizes = epsilon(dtype) * np.geomspace(0.1, 10, count)[:, None, None]
    noise = hermitian(sample(rng, (count, n, n), np.float64)) * sizes
    check_eigh(ctx, (np.eye(n) + noise).astype(dtype), upper=False)


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("n", LARGE_ORDERS)
def test_large(ctx, rng, dtype, n):
    upper = n % 2 == np.iscomplexobj(dtype(0))
    check_qr(ctx, sample(rng, (n, n + 3), dtype))
    check_lu(ctx, sample(rng, (n + 3, n) if upper else (n, n + 3), dtype))
    check_cholesky(ctx, conditioned(rng, n, dtype, "definite")[1:], upper)
    if DEVICE == "cpu" or n % 2:
        check_eigh(ctx, hermitian(sample(rng, (n, n), dtype)), upper)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("n", [16, 17, 32, 33, 80, 81, 127, 128, 129, 223, 224, 511, 512])
def test_cholesky_reads_one_triangle_on_every_path(rng, dtype, n):
    ctx, upper = Context(threads=3), bool(rng.integers(2))
    a = definite(rng, (n, n), dtype)
    check_cholesky(ctx, a, upper)
    for place in [(0, n - 1), (n - 2, n - 1), (n - 1, n - 1)]:
        spoilt = a.copy()
        spoilt[place if upper else place[::-1]] = np.nan
        with fails("NOT_FINITE"):
            ctx.cholesky(spoilt, upper, want=(True, False))
    a[n // 2, n // 2] = -1
    with fails("NOT_POSITIVE_DEFINITE", f"pivot {n // 2} "):
        ctx.cholesky(a, upper, want=(True, False))


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", TWO_TYPES)
@pytest.mark.parametrize(
    "shape", [(319, 319), (320, 320), (400, 321), (321, 400), (512, 513)], ids=str
)
def test_lu_shared_by_threads(rng, dtype, shape):
    check_lu(Context(threads=3), sample(rng, shape, dtype))


@pytest.mark.cpu
@pytest.mark.parametrize("name", ["cholesky", "lu"])
def test_allocation_failures_between_shared_steps(ctx, rng, name):
    a = definite(rng, (330, 330), np.float32)
    results = check_allocation_failures(OPERATIONS[name], a)
    for found, wanted in zip(results, arrays(OPERATIONS[name](ctx, a)), strict=True):
        assert_array_equal(found, wanted)


@pytest.mark.cpu
@pytest.mark.parametrize("n", [1535, 1536])
def test_where_lapack_takes_over(ctx, rng, n):
    """Checked on one vector, as whole products would take long."""
    a, x = sample(rng, (n, n), np.float32), sample(rng, (n,), np.float64)
    a += a.T + np.float32(8 * n**0.5) * np.eye(n, dtype=np.float32)
    upper, close = n % 2, 100 * epsilon(a.dtype) * np.abs(a @ x).max()
    (factor,) = arrays(ctx.cholesky(a, upper, want=(True, False)))
    lower = factor.T if upper else factor
    assert_allclose(lower @ (lower.T @ x), a @ x, rtol=0, atol=close)
    # A subnormal first pivot is more than LAPACK's reciprocals can take.
    for scale in (1, 2.0**-135):
        b = a[::-1].copy()
        b[:, 0] *= np.float32(scale)
        lu, pivots = arrays(ctx.lu(b, want=(True, True, False)))
        expected = b @ x
        for i, pivot in enumerate(pivots):
            expected[[i, pivot]] = expected[[pivot, i]]
        y = np.triu(lu) @ x
        assert_allclose(np.tril(lu, -1) @ y + y, expected, rtol=0, atol=close)
    a[-1, -1] = np.inf
    for name in ("cholesky", "lu"):
        with fails("NOT_FINITE"):
            without_info(ctx, name, a)


@pytest.mark.cpu
def test_eigh_by_division_of_hard_matrices(rng):
    n = 256
    beside = np.eye(n, k=1) + np.eye(n, k=-1)
    grades = np.geomspace(1, 1e-9, n)
    hard = [
        beside,
        np.diag(np.abs(np.arange(n) - n // 2)) + beside,
        np.kron(np.eye(16), np.diag(np.abs(np.arange(16) - 7.5)) + beside[:16, :16])
        + 1e-14 * beside,
        (beside + np.eye(n)) * np.outer(grades, grades),
        hermitian(sample(rng, (n, n), np.float64)) * 1e-16 - np.eye(n),
    ]
    families = hermitian(every_family(rng, n, n, np.float64))
    check_eigh(Context(threads=2), np.concatenate([hard, families]), upper=False)


@pytest.mark.cpu
@pytest.mark.parametrize("n", [639, 640])
def test_eigh_where_division_begins_in_f32(ctx, rng, n):
    check_eigh(ctx, hermitian(sample(rng, (n, n), np.float32)), upper=True)


@pytest.mark.cpu
def test_eigh_in_bands_ignores_the_thread_count(rng):
    a = hermitian(sample(rng, (300, 300), np.complex64))
    contexts = [Context(threads=threads) for threads in (1, 3)]
    check_eigh(contexts[1], a, upper=False)
    one, three = (arrays(c.eigh(a, False, want=(True, False, False))) for c in contexts)
    assert_array_equal(one, three)


# Each gives its results and then info, for Hermitian positive definite input.
OPERATIONS = {
    "qr": lambda ctx, a, **want: ctx.qr(a, None, **want),
    "cholesky": lambda ctx, a, **want: ctx.cholesky(a, False, **want),
    "lu": lambda ctx, a, **want: ctx.lu(a, **want),
    "eigh": lambda ctx, a, **want: ctx.eigh(a, False, **want),
}
each_operation = pytest.mark.parametrize("name", OPERATIONS)
each_path = pytest.mark.parametrize("n", [4, 40, LARGE_ORDERS[-1]])


def without_info(ctx, name, a):
    return OPERATIONS[name](ctx, a, want=(True,) * (1 if name == "cholesky" else 2) + (False,))


@each_operation
@pytest.mark.parametrize("shape", [(2, 3, 5, 5), (1, 2, 35, 35), (67, 67)], ids=str)
def test_views_match_dense_copies(ctx, rng, name, shape):
    a = definite(rng, shape, np.complex64)
    expected = arrays(OPERATIONS[name](ctx, a))
    for layout in LAYOUTS[1:]:
        given = laid_out(ctx, a, layout)
        for found, wanted in zip(arrays(OPERATIONS[name](ctx, given)), expected, strict=True):
            assert_array_equal(found, wanted)
        assert_array_equal(given.numpy(), a)
    repeated = ctx.broadcast_to(a, (2, *shape))
    for found, wanted in zip(arrays(OPERATIONS[name](ctx, repeated)), expected, strict=True):
        assert_allclose(found, [wanted, wanted], atol=1e-2)


@each_operation
@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3), (2, 0, 70, 70)], ids=str)
def test_empty(ctx, name, shape):
    *results, info = arrays(OPERATIONS[name](ctx, np.zeros(shape)))
    assert all(result.size == 0 for result in results)
    assert_array_equal(info, np.zeros(shape[:-2], np.int32), strict=True)


def test_empty_rectangles(ctx):
    for shape in [(2, 3, 0), (0, 3)]:
        check_qr(ctx, np.zeros(shape))
        check_qr(ctx, np.zeros(shape), full=True)
        check_lu(ctx, np.zeros(shape))


@each_operation
@each_path
def test_a_matrix_that_is_not_finite_fails_alone(ctx, rng, name, n):
    a = definite(rng, (2, 2, n, n), np.float32)
    *expected, _ = arrays(OPERATIONS[name](ctx, a))
    a[0, 1, n - 1, 1], a[1, 1, 2, 2] = -np.inf, np.nan
    *results, info = arrays(OPERATIONS[name](ctx, a))
    assert_array_equal(info, [[0, lib.RUSH_ERR_NOT_FINITE]] * 2)
    for found, wanted in zip(results, expected, strict=True):
        assert_array_equal(found[:, 0], wanted[:, 0])
        assert_array_equal(found[:, 1], 0 if found.dtype == np.int32 else np.nan)
    with fails("NOT_FINITE", f"rush_{name}", "[0, 1]"):
        without_info(ctx, name, a)


@pytest.mark.parametrize(
    "name, status", [("cholesky", "NOT_POSITIVE_DEFINITE"), ("lu", "SINGULAR")]
)
@pytest.mark.parametrize("dtype", TWO_TYPES)
@each_path
def test_a_bad_pivot_is_named(ctx, rng, name, status, dtype, n):
    a = definite(rng, (3, n, n), dtype)
    expected = arrays(OPERATIONS[name](ctx, a))[0]
    a[1, n - 2 :] = a[1, :, n - 2 :] = 0
    factors, *_, info = arrays(OPERATIONS[name](ctx, a))
    assert_array_equal(info, [0, getattr(lib, "RUSH_ERR_" + status), 0])
    assert_array_equal(factors[::2], expected[::2])
    assert np.isnan(factors[1]).all()
    with fails(status, "index [1]", f"pivot {n - 2} "):
        without_info(ctx, name, a)


@each_path
def test_cholesky_that_overflows_is_indefinite(ctx, n):
    a = np.eye(n)
    a[0, 0], a[n - 1, 0] = 1e-300, 1e300
    with fails("NOT_POSITIVE_DEFINITE", f"pivot {n - 1} "):
        without_info(ctx, "cholesky", a)


@pytest.mark.parametrize("dtype", TWO_TYPES)
def test_eigh_ignores_batch_position(ctx, rng, dtype):
    known = np.array([[-4, -1, 0], [-1, -4, 0], [0, 0, -2]], dtype)
    values, vectors, _ = arrays(ctx.eigh(known, False))
    assert_allclose(values, [-5, -3, -2], rtol=4 * epsilon(dtype))
    half = np.sqrt(0.5)
    assert_allclose(vectors, [[half, half, 0], [half, -half, 0], [0, 0, 1]], atol=1e-6)
    batch, places = hermitian(sample(rng, (700, 3, 3), dtype)), [0, 1, 15, 16, 333, 699]
    batch[places] = known
    check_eigh(ctx, batch, upper=False)
    all_values, all_vectors, _ = arrays(ctx.eigh(batch, False))
    assert (all_values[places] == values).all() and (all_vectors[places] == vectors).all()


@each_operation
def test_bad_arguments(ctx, name):
    with fails("ARGUMENT", "a is NULL"):
        OPERATIONS[name](ctx, None)
    with fails("DTYPE", "i32"):
        OPERATIONS[name](ctx, np.eye(2, dtype=np.int32))
    with fails("SHAPE", "[3]"):
        OPERATIONS[name](ctx, np.ones(3))
    if name in ("cholesky", "eigh"):
        with fails("SHAPE", "[2, 3]", "square"):
            OPERATIONS[name](ctx, np.ones((2, 3)))


def test_qr_refuses_reserved_options(ctx):
    with fails("ARGUMENT", "reserved"):
        ctx.qr(np.eye(2), {"reserved": 1})


def test_lu_refuses_rows_past_its_pivots(ctx):
    with fails("UNSUPPORTED", "i32"):
        ctx.lu(ctx.broadcast_to(np.ones(1, np.float32), (2**31, 1)))


@each_operation
@each_path
def test_allocation_failures(ctx, rng, name, n):
    a = definite(rng, (n, n), np.float32)
    results = check_allocation_failures(OPERATIONS[name], a)
    for found, wanted in zip(results, arrays(OPERATIONS[name](ctx, a)), strict=True):
        assert_array_equal(found, wanted)


def test_allocation_failures_in_tall_qr(rng):
    a = sample(rng, (4200, 5), np.float32)
    q, r, _ = check_allocation_failures(OPERATIONS["qr"], a)
    assert residual_ratio(a, wide(q) @ wide(r), 5) < 30
