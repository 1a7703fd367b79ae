"""Writes each fuzzer's first inputs, made by the real tools, and its dictionary of words.

They go into TARGET/seeds and TARGET/words under the current folder.
"""

import argparse
import collections
import io
import json
import pickle
import re
import struct
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import safetensors.numpy
import torch

SOURCES = Path(__file__).resolve().parents[2] / "capi/src"
ARRAYS = {"a": np.ones((2, 3), np.float32), "é": np.array(True), "ab": np.zeros((0, 2), np.int16)}


def words_in(*files: str) -> list[bytes]:
    """The short strings in our sources, which are what the parsers compare their input with."""
    text = "".join((SOURCES / file).read_text() for file in files)
    return [word.encode() for word in re.findall(r'"([^\s"%\\]{1,40})"', text) if word[-2:] != ".h"]


def write(target: str, seeds: Iterable[bytes], words: Iterable[bytes]) -> None:
    Path(target, "seeds").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        Path(target, "seeds", str(number)).write_bytes(seed)
    lines = ('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in set(words))
    Path(target, "words").write_text("".join(sorted(lines)))


def written(save: Callable[..., Any], *arguments: Any, **keywords: Any) -> bytes:
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


def safetensors_seeds() -> Iterable[bytes]:
    yield safetensors.numpy.save(ARRAYS, {"key": "a\n\x01"})
    entry = {"dtype": "F64", "shape": [1], "data_offsets": [0, 8], "new": [{"x": None}, -1.5]}
    header = json.dumps({"a😀": entry, "__metadata__": None}).encode()
    yield struct.pack("<Q", len(header)) + header + bytes(8)


def npy_seeds() -> Iterable[bytes]:
    yield written(np.lib.format.write_array, np.ones((2, 3), ">c8", order="F"), (2, 0))
    for array in *ARRAYS.values(), np.zeros(1, "i,f"), np.array([None]), np.array(b"bytes"):
        yield written(np.save, array)
    for order in "<>":
        yield written(np.save, np.array(["a", "é😀"], order + "U2"))


class Slots:
    __slots__ = ("a",)

    def __init__(self) -> None:
        self.a = 1j


def checkpoints(zipped: bool) -> Iterable[bytes]:
    z, tagged = torch.ones(2, 3, dtype=torch.complex64), torch.ones(2)
    tagged.note = 1  # type: ignore[attr-defined]
    loop = argparse.Namespace(loss=np.float32(1), name="é", slots=Slots())
    loop.parent = loop
    values = [
        torch.ones(1),
        {"a": z.T[1:].conj(), 1: torch.nn.Parameter(z), "b": z[0].expand(2, 3)},
        {"a": torch.ones(1, dtype=torch.uint16), "tagged": tagged, "neg": z.clone().conj().imag},
        collections.OrderedDict(a=[0.5, 1, True], b=(None, -(1 << 70), {1}, frozenset("a"), b"b")),
        {"a": np.ones((2, 2), order="F"), "labels": np.array(["a"]), "args": loop},
        {np.int16(-2): 1, np.str_("é"): 2},
        {"a": torch.nn.Linear(1, 1)},
    ]
    for number, value in enumerate(values):
        for protocol in [2 + number % 4] if zipped else [2, 5]:
            file = io.BytesIO()
            torch.save(value, file, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped)
            yield file.getvalue()


def zip_seeds() -> Iterable[bytes]:
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 0):
        wide = written(np.savez, **ARRAYS)
    compressed = written(np.savez_compressed, **ARRAYS, zeros=np.zeros(2000), labels=["a"])
    for archive in written(np.savez, **ARRAYS), wide, compressed, *checkpoints(zipped=True):
        yield archive
        # A checksum of zero is not compared, so that changes reach the entries' readers.
        yield re.sub(rb"(?s)(PK\x01\x02.{12}).{4}", lambda match: match[1] + bytes(4), archive)


FORMULAS = [
    "s = sigmoid(x) ** 2; out = where(y < 1e-3, k * (1 - s), -c)",
    "out = x # one\r\nout += max(x,\n.5) /* two */ % 3; out *= not x >= 2 or !(y != pi)",
    "a = a ** 0.5 * 2j; b = abs(a) - p\0a\0p\0a, b",
]
SYMBOLS = ["**", "/*", "*/", "\r\n", "1e308", "2j", "\u00a0", "\ufeff", "\u2212", "\uff0b"]
FUNCTIONS = re.findall(r"RUSH_OPERATION\((\w+)", (SOURCES / "kernel/operations.def").read_text())
EXTREMES = [b"2147483648", b"4611686018427387904", b"9223372036854775807", b"\xff" * 8]
TYPES = words_in("io/encoding.c")

write(
    "safetensors",
    safetensors_seeds(),
    [*words_in("io/read_safetensors.c"), *TYPES, *EXTREMES, rb"\ud83d", rb"\ude00", rb"\u0000"],
)
write("npy", npy_seeds(), [*words_in("io/read_numpy.c"), *TYPES, *EXTREMES, b"<U", b"|S", b"1,"])
write(
    "zip",
    zip_seeds(),
    [*words_in("io/read_pytorch.c", "io/read_numpy.c"), *EXTREMES, b"PK\6\6", b"PK\6\7", b"PK\5\6"],
)
write(
    "pickle",
    checkpoints(zipped=False),
    [*words_in("io/checkpoint.c", "io/read_pytorch.c"), *TYPES]
    + [pickle.dumps(value, 2)[2:-1] for value in (-1, 2**31, 2**62, 2**63 - 1, (), {}, [0] * 17)],
)
write(
    "formula",
    (formula.encode() for formula in FORMULAS),
    words_in("kernel/parser.c")
    + [word.encode() for word in SYMBOLS + [f + "(" for f in FUNCTIONS]],
)
