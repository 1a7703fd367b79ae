"""The Lua module in both interpreters. Most of its tests are in bindings/lua/tests."""

import re
import subprocess

import numpy as np

from checks import SIMULATED
from lua import FOLDER, each_lua, module_of, run_lua


@each_lua
def test_the_suite(lua, tmp_path):
    counts = np.arange(6).reshape(2, 3)
    np.savez(tmp_path / "from_numpy.npz", counts=counts, halves=np.float16([0.5, 1.5]))
    # The simulator takes seconds to compile each kernel, so it gets a few of the tests.
    chosen = ["-p", "plugin", "-p", "of_numpy", "-p", "a_device_lives"] if SIMULATED else []
    run_lua(lua, FOLDER / "tests/run.lua", *chosen, folder=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "from_lua.npz")["doubled"], 2 * counts.T)


@each_lua
def test_loadlib_opens_it_even_twice(lua):
    script = f"""
        package.cpath = ""
        local open = assert(package.loadlib([[{module_of(lua)}]], "luaopen_rushlight"))
        local x = open().tensor {{1, 2}}
        io.write((open().ones(2) + x):sum():item())
    """
    assert float(run_lua(lua, "-e", script)) == 5


def output_of(*command):
    return subprocess.check_output(command, text=True)


@each_lua
def test_it_links_no_lua_and_exports_only_its_entry_point(lua):
    needed = re.findall(r"NEEDED.*\[(.*)\]", output_of("readelf", "-d", module_of(lua)))
    assert needed and not [name for name in needed if "lua" in name or "rushlight" in name]
    exported = output_of("nm", "-D", "--defined-only", module_of(lua))
    assert re.findall(r" T (\w+)", exported) == ["luaopen_rushlight"]


@each_lua
def test_windows_looks_up_every_function_that_is_called(lua):
    lists = re.findall(
        r"#define \w*FUNCTIONS\(X\)(.*?)\n#", (FOLDER / "src/host.c").read_text(), re.S
    )
    common, newer, jit = (set(re.findall(r"X\((\w+)\)", text)) for text in lists)
    called = set(re.findall(r"U (lua\w+)", output_of("nm", "-Du", module_of(lua))))
    assert called == common | (jit if lua == "luajit" else newer)
