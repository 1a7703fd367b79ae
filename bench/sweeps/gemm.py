"""Products on both sides of each threshold in capi/src/cpu/gemm, in every type and layout."""

from functools import partial

import numpy as np

import peers
from harness import CLIFF, Bench, Case, Row, Side, compiled
from rows.gemm import BLAS_LETTERS, TYPES, check_rows, operand


def product(name: str, sizes: tuple[int, ...], layout: str, scale: float, bench: Bench) -> Case:
    """`layout` has a T for each operand that is a transposed view."""
    m, n, k = (bench.size(size, min(size, 20)) for size in sizes)
    a, b = operand(bench, (m, k), name) * scale, operand(bench, (k, n), name)
    turned = [int(letter == "T") for letter in layout]
    stored = [x.T if turn else x for x, turn in zip([a, b], turned, strict=True)]
    blank = np.zeros((m, n), a.dtype)

    def openblas() -> Side:
        routine = f"cblas_{BLAS_LETTERS[name]}gemm"
        c, x, y = map(peers.aligned, [blank, *stored])
        function = peers.openblas(bench, routine)
        return compiled(routine + "_loop", function, c, x, y, m, n, k, *turned, result=lambda: c)

    ctx = bench.ctx
    views = [
        ctx.transpose(x, 0, 1) if t else ctx.tensor(x) for x, t in zip(stored, turned, strict=True)
    ]
    c = ctx.tensor(blank)
    ours = compiled("gemm_loop", ctx, c, *views, result=c.numpy)
    return Case(ours, {"OpenBLAS": openblas}, partial(check_rows, a, b))


def row(name: str, sizes: tuple[int, ...], layout: str, subnormal: bool = False) -> Row:
    scale = float(np.finfo(TYPES[name]).tiny) if subnormal else 1.0
    title = f"GEMM {name}, {'x'.join(map(str, sizes))}, {layout}" + ", subnormal" * subnormal
    return Row(title, partial(product, name, sizes, layout, scale), CLIFF)


SQUARES = [(n, n, n) for n in [1, 7, 16, 17, 33, 64, 65, 97, 161, 333, 511, 513]]
THIN = [(1, 1, 100000), (1, 999, 999), (999, 1, 999), (999, 999, 1), (3, 3, 100000)]
THIN += [(5, 1500, 1500), (1500, 5, 1500), (1500, 1500, 5), (127, 1100, 1100), (4000, 17, 17)]
THIN += [(128, 128, 8000), (129, 129, 8000), (64, 500, 800)]

ROWS = [
    *(row(name, sizes, "NN") for name in BLAS_LETTERS for sizes in SQUARES + THIN),
    *(
        row(name, sizes, layout)
        for name, layouts in [("f32", ["NT", "TN", "TT"]), ("c128", ["NT", "TN"])]
        for layout in layouts
        for sizes in SQUARES[1::2] + THIN
    ),
    *(row(name, (n, n, n), "NN", subnormal=True) for name in ["f32", "f64"] for n in [16, 200]),
]
