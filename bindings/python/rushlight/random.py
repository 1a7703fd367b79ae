"""Random tensors from Philox4x32-10, in the manner of numpy.random.Generator.

A seed gives the values that it gives in C, Rust and Go, in every release. They are not NumPy's.
"""

from ._publish import publish as _publish
from ._random import *

_publish(globals())
