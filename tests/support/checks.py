"""What every operation is tested with: each kind of view, errors, and failing allocations."""

import contextlib
import itertools
import os

import numpy as np
import pytest

from capi import DTYPES, Context, RushError, bfloat16, ffi
from samples import sample as sample

DEVICE = os.environ.get("RUSHLIGHT_TEST_DEVICE", "cpu")
SIMULATED = bool(os.environ.get("RUSHLIGHT_TEST_SIMULATED"))
# "main" and "other" divide a suite's cases between two runs, by main_types().
TYPES = os.environ.get("RUSHLIGHT_TEST_TYPES", "all")
# Whether this is one of the runs that only `make test-all` makes.
LONG = bool(os.environ.get("RUSHLIGHT_TEST_LONG"))

INTEGER = [np.uint8, np.int32, np.int64]
HALF = [np.float16, bfloat16]
F32_F64 = [np.float32, np.float64]
FLOAT = HALF + F32_F64
COMPLEX = [np.complex64, np.complex128]
LINALG = F32_F64 + COMPLEX
NUMBER = INTEGER + FLOAT + COMPLEX
COMPUTE = [np.bool_, *NUMBER]
ALL = [dtype.type for dtype in DTYPES]

LAYOUTS = ["dense", "transposed", "offset", "stepped", "reversed"]


def main_types(types):
    """Those of a test's types that stand for the rest: both precisions, real and complex."""
    return [dtype for dtype in types if dtype in (np.float32, np.complex128)] or list(types)[:1]


def laid_out(ctx, array, layout):
    """A writable tensor equal to `array`, in one of LAYOUTS. Gaps hold NaN or odd integers."""
    if layout == "dense" or array.ndim == 0:
        return ctx.tensor(array)
    if layout == "transposed":
        axes = list(range(array.ndim))
        axes = axes[:-2] + axes[-2:][::-1]
        return ctx.permute(ctx.tensor(array.transpose(axes)), axes)
    if layout == "reversed":
        return ctx.flip(ctx.tensor(np.flip(array)), 0, None)
    step = {"offset": 1, "stepped": 2}[layout]
    # Only the last axes get gaps, to keep tensors of high rank small.
    padded = range(max(array.ndim - 3, 0), array.ndim)
    shape = [size * step + 2 if axis in padded else size for axis, size in enumerate(array.shape)]
    whole = np.full(shape, 77 if array.dtype.kind in "biu" else np.nan, array.dtype)
    whole[(..., *[slice(1, -1, step)] * len(padded))] = array
    view = ctx.tensor(whole)
    for axis in padded:
        view = ctx.slice(view, axis, 1, -1, step)
    return view


@contextlib.contextmanager
def fails(status, *words):
    """The block raises a RushError with this status, whose message holds each of `words`."""
    with pytest.raises(RushError) as caught:
        yield
    found, message = caught.value.status, caught.value.message
    # The traceback would keep the block's tensors alive.
    caught.value.__traceback__ = None
    del caught
    assert found == status, message
    for word in words:
        assert word in message


class FailingAllocator:
    """A host allocator that tracks its blocks, and fails every request after `allowed` more."""

    def __init__(self):
        self.blocks, self.allowed, self.refused = {}, None, False
        self.options = {
            "allocate": ffi.callback("rush_allocate_fn", self._allocate),
            "deallocate": ffi.callback("rush_deallocate_fn", self._deallocate),
        }

    def _allocate(self, _user, size, alignment):
        if self.allowed == 0:
            self.refused = True
            return ffi.NULL
        if self.allowed is not None:
            self.allowed -= 1
        memory = np.full(size + alignment, 0xFF, np.uint8)
        address = memory.ctypes.data + -memory.ctypes.data % alignment
        self.blocks[address, size] = memory
        return ffi.cast("void *", address)

    def _deallocate(self, _user, memory, size):
        del self.blocks[int(ffi.cast("uintptr_t", memory)), size]


def check_allocation_failures(operation, *arrays):
    """Runs `operation(ctx, *tensors)` with memory running out at each allocation in turn.

    Each run must give NO_MEMORY and leak nothing, until one succeeds. Returns that one's results as
    arrays. Nothing is cached, so sizes are exact and fresh host memory is all NaN.
    """
    allocator = FailingAllocator()
    ctx = Context(DEVICE, disable_cache=1, **allocator.options)
    tensors = [ctx.tensor(array) for array in arrays]
    for allowed in itertools.count():
        allocator.allowed, allocator.refused = allowed, False
        try:
            results = operation(ctx, *tensors)
            break
        except RushError as error:
            assert allocator.refused and error.status == "NO_MEMORY", error
            assert "out of memory" in error.message
        assert ctx.stats().live_tensors == len(tensors)
    allocator.allowed = None
    results = results if isinstance(results, tuple) else (results,)
    values = [result.numpy() for result in results if result is not None]
    del results, tensors
    ctx.release()
    assert not allocator.blocks, "host memory leaked"
    return values
