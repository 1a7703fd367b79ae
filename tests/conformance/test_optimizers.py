"""One optimizer step against NumPy. tests/pytorch follows every option over several steps."""

import numpy as np
import pytest
from layers import TYPES, assert_close, normal, wide

from checks import LAYOUTS, check_allocation_failures, fails, laid_out

each_type = pytest.mark.parametrize("dtype", TYPES)
MOMENTUM = {"momentum": 0.5}


def operands(rng, shape, dtype):
    """A parameter, a gradient, a mean and a mean square."""
    return [normal(rng, shape, dtype) for _ in range(3)] + [rng.uniform(1, 2, shape).astype(dtype)]


@each_type
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_step_of_each(ctx, rng, layout, dtype):
    arrays = operands(rng, (35, 37), dtype)
    p, g, m, v = map(wide, arrays)

    parameter, gradient, mean, square = (laid_out(ctx, t, layout) for t in arrays)
    ctx.sgd_step([parameter], [gradient], [mean], 2, 0.25, 0, MOMENTUM)
    assert_close(mean, 0.5 * m + g, dtype)
    assert_close(parameter, p - 0.25 * (0.5 * m + g), dtype)

    parameter, gradient, mean, square = (laid_out(ctx, t, layout) for t in arrays)
    ctx.adamw_step([parameter], [gradient], [mean], [square], 3, 0.25, 0.5, None)
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
    move = m / (1 - 0.9**3) / (np.sqrt(v / (1 - 0.999**3)) + 1e-8)
    assert_close(mean, m, dtype)
    assert_close(square, v, dtype)
    assert_close(parameter, p * 0.875 - 0.25 * move, dtype)


@pytest.mark.hardware
def test_a_half_parameter_with_f32_state(ctx):
    parameter, gradient = ctx.tensor([1], np.float16), np.array([2**-12], np.float16)
    mean, square = ctx.zeros(np.float32, [1]), ctx.zeros(np.float32, [1])
    ctx.adam_step([parameter], [gradient], [mean], [square], 1, 0.25, 0, None)
    assert parameter.numpy() == 0.75
    assert_close(square, [0.001 * 2**-24], np.float32)


def test_missing_gradients_and_a_gradient_that_overlaps(ctx):
    values = np.arange(3000, dtype=np.float32)
    first, second, empty = ctx.tensor(values), ctx.tensor(values), ctx.tensor(values[:0])
    ctx.sgd_step([first, second, empty], [None, ctx.flip(second, [0]), empty], None, 1, 1, 0, None)
    np.testing.assert_array_equal(first.numpy(), values)
    np.testing.assert_array_equal(second.numpy(), values - values[::-1])
    ctx.adam_step(0, None, None, None, None, 1, 0.1, 0, None)


def test_bad_arguments_change_nothing(ctx):
    ones = np.ones(3, np.float32)
    p, q, m, v = (ctx.tensor(ones) for _ in range(4))
    frozen = ctx.broadcast_to(ones[:1], [3])
    sgd, adam = ([p], [ones], [m]), ([p], [ones], [m], [v])
    for status, words, name, *arguments in [
        ("SHAPE", "(parameter 1)", "sgd", [p, q], [ones, ones[:2]], None, 1, 0.1, 0, None),
        ("DTYPE", "its gradient is f64", "sgd", [p], [np.ones(3)], None, 1, 0.1, 0, None),
        ("READ_ONLY", "(parameter 1)", "sgd", [p, frozen], [ones, ones], None, 1, 0.1, 0, None),
        ("ARGUMENT", "state is NULL", "sgd", [p], [ones], None, 1, 0.1, 0, MOMENTUM),
        ("ARGUMENT", "velocity is NULL", "sgd", [p], [ones], [None], 1, 0.1, 0, MOMENTUM),
        ("ARGUMENT", "overlaps", "sgd", [p], [ones], [p], 1, 0.1, 0, MOMENTUM),
        ("ARGUMENT", "[0] and parameters[2]", "sgd", [p, q, p], [ones] * 3, None, 1, 0.1, 0, None),
        ("ARGUMENT", "share elements", "sgd", [p, q], [ones] * 2, [m, m], 1, 0.1, 0, MOMENTUM),
        ("ARGUMENT", "count is -1", "sgd", -1, *sgd, 1, 0.1, 0, None),
        ("ARGUMENT", "step is 0", "sgd", *sgd, 0, 0.1, 0, None),
        ("ARGUMENT", "learning_rate is nan", "sgd", *sgd, 1, np.nan, 0, None),
        ("ARGUMENT", "nesterov", "sgd", *sgd, 1, 0.1, 0, {"nesterov": 1}),
        ("ARGUMENT", "momentum is -1", "sgd", *sgd, 1, 0.1, 0, {"momentum": -1}),
        ("ARGUMENT", "weight_decay is -1", "adamw", *adam, 1, 0.1, -1, None),
        ("ARGUMENT", "beta2 is 1", "adam", *adam, 1, 0.1, 0, {"has_betas": 1, "beta2": 1}),
        ("ARGUMENT", "has_betas", "adam", *adam, 1, 0.1, 0, {"beta1": 0.5}),
        ("ARGUMENT", "has_epsilon", "adam", *adam, 1, 0.1, 0, {"epsilon": 0.5}),
        ("ARGUMENT", "overlaps", "adam", [p], [ones], [m], [m], 1, 0.1, 0, None),
        ("SHAPE", "its mean square", "adam", [p], [ones], [m], [ones[:1]], 1, 0.1, 0, None),
    ]:
        with fails(status, f"rush_{name}_step", words):
            getattr(ctx, name + "_step")(*arguments)
    assert all((t.numpy() == 1).all() for t in (p, q, m, v))


def test_a_step_that_runs_out_of_memory_is_not_half_taken(rng):
    def step(ctx, parameter, velocity):
        ctx.sgd_step([parameter], [ctx.flip(parameter, [0])], [velocity], 2, 1, 0, MOMENTUM)
        return parameter, velocity

    p, _, m, _ = operands(rng, 9, np.float32)
    parameter, velocity = check_allocation_failures(step, p, m)
    assert_close(velocity, 0.5 * m + p[::-1], np.float32)
    assert_close(parameter, p - velocity, np.float32)
