"""The MinGW build for 64-bit Windows, under Wine."""

import os
import re
import subprocess

import pytest

from guests import BUILD, KITS, ROOT, Guest, output, public_functions

PYTHON = KITS / "windows/python"
WINE = {
    "WINEPREFIX": str(BUILD / "wine"),
    "WINEDEBUG": "-all",
    "WINEPATH": str(PYTHON / "Library/bin"),  # For zlib.
    # No installers or debugger; and NumPy needs functions that Wine's C library lacks.
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe,winedbg.exe=d;ucrtbase=n,b",
    "LC_ALL": "C.UTF-8",
    "DISPLAY": "",
}
# Where the reference is at fault on Windows.
NO_REFERENCE = [
    "test_complex_extremes",  # NumPy takes these two from Microsoft's C library.
    "test_complex_infinities_and_nan",
    "cumsum",  # It needs a long double that is wider than a double.
    "test_npz_both_ways",  # zipfile changes a backslash in a name.
    "test_safetensors_both_ways",  # The version that Wine can load lacks complex numbers.
]


@pytest.fixture(scope="module")
def guest():
    guest = Guest("windows", "WITH_LUA=ON", launcher=["wine"], environment=WINE)
    (BUILD / "wine").mkdir(exist_ok=True)
    # Wine's services stay up between programs, and must not hold the pipe of the first.
    quietly = {"env": os.environ | WINE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    subprocess.run(["wineserver", "--persistent=60"], **quietly)
    subprocess.run(["wine", "winecfg", "-v", "win10"], check=True, **quietly)
    yield guest
    subprocess.run(["wineserver", "--kill"], **quietly)


def linkage(path):
    """The DLLs that it needs, and the names that it exports."""
    headers = output("x86_64-w64-mingw32-objdump", "-p", path)
    exported = re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.M)
    return set(re.findall(r"DLL Name: (\S+)", headers.replace("KERNEL", "kernel"))), set(exported)


def test_the_dlls_need_only_windows_and_export_only_their_interface(guest):
    for path, interface in {
        "rushlight.dll": public_functions(),
        "examples/d_sigmoid.dll": {"rush_plugin_entry"},
        "bindings/lua/lua/rushlight.dll": {"luaopen_rushlight"},
        "examples/hello.exe": set(),
    }.items():
        needed, exported = linkage(guest.product / path)
        assert needed and needed <= {"kernel32.dll", "ADVAPI32.dll", "msvcrt.dll"}, path
        assert exported == interface, path


def test_no_move_needs_the_stack_aligned_to_more_than_16_bytes(guest):
    code = output("x86_64-w64-mingw32-objdump", "-d", guest.product / "rushlight.dll")
    assert re.search(r"vmovups +%zmm\d+,.*\(%rsp\)", code)
    assert not re.search(r"vmov(aps|apd|dqa\d*) .*([yz]mm.*\(|\).*[yz]mm)", code)


@pytest.mark.parametrize(
    "compiler",
    [
        "x86_64-w64-mingw32-gcc",
        # clang-cl's target and dialect. Microsoft's headers are not ours to fetch, so with MinGW's.
        "clang --target=x86_64-pc-windows-msvc -fgnuc-version=4.2.1 -nostdlibinc"
        " -isystem /usr/x86_64-w64-mingw32/include",
    ],
    ids=["mingw", "clang-cl"],
)
def test_the_sources_parse_a_folder_at_a_time_as_cgo_takes_them(compiler):
    includes = [f"-I{ROOT}/capi/{folder}" for folder in ("", "src", "include")]
    units = (ROOT / "bindings/go/internal/clib").glob("*.c")
    output(*compiler.split(), "-std=c11", "-Wall", "-Werror", "-fsyntax-only", *includes, *units)


def test_unit_tests(guest, tmp_path):
    guest.check_unit_tests(tmp_path)


def test_examples_and_plugins(guest, tmp_path):
    guest.check_examples(tmp_path)


def test_lua_suite(guest, tmp_path):
    guest.check_lua_suite(tmp_path)


def test_what_only_windows_has(guest):
    guest.pytest(PYTHON / "python", "tests/platforms/on_windows.py")


def test_openblas_is_found_and_used(guest, tmp_path):
    dll = next((PYTHON / "Lib/site-packages/scipy.libs").glob("libscipy_openblas*.dll"))
    assert f"BLAS: {dll}" in guest.run("rushlight/rushlight-info", RUSHLIGHT_BLAS=dll)
    assert "Library/bin/openblas.dll" in guest.run(
        "rushlight/rushlight-info", CONDA_PREFIX=tmp_path
    )
    chosen = ["tests/conformance/test_factor_drivers.py", "--on-windows", "--one-in=4"]
    guest.pytest(PYTHON / "python", *chosen, RUSHLIGHT_BLAS=dll)


def test_conformance(guest):
    chosen = ["tests/conformance", "--on-windows", "--one-in=3"]
    guest.pytest(PYTHON / "python", *chosen, "-k", f"not ({' or '.join(NO_REFERENCE)})")
