"""Files and libraries as only Windows has them. test_windows.py runs this in a Windows Python."""

import _ctypes
import _winapi
import ctypes
import os
import shutil

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from capi import BUILD, Context, ffi, lib
from checks import fails
from gpu import system_report

VALUES = np.arange(1000.0)


@pytest.fixture
def ctx():
    return Context()


def load(ctx, path):
    return ctx.load_tensor(str(path), None).numpy()


def save(ctx, path, values=VALUES):
    ctx.save_tensor(values, str(path), None)


@pytest.mark.parametrize("folder", ["my données 数据 🕯", "\\".join(["d" * 60] * 6)], ids=len)
def test_any_path_works(ctx, tmp_path, folder, monkeypatch):
    exact = f"\\\\?\\{tmp_path}\\{folder}"
    os.makedirs(exact)
    monkeypatch.chdir(tmp_path)
    for step, spelling in enumerate([exact, exact[4:], folder, "./" + folder.replace("\\", "/")]):
        path = spelling + ("\\" if spelling == exact else "/") + "ñ.npy"
        save(ctx, path, VALUES + step)
        assert os.listdir(exact) == ["ñ.npy"]
        assert_array_equal(np.load(exact + "\\ñ.npy"), VALUES + step)
        assert_array_equal(load(ctx, path), VALUES + step)


def test_what_is_not_a_file_is_refused(ctx, tmp_path):
    (tmp_path / "folder.npy").mkdir()
    for status, path, cause in [
        ("IO", tmp_path / "folder.npy", "it is a folder"),
        ("IO", tmp_path / "what?.npy", "does not allow"),
        ("IO", tmp_path / ("n" * 5000 + ".npy"), ""),
        ("NO_FILE", tmp_path / "no/a.npy", "no such file"),
    ]:
        with fails(status, cause):
            load(ctx, path)
        with fails(status, cause):
            save(ctx, path)
    with fails("IO", "not a regular file"):
        load(ctx, "NUL")
    out = ffi.new("rush_tensor **")
    assert lib.rush_load_tensor(ctx.handle, "é".encode("cp1252"), ffi.NULL, out) == lib.RUSH_ERR_IO
    assert b"not UTF-8" in ffi.string(lib.rush_context_error(ctx.handle))
    assert os.listdir(tmp_path) == ["folder.npy"]


@pytest.mark.parametrize("sharing", [0, 1, 3], ids=["nothing", "reading", "writing"])
def test_a_file_that_another_program_holds_is_kept(ctx, tmp_path, sharing):
    path = tmp_path / "old.npy"
    path.write_bytes(b"old")
    held = _winapi.CreateFile(
        str(path), _winapi.GENERIC_READ, sharing, 0, _winapi.OPEN_EXISTING, 0, 0
    )
    with fails("IO", "old.npy", "another program has it open"):
        save(ctx, path)
    _winapi.CloseHandle(held)
    assert path.read_bytes() == b"old" and os.listdir(tmp_path) == ["old.npy"]
    save(ctx, path)
    assert_array_equal(np.load(path), VALUES)


def test_settings_are_read_as_unicode(monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_CUDA_PATH", "C:\\библиотеки")
    assert "C:\\библиотеки/nvcuda.dll: no such file" in system_report()


def test_a_host_may_unload_the_library_while_its_threads_live(tmp_path, monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_THREADS", "3")
    path = shutil.copy(BUILD / "rushlight.dll", tmp_path / "copy.dll")
    for _ in range(3):
        library, ctx, t = ctypes.CDLL(str(path)), ctypes.c_void_p(), ctypes.c_void_p()
        shape = ctypes.c_int64(1 << 22)
        assert library.rush_context_new(b"cpu", None, ctypes.byref(ctx)) == 0
        assert library.rush_ones(ctx, lib.RUSH_F32, 1, ctypes.byref(shape), ctypes.byref(t)) == 0
        library.rush_tensor_release(t)
        library.rush_context_release(ctx)
        _ctypes.FreeLibrary(library._handle)
    assert ctypes.windll.kernel32.GetModuleHandleW("copy.dll"), "its threads lost their code"


@pytest.mark.parametrize("dtype", ["f", "d"])
def test_large_angles(ctx, dtype):
    angles = np.array([3e9, 1e25, 3e38], dtype)
    for name in "sin", "cos":
        expected = [float(getattr(mpmath, name)(float(angle))) for angle in angles]
        assert_allclose(getattr(ctx, name)(angles).numpy(), expected, 4 * np.finfo(dtype).eps)
    turns = [complex(mpmath.expj(float(angle))) for angle in angles]
    assert_allclose(ctx.exp(1j * angles).numpy(), turns, 4 * np.finfo(dtype).eps)
