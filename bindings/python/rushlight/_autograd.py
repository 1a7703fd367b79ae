"""Gradients: the tape, and functions with a derivative of their own."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, Self, TypeVar, overload

from . import _native
from ._arguments import choose
from ._context import Context, Device, context, locked
from ._tensor import Tensor

__all__ = ["Tape", "custom_function"]

Key = TypeVar("Key")
_UNCONNECTED = {
    "error": _native.UNCONNECTED_ERROR,
    "zeros": _native.UNCONNECTED_ZEROS,
    "none": _native.UNCONNECTED_NULL,
}
Unconnected = Literal["error", "zeros", "none"]


def context_of(tensors: Sequence[object], device: Device | None = None) -> Context:
    """Where a call on these tensors runs: the first context with a tape, or else the first."""
    found = [x.device for x in tensors if isinstance(x, Tensor)]
    if device is not None or not found:
        return context(device)
    return next((ctx for ctx in found if ctx._has_tape), found[0])


class Tape:
    """Records what is computed from the tensors that it watches, inside a `with` block.

        with Tape(w, b) as tape:
            loss = nn.mse_loss(nn.linear(x, w, b), y)
            dw, db = tape.gradients(loss, [w, b])

    A context has one tape at a time, so give each thread that differentiates its own context.
    """

    def __init__(self, *watched: Tensor, device: Device | None = None) -> None:
        self._context, self._watched, self._is_open = context_of(watched, device), watched, False

    def __enter__(self) -> Self:
        with locked(self._context):
            # It is already set in a custom function, whose tape is opened inside another.
            self._had_tape = self._context._has_tape
            _native.tape_begin(self._context)
            self._context._has_tape = self._is_open = True
        try:
            self.watch(*self._watched)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        ctx = self._open_context()
        with locked(ctx):
            ctx._has_tape, self._is_open = self._had_tape, False
            _native.tape_end(ctx)

    def _open_context(self) -> Context:
        if not self._is_open:
            raise RuntimeError("the tape is not open: use it inside its `with` block")
        return self._context

    def watch(self, *tensors: Tensor) -> None:
        """Tracks these tensors from now on."""
        ctx = self._open_context()
        for x in tensors:
            # Calls on it alone would run on its own context, unrecorded.
            if isinstance(x, Tensor) and x.device is not ctx:
                raise ValueError("the tensor is of another context than the tape: see to_device")
            _native.tape_watch(ctx, x)

    def tracks(self, x: Tensor, /) -> bool:
        """Whether `x` is watched, or was computed from a tensor that is."""
        return self._is_open and bool(_native.tape_tracks(self._context, x))

    @property
    def is_recording(self) -> bool:
        return self._is_open and bool(_native.tape_is_recording(self._context))

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """A block whose results are constants."""
        _native.tape_pause(self._open_context())
        try:
            yield
        finally:
            _native.tape_resume(self._context)

    @overload
    def gradients(
        self,
        result: Tensor,
        sources: Tensor,
        /,
        *,
        seed: Tensor | None = None,
        keep: bool = False,
        unconnected: Unconnected = "error",
    ) -> Tensor: ...
    @overload
    def gradients(
        self,
        result: Tensor,
        sources: Sequence[Tensor],
        /,
        *,
        seed: Tensor | None = None,
        keep: bool = False,
        unconnected: Unconnected = "error",
    ) -> tuple[Tensor, ...]: ...
    @overload
    def gradients(
        self,
        result: Tensor,
        sources: Mapping[Key, Tensor],
        /,
        *,
        seed: Tensor | None = None,
        keep: bool = False,
        unconnected: Unconnected = "error",
    ) -> dict[Key, Tensor]: ...
    def gradients(
        self,
        result: Tensor,
        sources: Any,
        /,
        *,
        seed: Tensor | None = None,
        keep: bool = False,
        unconnected: Unconnected = "error",
    ) -> Any:
        """The gradient of sum(result * seed) by a tensor, or by each of a sequence or a mapping.

        A result of one element needs no `seed`. With `keep`, the same calls can be passed again.
        """
        single, named = isinstance(sources, Tensor), isinstance(sources, Mapping)
        listed = [sources] if single else list(sources.values() if named else sources)
        options: _native.GradientsOptions = {
            "keep": keep,
            "unconnected": choose("unconnected", unconnected, _UNCONNECTED),
        }
        found = _native.tape_gradients(self._open_context(), result, seed, listed, options)
        return found[0] if single else dict(zip(sources, found, strict=True)) if named else found


def _as_results(returned: Any) -> tuple[Any, ...]:
    return tuple(returned) if isinstance(returned, tuple | list) else (returned,)


def custom_function(
    forward: Callable[..., Any], backward: Callable[..., Any] | None = None, *, outputs: int = 1
) -> Callable[..., Any]:
    """A function of tensors that the tape records as one step, with `backward` as its derivative.

    `forward(*inputs)` returns a tensor, or a tuple of `outputs`. `backward(inputs, outputs,
    gradients)` gets three tuples, and returns the gradient of each input; None means zero.
    """
    name = getattr(forward, "__name__", "custom_function")

    def run_forward(inputs: tuple[Tensor, ...]) -> tuple[Any, ...]:
        return _as_results(forward(*inputs))

    def run_backward(*arguments: tuple[Tensor, ...]) -> tuple[Any, ...]:
        return _as_results(backward and backward(*arguments))

    def apply(*inputs: Tensor) -> Any:
        derivative = None if backward is None else run_backward
        results = _native.custom_apply(
            context_of(inputs), name, run_forward, derivative, inputs, outputs
        )
        return results[0] if outputs == 1 else results

    apply.__name__, apply.__doc__ = name, forward.__doc__
    return apply
