"""rush_conv2d and its three gradients, against NumPy."""

from functools import partial

import numpy as np
import pytest
from windows import conv2d_reference, window_options, with_gradients

from capi import Context
from checks import (
    FLOAT,
    HALF,
    LAYOUTS,
    SIMULATED,
    check_allocation_failures,
    fails,
    laid_out,
)

# The input's shape, the weight's, and the options. Each reaches a different part of the GPU's code.
CASES = {
    "plain": ((2, 3, 7, 9), (4, 3, 3, 2), {}),
    "every option": (
        (3, 6, 9, 11),
        (8, 3, 2, 3),
        dict(stride=(2, 3), padding=(1, 2), dilation=(3, 2), groups=2),
    ),
    "depthwise": ((2, 3, 6, 5), (6, 1, 3, 3), dict(padding=1, groups=3)),
    "same, even kernel": ((1, 3, 5, 6), (3, 3, 4, 2), dict(padding="same", dilation=(1, 3))),
    "windows wholly in the padding": ((1, 3, 2, 1), (3, 3, 2, 2), dict(padding=(4, 9), stride=2)),
    "tall tiles, sums in parts": ((1, 66, 3, 3), (65, 66, 3, 3), dict(padding=1)),
    "many pixels in parts": ((2, 3, 18, 17), (3, 3, 1, 1), {}),
    "depthwise in parts": ((1, 2, 25, 23), (2, 1, 2, 2), dict(groups=2)),
}
# Both sides of each limit in cpu/conv/plan.c, for f32 and f64.
HOST_CASES = {
    "one slab of rows": ((1, 2, 22, 34), (3, 2, 3, 3), {}),
    "uneven slabs of rows": ((2, 2, 47, 31), (7, 2, 3, 3), dict(padding=1)),
    "one slab of columns": ((1, 1, 3, 640), (2, 1, 2, 3), dict(padding=(0, 1))),
    "uneven slabs of columns": ((2, 2, 3, 1281), (2, 2, 2, 3), dict(padding=1, stride=(1, 2))),
    "two images a slab": ((2, 2, 16, 20), (3, 2, 3, 3), dict(padding=1)),
    "a blank image in the last slab": ((23, 2, 8, 8), (5, 2, 2, 2), {}),
    "one pixel an image": ((700, 2, 3, 3), (3, 2, 3, 3), {}),
    "one block of each": ((1, 12, 5, 5), (128, 12, 4, 4), {}),
    "two blocks of each": ((2, 26, 5, 5), (258, 13, 4, 4), dict(groups=2)),
    "blocks limited by bytes": ((1, 90, 24, 24), (2, 90, 1, 1), {}),
    "a kernel over one block": ((1, 2, 16, 17), (2, 2, 14, 15), dict(padding=2)),
    "7x7, stride 2": ((1, 3, 61, 58), (11, 3, 7, 7), dict(stride=2, padding=3)),
    "1x1, stride 2": ((3, 9, 14, 14), (13, 9, 1, 1), dict(stride=2)),
    "rows too dilated to share": ((1, 2, 20, 200), (2, 2, 3, 2), dict(dilation=7, padding=4)),
    "stride and dilation share a factor": ((1, 2, 40, 9), (2, 2, 5, 2), dict(stride=4, dilation=6)),
    "padding over a vector": ((1, 2, 4, 21), (2, 2, 2, 3), dict(padding=(0, 18), dilation=(1, 9))),
    # And in cpu/conv/depthwise.c.
    "depthwise, narrow": ((2, 3, 9, 5), (3, 1, 3, 3), dict(padding=1, groups=3)),
    "depthwise, low": ((1, 2, 4, 19), (2, 1, 2, 4), dict(padding="same", groups=2)),
    "depthwise, in bands": ((2, 2, 60, 70), (2, 1, 3, 2), dict(padding=(4, 19), groups=2)),
    "depthwise, stride 2": ((1, 2, 121, 37), (2, 1, 3, 5), dict(stride=2, padding=1, groups=2)),
    "depthwise, the longest reach": ((1, 1, 150, 40), (1, 1, 3, 2), dict(stride=2, dilation=16)),
    "depthwise, too long a reach": ((1, 1, 40, 40), (1, 1, 4, 2), dict(dilation=11)),
}


def small_integers(rng, dtype, shape):
    """Their sums of products are exact in f32."""
    return rng.integers(-3, 4, shape).astype(dtype)


def convolve(ctx, options):
    return lambda x, w, b=None: ctx.conv2d(x, w, b, window_options(**options))


def check_case(ctx, rng, case, dtype=np.float32, layout="dense"):
    x_shape, w_shape, options = case
    make = partial(small_integers, rng, dtype)
    arrays = make(x_shape), make(w_shape), make(w_shape[:1])
    seed, *expected = conv2d_reference(*arrays, make, **options)
    *sources, seed = (laid_out(ctx, array, layout) for array in (*arrays, seed))
    found = with_gradients(ctx, convolve(ctx, options), sources, seed)
    for name, tensor, array in zip(["y", "dx", "dw", "db"], found, expected, strict=True):
        np.testing.assert_array_equal(
            tensor.numpy(), array.astype(dtype), f"{name} of {case}", strict=True
        )


@pytest.mark.parametrize("name", CASES)
def test_cases(ctx, rng, name):
    check_case(ctx, rng, CASES[name])


@pytest.mark.hardware
@pytest.mark.parametrize("name", HOST_CASES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_large_cases(ctx, rng, name, dtype):
    check_case(ctx, rng, HOST_CASES[name], dtype)


@pytest.mark.hardware
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_tile_and_edge(ctx, rng, dtype):
    for width in range(1, 82):
        case = (1, 1 + width % 4, 1, width), (1 + width % 17, 1 + width % 4, 1, 3)
        check_case(ctx, rng, (*case, dict(padding=(0, 1))), dtype)


@pytest.mark.hardware
def test_random_geometries(ctx, rng):
    for _ in range(80):
        batch, groups, inputs, outputs = (int(n) for n in rng.integers(1, 4, 4))
        kernel, stride, dilation, padding = rng.integers([[1], [1], [1], [0]], 5, (4, 2))
        least = np.maximum(dilation * (kernel - 1) + 1 - 2 * padding, 1)
        x_shape = batch, groups * inputs, *(least + rng.integers(0, 30, 2))
        pairs = dict(stride=tuple(stride), dilation=tuple(dilation), padding=tuple(padding))
        check_case(
            ctx, rng, (x_shape, (groups * outputs, inputs, *kernel), pairs | {"groups": groups})
        )


@pytest.mark.parametrize("dtype", [np.float16, np.float64] if SIMULATED else FLOAT)
def test_types(ctx, rng, dtype):
    check_case(ctx, rng, CASES["every option"], dtype)


@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_layouts(ctx, rng, layout):
    check_case(ctx, rng, CASES["plain"], layout=layout)


@pytest.mark.parametrize(
    "case",
    [
        ((0, 3, 4, 4), (2, 3, 2, 2), {}),
        ((2, 0, 4, 4), (2, 0, 2, 2), {}),
        ((2, 3, 4, 4), (0, 3, 2, 2), {}),
        ((2, 3, 0, 4), (2, 3, 2, 2), dict(padding=1)),
    ],
)
def test_empty(ctx, rng, case):
    check_case(ctx, rng, case)


def test_one_image_and_each_gradient_alone(ctx, rng):
    make = partial(small_integers, rng, np.float32)
    x, w, b = make((1, 3, 5, 4)), make((4, 3, 2, 2)), make(4)
    seed, y, of_x, of_w, of_b = conv2d_reference(x, w, b, make)
    for operation, source, result, gradient in [
        (lambda t: ctx.conv2d(t, w, b, None), x[0], y, of_x[0]),
        (lambda t: ctx.conv2d(x[0], t, None, None), w, y - b[:, None, None], of_w),
        (lambda t: ctx.conv2d(x[0], w, t, None), b, y, of_b),
    ]:
        found = with_gradients(ctx, operation, [source], seed[0])
        assert [t.numpy().tolist() for t in found] == [result[0].tolist(), gradient.tolist()]


def test_a_stride_leaves_the_last_column_out_of_the_gradient(ctx):
    x, w = np.ones((1, 1, 5, 6), np.float32), np.ones((1, 1, 3, 3), np.float32)
    seed = ctx.broadcast_to(np.ones((), np.float32), [1, 1, 2, 2])
    _, of_x, of_w = with_gradients(ctx, convolve(ctx, dict(stride=2)), [x, w], seed)
    np.testing.assert_array_equal(of_x.numpy()[0, 0], np.outer([1, 1, 2, 1, 1], [1, 1, 2, 1, 1, 0]))
    np.testing.assert_array_equal(of_w.numpy(), 4 * w)


@pytest.mark.parametrize("batch", [1, 3])
def test_a_nan_spoils_only_the_sums_that_it_is_in(ctx, rng, batch):
    make = partial(small_integers, rng, np.float32)
    x, w, b = make((batch, 3, 7, 5)), make((3, 3, 3, 3)), make(3)
    x[0, 0, 5, 1] = x[-1, 1, 0, 4] = w[1, 2, 0, 1] = np.nan
    seed, *expected = conv2d_reference(x, w, b, make)
    found = with_gradients(ctx, convolve(ctx, {}), [x, w, b], seed)
    for tensor, array in zip(found[::2], expected[::2], strict=True):
        np.testing.assert_array_equal(tensor.numpy(), array)
    # A GPU multiplies a weight by the zeros around the output's gradient too.
    np.testing.assert_array_equal(found[1].numpy()[:, :2], expected[1][:, :2])


@pytest.mark.hardware
@pytest.mark.parametrize(
    "shapes", [((1, 2000, 3, 3), (4, 2000, 3, 3)), ((8, 1, 200, 200), (4, 1, 2, 2))]
)
def test_long_sums_are_accurate(ctx, rng, shapes):
    def make(shape):
        return rng.uniform(0, 1, shape).astype(np.float32)

    arrays = make(shapes[0]), make(shapes[1]), make(4)
    seed, *expected = conv2d_reference(*arrays, make)
    found = with_gradients(ctx, convolve(ctx, {}), arrays, seed)
    for tensor, array in zip(found, expected, strict=True):
        np.testing.assert_allclose(tensor.numpy(), array, rtol=16 * np.finfo(np.float32).eps)


@pytest.mark.parametrize("dtype", HALF[:1] if SIMULATED else HALF)
def test_half_types_accumulate_in_f32(ctx, dtype):
    x, w = np.ones((1, 4096, 1, 1), dtype), np.ones((3, 4096, 1, 1), dtype)
    assert (ctx.conv2d(x, w, None, None).numpy() == 4096).all()


@pytest.mark.cpu
@pytest.mark.parametrize(
    "shapes", [((24, 10, 12, 12), (20, 10, 5, 5)), ((1, 30, 20, 20), (70, 30, 3, 3))]
)
def test_the_number_of_threads_changes_no_bit(rng, shapes):
    x, w = (rng.standard_normal(shape, np.float32) for shape in shapes)
    results = []
    for threads in (1, 2, 5):
        ctx = Context(threads=threads)
        seed = ctx.conv2d(x, w, None, None)
        found = with_gradients(ctx, convolve(ctx, {}), [x, w, w[:, 0, 0, 0]], seed)
        results.append([tensor.numpy().tobytes() for tensor in found])
    assert results[0] == results[1] == results[2]


def test_bad_arguments(ctx):
    x, w = np.ones((1, 4, 5, 5)), np.ones((6, 4, 3, 3))
    for status, words, arguments in [
        ("ARGUMENT", ["rush_conv2d", "input is NULL"], (None, w, None, None)),
        ("ARGUMENT", ["weight is NULL"], (x, None, None, None)),
        ("DTYPE", ["input", "i64"], (x.astype(np.int64), w, None, None)),
        ("DTYPE", ["weight is f32"], (x, w.astype(np.float32), None, None)),
        ("DTYPE", ["bias is f32"], (x, w, np.ones(6, np.float32), None)),
        ("SHAPE", ["input is [5, 5]"], (x[0, 0], w, None, None)),
        ("SHAPE", ["weight is [4, 3, 3]"], (x, w[0], None, None)),
        ("SHAPE", ["weight is [6, 4, 0, 3]"], (x, w[:, :, :0], None, None)),
        ("SHAPE", ["3 channels", "takes 4"], (x[:, :3], w, None, None)),
        ("SHAPE", ["bias is [4]", "needs [6]"], (x, w, np.ones(4), None)),
    ]:
        with fails(status, *words):
            ctx.conv2d(*arguments)
    for status, words, options in [
        ("SHAPE", ["groups is 4", "6 filters"], dict(groups=4)),
        ("SHAPE", ["window's width is 7", "is 5"], dict(dilation_width=3)),
        ("ARGUMENT", ["groups is -1"], dict(groups=-1)),
        ("ARGUMENT", ["stride_height is -1"], dict(stride_height=-1)),
        ("ARGUMENT", ["padding_width is -1"], dict(padding_width=-1)),
        ("ARGUMENT", ["dilation_width"], dict(dilation_width=2**62, same_padding=1)),
        ("ARGUMENT", ["same_padding", "stride_width"], dict(stride_width=2, same_padding=1)),
        ("ARGUMENT", ["reserved"], dict(reserved=1)),
        ("UNSUPPORTED", ["padded", "height"], dict(padding_height=2**30)),
    ]:
        with fails(status, *words):
            ctx.conv2d(x, w, None, options)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_allocation_failures(rng, dtype):
    x_shape, w_shape, options = CASES["every option"]
    make = partial(small_integers, rng, dtype)
    arrays = make(x_shape), make(w_shape), make(w_shape[:1])
    seed, *expected = conv2d_reference(*arrays, make, **options)

    def operation(ctx, *tensors):
        return with_gradients(ctx, convolve(ctx, options), tensors[:3], tensors[3])

    for found, array in zip(
        check_allocation_failures(operation, *arrays, seed), expected, strict=True
    ):
        np.testing.assert_array_equal(found, array)
