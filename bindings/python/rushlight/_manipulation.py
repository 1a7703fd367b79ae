"""Changing shapes, joining tensors, and taking elements. Functions that return a view say so."""

from collections.abc import Sequence
from typing import Any, Literal

from . import _native
from ._arguments import Axes, Sizes, as_axes, as_tuple, choose
from ._errors import ShapeError
from ._tensor import Tensor

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "diagonal",
    "expand_dims",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "pad",
    "permute_dims",
    "reshape",
    "roll",
    "scatter_add",
    "squeeze",
    "stack",
    "swapaxes",
    "take",
    "take_along_axis",
    "tile",
    "tril",
    "triu",
    "unstack",
]

_PAD_MODES = {
    "constant": _native.PAD_CONSTANT,
    "edge": _native.PAD_EDGE,
    "reflect": _native.PAD_REFLECT,
    "symmetric": _native.PAD_SYMMETRIC,
    "wrap": _native.PAD_WRAP,
}


def _from_start(axes: Sizes, rank: int) -> list[int]:
    if not all(-rank <= axis < rank for axis in as_tuple(axes)):
        raise ShapeError(f"axis {axes} is out of range for {rank} dimensions")
    return [axis % rank for axis in as_tuple(axes)]


def _distinct(axes: Sizes, rank: int) -> list[int]:
    found = _from_start(axes, rank)
    if len(set(found)) < len(found):
        raise ShapeError(f"an axis is given twice in {axes}")
    return found


def reshape(x: Tensor, /, shape: Sizes, *, copy: bool | None = None) -> Tensor:
    """A view in a new shape, or a copy if the strides forbid one. One size may be -1."""
    if copy is None:
        return _native.reshape(x, as_tuple(shape))
    return _native.view(_native.contiguous(x) if copy else x, as_tuple(shape))


def permute_dims(x: Tensor, /, axes: Sequence[int]) -> Tensor:
    """A view whose axis i is axis axes[i] of `x`."""
    return _native.permute(x, axes)


def swapaxes(x: Tensor, axis1: int, axis2: int, /) -> Tensor:
    """A view with two axes exchanged."""
    return _native.transpose(x, axis1, axis2)


def matrix_transpose(x: Tensor, /) -> Tensor:
    """A view with each matrix transposed."""
    return _native.transpose(x, -2, -1)


def moveaxis(x: Tensor, source: Sizes, destination: Sizes, /) -> Tensor:
    """A view with some axes in new positions, and the others in their old order."""
    moved = _distinct(source, x.ndim)
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for position, axis in sorted(zip(_distinct(destination, x.ndim), moved, strict=True)):
        order.insert(position, axis)
    return _native.permute(x, order)


def expand_dims(x: Tensor, /, axis: Sizes = 0) -> Tensor:
    """A view with new axes of size 1, at these positions of the result."""
    for position in sorted(_distinct(axis, x.ndim + len(as_tuple(axis)))):
        x = _native.unsqueeze(x, position)
    return x


def squeeze(x: Tensor, /, axis: Axes = None) -> Tensor:
    """A view without these axes of size 1, or without all of them."""
    return _native.squeeze(x, as_axes(axis))


def flip(x: Tensor, /, *, axis: Axes = None) -> Tensor:
    """A view with these axes reversed, or all of them."""
    return _native.flip(x, as_axes(axis))


def diagonal(x: Tensor, /, *, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Tensor:
    """A view of a diagonal of two axes, as the last axis."""
    return _native.diagonal(x, offset, axis1, axis2)


def broadcast_to(x: Tensor, /, shape: Sizes) -> Tensor:
    """A read-only view of `x` repeated to `shape`."""
    return _native.broadcast_to(x, as_tuple(shape))


def broadcast_shapes(*shapes: Sequence[int]) -> tuple[int, ...]:
    """The shape to which all of these broadcast."""
    result = []
    for axis in range(-max(map(len, shapes), default=0), 0):
        sizes = {shape[axis] for shape in shapes if len(shape) >= -axis} - {1}
        if len(sizes) > 1:
            raise ShapeError(f"shapes {', '.join(map(str, shapes))} do not broadcast")
        result.append(sizes.pop() if sizes else 1)
    return tuple(result)


def broadcast_arrays(*arrays: Tensor) -> tuple[Tensor, ...]:
    """Read-only views of one shape."""
    shape = broadcast_shapes(*(x.shape for x in arrays))
    return tuple(broadcast_to(x, shape) for x in arrays)


def concat(arrays: Sequence[Tensor], /, *, axis: int | None = 0) -> Tensor:
    """Joins tensors along an axis, or flattened if it is None."""
    return _native.concatenate(
        [reshape(x, x.size) for x in arrays] if axis is None else arrays, axis or 0
    )


def stack(arrays: Sequence[Tensor], /, *, axis: int = 0) -> Tensor:
    """Joins tensors of one shape along a new axis."""
    return _native.stack(arrays, axis)


def unstack(x: Tensor, /, *, axis: int = 0) -> tuple[Tensor, ...]:
    """A view of each position along `axis`."""
    return tuple(_native.select(x, axis, index) for index in range(x.shape[axis]))


def roll(x: Tensor, /, shift: Sizes, *, axis: Axes = None) -> Tensor:
    """Shifts elements along axes, or in row-major order, wrapping at the end."""
    if axis is None:
        return reshape(roll(reshape(x, x.size), shift, axis=0), x.shape)
    axes, shifts = _from_start(axis, x.ndim), as_tuple(shift)
    for along, by in zip(axes, shifts * len(axes) if len(shifts) == 1 else shifts, strict=True):
        size = x.shape[along]
        cut = -by % (size or 1)
        x = concat(
            [_native.slice(x, along, cut, size, 1), _native.slice(x, along, 0, cut, 1)], axis=along
        )
    return x


def tile(x: Tensor, repetitions: Sizes, /) -> Tensor:
    """Repeats the whole of `x` along each of the last axes."""
    counts = as_tuple(repetitions)
    x = _native.contiguous(expand_dims(x, range(len(counts) - x.ndim)))
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        before, size, after = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
        spread = broadcast_to(expand_dims(x, axis), (*before, count, size, *after))
        x = reshape(spread, (*before, count * size, *after), copy=True)
    return x


def pad(
    x: Tensor,
    /,
    pad_width: int | Sequence[int] | Sequence[Sequence[int]],
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: complex | None = None,
) -> Tensor:
    """Lengthens each axis by one width, by (before, after), or by such a pair of its own."""
    entries: list[Any] = list(pad_width) if isinstance(pad_width, Sequence) else [pad_width]
    pairs: list[Any] = (
        entries if all(isinstance(entry, Sequence) for entry in entries) else [entries]
    )
    sides = [as_tuple(pair) for pair in pairs]
    # PyTorch's flat list, which starts from the last axis, must not pass.
    if len(sides) not in (1, x.ndim) or any(len(pair) not in (1, 2) for pair in sides):
        raise ShapeError(f"pad_width {pad_width} does not fit shape {x.shape}")
    widths = [width for pair in sides for width in (pair[0], pair[-1])]
    widths *= x.ndim if len(sides) == 1 else 1
    return _native.pad(x, widths, choose("mode", mode, _PAD_MODES), constant_values)


def tril(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros above diagonal `k`."""
    return _native.tril(x, k)


def triu(x: Tensor, /, *, k: int = 0) -> Tensor:
    """Each matrix with zeros below diagonal `k`."""
    return _native.triu(x, k)


def take(x: Tensor, indices: Tensor, /, *, axis: int | None = None) -> Tensor:
    """The elements at `indices` along `axis`, or in row-major order."""
    return _native.index_select(reshape(x, x.size) if axis is None else x, indices, axis or 0)


def take_along_axis(x: Tensor, indices: Tensor, /, *, axis: int = -1) -> Tensor:
    """For axis 1 of two, out[i, j] = x[i, indices[i, j]]."""
    return _native.gather(x, indices, axis)


def scatter_add(x: Tensor, indices: Tensor, values: Tensor, /, *, axis: int = -1) -> None:
    """For axis 1 of two, x[i, indices[i, j]] += values[i, j]. Each repeat of an index adds."""
    _native.scatter_add(x, indices, values, axis)
