"""A pytest plugin that chooses the tests to run on another platform."""

import inspect
import re
import zlib

# What an emulator's guest cannot do: start a compiler or another Python.
STARTS_A_PROCESS = r"subprocess\.|run_alone\(|start_process\(|name_and_report\("
POSIX_ONLY = r"resource\.|os\.(mkfifo|fork)|symlink_to"


def pytest_addoption(parser):
    parser.addoption("--one-in", type=int, default=1, help="of each test's cases, one at least")
    parser.addoption("--on-windows", action="store_true")


def pytest_collection_modifyitems(config, items):
    unfit = STARTS_A_PROCESS + ("|" + POSIX_ONLY if config.option.on_windows else "")
    cases, kept = {}, set()
    for item in items:
        cases.setdefault(item.function, []).append(item)
    for function, its_cases in cases.items():
        if not re.search(unfit, inspect.getsource(function)):
            # By name, so that a new case does not change which of the others run.
            draws = {item: zlib.crc32(item.name.encode()) for item in its_cases}
            kept.update(item for item in draws if draws[item] % config.option.one_in == 0)
            if kept.isdisjoint(draws):
                kept.add(min(draws, key=draws.get))
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]
