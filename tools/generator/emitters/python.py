"""The Python extension's table of C functions, its type stub, and the elementwise functions.

bindings/python/src/native.h says what each kind of parameter is in Python.
"""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..model import Api, Function, Variable

FOLDER = "bindings/python"

# Written by hand in the extension, or of no use in Python.
LEFT_OUT = re.compile(
    r"rush_(\w+_release|scope_\w+|custom_\w+|context_(new|error)|tensor_(retain|shape|strides)"
    r"|wrap|plugin_register)$"
)
# These are given their context, which the others take from their tensors.
GIVEN_CONTEXT = re.compile(
    r"rush_(transfer|detach|tape_\w+|dict_\w+|plugin_\w+|svd_accumulator_\w+)$"
)

# By C type: the kind, and the type in Python.
VALUES = {
    "int32_t": ("I32", "int"),
    "uint32_t": ("U32", "int"),
    "int64_t": ("I64", "int"),
    "uint64_t": ("U64", "int"),
    "size_t": ("SIZE", "int"),
    "double": ("F64", "float"),
    "rush_dtype": ("DTYPE", "DType"),
    "const char *": ("TEXT", "str | bytes | None"),
    "const rush_tensor *": ("TENSOR", "_Tensor | None"),
    "rush_tensor *": ("TENSOR", "_Tensor | None"),
    "rush_context *": ("CONTEXT", "Context"),
    "const rush_context *": ("CONTEXT", "Context"),
    "const rush_scalar *": ("SCALAR", "complex | None"),
    "void *": ("ADDRESS", "int"),
    "rush_dlpack *": ("ADDRESS", "int"),
    "rush_dlpack_legacy *": ("ADDRESS", "int"),
}
LISTS = {
    "const int32_t *": ("I32", "int"),
    "const int64_t *": ("I64", "int"),
    "const rush_scalar *": ("NUMBER", "complex"),
    "const char *const *": ("TEXT", "str"),
    "const rush_tensor *const *": ("TENSOR", "_Tensor | None"),
    "rush_tensor *const *": ("TENSOR", "_Tensor | None"),
}
OUTPUTS = {
    "rush_tensor **": ("TENSOR", "_Tensor"),
    "rush_scalar *": ("NUMBER", "tuple[int, float, float]"),
    "size_t *": ("SIZE", "int"),
    "void **": ("ADDRESS", "int"),
    "rush_dlpack **": ("ADDRESS", "int"),
    "rush_dlpack_legacy **": ("ADDRESS", "int"),
}
# The member of `slot` that holds each kind, where it is not a pointer.
MEMBERS = {
    "I32": "i32",
    "U32": "u32",
    "I64": "i64",
    "U64": "u64",
    "SIZE": "size",
    "F64": "f64",
    "DTYPE": "i32",
    "STATUS": "i32",
}
HANDWRITTEN = """
class Context:
    _has_tape: bool
    def __new__(cls, device: str, threads: int, memory_limit: int, stream: int | None,
        allow_tf32: bool, disable_cache: bool, /) -> Self: ...
class Tensor:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def device(self) -> _Context: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
class Handle: ...
def configure(tensor: type[Tensor], make_error: Callable[[int, str], Exception], /) -> None: ...
def lock_contexts(contexts: Sequence[Context], /) -> None: ...
def unlock_contexts(contexts: Sequence[Context], /) -> None: ...
def address_of(view: memoryview, /) -> int: ...
def wrap(ctx: Context, dtype: int, shape: tuple[int, ...], strides: tuple[int, ...],
        address: int, read_only: bool, owner: object, /) -> _Tensor: ...
def make_capsule(address: int, versioned: bool, /) -> Any: ...
def take_capsule(capsule: object, /) -> tuple[int, bool]: ...
def custom_apply(ctx: Context, name: str, forward: Callable[..., object],
        backward: Callable[..., object] | None, inputs: tuple[_Tensor, ...], output_count: int,
        /) -> tuple[_Tensor, ...]: ...
"""


class Entry(NamedTuple):
    name: str
    role: str
    kind: str
    python: str
    detail: str = "NULL"


def short(name: str) -> str:
    return name[len("rush_") :]


def class_name(struct: str) -> str:
    return short(struct).title().replace("_", "")


def is_list(variable: Variable) -> bool:
    if variable.type == "const rush_scalar *":
        return variable.name == "parameters"
    return variable.type in LISTS or variable.type == "const rush_cuda_argument *"


def entries(api: Api, variables: Sequence[Variable]) -> Iterator[Entry]:
    """An entry with no kind is a variable that Python cannot pass."""
    role = ""
    for variable, following in zip(variables, [*variables[1:], None], strict=False):
        name, spelled, previous = variable.name, variable.type, role
        target = re.sub(r"^const | *\*+$", "", spelled)
        if spelled in api.aliases and spelled != "rush_dtype":
            spelled = api.aliases[spelled].type
        role, detail = "IN", "NULL"
        if previous == "BUFFER":
            role, kind, python = "LENGTH", "SIZE", ""
        elif (
            spelled in ("const void *", "void *", "char *")
            and following
            and following.type == "size_t"
        ):
            role, kind, python = "BUFFER", "BYTES" if "const" in spelled else "ROOM", "Buffer"
        elif spelled == "int32_t" and following and is_list(following):
            role, kind, python = "COUNT", "I32", ""
        elif spelled == "rush_tensor **" and name in ("outputs", "gradients"):
            role, kind, python = "OUT_LIST", "TENSOR", "tuple[_Tensor, ...]"
        elif is_list(variable):
            kind, item = LISTS.get(spelled, ("STRUCT", class_name(target)))
            role, python = "LIST", f"Sequence[{item}] | None"
        elif spelled in VALUES:
            kind, python = VALUES[spelled]
        elif spelled in OUTPUTS:
            role, (kind, python) = "OUT", OUTPUTS[spelled]
        elif target in api.handles:
            role, kind, python = "OUT" if spelled.endswith("**") else "IN", "HANDLE", "Handle"
        elif target in api.structs:
            role, kind = "IN" if "const" in spelled else "IN_OUT", "RECORD"
            python = class_name(target)
        else:
            kind = python = ""
        if kind in ("HANDLE", "STRUCT", "RECORD"):
            detail = f"&{short(target)}_type"
        yield Entry(name, role, kind, python, detail)


def signature(api: Api, function: Function) -> tuple[list[Entry], Entry]:
    parameters = list(entries(api, function.parameters))
    (result,) = entries(api, [Variable("result", function.returns, "")])
    if function.returns == "rush_status":
        result = result._replace(kind="STATUS")
    if unknown := [entry.name for entry in [*parameters, result] if not entry.kind]:
        sys.exit(f"{__file__} cannot pass {unknown[0]} of {function.name}")
    has_tensor = any(p.kind == "TENSOR" and p.role in ("IN", "LIST") for p in parameters)
    if has_tensor and parameters[0].kind == "CONTEXT" and not GIVEN_CONTEXT.match(function.name):
        parameters[0] = parameters[0]._replace(role="IMPLIED")
    if sum(p.role == "OUT" for p in parameters) > 1:
        parameters = [p._replace(role="WANTED") if p.role == "OUT" else p for p in parameters]
    return parameters, result


def row(entry: Entry, offset: str = "") -> str:
    extra = f", .type = {entry.detail}" * (entry.detail != "NULL") + offset
    return f'{{.name = "{entry.name}", {entry.role}, K_{entry.kind}{extra}}}'


def function_row(name: str, parameters: list[Entry], result: Entry) -> str:
    def member(entry: Entry) -> str:
        by_value = entry.role in ("IN", "COUNT", "LENGTH")
        return MEMBERS.get(entry.kind, "pointer") if by_value else "pointer"

    slots = ", ".join(f"s[{i}].{member(p)}" for i, p in enumerate(parameters))
    cast = "(void *)" * (member(result) == "pointer")
    rows = ", ".join(row(entry) for entry in [result, *parameters])
    return f"FUNCTION({short(name)}, r->{member(result)} = {cast}{name}({slots}), {rows})"


def function_stub(name: str, parameters: list[Entry], result: Entry) -> str:
    given = ("IN", "IN_OUT", "LIST", "BUFFER")
    arguments = [f"{p.name}_: {p.python}" for p in parameters if p.role in given]
    returns = next((p.python for p in parameters if p.role.startswith("OUT")), "None")
    if any(p.role == "WANTED" for p in parameters):
        arguments, returns = [*arguments, "wanted: str"], "tuple[_Tensor, ...]"
    if result.kind != "STATUS":
        returns = {"TEXT": "str", "TENSOR": "_Tensor", "DTYPE": "int"}.get(
            result.kind, result.python
        )
    return (
        f"def {short(name)}({', '.join([*arguments, '/'] if arguments else [])}) -> {returns}: ..."
    )


def native(api: Api) -> dict[str, str]:
    signatures = {
        name: signature(api, f) for name, f in api.functions.items() if not LEFT_OUT.match(name)
    }
    used = {e.detail for parameters, result in signatures.values() for e in [*parameters, result]}
    table = ["/* Code generated by tools/generate. DO NOT EDIT. */"]
    stub = [
        "import builtins",
        "from collections.abc import Callable, Sequence",
        "from typing import Any, Self, TypedDict",
        "\nfrom typing_extensions import Buffer\n",
        "from ._context import Context as _Context",
        "from ._dtypes import DType",
        "from ._tensor import Tensor as _Tensor\n",
    ]
    table += [f"CONSTANT({short(name)})" for name in api.constants]
    stub += [f"{short(name)}: int" for name in api.constants] + [HANDWRITTEN]
    table += [f"HANDLE({short(name)})" for name in api.handles if f"&{short(name)}_type" in used]
    for name, struct in api.structs.items():
        if f"&{short(name)}_type" in used:
            fields = [e for e in entries(api, struct.fields[struct.is_sized :]) if e.kind]
            rows = ", ".join(row(e, f", .offset = offsetof({name}, {e.name})") for e in fields)
            table.append(f"STRUCT({short(name)}, {str(struct.is_sized).lower()}, {rows})")
            stub.append(f"class {class_name(name)}(TypedDict, total=False):")
            stub += [f"    {e.name}: {e.python}" for e in fields if e.python]
    for name, (parameters, result) in signatures.items():
        table.append(function_row(name, parameters, result))
        # The module has a function called complex.
        stub.append(
            re.sub(
                r"(?<!def )\bcomplex\b", "builtins.complex", function_stub(name, parameters, result)
            )
        )
    return {
        f"{FOLDER}/src/api.def": "\n".join(table) + "\n",
        f"{FOLDER}/rushlight/_native.pyi": "\n".join(stub) + "\n",
    }


def elementwise(api: Api) -> str:
    names, definitions = [], []
    for function in api.functions.values():
        name, inputs = short(function.name), [p.name for p in function.parameters[1:-1]]
        if function.header != "elementwise.h" or inputs not in (["t"], ["a", "b"]):
            continue
        doc = re.sub(r"rush_(\w+)\(\)", r"`\1`", function.doc)
        doc = re.sub(r"the fault RUSH_\w+", "an error", doc)
        doc = re.sub(
            r"\b[tb]\b|\ba\b(?! (complex|real|copy))",
            lambda m: {"t": "x", "a": "x1", "b": "x2"}[m[0]],
            doc,
        )
        doc, types = doc.rsplit(". ", 1)
        doc = textwrap.fill(f"{doc}. Types: {types.lower()}", 90, subsequent_indent="    ")
        if inputs == ["t"]:
            arguments, body = "x: Tensor", f"_native.{name}(x)"
        else:
            code = f"BINARY_{name.upper()}"
            code = f"_native.{code}" if f"RUSH_{code}" in api.constants else "None"
            arguments, body = "x1: Operand, x2: Operand", f"binary(_native.{name}, {code}, x1, x2)"
        names.append(name)
        definitions.append(
            f'def {name}({arguments}, /) -> Tensor:\n    """{doc}"""\n    return {body}\n'
        )
    head = '"""Operations on each element, with broadcasting. Of two, one may be a number."""\n\n'
    head += "from . import _native\nfrom ._operands import binary\n"
    head += "from ._tensor import Operand, Tensor\n\n"
    return f"{head}__all__ = {sorted(names)}\n" + "".join(definitions)


def emit(api: Api) -> dict[str, str]:
    return native(api) | {f"{FOLDER}/rushlight/_elementwise.py": elementwise(api)}
