"""Convolution and pooling in f32: the layers of the reference networks and of ResNet-18."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from windows import conv2d_reference, window_options, with_gradients

import peers
from capi import ffi, lib
from harness import Bench, Case, Row, Side, calls

Arrays = list[np.ndarray]
# Batch, channels, side of the image, output channels, side of the kernel; and the options.
Layer = tuple[tuple[int, int, int, int, int], dict[str, int]]

LAYERS: dict[str, Layer] = {
    "64 of 1x28x28 by 20 of 5x5": ((64, 1, 28, 20, 5), {}),
    "64 of 20x12x12 by 50 of 5x5": ((64, 20, 12, 50, 5), {}),
    "3x224x224 by 64 of 7x7, stride 2": ((1, 3, 224, 64, 7), dict(stride=2, padding=3)),
    "64x56x56 by 64 of 3x3": ((1, 64, 56, 64, 3), dict(padding=1)),
    "64x56x56 by 128 of 1x1, stride 2": ((1, 64, 56, 128, 1), dict(stride=2)),
    "8 of 512x7x7 by 512 of 3x3": ((8, 512, 7, 512, 3), dict(padding=1)),
    "144x56x56, depthwise 3x3": ((1, 144, 56, 144, 3), dict(padding=1, groups=144)),
}


def our_side(bench: Bench, name: str, arrays: Arrays, rest: list[Any], seed: Any) -> Side:
    """rush_`name` of the arrays and `rest`; with a seed, the gradients of the arrays too."""
    ctx, sources = bench.ctx, [bench.ctx.tensor(array) for array in arrays]
    handles = [source.handle for source in sources]
    function, out = getattr(lib, "rush_" + name), ffi.new("rush_tensor **")
    forward = partial(function, ctx.handle, *handles, *rest, out)
    given = None if seed is None else ctx.tensor(seed)
    listed, found = ffi.new("rush_tensor *[]", handles), ffi.new("rush_tensor *[]", len(handles))

    def infer() -> None:
        bench.require(forward())
        lib.rush_tensor_release(out[0])

    def train(gradient: Any) -> None:
        bench.require(lib.rush_tape_begin(ctx.handle))
        for handle in handles:
            bench.require(lib.rush_tape_watch(ctx.handle, handle))
        bench.require(forward())
        arguments = out[0], gradient.handle, len(handles), listed, ffi.NULL, found
        bench.require(lib.rush_tape_gradients(ctx.handle, *arguments))
        bench.require(lib.rush_tape_end(ctx.handle))
        for handle in out[0], *found:
            lib.rush_tensor_release(handle)

    def result() -> Arrays:
        def operation(*tensors: Any) -> Any:
            return getattr(ctx, name)(*tensors, *rest)

        if given is None:
            return [operation(*sources).numpy()]
        return [tensor.numpy() for tensor in with_gradients(ctx, operation, sources, given)]

    return calls(infer if given is None else partial(train, given), result)


def pytorch_sides(
    bench: Bench, name: str, arrays: Arrays, options: dict[str, int], seed: Any
) -> dict[str, Callable[[], Side]]:
    def side(layout: str) -> Side:
        torch = peers.pytorch(bench)
        function = partial(getattr(torch.nn.functional, name), **options)

        def arranged(array: np.ndarray) -> Any:
            tensor = peers.to_torch(bench, array)
            return tensor.to(memory_format=getattr(torch, layout)) if array.ndim == 4 else tensor

        sources = [arranged(array).requires_grad_(seed is not None) for array in arrays]
        given = None if seed is None else arranged(seed)

        def run() -> list[Any]:
            if given is None:
                return [function(*sources)]
            with torch.enable_grad():
                result = function(*sources)
                return [result.detach(), *torch.autograd.grad(result, sources, given)]

        # TF32, which is PyTorch's default here, would not give our accuracy.
        torch.backends.cudnn.allow_tf32 = False
        torch.backends.cudnn.benchmark = True
        return calls(run, lambda: [peers.from_torch(tensor) for tensor in run()])

    return {
        "PyTorch": partial(side, "contiguous_format"),
        "PyTorch, channels last": partial(side, "channels_last"),
    }


def checker(expected: Arrays) -> Callable[[Arrays], None]:
    def check(found: Arrays) -> None:
        for array, reference in zip(found, expected, strict=True):
            np.testing.assert_allclose(array, reference, 0, 1e-4 * np.abs(reference).max())

    return check


def convolution(layer: Layer, backward: bool, bench: Bench) -> Case:
    (batch, inputs, side, outputs, kernel), options = layer
    batch, side = bench.size(batch, 1), bench.size(side, 7)
    groups = options.get("groups", 1)
    inputs, outputs = (bench.size(n, max(groups, min(n, 4))) for n in (inputs, outputs))

    def make(shape: tuple[int, ...]) -> np.ndarray:
        return bench.rng.uniform(-1, 1, shape).astype(np.float32)

    shapes = (batch, inputs, side, side), (outputs, inputs // groups, kernel, kernel), (outputs,)
    x, w, b = arrays = [make(shape) for shape in shapes]
    seed, *expected = conv2d_reference(x, w, b, make, **options)
    fields = {"size": ffi.sizeof("rush_conv2d_options"), **window_options(**options)}
    given = seed if backward else None
    return Case(
        our_side(bench, "conv2d", arrays, [ffi.new("rush_conv2d_options *", fields)], given),
        pytorch_sides(bench, "conv2d", arrays, options, given),
        checker(expected if backward else expected[:1]),
        flops=(6 if backward else 2) * seed.size * w[0].size,
        real_bytes=4,
    )


def max_pooling(bench: Bench) -> Case:
    batch, channels, side = bench.size((64, 20, 24), (2, 2, 8))
    count = batch * channels * side * side
    x = bench.rng.permutation(count).reshape(batch, channels, side, side).astype(np.float32)
    y = x.reshape(batch, channels, side // 2, 2, side // 2, 2).max((3, 5))
    seed = bench.rng.uniform(-1, 1, y.shape).astype(np.float32)
    spread = partial(np.kron, b=np.ones((2, 2)))
    return Case(
        our_side(bench, "max_pool2d", [x], [2, 2, ffi.NULL], seed),
        pytorch_sides(bench, "max_pool2d", [x], dict(kernel_size=2), seed),
        checker([y, spread(seed) * (x == spread(y))]),
        traffic=2 * (x.nbytes + y.nbytes),
    )


ROWS = [
    Row(f"conv2d{suffix}, {name}", partial(convolution, layer, bool(suffix)), device=device)
    for device in ("cpu", "cuda")
    for suffix in ("", " and gradients")
    for name, layer in LAYERS.items()
] + [Row("Max pooling and its gradient, 64 of 20x24x24", max_pooling)]
