"""Formula kernels."""

from collections.abc import Sequence
from typing import Any

from . import _native
from ._context import context
from ._tensor import Operand, Tensor

__all__ = ["Formula"]

Names = str | Sequence[str]


def _joined(names: Names) -> str:
    return names if isinstance(names, str) else ", ".join(names)


class Formula:
    """An elementwise computation that runs in one pass over memory, on either device.

    `inputs`, `parameters` and `outputs` are lists of names, or names with commas between:

        scaled = Formula("s = sigmoid(z); out = k * (1 - s) * s", "z", parameters="k")
        scaled(z, k=2.0)
    """

    def __init__(
        self, text: str, /, inputs: Names, *, parameters: Names = "", outputs: Names = "out"
    ) -> None:
        self.__setstate__((text, _joined(inputs), _joined(parameters), _joined(outputs)))

    def __getstate__(self) -> tuple[str, str, str, str]:
        return self._definition

    def __setstate__(self, definition: tuple[str, str, str, str]) -> None:
        self._definition = text, inputs, parameters, outputs = definition
        self._formula = _native.formula_new(context(), text, inputs, parameters or None, outputs)
        self._names = [entry.split()[-1] for entry in parameters.split(",") if entry.strip()]

    def __repr__(self) -> str:
        return "Formula({!r}, {!r}, parameters={!r}, outputs={!r})".format(*self._definition)

    def _split(self, arguments: Sequence[Any], named: dict[str, complex]) -> tuple[Any, Any]:
        count = _native.formula_input_count(self._formula)
        inputs, numbers = arguments[:count], arguments[count:]
        rest = self._names[len(numbers) :]
        if len(arguments) + len(named) != count + len(self._names) or set(named) != set(rest):
            raise TypeError(f"the formula takes {count} tensors, then the numbers {self._names}")
        return inputs, [*numbers, *(named[name] for name in rest)]

    def __call__(self, /, *arguments: Operand, **parameters: complex) -> Any:
        """The output, or a tuple of several. Parameters follow the tensors, or go by name."""
        inputs, numbers = self._split(arguments, parameters)
        count = _native.formula_output_count(self._formula)
        results = _native.formula_apply(self._formula, inputs, numbers, count)
        return results[0] if count == 1 else results

    def into(
        self, destinations: Tensor | Sequence[Tensor], /, *arguments: Operand, **parameters: complex
    ) -> None:
        """Writes the outputs into existing tensors, which may be inputs too."""
        inputs, numbers = self._split(arguments, parameters)
        written = (destinations,) if isinstance(destinations, Tensor) else destinations
        _native.formula_apply_into(self._formula, inputs, numbers, written)
