"""Each argument of each public function is in turn what a careless caller might pass.

The call may succeed or fail. It must return, and leak nothing; and if it fails, say why, leave no
output and change nothing.
"""

import numpy as np
import pytest

from calls import FUNCTIONS, Call, each_sample, is_count, is_output
from capi import Context, Tensor, ffi, lib
from checks import ALL, DEVICE, SIMULATED

# So that a size which is absurd but does not overflow is refused, and not computed.
MEMORY_LIMIT = 1 << 22
INT32 = [-(2**31), -(2**31) + 1, -17, -1, 0, 1, 2, 17, 2**31 - 1]
INT64 = [-(2**63), -(2**63) + 1, -(2**32), *INT32, 2**31, 2**32, 2**61, 2**63 - 1]
REALS = [np.nan, np.inf, -np.inf, -1.0, -0.0, 5e-324, 1.0, 2.0**63, 1e308, -1e308]
SCALARS = [{"integer": n} for n in (-(2**63), 0, 2**63 - 1)] + [{"real": x} for x in REALS]
SCALARS += [{"imag": 1}, {"integer": 2**63 - 1, "real": 2.0**63}]
TEXTS = [b"", b"\xff\xfe", b"%s%n", b"x" * 70_000]
SHAPES = [(), (1,), (4,), (3, 5), (4, 1), (1, 4, 4), (1,) * 16, (1,) * 14 + (4, 4), (2, 2, 2, 2, 2)]
VAST = 2**40
EMPTY_SHAPES = [(0,), (0, 0), (0, 4), (4, 0), (0, 4, 4), (0, 2, 5, 5), (2, 0, 5, 5), (2, 2, 0, 5)]
EMPTY_SHAPES += [(0, VAST), (VAST, 0), (VAST, 0, 0), (VAST, 4, 0), (0, 2**28, 2**28)]
EMPTY_SHAPES += [(VAST, 0, 5, 5), (0, VAST, 5, 5), (0, 2, 2**28, 2**28)]
# Products that wrap to 0, to 16 and to a negative number, in elements or in bytes.
SIZE_PAIRS = [(2**32, 2**32), (2**62 + 4, 4), (2**60 + 4, 4), (2**31, 2**31), (0, 2**63 - 1)]
SIZE_PAIRS += [(-1, -1), (-4, -4), (-1, 0), (2**63 - 1, 2**63 - 1)]


def numbers_for(kind):
    if kind.kind != "primitive":
        return []
    unsigned = [0, 1, 256 ** ffi.sizeof(kind) - 1]
    return {"double": REALS, "int32_t": INT32, "int64_t": INT64}.get(kind.cname, unsigned)


def odd_tensors(ctx, t):
    """Functions that make a tensor to pass in the place of `t`."""
    dtype, shape = t.dtype, t.shape
    yield from (lambda s=s: ctx.ones(dtype, s) for s in SHAPES + EMPTY_SHAPES)
    yield lambda: ctx.broadcast_to(ctx.ones(dtype, ()), shape)
    yield lambda: ctx.zeros(dtype, shape)
    extremes = [np.nan, np.inf] if dtype.kind in "fc" else [-(2**31), 2**31 - 1]
    yield from (lambda x=x: ctx.tensor(np.full(shape, x).astype(dtype)) for x in extremes)
    # Each type costs the simulator a compilation.
    yield from (lambda other=other: ctx.ones(other, shape) for other in ([] if SIMULATED else ALL))
    if DEVICE != "cpu":
        yield from (lambda d=d: Context(d).ones(dtype, shape) for d in ("cpu", DEVICE))


def odd_options(kind, given):
    """Structs that start with their size."""
    given, size = given or {}, ffi.sizeof(kind.item)
    for wrong in (0, 1, 8, size - 4, size - 1, 2**64 - 1):
        yield given | {"size": wrong}
    for last_byte in (0, 1):
        yield longer_struct(kind, last_byte)
    for name, field in kind.item.fields[1:]:
        if name in given and field.type.kind != "primitive":
            yield given | {name: None}
        for number in numbers_for(field.type) if name != "error_capacity" else []:
            yield given | {name: number}


def longer_struct(kind, last_byte):
    """As a program built for a later version would pass."""
    size = ffi.sizeof(kind.item) + 8
    memory = bytearray(np.uintp(size).tobytes().ljust(size - 1, b"\0") + bytes([last_byte]))
    return ffi.from_buffer(kind, memory)


def substitutes(call, p, kind):
    """Values for one parameter, or functions that make them. None lies about the size of memory."""
    value = call.values.get(p.name)
    if kind.kind == "pointer":
        yield None
    if p.name in call.counts or is_count(p):
        yield from {-(2**31), -1, 0, max(value - 1, 0)}
        yield from [17, 2**31 - 1] if p.name == "rank" else []
    elif p.type == "size_t":
        yield from (0, 1, value - 1)
    elif kind.kind == "primitive":
        yield from numbers_for(kind)
    elif p.type == "const char *":
        yield from TEXTS
    elif isinstance(value, Tensor):
        yield from odd_tensors(call.ctx, value)
    elif isinstance(value, tuple):
        yield from ((n, *value[1:]) for n in numbers_for(kind.item))
        yield from SIZE_PAIRS if len(value) == 2 and kind.item.cname == "int64_t" else []
    elif isinstance(value, list) and isinstance(value[0], Tensor):
        yield from ([*value[:-1], other] for other in (None, value[0]))
        yield from (lambda f=f: [*value[:-1], f()] for f in odd_tensors(call.ctx, value[-1]))
    elif p.type == "const rush_scalar *":
        yield from SCALARS
    elif p.type.startswith("const") and kind.item.kind == "struct" and kind.item.fields:
        yield from odd_options(kind, value) if kind.item.fields[0][0] == "size" else []


def misuses(call):
    """Dicts of the arguments to replace."""
    kinds = ffi.typeof(getattr(lib, call.function.name)).args
    for p, kind in zip(call.parameters, kinds, strict=True):
        for value in substitutes(call, p, kind):
            yield {
                p.name: value() if callable(value) and not isinstance(value, ffi.CData) else value
            }
    tensors = [name for name, value in call.values.items() if isinstance(value, Tensor)]
    if len(tensors) > 1:
        first = call.values[tensors[0]]
        for make in [lambda: first, *odd_tensors(call.ctx, first)]:
            yield dict.fromkeys(tensors, make())
    for kind, extremes in [("int64_t", [-(2**63), 2**31 - 1, 2**32, 2**63 - 1]), ("double", REALS)]:
        names = [p.name for p in call.parameters if p.type == kind]
        yield from (dict.fromkeys(names, number) for number in extremes if len(names) > 1)
    outputs = [p.name for p in call.parameters if is_output(p)]
    for wanted in outputs if len(outputs) > 1 else []:
        yield {name: None for name in outputs if name != wanted}


def shown(value):
    if isinstance(value, dict):
        return {name: shown(item) for name, item in value.items()}
    if isinstance(value, list):
        return [shown(item) for item in value]
    return f"{value.dtype}{list(value.shape)}" if isinstance(value, Tensor) else repr(value)[:60]


def changes_an_argument(call):
    return call.name.startswith(("save", "dict_", "cuda_")) or any(
        p.type.startswith("rush_") and p.type.endswith("*") and not is_output(p)
        for p in call.parameters[1:]
    )


def attempt(call, replaced):
    lib.rush_context_fail(call.ctx.handle, 0, b"")
    status = call.prepare(**replaced)()
    # Slots past a shortened count are not the call's.
    for count in {"output_count", "source_count"} & set(replaced):
        call.outputs = {k: list(v)[: max(replaced[count], 0)] for k, v in call.outputs.items()}
    if status == lib.RUSH_OK:
        call.take_outputs()
        # A GPU reports a fault in the data later.
        assert lib.rush_synchronize(call.ctx.handle) in (lib.RUSH_OK, lib.RUSH_ERR_INDEX)
        return status
    assert status != lib.RUSH_ERR_DEVICE_FAILURE, call.message()
    assert call.left_no_output()
    if "ctx" in call.values and "ctx" not in replaced:
        assert call.message().startswith(f"rush_{call.name}: "), call.message()
    return status


@pytest.mark.parametrize("name, number", each_sample())
def test_one_odd_argument(name, number):
    call = Call(name, number, memory_limit=MEMORY_LIMIT)
    state, changes = call.state(), changes_an_argument(call)
    for replaced in misuses(call):
        if name.endswith("_release") and None not in replaced.values():
            continue
        try:
            status = attempt(call, replaced)
            before, state = state, call.state() if changes else state
            # The valid indices of a scatter are added all the same.
            assert state == before or status in (lib.RUSH_OK, lib.RUSH_ERR_INDEX)
        except AssertionError as error:
            error.add_note(f"With {shown(replaced)}")
            raise
    assert call.state() == state
    replaced = None
    call.close()


def with_several_outputs():
    return [name for name, f in FUNCTIONS.items() if sum(map(is_output, f.parameters)) > 1]


@pytest.mark.parametrize("name", with_several_outputs())
def test_two_outputs_in_one_variable_are_refused(name):
    call = Call(name)
    first, *_, last = [p.name for p in call.parameters if is_output(p)]
    variable = ffi.new("rush_tensor **", ffi.cast("rush_tensor *", 1))
    assert call.prepare(**{first: variable, last: variable})() == lib.RUSH_ERR_ARGUMENT
    assert "same variable" in call.message() and call.left_no_output() and not variable[0]
    call.close()


def from_array_to_outputs():
    return [
        name
        for name, f in FUNCTIONS.items()
        if any(p.type.endswith("rush_tensor *const *") for p in f.parameters)
        and any(map(is_output, f.parameters))
    ]


@pytest.mark.parametrize("name", from_array_to_outputs())
def test_outputs_may_replace_the_array_of_inputs(name):
    call = Call(name)
    assert call.prepare()() == lib.RUSH_OK
    expected = call.describe(call.take_outputs())
    (inputs,) = [p.name for p in call.parameters if p.type.endswith("rush_tensor *const *")]
    (outputs,) = [p.name for p in call.parameters if is_output(p)]
    array = ffi.new("rush_tensor *[]", [t.handle for t in call.values[inputs]])
    assert call.prepare(**{inputs: array, outputs: array})() == lib.RUSH_OK, call.message()
    assert [call.describe(call.adopt(array[i])) for i in range(len(expected))] == expected
    call.close()
