"""hello, gemm_svd and pca, run as a user would, on the device under test."""

import gzip
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from capi import ROOT
from checks import DEVICE, SIMULATED
from programs import idx_bytes, run

FASHION = "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz"


def run_pca(tmp_path, data, *arguments, status=0):
    if isinstance(data, bytes):
        (tmp_path / "my data.idx").write_bytes(data)
        data = tmp_path / "my data.idx"
    output = tmp_path / "pca.png"
    return run("pca", "--device", DEVICE, "--output", output, *arguments, data, status=status)


def test_hello_prints_the_same_on_every_device():
    values, _, last = run("hello", DEVICE).strip().rpartition("\n")
    assert last.startswith(f"f32 [2, 3] on {DEVICE}")
    assert run("hello", "cpu").startswith(values)


def test_gemm_svd():
    rebuilt, values = (
        [float(word) for word in re.findall(r"[-+.e\d]+", block)]
        for block in re.findall(r"=\n(.*?)\nf64", run("gemm_svd", DEVICE), re.S)
    )
    assert_allclose(rebuilt, [1025] * 4, 0, 1e-9)
    assert_allclose(values, [2050, 0], 0, 1e-9)
    assert len((ROOT / "examples/gemm_svd.c").read_text().splitlines()) < 50


@pytest.mark.parametrize(
    "code, shape, packing, flags",
    [
        ("u1", (200, 12, 13), gzip.compress, ["--components", "5"]),
        ("u1", (200, 12, 13), bytes, ["--full"]),
        ("i1", (3, 9), bytes, []),
        ("i2", (40, 7), bytes, []),
        ("i4", (40,), bytes, []),
        ("f4", (20, 4, 4, 3), gzip.compress, []),
        ("f8", (20, 2, 3), bytes, []),
    ],
)
def test_pca_agrees_with_numpy(tmp_path, code, shape, packing, flags):
    rng = np.random.default_rng(1)
    array = (rng.uniform(0, 120, shape) * 0.9 ** np.arange(shape[-1])).astype(code)
    printed = run_pca(tmp_path, packing(idx_bytes(array)), *flags)

    data = array.reshape(len(array), -1) / (255 if code == "u1" else 1.0)
    data = data.astype("d")
    assert_allclose(
        float(re.search(r"uncentred: (\S+)", printed)[1]), np.linalg.norm(data, 2), 1e-7
    )
    values = np.linalg.svd(data - data.mean(0), compute_uv=False)
    rows = np.array(re.findall(r"^ +(\d+) +(\S+) +(\S+)%$", printed, re.M), float)
    last = rows[:, 0].astype(int) - 1
    assert_allclose(rows[:, 1], values[last], 1e-3, 1e-3)
    assert_allclose(rows[:, 2], 100 * np.cumsum(values**2)[last] / np.sum(values**2), 0, 0.05)
    assert len(np.unique(Image.open(tmp_path / "pca.png"))) > 5


# 47 million values are too many for the simulator.
if not SIMULATED:

    def test_pca_of_fashion_mnist(tmp_path):
        printed = run_pca(tmp_path, FASHION)
        assert "60000 samples of 784 values" in printed
        assert "uncentred: 2572.359874\n" in printed


WHOLE = idx_bytes(np.arange(24, dtype="u1").reshape(2, 3, 4))


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "not an IDX file"),
        (b"version https://", "not an IDX file"),
        (WHOLE[:10], "cut short in its header"),
        (WHOLE[:-1], "23 of its 24 bytes"),
        (WHOLE + b"x", "more data"),
        (gzip.compress(WHOLE, mtime=0)[:-9], "unexpected end of file"),
        (WHOLE[:4] + b"\x00\x10\x00\x00" * 3, "cut short"),
        (WHOLE[:4] + b"\xff" * 12, "overflow"),
        (idx_bytes(np.zeros((0, 3), "u1")), "no samples"),
        (idx_bytes(np.array([[1, np.nan], [2, 3]])), "NaN"),
        ("/no/such/file", "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_pca_names_what_is_wrong_with_a_file(tmp_path, data, cause):
    assert cause in run_pca(tmp_path, data, status=1)
