"""Optimizers, with the meaning and defaults of torch.optim. A step writes into the parameters."""

from ._optim import *
from ._publish import publish as _publish

_publish(globals())
