"""macOS on arm64, compiled and linked with zig. Nothing here can run it."""

import re

import pytest

from guests import Guest, output, public_functions

SYSTEM = "/usr/lib/libSystem.B.dylib"
INSTALL_NAME = "@rpath/librushlight.1.dylib"


@pytest.fixture(scope="module")
def guest():
    return Guest("macos")


def libraries(path):
    """Its own install name, if it has one, and those that it needs, with their versions."""
    assert "Mach-O arm64" in output("llvm-readobj", path)
    listing = output("llvm-objdump", "--macho", "--dylibs-used", path)
    return dict(re.findall(r"^\t(\S+) \((.*)\)$", listing, re.M))


def exports(path):
    trie = output("llvm-objdump", "--macho", "--exports-trie", path)
    # Not the weak definitions of zig's own run-time library, nor the image's header.
    return set(re.findall(r"^0x\w+ +_([a-z]\w*) *$", trie, re.M))


def test_the_library(guest, tmp_path):
    output("cmake", "--install", guest.folder, "--prefix", tmp_path)
    library = tmp_path / "lib/librushlight.dylib"
    assert library.readlink().name == "librushlight.1.dylib"
    version = re.fullmatch(r"librushlight\.(.*)\.dylib", library.resolve().name)[1]
    linked = libraries(library)
    assert linked.keys() == {INSTALL_NAME, SYSTEM}
    assert linked[INSTALL_NAME] == f"compatibility version 1.0.0, current version {version}"
    assert exports(library) == public_functions()
    for name in "/opt/homebrew/opt/openblas/lib/libopenblas.0.dylib", "libz.1.dylib":
        assert name.encode() + b"\0" in library.read_bytes()


def test_programs(guest):
    assert libraries(guest.product / "released_program").keys() == {INSTALL_NAME, SYSTEM}
    assert libraries(guest.product / "examples/hello").keys() == {SYSTEM}


@pytest.mark.parametrize(
    "module, entry",
    [
        ("examples/d_sigmoid.so", "rush_plugin_entry"),
        ("bindings/lua/lua/rushlight.so", "luaopen_rushlight"),
    ],
)
def test_modules(guest, module, entry):
    path = guest.product / module
    assert {name for name in libraries(path) if not name.endswith(path.name)} == {SYSTEM}
    # zig's linker cannot hide the public functions that the Lua module holds.
    assert exports(path) - (public_functions() if "lua" in module else set()) == {entry}
    assert "_rush_" not in output("llvm-nm", "--undefined-only", path)
