"""Hooks and fixtures of the suites that run alike on the CPU, the simulator and a GPU.

RUSHLIGHT_TEST_DEVICE names the device, and RUSHLIGHT_BUILD the build folder.
RUSHLIGHT_TEST_TYPES=main runs every test, but only in its main types; =other runs what that leaves.
"""

import gc
import os
import zlib

import numpy as np
import pytest

from capi import Context, lib, text
from checks import DEVICE, SIMULATED, TYPES, main_types
from gpu import simulator_count

# What tests/CMakeLists.txt reports as a skipped test.
SKIPPED = 77


def pytest_sessionstart():
    wanted = os.environ.get("RUSHLIGHT_SIMD")
    cpu = Context()
    if wanted and text(lib.rush_context_simd(cpu.handle)) != wanted:
        pytest.exit(f"this processor lacks {wanted}", SKIPPED)


def cases_of_other_types(items):
    """Those that differ only in `dtype` from a case that has a main type."""
    groups = {}
    for item in items:
        given = item.callspec.params if hasattr(item, "callspec") else {}
        if isinstance(given.get("dtype"), type):
            rest = [repr(value) for name, value in given.items() if name != "dtype"]
            groups.setdefault((item.function, *rest), {})[item] = given["dtype"]
    return {
        item
        for types in groups.values()
        for item, dtype in types.items()
        if dtype not in main_types(types.values())
    }


def of_the_types_asked_for(items):
    others = cases_of_other_types(items)
    looping = {item for item in items if item.get_closest_marker("loops_over_types")}
    return {"all": set(items), "main": set(items) - others, "other": others | looping}[TYPES]


def pytest_collection_modifyitems(config, items):
    applies = {"cpu": DEVICE == "cpu", "cuda": DEVICE != "cpu", "simulator": SIMULATED}
    applies["hardware"] = not SIMULATED
    applies["own_blas"] = os.environ.get("RUSHLIGHT_BLAS") != "none"
    kept = of_the_types_asked_for(
        [item for item in items if all(applies.get(m.name, True) for m in item.iter_markers())]
    )
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


def pytest_collection_finish():
    # So that looking for leaks does not go through all of SciPy and PyTorch each time.
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    item.body_passed = True
    return result


@pytest.fixture(scope="session", autouse=True)
def nothing_leaks_on_the_simulator(request):
    yield
    # The traceback of a failed test keeps its tensors alive.
    if SIMULATED and not request.session.testsfailed:
        gc.collect()
        kinds = ["allocations", "pinned", "streams", "events", "handles"]
        leaked = {kind: count for kind in kinds if (count := simulator_count("live_" + kind))}
        assert not leaked


@pytest.fixture
def ctx(request):
    """A context on the device under test. Afterwards it must work, and hold no tensor."""
    context = Context(DEVICE)
    yield context
    if getattr(request.node, "body_passed", False):
        context.synchronize()
        if context.stats().live_tensors:
            gc.collect()
        assert context.stats().live_tensors == 0, "tensors leaked"
        context.release()


@pytest.fixture
def rng(request):
    """Random numbers that depend only on the test's name."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))
