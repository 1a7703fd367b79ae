"""The class of rushlight.cuda."""

from collections.abc import Sequence
from typing import Any, Self

from . import _native
from ._arguments import Sizes, as_tuple
from ._context import Device, context
from ._tensor import Tensor

__all__ = ["Module"]


class Module:
    """Kernels loaded on a GPU: from CUDA C++ source, with NVRTC's `options`, or by `load`."""

    def __init__(
        self, source: str, /, *, options: Sequence[str] = (), device: Device = "cuda"
    ) -> None:
        self._context = context(device)
        self._module = _native.cuda_compile(self._context, source, options)

    @classmethod
    def load(cls, image: bytes, /, *, device: Device = "cuda") -> Self:
        """Loads PTX, a cubin or a fatbin. Load only images that you trust."""
        made = cls.__new__(cls)
        made._context = context(device)
        made._module = _native.cuda_load(made._context, image)
        return made

    def launch(
        self, name: str, grid: Sizes, block: Sizes, /, *arguments: Any, shared_bytes: int = 0
    ) -> None:
        """Queues the extern "C" kernel `name`, on the stream of its tensors.

        An argument is a contiguous tensor, which the kernel may write unless it is read-only, or
        the bytes of a value, such as `ctypes.c_int(3)` or `numpy.float32(0.5)`.
        """
        if not all(1 <= len(as_tuple(sizes)) <= 3 for sizes in (grid, block)):
            raise ValueError("grid and block must have one to three sizes")
        blocks, threads = (*as_tuple(grid), 1, 1), (*as_tuple(block), 1, 1)
        options: _native.CudaLaunchOptions = {
            "grid_x": blocks[0] if all(blocks) else 0,
            "grid_y": blocks[1],
            "grid_z": blocks[2],
            "block_x": threads[0] if all(threads) else 0,
            "block_y": threads[1],
            "block_z": threads[2],
            "shared_bytes": shared_bytes,
        }
        ctx = next((x.device for x in arguments if isinstance(x, Tensor)), self._context)
        _native.cuda_launch(ctx, self._module, name, options, [_argument(x) for x in arguments])


def _argument(x: Any) -> "_native.CudaArgument":
    if not isinstance(x, Tensor):
        return {"value": x}
    return {"input": x} if x.is_read_only else {"output": x}
