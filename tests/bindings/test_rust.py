"""The Rust crate's tests and examples, on the device under test."""

import json
import re

import numpy as np
import pytest

import cargo
from cargo import CRATE, run_tests
from checks import DEVICE, SIMULATED
from consumers import check_gemm_svd


@pytest.fixture(scope="module")
def built():
    return cargo.build(*CRATE, "--lib", "--examples", **cargo.installed())


def test_suite():
    run_tests("--test=suite")


@pytest.mark.parametrize(
    "name, small_sizes, last_words",
    [
        ("kabsch", ["40"], "p R = q unless mirrored"),
        ("tensor_network", ["8", "4"], "Memory held"),
        ("transducers", [], "Point 5"),
        ("pca", ["200", "8"], "cosine to the true direction"),
    ],
)
def test_example(built, name, small_sizes, last_words):
    """Each checks its own results. The simulator is too slow for their usual sizes."""
    sizes = small_sizes if SIMULATED else []
    printed = cargo.run(built[name], DEVICE, *sizes, **cargo.installed())
    assert last_words in printed.splitlines()[-1]


def test_regression(built, tmp_path):
    """On a table from NumPy, and on its own."""
    x = np.random.default_rng(1).normal(size=(64, 3))
    np.save(tmp_path / "table.npy", np.column_stack([x, abs(x[:, 0]) + x[:, 1]]).astype("f4"))
    for table, features in ("table.npy", 3), ("absent.npy", 2):
        paths = tmp_path / table, tmp_path / "net.npz"
        printed = cargo.run(built["regression"], DEVICE, *paths, **cargo.installed())
        ridge, network = map(float, re.findall(r"error: (\S+)", printed))
        assert ridge < 0.9 and network < ridge / 10
        assert np.load(paths[1])["hidden.weight"].shape == (16, features)


def test_gemm_svd(built):
    check_gemm_svd(built["gemm_svd"], DEVICE, **cargo.installed())
    source = cargo.GEMM_SVD.read_text()
    assert len(source.splitlines()) < 50 and "unsafe" not in source


# These do not depend on the device.
if DEVICE == "cpu":

    def test_doctests():
        run_tests("--doc")

    @pytest.mark.parametrize("name", ["borrows", "types"])
    def test_what_must_not_compile(built, tmp_path, name):
        """Each line that ends in `//~ CODE` gives that error, and no other line gives any."""
        source = cargo.WORKSPACE / f"rushlight/tests/rejected/{name}.rs"
        lines = enumerate(source.read_text().splitlines(), 1)
        expected = {(number, line.split("//~ ")[1]) for number, line in lines if "//~ " in line}

        flags = ["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=json"]
        flags += [f"--extern=rushlight={built['rushlight']}", f"-L{cargo.TARGET}/debug/deps"]
        done = cargo.attempt("rustc", *flags, f"--out-dir={tmp_path}", source)
        errors = [m for m in map(json.loads, done.stderr.splitlines()) if m["level"] == "error"]
        found = {
            (span["line_start"], (error["code"] or {}).get("code"))
            for error in errors
            for span in error["spans"]
            if span["is_primary"]
        }
        assert expected and found == expected, "".join(error["rendered"] for error in errors)
