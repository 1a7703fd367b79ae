"""Linear algebra on the last two axes, with any batch axes before them.

A matrix that fails raises LinAlgError. With `check=False` it gets NaN results instead, the rest of
its batch is computed, and a GPU is not waited for.
"""

from ._accumulator import *
from ._linalg import *
from ._publish import publish as _publish

_publish(globals())
