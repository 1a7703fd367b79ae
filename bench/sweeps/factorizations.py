"""Factorizations of one matrix on both sides of each threshold, in every type, hard input too."""

from functools import partial
from typing import Any

import numpy as np

import lapack
from capi import ffi, lib
from harness import CLIFF, Bench, Case, Row, compiled
from matrices import adjoint, matrix
from rows import factorizations, svd
from rows.gemm import BLAS_LETTERS, TYPES

# For each operation: its results, its argument after the inputs, and its check.
OPERATIONS: dict[str, tuple[int, int | None, Any]] = {
    "svd": (3, None, svd.check),
    "qr": (2, None, factorizations.check_qr),
    "cholesky": (1, 0, factorizations.check_cholesky),
    "eigh": (2, 0, factorizations.check_eigh),
    "solve": (1, None, factorizations.check_solve),
}


def make_inputs(bench: Bench, name: str, dtype: Any, m: int, n: int, kind: str) -> list[np.ndarray]:
    family = kind if kind in ["geometric", "deficient"] else "random"
    if name == "solve":
        return [matrix(bench.rng, family, m, m, dtype), matrix(bench.rng, "random", m, n, dtype)]
    a = matrix(bench.rng, family, m, n, dtype)
    if name in ["cholesky", "eigh"]:
        a = a + adjoint(a) + (name == "cholesky") * 4 * n * np.eye(n, dtype=dtype)
    if kind == "subnormal":
        # Every other element, so that the results are normal and can be checked.
        a[::2, 1::2] *= np.finfo(dtype).tiny
        a[1::2, ::2] *= np.finfo(dtype).tiny
    return [a]


def factor(name: str, type_name: str, shape: tuple[int, int], kind: str, bench: Bench) -> Case:
    """For a solve, `shape` is that of the right-hand sides."""
    count, option, check = OPERATIONS[name]
    m, n = (bench.size(size, min(size, 20)) for size in shape)
    inputs = make_inputs(bench, name, TYPES[type_name], m, n, kind)
    ctx = bench.ctx
    given = [ctx.transpose(x.T, 0, 1) if kind == "transposed" else ctx.tensor(x) for x in inputs]
    results = ffi.new("rush_tensor *[]", count)
    arguments = [ctx, *given, 0, *(results + i for i in range(count)), 0, 0][:6]

    def found() -> list[np.ndarray]:
        run = getattr(ctx, name)
        return [t.numpy() for t in run(*given, option, want=[True] * count + [False])[:count]]

    call = ffi.addressof(lib, f"rush_{name}")
    ours = compiled("releasing_loop", call, *arguments, count, results, result=found)
    peer = partial(getattr(lapack, name), bench, *inputs)
    return Case(ours, {"OpenBLAS": peer}, partial(check, *inputs))


def row(name: str, type_name: str, shape: tuple[int, int], kind: str = "") -> Row:
    title = f"{name} {type_name}, {shape[0]}x{shape[1]}" + f", {kind}" * bool(kind)
    return Row(title, partial(factor, name, type_name, shape, kind), CLIFF)


SIDES = [2, 4, 5, 9, 16, 17, 33, 100, 255, 257, 600]
SHAPES = {name: [(n, n) for n in SIDES] for name in OPERATIONS}
SHAPES["svd"] += [(1, 5000), (5000, 1), (60, 3), (3000, 4), (3000, 5), (300, 150), (40, 3000)]
SHAPES["qr"] += [(5000, 1), (200000, 1), (60, 3), (100000, 3), (3000, 5), (300, 150), (3000, 40)]
SHAPES["cholesky"] += [(n, n) for n in [81, 127, 129, 159, 160, 223, 224]]
SHAPES["solve"] += [(n, 1) for n in [*SIDES, 320]] + [(8, 3000)]

ROWS = [
    *(row(name, t, shape) for name in OPERATIONS for t in BLAS_LETTERS for shape in SHAPES[name]),
    *(row("svd", "f64", (n, n)) for n in [1499, 1501]),
    *(
        row(name, type_name, (n, n), kind)
        for kind, names in [
            ("transposed", list(OPERATIONS)),
            ("geometric", ["svd", "qr", "eigh"]),
            ("deficient", ["svd", "qr", "eigh"]),
            ("subnormal", ["svd", "qr", "cholesky", "eigh"]),
        ]
        for name in names
        for type_name, n in [("f64", 12), ("f32", 200)]
    ),
]
