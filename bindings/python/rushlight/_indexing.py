"""x[key] and x[key] = value, by NumPy's rules.

Integers, slices, None and ... make a view, but a single element that integers alone name is copied.
The axes that have tensors for indices are brought to the front of the view and merged, so that one
vector of positions picks from them all.
"""

import math
import operator
from typing import Any, NamedTuple, SupportsIndex

from . import _native
from ._creation import arange, asarray
from ._dtypes import FLOATING, SIGNED, UNSIGNED, DType
from ._errors import ShapeError
from ._manipulation import broadcast_shapes, broadcast_to, concat, moveaxis, reshape, take
from ._mathematics import where
from ._operands import like
from ._reductions import argsort, nonzero
from ._tensor import Tensor, before_writing

_FAR = 2**63 - 1


class _Selection(NamedTuple):
    view: Tensor
    indices: dict[int, Tensor]  # By axis of the view.
    position: int  # Of the axes that the indices become, in the result.


def _entries(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _read_entry(x: Tensor, entry: Any) -> Any:
    if entry is None or entry is ... or type(entry) in (int, slice):
        return entry
    if (
        isinstance(entry, SupportsIndex)
        and not isinstance(entry, bool)
        and not hasattr(entry, "__len__")
    ):
        return operator.index(entry)
    try:
        index = entry if isinstance(entry, Tensor) else asarray(entry, device=x.device)
    except TypeError:
        raise IndexError(f"a {type(entry).__name__} is not an index") from None
    if index.dtype in (DType.bool, DType.int64):
        return index
    if index.dtype in SIGNED + UNSIGNED or (index.size == 0 and isinstance(entry, list | tuple)):
        return _native.cast(index, DType.int64)
    raise IndexError(f"indices must be integers or bool, not {index.dtype.name}")


def _axes_used(entry: Any) -> int:
    if isinstance(entry, Tensor) and entry.dtype is DType.bool:
        return entry.ndim
    return entry is not None and entry is not ...


def _select(x: Tensor, key: Any) -> _Selection:
    entries = [_read_entry(x, entry) for entry in _entries(key)]
    spare = x.ndim - sum(map(_axes_used, entries))
    if spare < 0:
        raise IndexError(f"too many indices for shape {x.shape}")
    if sum(entry is ... for entry in entries) > 1:
        raise IndexError("an index can hold only one ...")
    axis = 0
    indices: dict[int, Tensor] = {}
    for entry in entries:
        if isinstance(entry, int):
            x = _native.select(x, axis, max(-_FAR, min(entry, _FAR)))
        elif entry is ...:
            axis += spare
        elif entry is None:
            x, axis = _native.unsqueeze(x, axis), axis + 1
        elif isinstance(entry, slice):
            start, stop, step = entry.indices(x.shape[axis])
            # Python's -1 is before the first element, and C's is the last.
            start, stop = (-_FAR if end < 0 else end for end in (start, stop))
            x, axis = _native.slice(x, axis, start, stop, max(-_FAR, min(step, _FAR))), axis + 1
        elif entry.dtype is DType.bool:
            if entry.ndim == 0:
                x, entry = _native.unsqueeze(x, axis), reshape(entry, 1)
            if entry.shape != (sizes := x.shape[axis : axis + entry.ndim]):
                raise IndexError(f"a mask of shape {entry.shape} does not fit sizes {sizes}")
            indices |= dict(enumerate(nonzero(entry), axis))
            axis += entry.ndim
        else:
            indices[axis], axis = entry, axis + 1
    if not indices:
        return _Selection(x, {}, 0)
    picking = [i for i, entry in enumerate(entries) if isinstance(entry, int | Tensor)]
    adjacent = picking[-1] - picking[0] == len(picking) - 1
    return _Selection(x, indices, min(indices) if adjacent else 0)


def _merged(selection: _Selection) -> tuple[Tensor, Tensor, Tensor]:
    """The view with its indexed axes first, the same with them merged, and positions in that."""
    view, indices, _ = selection
    try:
        broadcast_shapes(*(index.shape for index in indices.values()))
    except ShapeError as error:
        raise IndexError(f"the indices' {error}") from None
    positions = _native.zeros(view.device, DType.int64, ())
    for axis, index in indices.items():
        # Taking from a range checks each index, and counts negative ones from the end.
        size = view.shape[axis]
        positions = positions * size + take(arange(size, device=view.device), index)
    moved = moveaxis(view, list(indices), range(len(indices)))
    rows = reshape(moved, (math.prod(moved.shape[: len(indices)]), *moved.shape[len(indices) :]))
    return moved, rows, positions


def get_item(x: Tensor, key: Any) -> Tensor:
    if type(key) is int and x.ndim and abs(key) < _FAR:
        view = _native.select(x, 0, key)
        return view if view.ndim else view.copy()
    view, indices, position = selection = _select(x, key)
    if not indices:
        if not view.ndim and not any(entry is ... for entry in _entries(key)):
            return view.copy()
        return _native.view(x, x.shape) if view is x else view
    if list(indices) == [position]:
        return take(view, indices[position], axis=position)
    _, rows, positions = _merged(selection)
    count = positions.ndim
    return moveaxis(take(rows, positions, axis=0), range(count), range(position, position + count))


def _fitted(value: Tensor, shape: tuple[int, ...]) -> Tensor:
    while value.ndim > len(shape) and value.shape[0] == 1:
        value = value[0]
    return broadcast_to(value, shape)


def set_item(x: Tensor, key: Any, value: Any) -> None:
    is_number = isinstance(value, int | float | complex)
    if (
        is_number
        and isinstance(key, Tensor)
        and (key.dtype, key.shape) == (DType.bool, x.shape)
        and x.dtype in FLOATING
    ):
        return _native.copy(
            x, where(key, _native.full(x.device, x.dtype, (), value), before_writing(x))
        )
    view, indices, position = selection = _select(x, key)
    if is_number and not indices:
        return _native.fill(view, value)
    if is_number:
        value = _native.full(x.device, x.dtype, (), value)
    elif not isinstance(value, Tensor):
        value = asarray(value, dtype=x.dtype, device=x.device)
    if not indices:
        return _native.copy(view, _fitted(value, view.shape))

    moved, rows, positions = _merged(selection)
    size, *rest = rows.shape
    value = _fitted(value, (*rest[:position], *positions.shape, *rest[position:]))
    value = moveaxis(value, range(position, position + positions.ndim), range(positions.ndim))
    # C can only add at given positions. So each row is taken afresh: from the last value that is
    # aimed at it, or else from itself.
    order = argsort(reshape(positions, positions.size))
    targets = take(positions, order)
    is_last = targets != concat([targets, like(-1, targets)], axis=None)[1:]
    sources = arange(size, device=x.device)
    _native.scatter_add(sources, targets, where(is_last, size + order - targets, 0), 0)
    choices = concat([rows, reshape(value, (positions.size, *rest))])
    return _native.copy(moved, reshape(take(choices, sources, axis=0), moved.shape))
