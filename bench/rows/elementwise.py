"""Elementwise work in f32. Rushlight makes and releases each result; the peers get an `out=`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from formulas import Formula

import peers
from harness import Bench, Case, Row, Side, calls, compiled

# A peer's way to do the work, given its module, the output and the inputs.
Work = Callable[..., object]


def operands(bench: Bench, count: int, *shape: int) -> list[np.ndarray]:
    sizes = [bench.size(size, min(size, 50)) for size in shape]
    return [bench.rng.random(sizes, np.float32) * 8 - 4 for _ in range(count)]


def close_to(reference: Callable[..., Any], arrays: list[np.ndarray]) -> Callable[[Any], None]:
    """Checks some thousand rows or elements, spread over the whole result."""
    chosen = np.linspace(0, len(arrays[0]) - 1, 1000).astype(int)
    expected = reference(*(array[chosen].astype(float) for array in arrays))
    return lambda found: np.testing.assert_allclose(found[chosen], expected, 1e-5, 1e-7)


def case(
    bench: Bench,
    arrays: list[np.ndarray],
    ours: Callable[..., Any],
    check: Callable[[Any], object],
    in_torch: Work,
    in_numpy: Work | None = None,
) -> Case:
    """The result has the size of each input."""
    tensors = [bench.ctx.tensor(array) for array in arrays]

    def pytorch() -> Side:
        out, *inputs = (peers.to_torch(bench, array) for array in [arrays[0], *arrays])
        work = partial(in_torch, peers.pytorch(bench), out, *inputs)
        return calls(work, partial(peers.from_torch, out))

    def numpy(work: Work) -> Side:
        out, *inputs = (peers.aligned(array) for array in [arrays[0], *arrays])
        return calls(partial(work, np, out, *inputs), lambda: out)

    def copy() -> Side:
        """As many bytes read and written as the row moves."""
        size = arrays[0].size * (len(arrays) + 1)
        source, target = peers.pytorch(bench).zeros(size, device=bench.device).chunk(2)
        return Side(calls(partial(target.copy_, source)).repeat)

    sides: dict[str, Callable[[], Side]] = {"PyTorch": pytorch}
    if bench.device != "cpu":
        sides["copy"] = copy
    elif in_numpy:
        sides["NumPy"] = partial(numpy, in_numpy)
    side = calls(partial(ours, *tensors), lambda: ours(*tensors).numpy())
    return Case(side, sides, check, traffic=arrays[0].nbytes * (len(arrays) + 1))


def tiny_add(bench: Bench) -> Case:
    arrays = operands(bench, 2, 4)
    a, b = map(bench.ctx.tensor, arrays)

    def libtorch() -> Side:
        x, y = (peers.to_torch(bench, array) for array in arrays)
        return peers.libtorch(bench, "elementwise", "add_loop", x, y)

    ours = compiled("add_loop", bench.ctx, a, b, result=lambda: bench.ctx.add(a, b).numpy())
    return Case(ours, {"libtorch": libtorch}, close_to(np.add, arrays))


def exponential(bench: Bench) -> Case:
    (array,) = operands(bench, 1, 1 << 16)
    t = bench.ctx.tensor(array)

    def libtorch() -> Side:
        out, x = (peers.to_torch(bench, array) for _ in range(2))
        result = partial(peers.from_torch, out)
        return peers.libtorch(bench, "elementwise", "exp_loop", out, x, result=result)

    def numpy() -> Side:
        return calls(partial(np.exp, peers.aligned(array), out=peers.aligned(array)))

    ours = compiled("exp_loop", bench.ctx, t, result=lambda: bench.ctx.exp(t).numpy())
    sides = {"libtorch": libtorch, "NumPy": numpy}
    return Case(ours, sides, close_to(np.exp, [array]), traffic=2 * array.nbytes)


def add(count: int, bench: Bench) -> Case:
    def in_peer(module: Any, out: Any, a: Any, b: Any) -> None:
        module.add(a, b, out=out)

    arrays = operands(bench, 2, count)
    return case(bench, arrays, bench.ctx.add, close_to(np.add, arrays), in_peer, in_peer)


def fused(count: int, bench: Bench) -> Case:
    def in_torch(torch: Any, out: Any, z: Any) -> None:
        """s - s * s, in place: the fewest passes that its ordinary operations allow."""
        torch.sigmoid(z, out=out).addcmul_(out, out, value=-1)

    arrays = operands(bench, 1, count)
    formula = Formula(bench.ctx, "out = (1 - sigmoid(z)) * sigmoid(z)", "z")
    check = close_to(lambda z: 1 / (2 + 2 * np.cosh(z)), arrays)
    return case(bench, arrays, partial(formula, bench.ctx), check, in_torch)


def softmax(bench: Bench) -> Case:
    ctx, arrays = bench.ctx, operands(bench, 1, 4096, 1024)
    return case(
        bench,
        arrays,
        lambda x: ctx.softmax(x, 1),
        close_to(lambda x: np.exp(x) / np.exp(x).sum(1, keepdims=True), arrays),
        lambda torch, out, x: torch.softmax(x, 1, out=out),
    )


def transpose(bench: Bench) -> Case:
    ctx, arrays = bench.ctx, operands(bench, 1, 4096, 4096)
    return case(
        bench,
        arrays,
        lambda x: ctx.contiguous(ctx.transpose(x, 0, 1)),
        partial(np.testing.assert_array_equal, desired=arrays[0].T),
        lambda _, out, x: out.copy_(x.T),
        lambda _, out, x: np.copyto(out, x.T),
    )


on_gpu = partial(Row, must=0.85, goal=0.95, must_against="copy", device="cuda")
SLOPE = "Fused (1 - sigmoid(z)) * sigmoid(z)"

ROWS = [
    Row("Add two 4-element f32, allocate and release", tiny_add, must=10, goal=25),
    Row(f"{SLOPE}, 16M f32", partial(fused, 1 << 24), must=1.8, goal=2.7),
    Row("Add 16M f32", partial(add, 1 << 24), must=0.95),
    Row("Softmax 4096x1024 f32", softmax, must=0.95),
    Row("Transpose 4096x4096 f32", transpose, must=0.95),
    Row("exp 64K f32", exponential, must=1.5, goal=3),
    on_gpu("Add 1 GiB f32", partial(add, 1 << 28)),
    on_gpu(f"{SLOPE}, 1 GiB f32", partial(fused, 1 << 28)),
]
