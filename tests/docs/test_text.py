"""The manual's links lead somewhere, its names exist, and none of its code escapes the tests."""

import re
from functools import cache, reduce

import numpy as np
import pytest

from manual import BLOCKS, PAGES, ROOT, prose_of

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
RUN = {"c": {"", "gpu", "mpi"}, "python": {"", "gpu"}, "lua": {""}, "rust": {""}, "go": {""}}
NOT_PROGRAMS = {"sh", "text", "toml", "cmake"}


@each_page
def test_every_block_is_run_or_is_no_program(page):
    prose = prose_of(page)
    assert not re.search(r"```|~~~|<pre|\n\n(    |\t)", prose), "write code as a fenced block"
    assert not re.search(r"<!-- (before|after|needs|prints)", prose), "this is above no block"
    for block in (block for block in BLOCKS if block.page == page):
        if block.language in NOT_PROGRAMS:
            assert not re.search(r"\);|^(import|local|let|#include) ", block.code, re.M), str(block)
        else:
            assert block.needs in RUN.get(block.language, ()), f"nothing runs {block}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each, but for links to other sites."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`.*?`", "", prose_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


@each_page
def test_links(page):
    for path, anchor in links(page):
        assert path.exists() and (not anchor or anchor in anchors(path)), f"{path}#{anchor}"


def test_the_index_has_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES[1:]) - {index} - {path for path, _ in links(index)} == set()


@cache
def words_of(*patterns):
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert paths
    return set(re.findall(r"\w+", "".join(path.read_text() for path in paths)))


@cache
def names_in(baseline, pattern):
    """tests/abi holds each baseline to its package."""
    return set(re.findall(pattern, (ROOT / "tests/abi" / baseline).read_text(), re.M))


def python_names():
    return names_in("python.txt", r"^\w+ rushlight\.([\w.]+)")


def lua_names():
    return names_in("lua.txt", r"^rl\.(\w+)")


@each_page
def test_the_names_and_paths_that_it_mentions_exist(page):
    quoted = " ".join(re.findall(r"`(.*?)`", prose_of(page)))
    known = words_of("capi/**/*.[ch]", "mpi/include/*/*.h", "CMakeLists.txt", "tests/CMake*.txt")
    known |= words_of("cmake/*", "tools/setup", "tests/*/CMakeLists.txt", "tests/support/*.py")
    mentioned = re.findall(r"\b(?:rush|RUSH|RUSHLIGHT)_\w*[^\W_]\b", quoted)
    assert set(mentioned) - known == set()
    scripts = {"python.md": python_names(), "lua.md": lua_names()}
    available = scripts.get(page.name, python_names() | lua_names())
    assert set(re.findall(r"\brl\.([\w.]*\w)", quoted)) - available == set()
    paths = re.findall(r"(?<![\w/.])(?:capi|bindings|tests|tools|bench|examples)/[\w./*-]*", quoted)
    assert [path for path in paths if not list(ROOT.glob(path.rstrip("./")))] == []


def has(module, path):
    return reduce(lambda owner, name: getattr(owner, name, None), path.split("."), module)


def test_the_table_for_people_from_pytorch_and_numpy():
    import torch

    header = words_of("capi/include/rushlight/*.h")
    exists = {
        "PyTorch": lambda name: has(torch, re.sub(r"^F\.", "nn.functional.", name)),
        "NumPy": lambda name: has(np, name),
        "C": lambda name: f"rush_{name}" in header,
        "Python": python_names().__contains__,
        "Rust": names_in("rust.txt", r"\b(?:fn|struct|type) (\w+)").__contains__,
        "Go": names_in("go.txt", r"\bfunc (?:\(.*?\) )?(\w+)").__contains__,
        "Lua": lua_names().__contains__,
    }
    names = (ROOT / "docs/from-pytorch.md").read_text().split("\n## Names\n")[1]
    rows = re.findall(r"^\| (`.*)\|$", names, re.M)
    assert len(rows) > 40
    missing = []
    for row in rows:
        cells = dict(zip(exists, (re.findall("`(.*?)`", c) for c in row.split("|")), strict=True))
        cells["Lua"] = cells["Lua"] or cells["C"]
        missing += [(key, name) for key in cells for name in cells[key] if not exists[key](name)]
    assert missing == []
