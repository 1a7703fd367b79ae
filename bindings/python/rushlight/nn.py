"""Layers and losses, with the names, arguments and meaning of torch.nn.functional."""

from ._nn import *
from ._publish import publish as _publish

_publish(globals())
