"""64-bit Arm Linux with NEON, under QEMU."""

import pytest

from guests import KITS, Guest

SYSTEM = KITS / "aarch64"


@pytest.fixture(scope="module")
def guest():
    # The oldest kind of processor: it has nothing beyond Armv8.0.
    return Guest("aarch64", launcher=["qemu-aarch64", "-cpu", "cortex-a53", "-L", SYSTEM])


def test_unit_tests(guest, tmp_path):
    assert "SIMD: neon" in guest.run("rushlight/rushlight-info")
    guest.check_unit_tests(tmp_path)


def test_examples_and_plugins(guest, tmp_path):
    guest.check_examples(tmp_path)


def test_conformance(guest):
    chosen = ["tests/conformance", "--one-in=8", "--durations=60"]
    guest.pytest(SYSTEM / "usr/bin/python3", *chosen, RUSHLIGHT_BLAS="none", RUSHLIGHT_THREADS=2)
