"""Reductions and cumsum: every way of cutting the work, accuracy, special values and errors."""

import itertools
import math

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal
from operations import flattened

from capi import Context
from checks import (
    COMPLEX,
    DEVICE,
    F32_F64,
    HALF,
    LAYOUTS,
    check_allocation_failures,
    fails,
    laid_out,
    sample,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
INF, NAN = math.inf, math.nan


def norm_of_order(order):
    return flattened(lambda x, axis: np.linalg.norm(x, order, axis))


# By function and parameters.
REFERENCES = {
    ("sum",): np.sum,
    ("mean",): np.mean,
    ("prod",): np.prod,
    ("min",): np.min,
    ("max",): np.max,
    ("argmin",): flattened(np.argmin),
    ("argmax",): flattened(np.argmax),
    ("var", 0): np.var,
    ("std", 1): lambda x, axes: np.std(x, axes, ddof=1),
    ("logsumexp",): scipy.special.logsumexp,
    ("any",): np.any,
    ("all",): np.all,
    **{("vector_norm", p): norm_of_order(p) for p in [0, 1, 2, 3, -1.5, 0.25, INF, -INF]},
}


def check(ctx, operation, array, t, axes, rtol):
    name, *parameters = operation
    wide = array.astype({"c": complex, "f": float, "V": float}.get(array.dtype.kind, np.int64))
    expected = REFERENCES[operation](wide, tuple(axes))
    found = getattr(ctx, name)(t, list(axes), 0, *parameters).numpy()
    assert found.shape == expected.shape
    note = f"{operation} of {array.shape} {t.strides} over {axes}"
    if found.dtype.kind in "bi":
        assert_array_equal(found, expected, note)
    else:
        # A relative error in a sum is an absolute one in its logarithm.
        atol = rtol if name == "logsumexp" else 0
        assert_allclose(found.astype(expected.dtype), expected, rtol, atol, err_msg=note)


def subsets(rank):
    return [s for size in range(rank + 1) for s in itertools.combinations(range(rank), size)]


@pytest.mark.parametrize("layout", [*LAYOUTS, "broadcast"])
def test_every_set_of_axes(ctx, rng, layout):
    array = rng.integers(1, 9, (3, 2, 9, 20)).astype(np.float32)
    if layout == "broadcast":
        t = ctx.broadcast_to(array[:, :1, :, :1], array.shape)
        array = np.broadcast_to(array[:, :1, :, :1], array.shape)
    else:
        t = laid_out(ctx, array, layout)
    for axes in subsets(4):
        for operation in [("sum",), ("argmax",), ("var", 0)]:
            check(ctx, operation, array, t, axes[::-1], 2e-7)


def test_axes_and_keep_dims(ctx):
    array = np.arange(24.0).reshape(2, 3, 4)
    assert ctx.sum(array, 0, None, 0).numpy() == 276
    assert ctx.sum(array, 0, None, 1).shape == (1, 1, 1)
    assert_array_equal(ctx.sum(array, [-1, 0], 1).numpy(), array.sum((0, 2), keepdims=True))
    assert_array_equal(ctx.sum(array, [], 0).numpy(), array)
    assert ctx.sum(np.array(3.0), 0, None, 1).numpy() == 3


# Short, long and spread rows; narrow, joined and wide columns; and each of those cut into chunks.
REGIMES = [
    ((1030, 3), [1]),
    ((5, 2049), [1]),
    ((3, 4100), [1]),
    ((2, 16383), [1]),
    ((2, 16384), [1]),
    ((140_003,), [0]),
    ((1027, 3), [0]),
    ((47_001, 3), [0]),
    ((17, 1030), [0]),
    ((300, 450), [0]),
    ((70, 4, 3), [1]),
    ((40, 3, 48), [0, 2]),
]


@pytest.mark.parametrize("operation", REFERENCES, ids=str)
def test_regimes(ctx, rng, operation):
    for shape, axes in REGIMES:
        # Few distinct values make ties, and values near 1 keep products in range.
        array = (1 + rng.integers(-500, 501, shape) / 2**16).astype(np.float32)
        if operation in [("any",), ("all",), ("vector_norm", 0)]:
            rare = rng.random(shape) < 0.7 / math.prod(shape[axis] for axis in axes)
            array *= rare if operation == ("any",) else ~rare
        check(ctx, operation, array, ctx.tensor(array), axes, 2e-7)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float16, np.float64])
def test_regimes_of_other_types(ctx, rng, dtype):
    for shape, axes in REGIMES[:-1]:
        array = sample(rng, shape, dtype)
        array = abs(array) / 2 if array.dtype.kind == "f" else array
        t = laid_out(ctx, array, "stepped" if shape[0] == 300 else "dense")
        for name in ["sum", "min", "argmin"]:
            check(ctx, (name,), array, t, axes, 1e-3 if dtype is np.float16 else 1e-13)


def test_every_short_length(ctx, rng):
    for length in [*range(1, 35), 63, 64, 65]:
        array = -1 - rng.random((length, length))
        for name, axis in itertools.product(["sum", "max", "argmin"], [0, 1]):
            check(ctx, (name,), array, ctx.tensor(array), [axis], 1e-14)


def test_complex(ctx, rng):
    array = sample(rng, (3, 7, 11), np.complex128)
    array[0, 0, :2] = 0, 1j
    for operation in REFERENCES:
        if operation[0] not in ["min", "max", "argmin", "argmax", "logsumexp"]:
            for axes in [[1], [0, 2]]:
                check(ctx, operation, array, laid_out(ctx, array, "reversed"), axes, 1e-13)


def test_complex_of_the_highest_rank(ctx, rng):
    array = sample(rng, (2,) * 16, np.complex128)
    t = ctx.permute(array, list(range(16))[::-1])
    assert_allclose(ctx.sum(t, [], 0).numpy(), array.T)
    assert_allclose(ctx.vector_norm(t, 0, None, 0, 2).numpy(), np.linalg.norm(array))


@pytest.mark.parametrize("dtype, big", [(np.float32, 2**24), (np.float64, 2**53)])
@pytest.mark.parametrize("shape", [(1001, 2), (1001, 200), (150_001, 1)])
def test_sums_do_not_stall(ctx, dtype, big, shape):
    array = np.ones(shape, dtype)
    array[0] = big
    for layout in ["dense", "transposed"]:
        t = laid_out(ctx, array, layout)
        assert np.all(abs(ctx.sum(t, [0], 0).numpy() - big - (shape[0] - 1)) <= 32)
    running = ctx.cumsum(array, 0).numpy() - big
    assert np.all(abs(running - np.arange(shape[0])[:, None]) <= 32)


@pytest.mark.parametrize("dtype", HALF)
def test_half_types_accumulate_widely(ctx, dtype):
    assert ctx.mean(np.full(3000, 40, dtype), [0], 0).numpy() == 40
    running = ctx.cumsum(np.ones(3000, dtype), 0).numpy()
    assert_array_equal(running, np.arange(1.0, 3001).astype(dtype), strict=True)


def test_integers_widen_and_wrap(ctx):
    assert_array_equal(ctx.sum(np.full(300, 255, "u1"), [0], 0).numpy(), 76500, strict=True)
    assert ctx.sum(np.array([2**63 - 1, 2]), [0], 0).numpy() == -(2**63) + 1
    assert ctx.prod(np.array([2**62 + 1, -4]), [0], 0).numpy() == -4
    assert ctx.argmax(np.array([2**62, 2**62 + 1]), [0], 0).numpy() == 1
    assert ctx.argmax(np.full(40, -(2**63)), [0], 0).numpy() == 0
    assert ctx.argmin(np.full(40, 2**63 - 1), [0], 0).numpy() == 0


@pytest.mark.parametrize("dtype, mean", [(np.float32, 1e7), (np.float64, 1e15)])
@pytest.mark.parametrize("shape", [(50, 2), (140_000, 1), (300, 450)])
def test_variance_of_a_large_mean(ctx, rng, dtype, mean, shape):
    noise = rng.integers(0, 4, shape)
    found = ctx.var((noise + mean).astype(dtype), [0], 0, 1).numpy()
    assert_allclose(found, noise.var(0, ddof=1), 2e-7 if dtype is np.float32 else 1e-13)
    assert not ctx.var(np.full(shape, 0.1, dtype), [0], 0, 0).numpy().any()


def test_correction(ctx):
    pair = np.array([1.0, 3.0])
    found = [ctx.var(pair, [0], 0, correction).numpy() for correction in [-2, 0, 1.5, 2, 3]]
    assert found == [0.5, 1, 4, INF, INF]
    assert np.isnan(ctx.std(pair[:1], [0], 0, 1).numpy())


@pytest.mark.parametrize("dtype", F32_F64)
@pytest.mark.parametrize("order", [2, 3, 400, -3])
def test_norms_stay_in_range(ctx, dtype, order):
    limits = np.finfo(dtype)
    for length in [5, 140_000] if order == 2 or dtype is np.float64 else [5]:
        values = np.linspace(1, 2, length).astype(dtype)
        # Not NumPy's norm, which is only as accurate as this processor's BLAS.
        expected = np.sum(values.astype(float) ** order) ** (1 / order)
        for scale in [2.0 ** (limits.maxexp - 12), 2.0 ** (limits.minexp + 12)]:
            found = ctx.vector_norm(values * dtype(scale), [0], 0, order).numpy()
            assert_allclose(found / scale, expected, 9 * limits.eps)


def test_norm_of_a_small_order(ctx):
    values = np.array([1e-300, 1e150])
    found = ctx.vector_norm(values, [0], 0, 0.01).numpy()
    assert_allclose(found, np.sum(values**0.01) ** 100, 1e-12)


def test_logsumexp_stays_in_range(ctx):
    found = ctx.logsumexp(np.array([[1e4, 1e4], [-1e4, -1e4], [-3e38, 3e38]], "f"), [1], 0).numpy()
    assert_allclose(found, [1e4 + math.log(2), -1e4 + math.log(2), 3e38], 2e-7)


@pytest.mark.parametrize("operation", REFERENCES, ids=str)
def test_special_values(ctx, operation):
    rows = np.array(list(itertools.product([0, -2, INF, -INF, NAN], repeat=3)), np.float32)
    check(ctx, operation, rows, ctx.tensor(rows), [1], 2e-7)
    check(ctx, operation, rows, laid_out(ctx, rows, "transposed"), [1], 2e-7)
    # Two chunks that each hold a single value.
    for pair in [(0, -2), (-INF, 0), (INF, INF), (1, NAN), (NAN, NAN), (INF, 1)]:
        if operation != ("prod",):
            halves = np.repeat(np.array(pair, np.float32), 66_000 if DEVICE == "cpu" else 17_000)
            check(ctx, operation, halves, ctx.tensor(halves), [0], 2e-7)


def test_no_elements(ctx):
    empty = np.zeros((2, 0), np.float32)
    for (name, *parameters), expected in {
        ("sum",): 0, ("prod",): 1, ("mean",): NAN, ("var", 0): NAN, ("std", 1): NAN,
        ("logsumexp",): -INF, ("any",): False, ("all",): True, ("vector_norm", 2): 0,
        ("vector_norm", INF): 0, ("vector_norm", -1): INF,
    }.items():  # fmt: skip
        assert_array_equal(getattr(ctx, name)(empty, [1], 0, *parameters).numpy(), [expected] * 2)
    for name in ["min", "max", "argmin", "argmax"]:
        assert getattr(ctx, name)(empty, [0], 0).shape == (0,)
        with fails("SHAPE", name, "axis 1"):
            getattr(ctx, name)(empty, [1], 0)
    assert ctx.cumsum(empty, 1).shape == (2, 0)


@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.float64, np.complex64])
def test_cumsum(ctx, rng, dtype):
    shapes = [(9, 1, 1), (70, 5, 1), (2, 300, 3), (3, 40, 4), (2, 9, 261), (2, 131_101, 1)]
    for shape in [*shapes, (1, 27_001, 5)]:
        array = rng.integers(-9, 10, shape).astype(dtype)
        array = array + 1j * array[:, ::-1] if dtype in COMPLEX else array
        assert_array_equal(ctx.cumsum(array, -2).numpy(), array.cumsum(1), strict=True)


@pytest.mark.parametrize("width", [1, 9])
def test_cumsum_of_special_values(ctx, width):
    array = np.tile(np.repeat([1, INF, 1, -INF, 1], 40)[:, None], width)
    assert_array_equal(ctx.cumsum(array, 0).numpy(), array.cumsum(0))


def test_results_are_reproducible(rng):
    """On the CPU, whatever the threads; on a GPU, from run to run."""
    array = rng.normal(size=(600, 450))
    results = []
    for threads in [1, 3]:
        ctx = Context(DEVICE, threads=threads)
        results.append([ctx.cumsum(array.ravel(), 0).numpy()])
        for axes in [[0], [1], [0, 1]]:
            results[-1] += [ctx.sum(array, axes, 0).numpy(), ctx.var(array, axes, 0, 0).numpy()]
    for first, second in zip(*results, strict=True):
        assert_array_equal(first, second)


def test_bad_arguments(ctx):
    array = np.ones((2, 3), np.float32)
    with fails("SHAPE", "rush_sum", "axis 2"):
        ctx.sum(array, [2], 0)
    with fails("SHAPE", "twice"):
        ctx.max(array, [1, -1], 0)
    with fails("ARGUMENT", "axes is NULL"):
        ctx.sum(array, 1, None, 0)
    with fails("DTYPE", "rush_mean", "i32"):
        ctx.mean(array.astype(np.int32), [0], 0)
    with fails("ARGUMENT", "correction"):
        ctx.var(array, [0], 0, INF)
    with fails("ARGUMENT", "order"):
        ctx.vector_norm(array, [0], 0, NAN)
    with fails("SHAPE", "rank 0"):
        ctx.cumsum(np.array(1.0), 0)


def test_allocation_failures():
    long, pairs = np.ones(140_000, np.float32), np.array([1j, 2, -1j])
    assert check_allocation_failures(lambda ctx, t: ctx.sum(t, [0], 0), long) == [140_000]
    assert check_allocation_failures(lambda ctx, t: ctx.cumsum(t, 0), long)[0][-1] == 140_000
    assert check_allocation_failures(lambda ctx, t: ctx.prod(t, [0], 0), pairs) == [2]
    (found,) = check_allocation_failures(lambda ctx, t: ctx.std(t, [0], 0, 0), pairs)
    assert_allclose(found, pairs.std())
