"""The singular value decomposition: accuracy on every path, the sign rule, and bad input."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from capi import Context, lib
from checks import DEVICE, LAYOUTS, LINALG, check_allocation_failures, fails, laid_out, sample
from matrices import (
    FAMILIES,
    SCALES,
    epsilon,
    matrix,
    orthonormal,
    scale_factor,
    svd_ratio,
    wide,
    with_sign_rule,
    with_singular_values,
)

LIMIT = 50
ON_CPU = DEVICE == "cpu"
# Divide and conquer is LAPACK's in a run with OpenBLAS, and our own in the others.
FORCED = ["JACOBI", "QR_ITERATION", "DIVIDE_AND_CONQUER" if ON_CPU else "POLAR"]
ALGORITHMS = ["AUTO", *FORCED]
THREE = (True, True, True, False)


def options(algorithm="AUTO", full=False):
    return {"algorithm": getattr(lib, "RUSH_SVD_" + algorithm), "full_matrices": int(full)}


def svd(ctx, a, algorithm="AUTO", full=False, want=THREE):
    """The wanted results as arrays."""
    results = ctx.svd(a, options(algorithm, full), want=want)
    return [result.numpy() for result in results if result is not None]


def check(ctx, a, algorithm="AUTO", full=False, given=None):
    """Factors `a`, or `given`, a tensor equal to it, and checks everything about the result."""
    u, s, vh = svd(ctx, a if given is None else given, algorithm, full)
    *batch, m, n = a.shape
    k = min(m, n)
    assert u.shape == (*batch, m, m if full else k) and vh.shape == (*batch, n if full else k, n)
    assert s.shape == (*batch, k) and s.dtype == a.real.dtype and u.dtype == vh.dtype == a.dtype
    assert svd_ratio(a, u, s, vh) < LIMIT
    assert_array_equal(with_sign_rule(u, vh)[1], vh)
    return u, s, vh


def every_family(rng, shape, dtype, scales=SCALES):
    kinds = itertools.product(FAMILIES, scales)
    return np.stack([matrix(rng, family, *shape, dtype, scale) for family, scale in kinds])


def both_ways(*shapes):
    return list(dict.fromkeys([*shapes, *(shape[::-1] for shape in shapes)]))


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_family_and_scale(ctx, rng, dtype, algorithm):
    shapes = [(1, 1), (3, 1), (3, 3), (5, 3), (9, 8)]
    if ON_CPU:
        shapes += [(2, 2), (3, 2), (4, 4), (5, 5), (60, 3), (17, 16), (33, 33), (67, 66)]
    for shape in both_ways(*shapes):
        a = every_family(rng, shape, dtype)
        check(ctx, a, algorithm)
        if shape[0] != shape[1]:
            check(ctx, a[::3], algorithm, full=True)


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("full", [False, True])
def test_no_elements(ctx, dtype, full):
    for shape in [(0, 0), (3, 0), (0, 3), (2, 0, 3), (0, 4, 3), (2, 0, 1, 1)]:
        a = np.zeros(shape, dtype)
        check(ctx, a, full=full)
        assert_array_equal(svd(ctx, a, want=(0, 0, 0, 1))[0], np.zeros(shape[:-2], np.int32))


def check_some_families(ctx, rng, dtype, shape):
    """All of them for a small shape, and for a large one the hardest and the usual."""
    m, n = shape[-2:]
    families = FAMILIES if np.prod(shape) * min(m, n) < 50000 else ["geometric", "random"]
    for family, scale in zip(families, itertools.cycle(SCALES[::-1])):
        check(ctx, np.broadcast_to(matrix(rng, family, m, n, dtype, scale), shape))


CPU_THRESHOLDS = [
    # Jacobi: alone, and in 2, 4, 8 or 16 lanes.
    *both_ways((1024, 4), (1025, 4), (4, 4), (5, 5)),
    *((16, side + step, side) for side in (8, 16, 24, 40) for step in (0, 1)),
    # Divide and conquer, and its second panel.
    (15, 15), (16, 16), (290, 290),
    # QR first: by size, by proportion, and in a batch.
    *both_ways((4095, 8), (4096, 8)),
    (314, 105), (105, 315), (7, 2048, 16), (8, 2048, 16),
]  # fmt: skip


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("shape", [(2, 2), *both_ways((3, 1), (3, 2), (4, 3), (5, 3))], ids=str)
def test_short_columns_in_many_groups_of_lanes(ctx, rng, dtype, shape):
    a = np.stack([matrix(rng, family, *shape, dtype) for family in FAMILIES])
    a = a[rng.integers(len(a), size=531)]
    check(ctx, a)
    check(ctx, a, full=True)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("shape", CPU_THRESHOLDS, ids=str)
def test_cpu_thresholds(ctx, rng, dtype, shape):
    check_some_families(ctx, rng, dtype, shape)


@pytest.mark.cuda
@pytest.mark.parametrize(
    "dtype, shape",
    # A thread or a block; teams of each width; more pairs than teams.
    [(np.float32, shape) for shape in both_ways((6, 4), (7, 4), (5, 5), (60, 3), (17, 16))]
    + [(np.float64, (34, 34)), (np.complex64, (130, 35))]
    # An H100's shared memory; QR first, and then Cholesky QR, by proportion.
    + [(np.complex128, shape) for shape in both_ways((3593, 4), (3594, 4), (171, 86), (172, 86))]
    + [(np.complex128, (351, 44)), (np.complex128, (44, 352))],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_gpu_thresholds(ctx, rng, dtype, shape):
    check_some_families(ctx, rng, dtype, shape)


@pytest.mark.parametrize("dtype", LINALG)
def test_long_matrices_of_every_condition(ctx, rng, dtype):
    """Cholesky QR, which a GPU tries first, breaks down around 1 / sqrt(epsilon)."""
    for power, scale in zip([0.3, 0.45, 0.48, 0.5, 0.52, 0.6], itertools.cycle(SCALES)):
        values = np.geomspace(1, epsilon(dtype) ** power, 6) * scale_factor(scale, dtype)
        check(ctx, with_singular_values(rng, 10000, 6, values, dtype).astype(dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("shape", both_ways((190, 5) if ON_CPU else (250, 5), (40, 5)), ids=str)
def test_long_matrices_in_full(ctx, rng, dtype, algorithm, shape):
    a = np.stack([matrix(rng, family, *shape, dtype) for family in ("deficient", "random")])
    check(ctx, a, algorithm, full=True)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("shape", both_ways((3, 3), (5, 2), (9, 7), (11000, 3)), ids=str)
def test_signs_and_each_result_alone(ctx, rng, dtype, algorithm, shape):
    """The matrices are not symmetric, so this also tells V from its adjoint."""
    values = np.linspace(2, 1, min(shape))
    a = with_singular_values(rng, *shape, values, dtype).astype(dtype)
    u, s, vh = np.linalg.svd(wide(a), full_matrices=False)
    u, vh = with_sign_rule(u, vh)
    for want in itertools.product([False, True], repeat=3):
        found = svd(ctx, a, algorithm, want=(*want, False))
        for result, expected in zip(found, itertools.compress((u, s, vh), want), strict=True):
            assert_allclose(result, expected, rtol=0, atol=500 * epsilon(dtype))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("shape", both_ways((5, 3)), ids=str)
def test_each_full_factor_alone(ctx, rng, algorithm, shape):
    a = sample(rng, shape, np.float64)
    u, _, vh = check(ctx, a, algorithm, full=True)
    assert_allclose(svd(ctx, a, algorithm, True, (1, 0, 0, 0))[0], u, atol=1e-13)
    assert_allclose(svd(ctx, a, algorithm, True, (0, 0, 1, 0))[0], vh, atol=1e-13)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_near_ties_take_the_first_element(ctx, algorithm):
    for excess, sign in [(2.0**-12, 1), (2.0**-8, -1)]:
        v = np.array([1, -1 - excess, 0.5])
        _, _, vh = svd(ctx, np.outer([1.0, 2, 3], v), algorithm)
        assert_allclose(vh[0], sign * v / np.linalg.norm(v), rtol=1e-14)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("shape", [(2, 3, 3, 3), (2, 7, 9), (11000, 3)], ids=str)
def test_views(ctx, rng, dtype, algorithm, shape):
    a = sample(rng, shape, dtype)
    for layout in LAYOUTS:
        given = laid_out(ctx, a, layout)
        check(ctx, a, algorithm, given=given)
        assert_array_equal(given.numpy(), a)
    for part in (a[:1], a[..., :1, :], a[..., :1]):
        check(ctx, np.broadcast_to(part, shape), algorithm, given=ctx.broadcast_to(part, shape))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_rank_loss_keeps_the_vectors_orthogonal(ctx, rng, dtype, algorithm):
    q, p = (orthonormal(rng, 3, 3, dtype) for _ in range(2))
    thirds = [0, *10.0 ** np.arange(-17, -7)]
    check(ctx, np.stack([q * [3, 2, t] @ p for t in thirds]).astype(dtype), algorithm)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("n", [3, 9, 45] if ON_CPU else [3, 9])
def test_structured_matrices(ctx, rng, dtype, algorithm, n):
    """Exact zeros and ties, and grading past the point where squares underflow."""
    dense, ones = sample(rng, (n, n), dtype), np.ones((n, n))
    grades = np.geomspace(1, float(np.finfo(dtype).tiny), n)
    odd = np.arange(n) % 2
    a = [ones, np.triu(ones), np.eye(n, k=1), np.eye(n)[::-1], np.eye(n) + 1e-7 * np.eye(n, k=1)]
    a += [np.diag(odd) + np.eye(n, k=1), dense * odd, dense * odd[:, None], np.diag(-grades)]
    for order in (grades, grades[::-1]):
        a += [dense * order, dense * order[:, None], np.diag(order) + np.diag(order[1:], 1)]
    a += [np.diag(1.0 + np.abs(np.arange(n) - n // 2)) + np.eye(n, k=1), np.eye(n) + np.eye(n, k=1)]
    a += list(rng.integers(-1, 2, (10, n, n)))
    check(ctx, np.stack(a).astype(dtype), algorithm)


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_ends_of_the_range(ctx, dtype, algorithm):
    limits = np.finfo(dtype)
    pattern = np.array([[0, 3, 0], [0, 0, -1], [2, 0, 0]])
    for unit in (float(limits.smallest_subnormal), float(limits.max) / 4):
        (s,) = svd(ctx, (pattern * unit).astype(dtype), algorithm, want=(0, 1, 0, 0))
        assert_allclose(wide(s) / unit, [3, 2, 1], rtol=10 * epsilon(dtype))
    u, s, _ = svd(ctx, np.full((3, 3), limits.max, dtype), algorithm)
    assert s[0] == np.inf
    assert_allclose(u[:, 0], np.sqrt(1 / 3), rtol=10 * epsilon(dtype))


@pytest.mark.parametrize("transposed", [False, True])
def test_thin_means_thin(ctx, transposed):
    for second in (1.0, 0.0):
        a = np.tile(np.diag([3.0, second]), (1, 250000))
        _, s, _ = check(ctx, a.T if transposed else a)
        assert_allclose(s, [1500, 500 * second], rtol=1e-11)
    assert ctx.stats().peak_bytes < 7 * a.nbytes


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("shape", [(3, 3), (9, 8)], ids=str)
def test_neighbours_and_position_change_nothing(ctx, rng, dtype, shape):
    a = every_family(rng, shape, dtype)
    expected = svd(ctx, a)
    order = rng.integers(len(a), size=150 if ON_CPU else 40)
    shuffled = a[order]
    shuffled[::5] = np.nan
    good = np.arange(len(order)) % 5 != 0
    for found, result in zip(svd(ctx, shuffled, want=(1, 1, 1, 1))[:3], expected, strict=True):
        assert found[good].tobytes() == result[order][good].tobytes()
    if shape == (3, 3):
        for found, result in zip(svd(ctx, a[-1]), expected, strict=True):
            assert found.tobytes() == result[-1].tobytes()


@pytest.mark.cpu
@pytest.mark.parametrize("shape", [(300, 4, 4), (5, 40, 40), (200, 140)], ids=str)
def test_threads_change_nothing(rng, shape):
    a = sample(rng, shape, np.float64)
    for alone, shared in zip(*(svd(Context(threads=n), a) for n in (1, 3)), strict=True):
        assert_array_equal(alone, shared)


@pytest.mark.parametrize("dtype", [np.float64, np.complex64])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("shape", [(3, 3), (4, 4), (7, 9), (11000, 3)], ids=str)
def test_a_bad_matrix_fails_alone(ctx, rng, dtype, algorithm, shape):
    a = sample(rng, (2, 2, *shape), dtype)
    a[1, 0, -1, -1] = -np.inf
    a[1, 1, 0, 1] = complex(1, np.nan) if np.iscomplexobj(a) else np.nan
    with fails("NOT_FINITE", "rush_svd", "a at batch index [1, 0]", "NaN or an infinity"):
        svd(ctx, a, algorithm)
    with fails("NOT_FINITE", "a holds a NaN"):
        svd(ctx, a[1, 1], algorithm, want=(0, 1, 0, 0))
    *factors, info = svd(ctx, a, algorithm, want=(1, 1, 1, 1))
    assert_array_equal(info, np.int32([[0, 0], [lib.RUSH_ERR_NOT_FINITE] * 2]), strict=True)
    assert all(np.isnan(factor[1]).all() for factor in factors)
    assert svd_ratio(a[0], *(factor[0] for factor in factors)) < LIMIT


def test_bad_arguments(ctx):
    with fails("ARGUMENT", "a is NULL"):
        ctx.svd(None, None)
    with fails("SHAPE", "a has shape [3]", "2 dimensions"):
        ctx.svd(np.ones(3), None)
    with fails("DTYPE", "a is i32"):
        ctx.svd(np.ones((2, 2), np.int32), None)
    for number in (-1, 5):
        with fails("ARGUMENT", f"algorithm is {number}"):
            ctx.svd(np.eye(2), {"algorithm": number})
    with fails("ARGUMENT", "size"):
        ctx.svd(np.eye(2), {"size": 1})
    with fails("ARGUMENT", "options->size is 8"):
        ctx.svd(np.eye(2), {"size": 8, "full_matrices": 1})
    with fails("SHAPE"):
        ctx.svd(ctx.broadcast_to(np.ones((1, 1)), (2**40, 1)), options(full=True))


@pytest.mark.cpu
@pytest.mark.parametrize("shape", [(2**22, 2**22), (2**29, 2**29), (2**42, 4)], ids=str)
def test_a_vast_broadcast_runs_out_of_memory_at_once(shape):
    ctx = Context(memory_limit=2**26)
    with fails("NO_MEMORY", "out of memory"):
        svd(ctx, ctx.broadcast_to(np.ones(1), shape), want=(0, 1, 0, 0))


def test_algorithms_that_cannot_run(ctx):
    foreign = "POLAR" if ON_CPU else "DIVIDE_AND_CONQUER"
    with fails("UNSUPPORTED", foreign):
        svd(ctx, np.eye(2), foreign)
    with fails("UNSUPPORTED", "[600, 600]", "RUSH_SVD_JACOBI"):
        svd(ctx, ctx.broadcast_to(np.ones(1), (600, 600)), "JACOBI")


@pytest.mark.parametrize("algorithm", FORCED)
@pytest.mark.parametrize("shape", [(2, 5, 3), (3, 11000)], ids=str)
def test_allocation_failures(rng, algorithm, shape):
    a = sample(rng, shape, np.complex64)
    u, s, vh, _ = check_allocation_failures(lambda ctx, t: ctx.svd(t, options(algorithm)), a)
    assert svd_ratio(a, u, s, vh) < LIMIT
