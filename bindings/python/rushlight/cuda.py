"""Running your own CUDA kernels on tensors."""

from ._cuda import *
from ._publish import publish as _publish

_publish(globals())
