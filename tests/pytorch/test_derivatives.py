"""Each derivative of a tensor operation, by central differences and against PyTorch."""

import re

import numpy as np
import pytest
import torch
from formulas import Formula
from gradients import check_gradients, loss_gradients
from torch import linalg

from capi import ROOT, lib
from checks import LAYOUTS, check_allocation_failures

CASES = []
ANY, PAIR, SQUARE = [(2, 3)], [(2, 1, 3), (4, 1)], [(2, 3, 3)]
KINKS = np.array([[0.0, 1, 1], [-1, 0, 2], [0, 0, 0]])
INDICES = np.array([[2, 0, 2, -1], [1, 1, 0, 1]])
POSITIONS = torch.tensor(INDICES % 3)


def case(name, inputs, ours, theirs, smooth=True):
    """`inputs` are shapes or arrays. `ours` is a function, or the arguments after the inputs."""
    function = ours if callable(ours) else lambda c, *x: getattr(c, name)(*x, *ours)
    CASES.append(pytest.param(name, inputs, function, theirs, smooth, id=name))


def first(name, *arguments, count=1):
    """For a function that also gives `info`."""
    return lambda c, *x: getattr(c, name)(*x, *arguments)[:count]


for name in [
    "negative",
    "abs",
    "sign",
    "floor",
    "ceil",
    "round",
    "trunc",
    "exp",
    "expm1",
    "sin",
    "cos",
    "tanh",
    "sigmoid",
    "erf",
]:
    case(name, ANY, (), getattr(torch, name))
for name in ["sqrt", "log", "log1p"]:
    case(name, [KINKS + 1.5], (), getattr(torch, name))
for name in ["real", "conj", "angle"]:
    case(name, ANY, (), getattr(torch, name))
case("imag", ANY, (), lambda x: 0 * x)
for name in ["add", "subtract", "multiply", "divide", "remainder", "minimum", "maximum", "atan2"]:
    case(name, PAIR, (), getattr(torch, name))
case("floor_divide", PAIR, (), lambda a, b: torch.div(a, b, rounding_mode="floor"))
case("pow", [KINKS + 1.5, (3,)], (), torch.pow)
case("pow", [abs(KINKS), np.array([0.0, 1, 2])], (), torch.pow, False)
case("abs", [KINKS], (), torch.abs, False)
case("maximum", [KINKS, KINKS.T], (), torch.maximum, False)
case("minimum", [KINKS, KINKS.T], (), torch.minimum, False)
for bounds in [(0, 1), (0, None), (None, 1), (None, None)]:
    case(
        "clamp",
        [KINKS],
        bounds,
        lambda x, b=bounds: x.clamp(b[0] if b[0] == 0 else -9, b[1]),
        False,
    )
case("clamp", ANY, (-0.5, 0.5), lambda x: x.clamp(-0.5, 0.5))
case("add_scalar", ANY, (2.5,), lambda x: x + 2.5)
case("multiply_scalar", ANY, (2.5,), lambda x: x * 2.5)
for power in [2, 3]:
    case("apply_scalar_right", ANY, (lib.RUSH_BINARY_POW, power), lambda x, p=power: x**p)
case("apply_scalar_right", ANY, (lib.RUSH_BINARY_DIVIDE, 3), lambda x: x / 3)
case("apply_scalar_left", ANY, (lib.RUSH_BINARY_DIVIDE, 3), lambda x: 3 / x)
case("where", PAIR, lambda c, a, b: c.where(c.less(a, b), a, b), lambda a, b: a.where(a < b, b))
case("cast", ANY, (np.float64,), torch.clone)
case("contiguous", ANY, (), torch.clone)
case("transfer", ANY, lambda c, x: c.transfer(c, x), torch.clone)
case("detach", ANY, lambda c, x: c.multiply(x, c.detach(x)), lambda x: x * x.detach(), False)

case(
    "formula_apply",
    PAIR,
    lambda c, x, y: Formula(
        c, "s = sigmoid(k*x); p = s*y**3 + (x > 0)*x; q = s; r = y", "x, y", "k", "p, q, r"
    )(c, x, y, parameters=[2]),
    lambda x, y: torch.broadcast_tensors((2 * x).sigmoid() * y**3 + x.relu(), (2 * x).sigmoid(), y),
)
# Too many tensors for one backward kernel.
MANY = [f"x{i}" for i in range(15)]
case(
    "formula_apply",
    [(2,)] * 15,
    lambda c, *x: Formula(c, "out = 2 * " + " * ".join(MANY), ", ".join(MANY))(c, *x),
    lambda *x: 2 * torch.stack(x).prod(0),
)

CUBE = [(2, 3, 4)]
for name, theirs in dict(
    sum=torch.sum, mean=torch.mean, min=torch.amin, max=torch.amax, logsumexp=torch.logsumexp
).items():
    case(name, CUBE, ([0, 2], 0), lambda x, f=theirs: f(x, (0, 2)))
    case(name, [KINKS], ([1], 1), lambda x, f=theirs: f(x, 1, True), False)
case("sum", [(0, 2)], ([0], 0), lambda x: x.sum(0))
case("sum", [()], (0, None, 0), torch.sum)
case("prod", CUBE, ([1], 0), lambda x: x.prod(1))
case("prod", [KINKS], ([1], 0), lambda x: x.prod(1))
case("var", CUBE, ([0, 2], 0, 1), lambda x: x.var((0, 2)))
case("std", CUBE, ([1], 1, 0), lambda x: x.std(1, correction=0, keepdim=True))
case("std", [KINKS], ([1], 0, 1), lambda x: x.std(1), False)
for order in [1, 2, 3, 0.3, -2, np.inf, -np.inf]:
    for inputs in [CUBE, [KINKS]][: 1 + (order >= 1)]:
        case(
            "vector_norm",
            inputs,
            ([1], 0, order),
            lambda x, p=order: linalg.vector_norm(x, p, 1),
            inputs is CUBE,
        )
case("cumsum", CUBE, (-2,), lambda x: x.cumsum(-2))
case("sort", CUBE, (1, 1), lambda x: x.sort(1, True)[0])
case("top_k", CUBE, first("top_k", 2, 1, 1), lambda x: x.topk(2, 1)[0])

case("reshape", CUBE, ([4, -1],), lambda x: x.reshape(4, -1))
case("view", CUBE, ([2, 3, 2, 2],), lambda x: x.reshape(2, 3, 2, 2))
case("transpose", CUBE, (0, -1), lambda x: x.transpose(0, -1))
case("permute", CUBE, ([1, -1, 0],), lambda x: x.permute(1, 2, 0))
case("slice", CUBE, (2, 3, 0, -2), lambda x: x[..., [3, 1]])
case("select", CUBE, (1, -1), lambda x: x[:, -1])
case("flip", CUBE, ([0, 2],), lambda x: x.flip(0, 2))
case("squeeze", [(2, 1)], (0, None), torch.squeeze)
case("unsqueeze", ANY, (1,), lambda x: x[:, None])
case("broadcast_to", [(3, 1)], ([2, 3, 4],), lambda x: x.expand(2, 3, 4))
case("diagonal", CUBE, (1, 2, 1), lambda x: x.diagonal(1, 2, 1))
case(
    "concatenate",
    [(2, 3), (2, 0), (2, 1)],
    lambda c, *x: c.concatenate([*x, x[0]], 1),
    lambda *x: torch.cat([*x, x[0]], 1),
)
case("stack", ANY * 2, lambda c, *x: c.stack(x, 1), lambda *x: torch.stack(x, 1))
case("pad", ANY, ([1, 0, 2, 1], 0, 5), lambda x: torch.nn.functional.pad(x, (2, 1, 1, 0), value=5))
for number, mode in enumerate(["edge", "reflect", "symmetric", "wrap"], 1):
    places = np.pad(np.arange(6).reshape(2, 3), [(1, 0), (5, 1)], mode)
    case("pad", ANY, ([1, 0, 5, 1], number, None), lambda x, i=places: x.flatten()[torch.tensor(i)])
case("tril", CUBE, (1,), lambda x: x.tril(1))
case("triu", CUBE, (-1,), lambda x: x.triu(-1))
case("gather", [(1, 3)], (INDICES, 1), lambda x: x.expand(2, 3).gather(1, POSITIONS))
case("index_select", CUBE, (INDICES, 1), lambda x: x[:, POSITIONS])


def written(write):
    """Writes into a copy of the first input."""

    def function(c, x, *others):
        destination = c.contiguous(x)
        write(c, destination, *others)
        return destination

    return function


case("copy", [(2, 3), (3,)], written(lambda c, d, x: c.copy(d, x)), lambda d, x: x.expand_as(d))
case("fill", ANY, written(lambda c, d: c.fill(d, 2)), lambda d: 0 * d)
case("axpy", [(2, 3), (3,)], written(lambda c, d, x: c.axpy(d, x, 3)), lambda d, x: d + 3 * x)
case(
    "scatter_add",
    [(2, 3), (4,)],
    written(lambda c, d, x: c.scatter_add(d, INDICES, x, 1)),
    lambda d, x: d.scatter_add(1, POSITIONS, x.expand(2, 4)),
)
case(
    "gemm",
    [(2, 2, 4), (2, 3), (3, 4)],
    written(lambda c, d, a, b: c.gemm(d, a, b, 2, 3, 0, 0)),
    lambda d, a, b: 2 * a @ b + 3 * d,
)
for shapes in [
    [(2, 3), (3, 4)],
    [(3,), (3,)],
    [(3,), (2, 3, 4)],
    [(2, 4, 3), (3,)],
    [(2, 4, 3), (3, 2)],
    [(2, 1, 4, 3), (3, 3, 2)],
    [(2, 0), (0, 3)],
]:
    case("matmul", shapes, (), torch.matmul)
case(
    "tensordot",
    [(2, 3, 4), (4, 5, 2)],
    ([0, 2], [2, 0]),
    lambda a, b: torch.tensordot(a, b, ([0, 2], [2, 0])),
)
case("trace", CUBE, (1,), lambda x: x.diagonal(1, -2, -1).sum(-1))
for name, order in dict(FROBENIUS="fro", ONE=1, TWO=2, INFINITY=np.inf, NUCLEAR="nuc").items():
    case(
        "matrix_norm",
        CUBE,
        first("matrix_norm", getattr(lib, "RUSH_NORM_" + name)),
        lambda x, p=order: linalg.matrix_norm(x, p),
    )

SYSTEM = [KINKS + np.diag([4, 5, 6]), (2, 3, 2)]
case("solve", SYSTEM, first("solve", None), linalg.solve)
case(
    "solve",
    [*SQUARE, (3,)],
    first("solve", {"adjoint": 1}),
    lambda a, b: linalg.solve(a.mT, b[:, None])[..., 0],
)
case(
    "lu_solve",
    [(3, 2)],
    lambda c, b: c.lu_solve(*c.lu(SYSTEM[0])[:2], b, None)[0],
    lambda b: linalg.solve(torch.tensor(SYSTEM[0]), b),
)
case("inverse", SQUARE, first("inverse"), linalg.inv)
case("det", SQUARE, first("det"), linalg.det)
# PyTorch's own gives zeros for some singular matrices.
case("det", [KINKS], first("det"), lambda a: linalg.cross(a[0], a[1]) @ a[2])
case("slogdet", SQUARE, first("slogdet", count=2), linalg.slogdet)


def gram(c, x):
    return c.add(c.matmul(x, c.transpose(x, -2, -1)), np.eye(3))


def torch_gram(x):
    return x @ x.mT + torch.eye(3)


def signs(vectors):
    """Those that make the largest component of each column positive."""
    return vectors.gather(-2, vectors.abs().argmax(-2, keepdim=True)).sign().detach()


def torch_eigh(x):
    values, vectors = linalg.eigh(torch_gram(x))
    return values, vectors * signs(vectors)


def torch_svd(x):
    u, s, vh = linalg.svd(x, full_matrices=False)
    return u * signs(vh.mT), s, vh * signs(vh.mT).mT


def torch_qr(x):
    q, r = linalg.qr(x)
    flips = r.diagonal(0, -2, -1).sign().detach()
    return q * flips[..., None, :], r * flips[..., None]


for upper in [False, True]:
    case(
        "cholesky",
        SQUARE,
        lambda c, x, u=upper: c.cholesky(gram(c, x), u)[0],
        lambda x, u=upper: linalg.cholesky(torch_gram(x), upper=u),
    )
    case(
        "cholesky_solve",
        SYSTEM,
        first("cholesky_solve", upper, None),
        lambda a, b, u=upper: torch.cholesky_solve(b, a.triu() if u else a.tril(), u),
    )
    case(
        "triangular_solve",
        SYSTEM,
        first("triangular_solve", upper, upper, None),
        lambda a, b, u=upper: linalg.solve_triangular(a, b, upper=u, unitriangular=u),
    )
case(
    "triangular_solve",
    SYSTEM,
    first("triangular_solve", 0, 0, {"adjoint": 1}),
    lambda a, b: linalg.solve_triangular(a.mT, b, upper=True),
)
case("cholesky", [KINKS @ KINKS.T + np.eye(3)], first("cholesky", 0), linalg.cholesky, False)
case("eigh", SQUARE, lambda c, x: c.eigh(gram(c, x), 0)[:2], torch_eigh)
case(
    "eigh",
    SQUARE,
    lambda c, x: c.eigh(gram(c, x), 1, want=(1, 0, 0))[0],
    lambda x: torch_eigh(x)[0],
)
FULL = {"full_matrices": 1}
for shape in [(2, 3, 3), (5, 3), (2, 3, 4)]:
    case("qr", [shape], first("qr", None, count=2), torch_qr)
    case("qr", [shape], lambda c, x: c.qr(x, None, want=(0, 1, 0))[1], lambda x: torch_qr(x)[1])
    case("svd", [shape], first("svd", None, count=3), torch_svd)
    case("svd", [shape], lambda c, x: c.svd(x, FULL, want=(0, 1, 1, 0))[1], linalg.svdvals)
    case("pinv", [shape], first("pinv", 0, None), linalg.pinv)
    for side in [(shape[-2],), (shape[-2], 2)]:
        case("lstsq", [shape, side], first("lstsq", 0, None), lambda a, b: linalg.pinv(a) @ b)


def arrays_for(inputs, rng):
    return [rng.standard_normal(x) if isinstance(x, tuple) else x for x in inputs]


@pytest.mark.parametrize(("name", "inputs", "function", "reference", "smooth"), CASES)
def test_derivative(ctx, rng, name, inputs, function, reference, smooth):
    check_gradients(ctx, function, arrays_for(inputs, rng), reference, smooth, rng.choice(LAYOUTS))


@pytest.mark.cpu
@pytest.mark.parametrize("name", sorted({row.id for row in CASES}))
def test_memory_may_run_out_while_recording_or_in_backward(ctx, rng, name):
    _, inputs, function, _, _ = next(row.values for row in CASES if row.id == name)
    arrays = arrays_for(inputs, rng)
    found = check_allocation_failures(lambda c, *x: loss_gradients(c, function, *x), *arrays)
    for ours, expected in zip(
        found, loss_gradients(ctx, function, *map(ctx.tensor, arrays)), strict=True
    ):
        np.testing.assert_allclose(ours, expected.numpy(), equal_nan=False)


# The functions that read a tensor and are not in the table.
NO_DERIVATIVE = """
    complex fft ifft rfft irfft fftn ifftn rfftn irfftn lu cond svd_top_k svd_truncated
    formula_apply_into tape_gradients svd_accumulator_add sgd_step adam_step adamw_step
"""
NO_REAL_RESULT = """
    equal not_equal less less_equal greater greater_equal isnan isinf isfinite logical_and
    logical_or logical_xor logical_not argmin argmax argsort any all matrix_rank
    max_pool2d_indices to_host item format to_dlpack to_dlpack_legacy dict_set save_tensor
    tape_watch
"""
TESTED_WITH_THEIR_TOPIC = """
    custom_apply plugin_call conv2d max_pool2d avg_pool2d adaptive_avg_pool2d linear relu gelu
    gelu_tanh softmax log_softmax dropout dropout_channels batch_norm batch_norm_training
    layer_norm embedding nll_loss cross_entropy mse_loss
"""


def test_every_function_is_accounted_for():
    headers = "".join(path.read_text() for path in (ROOT / "capi/include/rushlight").glob("*.h"))
    declared = re.findall(r"RUSH_API rush_status\s+rush_(\w+)\((.*?)\);", headers, re.S)
    readers = {name for name, parameters in declared if "const rush_tensor *" in parameters}
    listed = f"{NO_DERIVATIVE} {NO_REAL_RESULT} {TESTED_WITH_THEIR_TOPIC}".split()
    assert readers - {row.id for row in CASES} == set(listed)
