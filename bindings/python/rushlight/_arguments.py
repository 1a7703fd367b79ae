"""Reading the kinds of argument that many functions share."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ._errors import ArgumentError

Sizes = int | Sequence[int]
Axes = int | Sequence[int] | None
Choice = TypeVar("Choice")


def as_tuple(sizes: Sizes) -> tuple[int, ...]:
    if isinstance(sizes, Sequence):
        return tuple(sizes)
    given: Any = sizes
    return tuple(given.tolist()) if getattr(given, "ndim", 0) else (operator.index(given),)


def as_axes(axes: Axes) -> tuple[int, ...] | None:
    return None if axes is None else as_tuple(axes)


def choose(name: str, given: object, choices: Mapping[Any, Choice]) -> Choice:
    if given not in choices:
        raise ArgumentError(f"{name} is {given!r}, not one of {', '.join(map(repr, choices))}")
    return choices[given]


def positive(name: str, value: int | None) -> int:
    """For where C takes 0 to mean the default, which in Python is None."""
    if value is not None and value < 1:
        raise ArgumentError(f"{name} is {value}, but must be at least 1")
    return value or 0


def text_of(write: Callable[[bytearray], int]) -> str:
    """Calls a function that behaves like snprintf, until it has had room."""
    room = bytearray(4096)
    while (length := write(room)) >= len(room):
        room = bytearray(length + 1)
    return room[:length].decode(errors="replace")
