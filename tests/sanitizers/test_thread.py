"""The threaded tests, and every threaded kernel, under ThreadSanitizer."""

import re

import pytest

from capi import ROOT
from instrumented import Instrumented, assert_clean

SOURCES = ROOT / "capi/src"


@pytest.fixture(scope="module")
def build():
    """At the plain level, since the sanitizer cannot see what masked loads and stores touch."""
    return Instrumented("thread", "thread", "plain", "libtsan")


def test_a_planted_race_is_found(build):
    assert all("data race" in report for report in build.plant("race"))


def test_nothing_is_found_without_one(build):
    assert build.plant("none") == ["", ""]


def test_unit(build):
    """The sanitizer's own thread would upset the count of idle ones. Nor can it follow a fork."""
    assert_clean(build.unit_tests(LEFT_OUT="idle_workers", RUSHLIGHT_BLAS="none"))


def test_every_threaded_kernel(build, tmp_path):
    log = tmp_path / "places"
    suite = "tests/sanitizers/threaded_kernels.py"
    assert_clean(build.pytest(suite, RUSHLIGHT_BLAS="none", SPREAD_LOG=log))
    shared = set(re.findall(r"capi/src/(.*):\d+$", log.read_text(), re.M))
    threaded = {
        str(path.relative_to(SOURCES))
        for path in SOURCES.rglob("*.*")
        if path.stem != "threads" and re.search(r"rush_parallel_(for|run)\(", path.read_text())
    }
    assert threaded == shared, f"{suite} needs a case for each file that is missing"
