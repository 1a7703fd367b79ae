"""The Python and Lua interfaces only grow. docs/compatibility.md says what to do on a failure."""

import inspect

from baselines import changes, check
from lua import each_lua
from script_interfaces import lua_interface, python_interface


def test_python():
    check(python_interface(), "python.txt")


@each_lua
def test_lua(lua):
    check(lua_interface(lua), "lua.txt")


def test_a_break_in_python_is_noticed(monkeypatch):
    python_interface()
    import rushlight

    monkeypatch.delattr(rushlight.Tensor, "tolist")
    monkeypatch.setitem(rushlight.linalg.svd.__kwdefaults__, "full_matrices", False)
    monkeypatch.setattr(rushlight.nn, "inspect", inspect, raising=False)
    monkeypatch.setattr(rushlight.nn, "__all__", [*rushlight.nn.__all__, "inspect"])
    lost, new = changes(python_interface(), "python.txt")
    assert [line.split("(")[0] for line in lost] == [
        "def rushlight.Tensor.tolist",
        "def rushlight.linalg.svd",
    ]
    assert "module rushlight.nn.inspect" in new
