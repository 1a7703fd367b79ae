"""Plugins, built and loaded as their users do."""

import ctypes
import os
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from capi import BUILD, ROOT, Context, Tensor, ffi, lib, text
from checks import DEVICE, LAYOUTS, check_allocation_failures, fails, laid_out
from consumers import run
from gpu import run_alone

CC = [*os.environ.get("CC", "cc").split(), f"-I{ROOT}/capi/include"]
D_SIGMOID = BUILD / "examples/d_sigmoid.so"
SAMPLE = BUILD / "tests/sample.so"
A, B = np.array([1.0, 2.0, 3.0]), np.array([4.0, -5.0, 6.0])


class Plugin:
    def __init__(self, ctx, path):
        self.handle, out = ffi.NULL, ffi.new("rush_plugin **")
        ctx.plugin_load(str(path), out)
        self.handle = out[0]

    def release(self):
        lib.rush_plugin_release(self.handle)
        self.handle = ffi.NULL

    __del__ = release

    def call(self, ctx, name, inputs, parameters=(), outputs=1):
        results = ffi.new("rush_tensor *[]", outputs)
        scalars = [{"integer": value} for value in parameters]
        ctx.plugin_call(self, name, inputs, scalars, outputs, results)
        return tuple(Tensor(ctx, handle) for handle in results)


def gradients(ctx, result, *sources):
    results = ffi.new("rush_tensor *[]", len(sources))
    ctx.tape_gradients(result, np.ones(result.shape), sources, None, results)
    return [Tensor(ctx, handle).numpy() for handle in results]


def build(source, library):
    run(*CC, "-shared", "-fPIC", source, "-o", library)


@pytest.fixture
def sample(ctx):
    return Plugin(ctx, SAMPLE)


def live_operations():
    return ctypes.c_int.in_dll(ctypes.CDLL(SAMPLE), "live_operations").value


@pytest.mark.parametrize("layout", LAYOUTS)
def test_d_sigmoid(ctx, layout):
    z = np.linspace(-4, 4, 6).reshape(2, 3)
    (out,) = Plugin(ctx, D_SIGMOID).call(ctx, "d_sigmoid", [laid_out(ctx, z, layout)])
    assert_allclose(out.numpy(), 0.25 / np.cosh(z / 2) ** 2, 1e-13)


def test_operations_are_listed_and_called(ctx, sample):
    count = lib.rush_plugin_operation_count(sample.handle)
    listed = [lib.rush_plugin_operation_at(sample.handle, i) for i in range(-1, count + 1)]
    assert (count, listed[0], listed[-1]) == (6, ffi.NULL, ffi.NULL)
    assert text(listed[1].name) == "product" and listed[1].output_count == 2
    assert lib.rush_plugin_find(sample.handle, b"failing") == listed[-2]
    product, same = sample.call(ctx, "product", [A, B], [3], 2)
    sample.release()
    assert_array_equal([product.numpy(), same.numpy()], [3 * A * B, A])


@pytest.mark.parametrize(
    "name, inputs, parameters, outputs, status, words",
    [
        ("absent", [A, B], [0], 2, "ARGUMENT", '"absent"; it has product, cpu_only'),
        ("product", [A], [0], 2, "ARGUMENT", "product has 2 inputs, not 1"),
        ("product", [A, B], [], 2, "ARGUMENT", "has 1 parameter, not 0"),
        ("product", [A, B], [0], 40, "ARGUMENT", "has 2 outputs, not 40"),
        ("product", [A, None], [0], 2, "ARGUMENT", "is NULL"),
        ("product", [A, B[:2]], [0], 2, "SHAPE", "rush_multiply"),
        ("forgetful", [A, B], [0], 2, "ARGUMENT", "forgetful"),
        ("failing", [A, B], [1], 2, "SHAPE", "too wide"),
        ("failing", [A, B], [0], 2, "INDEX", "failing"),
    ],
)
def test_a_failed_call_leaks_nothing(ctx, sample, name, inputs, parameters, outputs, status, words):
    with fails(status, words):
        sample.call(ctx, name, inputs, parameters, outputs)


@pytest.mark.cuda
def test_a_cpu_function_never_runs_on_a_gpu(ctx, sample):
    with fails("UNSUPPORTED", "cpu_only has no forward function for cuda"):
        sample.call(ctx, "cpu_only", [A, B], [1], 2)


@pytest.mark.parametrize(
    "fault, status, words",
    [
        ("fails silently", "SINGULAR", "RUSH_ERR_SINGULAR"),
        ("fails a call", "ARGUMENT", "rush_add"),
        ("product", "ARGUMENT", "product is registered twice"),
        ("empty", "ARGUMENT", "no forward function"),
        ("two words", "ARGUMENT", "letters, digits"),
        ("x" * 64, "ARGUMENT", "1 to 63"),
    ],
)
def test_a_failed_start_registers_nothing(ctx, monkeypatch, fault, status, words):
    before = live_operations()
    monkeypatch.setenv("SAMPLE_START", fault)
    with fails(status, "sample.so failed to start", words):
        Plugin(ctx, SAMPLE)
    assert live_operations() == before


def test_files_that_cannot_be_loaded(ctx, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.so").write_text("not a library\n" * 99)
    for path, words in [
        ("libm.so.6", "No such file"),
        ("text.so", "cannot load text.so"),
        (BUILD / "librushlight.so", "does not export rush_plugin_entry"),
    ]:
        with fails("NO_LIBRARY", words):
            Plugin(ctx, path)
    shutil.copy(D_SIGMOID, "bare.so")
    Plugin(ctx, "bare.so").release()


@pytest.mark.cpu
def test_a_newer_abi_is_refused_and_an_older_one_works(ctx, tmp_path):
    for name, change in ("newer", "+ 1"), ("older", "- 1"):
        headers = shutil.copytree(ROOT / "capi/include", tmp_path / name)
        table = headers / "rushlight/plugin_table.h"
        table.write_text(re.sub(r"(ABI) (\d+)", rf"\1 (\2 {change})", table.read_text()))
        source = tmp_path / f"{name}.c"
        example = ROOT / "examples/plugin/d_sigmoid.c"
        source.write_text(f'#include "{table}"\n#include "{example}"\n')
        build(source, tmp_path / f"{name}.so")
    with fails("UNSUPPORTED", "built for a newer Rushlight"):
        Plugin(ctx, tmp_path / "newer.so")
    assert Plugin(ctx, tmp_path / "older.so").call(ctx, "d_sigmoid", [0 * A])[0].numpy()[0] == 0.25


def test_running_out_of_memory():
    def load_and_call(ctx, a, b):
        plugin = Plugin(ctx, SAMPLE)
        try:
            return plugin.call(ctx, "product", [a, b], [2], 2)
        finally:
            plugin.release()

    assert_array_equal(check_allocation_failures(load_and_call, A, B), [2 * A * B, A])


@pytest.mark.cpu
def test_a_second_copy_of_the_library_is_refused(tmp_path):
    copy = shutil.copy(BUILD / "librushlight.so", tmp_path / "copy.so")
    printed = run_alone(f"""
        other, ctx = ffi.dlopen("{copy}"), ffi.new("rush_context **")
        plugin = ffi.new("rush_plugin **")
        other.rush_context_new(b"cpu", ffi.NULL, ctx)
        assert other.rush_plugin_load(ctx[0], b"{D_SIGMOID}", plugin) == 0
        ffi.dlclose(other)
        assert "{copy}" in open("/proc/self/maps").read()
        with fails("UNSUPPORTED", "another copy of Rushlight"):
            Context().plugin_load("{D_SIGMOID}", plugin)
    """)
    assert not printed


@pytest.mark.cpu
def test_the_table_is_whole_and_linked_only_on_need():
    table = (ROOT / "capi/include/rushlight/plugin_table.h").read_text()
    exported = run("nm", "-D", "--defined-only", BUILD / "librushlight.so").split()[2::3]
    assert set(re.findall(r"\(\*(rush_\w+)\)", table)) == set(exported)
    assert "rush_plugin_table" in run("nm", BUILD / "examples/call_plugin")
    assert "rush_plugin_table" not in run("nm", BUILD / "examples/hello")
    assert re.findall(r"rush_\w+", run("nm", "-D", D_SIGMOID)) == ["rush_plugin_entry"]
    assert "rushlight" not in run("readelf", "-d", D_SIGMOID)


def test_the_tape_keeps_a_plugin_alive(ctx):
    before = live_operations()
    plugin, again, a, b = *(Plugin(ctx, SAMPLE) for _ in "12"), ctx.tensor(A), ctx.tensor(B)
    again.release()
    ctx.tape_begin()
    ctx.tape_watch(a)
    ctx.tape_watch(b)
    total = ctx.concatenate(plugin.call(ctx, "product", [a, b], [3], 2), 0)
    plugin.release()
    assert live_operations() == before + 6
    assert_array_equal(gradients(ctx, total, a, b), [3 * B + 1, 3 * A])
    ctx.tape_end()
    assert live_operations() == before


@pytest.mark.parametrize("name", ["no_backward", "no_gradient"])
def test_a_missing_gradient_is_an_error(ctx, sample, name):
    a = ctx.tensor(A)
    ctx.tape_begin()
    ctx.tape_watch(a)
    with fails("NO_GRADIENT", name):
        gradients(ctx, sample.call(ctx, name, [a, B], [1], 2)[0], a)
    ctx.tape_end()


def test_a_static_c_program_differentiates_through_d_sigmoid():
    printed = run(BUILD / "examples/call_plugin", D_SIGMOID, DEVICE)
    found = np.array([line.split() for line in printed.splitlines()[1:]], float).T
    s = 1 / (1 + np.exp(-found[0]))
    assert found.shape == (3, 5)
    assert_allclose(found[1:], [s * (1 - s), s * (1 - s) * (1 - 2 * s)], atol=1e-6)


@pytest.mark.cpu
def test_threads_load_call_and_differentiate_at_once(ctx):
    """cffi releases the GIL in each call."""
    shared, together = Plugin(ctx, D_SIGMOID), threading.Barrier(4)

    def work(seed):
        own, values = Context(), np.random.default_rng(seed).normal(size=2000)
        s = 1 / (1 + np.exp(-values))
        together.wait()
        for step in range(60):
            plugin, z = shared if step % 4 else Plugin(own, D_SIGMOID), own.tensor(values)
            own.tape_begin()
            own.tape_watch(z)
            (out,) = plugin.call(own, "d_sigmoid", [z])
            found = [out.numpy(), *gradients(own, out, z)]
            own.tape_end()
            assert_allclose(found, [s * (1 - s), s * (1 - s) * (1 - 2 * s)], atol=1e-14)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
