"""The suites under AddressSanitizer, with its search for leaks, and UndefinedBehaviorSanitizer."""

import pytest

from capi import BUILD, Context, lib, text
from instrumented import Instrumented, assert_clean

SIMULATOR = {
    "RUSHLIGHT_TEST_DEVICE": "cuda",
    "RUSHLIGHT_TEST_SIMULATED": "1",
    "RUSHLIGHT_CUDA_PATH": BUILD / "cudasim",
    "RUSHLIGHT_CACHE": BUILD / "kernel-cache",
}
SIMULATED_TOPICS = [
    "copy",
    "creation",
    "cuda_cache",
    "cuda_contexts",
    "cuda_raw",
    "dlpack",
    "files",
]
SIMULATED_TOPICS += [
    "factor_drivers",
    "fft",
    "formula",
    "main_job",
    "matmul",
    "svd_drivers",
    "tape",
]
SLOW_TOPICS = ["factorizations", "low_rank", "svd", "svd_drivers"]


@pytest.fixture(scope="module")
def build():
    """At this processor's best level, or at RUSHLIGHT_SIMD."""
    ctx = Context()
    level = text(lib.rush_context_simd(ctx.handle))
    return Instrumented("address", "address,undefined,float-cast-overflow", level, "libasan")


@pytest.mark.parametrize(
    "fault, words",
    [
        ("overflow", "AddressSanitizer: "),
        ("underflow", "AddressSanitizer: "),
        ("released memory", "use-after-poison"),
        ("released tensor", "use-after-poison"),
        ("leak", "leak of"),
        ("misalignment", "misaligned address"),
    ],
)
def test_a_planted_fault_is_found(build, fault, words):
    assert all(words in report for report in build.plant(fault))


def test_nothing_is_found_without_one(build):
    assert build.plant("none") == ["", ""]


@pytest.mark.parametrize("device", [{}, SIMULATOR], ids=["cpu", "simulator"])
def test_unit(build, device):
    assert_clean(build.unit_tests("--filter=!(fork/*)" if device else "--filter=*", **device))


def files(*topics):
    return [f"tests/conformance/test_{topic}.py" for topic in topics]


def test_conformance_on_our_own_kernels(build):
    others = [f"--ignore={file}" for file in files(*SLOW_TOPICS)]
    assert_clean(build.pytest("tests/conformance", *others, RUSHLIGHT_BLAS="none"))


def test_the_slow_topics_in_the_main_types(build):
    variables = {"RUSHLIGHT_BLAS": "none", "RUSHLIGHT_TEST_TYPES": "main"}
    assert_clean(build.pytest(*files(*SLOW_TOPICS), **variables))


def test_conformance_on_the_simulator(build):
    """The host's side of the CUDA back end. The simulator checks the kernels' accesses itself."""
    assert_clean(build.pytest(*files(*SIMULATED_TOPICS), RUSHLIGHT_TEST_TYPES="main", **SIMULATOR))
