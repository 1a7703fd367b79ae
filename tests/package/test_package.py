"""The installed package, used from outside the tree, and what its binaries depend on."""

import os
import re
import shutil
import subprocess

import pytest

from capi import BUILD, ROOT
from consumers import needed_libraries

CC = os.environ.get("CC", "cc")
HEADERS = sorted((ROOT / "capi/include/rushlight").glob("*.h"))
HELLO = (
    "[[  0.61296,  0.468587, 0.0732317],\n [ 0.340861,  0.987719,  0.327063]]\nf32 [2, 3] on cpu\n"
)


def run(*command, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "LD_LIBRARY_PATH"} | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installed tree, moved afterwards."""
    folder = tmp_path_factory.mktemp("package")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.mark.parametrize("target", ["rushlight", "static"])
def test_cmake_project_of_five_lines(prefix, tmp_path, target):
    project = shutil.copytree(ROOT / "examples/hello", tmp_path / "hello")
    lists = (project / "CMakeLists.txt").read_text()
    assert len(lists.splitlines()) == 5
    (project / "CMakeLists.txt").write_text(lists.replace("::rushlight", f"::{target}"))
    run("cmake", "-S", project, "-B", project / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", project / "build")
    assert run(project / "build/hello") == HELLO
    assert ("librushlight" in needed_libraries(project / "build/hello")) == (target != "static")


def test_cmake_builds_a_plugin_that_links_nothing(prefix, tmp_path):
    run("cmake", "-S", ROOT / "examples/plugin", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert needed_libraries(tmp_path / "d_sigmoid.so") <= {"libc"}
    assert "rush_plugin_entry" in run("nm", "-D", tmp_path / "d_sigmoid.so")


def test_pkg_config(prefix, tmp_path):
    folder = next(prefix.rglob("rushlight.pc")).parent
    flags = run("pkg-config", "--cflags", "--libs", "rushlight", PKG_CONFIG_PATH=folder).split()
    source, program = ROOT / "examples/hello/hello.c", tmp_path / "hello"
    run(CC, source, *flags, f"-Wl,-rpath,{folder.parent}", "-o", program)
    assert run(program) == HELLO


def test_info_program(prefix):
    report = run(prefix / "bin/rushlight-info", RUSHLIGHT_BLAS="none")
    assert all(topic in report for topic in ("SIMD: ", "BLAS: none", "CUDA"))


@pytest.mark.parametrize("language, standard", [("c", "c99"), ("c++", "c++11")])
def test_each_header_compiles_alone(language, standard):
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
    run(CC, *flags, "-x", language, *HEADERS)


def test_the_library_exports_exactly_what_the_headers_declare():
    text = "".join(header.read_text() for header in HEADERS)
    declared = set(re.findall(r"^RUSH_API [^(;]*?(\w+)\(", text, re.M))
    symbols = run("nm", "-D", "--defined-only", BUILD / "librushlight.so")
    assert set(symbols.split()[2::3]) == declared
    umbrella = (ROOT / "capi/include/rushlight/rushlight.h").read_text()
    left_out = {h.name for h in HEADERS if f'"{h.name}"' not in umbrella}
    assert left_out == {"rushlight.h", "plugin_sdk.h", "plugin_table.h"}


def test_unloading_the_library_ends_its_threads():
    assert run(BUILD / "tests/unload", BUILD / "librushlight.so", "50") == "4 1\n" * 50


def test_openblas_stays_loaded_but_gains_no_threads(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    rounds = run(BUILD / "tests/unload", BUILD / "librushlight.so", "10", "blas")
    assert rounds == ("5 2\n" if len(os.sched_getaffinity(0)) > 1 else "4 1\n") * 10


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("folders, flags", [(["src", "cuda"], []), (["src"], ["-DRUSH_NO_CUDA"])])
def test_the_sources_compile_as_one_file(tmp_path, compiler, folders, flags):
    """As they do for cgo, which needs every file-scope name to be unique."""
    sources = [path for folder in folders for path in sorted((ROOT / "capi" / folder).rglob("*.c"))]
    whole = tmp_path / "whole.c"
    whole.write_text("#define _GNU_SOURCE\n" + "".join(f'#include "{s}"\n' for s in sources))
    includes = [f"-I{ROOT / folder}" for folder in ("capi", "capi/src", "capi/include")]
    run(
        compiler,
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Werror",
        "-fsyntax-only",
        *flags,
        *includes,
        whole,
    )
