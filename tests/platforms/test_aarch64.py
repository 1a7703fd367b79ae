"""64-bit Arm Linux with NEON, under QEMU."""

import pytest

from guests import KITS, Guest

SYSTEM = KITS / "aarch64"
# QEMU does floating point in software.
TOO_SLOW = [
    "test_full_qr_across_blocks_of_rows",
    "test_eigh_in_bands",
    "test_large",
    "test_where_lapack_takes_over",
    "test_eigh_where_division_begins",
    "test_eigh_by_division",
    "test_allocation_failures and 256",
    "test_long_transforms",
    "test_sizes_for_openblas",
    "test_every_family_and_scale and complex128",
    "test_top_k_of_low_rank_matrices and complex128",
    "test_damaged_text",
    "test_a_deep_tape",
    "test_random_chains",
]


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
    chosen = ["tests/conformance", "--one-in=8", "-m", "not hardware"]
    chosen += ["-k", f"not ({' or '.join(TOO_SLOW)})"]
    guest.pytest(SYSTEM / "usr/bin/python3", *chosen, RUSHLIGHT_BLAS="none", RUSHLIGHT_THREADS=2)
