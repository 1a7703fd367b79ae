"""Work beside its own parts: ten times the size, and our threads in turn with OpenBLAS's."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import peers
from capi import Context
from harness import CLIFF, Amount, Bench, Case, Row, Side, calls, compiled
from rows import svd
from rows.gemm import check_rows


def alternating(bench: Bench) -> Case:
    """A product by our threads, and the same by OpenBLAS's, which go on spinning after it."""
    n = bench.size(384, 8)
    a, b = bench.rng.uniform(-1, 1, (2, n, n))
    x, y, z = map(bench.ctx.tensor, [a, b, a])
    ours = compiled("gemm_loop", bench.ctx, z, x, y)

    def theirs() -> Side:
        arrays = map(peers.aligned, [a, a, b])
        function = peers.openblas(bench, "cblas_dgemm")
        return compiled("cblas_dgemm_loop", function, *arrays, n, n, n, 0, 0)

    both = [ours] if bench.untimed else [ours, theirs()]

    def in_turn(count: int) -> None:
        for _ in range(count):
            for side in both:
                side.repeat(1)

    parts = {"ours": lambda: ours, "OpenBLAS's": theirs}
    return Case(Side(in_turn, z.numpy), {}, partial(check_rows, a, b), parts=parts)


def tenfold(
    name: str, shape: tuple[int, ...], options: list[Any], check: Callable[..., None], bench: Bench
) -> Case:
    """`shape` is the usual one. Both sides go through the same ten times as much memory."""
    usual = [bench.size(size, min(size, 6)) for size in shape]
    a = bench.rng.uniform(-1, 1, [10 * usual[0], *usual[1:]])
    operation = getattr(bench.ctx, name)
    whole = partial(operation, bench.ctx.tensor(a), *options)

    def tenths() -> Side:
        parts = [bench.ctx.tensor(part) for part in np.split(a, 10)]
        return Side(calls(lambda: [operation(part, *options) for part in parts]).repeat)

    return Case(calls(whole), {"ten of the usual size": tenths}, lambda found: check(a, found))


def tenfold_memory(name: str, shape: tuple[int, ...], options: list[Any], bench: Bench) -> Amount:
    """The most that a fresh context holds: the input, the results and all work space."""

    def peak(times: int) -> int:
        usual = [bench.size(size, min(size, 6)) for size in shape]
        ctx: Any = Context(bench.device)
        getattr(ctx, name)(bench.rng.uniform(-1, 1, [times * usual[0], *usual[1:]]), *options)
        return int(ctx.stats().peak_bytes)

    found = peak(10)
    return Amount(None if bench.untimed else found, {"ten times the usual": lambda: 10 * peak(1)})


def check_svd(a: np.ndarray, found: list[Any]) -> None:
    svd.check(a, [t.numpy() for t in found[:3]])


def check_sum(a: np.ndarray, found: Any) -> None:
    np.testing.assert_allclose(found.numpy(), a.sum(0), atol=1e-8)


def check_exp(a: np.ndarray, found: Any) -> None:
    np.testing.assert_allclose(found.numpy(), np.exp(a), rtol=1e-14)


def scaling(
    name: str, shape: tuple[int, ...], check: Callable[..., None], *options: Any
) -> list[Row]:
    title = f"{name} f64, ten times {'x'.join(map(str, shape))}"
    return [
        Row(title, partial(tenfold, name, shape, list(options), check), CLIFF),
        Row(f"{title}, peak memory", partial(tenfold_memory, name, shape, list(options))),
    ]


ROWS = [
    Row("Our threads and OpenBLAS's in turn", alternating, CLIFF),
    *scaling("svd", (100000, 3, 3), check_svd, None),
    *scaling("svd", (100000, 64), check_svd, None),
    *scaling("sum", (4096, 1024), check_sum, [0], 0),
    *scaling("exp", (4096, 1024), check_exp),
]
