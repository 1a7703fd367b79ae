"""The parsers' stated limits, from both sides, in a process with little memory, stack and time."""

import io
import json
import os
import pickle
import resource
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest

BUILD = Path(os.environ.get("RUSHLIGHT_BUILD", Path(__file__).resolve().parents[2] / "build"))
MIB = 1 << 20
# The stack is that of a thread under musl, the smallest in common use.
CAPS = {resource.RLIMIT_AS: 320 * MIB, resource.RLIMIT_STACK: 128 << 10, resource.RLIMIT_CPU: 5}


def set_caps():
    for kind, most in CAPS.items():
        resource.setrlimit(kind, (most, most))


class Parser:
    def __init__(self, path):
        self.path = path

    def run(self, data, memory_limit=0, prefix="", padding=0):
        is_formula = isinstance(data, str)
        self.path.write_bytes(data.encode() if is_formula else data)
        os.truncate(self.path, len(data) + padding)
        kind = "formula" if is_formula else "file"
        command = [BUILD / "tests/parse", kind, self.path, str(memory_limit), prefix]
        output = subprocess.check_output(command, preexec_fn=set_caps, env={}, text=True)
        self.path.unlink()
        return output.split(" ", 2)

    def accepts(self, data, entries, **options):
        assert self.run(data, **options) == ["RUSH_OK", str(entries), ""]

    def refuses(self, data, status, words, **options):
        found, _, message = self.run(data, **options)
        assert found == "RUSH_ERR_" + status and words in message, message


@pytest.fixture
def parser(tmp_path):
    return Parser(tmp_path / "input")


def checkpoint(value):
    """What torch.save wrote before version 1.6. Bytes are a pickle's instructions."""
    body = b"\x80\2" + value + b"." if isinstance(value, bytes) else pickle.dumps(value, 2)
    start = b"".join(pickle.dumps(part, 2) for part in (0x1950A86A20F9469CFC6C, 1001, {}))
    return start + body + pickle.dumps([], 2)


def safetensors(header):
    return struct.pack("<Q", len(header)) + header.encode()


def npy_header(shape, descr="|u1"):
    file = io.BytesIO()
    np.lib.format.write_array_header_2_0(file, dict(descr=descr, fortran_order=False, shape=shape))
    return file.getvalue()


def archive(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as target:
        for name, data in entries.items():
            target.writestr(name, data)
    return bytearray(file.getvalue())


def bomb(name, start, mebibytes, claimed=None, others=()):
    """A zip whose first entry unpacks to `start` and zeros. Its checksum is wrong, so that a reader
    that has gone through all of it says so."""
    packer = zlib.compressobj(wbits=-15)
    head, zeros = (
        packer.compress(x) + packer.flush(zlib.Z_FULL_FLUSH) for x in (start, bytes(MIB))
    )
    data = archive({name: head + zeros * mebibytes + packer.flush(), **dict(others)})
    record = data.index(b"PK\1\2")
    struct.pack_into("<H", data, record + 10, zipfile.ZIP_DEFLATED)
    struct.pack_into("<I", data, record + 24, len(start) + (claimed or mebibytes) * MIB)
    return data


@pytest.mark.parametrize("opening, closing", [("[", "]"), ('{"k":', "}")])
def test_nesting_in_a_safetensors_header(parser, opening, closing):
    def nested(depth):
        entry = '"dtype":"U8","shape":[0],"data_offsets":[0,0]'
        return safetensors(f'{{"a":{{{entry},"new":{opening * depth}0{closing * depth}}}}}')

    parser.accepts(nested(128), 1)
    for depth in 129, 1_000_000:
        parser.refuses(nested(depth), "FORMAT", "more than 128 deep")


@pytest.mark.parametrize(
    "opening, closing",
    [(b"", b"\x85"), (b"}K\0", b"s"), (b"ctorch._utils\n_rebuild_parameter\n", b"\x85R")],
    ids=["tuples", "dicts", "objects"],
)
def test_nesting_in_a_checkpoint(parser, opening, closing):
    def nested(levels):
        return checkpoint(opening * (levels - 1) + b"U\1a" + closing * (levels - 1))

    parser.accepts(nested(200), 1)
    for levels in 201, 100_000:
        parser.refuses(nested(levels), "UNSUPPORTED", "more than 200 deep")


def test_the_length_of_a_dotted_name(parser):
    parser.accepts(checkpoint({"a": {"b" * 4093: 1}}), 1)
    for length in 4094, 10 * MIB:
        parser.refuses(checkpoint({"a": {"b" * length: 1}}), "UNSUPPORTED", "4095")


def test_rank(parser):
    def files(rank):
        entry = {"dtype": "U8", "shape": [1] * rank, "data_offsets": [0, 1]}
        return npy_header((1,) * rank) + b"\0", safetensors(json.dumps({"a": entry})) + b"\0"

    for data in files(16):
        parser.accepts(data, 1)
    for data in *files(17), *files(100_000):
        parser.refuses(data, "UNSUPPORTED", "16 dimensions")


def test_sizes_that_the_file_does_not_hold(parser):
    many = archive({"a.npy": b""})
    struct.pack_into("<H", many, many.index(b"PK\5\6") + 10, 65535)
    for data, words in [
        (b"\xff\xff\xff\xff\0\0\0\0{}", "truncated"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff{}", "truncated"),
        (npy_header((1 << 30,)), "truncated"),
        (npy_header((1 << 30,), "<U100"), "truncated"),
        (npy_header((1 << 40, 1 << 40)), "impossible"),
        (checkpoint(b"\x8e" + struct.pack("<Q", 1 << 62)), "truncated"),
        (checkpoint(b"\x8b\xff\xff\xff\x7f"), "truncated"),
        (checkpoint(b"Nr\xff\xff\xff\x7f"), "damaged"),
        (many, "damaged"),
        (bomb("a.npy", npy_header((1024 * MIB,)), 2, claimed=1024), "shorter"),
    ]:
        parser.refuses(data, "FORMAT", words)
    parser.accepts(npy_header((1 << 30,), "<U0"), 0)


@pytest.mark.parametrize("leaf", [None, 1, "text"])
def test_doubling_by_references_beside_large_weights(parser, leaf):
    for _ in range(100):
        leaf = {"a": leaf, "b": leaf}
    parser.refuses(checkpoint(leaf), "FORMAT", "repeats its values", padding=1024 * MIB)


def test_the_repetition_that_a_checkpoint_may_have(parser):
    parser.accepts(checkpoint([[None] * 511] * 512), 0)
    parser.refuses(checkpoint([[None] * 511] * 520), "FORMAT", "repeats its values")


def test_memory_for_structure_at_scale(parser):
    """Each copy of the text is 1 MiB of the 128 + 128 that this file may take."""
    text = "a" * MIB
    parser.accepts(checkpoint([text] * 252), 252)
    parser.refuses(checkpoint([text] * 257), "FORMAT", "proportion")
    parser.refuses(checkpoint([[0.5] * 10_000] * 10_000), "FORMAT", "proportion")


def test_names_take_linear_time_at_scale(parser):
    names = [f"model.layers.experts.down_projection.{i}" for i in range(100_000)]
    entry = '{"dtype":"U8","shape":[0],"data_offsets":[0,0]}'
    header = ",".join(f'"{name}":{entry}' for name in names)
    parser.accepts(safetensors(f"{{{header}}}"), len(names))
    parser.refuses(safetensors(f'{{{header},"{names[0]}":{entry}}}'), "FORMAT", "two entries")
    parser.accepts(checkpoint(dict.fromkeys(names, 1)), len(names))
    empty = npy_header((0,))
    parser.accepts(archive({name + ".npy": empty for name in names[:66_000]}), 66_000)


def test_a_history_and_labels_at_scale(parser):
    parser.accepts(checkpoint({"losses": [0.5] * 1_000_000}), 1)
    file = io.BytesIO()
    np.savez_compressed(file, labels=np.full(400_000, "cat"))
    parser.accepts(file.getvalue(), 400_000)
    parser.refuses(bomb("a.npy", npy_header((1000 * MIB,), "|S1"), 1000), "FORMAT", "proportion")


def test_zip_bombs_are_refused_before_they_are_unpacked(parser):
    size = 1000 * MIB
    parser.refuses(bomb("a/data.pkl", b"\x80\2", 1000), "FORMAT", "proportion")
    header = b"\x93NUMPY\2\0" + struct.pack("<I", size)
    parser.refuses(bomb("a.npy", header, 1000), "FORMAT", "proportion")
    tensor = bomb("a.npy", npy_header((size,)), 1000, others={"b.npy": npy_header((0,))})
    parser.refuses(tensor, "NO_MEMORY", "limit", memory_limit=100 * MIB)
    parser.accepts(tensor, 1, prefix="b")


def test_a_tensor_may_grow_as_far_as_deflate_can(parser):
    file = io.BytesIO()
    np.savez_compressed(file, a=np.zeros(16 * MIB, np.uint8))
    assert len(file.getvalue()) < 16 * MIB / 1000
    parser.accepts(file.getvalue(), 1, memory_limit=17 * MIB)


def test_entries_that_share_their_bytes(parser):
    inner = archive({"b.npy": npy_header((0,))})
    data = archive({"a.npy": bytes(inner[: inner.index(b"PK\1\2")]), "b.npy": npy_header((0,))})
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 42, data.index(b"PK\3\4", 1))
    parser.refuses(data, "FORMAT", "overlaps")


def test_formulas(parser):
    ladder = "x or x and x < x + x * ("
    parser.accepts("out = " + ladder * 32 + "x" + ")" * 32, 0)
    parser.accepts("out = x\n" * 2048, 0)
    parser.refuses("out = x\n" * 1_000_000, "COMPILE", "longer than 16384")
    for nesting in "(", "-", "not ", "abs(", "x**", ladder:
        parser.refuses("out = " + nesting * (16000 // len(nesting)), "COMPILE", "32 deep")
    parser.refuses("out = x" + "+x" * 8000, "COMPILE", "at most 256")
    parser.refuses("out = " + "1" * 16000, "COMPILE", "100 digits")
