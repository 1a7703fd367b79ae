"""32-bit x86 Linux, which this machine runs directly."""

import pytest

from guests import Guest


@pytest.fixture(scope="module")
def guest():
    return Guest("i686", "WITH_LUA=ON", environment={"RUSHLIGHT_ZLIB": "/usr/lib32/libz.so.1"})


def test_unit_tests_and_sizes_past_the_address_space(guest, tmp_path):
    assert "address_space" in guest.run("rushlight/unit_tests")
    guest.check_unit_tests(tmp_path)


@pytest.mark.parametrize("level", ["plain", "avx2"])
def test_examples_plugins_and_lua_suite(guest, tmp_path, monkeypatch, level):
    monkeypatch.setitem(guest.environment, "RUSHLIGHT_SIMD", level)
    guest.check_examples(tmp_path)
    guest.check_lua_suite(tmp_path)
