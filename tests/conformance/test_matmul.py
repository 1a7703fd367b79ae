"""rush_matmul and rush_gemm, against products in higher precision."""

import itertools
import threading

import ml_dtypes
import numpy as np
import pytest

from capi import Context, bfloat16, ffi
from checks import (
    COMPLEX,
    DEVICE,
    HALF,
    INTEGER,
    LAYOUTS,
    LINALG,
    NUMBER,
    check_allocation_failures,
    fails,
    laid_out,
    sample,
)
from gpu import simulating
from matrices import FAMILIES, SCALES, matrix

# Long double is slow, so above this many terms the reference for f64 is NumPy's own f64 product.
MOST_EXTENDED_TERMS = 30000


def widened(array, terms=0):
    if array.dtype in (np.float64, np.complex128) and terms <= MOST_EXTENDED_TERMS:
        return array.astype(np.result_type(array.dtype, np.longdouble))
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def check_product(found, a, b, alpha=1, beta=0, c=None):
    """`found` is alpha a b + beta c: exactly for integers, else within the limit for GEMM."""
    assert found.dtype == a.dtype
    if a.dtype.kind in "iu":
        with np.errstate(over="ignore"):
            expected = a.dtype.type(alpha) * (a @ b)
            expected = expected if c is None else expected + a.dtype.type(beta) * c
        np.testing.assert_array_equal(found, expected, strict=True)
        return
    k = a.shape[-1]
    x, y = widened(a, found.size * k), widened(b, found.size * k)
    expected, magnitude = alpha * (x @ y), abs(alpha) * (abs(x) @ abs(y))
    if beta:
        expected, magnitude = expected + beta * widened(c), magnitude + abs(beta * widened(c))
    assert found.shape == (expected if c is None else c).shape
    error = abs(widened(found) - expected)
    limits = np.finfo(np.float32 if a.dtype in HALF else a.dtype)
    allowed = max(16, k**0.5) * (float(limits.eps) * magnitude + k * float(limits.tiny))
    if a.dtype in HALF:
        # The sums are as good as f32's, and are then rounded once.
        half = ml_dtypes.finfo(a.dtype)
        allowed += float(half.eps) / 2 * np.maximum(abs(expected), float(half.tiny))
    assert np.all((error < allowed) | (error == 0))


def check_gemm(ctx, rng, shapes, dtype, layouts=("dense",) * 3, factors=(1, 0), conjugate=(0, 0)):
    """One random gemm. `shapes` and `layouts` are those of a, b and c."""
    a, b, c = (sample(rng, shape, dtype) for shape in shapes)
    if factors[1] == 0 and dtype not in INTEGER:
        c[...] = np.nan
    x, y, z = (laid_out(ctx, *pair) for pair in zip((a, b, c), layouts, strict=True))
    ctx.gemm(z, x, y, *factors, *conjugate)
    a, b = (np.conj(v) if flag else v for v, flag in zip((a, b), conjugate, strict=True))
    check_product(z.numpy(), a, b, *factors, c)


def shapes_of(m, n, k, batch=()):
    return (*batch, m, k), (*batch, k, n), (*batch, m, n)


def factors_for(dtype):
    if dtype in COMPLEX:
        return 0.5 - 2j, -1.5 + 0.25j
    return (3, 2) if dtype in INTEGER else (-0.75, 1.5)


ORDERS = list(itertools.product(["dense", "transposed"], repeat=3))

SHAPES = [
    ((5,), (5,)),
    ((5,), (5, 3)),
    ((3, 5), (5,)),
    ((9, 11), (11, 70)),
    ((5,), (2, 5, 3)),
    ((2, 3, 5), (5,)),
    ((4, 3, 10), (10, 2)),
    ((3, 10), (4, 10, 1)),
    ((3, 10), (4, 10, 2)),
    ((4, 1, 10), (1, 10, 2)),
    ((3, 2, 2), (3, 2, 2)),
    ((2, 3, 9, 4), (2, 3, 4, 10)),
    ((2, 1, 9, 4), (3, 4, 10)),
    ((2, 1, 2, 1, 3), (1, 3, 2, 3, 1)),
    ((0, 3), (3, 2)),
    ((2, 3), (3, 0)),
    ((2, 0), (0, 3)),
    ((0,), (0,)),
    ((0, 2, 3), (1, 3, 2)),
]


@pytest.mark.parametrize("dtype", NUMBER)
def test_shapes_follow_numpy(ctx, rng, dtype):
    for a_shape, b_shape in SHAPES:
        a, b = sample(rng, a_shape, dtype), sample(rng, b_shape, dtype)
        found = ctx.matmul(a, b).numpy()
        check_product(found, a, b)
        check_gemm(ctx, rng, (a_shape, b_shape, found.shape), dtype, factors=factors_for(dtype))


@pytest.mark.parametrize("dtype", [np.int32, np.float16, np.float32, np.complex128])
def test_every_layout(ctx, rng, dtype):
    sizes = itertools.cycle([(9, 19, 11), (1, 20, 13), (21, 1, 9), (10, 17, 1)])
    batches = itertools.cycle([(), (2,), (2, 3)])
    for layouts in itertools.product(LAYOUTS, repeat=3):
        shapes = shapes_of(*next(sizes), next(batches))
        check_gemm(ctx, rng, shapes, dtype, layouts, factors_for(dtype))


@pytest.mark.parametrize("dtype", [np.uint8, bfloat16, np.float64, np.complex64])
def test_broadcast_views(ctx, rng, dtype):
    for a_shape, b_shape in itertools.product([(1, 1, 9), (3, 13, 1), ()], [(9, 1), (3, 1, 20)]):
        a, b = sample(rng, a_shape, dtype), sample(rng, b_shape, dtype)
        found = ctx.matmul(ctx.broadcast_to(a, (3, 13, 9)), ctx.broadcast_to(b, (3, 9, 20)))
        check_product(found.numpy(), np.broadcast_to(a, (3, 13, 9)), np.broadcast_to(b, (3, 9, 20)))


def test_broadcast_batch(ctx):
    a = ctx.broadcast_to(np.array([[1.0, 2], [3, 5]]), (3, 2, 2))
    found = ctx.matmul(a, np.arange(12.0).reshape(3, 2, 2)).numpy()
    assert found.tolist() == [[[4, 7], [10, 18]], [[16, 19], [42, 50]], [[28, 31], [74, 82]]]


def test_the_product_broadcasts_to_c(ctx, rng):
    check_gemm(ctx, rng, [(1, 9, 4), (4, 5), (2, 3, 9, 5)], np.float32, factors=(2, 1))
    check_gemm(ctx, rng, [(9,), (9,), (2, 3)], np.float32, factors=(2, 1))


def test_highest_rank(ctx, rng):
    # No two batch dimensions merge, and each operand needs a copy in another type or layout.
    a, b = (sample(rng, shape, np.float16) for shape in [(2, 1) * 7 + (1, 2), (1, 2) * 7 + (2, 1)])
    check_product(ctx.matmul(laid_out(ctx, a, "reversed"), b).numpy(), a, b)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_conjugates(ctx, rng, dtype):
    sizes = [(9, 19, 11), (1, 70, 40), (70, 1, 40), (1, 1, 200)]
    flags = itertools.product([0, 1], repeat=2)
    for size, layouts, conjugate in itertools.product(sizes, ORDERS, flags):
        factors = (1, 0) if rng.random() < 0.5 else factors_for(dtype)
        check_gemm(ctx, rng, shapes_of(*size), dtype, layouts, factors, conjugate)
    for conjugate in [(1, 0), (0, 1)]:
        check_gemm(ctx, rng, shapes_of(2, 3, 4, (5,)), dtype, conjugate=conjugate)


def test_conjugating_reals_changes_nothing(ctx, rng):
    check_gemm(ctx, rng, shapes_of(9, 10, 11), np.float32, conjugate=(1, 1))


@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("scale", SCALES)
def test_families_and_scales(ctx, rng, dtype, scale):
    for family, (m, n, k) in itertools.product(FAMILIES, [(3, 2, 3), (13, 20, 50), (30, 1, 70)]):
        scaled, unit = matrix(rng, family, m, k, dtype, scale), matrix(rng, family, k, n, dtype)
        check_product(ctx.matmul(scaled, unit).numpy(), scaled, unit)
        check_product(ctx.matmul(unit.T, scaled.T).numpy(), unit.T, scaled.T)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", LINALG)
def test_every_kernel(ctx, rng, dtype):
    """Each height of tile with each width, whole and partial, and nothing written beside c."""
    widths = [1, 2, 3, 4, 7, 8, 9, 16, 17, 24, 31, 32, 33, 48, 49, 64, 65]
    a, b = sample(rng, (14, 70), dtype), sample(rng, (70, 65), dtype)
    x, by_rows, by_columns = ctx.tensor(a), ctx.tensor(b), laid_out(ctx, b, "transposed")
    cases = [(m, n, 4, by_rows) for m in [1, 2, 3, 4, 5, 6, 7, 8, 13] for n in widths]
    cases += [(m, n, k, by_rows) for m in [10, 12, 14] for n in [8, 16, 64] for k in [3, 8, 11]]
    cases += [(m, n, k, by_columns) for m in [1, 4, 5] for n in [1, 2, 3] for k in [33, 64, 70]]
    for m, n, k, y in cases:
        c = sample(rng, (m + 1, n + 1), dtype)
        z = ctx.tensor(c)
        blocks = [(z, m, n), (x, m, k), (y, k, n)]
        views = [ctx.slice(ctx.slice(t, 0, 0, rows, 1), 1, 0, end, 1) for t, rows, end in blocks]
        ctx.gemm(*views, 2, -1, 0, 0)
        found = z.numpy()
        check_product(found[:m, :n], a[:m, :k], b[:k, :n], 2, -1, c[:m, :n])
        assert (found[m] == c[m]).all() and (found[:, n] == c[:, n]).all()


# (m, n, k) on both sides of the thresholds in cpu/gemm/.
THRESHOLDS = [
    # Small enough to need no plan.
    (64, 64, 64), (65, 64, 64), (40, 4, 16), (40, 4, 17), (16, 1, 32), (16, 1, 33), (3, 4, 32),
    (3, 4, 33), (3, 16, 64), (3, 17, 64), (3, 32, 32), (3, 32, 33), (3, 33, 64), (16, 16, 16),
    (17, 16, 16), (32, 16, 16), (33, 16, 16),
    # The depth of a block, and reading b in place, streamed or packed.
    (7, 33, 256), (7, 33, 257), (12, 450, 70), (13, 450, 70), (1, 2100, 35),
    # One row, by the row kernel or not; and complex rows as pairs of real ones.
    (1, 63, 70), (1, 64, 70), (1, 127, 9), (1, 128, 7), (1, 128, 8), (1, 515, 300), (1, 4200, 17),
    (2, 700, 70), (6, 1100, 35), (7, 700, 70),
    # Few rows, summed in c or in the stage.
    (3, 300, 255), (3, 300, 256),
    # The width of a block, the rows of a packed at once, and the height of the stage.
    (13, 530, 256), (130, 20, 250), (80, 2100, 3),
    # Dot kernels: their depth, and the width of their block.
    (9, 2, 2049), (9, 3, 2049), (3, 70, 2047), (255, 1, 2100), (256, 1, 2100),
    # Slices of k.
    (1, 1, 70000), (20, 20, 2047), (20, 20, 4100),
]  # fmt: skip


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", LINALG)
def test_thresholds(rng, dtype):
    ctx = Context(threads=3, disable_cache=1)
    for number, size in enumerate(THRESHOLDS):
        for layouts in [ORDERS[0], ORDERS[1 + number % 7], ("transposed", "dense", "stepped")]:
            factors = (1, 0) if layouts == ORDERS[0] else factors_for(dtype)
            check_gemm(ctx, rng, shapes_of(*size), dtype, layouts, factors)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", LINALG)
@pytest.mark.parametrize("threads", [1, 0])
def test_sizes_for_openblas(rng, monkeypatch, dtype, threads):
    """OpenBLAS takes these from our 16-byte kernels, if it is loaded and no weaker."""
    monkeypatch.setenv("RUSHLIGHT_SIMD", "plain")
    ctx = Context(threads=threads)
    layouts, conjugate = [(ORDERS[2], (1, 1)), (ORDERS[5], (0, 1))][threads]
    check_gemm(ctx, rng, shapes_of(500, 520, 530), dtype, layouts, factors_for(dtype), conjugate)


@pytest.mark.cpu
@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.complex64])
def test_threads_do_not_change_the_result(rng, dtype):
    alone, shared = Context(threads=1), Context(threads=5)
    cases = [
        (150, 200, 90, ()),
        (2500, 1, 300, ()),
        (1, 900, 600, ()),
        (5, 900, 200, ()),
        (3, 4, 40000, ()),
    ]
    cases += [(8, 8, 8, (3, 500)), (5, 60, 50, (70,)), (130, 140, 150, (2,)), (2, 2, 30000, (3,))]
    for case in cases:
        a, b = (sample(rng, shape, dtype) for shape in shapes_of(*case)[:2])
        found = shared.matmul(a, b).numpy()
        check_product(found, a, b)
        np.testing.assert_array_equal(found, alone.matmul(a, b).numpy())


@pytest.mark.cpu
@pytest.mark.parametrize("layout", ["dense", "transposed"])
def test_threads_that_share_a_piece_add_its_blocks_in_order(rng, layout):
    """With more threads than cores some come late, and the others take over parts of their work."""
    alone, shared = Context(threads=1), Context(threads=3)
    a, b, c = (sample(rng, shape, np.float64) for shape in shapes_of(260, 420, 530))
    results = []
    for ctx in [alone, shared, shared, shared]:
        z = ctx.tensor(c)
        ctx.gemm(z, laid_out(ctx, a, layout), b, -0.75, 1.5, 0, 0)
        results.append(z.numpy())
        np.testing.assert_array_equal(results[-1], results[0])
    check_product(results[0], a, b, -0.75, 1.5, c)


@pytest.mark.cpu
@pytest.mark.parametrize("k", [255, 256, 1023, 1024])
def test_few_rows_by_a_matrix_too_large_for_the_caches(ctx, rng, k):
    check_gemm(ctx, rng, shapes_of(2, 2048, k), np.float32, factors=(2, -1))


@pytest.mark.cpu
@pytest.mark.parametrize("k", [8191, 8192])
def test_a_transposed_matrix_too_large_for_the_caches(ctx, rng, k):
    check_gemm(ctx, rng, shapes_of(128, 140, k), np.float64, ("transposed", "dense", "dense"))


@pytest.mark.cpu
@pytest.mark.parametrize("layout", ["dense", "transposed"])
def test_long_sums_do_not_drift(ctx, layout):
    # Equal terms round the same way every time, which is the worst case for a running sum.
    a, b = np.full((2, 1 << 21), 0.1, np.float32), np.ones((1 << 21, 2), np.float32)
    check_product(ctx.matmul(laid_out(ctx, a, layout), b).numpy(), a, b)


@pytest.mark.cuda
@pytest.mark.parametrize("dtype", [bfloat16, np.float32, np.complex128])
def test_both_sides_of_the_kernel_for_batches(ctx, rng, dtype):
    for size in [8, 9]:
        check_gemm(ctx, rng, shapes_of(size, 8, 8, (40,)), dtype, factors=factors_for(dtype))
    # These batches have no single stride.
    for m, n, k in [(2, 3, 1024), (2, 3, 1025), (150, 140, 130)]:
        shapes = [(3, 1, m, k), (2, k, n), (3, 2, m, n)]
        for layouts in [ORDERS[0], ("reversed", "transposed", "reversed")]:
            check_gemm(ctx, rng, shapes, dtype, layouts, factors_for(dtype))


@pytest.mark.cuda
def test_sides_past_32_bits_are_refused(ctx):
    long = ctx.broadcast_to(np.float32([1]), (1 << 31,))
    with fails("UNSUPPORTED", "2147483648"):
        ctx.matmul(long, long)


@pytest.mark.parametrize("dtype", HALF)
def test_half_types_accumulate_in_f32(ctx, dtype):
    # A running sum of ones stalls at 2048 in f16, and at 256 in bf16.
    ones = np.ones((2, 4096), dtype)
    assert (ctx.matmul(ones, ones.T).numpy() == 4096).all()
    # Neither this alpha nor the sum before it is applied fits f16.
    c = ctx.tensor(np.zeros((2, 2), dtype))
    ctx.gemm(c, ones * dtype(256), ones.T * dtype(256), 2.0**-28, 0, 0, 0)
    assert (c.numpy() == 1).all()


def test_integer_factors_are_exact(ctx, rng):
    check_gemm(ctx, rng, shapes_of(9, 17, 5), np.int64, factors=(2**62 + 1, -(2**53) - 1))


@pytest.mark.parametrize("dtype", [np.float16, *LINALG])
@pytest.mark.parametrize("size", [(3, 3, 3, (2,)), (9, 1, 40, ()), (20, 70, 30, ())])
def test_zero_factors_read_nothing(ctx, rng, dtype, size):
    for layout in ["dense", "stepped"]:
        check_gemm(ctx, rng, shapes_of(*size), dtype, ("dense", "dense", layout))
    a, b, c = (np.full(shape, np.nan, dtype) for shape in shapes_of(*size))
    z = ctx.tensor(c)
    ctx.gemm(z, a, b, 0, 0, 0, 0)
    assert not z.numpy().any()
    for beta in [1, -2]:
        c = sample(rng, c.shape, dtype)
        z = ctx.tensor(c)
        ctx.gemm(z, a, b, 0, beta, 0, 0)
        np.testing.assert_array_equal(z.numpy(), beta * c)


@pytest.mark.parametrize("size", [(5, 7, 3), (9, 2, 70), (20, 70, 30)])
def test_nan_and_infinity_reach_only_their_own_sums(ctx, rng, size):
    a, b = (sample(rng, shape, np.float32) for shape in shapes_of(*size)[:2])
    a[1, 2], b[2, 0], b[0, 1] = np.inf, 0, np.nan
    with np.errstate(invalid="ignore"):
        expected = (a[:, :, None] * b).sum(1)
    np.testing.assert_allclose(ctx.matmul(a, b).numpy(), expected, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_no_hidden_tf32(ctx, dtype):
    a = np.full((64, 64), 1 + 2**-18, dtype)
    np.testing.assert_array_equal(ctx.matmul(a, np.eye(64, dtype=dtype)).numpy(), a)


@pytest.mark.simulator
def test_tf32_is_passed_on_when_allowed():
    ctx = Context(DEVICE, allow_tf32=1)
    a = np.full((64, 64), 1 + 2**-18)
    assert (ctx.matmul(np.float32(a), np.eye(64, dtype=np.float32)).numpy() == 1).all()
    np.testing.assert_array_equal(ctx.matmul(a, np.eye(64)).numpy(), a)


@pytest.mark.simulator
@pytest.mark.parametrize("code", [8, 15], ids=["too old a card", "not supported"])
def test_a_product_that_cublas_refuses_is_still_done(ctx, rng, code):
    with simulating(fail_call=f"cublasGemmEx:{code},cublasGemmStridedBatchedEx:{code}"):
        for batch, layouts in [((), ORDERS[0]), ((2,), ("reversed", "transposed", "stepped"))]:
            check_gemm(ctx, rng, shapes_of(9, 19, 11, batch), bfloat16, layouts, (-0.75, 1.5))


@pytest.mark.cpu
def test_wrapped_memory_may_overlap(ctx, rng):
    a = sample(rng, (20, 20), np.float64)
    memory = a.copy()
    x, z = (ctx.wrap(a.dtype, a.shape, ffi.from_buffer(memory), None) for _ in range(2))
    ctx.gemm(z, x, a, 1, 0, 0, 0)
    ctx.gemm(z, a, x, 1, 0, 0, 0)
    np.testing.assert_allclose(memory, a @ a @ a, atol=1e-12)


def test_c_may_overlap_the_operands(ctx, rng):
    a = sample(rng, (20, 20), np.float64)
    t = ctx.tensor(a)
    ctx.gemm(t, t, ctx.transpose(t, 0, 1), 1, 1, 0, 0)
    check_product(t.numpy(), a, a.T, 1, 1, a)


@pytest.mark.cpu
def test_a_transposed_view_is_not_copied(rng):
    ctx = Context(threads=1)
    a = ctx.tensor(sample(rng, (20000, 100), np.float32))
    before = ctx.stats().peak_bytes
    ctx.matmul(ctx.transpose(a, 0, 1), ctx.slice(a, 1, 0, 30, 1))
    assert ctx.stats().peak_bytes - before < before / 4


def test_products_stay_exact_beside_other_threads(rng):
    whole = rng.integers(-9, 10, (96, 96)).astype(np.float64)
    expected, wrong = whole @ whole, []

    def work(number):
        ctx = Context(DEVICE)
        for _ in range(4):
            if number % 2:
                ctx.eigh(whole + whole.T, 0, want=(True, True, False))
            wrong.append(not np.array_equal(ctx.matmul(whole, whole).numpy(), expected))

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert wrong == [False] * 16


def test_bad_arguments(ctx):
    a, b, c = (ctx.tensor(np.ones(shape, np.float32)) for shape in shapes_of(2, 4, 3))
    with fails("ARGUMENT", "rush_matmul", "b is NULL"):
        ctx.matmul(a, None)
    with fails("ARGUMENT", "out is NULL"):
        ctx.matmul(a, b, want=[False])
    with fails("SHAPE", "[2, 3]", "[2, 4]", "inner sizes"):
        ctx.matmul(a, c)
    with fails("SHAPE", "a has rank 0"):
        ctx.matmul(np.array(1, np.float32), b)
    with fails("SHAPE", "[2, 1, 1]", "[3, 1, 1]", "broadcast"):
        ctx.matmul(np.ones((2, 1, 1)), np.ones((3, 1, 1)))
    with fails("SHAPE"):
        ctx.matmul(np.ones((1 << 40, 0)), np.ones((0, 1 << 40)))
    with fails("DTYPE", "f32", "f64"):
        ctx.matmul(a, np.ones((3, 4)))
    with fails("DTYPE", "bool"):
        ctx.matmul(np.ones(2, bool), np.ones(2, bool))

    with fails("ARGUMENT", "rush_gemm", "c is NULL"):
        ctx.gemm(None, a, b, 1, 0, 0, 0)
    with fails("ARGUMENT", "beta is NULL"):
        ctx.gemm(c, a, b, 1, None, 0, 0)
    with fails("DTYPE", "alpha", "imaginary"):
        ctx.gemm(c, a, b, 1j, 0, 0, 0)
    with fails("DTYPE", "alpha is 0.5"):
        ctx.gemm(*[np.ones((1, 1), np.int32)] * 3, 0.5, 0, 0, 0)
    with fails("DTYPE", "c is f64"):
        ctx.gemm(np.ones((2, 4)), a, b, 1, 0, 0, 0)
    with fails("SHAPE", "c is [2, 3]", "[2, 4]"):
        ctx.gemm(a, a, b, 1, 0, 0, 0)
    with fails("SHAPE", "c is [2, 4]", "[1, 4]"):
        ctx.gemm(c, np.ones((1, 3), np.float32), b, 1, 0, 0, 0)
    with fails("SHAPE", "c is [2, 4]", "[5, 2, 4]"):
        ctx.gemm(c, np.ones((5, 2, 3), np.float32), b, 1, 0, 0, 0)
    with fails("READ_ONLY", "c is"):
        ctx.gemm(ctx.broadcast_to(np.ones(4, np.float32), (2, 4)), a, b, 1, 0, 0, 0)


@pytest.mark.parametrize("dtype", [np.int32, bfloat16, np.complex64])
@pytest.mark.parametrize("size", [(9, 10, 11, (2,)), (2, 3, 20000, ())])
def test_allocation_failures(rng, dtype, size):
    a, b = (sample(rng, shape, dtype) for shape in shapes_of(*size)[:2])
    (found,) = check_allocation_failures(lambda ctx, x, y: ctx.matmul(x, ctx.flip(y, [-1])), a, b)
    check_product(found, a, b[..., ::-1])
