"""The C API for tests and benchmarks, read from the public headers and called through cffi.

`ctx.matmul(a, b)` calls `rush_matmul(ctx, a, b, &out)`, returns the results, and raises RushError
on failure. Arguments are converted by the type of the parameter:

- a Tensor, or an ndarray to upload, for a tensor; a list of them for an array of tensors;
- a number for a rush_scalar; a dict for an options struct; None for NULL; a str for text;
- a NumPy type for an integer, meaning its rush_dtype;
- a list or tuple for an array, which also stands for the count just before it if that is left out.

`want=(True, False, ...)` passes NULL for some of the tensor results. `lib` is the raw library.
"""

import os
import re
from pathlib import Path

import cffi
import ml_dtypes
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RUSHLIGHT_BUILD", ROOT / "build"))


def _declarations():
    folder = ROOT / "capi/include/rushlight"
    seen, parts = set(), []

    def read(name):
        if name in seen:
            return
        seen.add(name)
        text = re.sub(r"/\*.*?\*/", "", (folder / name).read_text(), flags=re.S)
        for included in re.findall(r'#include "(.*)"', text):
            read(included)
        text = re.sub(r"#ifdef __cplusplus.*?#endif", "", text, flags=re.S)
        text = re.sub(r"^#(?!define RUSH_\w+ +-?\d).*$", "", text, flags=re.M)
        parts.append(text.replace("RUSH_API", ""))

    read("rushlight.h")
    return "".join(parts)


ffi = cffi.FFI()
ffi.cdef(_declarations())
lib = ffi.dlopen(str(BUILD / ("rushlight.dll" if os.name == "nt" else "librushlight.so")))

bfloat16 = ml_dtypes.bfloat16
DTYPES = {
    np.dtype(numpy_type): getattr(lib, "RUSH_" + name)
    for name, numpy_type in dict(
        BOOL=np.bool_, U8=np.uint8, U16=np.uint16, U32=np.uint32, U64=np.uint64,
        I8=np.int8, I16=np.int16, I32=np.int32, I64=np.int64, F16=np.float16, BF16=bfloat16,
        F32=np.float32, F64=np.float64, C64=np.complex64, C128=np.complex128,
    ).items()
}  # fmt: skip
NUMPY_TYPES = {code: dtype for dtype, code in DTYPES.items()}

_TENSOR_RESULT = ffi.typeof("rush_tensor **")


def text(pointer):
    return ffi.string(pointer).decode()


class RushError(Exception):
    """A failed call. `status` is the constant's name without RUSH_ERR_, such as "SHAPE"."""

    def __init__(self, code, message):
        self.status = text(lib.rush_status_name(code)).removeprefix("RUSH_ERR_")
        self.message = message
        super().__init__(f"{self.status}: {message}")


class Tensor:
    """One reference to a tensor, released with this object."""

    def __init__(self, ctx, handle):
        self.ctx, self.handle = ctx, handle

    def release(self):
        lib.rush_tensor_release(self.handle)
        self.handle = ffi.NULL

    __del__ = release

    @property
    def dtype(self):
        return NUMPY_TYPES[lib.rush_tensor_dtype(self.handle)]

    @property
    def shape(self):
        return tuple(lib.rush_tensor_shape(self.handle)[0 : lib.rush_tensor_rank(self.handle)])

    @property
    def strides(self):
        return tuple(lib.rush_tensor_strides(self.handle)[0 : len(self.shape)])

    def numpy(self):
        array = np.empty(self.shape, self.dtype)
        self.ctx.to_host(self, ffi.cast("void *", array.ctypes.data), array.nbytes)
        return array


def convert(ctx, kind, value, alive):
    """`value` as an argument of C type `kind`. What it points to is appended to `alive`."""
    if value is None:
        return ffi.NULL
    if isinstance(value, np.ndarray) and kind == _TENSOR_RESULT.item:
        value = ctx.tensor(value)
    if hasattr(value, "handle"):
        alive.append(value)
        return value.handle
    if isinstance(value, np.dtype | type):
        return DTYPES[np.dtype(value)]
    if isinstance(value, ffi.CData) or kind.kind != "pointer":
        return value
    if isinstance(value, str):
        pointer = ffi.new("char[]", value.encode())
    elif isinstance(value, list | tuple):
        items = [convert(ctx, kind.item, item, alive) for item in value]
        pointer = ffi.new(ffi.getctype(kind.item, "[]"), items)
    elif isinstance(value, dict):
        fields = dict(kind.item.fields)
        given = {key: convert(ctx, fields[key].type, item, alive) for key, item in value.items()}
        size = {"size": ffi.sizeof(kind.item)} if "size" in fields else {}
        pointer = ffi.new(kind, size | given)
    elif kind.item.cname != "rush_scalar":
        return value
    elif isinstance(value, int | np.integer | np.bool_):
        pointer = ffi.new(kind, {"integer": int(value)})
    else:
        pointer = ffi.new(kind, {"real": complex(value).real, "imag": complex(value).imag})
    alive.append(pointer)
    return pointer


def _with_counts(kinds, arguments):
    """Puts len(x) before each list x that stands where an integer is expected."""
    completed = []
    for value in arguments:
        if isinstance(value, list | tuple) and kinds[len(completed)].kind == "primitive":
            completed.append(len(value))
        completed.append(value)
    return completed


class Context:
    def __init__(self, device="cpu", **options):
        self.handle, self._alive = ffi.NULL, []
        reason, out = ffi.new("char[4096]"), ffi.new("rush_context **")
        options |= {"error": reason, "error_capacity": len(reason)}
        given = convert(self, ffi.typeof("rush_context_options *"), options, self._alive)
        self._alive.append(options)
        if code := lib.rush_context_new(device.encode(), given, out):
            raise RushError(code, text(reason))
        self.handle = out[0]
        self.device = text(lib.rush_context_device(self.handle))

    def release(self):
        lib.rush_context_release(self.handle)
        self.handle = ffi.NULL

    __del__ = release

    def __getattr__(self, name):
        function = getattr(lib, "rush_" + name)
        return lambda *arguments, want=None: self._call(function, arguments, want)

    def _call(self, function, arguments, want):
        kinds = ffi.typeof(function).args[1:]
        arguments, alive = _with_counts(kinds, arguments), []
        result_kinds = kinds[len(arguments) :]
        assert all(kind == _TENSOR_RESULT for kind in result_kinds), "too few arguments"
        given = [convert(self, kinds[i], value, alive) for i, value in enumerate(arguments)]
        # The slots start as garbage, to show that every one is written.
        slots = [
            ffi.new(_TENSOR_RESULT, ffi.cast("rush_tensor *", 1)) if wanted else ffi.NULL
            for wanted in want or [True] * len(result_kinds)
        ]
        if code := function(self.handle, *given, *slots):
            assert all(not slot or not slot[0] for slot in slots), "a failed call left a result"
            alive.clear()
            raise RushError(code, text(lib.rush_context_error(self.handle)))
        results = [Tensor(self, slot[0]) if slot else None for slot in slots]
        return tuple(results) if len(results) > 1 else next(iter(results), None)

    def tensor(self, values, dtype=None):
        """Uploads anything that NumPy can make an array of."""
        array = np.asarray(values, dtype, order="C")
        data = ffi.cast("void *", array.ctypes.data)
        return self.from_host(array.dtype, array.shape, data, array.nbytes)

    def stats(self):
        stats = ffi.new("rush_memory_stats *", {"size": ffi.sizeof("rush_memory_stats")})
        self.memory_query(stats)
        return stats
