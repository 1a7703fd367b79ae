"""sort, argsort and top-k: sizes on both sides of each threshold, ties, NaN and errors."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from operations import stable_order

from capi import Context
from checks import (
    COMPLEX,
    COMPUTE,
    DEVICE,
    FLOAT,
    LAYOUTS,
    check_allocation_failures,
    fails,
    laid_out,
    sample,
)

ORDERED = [dtype for dtype in COMPUTE if dtype not in COMPLEX]


def assert_same_bits(tensor, expected):
    found = tensor.numpy()
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    bits = f"u{found.itemsize}"
    assert_array_equal(found.view(bits), expected.view(bits))


def check_sort(ctx, array, descending, axis=-1, layout="dense"):
    t, order = laid_out(ctx, array, layout), stable_order(array, axis, descending)
    assert_same_bits(ctx.argsort(t, axis, descending), order)
    assert_same_bits(ctx.sort(t, axis, descending), np.take_along_axis(array, order, axis))


def check_top_k(ctx, array, k, largest, axis=-1):
    order = stable_order(array, axis, largest).take(range(k), axis)
    values, indices = ctx.top_k(array, k, axis, largest)
    assert_same_bits(indices, order)
    assert_same_bits(values, np.take_along_axis(array, order, axis))


@pytest.mark.parametrize("dtype", ORDERED)
@pytest.mark.parametrize("descending", [0, 1])
def test_ties_and_extremes(ctx, rng, dtype, descending):
    pool = sample(rng, 20, dtype)
    if dtype in FLOAT:
        pool[:6] = [0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan]
    elif dtype is not np.bool_:
        pool[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
    array = rng.choice(pool, (3, 200))
    check_sort(ctx, array, descending)
    for k in [5, 199]:
        check_top_k(ctx, array, k, descending)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_axis(ctx, rng, layout):
    array = sample(rng, (3, 40, 5), np.float32)
    for axis in range(3):
        check_sort(ctx, array, axis % 2, axis, layout)
        check_top_k(ctx, array, 2, 1, axis)


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize("length", [1, 7, 8, 24, 25, 1792, 1793, 3585, 9001])
def test_lengths(ctx, rng, dtype, length):
    check_sort(ctx, sample(rng, (2 + 3000 // length, length), dtype), 0)


@pytest.mark.parametrize("k", [1, 30, 562, 563, 1792, 2500, 9001])
def test_top_k(ctx, rng, k):
    rising = np.arange(9001) // 3
    array = np.array([rng.integers(0, 2000, 9001), rising, -rising], np.float32)
    check_top_k(ctx, array, k, 1)


def test_top_k_results_are_optional(ctx):
    array = np.array([3.0, 9, 1, 7])
    assert list(ctx.top_k(array, 2, 0, 1, want=(True, False))[0].numpy()) == [9, 7]
    assert list(ctx.top_k(array, 2, 0, 0, want=(False, True))[1].numpy()) == [2, 0]


@pytest.mark.parametrize("kind", ["normal", "equal", "clustered", "geometric"])
def test_one_long_row(rng, kind):
    """Threads share the row, and for the last two kinds its largest buckets too."""
    length = 150_001 if DEVICE == "cpu" else 15_001
    array = {
        "normal": rng.normal(size=length).astype(np.float32),
        "equal": np.zeros(length, np.uint8),
        "clustered": np.append(rng.integers(0, 5000, length), 2 ** np.arange(63)),
        "geometric": rng.integers(0, 2**62, length) >> rng.integers(0, 62, length),
    }[kind]
    for threads in [1, 3] if DEVICE == "cpu" else [1]:
        ctx = Context(DEVICE, threads=threads)
        check_sort(ctx, array, 0)
        for k in [10, length // 16]:
            check_top_k(ctx, array, k, 1)


def test_no_elements(ctx):
    for axis in [0, 1]:
        assert ctx.sort(np.zeros((0, 3)), axis, 0).shape == (0, 3)
    assert [t.shape for t in ctx.top_k(np.zeros((2, 3)), 0, 0, 1)] == [(0, 3)] * 2


def test_bad_arguments(ctx):
    array = np.zeros((2, 3))
    with fails("SHAPE", "k is 4", "axis 1"):
        ctx.top_k(array, 4, -1, 1)
    with fails("ARGUMENT", "k is -1"):
        ctx.top_k(array, -1, 0, 1)
    with fails("ARGUMENT", "both NULL"):
        ctx.top_k(array, 1, 0, 1, want=(False, False))
    with fails("SHAPE", "axis 2"):
        ctx.argsort(array, 2, 0)
    with fails("DTYPE", "c128"):
        ctx.sort(array.astype(complex), 0, 0)


def test_allocation_failures(rng):
    array = sample(rng, (3600, 2), np.float32)
    values, _ = check_allocation_failures(lambda ctx, t: ctx.top_k(t, 3, 0, 0), array)
    assert_array_equal(values, np.sort(array, 0)[:3])
