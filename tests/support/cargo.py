"""Running Cargo for the Rust tests. All of them share one target folder."""

import json
import os
import re
from functools import cache, partial
from pathlib import Path

import consumers
from capi import BUILD, ROOT

WORKSPACE = ROOT / "bindings/rust"
TARGET = BUILD.resolve() / "cargo"
GEMM_SVD = WORKSPACE / "rushlight/examples/gemm_svd.rs"
# The same everywhere, so that nothing is compiled twice.
CRATE = ["--locked", "--package=rushlight", "--features=system"]

attempt = partial(consumers.attempt, cwd=WORKSPACE, CARGO_TARGET_DIR=TARGET)
run = partial(consumers.run, cwd=WORKSPACE, CARGO_TARGET_DIR=TARGET)


@cache
def installed():
    """Installs this build of the library, and gives the variables with which the `system` feature
    finds it. That saves compiling the C once more."""
    prefix = TARGET / "installed"
    run("cmake", "--install", BUILD.resolve(), "--prefix", prefix)
    folder = next(prefix.rglob("rushlight.pc")).parent
    libraries = [str(folder.parent), os.environ.get("LD_LIBRARY_PATH")]
    return {"PKG_CONFIG_PATH": folder, "LD_LIBRARY_PATH": ":".join(filter(None, libraries))}


def build(*arguments, **options):
    """Runs `cargo build`, and gives the main file that it made for each target, by name."""
    printed = run(
        "cargo", "build", "--message-format=json-render-diagnostics", *arguments, **options
    )
    messages = map(json.loads, printed.splitlines())
    return {m["target"]["name"]: Path(m["filenames"][0]) for m in messages if "filenames" in m}


def run_tests(*which):
    printed = run("cargo", "test", *CRATE, *which, **installed())
    assert re.search(r"test result: ok\. [1-9]", printed), printed
