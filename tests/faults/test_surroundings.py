"""The process's locale, and the spelling of paths, change nothing."""

import contextlib
import locale
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from dicts import assert_same, dict_of, load
from formulas import Formula

from calls import MATRIX, PLUGIN, Call, Handle, each_sample
from capi import BUILD, RushError, ffi, lib, text
from checks import LONG, fails
from consumers import run
from gpu import ADD_SOURCE, Module, check_add, run_alone, simulator_count, system_report

# Turkish has a decimal comma, and in this charset its toupper('i') is not 'I' and bytes past 127
# are letters. Pashto's decimal point takes two bytes.
LOCALES = {"tr_TR.ISO-8859-9": ","} | ({"ps_AF.UTF-8": "\u066b"} if LONG else {})
# With a shell's, a glob's and printf's special characters, and both forms of an accent.
FOLDER = "my files, é e\u0301 模型 🔥 [1]*? 100%s 'a' \\ $x"


@pytest.fixture(scope="module")
def compiled_locales():
    """Kept with the build, since they take seconds to make."""
    folder = BUILD / "tests/locales"
    folder.mkdir(exist_ok=True)
    for name in LOCALES:
        if not (folder / name).exists():
            language, charset = name.split(".")
            draft = folder / f"draft-{os.getpid()}"
            subprocess.run(["localedef", "-i", language, "-f", charset, draft], check=True)
            shutil.copytree(draft, folder / name, dirs_exist_ok=True)
            shutil.rmtree(draft)
    return folder


@pytest.fixture(params=LOCALES)
def foreign_locale(request, compiled_locales, monkeypatch):
    """A context manager, inside which the process has the locale."""
    monkeypatch.setenv("LOCPATH", str(compiled_locales))

    @contextlib.contextmanager
    def inside():
        before = locale.setlocale(locale.LC_ALL)
        locale.setlocale(locale.LC_ALL, request.param)
        try:
            assert locale.localeconv()["decimal_point"] == LOCALES[request.param]
            yield
        finally:
            locale.setlocale(locale.LC_ALL, before)

    return inside


def all_that_a_call_gives(name, number):
    """With its own arguments, and with a fraction that is out of range in the place of each."""
    call, seen = Call(name, number), []
    changes = [{p.name: -1.5} for p in call.parameters if p.type == "double"]
    changes += [{p.name: 1.5 + 0.5j} for p in call.parameters if p.type == "const rush_scalar *"]
    for replaced in [*changes, {}]:
        status = call.prepare(**replaced)()
        outputs = call.describe(call.take_outputs()) if status == lib.RUSH_OK else call.message()
        seen.append((status, outputs, call.state(), call.buffers()))
    call.close()
    return seen


@pytest.mark.cpu
def test_every_function(foreign_locale):
    for sample in each_sample():
        expected = all_that_a_call_gives(*sample)
        with foreign_locale():
            assert all_that_a_call_gives(*sample) == expected, sample


def formatted(ctx, array):
    buffer = ffi.new("char[1000]")
    ctx.format(array, None, buffer, len(buffer), None)
    return text(buffer)


def test_numbers_in_text(ctx, foreign_locale):
    with foreign_locale():
        assert formatted(ctx, np.array([1234.5, -2.5e-9])).startswith("[1234.5, -2.5e-09]")
        assert "1.5-0.25" in formatted(ctx, np.array([1.5 - 0.25j]))
        with fails("DTYPE", "1234.5"):
            ctx.full(np.int32, [1], 1234.5)
        with fails("ARGUMENT", "-0.125"):
            ctx.lstsq(MATRIX, MATRIX, 0, {"relative_cutoff": -0.125})


def test_formulas(ctx, foreign_locale):
    x = np.float32([1, 2])
    with foreign_locale():
        formula = Formula(ctx, "out = max(I,1.5) * .25 + 1.25E1 + min(i, inf)", "I, i")
        assert formula(ctx, x, x).numpy().tolist() == [13.875, 15]
        for mistake in ["out = 1,5 * x", "out = SIN(x)", b"out = s\xfdn(x)", b"\xe9 = 1; out = x"]:
            with pytest.raises(RushError, match="COMPILE"):
                Formula(ctx, mistake)


@pytest.mark.simulator
def test_generated_kernels_are_the_same_text(foreign_locale):
    """A fresh process must find in the cache what this one compiled in the C locale."""
    code = """
        import locale
        from formulas import Formula
        locale.setlocale(locale.LC_ALL, "")
        ctx = Context(DEVICE)
        x = Formula(ctx, "out = 0.5 * x + 1e-3")(ctx, np.float32([3]))
        assert ctx.var(ctx.gelu(x), [0], 0, 0.5).numpy() == 0
        print(simulator_count("nvrtcCompileProgram"), locale.localeconv()["decimal_point"] == ".")
    """
    assert run_alone(code, LC_ALL="C").endswith(" True\n")
    with foreign_locale():
        name = locale.setlocale(locale.LC_NUMERIC)
    assert run_alone(code, LC_ALL=name) == "0 False\n"


@pytest.mark.cpu
def test_environment_variables(foreign_locale, monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_SIMD", "plain")
    monkeypatch.setenv("RUSHLIGHT_THREADS", "12")
    expected = system_report()
    with foreign_locale():
        assert system_report() == expected
        assert "SIMD: plain" in expected and "Threads: 12" in expected


@pytest.fixture
def folder(tmp_path):
    (tmp_path / FOLDER).mkdir()
    return tmp_path / FOLDER


@pytest.mark.parametrize("suffix", ["safetensors", "npy", "npz", "pt"])
def test_files_in_odd_places(ctx, folder, suffix):
    path, name = folder / f"{FOLDER}.{suffix}", "" if suffix == "npy" else "層 1.weight"
    for _ in range(2):
        ctx.save(dict_of(ctx, {name: MATRIX}), str(path), None)
    assert list(folder.iterdir()) == [path]
    assert_same(load(ctx, path).arrays(), {name: MATRIX})
    with fails("NO_FILE", FOLDER):
        load(ctx, folder / "absent")


@pytest.mark.cpu
def test_a_path_that_is_not_utf8(ctx, tmp_path):
    path = bytes(tmp_path) + b"/caf\xe9.npy"
    ctx.save_tensor(MATRIX, path, None)
    assert os.listdir(bytes(tmp_path)) == [b"caf\xe9.npy"]
    np.testing.assert_array_equal(ctx.load_tensor(path, None).numpy(), MATRIX)


@pytest.mark.cpu
def test_a_plugin_in_an_odd_place(ctx, folder):
    plugin = Handle("plugin", ctx.plugin_load, str(shutil.copy(PLUGIN, folder / f"{FOLDER}.so")))
    assert lib.rush_plugin_find(plugin.handle, b"product")


@pytest.mark.cpu
def test_openblas_in_an_odd_place(folder):
    lib.rush_blas_name()
    with open("/proc/self/maps") as maps:
        system = re.search(r"/\S*/libopenblas\S*", maps.read())[0]
    (path := folder / "libopenblas.so.0").symlink_to(system)
    report = run(BUILD / "rushlight-info", RUSHLIGHT_BLAS=path)
    assert f"BLAS: {path}" in report and "OpenBLAS 0." in report


@pytest.mark.simulator
def test_the_kernel_cache_in_an_odd_place(ctx, folder, monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_CACHE", str(folder / FOLDER))
    before = simulator_count("nvrtcCompileProgram")
    for _ in range(2):
        check_add(ctx, Module(ctx, ADD_SOURCE))
    assert simulator_count("nvrtcCompileProgram") == before + 1
    assert len(list((folder / FOLDER).iterdir())) == 1


@pytest.mark.simulator
def test_cuda_in_an_odd_place(folder):
    (path := folder / "cuda").symlink_to(BUILD / "cudasim")
    code = """
        a = np.eye(9, dtype="f4")
        assert (Context("cuda").matmul(a, a).numpy() == a).all()
        print(system_report())
    """
    assert f"cuBLAS: {path}/libcublas" in run_alone(code, RUSHLIGHT_CUDA_PATH=path)
