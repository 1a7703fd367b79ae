"""Users' own CUDA kernels, and the caller's own streams and memory."""

import ctypes
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from capi import Context, ffi, lib
from checks import DEVICE, fails
from gpu import (
    ADD_SOURCE,
    Module,
    add_images,
    check_add,
    made_by,
    nvidia,
    run_alone,
    simulator_count,
)

SOURCE = (
    ADD_SOURCE
    + """
extern "C" __global__ void count_threads(int *count) { atomicAdd(count, 1); }

struct line { double slope; long long offset; };
extern "C" __global__ void evaluate(double *y, char x, line f) { *y = f.slope * x + f.offset; }

extern "C" __global__ void reverse(int *data, int n) {
    extern __shared__ int staged[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) staged[i] = data[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] = staged[n - 1 - i];
}
"""
)


@pytest.fixture(scope="module")
def module():
    """It outlives the context that compiled it."""
    return Module(Context(DEVICE), SOURCE)


def address_of(t):
    return ctypes.c_void_p(int(ffi.cast("uintptr_t", lib.rush_tensor_data(t.handle))))


@pytest.mark.cpu
def test_the_cpu_refuses(ctx):
    for code in (ADD_SOURCE, b"image"):
        with fails("WRONG_DEVICE", "CPU"):
            Module(ctx, code)
    with fails("WRONG_DEVICE", "rush_cuda_launch"):
        ctx.cuda_launch(None, "add", None, [])
    with fails("WRONG_DEVICE", "rush_cuda_stream"):
        ctx.cuda_stream(ffi.new("void **"))
    lib.rush_cuda_module_release(ffi.NULL)


@pytest.mark.cuda
class TestKernels:
    def test_tensors_and_values(self, ctx, module):
        check_add(ctx, module)
        y = ctx.tensor(0.0)
        line = np.array((0.5, 2**40), [("slope", "f8"), ("offset", "i8")])
        module.launch(ctx, "evaluate", y, np.int8(3), line)
        assert y.numpy() == 2**40 + 1.5

    def test_each_dimension_of_the_launch(self, ctx, module):
        count = ctx.tensor(0, np.int32)
        grid = {"grid_x": 2, "grid_y": 3, "grid_z": 5}
        module.launch(ctx, "count_threads", count, **grid, block_x=7, block_y=4, block_z=9)
        module.launch(ctx, "count_threads", count, grid_x=0)
        assert count.numpy() == 2 * 3 * 5 * 7 * 4 * 9

    def test_shared_memory_past_48_kib(self, ctx, module):
        values = np.arange(15000, dtype=np.int32)
        t = ctx.tensor(values)
        module.launch(ctx, "reverse", t, np.int32(15000), block_x=64, shared_bytes=values.nbytes)
        assert_array_equal(t.numpy(), values[::-1])

    def test_options_reach_the_compiler(self, ctx):
        source, t = 'extern "C" __global__ void put(int *out) { *out = N; }', ctx.tensor(0, "i4")
        for n in (4, 5):
            # The module is released with its kernel still queued.
            Module(ctx, source, f"-DN={n}").launch(ctx, "put", t)
            assert t.numpy() == n

    def test_threads_share_a_module(self, module):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: check_add(Context(DEVICE), module), range(8)))

    def test_compile_errors_give_the_log(self, ctx):
        with fails("COMPILE", "rush_cuda_compile", "misspelt", "kernel.cu", "3"):
            Module(ctx, '\n\nextern "C" __global__ void f(int *out) { *out = misspelt; }')
        with fails("COMPILE", "--no-such-option"):
            Module(ctx, ADD_SOURCE, "--no-such-option")
        for option in ("-arch=sm_75", "--gpu-architecture=sm_75"):
            with fails("ARGUMENT", "options[1]", "architecture"):
                Module(ctx, ADD_SOURCE, "-DN", option)
        with fails("ARGUMENT", "options[0] is NULL"):
            Module(ctx, ADD_SOURCE, None)
        with fails("ARGUMENT", "option_count is 65"):
            Module(ctx, ADD_SOURCE, *["-DN"] * 65)
        with fails("ARGUMENT", "source is NULL"):
            ctx.cuda_compile(None, [], ffi.new("rush_cuda_module **"))
        with fails("ARGUMENT", "out is NULL"):
            ctx.cuda_compile(ADD_SOURCE, [], None)

    def test_images(self, ctx):
        cubin, ptx = add_images(ctx.device)
        for image in (cubin, ptx, ptx.partition(b"\0")[0]):
            check_add(ctx, Module(ctx, image))

    def test_bad_images(self, ctx):
        with fails("COMPILE", "rush_cuda_load", "refused"):
            Module(ctx, b"this is no PTX")
        with fails("ARGUMENT", "bytes is 0"):
            Module(ctx, b"")
        # An ELF header whose two section headers start at 64, and a fatbin of 16 + 100 bytes.
        elf = struct.pack("<5s35xQ10xHH2x", b"\x7fELF\x02", 64, 64, 2)
        fatbin = struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 100)
        for image in (elf[:20], elf + bytes(127), fatbin[:8], fatbin + bytes(99)):
            with fails("COMPILE", "cut short"):
                Module(ctx, image)

    def test_bad_launches(self, ctx, module):
        t = ctx.tensor([0, 0, 0], np.int32)
        with fails("ARGUMENT", '"absent"'):
            module.launch(ctx, "absent")
        with fails("ARGUMENT", "block_x"):
            module.launch(ctx, "count_threads", t, block_x=0)
        for sizes in (
            {"grid_x": 2**31},
            {"grid_y": 65536},
            {"grid_z": 65536},
            {"block_x": 33, "block_y": 32},
            {"block_x": 2**16, "block_y": 2**16},
            {"block_z": 65},
            {"shared_bytes": 2**20},
            {"shared_bytes": 2**32},
        ):
            with fails("UNSUPPORTED", "past the limit"):
                module.launch(ctx, "count_threads", t, **sizes)
        both = {"input": t.handle, "output": t.handle}
        for argument in ({}, both, {"value": t.handle}, {"input": t.handle, "value_bytes": 8}):
            with fails("ARGUMENT", "arguments[0]", "exactly one"):
                module.launch(ctx, "count_threads", argument)
        with fails("ARGUMENT", "arguments[0]", "contiguous"):
            module.launch(ctx, "count_threads", ctx.flip(t, 0, None))
        with fails("READ_ONLY", "arguments[0]"):
            module.launch(ctx, "count_threads", ctx.broadcast_to(t, [2, 3]))
        for other in ("cpu", DEVICE):
            with fails("WRONG_DEVICE", "arguments[0]"):
                module.launch(ctx, "count_threads", Context(other).tensor(0, np.int32))
        with fails("ARGUMENT", "module is NULL"):
            ctx.cuda_launch(None, "add", {"block_x": 1}, [])
        with fails("ARGUMENT", "arguments is NULL"):
            ctx.cuda_launch(module, "add", {"block_x": 1}, 3, None)
        assert not t.numpy().any()

    # A card's driver may be too old to tell.
    @pytest.mark.simulator
    def test_arguments_must_match_the_parameters(self, ctx, module):
        t = ctx.tensor([0], np.float32)
        with fails("ARGUMENT", "argument_count is 2", "add takes 3"):
            module.launch(ctx, "add", t, t)
        with fails("ARGUMENT", "arguments[2] has 8 bytes", "takes 4"):
            module.launch(ctx, "add", t, t, np.int64(1))

    @pytest.mark.simulator
    def test_a_driver_that_cannot_list_parameters(self):
        code = "ctx = Context(DEVICE); check_add(ctx, Module(ctx, ADD_SOURCE)); del ctx"
        run_alone(code, CUDASIM_MISSING_SYMBOL="cuFuncGetParamInfo")

    @pytest.mark.simulator
    def test_a_module_belongs_to_its_gpu(self, ctx):
        before, second = simulator_count("live_modules"), Context("cuda:1")
        module = Module(second, ADD_SOURCE)
        check_add(second, module)
        with fails("WRONG_DEVICE", "module is on cuda:1"):
            check_add(ctx, module)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(module.release).result()
        assert simulator_count("live_modules") == before


@pytest.mark.cuda
class TestTheCallersOwn:
    @pytest.fixture(autouse=True)
    def current_device(self, ctx):
        nvidia("cudaSetDevice", int(ctx.device[5:]))

    def test_work_on_the_native_stream_is_ordered(self, ctx):
        stream = ffi.new("void **")
        ctx.cuda_stream(stream)
        stream = ctypes.c_void_p(int(ffi.cast("uintptr_t", stream[0])))
        t = ctx.tensor([1, 2, 3, 4], np.uint8)
        nvidia("cudaMemsetAsync", address_of(t), 9, ctypes.c_size_t(2), stream)
        assert_array_equal(ctx.flip(t, 0, None).numpy(), [4, 3, 9, 9])

    @pytest.mark.parametrize("default", [False, True])
    def test_an_adopted_stream_stays_the_callers(self, default):
        stream = ctypes.c_void_p() if default else made_by("cudaStreamCreateWithFlags", 1)
        adopter = Context(DEVICE, adopt_stream=1, stream=ffi.cast("void *", stream.value or 0))
        t, found = adopter.tensor([1, 2, 3], np.uint8), ctypes.create_string_buffer(3)
        nvidia("cudaMemcpyAsync", found, address_of(t), ctypes.c_size_t(3), 2, stream)
        nvidia("cudaStreamSynchronize", stream)
        assert found.raw == b"\1\2\3"
        t.release()
        adopter.release()
        nvidia("cudaStreamSynchronize" if default else "cudaStreamDestroy", stream)

    def test_the_per_thread_stream_is_refused(self):
        with fails("ARGUMENT", "cudaStreamPerThread"):
            Context(DEVICE, adopt_stream=1, stream=ffi.cast("void *", 2))

    def test_wrapped_memory_is_given_back_after_queued_work(self, ctx):
        memory, found = made_by("cudaMalloc", ctypes.c_size_t(24)), np.zeros(3)

        @ffi.callback("rush_release_fn")
        def read_back(_):
            nvidia("cudaMemcpy", ctypes.c_void_p(found.ctypes.data), memory, ctypes.c_size_t(24), 2)

        t = ctx.wrap(np.float64, [3], ffi.cast("void *", memory.value), {"release": read_back})
        ctx.fill(t, 2.5)
        t.release()
        assert_array_equal(found, 2.5)
        nvidia("cudaFree", memory)
        with fails("WRONG_DEVICE", "host memory"):
            ctx.wrap(np.float64, [3], ffi.from_buffer(found), None)

    @pytest.mark.simulator
    def test_streams_and_memory_of_another_gpu_are_refused(self, ctx):
        second = Context("cuda:1")
        stream, t = ffi.new("void **"), second.tensor([1.0])
        second.cuda_stream(stream)
        with fails("WRONG_DEVICE", "options->stream", "cuda:0"):
            Context("cuda:0", adopt_stream=1, stream=stream[0])
        with fails("WRONG_DEVICE", "data is on cuda:1"):
            ctx.wrap(np.float64, [1], lib.rush_tensor_data(t.handle), None)
