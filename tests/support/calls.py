"""A valid call of every public function, for tests that must leave none out.

The functions come from the headers. An argument is looked up by its name: among the function's own
SAMPLES, then in USUAL. So a new function either just works, or fails here until it has a sample.
"""

import io
import os
import sys
from pathlib import Path

import numpy as np
from dicts import Dict, dict_of
from formulas import Formula

from capi import BUILD, ROOT, Context, Tensor, convert, ffi, lib, text
from checks import DEVICE, laid_out
from dlpack import export_struct
from gpu import ADD_SOURCE, Module, add_images

sys.path.append(str(ROOT / "tools"))
from generator.model import read_api

FUNCTIONS = {name.removeprefix("rush_"): f for name, f in read_api().functions.items()}
PLUGIN = BUILD / "tests/sample.so"


def numbers(*shape):
    """Distinct for up to 61 elements, between 0 and 1, and exact in every floating-point type."""
    values = (np.arange(np.prod(shape, dtype=int)) * 23 % 61 + 1) / 64
    return values.astype(np.float32).reshape(shape)


MATRIX = numbers(4, 4)
DEFINITE = MATRIX + MATRIX.T + 8 * np.eye(4, dtype=np.float32)
SPECTRUM = (MATRIX + 1j * MATRIX.T).astype(np.complex64)
TRUTHS = MATRIX > 0.5
VECTOR = numbers(4)
CLASSES = np.array([2, 0, 3, 1])
PAIR = [MATRIX, numbers(3)]


class Handle:
    """Owns the object that `make(*arguments, out)` gives."""

    def __init__(self, kind, make, *arguments):
        self.kind, self.handle = kind, ffi.NULL
        out = ffi.new(f"rush_{kind} **")
        make(*arguments, out)
        self.handle = out[0]

    def __del__(self):
        getattr(lib, f"rush_{self.kind}_release")(self.handle)


def accumulator(call):
    made = Handle("svd_accumulator", call.ctx.svd_accumulator_new, np.float32, 4)
    call.ctx.svd_accumulator_add(made, numbers(3, 4))
    return made


def weights(call):
    return dict_of(call.ctx, {"w": call.made(MATRIX), "b": call.made(VECTOR)}, {"note": "hello"})


def file_of(suffix, single=False, **options):
    """A path that holds a file already. Only the tensor "w" is in it if it is `single`."""

    def make(call):
        path = f"sample{'-single' * single}{'-packed' * bool(options)}.{suffix}"
        if not os.path.exists(path):
            saved = dict_of(call.ctx, {"w": MATRIX}) if single else weights(call)
            call.ctx.save(saved, path, options)
        return path

    return make


def old_file(name):
    def make(_call):
        Path(name).write_bytes(b"old")
        return Path(name)

    return make


def npy_bytes():
    np.save(data := io.BytesIO(), np.asfortranarray(numbers(3, 4)).astype(">f4"))
    return data.getvalue()


def after(step, value):
    """`value`, made once `step` has been called on the context."""

    def make(call):
        getattr(call.ctx, step)()
        return call.made(value)

    return make


def watched(call):
    t = after("tape_begin", MATRIX)(call)
    call.ctx.tape_watch(t)
    return t


def squared(call):
    call.source = watched(call)
    return call.ctx.matmul(call.source, call.source)


def second_context(call):
    call.other = Context(DEVICE, **call.context_options)
    return call.other


def on_cpu(call):
    return Context("cpu", **call.context_options).tensor(MATRIX)


def memory_of_matrix(call):
    call.wrapped = call.ctx.tensor(MATRIX)
    return lib.rush_tensor_data(call.wrapped.handle)


def launch_arguments(call):
    y, x = call.written = call.made([VECTOR, VECTOR])
    return [
        {"output": y.handle},
        {"input": x.handle},
        {"value": ffi.from_buffer(np.int32([4])), "value_bytes": 4},
    ]


@ffi.callback("rush_custom_fn")
def square_forward(_user, ctx, call):
    return lib.rush_multiply(ctx, call.inputs[0], call.inputs[0], call.results)


@ffi.callback("rush_custom_fn")
def square_backward(_user, ctx, call):
    return lib.rush_multiply(ctx, call.inputs[0], call.output_gradients[0], call.results)


def buffer(kind):
    return lambda _call: ffi.new(kind)


def itself(call):
    return call.ctx


USUAL = {
    **dict.fromkeys(["t", "x", "y", "b", "c", "source", "destination", "block", "weight"], MATRIX),
    **dict.fromkeys(["logits", "log_probabilities", "prediction"], MATRIX),
    **dict.fromkeys(["a", "factor", "lu"], DEFINITE),
    **dict.fromkeys(["bias", "class_weights", "running_mean", "running_variance"], VECTOR),
    **dict.fromkeys(["parameters", "gradients", "velocities", "means", "mean_squares"], PAIR),
    **dict.fromkeys(["axis", "axis0", "index", "offset", "keep_dims", "norm", "mode"], 0),
    **dict.fromkeys(["upper", "unit_diagonal", "conjugate_a", "conjugate_b", "descending"], 0),
    **dict.fromkeys(["n", "reduction", "start", "low", "mean", "status"], 0),
    **dict.fromkeys(["axis1", "step", "endpoint", "largest", "correction", "deviation"], 1),
    **dict.fromkeys(["k", "max_rank", "order", "alpha", "beta", "scalar", "value", "high"], 2),
    **dict.fromkeys(["kernel_height", "kernel_width", "out_height", "out_width"], 2),
    **dict.fromkeys(["rows", "columns", "stop", "count"], 4),
    **dict.fromkeys(["probability", "momentum", "epsilon", "damping"], 0.25),
    **dict.fromkeys(["learning_rate", "weight_decay"], 0.25),
    **dict.fromkeys(["axes", "a_axes", "b_axes"], (0,)),
    **dict.fromkeys(["accumulator", "other"], accumulator),
    "ctx": itself,
    "options": None,
    "dtype": np.float32,
    "shape": (4, 4),
    "lengths": (6,),
    "widths": (1, 2),
    "tensors": [MATRIX, MATRIX],
    "inputs": [MATRIX, VECTOR],
    "input": numbers(2, 2, 5, 5),
    "condition": TRUTHS,
    "indices": np.stack([np.roll(CLASSES, shift) for shift in range(4)]),
    "target": CLASSES,
    "pivots": np.arange(4, dtype=np.int32),
    "operation": lib.RUSH_BINARY_SUBTRACT,
    "name": "w",
    "key": "note",
    "message": "it failed",
    "dict": weights,
    "generator": lambda _: ffi.new("rush_generator *", {"seed": 7}),
    "formula": lambda call: Formula(call.ctx, "p = k * x * y; q = x + y", "x, y", "k", "p, q"),
    "plugin": lambda call: Handle("plugin", call.ctx.plugin_load, str(PLUGIN)),
    "module": lambda call: Module(call.ctx, ADD_SOURCE),
    "text": buffer("char[8192]"),
    "capacity": 8192,
    "length": buffer("size_t *"),
    "stream": buffer("void **"),
    "stats": lambda _: ffi.new("rush_memory_stats *", [ffi.sizeof("rush_memory_stats")]),
}

# For each function, the arguments that differ from USUAL; or a list of those, for several paths.
SAMPLES = {
    "context_new": {"device": DEVICE, "options": lambda call: call.context_options | call.reason},
    "context_release": {"ctx": second_context},
    "memory_set_limit": {"bytes": 1 << 20},
    "scope_end": {"ctx": after("scope_begin", itself)},
    "scope_keep": {"t": after("scope_begin", MATRIX)},
    "from_host": {"data": MATRIX.tobytes(), "bytes": 64},
    "to_host": {"data": buffer("char[64]"), "bytes": 64},
    "item": {"t": numbers(1), "value": buffer("rush_scalar *")},
    "transfer": [
        {"from": None, "t": on_cpu},
        {"from": second_context, "t": lambda call: laid_out(call.other, MATRIX, "reversed")},
    ],
    "wrap": {"data": memory_of_matrix},
    "from_dlpack": {"managed": lambda call: export_struct(call.ctx, "versioned", MATRIX)},
    "from_dlpack_legacy": {"managed": lambda call: export_struct(call.ctx, "legacy", MATRIX)},
    "view": {"t": VECTOR, "shape": (2, 2)},
    "reshape": {"shape": (2, 8)},
    "permute": {"axes": (1, 0)},
    "squeeze": {"t": numbers(1, 4)},
    "pad": [{}, {"mode": lib.RUSH_PAD_REFLECT, "value": None}],
    "cast": {"dtype": np.float64},
    "copy": [{}, {"source": lambda call: call.ctx.flip(call.values["destination"], [0])}],
    **{f"logical_{name}": {"a": TRUTHS, "b": TRUTHS.T} for name in ["and", "or", "xor"]},
    "logical_not": {"t": TRUTHS},
    "random_integers": {"dtype": np.int32},
    "irfft": {"t": SPECTRUM},
    "irfftn": {"t": SPECTRUM},
    "svd_top_k": [{}, {"a": numbers(60, 1) * numbers(1, 50) + np.eye(60, 50, dtype="f4"), "k": 1}],
    "svd_accumulator_add": [{}, {"block": numbers(300, 4)}],
    "gemm": [{}, dict.fromkeys("abc", numbers(40, 40).astype(np.float16))],
    "conv2d": {"weight": numbers(4, 2, 3, 3)},
    "layer_norm": {"axis_count": 1, "weight": VECTOR},
    "batch_norm": {"weight": VECTOR},
    "batch_norm_training": {"weight": VECTOR},
    "cross_entropy": [{}, {"target": MATRIX}],
    "mse_loss": {"target": DEFINITE},
    "sgd_step": {"options": {"momentum": 0.5}},
    "tape_end": {"ctx": after("tape_begin", itself)},
    "tape_resume": {"ctx": after("tape_pause", itself)},
    "tape_watch": {"t": after("tape_begin", MATRIX)},
    "tape_tracks": {"t": watched},
    "tape_gradients": {
        "result": squared,
        "seed": MATRIX,
        "sources": lambda call: [call.source],
        "options": {"keep": 1},
        "gradients": 1,
    },
    "custom_apply": {
        "operation": {"forward": square_forward, "backward": square_backward},
        "inputs": [MATRIX],
        "outputs": 1,
    },
    "formula_new": {"text": "out = k * sin(x)", "inputs": "x", "parameters": "k", "outputs": "out"},
    "formula_apply": {"parameters": [{"real": 2}], "outputs": 2},
    "formula_apply_into": {"parameters": [{"real": 2}], "destinations": [MATRIX, MATRIX]},
    "plugin_load": {"path": str(PLUGIN)},
    "plugin_find": {"name": "product"},
    "plugin_call": {
        "name": "product",
        "inputs": [MATRIX, DEFINITE],
        "parameters": [{"real": 2}],
        "outputs": 2,
    },
    "dict_set": [{}, {"name": "new"}, {"dict": lambda call: dict_of(call.ctx, {})}],
    "dict_set_metadata": [{"value": "other"}, {"key": "new", "value": "other"}],
    "dict_copy": {
        "destination": weights,
        "source": lambda call: dict_of(call.ctx, {"w": DEFINITE, "b": -VECTOR.astype("f8")}),
        "options": {"cast": 1},
    },
    "load": [{"path": file_of(suffix)} for suffix in ["safetensors", "npz", "pt"]]
    + [{"path": file_of("npz", compress=1)}],
    "load_tensor": {"path": file_of("npy", single=True)},
    "load_memory": {"data": npy_bytes(), "bytes": len(npy_bytes())},
    "save": [{"path": old_file(f"saved.{suffix}")} for suffix in ["safetensors", "npz", "pt"]]
    + [{"path": old_file("saved.npz"), "options": {"compress": 1}}],
    "save_tensor": {"path": old_file("saved.npy")},
    "save_memory": {"data": buffer("char[8192]"), "bytes": buffer("size_t *")},
    "cuda_compile": {"source": ADD_SOURCE, "options": ["-DN=4"]},
    "cuda_load": {
        "image": lambda call: add_images(call.ctx.device)[0],
        "bytes": lambda call: len(call.values["image"]),
    },
    "cuda_launch": {
        "name": "add",
        "options": {"grid_x": 1, "block_x": 32},
        "arguments": launch_arguments,
    },
}

# Only a plugin's start function may call this, and the sample of rush_plugin_load runs one.
REACHED_THROUGH_OTHERS = {"plugin_register"}


def each_sample():
    """(function, number of its sample) for all that the device under test has."""
    assert set(SAMPLES) | REACHED_THROUGH_OTHERS <= set(FUNCTIONS)
    return [
        (name, number)
        for name, function in FUNCTIONS.items()
        if name not in REACHED_THROUGH_OTHERS
        and (DEVICE != "cpu" or function.header != "raw_cuda.h")
        for number in range(len(samples_of(name)))
    ]


def samples_of(name):
    samples = SAMPLES.get(name, {})
    return samples if isinstance(samples, list) else [samples]


def is_output(parameter):
    return parameter.type.startswith("rush_") and parameter.type.endswith("**")


def is_count(parameter):
    return parameter.type == "int32_t" and parameter.name.endswith(("rank", "count"))


class Call:
    """One function and its arguments, made in a context of their own. Files go in the working
    folder. `upload(ctx, array)` makes each tensor."""

    def __init__(self, name, number=0, upload=Context.tensor, **context_options):
        self.name, self.function, self.upload = name, FUNCTIONS[name], upload
        self.context_options, self.ctx = context_options, Context(DEVICE, **context_options)
        self.reason = {"error": ffi.new("char[512]"), "error_capacity": 512}
        self.parameters = self.function.parameters
        self.values, self.counts, self.outputs, self.written = {}, {}, {}, []
        self.sample = samples_of(name)[number]
        for p, following in zip(self.parameters, [*self.parameters[1:], None], strict=False):
            if is_output(p):
                self.values[p.name] = self.sample.get(p.name, 1)
            elif is_count(p) and p.name not in self.sample:
                self.counts[p.name] = following.name
            elif p.name != "managed":
                assert p.name in self.sample or p.name in USUAL, (
                    f"{name} needs a sample of {p.name}"
                )
                self.values[p.name] = self.made(self.sample.get(p.name, USUAL.get(p.name)))
        for count, listed in self.counts.items():
            value = self.values[listed]
            self.values[count] = value if isinstance(value, int) else len(value)

    def made(self, value):
        if isinstance(value, np.ndarray):
            return self.upload(self.ctx, value)
        if isinstance(value, list):
            return [self.made(item) for item in value]
        return value(self) if callable(value) and not isinstance(value, type) else value

    def prepare(self, **replaced):
        """Gives a function of no arguments that makes the call, and nothing else."""
        function = getattr(lib, self.function.name)
        values, self.alive, self.outputs, arguments = self.values | replaced, [], {}, []
        for p, kind in zip(self.parameters, ffi.typeof(function).args, strict=True):
            # Each call takes its DLPack struct over.
            value = values[p.name] if p.name in values else self.sample[p.name](self)
            if is_output(p) and isinstance(value, int):
                # They start as garbage, to show that every one is written.
                value = ffi.new(ffi.getctype(kind.item, "[]"), [ffi.cast(kind.item, 1)] * value)
                self.outputs[p.name] = value
            elif isinstance(value, Path):
                value = str(value)
            arguments.append(convert(self.ctx, kind, value, self.alive))
        self.given = values
        return lambda: self.settle(function(*arguments))

    def settle(self, returned):
        """The status, which is RUSH_OK for a function that has none."""
        first = self.given.get(self.parameters[0].name) if self.parameters else None
        if self.name.endswith("_release") and first is not None:
            first.handle = ffi.NULL
        if self.name == "tensor_retain":
            lib.rush_tensor_release(returned)
        has_status = self.function.returns == "rush_status" and self.name != "context_fail"
        return returned if has_status else lib.RUSH_OK

    def message(self):
        is_new = self.name == "context_new"
        return ffi.string(
            self.reason["error"] if is_new else lib.rush_context_error(self.ctx.handle)
        ).decode(errors="replace")

    def left_no_output(self):
        return not any(handle for slots in self.outputs.values() for handle in slots)

    def take_outputs(self):
        """The outputs of a call that succeeded, as objects that release them."""
        taken = [
            self.adopt(handle) for slots in self.outputs.values() for handle in slots if handle
        ]
        self.outputs = {}
        return taken

    def adopt(self, handle):
        kind = ffi.typeof(handle).item.cname.removeprefix("rush_")
        if kind == "tensor":
            return Tensor(self.ctx, handle)
        if kind.startswith("dlpack"):
            return getattr(self.ctx, "from_" + kind)(handle, None)

        def make(out):
            out[0] = handle

        return Dict(self.ctx, make) if kind == "dict" else Handle(kind, make)

    def describe(self, value):
        """What a user can see of an object, in a form that compares with ==."""
        if isinstance(value, list):
            return [self.describe(item) for item in value]
        if isinstance(value, Tensor) and value.handle:
            return self.describe(value.numpy())
        if isinstance(value, np.ndarray):
            return value.dtype.name, value.shape, value.tobytes()
        if isinstance(value, Dict) and value.handle:
            return value.metadata(), {k: self.describe(v) for k, v in value.arrays().items()}
        if isinstance(value, Handle) and value.handle and value.kind == "svd_accumulator":
            rows = lib.rush_svd_accumulator_rows(value.handle)
            return rows, self.describe(self.ctx.svd_accumulator_r(value))
        if isinstance(value, Handle) and value.handle and value.kind == "context":
            return text(lib.rush_context_device(value.handle))
        if isinstance(value, Path):
            return value.read_bytes(), [name for name in os.listdir() if name.startswith(".")]
        if isinstance(value, ffi.CData) and ffi.typeof(value).cname == "rush_generator *":
            return value.position
        return type(value).__name__

    def state(self):
        """All that the call may change, but for its outputs."""
        return self.describe([*self.values.values(), *self.written])

    def buffers(self):
        """What the call wrote to host memory, apart from figures of the process."""
        names = [] if self.name in ("memory_query", "wrap", "system_report") else self.values
        found = [self.values[name] for name in names if name != "stream"]
        return [ffi.buffer(value)[:] for value in found if isinstance(value, ffi.CData)]

    def close(self):
        """Releases everything. The context's tensors must have gone with their owners."""
        ctx = self.ctx
        self.__dict__.clear()
        if lib.rush_tape_is_open(ctx.handle):
            ctx.tape_end()
        lib.rush_scope_end(ctx.handle)
        assert ctx.stats().live_tensors == 0, "tensors leaked"
        ctx.release()
