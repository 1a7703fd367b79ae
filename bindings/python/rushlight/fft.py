"""Discrete Fourier transforms of any length, as in numpy.fft. They keep the precision."""

from ._fft import *
from ._publish import publish as _publish

_publish(globals())
