"""The Python and Lua interfaces, one fact a line. Running this rewrites their baselines."""

import enum
import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator
from typing import Any

from baselines import write
from capi import BUILD
from lua import FOLDER, run_lua


def signature(function: Any) -> str:
    """Without annotations, whose text differs between versions of Python."""
    given = inspect.signature(function)
    bare = [each.replace(annotation=each.empty) for each in given.parameters.values()]
    return str(inspect.Signature(bare))


def members(path: str, kind: type) -> Iterator[str]:
    bases = [base.__name__ for base in kind.__mro__[1:-1] if base.__module__ != "rushlight._native"]
    yield f"class {path}({', '.join(name for name in bases if not name.startswith('_'))})"
    if issubclass(kind, tuple):
        yield f"tuple {path} = {', '.join(vars(kind)['_fields'])}"
        return
    found: dict[str, Any] = {}
    for base in reversed(kind.__mro__):
        if base.__module__.startswith("rushlight"):
            found |= dict.fromkeys(inspect.get_annotations(base)) | vars(base)
    for name, member in found.items():
        function = inspect.unwrap(getattr(member, "__func__", member))
        # The interpreter adds methods of its own, which differ between its versions.
        ours = inspect.isfunction(function) and "rushlight" in function.__code__.co_filename
        if ours and (name.endswith("__") or not name.startswith("_")):
            yield f"def {path}.{name}{signature(function)}"
        elif not name.startswith("_") and not isinstance(member, enum.Enum):
            yield f"attribute {path}.{name}"
    if issubclass(kind, enum.Enum):
        yield from (f"value {path}.{each.name} = {each.value}" for each in kind)


def python_interface() -> list[str]:
    sys.path.insert(0, str(BUILD / "python"))
    package = importlib.import_module("rushlight")
    inner = [each.name for each in pkgutil.iter_modules(package.__path__) if each.name[0] != "_"]
    lines = []
    for module in [package, *(importlib.import_module(f"rushlight.{name}") for name in inner)]:
        for name, value in vars(module).items():
            path = f"{module.__name__}.{name}"
            if name.startswith("_"):
                continue
            assert name in module.__all__, path
            if inspect.isclass(value):
                lines += members(path, value)
            elif inspect.isfunction(value):
                lines.append(f"def {path}{signature(value)}")
            else:
                lines.append(f"module {path}" if inspect.ismodule(value) else f"value {path}")
    return sorted(lines, key=lambda line: line.split(" ", 1)[1])


# A function that is written by hand tells its arguments when it is given too many, or a bad option.
LUA_PROBE = """
local rl, unpack = require "rushlight", table.unpack or unpack
local function describe(path, f)
  if type(f) ~= "function" then return print(path) end
  local many = {}
  for i = 1, 40 do many[i] = true end
  local _, reason = pcall(f, unpack(many))
  local count, rest = reason:match "the function takes at most (%d+) arguments(.*)"
  if count and rest ~= "" then
    many[count + 1] = {["?"] = true}
    rest = select(2, pcall(f, unpack(many, 1, count + 1))):match "only:(.*) "
  end
  print(count and ("%s(%s arguments)"):format(path, count) or path .. "()")
  for option in (rest or ""):gmatch "%S+" do print(path .. " option " .. option) end
end
for name, value in pairs(rl) do describe("rl." .. name, value) end
for name in pairs(rl.memory_query()) do print("rl.memory_query gives " .. name) end
for _, object in ipairs {rl.zeros(1), rl.device(), rl.generator(0), rl.svd_accumulator(1),
                         rl.formula("out = x", "x")} do
  local class = getmetatable(object):match "%w+$"
  for name in pairs(debug.getregistry()[getmetatable(object) .. ".methods"]) do
    print(class .. ":" .. name)
  end
  for name in pairs(debug.getmetatable(object)) do
    if name ~= "__name" then print(class .. " " .. name) end
  end
end
"""


def generated_lua() -> Iterator[str]:
    text = " ".join((FOLDER / "src/operations.inc").read_text().split())
    tables = {
        name: [[word.strip(' "') for word in row.split(", ")] for row in rows]
        for name, body in re.findall(r"(\w+)\[\] = \{(.*?)\};", text)
        for rows in [re.findall(r'\{ ?(".*?)\}', re.sub(r"\([^()]*\)", "", body))]
    }
    for name, _, _, parameters, binary, _ in tables["operations"]:
        accumulator = name.startswith("svd_accumulator_")
        path = name.replace("svd_accumulator_", "SvdAccumulator:") if accumulator else f"rl.{name}"
        positional, results = [], []
        for label, kind, _, traits, _, default, choices in tables[parameters]:
            kind = kind.lower() + " from 1" * ("INDICES" in traits)
            kind += " included" * ("INCLUSIVE" in traits)
            yield from (f"{path} {label} may be {row[0]}" for row in tables.get(choices, []))
            if kind.startswith("result"):
                results.append(kind if "ALWAYS" in traits else f"{label}: {kind} = {default}")
            elif "NAMED" not in traits:
                positional.append(f"{label}: {kind} = {default}" if "OPTIONAL" in traits else kind)
            elif label:
                yield f"{path} option {label}: {kind} = {default}"
        yield f"{path}({', '.join(positional)}) -> ({', '.join(results)})"
        if binary != "0":
            yield f"{path} takes a number for a tensor"


def lua_interface(lua: str = "lua5.4") -> list[str]:
    lines = [*run_lua(lua, "-e", LUA_PROBE).splitlines(), *generated_lua()]
    for kind, source in ("Tensor", "tensor.c"), ("SvdAccumulator", "accumulator.c"):
        fields = re.findall(r'strcmp\(name, "(\w+)"\)', (FOLDER / "src" / source).read_text())
        lines += [f"{kind}.{field}" for field in fields]
    return sorted(lines)


if __name__ == "__main__":
    for file, lines in ("python.txt", python_interface()), ("lua.txt", lua_interface()):
        write(lines, file)
