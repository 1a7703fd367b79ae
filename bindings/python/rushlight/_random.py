"""The generator of rushlight.random."""

import operator
import os
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from . import _native
from ._arguments import Sizes, as_tuple
from ._context import Device, context
from ._dtypes import DType
from ._tensor import Tensor

__all__ = ["Generator", "default_rng"]

Result = TypeVar("Result")


class Generator:
    """A source of random tensors, which threads may share. Streams of one seed are independent."""

    def __init__(self, seed: int | None = None, *, stream: int = 0, position: int = 0) -> None:
        if seed is None:
            seed = int.from_bytes(os.urandom(8))
        if not all(0 <= operator.index(part) < 2**64 for part in (seed, stream, position)):
            raise ValueError("seed, stream and position must be from 0 to 2**64 - 1")
        self.__setstate__({"seed": seed, "stream": stream, "position": position})

    @property
    def state(self) -> "_native.Generator":
        """Where the generator stands: `Generator(**state)` goes on from there."""
        with self._lock:
            return self._state.copy()

    def __getstate__(self) -> "_native.Generator":
        return self.state

    def __setstate__(self, state: "_native.Generator") -> None:
        self._state, self._lock = state, threading.Lock()

    def _advance(self, call: "Callable[[_native.Generator], Result]") -> Result:
        with self._lock:
            return call(self._state)

    def _draw(
        self, function: Callable[..., Tensor], device: Device | None, *arguments: Any
    ) -> Tensor:
        return self._advance(lambda state: function(context(device), state, *arguments))

    def random(
        self, size: Sizes = (), dtype: DType = DType.float64, *, device: Device | None = None
    ) -> Tensor:
        """Values spread evenly from 0 up to 1."""
        return self.uniform(0, 1, size, dtype=dtype, device=device)

    def uniform(
        self,
        low: float = 0,
        high: float = 1,
        size: Sizes = (),
        *,
        dtype: DType = DType.float64,
        device: Device | None = None,
    ) -> Tensor:
        """Values spread evenly from `low` up to, but never at, `high`."""
        return self._draw(_native.random_uniform, device, dtype, as_tuple(size), low, high)

    def standard_normal(
        self, size: Sizes = (), dtype: DType = DType.float64, *, device: Device | None = None
    ) -> Tensor:
        """Normal values with a mean of 0 and a deviation of 1."""
        return self.normal(0, 1, size, dtype=dtype, device=device)

    def normal(
        self,
        loc: float = 0,
        scale: float = 1,
        size: Sizes = (),
        *,
        dtype: DType = DType.float64,
        device: Device | None = None,
    ) -> Tensor:
        """Normal values with the mean `loc` and the deviation `scale`."""
        return self._draw(_native.random_normal, device, dtype, as_tuple(size), loc, scale)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Sizes = (),
        dtype: DType = DType.int64,
        endpoint: bool = False,
        *,
        device: Device | None = None,
    ) -> Tensor:
        """Whole numbers from `low` to `high - 1`, or with no `high` from 0 to `low - 1`."""
        if high is None:
            low, high = 0, low
        return self._draw(
            _native.random_integers, device, dtype, as_tuple(size), low, high + endpoint
        )

    def bernoulli(
        self,
        p: float = 0.5,
        size: Sizes = (),
        *,
        dtype: DType = DType.bool,
        device: Device | None = None,
    ) -> Tensor:
        """One with probability `p`, and zero otherwise."""
        return self._draw(_native.random_bernoulli, device, dtype, as_tuple(size), p)

    def permutation(
        self, x: int | Tensor, axis: int = 0, *, device: Device | None = None
    ) -> Tensor:
        """The numbers 0 to x - 1 in random order, or a tensor shuffled along `axis`."""
        if isinstance(x, Tensor):
            if device is not None:
                raise TypeError("a tensor is shuffled where it is, and takes no device")
            return _native.index_select(x, self.permutation(x.shape[axis], device=x.device), axis)
        return self._draw(_native.random_permutation, device, x)


def default_rng(seed: int | None = None) -> Generator:
    """A new generator, seeded by the operating system if there is no `seed`."""
    return Generator(seed)
