"""The C interface only grows. docs/compatibility.md says what to do when one of these fails."""

import os
import re
import shutil
import subprocess

import pytest

from c_interface import BASELINES, CURRENT, RELEASES, Headers, output, settings
from capi import BUILD

LIBRARIES = ["librushlight"] + ["librushlight-mpi"] * (BUILD / "librushlight-mpi.so").exists()
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    return Headers(CURRENT, tmp_path_factory.mktemp("today")).listing() + settings()


def abidiff(name, library):
    # "Harmless" changes include a renamed field, which stops a program from compiling.
    command = ["abidiff", "--no-architecture", "--harmless", BASELINES / f"{name}.abi", library]
    return subprocess.run(command, capture_output=True, text=True)


def test_additions_have_been_reviewed(today):
    assert today == (BASELINES / "c.txt").read_text().splitlines(), "run: make baselines"


@each_release
def test_nothing_released_has_changed(today, release, tmp_path):
    """This one cannot be satisfied by rewriting the baselines."""
    released = Headers([release / "include"], tmp_path).listing()
    released += (release / "settings.txt").read_text().splitlines()
    assert sorted(set(released) - set(today)) == []


@pytest.mark.parametrize("name", LIBRARIES)
def test_abidiff_finds_no_change(name, tmp_path):
    """In the types of the declarations, nor in the symbols and soname of the real library."""
    for library in (Headers(CURRENT, tmp_path).library(name), BUILD / f"{name}.so"):
        done = abidiff(name, library)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "header, old, new, lost, abidiff_sees_it",
    [
        ("base.h", "RUSH_ERR_SHAPE 2", "RUSH_ERR_SHAPE 99", "constant RUSH_ERR_SHAPE", False),
        ("svd.h", "int32_t full_matrices", "int64_t full_matrices", "options.algorithm", True),
        ("sort.h", "int64_t k", "int32_t k", "function rush_top_k", True),
        ("base.h", "double imag;", "double imag, more;", "size rush_scalar", True),
        ("plugin_table.h", "size_t abi;", "size_t abi, first;", "slot rush_api.rush_add ", False),
    ],
)
def test_a_break_is_noticed(today, tmp_path, header, old, new, lost, abidiff_sees_it):
    changed = shutil.copytree(CURRENT[0], tmp_path / "include")
    path = changed / "rushlight" / header
    path.write_text(path.read_text().replace(old, new))
    headers = Headers([changed, CURRENT[1]], tmp_path)
    assert any(lost in line for line in set(today) - set(headers.listing()))
    status = abidiff("librushlight", headers.library("librushlight")).returncode
    assert status & 7 == (4 if abidiff_sees_it else 0)  # Bit 2 is a change; 0 and 1 are errors.


def test_no_struct_that_can_grow_ends_in_padding(tmp_path):
    """A later field there would be read from bytes that an older program never set."""
    headers = Headers(CURRENT, tmp_path)
    checks = [
        f"_Static_assert(sizeof({node.name}) == offsetof({node.name}, {fields[-1].name}) + "
        f'sizeof((({node.name} *)0)->{fields[-1].name}), "{node.name}");\n'
        for node in headers.declarations()
        if (fields := getattr(node.type.type, "decls", None)) and fields[0].name == "size"
    ]
    assert len(checks) > 20
    source = "#include <rushlight/mpi.h>\n" + "".join(checks)
    # The last aligns 64-bit numbers as 32-bit Arm and Windows do.
    for target in (["-m64"], ["-m32"], ["-m32", "-malign-double"]):
        on_x86 = os.uname().machine == "x86_64"
        headers.compile(source, "-fsyntax-only", "-ffreestanding", *target * on_x86)


def test_the_static_library_takes_no_name_from_its_program():
    symbols = output("nm", "--extern-only", "--defined-only", BUILD / "librushlight.a")
    names = re.findall(r"^\w+ \w (\S+)$", symbols, re.M)
    assert "rush_svd" in names
    assert [name for name in names if not name.startswith("rush_")] == []


@each_release
def test_a_program_and_plugin_built_from_frozen_headers_run(release, tmp_path):
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{release / 'include'}"]
    program, plugin = tmp_path / "program", tmp_path / "plugin.so"
    # A version with nothing new to try brings no sources, and uses the latest that has.
    sources = [r for r in RELEASES[: RELEASES.index(release) + 1] if (r / "program.c").exists()][-1]
    output("gcc", *flags, "-shared", "-fPIC", sources / "plugin.c", "-o", plugin)
    library = [BUILD / "librushlight.so.1", f"-Wl,-rpath,{BUILD}", "-lm"]
    output("gcc", *flags, sources / "program.c", *library, "-o", program)
    assert output(program, plugin, tmp_path / "saved.npz") == "ok\n"
