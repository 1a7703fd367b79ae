"""This machine with clang, which also compiles the AVX-512 kernels for AVX2: see guest/avx512.h."""

import sys

import pytest

from guests import Guest


@pytest.fixture(scope="module")
def guest():
    return Guest("clang", "WITH_AVX512_STAND_INS=ON")


def test_unit_tests(guest, tmp_path):
    guest.check_unit_tests(tmp_path)


def test_examples_and_plugins(guest, tmp_path):
    guest.check_examples(tmp_path)


def test_conformance(guest):
    guest.pytest(sys.executable, "tests/conformance", "--one-in=3", RUSHLIGHT_BLAS="none")


def test_conformance_of_the_avx512_kernels(guest):
    settings = {"RUSHLIGHT_BLAS": "none", "RUSHLIGHT_SIMD": "avx512"}
    guest.pytest(
        sys.executable,
        "tests/conformance",
        "--one-in=3",
        library=guest.folder / "avx512",
        **settings,
    )
