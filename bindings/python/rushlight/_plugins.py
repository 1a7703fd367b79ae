"""Plugins."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _native
from ._autograd import context_of
from ._context import Device, context
from ._files import Path
from ._tensor import Tensor

__all__ = ["Plugin", "PluginOperation"]


class PluginOperation:
    """One of a plugin's operations. Call it with its tensors, and then its numbers."""

    name: str
    input_count: int
    parameter_count: int
    output_count: int

    def __init__(self, plugin: _native.Handle, found: "_native.PluginOperation") -> None:
        self._plugin, self.name = plugin, str(found["name"])
        self.input_count = found["input_count"]
        self.parameter_count = found["parameter_count"]
        self.output_count = found["output_count"]

    def __call__(self, *arguments: Any, device: Device | None = None) -> Any:
        """The output, or a tuple of several. `device` is for an operation with no inputs."""
        if len(arguments) != self.input_count + self.parameter_count:
            raise TypeError(
                f"{self.name} takes {self.input_count} tensors and {self.parameter_count} numbers"
            )
        inputs: tuple[Tensor, ...] = arguments[: self.input_count]
        if inputs and device is not None:
            raise TypeError(f"{self.name} runs where its tensors are, and takes no device")
        ctx, numbers = context_of(inputs, device), arguments[self.input_count :]
        results = _native.plugin_call(
            ctx, self._plugin, self.name, inputs, numbers, self.output_count
        )
        return results[0] if len(results) == 1 else results


class Plugin(Mapping[str, PluginOperation]):
    """The operations of the shared library at `path`, by name or as attributes.

    An operation that shares its name with a method of a mapping, such as `get`, is reached by name.
    It is native code with the rights of the process: load only what you trust.
    """

    def __init__(self, path: Path, /) -> None:
        self._plugin = _native.plugin_load(context(), os.fsencode(path))

    def __len__(self) -> int:
        return _native.plugin_operation_count(self._plugin)

    def __iter__(self) -> Iterator[str]:
        return (str(_native.plugin_operation_at(self._plugin, i)["name"]) for i in range(len(self)))

    def __getitem__(self, name: str) -> PluginOperation:
        if found := _native.plugin_find(self._plugin, name):
            return PluginOperation(self._plugin, found)
        raise KeyError(name)

    def __getattr__(self, name: str) -> PluginOperation:
        if name != "_plugin" and name in self:
            return self[name]
        raise AttributeError(f"the plugin has no operation {name!r}")
