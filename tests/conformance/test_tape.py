"""The rules of the tape. tests/pytorch/test_derivatives.py checks each derivative."""

import numpy as np
import pytest
from gradients import check_gradients, gradients, loss_gradients, tape

from capi import Context, Tensor, ffi, lib
from checks import FLOAT, check_allocation_failures, fails


def total(ctx, t):
    return ctx.sum(t, 0, None, 0)


def gradient(ctx, result, source, **options):
    return gradients(ctx, total(ctx, result), [source], **options)[0].numpy().tolist()


@pytest.fixture
def x(ctx):
    t = ctx.tensor([1.0, 2.0])
    with tape(ctx, t):
        yield t
    t.release()


def test_a_repeated_index_adds_up(ctx, x):
    picked = ctx.index_select(x, np.array([1, 0, 1, 1, 0]), 0)
    assert gradient(ctx, ctx.matmul(picked, np.array([1.0, 2, 4, 8, 16])), x) == [18, 13]


def test_equal_singular_values_give_no_nan(ctx):
    a = ctx.tensor(np.diag([5.0, 5, 0, 0]))
    with tape(ctx, a):
        s = ctx.svd(a, None)[1]
        np.testing.assert_allclose(gradient(ctx, ctx.multiply(s, s), a), 2 * a.numpy())


@pytest.mark.parametrize("dtype", FLOAT)
def test_a_gradient_has_the_type_of_its_source(ctx, dtype):
    t = ctx.tensor([1, 2], dtype)
    with tape(ctx, t):
        mean = ctx.cast(ctx.mean(ctx.multiply(t, t), 0, None, 0), np.float64)
        (g,) = gradients(ctx, mean, [t])
    assert g.dtype == dtype and g.numpy().tolist() == [1, 2]


def test_gradients_share_no_memory_with_the_seed_or_each_other(ctx, x):
    seed, y = ctx.tensor([3.0, 4.0]), ctx.add_scalar(x, 1)
    for g in gradients(ctx, y, [x, y, x], seed):
        assert g.numpy().tolist() == [3, 4] and lib.rush_tensor_is_unique(g.handle)


def test_unconnected_sources(ctx, x):
    ctx.tape_pause()
    y = ctx.exp(x)
    ctx.tape_resume()
    assert lib.rush_tape_is_recording(ctx.handle)
    assert lib.rush_tape_tracks(ctx.handle, x.handle)
    assert not lib.rush_tape_tracks(ctx.handle, y.handle)
    with fails("NO_GRADIENT", "sources[0]", "unconnected"):
        gradient(ctx, y, x)
    with fails("NO_GRADIENT", "sources[0]", "watch"):
        gradient(ctx, x, y)
    assert gradient(ctx, y, x, unconnected=lib.RUSH_UNCONNECTED_ZEROS) == [0, 0]
    assert gradients(ctx, total(ctx, y), [x], unconnected=lib.RUSH_UNCONNECTED_NULL) == [None]


def test_asking_twice_needs_keep(ctx, x):
    y = ctx.multiply(x, x)
    assert gradient(ctx, y, x, keep=1) == gradient(ctx, y, x) == [2, 4]
    with fails("NO_GRADIENT", "rush_multiply", "keep"):
        gradient(ctx, y, x)


def matrix(ctx, x):
    return ctx.add(ctx.unsqueeze(x, 1), np.eye(2))


WITHOUT_DERIVATIVE = {
    "complex": lambda c, x: c.abs(c.complex(x, x)),
    "lu": lambda c, x: c.lu(matrix(c, x))[0],
    "cond": lambda c, x: c.cond(matrix(c, x), lib.RUSH_NORM_TWO)[0],
    "pinv": lambda c, x: c.pinv(matrix(c, x), 0.5, None)[0],
    "lu_solve": lambda c, x: c.lu_solve(matrix(c, x), np.int32([0, 1]), x, None)[0],
    "svd": lambda c, x: c.svd(c.unsqueeze(x, 1), {"full_matrices": 1})[0],
    "tape_gradients": lambda c, x: gradients(c, total(c, c.exp(x)), [x])[0],
}


@pytest.mark.parametrize("name", WITHOUT_DERIVATIVE)
def test_no_derivative_is_an_error_only_on_the_path(ctx, x, name):
    y = WITHOUT_DERIVATIVE[name](ctx, x)
    with fails("NO_GRADIENT", f": rush_{'abs' if name == 'complex' else name} has no derivative"):
        gradient(ctx, ctx.add(total(ctx, y), x), x)
    assert gradient(ctx, x, x) == [1, 1]


@pytest.mark.parametrize("paused", [False, True])
def test_overwriting_a_saved_tensor(ctx, x, paused):
    w = ctx.tensor(np.eye(2))
    y = ctx.matmul(w, x)
    if paused:
        ctx.tape_pause()
    ctx.gemm(ctx.slice(w, 0, 0, 2, 1), np.eye(2), np.eye(2), 2, 0, 0, 0)
    if paused:
        ctx.tape_resume()
    with fails("OVERWRITTEN", "rush_matmul"):
        gradient(ctx, y, x)


def test_an_overwritten_source_is_watched_again(ctx, x):
    ctx.axpy(x, np.ones(2), 1)
    with fails("OVERWRITTEN", "rush_multiply", "watch it again"):
        gradient(ctx, ctx.multiply(x, x), x)
    ctx.tape_watch(x)
    assert gradient(ctx, ctx.multiply(x, x), x) == [4, 6]


def test_a_write_through_a_view_is_never_a_silent_constant(ctx, x):
    whole = ctx.zeros(np.float64, [2, 2])
    column = ctx.select(whole, 1, 0)
    ctx.copy(ctx.select(whole, 0, 0), x)
    for reader in [whole, column]:
        with fails("NO_GRADIENT", "rush_copy wrote"):
            gradient(ctx, ctx.add(reader, x), x)
    assert gradient(ctx, ctx.multiply(ctx.detach(column), x), x) == [1, 0]


def test_bad_calls(ctx, x):
    with fails("ARGUMENT", "open already"):
        ctx.tape_begin()
    with fails("ARGUMENT", "not paused"):
        ctx.tape_resume()
    with fails("DTYPE", "i64"):
        ctx.tape_watch(np.arange(2))
    with fails("SHAPE", "needs a seed"):
        gradients(ctx, x, [x])
    with fails("SHAPE", "seed has shape"):
        gradients(ctx, x, [x], np.ones(3))
    with fails("ARGUMENT", "sources[1] is NULL"):
        gradients(ctx, x, [x, None], x)
    with fails("ARGUMENT", "no tape"):
        Context().tape_end()


@pytest.mark.cpu
def test_a_deep_tape(ctx, x):
    out, y = ffi.new("rush_tensor **"), ctx.contiguous(x)
    for _ in range(300_000):
        lib.rush_add(ctx.handle, y.handle, x.handle, out)
        y = Tensor(ctx, out[0])
    assert gradient(ctx, y, x) == [300_001] * 2


@pytest.mark.cpu
def test_contexts_watch_the_same_tensor(ctx, x):
    other = Context()
    other.tape_begin()
    other.tape_watch(x)
    square, double = ctx.multiply(x, x), other.add(x, x)
    assert gradient(other, double, x) == [2, 2] and gradient(ctx, square, x) == [2, 4]
    other.release()


def test_a_warm_step_calls_no_allocator(ctx):
    w, counts = ctx.tensor(np.eye(8)), []
    for _ in range(4):
        with tape(ctx, w):
            (g,) = gradients(ctx, total(ctx, ctx.tanh(ctx.matmul(w, w))), [w])
        ctx.axpy(w, g, -0.1)
        g.release()
        counts.append(ctx.stats().system_allocations)
    assert counts[1] == counts[3]


class Product:
    """The custom operation (a b, a). Its callbacks compute in a scope that they leave open."""

    def __init__(self, backward="own"):
        self.applied = self.released = 0
        backward = self.backward if backward == "own" else backward
        self.operation = {
            "name": "product",
            "forward": ffi.callback("rush_custom_fn", self.forward),
            "backward": backward and ffi.callback("rush_custom_fn", backward),
            "release": ffi.callback("rush_release_fn", self.release),
        }

    def release(self, _user):
        self.released += 1

    def forward(self, _user, c, call):
        assert not lib.rush_tape_is_open(c) and lib.rush_scope_end(c) == lib.RUSH_ERR_ARGUMENT
        lib.rush_scope_begin(c)
        call.results[1] = lib.rush_tensor_retain(call.inputs[0])
        return lib.rush_multiply(c, call.inputs[0], call.inputs[1], call.results)

    def backward(self, _user, c, call):
        lib.rush_scope_begin(c)
        g, t = call.output_gradients, ffi.new("rush_tensor **")
        return (
            lib.rush_multiply(c, g[0], call.inputs[1], t)
            or lib.rush_add(c, t[0], g[1], call.results)
            or lib.rush_multiply(c, g[0], call.inputs[0], call.results + 1)
        )

    def __call__(self, ctx, a, b):
        self.applied += 1
        slots = ffi.new("rush_tensor *[2]")
        ctx.custom_apply(self.operation, [a, b], 2, slots)
        return tuple(Tensor(ctx, handle) for handle in slots)


def test_a_custom_operation(ctx, rng):
    product, arrays = Product(), list(rng.standard_normal((2, 3)))
    check_gradients(ctx, product, arrays)
    check_gradients(ctx, lambda c, a, b: product(c, a, b)[0], arrays)
    check_allocation_failures(lambda c, *x: loss_gradients(c, product, *x), *arrays)
    assert product.released == product.applied


def wrong_shape(_user, c, call):
    return lib.rush_zeros(c, lib.RUSH_F64, 1, [3], call.results)


@pytest.mark.parametrize(
    ("backward", "expected"),
    [
        (None, ["NO_GRADIENT", "product has no derivative"]),
        (lambda _, c, __: lib.rush_context_fail(c, 0, b"why"), ["CALLBACK", "product failed: why"]),
        (wrong_shape, ["SHAPE", "results[0] of product"]),
    ],
)
def test_a_custom_backward_that_fails(ctx, backward, expected):
    product, t = Product(backward), ctx.tensor([1.0, 2.0])
    with tape(ctx, t), fails(*expected):
        gradient(ctx, product(ctx, t, t)[0], t)
    assert product.released == 1
