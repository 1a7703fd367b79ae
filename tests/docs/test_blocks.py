"""Runs the manual's code blocks, against the libraries of this build. manual.py has the rules."""

import os
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import cargo
from capi import BUILD
from consumers import GO_LINKS, run
from lua import run_lua
from manual import BLOCKS, ROOT, Block

FRAME = Path(__file__).with_name("frame.c").read_text()
WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-Wno-unused-variable"]


def run_c(block, folder):
    compiler = ["cc", "-std=c99", *WARNINGS, f"-I{ROOT}/capi/include", "block.c"]
    whole = "int main(" in block.code or "RUSH_PLUGIN(" in block.code
    source = block.source if whole else FRAME.replace("/* The piece. */", block.source)
    (folder / "block.c").write_text(source)
    if "RUSH_PLUGIN(" in block.code:
        return run(*compiler, "-shared", "-fPIC", "-o", "plugin.so", cwd=folder)
    launcher, libraries = [], [BUILD / "librushlight.so", f"-Wl,-rpath,{BUILD}"]
    if block.needs == "mpi":
        launcher = [*shlex.split(os.environ["RUSHLIGHT_MPIEXEC"]), "2"]
        compiler[:1] = [os.environ["RUSHLIGHT_MPICC"], "-DWITH_MPI", f"-I{ROOT}/mpi/include"]
        libraries.append(BUILD / "librushlight-mpi.so")
    run(*compiler, *libraries, "-o", "block", cwd=folder)
    return run(*launcher, "./block", "cuda" if block.needs == "gpu" else "cpu", cwd=folder)


def run_python(block, folder):
    return run(sys.executable, "-c", block.source, cwd=folder, PYTHONPATH=BUILD / "python")


def run_both_luas(block, folder):
    block.check(run_lua("luajit", "-e", block.source, folder=folder))
    return run_lua("lua5.4", "-e", block.source, folder=folder)


def run_rust(block, folder):
    """With the crate as the Rust tests build it."""
    crate = cargo.build(*cargo.CRATE, "--lib", "--examples", **cargo.installed())["rushlight"]
    (folder / "block.rs").write_text(block.source)
    flags = ["--edition=2024", "-Dwarnings", f"--extern=rushlight={crate}", f"-L{BUILD}"]
    run("rustc", *flags, f"-L{cargo.TARGET}/debug/deps", "block.rs", cwd=folder)
    return run("./block", cwd=folder, **cargo.installed())


def run_go(block, folder):
    """With the flags of the Go tests, so that Go's cache has the package."""
    (folder / "block.go").write_text(block.source)
    build = ["go", "build", "-race", "-o", folder, folder / "block.go"]
    run(*build, GOEXPERIMENT="cgocheck2", **GO_LINKS)
    return run("./block", cwd=folder, **GO_LINKS)


RUNNERS = {"c": run_c, "python": run_python, "lua": run_both_luas, "rust": run_rust, "go": run_go}


def each_page(languages, needs=""):
    pages = {}
    for block in BLOCKS:
        # tests/bindings/test_manuals.py has those of a language's own page.
        elsewhere = block.language in ("rust", "go") and block.page.stem == block.language
        if block.language in languages and block.needs == needs and not elsewhere:
            pages.setdefault(str(block.page.relative_to(ROOT)), []).append(block)
    assert pages
    return pytest.mark.parametrize("blocks", pages.values(), ids=list(pages))


def run_in_order(blocks, folder):
    x = np.random.default_rng(0).normal(size=(100, 3))
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", x @ [1, 2, 3])
    (folder / "build").symlink_to(BUILD.resolve())
    for block in blocks:
        block.check(RUNNERS[block.language](block, folder))


# Each of these is a CTest entry, since they differ in what they need.
class TestCpu:
    @each_page(["c", "python", "lua"])
    def test_page(self, blocks, tmp_path):
        run_in_order(blocks, tmp_path)

    @pytest.mark.parametrize(
        "code, prints, reason",
        [
            ("rush_absent(ctx);", [], "rush_absent"),
            ("rush_tensor *t; rush_matmul(ctx, SAMPLE(2), SAMPLE(3), &t);", [], "rush_matmul:"),
            ("rush_tensor_retain(SAMPLE(2));", [], "1 tensors leaked"),
            ('puts("one");', ["two"], "without 'two'"),
        ],
    )
    def test_a_wrong_block_fails(self, tmp_path, code, prints, reason):
        with pytest.raises(AssertionError, match=reason):
            run_in_order([Block(ROOT / "README.md", 1, "c", code, prints=prints)], tmp_path)


@each_page(["c", "python"], "gpu")
def test_simulator(blocks, tmp_path):
    run_in_order(blocks, tmp_path)


@each_page(["c"], "mpi")
def test_mpi(blocks, tmp_path):
    run_in_order(blocks, tmp_path)


@each_page(["rust"])
def test_rust(blocks, tmp_path):
    run_in_order(blocks, tmp_path)


@each_page(["go"])
def test_go(blocks, tmp_path):
    run_in_order(blocks, tmp_path)
