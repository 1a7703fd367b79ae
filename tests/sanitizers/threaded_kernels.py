"""Each family of kernels at a size that threads share, against the same on one thread.

test_thread.py runs this under ThreadSanitizer, and sees that no loop of the library is missing.
"""

import numpy as np
import pytest
from dicts import dict_of, load
from formulas import Formula
from windows import with_gradients

from capi import Context, ffi, lib


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def integers(high, *shape):
    return np.random.default_rng(shape).integers(0, high, shape)


def definite(*shape):
    a = normal(*shape, shape[-1], dtype=np.float64)
    return a @ a.mT + shape[-1] * np.eye(shape[-1])


def scalar(value):
    return ffi.new("rush_scalar *", {"real": value})


def written(ctx, function, *arguments):
    t = ctx.tensor(arguments[0])
    function(t, *arguments[1:])
    return t


def optimized(ctx):
    w, g, mean, square = (ctx.tensor(np.abs(normal(50_000))) for _ in range(4))
    ctx.sgd_step(1, [w], [g], [mean], 2, 0.1, 0.01, {"momentum": 0.9})
    ctx.adam_step(1, [w], [g], [mean], [square], 2, 0.1, 0.01, None)
    return w


def differentiated(function, *arrays):
    def compute(ctx):
        seed = normal(*function(ctx, *arrays).shape)
        return with_gradients(ctx, lambda *t: function(ctx, *t), arrays, seed)

    return compute


def convolution(x, w, **options):
    return differentiated(lambda ctx, *t: ctx.conv2d(*t, None, options), normal(*x), normal(*w))


def svd(*shape, algorithm="AUTO", dtype=np.float64):
    options = {"algorithm": getattr(lib, "RUSH_SVD_" + algorithm)}
    return lambda ctx: ctx.svd(normal(*shape, dtype=dtype), options)


def product(a, b, dtype=np.float32):
    return lambda ctx: ctx.matmul(normal(*a, dtype=dtype), normal(*b, dtype=dtype))


WIDE, LONG, IMAGES = normal(300, 500), normal(200_000), normal(4, 8, 64, 64)
CHANNELS = np.ones(8, np.float32)

FAMILIES = {
    "sequence": lambda c: c.linspace(np.float32, scalar(0), scalar(1), 200_000, 1),
    "identity": lambda c: c.eye(np.float32, 800, 800, 0),
    "triangle": lambda c: c.triu(WIDE, 0),
    "random": lambda c: c.random_normal(ffi.new("rush_generator *"), np.float32, [200_001], 0, 1),
    "copies": lambda c: [c.contiguous(c.transpose(WIDE, 0, 1)), c.contiguous(c.flip(WIDE, [1]))],
    "elementwise": lambda c: [c.exp(LONG), c.add(WIDE, WIDE[0]), c.cast(WIDE, np.float16)],
    "formula": lambda c: Formula(c, "out = tanh(x) * x + 1")(c, c.transpose(WIDE, 0, 1)),
    "reductions": lambda c: [
        reduce(WIDE, axes, 0)
        for reduce in (c.sum, c.argmax, c.logsumexp)
        for axes in ([0], [1], [0, 1])
    ],
    "variance": lambda c: c.var(IMAGES, [0, 2, 3], 0, 1),
    "scans": lambda c: [c.cumsum(WIDE, 1), c.cumsum(normal(20, 9000), 0), c.cumsum(LONG, 0)],
    "sorts": lambda c: [c.sort(WIDE, 1, 0), c.argsort(LONG, 0, 1), *c.top_k(LONG, 5, 0, 1)],
    "gather": lambda c: c.gather(WIDE, integers(500, 300, 400), 1),
    "scatter": lambda c: [
        written(c, c.scatter_add, WIDE, integers(300, 300, 500), WIDE, axis) for axis in (0, 1)
    ],
    "softmax": lambda c: [c.softmax(WIDE, 0), c.softmax(WIDE, 1), c.softmax(normal(9001, 5), 1)],
    "layer norm": differentiated(lambda c, x: c.layer_norm(x, 1, None, None, 1e-5), WIDE),
    "batch norm": lambda c: c.batch_norm(IMAGES, CHANNELS, CHANNELS, CHANNELS, CHANNELS, 1e-5),
    "loss": differentiated(lambda c, x: c.cross_entropy(x, integers(500, 300), None, None), WIDE),
    "optimizers": optimized,
    "max pooling": differentiated(lambda c, x: c.max_pool2d(x, 3, 3, None), IMAGES),
    "mean pooling": differentiated(lambda c, x: c.avg_pool2d(x, 2, 2, None), IMAGES),
    "convolution": convolution((4, 8, 20, 20), (16, 8, 3, 3)),
    "convolution of one image": convolution((1, 32, 14, 14), (64, 32, 3, 3), stride_width=2),
    "pointwise convolution": convolution((2, 32, 24, 24), (48, 32, 1, 1)),
    "depthwise convolution": convolution((2, 16, 48, 48), (16, 1, 3, 3), groups=16),
    "product": product((203, 150), (150, 301)),
    "complex product": product((101, 90), (90, 130), np.complex128),
    "half product": product((203, 200), (200, 301), np.float16),
    "integer product": product((203, 90), (90, 130), np.int32),
    "long product": product((20, 30_000), (30_000, 20)),
    "matrix and vector": product((1001, 1003), (1003, 1)),
    "vector and matrix": product((1, 1003), (1003, 1001)),
    "small products": product((3001, 7, 7), (3001, 7, 7)),
    "batch of products": product((9, 70, 70), (9, 70, 70)),
    "lines of FFT": lambda c: c.rfft(WIDE, 500, 1, 0),
    "prime FFT": lambda c: c.fft(normal(40, 1009, dtype=np.complex64), 1009, 1, 0),
    "long FFT": lambda c: c.fft(normal(1 << 17, dtype=np.complex64), 1 << 17, 0, 0),
    "pseudoinverses": lambda c: c.pinv(normal(5001, 4, 4), 0, None),
    "many eigenproblems": lambda c: c.eigh(definite(14_001, 5), 0),
    "small SVDs": svd(4001, 4, 4),
    "middling SVDs": svd(7, 60, 50),
    "wide SVD": svd(40, 2000),
    "tall SVD": svd(8000, 24),
    "SVD by division": svd(300, 260, algorithm="DIVIDE_AND_CONQUER"),
    "SVD by rotations": svd(130, 120, algorithm="QR_ITERATION", dtype=np.complex128),
    "file": lambda c: load(c, dict_of(c, {"a": LONG}).to_bytes(format=lib.RUSH_FILE_NPZ))["a"],
}
for size in (3001, 5), (7, 70), (400,):
    a = definite(*size)
    FAMILIES |= {
        f"LU {size}": lambda c, a=a: [*c.solve(a, a, None), *c.slogdet(a), *c.inverse(a)],
        f"triangles {size}": lambda c, a=a: c.triangular_solve(a, a, 1, 0, None),
        f"Cholesky {size}": lambda c, a=a: c.cholesky(a, 0),
        f"QR {size}": lambda c, a=a: c.qr(a, None),
        f"eigh {size}": lambda c, a=a: c.eigh(a, 0),
    }


def results(compute, threads):
    found = compute(Context(threads=threads))
    found = found if isinstance(found, list | tuple) else [found]
    return [t if isinstance(t, np.ndarray) else t.numpy() for t in found]


@pytest.mark.parametrize("name", FAMILIES)
def test_three_threads_agree_with_one(name):
    for alone, shared in zip(*(results(FAMILIES[name], n) for n in (1, 3)), strict=True):
        # The number of threads helps to choose how a batch is factored.
        limit = 1e-9 * np.abs(alone).max() if alone.dtype == np.float64 else 0
        np.testing.assert_allclose(shared, alone, rtol=0, atol=limit)
