"""Finding OpenBLAS. It is opened once in a process, so each case runs in its own."""

import os
import re
import subprocess
import sys

import pytest

from capi import BUILD, ROOT

pytestmark = [pytest.mark.cpu, pytest.mark.own_blas]

PROGRAM = """
import ctypes, sys
lib = ctypes.CDLL(sys.argv[1])
lib.rush_blas_name.restype = ctypes.c_char_p
report = ctypes.create_string_buffer(16384)
lib.rush_system_report(report, ctypes.c_size_t(len(report)), None)
print(lib.rush_blas_name().decode(), report.value.decode(), sep="\\n")
"""


def name_and_report(setting):
    environment = os.environ | {"RUSHLIGHT_BLAS": str(setting)}
    command = [sys.executable, "-S", "-c", PROGRAM, BUILD / "librushlight.so"]
    return subprocess.check_output(command, env=environment, text=True).split("\n", 1)


def stand_in(folder, config):
    """A library with each symbol of the usual OpenBLAS that we name, and this description."""
    words = set(re.findall(r"\b[a-z]{4,6}\b", (ROOT / "capi/src/cpu/blas.c").read_text()))
    names = [f"cblas_{word}" for word in words]
    names += [f"{letter}{word}_" for letter in "sdcz" for word in words]
    source = "".join(f"char {name};\n" for name in names)
    source += f'const char *openblas_get_config(void) {{ return "{config}"; }}\n'
    source += 'const char *openblas_get_corename(void) { return "Haswell"; }\n'
    source += "int openblas_get_num_threads(void) { return 7; }\n"
    source += "int openblas_get_parallel(void) { return 1; }\n"
    path = folder / "libstandin.so"
    command = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", path]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def test_none_turns_it_off():
    name, report = name_and_report("none")
    assert name == "none"
    assert "BLAS: none (RUSHLIGHT_BLAS); only speed is lost" in report


def test_a_missing_file_is_named_and_nothing_else_is_tried(tmp_path):
    name, report = name_and_report(tmp_path / "absent.so")
    assert name == "none"
    assert "absent.so: " in report and "libopenblas" not in report


def test_another_library_is_refused():
    name, report = name_and_report(BUILD / "librushlight.so")
    assert name == "none"
    assert "has no function openblas_get_config" in report


def test_a_path_is_used_and_described(tmp_path):
    path = stand_in(tmp_path, "OpenBLAS 9.9 DYNAMIC_ARCH")
    name, report = name_and_report(path)
    assert name == "OpenBLAS 9.9 DYNAMIC_ARCH"
    assert f"BLAS: {path}\n" in report and "kernels for Haswell; threads: 7" in report


def test_a_build_with_64_bit_integers_is_refused(tmp_path):
    name, report = name_and_report(stand_in(tmp_path, "OpenBLAS 9.9 USE64BITINT DYNAMIC_ARCH"))
    assert name == "none"
    assert "takes 64-bit integers" in report
