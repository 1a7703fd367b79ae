"""The functions of rushlight.fft."""

from collections.abc import Sequence
from typing import Literal

from . import _native
from ._arguments import Axes, as_tuple, choose, positive
from ._context import Device
from ._creation import arange
from ._dtypes import DType
from ._manipulation import roll
from ._tensor import Tensor

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

Norm = Literal["backward", "ortho", "forward"]
Integers = Sequence[int] | None


def _norm(norm: Norm) -> int:
    norms = {
        "backward": _native.FFT_BACKWARD,
        "ortho": _native.FFT_ORTHO,
        "forward": _native.FFT_FORWARD,
    }
    return choose("norm", "backward" if norm is None else norm, norms)


def _lengths(x: Tensor, s: Integers, axes: Integers) -> Integers:
    """A length of -1 stands for the size of its axis."""
    if s is None:
        return None
    pairs = zip(s, range(-len(s), 0) if axes is None else axes, strict=True)
    return [x.shape[axis] if n == -1 else positive("a length", n) for n, axis in pairs]


def fft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The transform along `axis`, which is first cropped or padded to `n` points."""
    return _native.fft(x, positive("n", n), axis, _norm(norm))


def ifft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `fft`."""
    return _native.ifft(x, positive("n", n), axis, _norm(norm))


def rfft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The first n // 2 + 1 values of the transform of a real tensor."""
    return _native.rfft(x, positive("n", n), axis, _norm(norm))


def irfft(x: Tensor, /, *, n: int | None = None, axis: int = -1, norm: Norm = "backward") -> Tensor:
    """The inverse of `rfft`. An odd `n` must be given."""
    return _native.irfft(x, positive("n", n), axis, _norm(norm))


def fftn(
    x: Tensor, /, *, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Tensor:
    """`fft` along each of `axes`, with the lengths `s`."""
    return _native.fftn(x, _lengths(x, s, axes), axes, _norm(norm))


def fft2(
    x: Tensor, /, *, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`fftn` along the last two axes."""
    return fftn(x, s=s, axes=axes, norm=norm)


def ifftn(
    x: Tensor, /, *, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Tensor:
    """The inverse of `fftn`."""
    return _native.ifftn(x, _lengths(x, s, axes), axes, _norm(norm))


def ifft2(
    x: Tensor, /, *, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`ifftn` along the last two axes."""
    return ifftn(x, s=s, axes=axes, norm=norm)


def rfftn(
    x: Tensor, /, *, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Tensor:
    """`rfft` along the last of `axes`, then `fft` along the others."""
    return _native.rfftn(x, _lengths(x, s, axes), axes, _norm(norm))


def rfft2(
    x: Tensor, /, *, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`rfftn` along the last two axes."""
    return rfftn(x, s=s, axes=axes, norm=norm)


def irfftn(
    x: Tensor, /, *, s: Integers = None, axes: Integers = None, norm: Norm = "backward"
) -> Tensor:
    """The inverse of `rfftn`."""
    return _native.irfftn(x, _lengths(x, s, axes), axes, _norm(norm))


def irfft2(
    x: Tensor, /, *, s: Integers = None, axes: Integers = (-2, -1), norm: Norm = "backward"
) -> Tensor:
    """`irfftn` along the last two axes."""
    return irfftn(x, s=s, axes=axes, norm=norm)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """The frequency of each value of `fft`, for `n` samples that are `d` apart."""
    cycles = arange(-(n // 2), (n + 1) // 2, dtype=dtype or DType.float64, device=device)
    return ifftshift(cycles) / (positive("n", n) * d)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DType | None = None, device: Device | None = None
) -> Tensor:
    """The frequency of each value of `rfft`."""
    return arange(n // 2 + 1, dtype=dtype or DType.float64, device=device) / (positive("n", n) * d)


def _shift(x: Tensor, axes: Axes, direction: int) -> Tensor:
    chosen = range(x.ndim) if axes is None else as_tuple(axes)
    return roll(x, [direction * (x.shape[axis] // 2) for axis in chosen], axis=chosen)


def fftshift(x: Tensor, /, *, axes: Axes = None) -> Tensor:
    """Moves the zero frequency to the middle."""
    return _shift(x, axes, 1)


def ifftshift(x: Tensor, /, *, axes: Axes = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shift(x, axes, -1)
