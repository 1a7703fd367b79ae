"""The real NVRTC compiles the programs that the conformance suite made the library compile.

The library's disk cache holds each program beside its image, so these tests read the cache that
the suite left behind on the simulator: RUSHLIGHT_CACHE, or kernel-cache in the build folder.
"""

import ctypes
import os
import re
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RUSHLIGHT_BUILD", ROOT / "build"))
CACHE = Path(os.environ.get("RUSHLIGHT_CACHE", BUILD / "kernel-cache"))


class Program(NamedTuple):
    source: str
    options: tuple
    # The names of the embedded sources that it is made of.
    pieces: tuple
    variant: str


class Nvrtc:
    def __init__(self, toolkit, major):
        self.library = ctypes.CDLL(toolkit / f"lib/libnvrtc.so.{major}")
        count, known = ctypes.c_int(), (ctypes.c_int * 128)()
        assert self.library.nvrtcGetNumSupportedArchs(ctypes.byref(count)) == 0
        assert self.library.nvrtcGetSupportedArchs(known) == 0
        self.major, self.newest = major, max(known[: count.value])
        # NVRTC 13 keeps a cache of its own.
        self.options = ["--ptxas-options=-v", *["--no-cache"] * (major >= 13)]

    def errors(self, source, options, architecture):
        """Why the source does not compile to a cubin, or which of its kernels spill registers."""
        nvrtc, program, size = self.library, ctypes.c_void_p(), ctypes.c_size_t()
        assert (
            nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), None, 0, None, None)
            == 0
        )
        words = [word.encode() for word in (f"-arch=sm_{architecture}", *options, *self.options)]
        code = nvrtc.nvrtcCompileProgram(
            program, len(words), (ctypes.c_char_p * len(words))(*words)
        )
        nvrtc.nvrtcGetProgramLogSize(program, ctypes.byref(size))
        log = ctypes.create_string_buffer(size.value)
        nvrtc.nvrtcGetProgramLog(program, log)
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        if code:
            return f"error {code}: {log.value.decode()[:1500]}"
        report = re.findall(
            r"properties for (\w+)\n.* (\d+) bytes spill stores", log.value.decode()
        )
        assert report, "the compiler did not report its use of registers"
        return "; ".join(f"{name} spills {count} bytes" for name, count in report if count != "0")


@pytest.fixture(scope="module")
def compilers(toolkits):
    return {major: Nvrtc(toolkit, major) for major, toolkit in toolkits.items()}


def without_spaces(data):
    return data.translate(None, b" \n")


@pytest.fixture(scope="module")
def programs():
    """The cache's built-in programs, but for any made of text that the library no longer has."""
    library = without_spaces((BUILD / "librushlight.so").read_bytes())
    current, found = {}, set()
    for path in CACHE.glob("*.kernel"):
        # The format of capi/cuda/disk_cache.c, and the request of compile.c.
        data = path.read_bytes()
        magic, request_bytes, _ = struct.unpack_from("8sQQ", data)
        assert magic == b"rushkrn1"
        _version, _target, *options, source = data[24 : 24 + request_bytes].decode().split("\0")
        parts = re.findall(r'(#line 1 "(\w+)"\n.*?)(?=#line 1 "|\Z)', source, re.S)
        embedded = {name: text for text, name in parts if name != "variant"}
        for text in set(embedded.values()) - current.keys():
            current[text] = without_spaces(text.encode()) + b"\0" in library
        if "prelude_source" in embedded and all(current[text] for text in embedded.values()):
            variant = " ".join(text.partition("\n")[2] for text, name in parts if name == "variant")
            found.add(Program(source, tuple(options), tuple(embedded), " ".join(variant.split())))
    assert found, f"{CACHE} is empty: run the conformance suite on the simulator first"
    return sorted(found)


def test_every_kernel_was_compiled(programs):
    written = {
        name: path.name
        for path in (ROOT / "capi/cuda").rglob("*.cu")
        for name in re.findall(r"^RUSH_CUDA_SOURCE\((\w+),", path.read_text(), re.M)
    }
    assert set(written.values()) == {path.name for path in (ROOT / "capi/cuda").rglob("*.cu")}
    seen = {piece for program in programs for piece in program.pieces}
    unseen = sorted(written.keys() - seen)
    assert not unseen, f"the conformance suite did not reach {unseen} on the simulator"


def sample_of(programs, targets):
    """Each template for each target, in variants spread evenly over those that it has."""
    by_template = {}
    for program in programs:
        by_template.setdefault(program.pieces, []).append(program)
    return [
        (variants[len(variants) * turn // len(targets)], target)
        for variants in by_template.values()
        for turn, target in enumerate(targets)
    ]


def test_real_nvrtc_compiles_them(programs, compilers, request):
    old, new = compilers[12], compilers[13]
    targets = [(new, 75), (new, 90), (new, new.newest), (old, 90)]
    if request.config.getoption("--every-variant"):
        work = [(program, target) for program in programs for target in targets]
    else:
        work = sample_of(programs, targets)

    def attempt(program, target):
        nvrtc, architecture = target
        errors = nvrtc.errors(program.source, program.options, architecture)
        where = f"{program.pieces[-1]}, NVRTC {nvrtc.major}, sm_{architecture}"
        return errors and f"{where}, {program.variant[:200]}\n{errors}"

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = [failure for failure in pool.map(attempt, *zip(*work, strict=True)) if failure]
    if failures:
        pytest.fail(f"{len(failures)} of {len(work)}:\n" + "\n".join(failures[:10]), pytrace=False)


def test_what_only_a_host_compiler_accepts_is_caught(compilers):
    source = 'extern "C" __global__ void f(int n, int *out) { int a[n]; *out = a[0] = n; }'
    assert "constant" in compilers[13].errors(source, [], 90)
