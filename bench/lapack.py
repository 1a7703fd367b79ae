"""OpenBLAS's factorizations of one matrix, called from compiled code, in any of the four types.

Each gets its input by columns, and its results and work space beforehand. It must copy the input,
which it destroys.
"""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

import peers
from harness import Bench, Side, sequence

LETTERS = {"float32": "s", "float64": "d", "complex64": "c", "complex128": "z"}
COMPLEX_NAMES = {"orgqr": "ungqr", "syevd": "heevd"}


class Lapack:
    """Collects the calls of one side."""

    def __init__(self, bench: Bench, a: np.ndarray) -> None:
        self.bench, self.dtype, self.real = bench, a.dtype, a.real.dtype
        self.calls: list[list[Any]] = []
        self.info = np.zeros(1, np.int32)

    def space(self, *shape: int, dtype: Any = None) -> np.ndarray:
        return peers.aligned(np.zeros(shape, dtype or self.dtype))

    def if_complex(self, *arguments: Any) -> tuple[Any, ...]:
        return arguments if self.dtype.kind == "c" else ()

    def copy(self, source: np.ndarray) -> np.ndarray:
        """Gives the array that the side copies `source`, which is dense, into."""
        target = self.space(*source.shape)
        self.calls.append([ctypes.CDLL(None).memcpy, target, source, source.nbytes])
        return target

    def by_columns(self, a: np.ndarray) -> np.ndarray:
        return self.copy(peers.aligned(a.T))

    def call(self, name: str, *arguments: Any) -> None:
        """Takes text for flags, integers and arrays, and adds the closing `info`."""
        name = COMPLEX_NAMES.get(name, name) if self.dtype.kind == "c" else name
        routine = peers.openblas(self.bench, f"{LETTERS[self.dtype.name]}{name}_")
        # A flag is the first byte of its integer.
        numbers = [ord(x) if isinstance(x, str) else x for x in arguments]
        passed = [np.array([x], np.int32) if isinstance(x, int) else x for x in numbers]
        lengths = [1 for x in arguments if isinstance(x, str)]
        self.calls.append([routine, *passed, self.info, *lengths])

    def side(self, results: Callable[[], list[np.ndarray]]) -> Side:
        def checked() -> list[np.ndarray]:
            assert self.info[0] == 0
            return results()

        return sequence(self.calls, checked)


def svd(bench: Bench, a: np.ndarray) -> Side:
    """It gets a square matrix as it lies, and a long one the tall way round, which is faster."""
    lapack, is_tall = Lapack(bench, a), a.shape[0] > a.shape[1]
    copy = lapack.by_columns(a if is_tall else a.T)
    n, m = copy.shape
    s, left, right = lapack.space(n, dtype=lapack.real), lapack.space(n, m), lapack.space(n, n)
    work, integers = lapack.space(5 * n * n + 256 * n + m), lapack.space(8 * n, dtype=np.int32)
    reals = lapack.if_complex(lapack.space(n * (5 * n + 7) + 2 * m * n, dtype=lapack.real))
    lapack.call(
        "gesdd", "S", m, n, copy, m, s, left, m, right, n, work, work.size, *reals, integers
    )
    return lapack.side(lambda: [left.T, s, right.T] if is_tall else [right, s, left])


def qr(bench: Bench, a: np.ndarray) -> Side:
    """Of a matrix that is not wide. R is copied out with the reflectors below it."""
    lapack, (m, n) = Lapack(bench, a), a.shape
    q, tau, work = lapack.by_columns(a), lapack.space(n), lapack.space(256 * n)
    r = lapack.space(n, n)
    lapack.call("geqrf", m, n, q, m, tau, work, work.size)
    lapack.call("lacpy", "U", n, n, q, m, r, n)
    lapack.call("orgqr", m, n, n, q, m, tau, work, work.size)
    return lapack.side(lambda: [q.T, r.T])


def cholesky(bench: Bench, a: np.ndarray) -> Side:
    """It copies only the triangle, so that the other one of its result stays zero, as ours is."""
    lapack, n = Lapack(bench, a), len(a)
    factor = lapack.space(n, n)
    lapack.call("lacpy", "L", n, n, peers.aligned(a.T), n, factor, n)
    lapack.call("potrf", "L", n, factor, n)
    return lapack.side(lambda: [factor.T])


def eigh(bench: Bench, a: np.ndarray) -> Side:
    lapack, n = Lapack(bench, a), len(a)
    vectors, values = lapack.by_columns(a), lapack.space(n, dtype=lapack.real)
    work, reals = lapack.space(2 * n * (n + 128)), lapack.space(2 * n * (n + 4), dtype=lapack.real)
    integers = lapack.space(5 * n + 3, dtype=np.int32)
    spaces = [work, work.size, *lapack.if_complex(reals, reals.size), integers, integers.size]
    lapack.call("syevd", "V", "L", n, vectors, n, values, *spaces)
    return lapack.side(lambda: [values, vectors.T])


def solve(bench: Bench, a: np.ndarray, b: np.ndarray) -> Side:
    lapack, (n, count) = Lapack(bench, a), b.shape
    factors, x = lapack.by_columns(a), lapack.by_columns(b)
    lapack.call("gesv", n, count, factors, n, lapack.space(n, dtype=np.int32), x, n)
    return lapack.side(lambda: [x.T])
