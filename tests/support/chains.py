"""Random chains of views and operations, made on tensors and on NumPy arrays in step.

Each array shares memory with the others exactly as its tensor does, so a write must show in the
same places. The reference of a write reads copies, so that overlap cannot affect it.
"""

import math
from dataclasses import dataclass

import ml_dtypes
import numpy as np
from formulas import Formula
from operations import flattened, is_exact, scattered, sorted_along, stable_order

from capi import RushError, Tensor, lib
from checks import COMPLEX, COMPUTE, FLOAT, INTEGER, LAYOUTS, NUMBER, laid_out

# Around the lengths of vectors, tiles and blocks.
SIZES = [0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 5, 7, 8, 9, 16, 17, 31, 33, 64, 67, 130, 300]
ORDERED = INTEGER + FLOAT
# Beyond this, a floating-point value leaves the chain, so that no later step overflows.
LARGEST = 12

UNARY = {
    "negative": (np.negative, NUMBER),
    "abs": (np.abs, NUMBER),
    "conj": (np.conj, NUMBER),
    "real": (np.real, FLOAT + COMPLEX),
    "tanh": (np.tanh, FLOAT),
    "logical_not": (np.logical_not, [np.bool_]),
}
BINARY = {
    "add": (np.add, NUMBER),
    "subtract": (np.subtract, NUMBER),
    "multiply": (np.multiply, NUMBER),
    "maximum": (np.maximum, ORDERED),
    "equal": (np.equal, COMPUTE),
    "less": (np.less, [np.bool_, *ORDERED]),
    "logical_xor": (np.logical_xor, [np.bool_]),
}
REDUCTIONS = {
    "sum": (np.sum, COMPUTE),
    "mean": (np.mean, FLOAT + COMPLEX),
    "max": (np.max, [np.bool_, *ORDERED]),
    "argmin": (np.argmin, [np.bool_, *ORDERED]),
    "any": (np.any, COMPUTE),
}


@dataclass
class Pair:
    tensor: Tensor
    array: np.ndarray

    def __repr__(self):
        return f"{self.array.dtype}{list(self.array.shape)} by {list(self.tensor.strides)}"


class NotApplicable(Exception):
    """A step does not suit the tensor that it drew."""


def require(condition):
    if not condition:
        raise NotApplicable


def wide(array):
    """A copy, in the type that references compute in."""
    if is_exact(array.dtype):
        return array.copy()
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def size_of(array):
    return np.abs(wide(array)) if not is_exact(array.dtype) else np.zeros(array.shape)


def summed_type(dtype):
    return np.dtype(np.int64) if is_exact(dtype) else dtype


def check_values(found, exact, scale):
    """Floating-point values may be off by a few roundings of `scale`, the size of their terms."""
    assert found.shape == exact.shape
    if is_exact(found.dtype):
        return np.testing.assert_array_equal(found, exact.astype(found.dtype))
    limits = ml_dtypes.finfo(found.dtype)
    roundings = 1 if limits.bits == 16 else 16
    allowed = roundings * float(limits.eps) * (scale + float(limits.smallest_normal))
    found, rounded = wide(found), wide(exact.astype(found.dtype))
    good = (
        (np.abs(found - exact) <= allowed) | (found == rounded) | np.isnan(exact) & np.isnan(found)
    )
    assert good.all(), f"{found[~good][:5]} is not {exact[~good][:5]}"


class Chain:
    """`types` are drawn for new tensors, and only `computing_types` are computed in."""

    def __init__(self, ctx, seed, types, computing_types, most_elements):
        self.ctx, self.rng, self.log = ctx, np.random.default_rng(seed), []
        self.types, self.computing_types, self.most_elements = types, computing_types, most_elements
        self.pairs = [self.fresh(self.any_shape(), self.pick(types))]

    def pick(self, options):
        return options[self.below(len(options))]

    def below(self, limit):
        return int(self.rng.integers(limit))

    def between(self, low, high):
        return low + self.below(high - low + 1)

    def any_shape(self):
        shape = [self.pick(SIZES) for _ in range(self.pick([0, 1, 1, 2, 2, 2, 3, 3, 4, 5]))]
        while math.prod(max(size, 1) for size in shape) > self.most_elements:
            shape[int(np.argmax(shape))] //= 2
        for _ in range(lib.RUSH_MAX_RANK - len(shape) if self.below(20) == 0 else 0):
            shape.insert(self.below(len(shape) + 1), 1)
        return shape

    def any_axis(self, x):
        require(x.array.ndim > 0)
        return self.between(-x.array.ndim, x.array.ndim - 1)

    def some_axes(self, x):
        axes = self.rng.permutation(x.array.ndim)[: self.between(0, x.array.ndim)]
        return [int(axis) - x.array.ndim * self.below(2) for axis in axes]

    def fresh(self, shape, dtype, low=-3, high=3):
        """Small whole numbers, or halves, with many ties; in a layout of its own."""
        require(math.prod(max(size, 1) for size in shape) <= 4 * self.most_elements)
        values = self.rng.integers(low, high, shape, endpoint=True)
        if not is_exact(dtype):
            values = values / 2
        if dtype in COMPLEX:
            values = values + 1j * self.rng.integers(-2, 3, shape)
        values = np.asarray(values > 0 if dtype == np.bool_ else values).astype(dtype)
        return self.mirrored(laid_out(self.ctx, values, self.pick(LAYOUTS)), values)

    def mirrored(self, tensor, values):
        """With an array of the tensor's strides, so that a reshape copies both or neither."""
        strides = np.array(tensor.strides, int) * (values.size > 0)
        reaches = strides * (np.array(values.shape, int) - 1)
        memory = np.zeros(np.abs(reaches).sum() + 1, values.dtype)
        start = -reaches[reaches < 0].sum() * values.itemsize
        array = np.ndarray(values.shape, values.dtype, memory, start, strides * values.itemsize)
        array[...] = values
        return Pair(tensor, array)

    def computes(self, x, types):
        require(x.array.dtype in types and x.array.dtype in self.computing_types)

    def partner(self, x, dtype=None):
        """Something that broadcasts to `x`, and often overlaps it."""
        if dtype is None and self.below(2):
            other = self.flip(x)
            square = [
                axis for axis in range(1, x.array.ndim) if x.array.shape[axis] == x.array.shape[0]
            ]
            if square and self.below(2):
                axis = self.pick(square)
                other = self.view("transpose", other, other.array.swapaxes(0, axis), 0, axis)
            if x.array.size and x.array.ndim and self.below(3) == 0:
                axis = self.any_axis(x)
                start = self.below(x.array.shape[axis])
                other = self.sliced(other, axis, start, start + 1, 1)
            return other
        kept = x.array.shape[self.below(x.array.ndim + 1) * self.below(2) :]
        return self.fresh([size if self.below(4) else 1 for size in kept], dtype or x.array.dtype)

    def call(self, name, *arguments):
        self.log.append(f"{name}{arguments}")

        def plain(value):
            if isinstance(value, list):
                return [plain(item) for item in value]
            return value.tensor if isinstance(value, Pair) else value

        return getattr(self.ctx, name)(*map(plain, arguments))

    def view(self, name, x, array, *arguments):
        return Pair(self.call(name, x, *arguments), array)

    def result(self, tensor, exact, dtype, scale=None):
        found, exact = tensor.numpy(), np.asarray(exact)
        assert found.dtype == dtype
        check_values(found, exact, size_of(exact) if scale is None else scale)
        return self.mirrored(tensor, found)

    def written(self, x, exact, scale=0):
        found = x.tensor.numpy()
        check_values(found, np.broadcast_to(exact, found.shape), scale)
        x.array[...] = found

    # Views.

    def sliced(self, x, axis, start, stop, step):
        index = (slice(None),) * (axis % x.array.ndim) + (slice(start, stop, step),)
        return self.view("slice", x, x.array[index], axis, start, stop, step)

    def slice(self, x):
        axis, step = self.any_axis(x), self.pick([1, 1, 2, 3, -1, -1, -2, -5])
        size = x.array.shape[axis]
        ends = [-(2**63), 2**63 - 1][:: 1 if step > 0 else -1]
        start, stop = (
            self.between(-size - 1, size + 1) if self.below(3) == 0 else end for end in ends
        )
        return self.sliced(x, axis, start, stop, step)

    def select(self, x):
        size = x.array.shape[axis := self.any_axis(x)]
        require(size > 0)
        index = self.between(-size, size - 1)
        return self.view("select", x, np.moveaxis(x.array, axis, 0)[index, ...], axis, index)

    def flip(self, x):
        axes = self.some_axes(x)
        return self.view("flip", x, np.flip(x.array, axes) if axes else x.array, axes)

    def permute(self, x):
        axes = self.rng.permutation(x.array.ndim).tolist()
        return self.view("permute", x, x.array.transpose(axes), axes)

    def unsqueeze(self, x):
        require(x.array.ndim < lib.RUSH_MAX_RANK)
        axis = self.between(-x.array.ndim - 1, x.array.ndim)
        return self.view("unsqueeze", x, np.expand_dims(x.array, axis), axis)

    def squeeze(self, x):
        return self.view("squeeze", x, x.array.squeeze(), 0, None)

    def broadcast(self, x):
        shape = [
            self.pick(SIZES[:14]) if size == 1 and self.below(2) else size for size in x.array.shape
        ]
        shape = [self.pick(SIZES[:14])] * (len(shape) < lib.RUSH_MAX_RANK) * self.below(2) + shape
        require(math.prod(max(size, 1) for size in shape) <= 4 * self.most_elements)
        return self.view("broadcast_to", x, np.broadcast_to(x.array, shape), shape)

    def diagonal(self, x):
        require(x.array.ndim > 1)
        arguments = self.between(-2, 2), *self.rng.permutation(x.array.ndim)[:2].tolist()
        array = x.array.diagonal(*arguments)
        array.flags.writeable = x.array.flags.writeable
        return self.view("diagonal", x, array, *arguments)

    def reshape(self, x):
        shape = [1]
        for size in x.array.shape:
            first = self.pick([d for d in range(1, 9) if size % d == 0])
            for factor in (first, size // first):
                if self.below(2) and len(shape) < 6:
                    shape.append(1)
                shape[-1] *= factor
        return self.view("reshape", x, x.array.reshape(shape), shape)

    # New tensors.

    def contiguous(self, x):
        return self.result(self.call("contiguous", x), wide(x.array), x.array.dtype, 0)

    def concatenate(self, x):
        require(x.array.size <= self.most_elements)
        axis, parts = self.any_axis(x), [x, self.flip(x)]
        exact = np.concatenate([wide(part.array) for part in parts], axis)
        return self.result(self.call("concatenate", parts, axis), exact, x.array.dtype, 0)

    def cast(self, x):
        dtype, exact = np.dtype(self.pick(self.types)), wide(x.array)
        require(x.array.dtype in self.computing_types and dtype in self.computing_types)
        require(exact.dtype.kind != "c" or dtype.kind in "cb")
        if dtype.kind in "iu" and not is_exact(exact.dtype):
            exact = np.maximum(np.trunc(exact), np.iinfo(dtype).min)
        elif not is_exact(dtype) and is_exact(exact.dtype):
            exact = exact.astype(np.float64)
        return self.result(self.call("cast", x, dtype), exact, dtype)

    def unary(self, x):
        reference, types = UNARY[name := self.pick(list(UNARY))]
        self.computes(x, types)
        return self.result(self.call(name, x), reference(wide(x.array)), reference(x.array).dtype)

    def binary(self, x):
        reference, types = BINARY[name := self.pick(list(BINARY))]
        self.computes(x, types)
        a, b = [x, self.partner(x)][:: self.pick([1, -1])]
        exact = np.asarray(reference(wide(a.array), wide(b.array)))
        dtype = exact.dtype if is_exact(exact.dtype) else x.array.dtype
        return self.result(self.call(name, a, b), exact, dtype)

    def where(self, x):
        self.computes(x, COMPUTE)
        condition, other = self.partner(x, np.bool_), self.partner(x)
        exact = np.where(condition.array, wide(x.array), wide(other.array))
        return self.result(self.call("where", condition, x, other), exact, x.array.dtype, 0)

    def reduce(self, x):
        reference, types = REDUCTIONS[name := self.pick(list(REDUCTIONS))]
        self.computes(x, types)
        axes, keep = self.some_axes(x), self.below(2)
        chosen = [axis % x.array.ndim for axis in axes]
        require(name in ("sum", "any") or all(x.array.shape[axis] for axis in chosen))
        dtype = {"sum": summed_type(x.array.dtype), "argmin": np.int64, "any": np.bool_}
        exact = flattened(reference)(wide(x.array), chosen)
        scale = flattened(reference if name in ("sum", "mean") else np.any)(
            size_of(x.array), chosen
        )
        scale = scale * (name in ("sum", "mean"))
        if keep:
            exact, scale = np.expand_dims(exact, chosen), np.expand_dims(scale, chosen)
        return self.result(
            self.call(name, x, axes, keep), exact, dtype.get(name, x.array.dtype), scale
        )

    def cumsum(self, x):
        self.computes(x, COMPUTE)
        axis = self.any_axis(x)
        exact, scale = wide(x.array).cumsum(axis), size_of(x.array).cumsum(axis)
        return self.result(self.call("cumsum", x, axis), exact, summed_type(x.array.dtype), scale)

    def sort(self, x):
        self.computes(x, [np.bool_, *ORDERED])
        arguments = self.any_axis(x), self.below(2)
        self.result(
            self.call("argsort", x, *arguments), stable_order(x.array, *arguments), np.int64
        )
        exact = wide(sorted_along(x.array, *arguments))
        return self.result(self.call("sort", x, *arguments), exact, x.array.dtype, 0)

    def indices_for(self, x, axis, shape):
        size = x.array.shape[axis]
        require(size > 0)
        return self.fresh(shape, self.pick([np.int32, np.int64]), -size, size - 1)

    def indices_along(self, x, axis):
        shape = [size if self.below(3) else 1 for size in x.array.shape]
        shape[axis] = self.pick(SIZES[:16])
        return self.indices_for(x, axis, shape)

    def gather(self, x):
        indices = self.indices_along(x, axis := self.any_axis(x))
        exact = np.take_along_axis(wide(x.array), indices.array, axis)
        return self.result(self.call("gather", x, indices, axis), exact, x.array.dtype, 0)

    def index_select(self, x):
        axis, shape = self.any_axis(x), [self.pick(SIZES[:10]) for _ in range(self.below(3))]
        require(x.array.ndim < lib.RUSH_MAX_RANK and x.array.size <= self.most_elements)
        indices = self.indices_for(x, axis, shape)
        exact = np.take(wide(x.array), indices.array, axis)
        return self.result(self.call("index_select", x, indices, axis), exact, x.array.dtype, 0)

    def transposed(self, x):
        return self.view("transpose", x, x.array.swapaxes(-1, -2), -1, -2)

    def matmul(self, x):
        self.computes(x, NUMBER)
        require(x.array.ndim > 0)
        batch = [size if self.below(2) else 1 for size in x.array.shape[:-2]][self.below(3) :]
        shape = self.pick(
            [[x.array.shape[-1]], *[[*batch, x.array.shape[-1], self.pick(SIZES)]] * 3]
        )
        is_gram = x.array.ndim > 1 and self.below(3) == 0
        other = self.transposed(self.flip(x)) if is_gram else self.fresh(shape, x.array.dtype)
        require(math.prod(x.array.shape[:-1]) * other.array.shape[-1] <= 4 * self.most_elements)
        exact, scale = wide(x.array) @ wide(other.array), size_of(x.array) @ size_of(other.array)
        return self.result(self.call("matmul", x, other), exact, x.array.dtype, scale)

    # Writes.

    def destination_and_source(self, x):
        require(x.array.flags.writeable)
        if x.array.ndim == 0 or self.below(3):
            return x, self.partner(x)
        axis, shift = self.any_axis(x), self.between(1, 3)
        parts = [self.sliced(x, axis, *ends, 1) for ends in [(shift, 2**62), (0, -shift)]]
        return parts[:: self.pick([1, -1])]

    def fill(self, x):
        if x.array.flags.writeable:
            self.call("fill", x, value := self.below(2))
            return self.written(x, np.asarray(value))
        try:
            # A reshaped copy is writable, but one of no elements may be a view instead.
            require(x.array.size > 0)
            self.call("fill", x, 0)
        except RushError as error:
            assert error.status == "READ_ONLY"
        else:
            raise AssertionError("a broadcast view was written to")

    def copy(self, x):
        destination, source = self.destination_and_source(x)
        exact = wide(source.array)
        self.call("copy", destination, source)
        self.written(destination, exact)

    def axpy(self, x):
        self.computes(x, NUMBER)
        y, term = self.destination_and_source(x)
        exact = wide(y.array) + 2 * wide(term.array)
        scale = size_of(y.array) + 2 * size_of(term.array)
        self.call("axpy", y, term, 2)
        self.written(y, exact, scale)

    def formula(self, x):
        self.computes(x, FLOAT + COMPLEX)
        a, b = self.destination_and_source(x)
        exact = wide(a.array) * wide(b.array) - wide(b.array)
        scale = size_of(a.array) * size_of(b.array) + size_of(b.array)
        self.log.append(f"a = a * b - b{a, b}")
        Formula(self.ctx, "a = a * b - b", "a, b", None, "a")(
            self.ctx, a.tensor, b.tensor, into=[a.tensor]
        )
        self.written(a, exact, scale)

    def gemm(self, x):
        self.computes(x, NUMBER)
        require(x.array.flags.writeable and x.array.ndim > 1)
        a, (m, n), beta = self.flip(x), x.array.shape[-2:], self.below(2)
        b = self.transposed(x) if m == n and self.below(2) else self.fresh([n, n], x.array.dtype)
        exact = wide(a.array) @ wide(b.array) + beta * wide(x.array)
        scale = size_of(a.array) @ size_of(b.array) + size_of(x.array)
        self.call("gemm", x, a, b, 1, beta, 0, 0)
        self.written(x, exact, scale)

    def scatter_add(self, x):
        self.computes(x, NUMBER)
        require(x.array.flags.writeable)
        axis = self.any_axis(x)
        if self.below(2):
            indices, source = self.indices_for(x, axis, x.array.shape), self.partner(x)
        else:
            source = self.partner(indices := self.indices_along(x, axis), x.array.dtype)
        exact = scattered(wide(x.array), indices.array, wide(source.array), axis)
        scale = scattered(size_of(x.array), indices.array, size_of(source.array), axis)
        self.call("scatter_add", x, indices, source, axis)
        self.written(x, exact, scale)

    VIEWS = (slice, slice, select, flip, permute, unsqueeze, squeeze, broadcast, diagonal, reshape)
    RESULTS = (contiguous, concatenate, cast, cast, unary, binary, binary, where, reduce, reduce)
    RESULTS += (cumsum, sort, gather, index_select, matmul, matmul)
    WRITES = (fill, copy, copy, axpy, formula, gemm, scatter_add)

    def advance(self):
        """Takes a step, checks every tensor of the chain, and gives the step's name."""
        while True:
            step = self.pick(self.pick([self.VIEWS, self.VIEWS, self.RESULTS, self.WRITES]))
            try:
                made = step(self, self.pairs[-1] if self.below(3) else self.pick(self.pairs))
                break
            except NotApplicable:
                continue
        if made:
            self.pairs.append(made)
        for pair in self.pairs[-1:] if step in self.VIEWS else self.pairs:
            found = pair.tensor.numpy()
            assert found.shape == pair.array.shape and found.tobytes() == pair.array.tobytes(), pair
        self.pairs = [pair for pair in self.pairs if (size_of(pair.array) <= LARGEST).all()][-5:]
        self.pairs = self.pairs or [self.fresh(self.any_shape(), self.pick(self.types))]
        return step.__name__
