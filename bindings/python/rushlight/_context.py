"""Contexts, which are the array API's devices."""

import atexit
import contextlib
import os
import threading
import weakref
from collections.abc import Iterator
from typing import Self

from . import _native
from ._arguments import positive, text_of

__all__ = ["Context", "Device", "blas_name", "context", "system_report"]


class Context(_native.Context):
    """A device, a stream of work on it, and a memory cache.

    `device` is "cpu", "cuda", "cuda:N" or "auto". Any thread may use a context, but its calls run
    one at a time, so give each thread its own to compute in parallel. `stream` is the address of a
    cudaStream_t to adopt, which must outlive the context and its tensors. `disable_cache` is slow,
    but lets memory checkers see errors.
    """

    __slots__ = ("__weakref__",)

    def __new__(
        cls,
        device: str = "cpu",
        *,
        threads: int | None = None,
        memory_limit: int | None = None,
        stream: int | None = None,
        allow_tf32: bool = False,
        disable_cache: bool = False,
    ) -> Self:
        limits = positive("threads", threads), positive("memory_limit", memory_limit)
        with _registry_lock:
            made = super().__new__(cls, device, *limits, stream, allow_tf32, disable_cache)
            _living[id(made)] = made
        return made

    def __str__(self) -> str:
        return _native.context_device(self)

    def __repr__(self) -> str:
        return f"<rushlight.Context on {self}>"

    def __eq__(self, other: object) -> bool:
        """A context equals itself, and the full name of its device: "cpu" or "cuda:N"."""
        return str(self) == other if isinstance(other, str) else self is other

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[object, ...]:
        return context, (str(self),)

    @property
    def simd(self) -> str:
        """The level of the CPU kernels: "plain", "neon", "avx2" or "avx512"."""
        return _native.context_simd(self)

    @property
    def stream(self) -> int:
        """The address of a GPU context's cudaStream_t."""
        return _native.cuda_stream(self)

    def synchronize(self) -> None:
        """Waits for all queued work, and raises any fault that it met."""
        _native.synchronize(self)

    def memory_stats(self) -> "_native.MemoryStats":
        """Live, cached and peak bytes, live tensors, and the calls of the system's allocator."""
        stats: _native.MemoryStats = {}
        _native.memory_query(self, stats)
        return stats

    def trim_memory(self) -> None:
        """Returns all cached memory to the system."""
        _native.memory_trim(self)

    def set_memory_limit(self, limit: int | None, /) -> None:
        """Caps live and cached bytes together."""
        _native.memory_set_limit(self, positive("limit", limit))


Device = Context | str

_registry_lock = threading.RLock()
_living: "weakref.WeakValueDictionary[int, Context]" = weakref.WeakValueDictionary()
_shared: "weakref.WeakValueDictionary[str, Context]" = weakref.WeakValueDictionary()
# Dropped at exit, so that each shared context is released with its last tensor.
_kept: list[Context] = []
atexit.register(_kept.clear)
_held_for_fork: list[Context] = []


def context(device: Device | None = None, /) -> Context:
    """The context that a `device` argument stands for. Each device has one that its name gives."""
    if isinstance(device, Context):
        return device
    name = "cpu" if device is None else device
    if (found := _shared.get(name)) is None:
        with _registry_lock:
            made = Context(name)
            found = _shared[name] = _shared.setdefault(str(made), made)
            _kept.append(found)
    return found


@contextlib.contextmanager
def locked(*contexts: Context) -> Iterator[None]:
    """Keeps other threads off the contexts, across several calls."""
    _native.lock_contexts(contexts)
    try:
        yield
    finally:
        _native.unlock_contexts(contexts)


def system_report() -> str:
    """The SIMD level, threads, BLAS, GPUs and CUDA libraries that were found."""
    return text_of(_native.system_report)


def blas_name() -> str:
    """How the OpenBLAS in use describes itself, or "none"."""
    return _native.blas_name()


def _before_fork() -> None:
    """Waits for the calls in progress, so that the child inherits no half-changed context."""
    while True:
        with _registry_lock:
            contexts = list(_living.values())
        _native.lock_contexts(contexts)
        # Another thread may have made a context meanwhile, or be making one.
        if _registry_lock.acquire(blocking=False):
            if len(_living) == len(contexts):
                _held_for_fork[:] = contexts
                return
            _registry_lock.release()
        _native.unlock_contexts(contexts)


def _after_fork() -> None:
    contexts, _held_for_fork[:] = _held_for_fork[:], []
    _native.unlock_contexts(contexts)
    _registry_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
