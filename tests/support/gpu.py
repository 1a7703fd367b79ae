"""For tests of the CUDA host layer: raw kernels, NVIDIA calls, and the simulator controls."""

import contextlib
import ctypes
import functools
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

from capi import BUILD, Tensor, ffi, lib, text


class Module:
    """A rush_cuda_module, from source (str) or an image (bytes), released with this object."""

    def __init__(self, ctx, code, *options):
        self.handle, out = ffi.NULL, ffi.new("rush_cuda_module **")
        if isinstance(code, str):
            ctx.cuda_compile(code, list(options), out)
        else:
            ctx.cuda_load(ffi.from_buffer(code), len(code), out)
        self.handle = out[0]

    def release(self):
        lib.rush_cuda_module_release(self.handle)
        self.handle = ffi.NULL

    __del__ = release

    def launch(self, ctx, name, *arguments, **sizes):
        """An argument is a Tensor to write, a NumPy value, or a rush_cuda_argument as a dict."""

        def described(argument):
            if isinstance(argument, Tensor):
                return {"output": argument.handle}
            if isinstance(argument, dict):
                return argument
            return {"value": ffi.from_buffer(argument.tobytes()), "value_bytes": argument.nbytes}

        sizes = {"grid_x": 1, "block_x": 1} | sizes
        ctx.cuda_launch(self, name, sizes, [described(argument) for argument in arguments])


ADD_SOURCE = """
extern "C" __global__ void add(float *y, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += x[i];
}
"""


def check_add(ctx, module):
    """The module's kernel `add` does what the one in ADD_SOURCE does."""
    values = np.arange(100, dtype=np.float32)
    x, y = ctx.tensor(values), ctx.tensor(values**2)
    module.launch(ctx, "add", y, {"input": x.handle}, np.int32(100), grid_x=4, block_x=32)
    np.testing.assert_array_equal(y.numpy(), values**2 + values)


def system_report():
    buffer = ffi.new("char[32768]")
    assert lib.rush_system_report(buffer, len(buffer), ffi.NULL) == lib.RUSH_OK
    return text(buffer)


@functools.cache
def _library(title):
    return ctypes.CDLL(re.search(rf"^{title}: (.*) \(CUDA", system_report(), re.M)[1])


def nvidia(routine, *arguments):
    """Calls the driver, runtime or NVRTC that the library uses. The call must succeed."""
    kinds = {"cuda": "CUDA runtime", "cu": "CUDA driver", "nvrtc": "NVRTC"}
    library = _library(kinds[re.match("[a-z]+", routine)[0]])
    assert getattr(library, routine)(*arguments) == 0, routine


def made_by(routine, *arguments):
    """The handle that a routine returns through its first parameter."""
    handle = ctypes.c_void_p()
    nvidia(routine, ctypes.byref(handle), *arguments)
    return handle


@functools.cache
def add_images(device):
    """ADD_SOURCE as a cubin and as PTX, compiled for a GPU without the library."""
    ordinal, major, minor = int(device[5:]), ctypes.c_int(), ctypes.c_int()
    nvidia("cudaDeviceGetAttribute", ctypes.byref(major), 75, ordinal)
    nvidia("cudaDeviceGetAttribute", ctypes.byref(minor), 76, ordinal)
    program = made_by("nvrtcCreateProgram", ADD_SOURCE.encode(), None, 0, None, None)
    option = ctypes.c_char_p(b"-arch=sm_%d%d" % (major.value, minor.value))
    nvidia("nvrtcCompileProgram", program, 1, ctypes.byref(option))
    images = []
    for kind in ("CUBIN", "PTX"):
        size = ctypes.c_size_t()
        nvidia(f"nvrtcGet{kind}Size", program, ctypes.byref(size))
        image = ctypes.create_string_buffer(size.value)
        nvidia(f"nvrtcGet{kind}", program, image)
        images.append(image.raw)
    nvidia("nvrtcDestroyProgram", ctypes.byref(program))
    return images


@functools.cache
def _simulator():
    simulator = ctypes.CDLL(BUILD / "cudasim/libcudasim.so")
    simulator.cudasim_count.restype = ctypes.c_int64
    return simulator


def simulator_count(name):
    """A counter of the simulator, or how often a routine was called: see docs/simulator.md."""
    return _simulator().cudasim_count(name.encode())


@contextlib.contextmanager
def simulating(**settings):
    """Changes settings of the simulator for a block."""
    for name, value in settings.items():
        _simulator().cudasim_set(name.encode(), str(value).encode())
    try:
        yield
    finally:
        for name in settings:
            _simulator().cudasim_set(name.encode(), None)


def start_process(code, **environment):
    """Starts Python on `code`, with the test helpers imported. None removes a variable."""
    imports = "from capi import *\nfrom checks import *\nfrom gpu import *\n"
    folders = filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
    variables = os.environ | environment | {"PYTHONPATH": os.pathsep.join(folders)}
    return subprocess.Popen(
        [sys.executable, "-c", imports + textwrap.dedent(code)],
        env={name: str(value) for name, value in variables.items() if value is not None},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def output_of(process):
    """What a process printed. It must succeed."""
    try:
        output, _ = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, output
    return output


def run_alone(code, **environment):
    """For what a process does only once, such as finding the libraries, or cannot recover from."""
    return output_of(start_process(code, **environment))


def openblas_double(source, folder):
    """Builds a C file of this folder into a library that replaces some routines of OpenBLAS."""
    double, compiler = folder / "libdouble.so", os.environ.get("CC", "cc")
    command = [compiler, "-shared", "-fPIC", Path(__file__).with_name(source), "-o", double]
    subprocess.run([*command, "-Wl,--no-as-needed", "-l:libopenblas.so.0", "-ldl"], check=True)
    return double
