"""Small, fast tensors and linear algebra on CPU and CUDA.

Names follow the Python array API standard where it has them, and otherwise NumPy.
"""

import os as _os
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import _host as _host
from . import _indexing as _indexing
from . import _native
from . import _sharing as _sharing
from . import cuda as cuda
from . import fft as fft
from . import linalg as linalg
from . import nn as nn
from . import optim as optim
from . import random as random
from ._autograd import *
from ._context import *
from ._creation import *
from ._dtypes import *
from ._elementwise import *
from ._errors import *
from ._files import *
from ._formula import *
from ._manipulation import *
from ._mathematics import *
from ._plugins import *
from ._publish import publish as _publish
from ._reductions import *
from ._sharing import *
from ._tensor import *

__version__ = _native.version_string()
newaxis = None


def get_include() -> str:
    """The folder to give a C compiler with -I, to build a plugin."""
    return _os.path.join(_os.path.dirname(__file__), "include")


_publish(globals())
