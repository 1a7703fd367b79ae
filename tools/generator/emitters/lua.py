"""The tables from which bindings/lua/src/dispatch.c reads arguments and calls the library.

A function is taken if every parameter is of a kind that is known here. tests/bindings/
test_coverage.py names any other that the module does not wrap by hand.
"""

import re
from dataclasses import dataclass

from ..model import Api, Function, Struct, Variable

# Wrapped by hand, or left out.
BY_HAND = re.compile(
    r"arange|slice|where|tape_end|tape_gradients|context_fail|scope_\w+|\w+_scalar(_left|_right)?"
)

# By C type: the kind of a parameter, and the member of `slot` that passes it.
KINDS = {
    "const rush_tensor *": ("TENSOR", "pointer"),
    "rush_tensor *": ("TENSOR", "pointer"),
    "rush_tensor **": ("RESULT", "pointer"),
    "const rush_tensor *const *": ("TENSORS", "pointer"),
    "rush_tensor *const *": ("TENSORS", "pointer"),
    "const rush_scalar *": ("SCALAR", "pointer"),
    "const int64_t *": ("SIZES", "pointer"),
    "const int32_t *": ("AXES", "pointer"),
    "rush_generator *": ("GENERATOR", "pointer"),
    "const rush_svd_accumulator *": ("ACCUMULATOR", "pointer"),
    "rush_svd_accumulator *": ("ACCUMULATOR", "pointer"),
    "const char *": ("STRING", "pointer"),
    "int32_t": ("INT32", "int32"),
    "int64_t": ("INT64", "int64"),
    "uint64_t": ("INT64", "int64"),
    "size_t": ("SIZE", "size"),
    "double": ("REAL", "real"),
}
WRITTEN = ["rush_tensor *", "rush_tensor *const *", "rush_svd_accumulator *"]
FLAGS = re.compile(
    r"keep_dims|upper|unit_diagonal|descending|largest|endpoint|conjugate_[ab]|adjoint|vectors"
    r"|full_matrices|nesterov|ceil_mode|same_padding|exclude_padding|compress"
    r"|skip_unsupported"
)
POSITIONS = ["index", "padding_index", "ignore_index"]
INDEX_TENSORS = ["indices", "pivots", "target"]
INDEX_RESULTS = ["argmin", "argmax", "argsort", "random_permutation", "max_pool2d_indices"]
# Results that, like `info`, come only if asked for, so that f(a:pinv()) passes one argument.
ON_REQUEST = ["lstsq.rank", "pinv.rank"]

# Optional parameters, by "function.name" or by name. None means NULL; a string makes it needed.
DEFAULTS: dict[str, float | str | None] = {
    **dict.fromkeys(["bias", "axes", "lengths", "class_weights", "velocities", "pad.value"]),
    **dict.fromkeys(["clamp.low", "clamp.high", "generator"]),
    **dict.fromkeys([f"{norm}_norm.weight" for norm in ("batch", "layer")]),
    **dict.fromkeys(["offset", "n", "damping", "correction", "mean", "weight_decay"], 0),
    **dict.fromkeys(["largest", "endpoint", "alpha", "deviation", "layer_norm.axis_count"], 1),
    **dict.fromkeys(["concatenate.axis", "stack.axis", "index_select.axis"], 0),
    **dict.fromkeys(["select.axis", "unsqueeze.axis", "permute.axes", "cumsum.axis"], "needed"),
    **{"axis": -1, "axis0": -2, "axis1": -1, "order": 2, "beta": 0, "epsilon": 1e-5},
    **dict.fromkeys(["batch_norm_training.running_mean", "batch_norm_training.running_variance"]),
    **{"momentum": 0.1, "probability": 0.5, "batch_norm_training.weight": None},
    **{"random_uniform.low": 0, "random_uniform.high": 1, "adamw_step.weight_decay": 0.01},
    **{
        "dtype": 12,
        "random_integers.dtype": 9,
        "random_bernoulli.dtype": 1,
        "cast.dtype": "needed",
    },
    **{"triangular_solve.upper": "needed", "cond.norm": 2},
}
FIELD_DEFAULTS = {"beta1": 0.9, "beta2": 0.999}


@dataclass
class Parameter:
    name: str
    kind: str
    place: str
    traits: list[str]
    default: float = 0
    # Where a list's length, the presence of an option, or the second of a pair goes.
    other: str = "0"
    choices: str = "NULL"

    def __str__(self) -> str:
        traits = "|".join(self.traits) or "0"
        words = [self.kind, self.place, traits, self.other, str(self.default), self.choices]
        return f'{{"{self.name}", {", ".join(words)}}}'


def classify(api: Api, variable: Variable, place: str) -> Parameter:
    name = variable.name
    if variable.type in api.aliases:
        return Parameter(name, "CHOICE", place, [], choices=f"{variable.type}_choices")
    kind = KINDS[variable.type][0]
    if kind == "INT32" and FLAGS.fullmatch(name):
        kind = "FLAG"
    elif kind == "INT32" and re.fullmatch(r"axis\d?", name):
        kind = "AXIS"
    elif kind == "INT64" and name in POSITIONS:
        kind = "POSITION"
    return Parameter(name, kind, place, ["INDICES"] if name in INDEX_TENSORS else [])


def add(parameters: list[Parameter], new: Parameter) -> None:
    """A height and the width after it become one parameter."""
    if new.name.endswith("_width"):
        first = parameters[-1]
        name = "size" if new.name == "out_width" else new.name.removesuffix("_width")
        first.name, first.kind, first.other = name, "PAIR", new.place
    else:
        parameters.append(new)


def fields(api: Api, struct: Struct) -> list[Parameter]:
    found: list[Parameter] = []
    names = [field.name for field in struct.fields]
    for field in struct.fields[1:]:
        if field.name == "reserved" or field.name.startswith("has_"):
            continue
        new = classify(api, field, f"FIELD({struct.name}, {field.name})")
        new.traits += ["OPTIONAL", "NAMED"]
        new.default = FIELD_DEFAULTS.get(field.name, 0)
        flag = "has_" + re.sub(r"\d$", "s", field.name)
        if flag in names:
            new.traits.append("ANNOUNCED")
            new.other = f"FIELD({struct.name}, {flag})"
        add(found, new)
    return found


def describe(api: Api, function: Function) -> tuple[list[Parameter], list[str]]:
    """The Lua parameters, and the member of `slot` for each C one after the context."""
    name, found, members = function.name.removeprefix("rush_"), list[Parameter](), list[str]()
    counted = "0"
    for index, variable in enumerate(function.parameters[1:]):
        place = f"SLOT({index})"
        struct = api.structs.get(variable.type.removeprefix("const ").removesuffix(" *"))
        if struct and variable.name == "options":
            found.append(Parameter("", "OPTIONS", place, ["NAMED"], 0, f"sizeof({struct.name})"))
            found += fields(api, struct)
            members.append("pointer")
            continue
        members.append("int32" if variable.type in api.aliases else KINDS[variable.type][1])
        is_count = variable.type == "int32_t" and re.search("rank$|count$", variable.name)
        if is_count and name != "layer_norm":
            counted = place
            continue
        new = classify(api, variable, place)
        if new.kind in ("SIZES", "AXES", "TENSORS"):
            new.other = counted
        default = DEFAULTS.get(f"{name}.{new.name}", DEFAULTS.get(new.name, "needed"))
        if new.kind == "RESULT":
            new.traits += ["NAMED", "OPTIONAL"] + ["INDICES"] * (name in INDEX_RESULTS)
            new.default = int(new.name != "info" and f"{name}.{new.name}" not in ON_REQUEST)
        elif not isinstance(default, str):
            new.traits += ["OPTIONAL"] + ["NAMED"] * (new.kind == "GENERATOR")
            new.traits += ["DEFAULTED"] * (new.kind == "SCALAR" and default is not None)
            new.default = default or 0
        elif new.kind in ("FLAG", "CHOICE") and f"{name}.{new.name}" not in DEFAULTS:
            new.traits.append("OPTIONAL")
        if name == "mse_loss" and "INDICES" in new.traits:
            new.traits.remove("INDICES")
        if (name, new.name) == ("random_integers", "high"):
            new.traits.append("INCLUSIVE")
        add(found, new)
    usual = [p for p in found if p.kind == "RESULT" and p.default]
    if len(usual) == 1:
        usual[0].traits.append("ALWAYS")
    found.sort(key=lambda p: ("NAMED" in p.traits, "OPTIONAL" in p.traits, p.name == "dtype"))
    return found, members


def choices(api: Api, alias: str) -> str:
    constants = api.constants_of(alias)
    words = [constant.name.split("_") for constant in constants]
    shared = next(i for i, column in enumerate(zip(*words, strict=False)) if len(set(column)) > 1)
    rows = [
        f'{{"{"_".join(name[shared:]).lower()}", {constant.name}}},'
        for name, constant in zip(words, constants, strict=True)
    ]
    return f"static const choice {alias}_choices[] = {{{''.join(rows)} {{0}}}};"


def emit(api: Api) -> dict[str, str]:
    callers: dict[tuple[str, ...], str] = {}
    lists: dict[str, str] = {}
    text, rows = [], []
    for function in api.functions.values():
        name = function.name.removeprefix("rush_")
        types = tuple(parameter.type for parameter in function.parameters)
        if function.returns != "rush_status" or types[:1] != ("rush_context *",):
            continue
        if BY_HAND.fullmatch(name):
            continue
        try:
            parameters, members = describe(api, function)
        except KeyError:
            continue
        if function.header == "fft.h":
            parameters.sort(key=lambda p: (p.kind == "RESULT", p.name == "norm"))
        if types not in callers:
            callers[types] = f"call_like_{name}"
            passed = "".join(f", a[{i}].{member}" for i, member in enumerate(members))
            text.append(
                f"static rush_status call_like_{name}"
                "(any_function f, rush_context *ctx, slot *a) {"
                f"{'' if members else '(void)a;'}"
                f"return ((__typeof__({function.name}) *)f)(ctx{passed});}}"
            )
        listed = "".join(f"{parameter}," for parameter in parameters)
        if listed not in lists:
            lists[listed] = f"like_{name}"
            text.append(f"static const parameter like_{name}[] = {{{listed} {{0}}}};")
        binary = f"RUSH_BINARY_{name.upper()}"
        writes = any(kind in WRITTEN for kind in types)
        rows.append(
            f'{{"{name}", (any_function){function.name}, {callers[types]}, {lists[listed]}, '
            f"{binary if binary in api.constants else 0}, {str(writes).lower()}}},"
        )
    tables = [choices(api, alias) for alias in api.aliases if f"{alias}_choices" in "".join(lists)]
    last = f"static const operation operations[] = {{{''.join(rows)} {{0}}}};"
    return {"bindings/lua/src/operations.inc": "\n".join([*tables, *text, last]) + "\n"}
