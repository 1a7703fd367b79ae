"""The layers against NumPy in double precision. tests/pytorch has all their derivatives."""

import numpy as np
import pytest
from gradients import gradients, tape
from layers import TYPES, assert_close, normal, wide, with_gradients
from numpy.testing import assert_array_equal
from scipy import special

from capi import ffi
from checks import LAYOUTS, SIMULATED, check_allocation_failures, fails, laid_out

each_type = pytest.mark.parametrize("dtype", TYPES)
each_line_type = pytest.mark.parametrize("dtype", TYPES + [np.float16] * SIMULATED)

# Rows on both sides of the short, warp and block forms, and columns that end in a partial vector.
LINES = [((3, 1), 1), ((37, 10), 1), ((5, 24), -1), ((3, 25), 1), ((2, 64), 1), ((2, 1031), 1)]
LINES += [((2, 5, 19), 1), ((70, 3), 0), ((3, 1100), 0)]
LINES += [] if SIMULATED else [((2000, 10), 1), ((40, 700), 1), ((30, 40, 33), 1)]


def generator(seed=7):
    return ffi.new("rush_generator *", {"seed": seed})


def f32(*shape):
    return np.ones(shape, np.float32)


@each_type
def test_linear(ctx, rng, dtype):
    for batch, inputs, outputs in [((), 5, 3), ((1,), 800, 50), ((2, 3), 33, 7), ((0,), 4, 2),
                                   ((3,), 0, 2), ((3,), 2, 0)]:  # fmt: skip
        x, w, b = (normal(rng, s, dtype) for s in [(*batch, inputs), (outputs, inputs), (outputs,)])
        product = wide(x) @ wide(w).T
        assert_close(ctx.linear(x, w, None), product, dtype)
        for layout in LAYOUTS if x.size and w.size else ["dense"]:
            found = ctx.linear(*(laid_out(ctx, t, layout) for t in (x, w, b)))
            assert_close(found, product + wide(b), dtype)


def test_initial_parameters(ctx):
    state = generator()
    weight, bias = (t.numpy() for t in ctx.initial_parameters(state, np.float32, 3, [400, 4, 25]))
    assert weight.shape == (400, 4, 25) and bias.shape == (400,)
    for values in weight, bias:
        assert 0.095 < values.max() <= 0.1001 and -0.1001 <= values.min() < -0.095
        assert values.std() == pytest.approx(0.1 / 3**0.5, rel=0.1)
    assert not np.isin(bias, weight.ravel()[:400]).any()
    alone, _ = ctx.initial_parameters(generator(), np.float32, [400, 4, 25], want=(True, False))
    assert_array_equal(alone.numpy(), weight)
    assert ctx.initial_parameters(state, np.float32, [2, 0])[1].numpy().tolist() == [0, 0]


ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * special.ndtr(x),
    "gelu_tanh": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
}


@each_type
@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations(ctx, rng, name, dtype):
    function, reference = getattr(ctx, name), ACTIVATIONS[name]
    for shape in [(), (0, 3), (7, 11)] + [(300, 150)] * (not SIMULATED):
        x, seed = normal(rng, shape, dtype), normal(rng, shape, dtype)
        slope = (reference(wide(x) + 1e-6) - reference(wide(x) - 1e-6)) / 2e-6
        for layout in LAYOUTS if x.size == 77 else ["dense"]:
            y, gradient = with_gradients(ctx, function, [laid_out(ctx, x, layout)], seed)
            assert_close(y, reference(wide(x)), dtype)
            # The difference quotient has only 9 digits.
            assert_close(gradient, slope * wide(seed), dtype, 1e6 if dtype == np.float64 else 1)
    extremes = np.array([np.nan, np.inf, 1024, -1024, 0], dtype)
    assert_array_equal(wide(function(extremes).numpy()), [np.nan, np.inf, 1024, 0, 0])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gelu_is_accurate_through_both_tails(ctx, dtype):
    x = np.linspace(-10, 10, 2001 if SIMULATED else 200_001).astype(dtype)
    error = abs(wide(ctx.gelu(x).numpy()) - ACTIVATIONS["gelu"](wide(x)))
    assert np.all(error <= 3 * np.finfo(dtype).eps * abs(x))


@each_line_type
def test_softmax(ctx, rng, dtype):
    for shape, axis in LINES:
        x, g = normal(rng, shape, dtype), normal(rng, shape, dtype)
        y, gradient = with_gradients(ctx, lambda t, axis=axis: ctx.softmax(t, axis), [x], g)
        assert_close(y, special.softmax(wide(x), axis), dtype)
        y, seed = wide(y.numpy()), wide(g)
        assert_close(gradient, y * (seed - np.sum(seed * y, axis, keepdims=True)), dtype)

        y, gradient = with_gradients(ctx, lambda t, axis=axis: ctx.log_softmax(t, axis), [x], g)
        assert_close(y, special.log_softmax(wide(x), axis), dtype)
        assert_close(
            gradient, seed - np.exp(wide(y.numpy())) * seed.sum(axis, keepdims=True), dtype
        )


def test_softmax_of_views_and_of_nothing(ctx, rng):
    x = normal(rng, (3, 4, 30), np.float32)
    for layout in LAYOUTS:
        for axis in range(3):
            found = ctx.softmax(laid_out(ctx, x, layout), axis)
            assert_close(found, special.softmax(wide(x), axis), np.float32)
    assert_array_equal(ctx.softmax(ctx.broadcast_to(f32(1), [3, 4]), 1).numpy(), f32(3, 4) / 4)
    assert ctx.softmax(f32(), 0).numpy() == 1 and ctx.log_softmax(f32(), -1).numpy() == 0
    assert ctx.softmax(f32(0, 3), 0).shape == ctx.log_softmax(f32(0, 3), 1).shape == (0, 3)


@pytest.mark.parametrize("length", [3, 100])
@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_of_extremes(ctx, length, axis):
    x = np.full((6, length), -np.inf, np.float32)
    x[0, -2:], x[1, :2], x[2] = 3e38, [-1e4, -2e4], np.linspace(-1e30, -2e30, length)
    x[3, :2], x[4, :2] = [0, np.nan], [np.inf, 0]
    given = x if axis else x.T
    plain, logs = (
        np.moveaxis(f(given, axis).numpy(), axis, 1) for f in (ctx.softmax, ctx.log_softmax)
    )
    assert_array_equal(plain[0], [0] * (length - 2) + [0.5, 0.5])
    assert_array_equal(plain[1:3], np.eye(1, length).repeat(2, 0))
    assert logs[1, :3].tolist() == [0, -1e4, -np.inf]
    assert np.isnan(plain[3:]).all() and np.isnan(logs[3:]).all()


def test_the_gradient_of_one_probability(ctx):
    z, seed = np.log([[1, 3]], dtype=np.float32), np.array([[1, 0]], np.float32)
    _, gradient = with_gradients(ctx, lambda t: ctx.softmax(t, 1), [z], seed)
    assert_close(gradient, [[0.1875, -0.1875]], np.float32)


@pytest.mark.hardware
def test_long_lines_do_not_stall(ctx):
    x = np.full((1 << 18, 2), np.log(0.3), np.float32)
    x[0] = 0
    for given, axis in (x, 0), (x.T, 1):
        assert_close(ctx.softmax(given, axis), special.softmax(wide(given), axis), np.float32)


def standardized(x, axes, epsilon):
    deviation = np.sqrt(wide(x).var(axes, keepdims=True) + epsilon)
    return (wide(x) - wide(x).mean(axes, keepdims=True)) / deviation, deviation


@each_line_type
def test_layer_norm(ctx, rng, dtype):
    for shape in [shape for shape, axis in LINES if axis and len(shape) == 2]:
        x, g, w, b = (normal(rng, s, dtype) for s in [shape, shape, shape[1:], shape[1:]])
        y, dx, dw, db = with_gradients(
            ctx, lambda x, w, b: ctx.layer_norm(x, 1, w, b, 0.01), [x, w, b], g
        )
        z, deviation = standardized(x, 1, 0.01)
        h = wide(g) * wide(w)
        assert_close(y, z * wide(w) + wide(b), dtype)
        centred = h - h.mean(1, keepdims=True) - z * (h * z).mean(1, keepdims=True)
        if shape[1] > 1:
            assert_close(dx, centred / deviation, dtype)
        assert_close(dw, (wide(g) * z).sum(0), dtype)
        assert_close(db, wide(g).sum(0), dtype)


def test_layer_norm_of_views_and_several_axes(ctx, rng):
    x, w = normal(rng, (2, 5, 7), np.float32), normal(rng, (5, 7), np.float32)
    z, _ = standardized(x, (1, 2), 1e-5)
    for layout in LAYOUTS:
        given, weight = laid_out(ctx, x, layout), laid_out(ctx, w, layout)
        assert_close(ctx.layer_norm(given, 2, weight, None, 1e-5), z * w, np.float32)
        assert_close(ctx.layer_norm(given, 2, None, weight, 1e-5), z + w, np.float32)
    assert ctx.layer_norm(f32(0, 3), 1, None, None, 1e-5).shape == (0, 3)


def test_norms_where_the_mean_dwarfs_the_spread(ctx):
    x = np.tile(np.array([4095, 4097], np.float32), (2, 3, 20))
    assert_close(ctx.layer_norm(x, 1, None, None, 0), x - 4096.0, np.float32)
    found = ctx.batch_norm_training(x, None, None, None, None, 0.1, 0)
    assert_close(found, x - 4096.0, np.float32)


@each_type
@pytest.mark.parametrize("shape", [(6, 3), (2, 3, 4, 5)])
def test_batch_norm(ctx, rng, shape, dtype):
    x, w, b, mean = (normal(rng, s, dtype) for s in [shape, 3, 3, 3])
    variance = rng.uniform(1, 2, 3).astype(dtype)
    axes, column = (0, *range(2, len(shape))), (3,) + (1,) * (len(shape) - 2)
    scale, shift, centre, spread = (wide(t).reshape(column) for t in (w, b, mean, variance))
    for layout in LAYOUTS:
        tensors = [laid_out(ctx, t, layout) for t in (x, mean, variance, w, b)]
        expected = (wide(x) - centre) / np.sqrt(spread + 0.5) * scale + shift
        assert_close(ctx.batch_norm(*tensors, 0.5), expected, dtype)
        found = ctx.batch_norm_training(*tensors, 0.25, 0.5)
        assert_close(found, standardized(x, axes, 0.5)[0] * scale + shift, dtype)
        assert_close(tensors[1], 0.75 * wide(mean) + 0.25 * wide(x).mean(axes), dtype)
        assert_close(tensors[2], 0.75 * wide(variance) + 0.25 * wide(x).var(axes, ddof=1), dtype)


@pytest.mark.hardware
def test_half_inputs_take_f32_parameters(ctx, rng):
    x, w = normal(rng, (8, 3), np.float16), normal(rng, 3, np.float32)
    found = ctx.layer_norm(x, 1, w, None, 0)
    assert_close(found, standardized(x, 1, 0)[0] * w, np.float16)
    mean, variance = ctx.tensor(0 * w), ctx.tensor(f32(3))
    found = ctx.batch_norm_training(x, mean, variance, w, None, 1, 0)
    assert_close(found, standardized(x, 0, 0)[0] * w, np.float16)
    assert_close(variance, wide(x).var(0, ddof=1), np.float32)


@pytest.mark.hardware
def test_the_gradient_of_an_f32_bias_may_exceed_f16(ctx, rng):
    x, bias = normal(rng, (100, 3), np.float16), ctx.tensor(np.zeros(3, np.float32))
    with tape(ctx, bias):
        y = ctx.layer_norm(x, 1, None, bias, 1e-5)
        (found,) = gradients(ctx, y, [bias], np.full(x.shape, 1024, np.float16))
    assert_array_equal(found.numpy(), [102400] * 3)


@each_type
@pytest.mark.parametrize("name", ["dropout", "dropout_channels"])
def test_dropout_keeps_the_ones_of_a_bernoulli_draw(ctx, rng, name, dtype):
    x, g = normal(rng, (5, 9, 6, 3), dtype), normal(rng, (5, 9, 6, 3), dtype)
    drawn, function = generator(), getattr(ctx, name)
    mask_shape = x.shape if name == "dropout" else (5, 9, 1, 1)
    factors = ctx.random_bernoulli(drawn, np.uint8, mask_shape, 0.75).numpy() / 0.75
    for layout in LAYOUTS:
        state, given = generator(), laid_out(ctx, x, layout)
        y, gradient = with_gradients(ctx, lambda t, s=state: function(s, t, 0.25), [given], g)
        assert_close(y, wide(x) * factors, dtype)
        assert_close(gradient, wide(g) * factors, dtype)
        assert state.position == drawn.position
    assert_array_equal(function(state, x, 0).numpy(), x)
    assert state.position == drawn.position
    assert not function(state, x, 1).numpy().any()


@each_type
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_embedding(ctx, rng, index_type, dtype):
    weight, indices = normal(rng, (6, 8), dtype), rng.integers(0, 6, (3, 7)).astype(index_type)
    g = normal(rng, (3, 7, 8), dtype)
    expected = np.zeros((6, 8))
    np.add.at(expected, indices, wide(g))
    expected[4] = 0
    options = {"has_padding_index": 1, "padding_index": -2}
    for layout in LAYOUTS:
        listed, table = laid_out(ctx, indices, layout), laid_out(ctx, weight, layout)
        y, gradient = with_gradients(
            ctx, lambda w, i=listed: ctx.embedding(i, w, options), [table], g
        )
        assert_array_equal(y.numpy(), weight[indices])
        assert_close(gradient, expected, dtype)
    assert_array_equal(ctx.embedding(np.array(5, index_type), weight, None).numpy(), weight[5])
    assert ctx.embedding(indices[:0], weight, None).shape == (0, 7, 8)
    for bad in -1, 6:
        with fails("INDEX", "rush_embedding", f"index {bad} "):
            ctx.embedding(np.array([0, bad], index_type), weight, None).numpy()


def test_bad_arguments(ctx):
    x, three, state, rows = f32(2, 3), f32(3), generator(), np.array([0])
    shared, frozen = ctx.tensor(three), ctx.broadcast_to(f32(1), [3])
    for status, words, name, *arguments in [
        ("SHAPE", "x is [2, 3] and weight is [3, 2]", "linear", x, f32(3, 2), None),
        ("SHAPE", "x is []", "linear", f32(), f32(1, 1), None),
        ("SHAPE", "bias has shape [3], but must be [2]", "linear", x, x, three),
        ("DTYPE", "weight is f64", "linear", x, np.ones((2, 3)), None),
        ("SHAPE", "[outputs, inputs", "initial_parameters", state, np.float32, [3]),
        ("DTYPE", "i32", "initial_parameters", state, np.int32, [3, 3]),
        ("DTYPE", "i64", "relu", rows),
        ("DTYPE", "c64", "gelu", np.ones(2, np.complex64)),
        ("ARGUMENT", "t is NULL", "gelu_tanh", None),
        ("SHAPE", "axis 2", "softmax", x, 2),
        ("ARGUMENT", "probability is 1.5", "dropout", state, x, 1.5),
        ("ARGUMENT", "probability is nan", "dropout", state, x, np.nan),
        ("ARGUMENT", "generator is NULL", "dropout", None, x, 0.5),
        ("SHAPE", "channels", "dropout_channels", state, three, 0.5),
        ("SHAPE", "axis_count is 3", "layer_norm", x, 3, None, None, 0),
        ("SHAPE", "weight has shape [3], but must be [2, 3]", "layer_norm", x, 2, three, None, 0),
        ("ARGUMENT", "epsilon is -1", "layer_norm", x, 1, None, None, -1),
        ("ARGUMENT", "running_mean is NULL", "batch_norm", x, None, three, None, None, 0),
        ("SHAPE", "bias has shape [2]", "batch_norm", x, three, three, None, f32(2), 0),
        ("DTYPE", "running_mean is f64", "batch_norm", x, np.ones(3), three, None, None, 0),
        ("SHAPE", "more than one", "batch_norm_training", f32(1, 3), *[None] * 4, 0.1, 0),
        ("ARGUMENT", "momentum is 2", "batch_norm_training", x, *[None] * 4, 2, 0),
        (
            "ARGUMENT",
            "running_variance is NULL",
            "batch_norm_training",
            x,
            three,
            *[None] * 3,
            0,
            0,
        ),
        ("ARGUMENT", "overlap", "batch_norm_training", x, shared, shared, None, None, 0, 0),
        ("READ_ONLY", "running_mean", "batch_norm_training", x, frozen, three, None, None, 0, 0),
        ("DTYPE", "indices", "embedding", three, x, None),
        ("SHAPE", "[rows, width]", "embedding", rows, three, None),
        ("SHAPE", "rank 17", "embedding", np.zeros((1,) * 16, int), x, None),
        ("ARGUMENT", "2 rows", "embedding", rows, x, {"has_padding_index": 1, "padding_index": 2}),
        ("ARGUMENT", "has_padding_index", "embedding", rows, x, {"padding_index": 1}),
    ]:
        with fails(status, "rush_" + name, words):
            getattr(ctx, name)(*arguments)
    assert state.position == 0


def test_running_out_of_memory_changes_no_state(rng):
    x, w = normal(rng, (4, 3), np.float32), normal(rng, (3, 3), np.float32)
    state = generator()

    def update(ctx, x, mean, variance):
        y = ctx.batch_norm_training(ctx.flip(x, [0]), mean, variance, None, None, 0.5, 0)
        return y, mean

    _, mean = check_allocation_failures(update, x, f32(3), f32(3))
    assert_close(mean, (1 + wide(x).mean(0)) / 2, np.float32)
    check_allocation_failures(lambda ctx, x: ctx.dropout(state, x, 0.5), x)
    check_allocation_failures(lambda ctx: ctx.initial_parameters(state, np.float32, [4, 4]))
    assert state.position == 3 + 4 + 1

    def network(ctx, indices, seed, table, b):
        def forward(table, b):
            y = ctx.relu(ctx.linear(ctx.embedding(indices, table, None), table, b))
            y = ctx.batch_norm_training(ctx.gelu(y), None, None, b, b, 0.1, 1)
            return ctx.softmax(ctx.layer_norm(ctx.dropout(generator(), y, 0.25), 1, b, b, 1), 0)

        return with_gradients(ctx, forward, [table, b], seed)

    results = check_allocation_failures(network, np.array([0, 2, 2, 1]), x, w, f32(3))
    assert all(np.isfinite(result).all() and result.any() for result in results)
