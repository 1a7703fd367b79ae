"""What the public modules share. Each holds only its API, imported from private ones."""

import inspect
from typing import Any


def publish(namespace: dict[str, Any]) -> None:
    """Lists a module's names in `__all__`, and makes it their home, so that pickles and tracebacks
    name no private module."""
    home = namespace["__name__"]
    namespace["__all__"] = sorted(name for name in namespace if not name.startswith("_"))
    for value in (namespace[name] for name in namespace["__all__"]):
        if not (inspect.isclass(value) or inspect.isfunction(value)):
            continue
        # What two modules export is at home in the package itself.
        if value.__module__.startswith("rushlight._") or home == "rushlight":
            value.__module__ = home
