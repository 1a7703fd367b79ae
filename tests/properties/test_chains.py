"""Random chains of views and operations.

A chain depends only on its seed, and a failure shows the seed and the calls so far.
"""

import collections

import numpy as np

from chains import Chain
from checks import ALL, LONG, SIMULATED

CHAINS = (400 if LONG else 50) if SIMULATED else (2500 if LONG else 200)
STEPS = 16
# The simulator compiles each kernel for each type, so it computes in few, and only moves the rest.
COMPUTING_TYPES = [np.float32, np.int64] if SIMULATED else ALL
TYPES = ALL + COMPUTING_TYPES * 10 * SIMULATED


def most_elements(seed):
    """Now and then, enough for threads and for tiled copies."""
    return 500 if SIMULATED else 150_000 if seed % 25 == 0 else 3000


def test_chains(ctx):
    taken = collections.Counter()
    for seed in range(CHAINS):
        chain = Chain(ctx, seed, TYPES, COMPUTING_TYPES, most_elements(seed))
        try:
            with np.errstate(all="ignore"):
                taken.update(chain.advance() for _ in range(STEPS))
        except Exception as error:
            error.add_note("\n".join([f"In the chain of seed {seed}:", *chain.log]))
            raise
    steps = {step.__name__ for step in Chain.VIEWS + Chain.RESULTS + Chain.WRITES}
    assert set(taken) == steps
