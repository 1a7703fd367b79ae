"""Controls tests/faults/failing_memory.c. Import this before anything that loads the library."""

import contextlib
import ctypes
import os
from pathlib import Path

_BUILD = Path(os.environ.get("RUSHLIGHT_BUILD", Path(__file__).resolve().parents[2] / "build"))
_shim = ctypes.CDLL(_BUILD / "tests/failing_memory.so", os.RTLD_DEEPBIND)

requests, bypasses, live_hooked_bytes, live_system_blocks, _refuse_from, _refuse_to = (
    ctypes.c_long.in_dll(_shim, name)
    for name in ["requests", "bypasses", "live_hooked_bytes", "live_system_blocks",
                 "refuse_from", "refuse_to"]
)  # fmt: skip
ALLOCATE, DEALLOCATE = (
    ctypes.cast(function, ctypes.c_void_p).value
    for function in (_shim.hook_allocate, _shim.hook_deallocate)
)


@contextlib.contextmanager
def refusing(allowed, refused):
    """In a block, grants `allowed` requests, refuses the next `refused`, and grants the rest."""
    _refuse_from.value = requests.value + allowed
    _refuse_to.value = _refuse_from.value + refused
    try:
        yield
    finally:
        _refuse_to.value = 0
