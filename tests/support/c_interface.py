"""What built C programs and plugins depend on, read from a set of public headers.

As a program it rewrites the baselines in tests/abi. With --freeze it also keeps a copy of today's
headers in tests/abi/releases, against which every later version is checked.
"""

import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pycparser import CParser, c_ast, c_generator

ROOT = Path(__file__).resolve().parents[2]
BASELINES = ROOT / "tests/abi"
RELEASES = sorted((BASELINES / "releases").iterdir())
CURRENT = [ROOT / "capi/include", ROOT / "mpi/include"]
SOURCE = "#define RUSH_PLUGIN_HOST\n#include <rushlight/plugin_sdk.h>\n#include <rushlight/mpi.h>\n"
# These count upward with the releases.
GROWING = re.compile(r"RUSH_VERSION_\w+|RUSH_PLUGIN_ABI|RUSH_DLPACK_MINOR_VERSION")
STANDARD_TYPES = ["size_t"] + [f"{u}int{bits}_t" for u in ("", "u") for bits in (8, 16, 32, 64)]


def output(*command, source=None):
    return subprocess.run(
        command, input=source, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def spell(node):
    return re.sub(r"\* +", "*", c_generator.CGenerator().visit(node))


def unnamed(kind):
    """Removes from a type the names of the thing declared and of any parameters, and spells it."""
    pending = [kind]
    while pending:
        node = pending.pop()
        if isinstance(node, c_ast.TypeDecl):
            node.declname = None
        pending += [child for _, child in node.children()]
    return spell(c_ast.Typename(None, [], None, kind))


@dataclass
class Headers:
    """`scratch` is a folder to build in."""

    folders: list[Path]
    scratch: Path

    def compile(self, source, *flags):
        # MPI's own types are not ours to promise.
        (self.scratch / "mpi.h").write_text("typedef int MPI_Comm;\n")
        includes = [f"-I{folder}" for folder in (*self.folders, self.scratch)]
        return output("gcc", *includes, "-x", "c", "-", *flags, source=source)

    def declarations(self):
        empty = self.scratch / "empty"
        empty.mkdir(exist_ok=True)
        for name in ("stddef.h", "stdint.h"):
            (empty / name).touch()
        text = self.compile(SOURCE, "-E", "-P", f"-I{empty}", "-D__attribute__(x)=")
        known = "".join(f"typedef int {name};" for name in STANDARD_TYPES)
        return [node for node in CParser().parse(known + text).ext if node.name.startswith("rush_")]

    def constants(self):
        macros = self.compile(SOURCE, "-E", "-dM")
        return dict(re.findall(r"^#define (RUSH_\w+) (\S*\d\S*)$", macros, re.M))

    def layouts(self, structs):
        """Each field with its offset. A struct that cannot grow also has its size."""
        lines = []
        for name, fields in structs.items():
            word = "slot" if name == "rush_api" else "field"
            lines += [
                f'printf("{word} {name}.{field.name} at %zu: {unnamed(field.type)}\\n", '
                f"offsetof({name}, {field.name}));"
                for field in fields
            ]
            if fields[0].name not in ("size", "abi"):
                lines.append(f'printf("size {name} %zu\\n", sizeof({name}));')
        program = f"{SOURCE}#include <stdio.h>\nint main(void) {{{''.join(lines)}}}"
        self.compile(program, "-o", self.scratch / "layouts")
        return output(self.scratch / "layouts").splitlines()

    def listing(self):
        """One line for each fact that may never change. Offsets are those of 64-bit targets."""
        constants = sorted(self.constants().items())
        lines = [f"constant {n} {value}" for n, value in constants if not GROWING.fullmatch(n)]
        structs = {}
        for node in sorted(self.declarations(), key=lambda node: node.name):
            if isinstance(node.type, c_ast.FuncDecl):
                lines.append(f"function {node.name}: {unnamed(node.type)}")
            elif fields := getattr(node.type.type, "decls", None):
                structs[node.name] = fields
            else:
                lines.append(f"type {node.name}: {unnamed(node.type)}")
        return lines + self.layouts(structs)

    def library(self, name):
        """A library of empty functions, whose debug information gives abidiff the public types.

        The real one is compiled against the same declarations, but without that information, which
        would slow its build and describe its private types too.
        """
        functions = [
            node
            for node in self.declarations()
            if isinstance(node.type, c_ast.FuncDecl)
            and node.name.startswith("rush_mpi_") == name.endswith("-mpi")
        ]
        path = self.scratch / f"{name}.so"
        source = SOURCE + "".join(f"{spell(function)} {{}}\n" for function in functions)
        self.compile(source, "-w", "-g", "-shared", "-fPIC", f"-Wl,-soname,{name}.so.1", "-o", path)
        return path


def settings():
    """The environment variables that the library reads, and the options of its CMake build."""
    sources = "".join(path.read_text() for path in (ROOT / "capi").rglob("*.c"))
    lists = (ROOT / "CMakeLists.txt").read_text()
    variables = set(re.findall(r'"(RUSHLIGHT_[A-Z_]+)"', sources))
    options = set(re.findall(r"^(?:option|set)\((RUSHLIGHT_\w+)", lists, re.M))
    return sorted([f"environment {name}" for name in variables] + [f"cmake {o}" for o in options])


def joined(header, seen):
    """A header with those that it includes in quotes written into it, and no comments."""
    seen.add(header.name)
    text = re.sub(r" */\*.*?\*/\n?", "", header.read_text(), flags=re.S)
    return re.sub(
        r'^#include "(.*)"\n',
        lambda match: "" if match[1] in seen else joined(header.with_name(match[1]), seen),
        text,
        flags=re.M,
    )


def freeze(headers):
    constants = headers.constants()
    version = ".".join(constants[f"RUSH_VERSION_{part}"] for part in ("MAJOR", "MINOR", "PATCH"))
    release = BASELINES / "releases" / version
    folder = release / "include/rushlight"
    folder.mkdir(parents=True)
    heading = f"/* Frozen at version {version}, without its comments. DO NOT EDIT. */\n"
    core, mpi = (path / "rushlight" for path in CURRENT)
    seen = set()
    for header in (core / "rushlight.h", core / "plugin_sdk.h", mpi / "mpi.h"):
        base = '#include "rushlight.h"\n' if header.name == "plugin_sdk.h" else ""
        text = output("clang-format", source=heading + base + joined(header, seen))
        (folder / header.name).write_text(text)
    (release / "settings.txt").write_text("\n".join(settings()) + "\n")


def update(headers):
    (BASELINES / "c.txt").write_text("\n".join(headers.listing() + settings()) + "\n")
    plain = ["architecture", "corpus-path", "comp-dir-path", "show-locs", "elf-needed"]
    for name in ("librushlight", "librushlight-mpi"):
        flags = [f"--no-{part}" for part in plain] + ["--type-id-style", "hash"]
        (BASELINES / f"{name}.abi").write_text(output("abidw", *flags, headers.library(name)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["--freeze"]:
            freeze(Headers(CURRENT, Path(scratch)))
        update(Headers(CURRENT, Path(scratch)))
