"""The table of operations. tests/conformance/test_operations.py runs every row through each generic
test: against its reference in every type and kind of view, with bad arguments, and out of memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
import scipy.special

from capi import lib
from checks import ALL, COMPLEX, COMPUTE, F32_F64, FLOAT, INTEGER, NUMBER, sample

BOOL = [np.bool_]
ORDERED = INTEGER + FLOAT
INEXACT = FLOAT + COMPLEX

# Rank 0, no elements, less than a vector, and rows on both sides of the shortest block.
ANY_SHAPES = [(), (3, 0), (3,), (2, 5, 7), (3, 200)]


@dataclass
class Operation:
    """`ctx.<name>(*inputs, *arguments)` must equal `reference(*inputs, *arguments)`.

    The reference gets floating-point inputs in f64 or c128, and returns one array or a tuple.
    Its floating-point results are expected in the precision under test; others in their own type.
    """

    name: str
    reference: Callable
    # The types that are taken. All others must be refused, unless `refuses` is False.
    types: Sequence
    # For each input, a function of (rng, shape, dtype) that makes it.
    inputs: Sequence[Callable] = (sample,)
    _: KW_ONLY
    # Or a function of the type that gives them, for an operation that is told its type.
    arguments: Sequence | Callable = ()
    # Each is the shape of all inputs, or a list of one for each input.
    shapes: Sequence = tuple(ANY_SHAPES)
    # The error allowed, in epsilons times max(|expected|, floor). With 0, the result is the
    # reference rounded once, signs of zeros included. Integers and bools are always exact.
    error: float = 0
    complex_error: float | None = None
    floor: float = 0
    # Whether the inputs broadcast together.
    broadcasts: bool = False
    # Whether every combination of zeros, infinities, NaN and extremes is also tried.
    special: bool = False
    # Whether the result is the first input, written in place.
    in_place: bool = False
    refuses: bool = True
    # In place of the default call: a function of (ctx, *inputs, *arguments).
    call: Callable | None = None
    # Tells rows of one name apart.
    label: str = ""

    @property
    def id(self):
        return f"{self.name}-{self.label}" if self.label else self.name


def is_exact(dtype):
    return np.dtype(dtype).kind in "biu"


def spread(rng, shape, dtype):
    """Floating-point values from -4 to 4."""
    values = sample(rng, shape, dtype)
    return values if is_exact(dtype) else np.asarray(values * 4, dtype)


def nonzero(rng, shape, dtype):
    """Of all sizes, so that integer quotients are too."""
    values = spread(rng, shape, dtype)
    if is_exact(dtype) and dtype != np.bool_:
        values = values >> rng.integers(0, 8 * values.itemsize, shape).astype(dtype)
    return np.where(values == 0, np.ones((), dtype), values)


def exponent(rng, shape, dtype):
    whole = np.asarray(rng.integers(0, 70, shape), dtype)
    return whole if is_exact(dtype) else spread(rng, shape, dtype)


def truth(rng, shape, _dtype):
    return sample(rng, shape, np.bool_)


def unary(name, reference, types, **more):
    return Operation(name, reference, types, [spread], special=True, **more)


def binary(name, reference, types, inputs=(spread, spread), **more):
    return Operation(name, reference, types, inputs, broadcasts=True, special=True, **more)


def transcendental(name, reference, types=INEXACT):
    return unary(name, reference, types, error=4, complex_error=8)


def with_scalar(name, reference, types, value, **more):
    """Rows for the scalar on each side."""
    arguments = (getattr(lib, "RUSH_BINARY_" + name.upper()), value)
    sides = {
        "right": lambda t, _, scalar: reference(t, t.dtype.type(scalar)),
        "left": lambda t, _, scalar: reference(t.dtype.type(scalar), t),
    }
    more = {"inputs": [nonzero], "arguments": arguments, "label": f"{name}-{value}"} | more
    return [Operation("apply_scalar_" + side, f, types, **more) for side, f in sides.items()]


def sigmoid(z):
    small = np.exp(np.where(z.real < 0, z, -z))
    return np.where(z.real < 0, small, 1) / (1 + small)


def from_parts(real, imag):
    real, imag = np.broadcast_arrays(real, imag)
    return np.stack([real, imag], -1).view(np.complex128)[..., 0]


def keeping_integers(function):
    return lambda t: t if is_exact(t.dtype) else function(t)


ELEMENTWISE = [
    binary("add", np.add, NUMBER),
    binary("subtract", np.subtract, NUMBER),
    binary("multiply", np.multiply, NUMBER, complex_error=2),
    binary("divide", np.divide, INEXACT, complex_error=4),
    binary("floor_divide", np.floor_divide, ORDERED, [spread, nonzero], error=1),
    binary("remainder", np.remainder, ORDERED, [spread, nonzero]),
    binary("pow", np.power, NUMBER, [spread, exponent], error=4, complex_error=64),
    binary("atan2", np.arctan2, FLOAT, error=4),
    # Which zero np.minimum gives for 0 and -0 depends on the processor.
    binary("minimum", lambda a, b: np.where((a < b) | (a != a), a, b), ORDERED),
    binary("maximum", lambda a, b: np.where((a > b) | (a != a), a, b), ORDERED),
    Operation(
        "axpy", lambda y, x, alpha: y + alpha * x, NUMBER, [sample, sample],
        arguments=[3], error=4, floor=1, in_place=True,
    ),
    unary("clamp", np.clip, ORDERED, arguments=[1, 3], label="both"),
    unary("clamp", np.clip, ORDERED, arguments=[1, None], label="low"),
    unary("clamp", np.clip, ORDERED, arguments=[None, 3], label="high"),
    unary("negative", np.negative, NUMBER),
    unary("abs", np.abs, NUMBER, complex_error=2),
    unary("sign", np.sign, NUMBER, complex_error=2),
    unary("floor", keeping_integers(np.floor), ORDERED),
    unary("ceil", keeping_integers(np.ceil), ORDERED),
    unary("round", keeping_integers(np.rint), NUMBER),
    unary("trunc", keeping_integers(np.trunc), ORDERED),
    unary("sqrt", np.sqrt, INEXACT, complex_error=4),
    transcendental("exp", np.exp),
    transcendental("expm1", np.expm1),
    transcendental("log", np.log),
    transcendental("log1p", np.log1p),
    transcendental("sin", np.sin),
    transcendental("cos", np.cos),
    transcendental("tanh", np.tanh),
    transcendental("sigmoid", sigmoid),
    transcendental("erf", scipy.special.erf, FLOAT),
    binary("complex", from_parts, F32_F64),
    unary("real", np.real, INEXACT),
    unary("imag", np.imag, INEXACT),
    unary("conj", np.conj, NUMBER),
    unary("angle", np.angle, INEXACT, error=4),
    binary("equal", np.equal, COMPUTE),
    binary("not_equal", np.not_equal, COMPUTE),
    binary("less", np.less, BOOL + ORDERED),
    binary("less_equal", np.less_equal, BOOL + ORDERED),
    binary("greater", np.greater, BOOL + ORDERED),
    binary("greater_equal", np.greater_equal, BOOL + ORDERED),
    unary("isnan", np.isnan, NUMBER),
    unary("isinf", np.isinf, NUMBER),
    unary("isfinite", np.isfinite, NUMBER),
    binary("logical_and", np.logical_and, BOOL),
    binary("logical_or", np.logical_or, BOOL),
    binary("logical_xor", np.logical_xor, BOOL),
    unary("logical_not", np.logical_not, BOOL),
    Operation("where", np.where, COMPUTE, [truth, sample, sample], broadcasts=True),
    Operation("cast", lambda t, dtype: t.astype(dtype), ALL, arguments=[np.bool_], label="bool"),
    Operation("add_scalar", np.add, NUMBER, arguments=[3]),
    Operation("multiply_scalar", np.multiply, NUMBER, arguments=[3]),
    *with_scalar("subtract", np.subtract, NUMBER, 3),
    *with_scalar("divide", np.divide, INEXACT, 3, complex_error=4),
]  # fmt: skip


def created(name, reference, types, *arguments, **more):
    """An operation without inputs, whose first argument is the type."""
    more |= {"arguments": lambda dtype: (dtype, *arguments), "shapes": [()]}
    return Operation(name, reference, types, [], **more)


def moved(name, reference, *arguments, **more):
    """An operation that only moves elements, of three dimensions unless `shapes` says otherwise."""
    more = {"shapes": [(2, 0, 3), (1, 1, 1), (4, 3, 50), (2, 5, 7)], "arguments": arguments} | more
    return Operation(name, reference, ALL, **more)


def joined(name, reference):
    def call(ctx, a, b):
        return getattr(ctx, name)([a, b, a], 1)

    return moved(name, lambda a, b: reference([a, b, a], 1), inputs=[sample, sample], call=call)


CREATION = [
    created("zeros", lambda dtype, shape: np.zeros(shape, dtype), ALL, [3, 70]),
    created("ones", lambda dtype, shape: np.ones(shape, dtype), ALL, [2, 0]),
    created("full", lambda dtype, *given: np.full(*given, dtype), NUMBER, [5], 9, refuses=False),
    created("eye", lambda dtype, *sizes: np.eye(*sizes, dtype=dtype), ALL, 3, 4, 1),
    created("arange", lambda dtype, *ends: np.arange(*ends).astype(dtype), ORDERED, 3, 250, 7),
    created("linspace", lambda kind, *ends: np.linspace(*ends).astype(kind), INEXACT, -1, 3, 33, 1),
]  # fmt: skip

SHAPE = [
    moved("contiguous", np.copy),
    moved("copy", lambda _, source: source, inputs=[sample, sample], in_place=True),
    moved("fill", np.full_like, 1, in_place=True),
    moved("reshape", np.reshape, [1, -1]),
    moved("transpose", np.swapaxes, 0, -1),
    moved("permute", np.transpose, [2, 0, 1]),
    moved("slice", lambda t, _, *ends: t[..., slice(*ends)], 2, -2, 0, -3),
    moved("select", lambda t, axis, index: t.take(index, axis), 0, -1),
    moved("flip", np.flip, (0, 2)),
    moved("squeeze", np.squeeze, (1,), shapes=[(0, 1), (4, 1, 5)]),
    moved("unsqueeze", np.expand_dims, -2),
    moved("broadcast_to", np.broadcast_to, [2, 3, 4], shapes=[(), (4,), (3, 1)]),
    moved("diagonal", np.diagonal, 1, 0, 2),
    moved("tril", np.tril, 1),
    moved("triu", np.triu, -1),
    moved("pad", lambda t, *_: np.pad(t, [(0, 0), (1, 0), (2, 3)]), [1, 0, 2, 3], 0, None),
    joined("concatenate", np.concatenate),
    joined("stack", np.stack),
]


def flattened(function):
    """Lets a NumPy function of one axis take several."""

    def over_axes(t, axes):
        moved = np.moveaxis(t, sorted(axes), range(-len(axes), 0))
        kept = moved.shape[: t.ndim - len(axes)]
        return function(moved.reshape(*kept, np.prod(moved.shape[len(kept) :], dtype=int)), axis=-1)

    return over_axes


def stable_order(t, axis, descending):
    keys = t.astype(np.int64 if is_exact(t.dtype) else np.float64)
    if descending:
        keys = ~keys if is_exact(t.dtype) else -keys
    return np.argsort(keys, axis, kind="stable")


def sorted_along(t, axis, descending):
    return np.take_along_axis(t, stable_order(t, axis, descending), axis)


def top_k(t, k, axis, largest):
    return tuple(f(t, axis, largest).take(range(k), axis) for f in (sorted_along, stable_order))


def scattered(destination, indices, source, axis):
    result, grid = destination.copy(), list(np.indices(destination.shape, sparse=True))
    grid[axis] = indices
    *grid, source = np.broadcast_arrays(*grid, source)
    np.add.at(result, tuple(grid), source)
    return result


def near_one(rng, shape, dtype):
    """Factors whose products stay in range, and for integers never become 0."""
    values = sample(rng, shape, dtype)
    return values | np.ones((), dtype) if is_exact(dtype) else np.asarray(1 + values / 16, dtype)


def mostly(nonzero_share):
    def make(rng, shape, dtype):
        return np.where(rng.random(shape) < nonzero_share, nonzero(rng, shape, dtype), dtype(0))

    return make


def positions(rng, shape, _dtype):
    """Valid along an axis of size 3 or more."""
    return rng.integers(-3, 3, shape)


def in_i64(function):
    return lambda t, axis: function(t.astype(np.int64) if is_exact(t.dtype) else t, axis=axis)


def variance(t, correction, axis):
    """Shifted first, as NumPy's variance of equal numbers is not quite 0."""
    return (t - t.take([0], axis)).var(axis, ddof=correction)


def running_sums(t, axis):
    """In extended precision, as NumPy's own are less accurate than those under test."""
    if is_exact(t.dtype):
        return t.cumsum(axis, np.int64)
    return t.cumsum(axis, np.result_type(t, np.longdouble)).astype(t.dtype)


AXIS_SHAPES = [(0, 3), (3,), (2, 5, 7), (3, 200)]


def reduction(name, function, types, make=sample, parameters=(), **more):
    """Along the last axis. tests/conformance/test_reduce.py tries the other sets of axes."""

    def reference(t, _axes, _keep_dims, *given):
        return np.expand_dims(function(t, *given, axis=-1), -1)

    arguments = [[-1], 1, *parameters]
    return Operation(
        name, reference, types, [make], arguments=arguments, shapes=AXIS_SHAPES, **more
    )


def along_axis(name, reference, types, arguments, inputs=(sample,), shapes=AXIS_SHAPES, **more):
    return Operation(name, reference, types, inputs, arguments=arguments, shapes=shapes, **more)


REDUCTIONS = [
    reduction("sum", in_i64(np.sum), COMPUTE, error=8, floor=4),
    # Each of up to 200 factors costs a rounding, in the reference too.
    reduction("prod", in_i64(np.prod), COMPUTE, near_one, error=200),
    reduction("mean", np.mean, INEXACT, error=2, floor=1),
    reduction("min", np.min, BOOL + ORDERED),
    reduction("max", np.max, BOOL + ORDERED),
    reduction("argmin", np.argmin, BOOL + ORDERED),
    reduction("argmax", np.argmax, BOOL + ORDERED),
    reduction("var", variance, INEXACT, parameters=[1], error=8),
    reduction(
        "std", lambda t, c, axis: variance(t, c, axis) ** 0.5, INEXACT, parameters=[0], error=8
    ),
    *[
        reduction("vector_norm", np.linalg.norm, INEXACT, parameters=[p], error=8, label=str(p))
        for p in [1, 2, 3, np.inf]
    ],
    reduction("logsumexp", scipy.special.logsumexp, FLOAT, spread, error=4, floor=1),
    reduction("any", np.any, COMPUTE, mostly(0.1)),
    reduction("all", np.all, COMPUTE, mostly(0.9)),
    along_axis("cumsum", running_sums, COMPUTE, [-1], error=4, floor=4),
    along_axis("sort", sorted_along, BOOL + ORDERED, [-1, 0]),
    along_axis("argsort", stable_order, BOOL + ORDERED, [-1, 1]),
    along_axis("top_k", top_k, BOOL + ORDERED, [2, -1, 1]),
    along_axis("gather", np.take_along_axis, ALL, [-1], [sample, positions]),
    along_axis("index_select", np.take, ALL, [-1], [sample, positions], AXIS_SHAPES[:-1]),
    along_axis(
        "scatter_add", scattered, NUMBER, [-1], [sample, positions, sample], AXIS_SHAPES[:-1],
        error=4, floor=4, in_place=True,
    ),
]  # fmt: skip

OPERATIONS = [*CREATION, *SHAPE, *ELEMENTWISE, *REDUCTIONS]
