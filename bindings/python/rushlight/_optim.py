"""The classes of rushlight.optim."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _native
from ._creation import zeros_like
from ._dtypes import DType
from ._errors import ArgumentError
from ._tensor import Tensor

__all__ = ["SGD", "Adam", "AdamW"]

Parameters = Iterable[Tensor] | Mapping[Any, Tensor]


class _Optimizer:
    params: list[Tensor]
    lr: float
    weight_decay: float
    steps: list[int]

    def __init__(self, params: Parameters, lr: float, weight_decay: float) -> None:
        if isinstance(params, Tensor):
            raise TypeError("params must be a list or a dict of tensors, not one tensor")
        named = params if isinstance(params, Mapping) else dict(enumerate(params))
        if not named:
            raise ArgumentError("params is empty")
        # Tied weights are one parameter under several keys.
        distinct = {id(p): p for p in named.values()}
        places = {identity: place for place, identity in enumerate(distinct)}
        self._places = {key: places[id(p)] for key, p in named.items()}
        self.params, self.steps = list(distinct.values()), [0] * len(distinct)
        self.lr, self.weight_decay = lr, weight_decay

    def _new_state(self) -> list[Tensor]:
        """Half types get float32, which small squares need."""
        return [
            zeros_like(p, dtype=DType.float32 if p.dtype.itemsize == 2 else None)
            for p in self.params
        ]

    def _update(self, gradients: Sequence[Tensor | None], step: int) -> None:
        raise NotImplementedError

    def step(self, gradients: Sequence[Tensor | None] | Mapping[Any, Tensor | None], /) -> None:
        """Updates each parameter by the gradient in its place or of its name, unless it is None.

        `steps` counts the updates of each of `params`. A tensor that was given more than once is
        updated once, by its first gradient: a tape gives the whole gradient in each place.
        """
        if isinstance(gradients, Mapping):
            gradients = [gradients[key] for key in self._places]
        given = list(gradients)
        if len(given) != len(self._places):
            raise ArgumentError(f"gradients has {len(given)} items, not {len(self._places)}")
        by_step: dict[int, dict[int, Tensor]] = {}
        for place, gradient in zip(self._places.values(), given, strict=True):
            if gradient is not None:
                by_step.setdefault(self.steps[place] + 1, {}).setdefault(place, gradient)
        for step, due in by_step.items():
            self._update([due.get(place) for place in range(len(self.params))], step)
            for place in due:
                self.steps[place] = step


class SGD(_Optimizer):
    """Stochastic gradient descent."""

    momentum: float
    dampening: float
    nesterov: bool
    velocities: list[Tensor] | None

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        *,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.momentum, self.dampening, self.nesterov = momentum, dampening, nesterov
        self.velocities = self._new_state() if momentum else None

    def _update(self, gradients: Sequence[Tensor | None], step: int) -> None:
        options: _native.SgdOptions = {
            "momentum": self.momentum,
            "dampening": self.dampening,
            "nesterov": self.nesterov,
        }
        _native.sgd_step(
            self.params, gradients, self.velocities, step, self.lr, self.weight_decay, options
        )


class Adam(_Optimizer):
    """Adam, with weight decay added to the gradient."""

    betas: tuple[float, float]
    eps: float
    means: list[Tensor]
    mean_squares: list[Tensor]
    _function = staticmethod(_native.adam_step)

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
    ) -> None:
        super().__init__(params, lr, weight_decay)
        self.betas, self.eps = betas, eps
        self.means, self.mean_squares = self._new_state(), self._new_state()

    def _update(self, gradients: Sequence[Tensor | None], step: int) -> None:
        options: _native.AdamOptions = {
            "has_betas": True,
            "beta1": self.betas[0],
            "beta2": self.betas[1],
            "has_epsilon": True,
            "epsilon": self.eps,
        }
        self._function(
            self.params,
            gradients,
            self.means,
            self.mean_squares,
            step,
            self.lr,
            self.weight_decay,
            options,
        )


class AdamW(Adam):
    """Adam, with weight decay applied to the parameter itself."""

    _function = staticmethod(_native.adamw_step)

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        *,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01,
    ) -> None:
        super().__init__(params, lr, betas=betas, eps=eps, weight_decay=weight_decay)
