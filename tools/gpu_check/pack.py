"""The folder that brings a GPU machine what it lacks: an archive and a note for each part."""

import hashlib
import importlib.metadata
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .processes import ROOT, Command

MOST_BYTES = 50_000_000
# A machine with PyTorch usually has these, and they are large.
USUALLY_THERE = {"numpy", "scipy", "pillow"}
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so")


class Unavailable(Exception):
    """A part cannot be made here, or is not in the pack. The text says why."""


@dataclass
class Target:
    """The GPU machine."""

    python: str
    processor: str
    lacks: list[str]


def output_of(command: Command, folder: Path = ROOT) -> str:
    try:
        return subprocess.check_output(command, cwd=folder, text=True)
    except OSError as error:
        raise Unavailable(f"{error.filename}: {error.strerror}") from error
    except subprocess.CalledProcessError as error:
        raise Unavailable(f"{command[0]} gave exit status {error.returncode}") from error


def require_same_processor(target: Target) -> None:
    if platform.machine() != target.processor:
        raise Unavailable(f"packed on {platform.machine()}, for {target.processor}")


def source_digest() -> str:
    """Of the library, which the prebuilt examples contain."""
    files = sorted(file for file in (ROOT / "capi").rglob("*") if file.is_file())
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def project_of(wheel: Path) -> str:
    return wheel.name.split("-")[0].lower()


def pack_wheels(folder: Path, target: Target) -> None:
    # PyTorch is a hundred times the pack's size, so it must be there.
    left_out = USUALLY_THERE - set(target.lacks) | {"torch"}
    wanted = re.sub("#.*", "", (ROOT / "tests/requirements.txt").read_text()).split()
    wanted = [line for line in wanted if re.split("[<=>~]", line)[0] not in left_out]
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    command += ["--disable-pip-version-check", f"--python-version={target.python}"]
    for glibc in ["2014", "_2_17", "_2_24", "_2_27", "_2_28"]:
        command.append(f"--platform=manylinux{glibc}_{target.processor}")
    output_of([*command, "--dest", folder, *wanted])
    for wheel in list(folder.iterdir()):
        if project_of(wheel) in left_out:
            wheel.unlink()


def folders_of(package: str) -> list[Path]:
    """Those of its headers and of its libraries."""
    return [
        Path(output_of(["pkg-config", f"--variable={name}", package]).strip())
        for name in ["includedir", "libdir"]
    ]


def pack_criterion(folder: Path, target: Target) -> None:
    require_same_processor(target)
    include, lib = folders_of("criterion")
    shutil.copytree(include / "criterion", folder / "include/criterion")
    (folder / "lib").mkdir()
    for library in lib.glob("libcriterion.so*"):
        shutil.copy(library, folder / "lib", follow_symlinks=False)
    for name, path in re.findall(r"(\S+) => (/\S+)", output_of(["ldd", lib / "libcriterion.so"])):
        if not GLIBC.match(name):
            shutil.copy(path, folder / "lib" / name)


def pack_mnist(folder: Path, target: Target) -> None:
    """The example's data, and what it needs of zlib to build."""
    require_same_processor(target)
    include, lib = folders_of("zlib")
    data = sorted(FASHION_MNIST.glob("*.gz"))
    if not data:
        raise Unavailable(f"no {FASHION_MNIST}: install Debian's dataset-fashion-mnist")
    for file in [*data, include / "zlib.h", include / "zconf.h", lib / "libz.so"]:
        shutil.copy(file, folder)


def pack_headers(folder: Path, _target: Target) -> None:
    """Those of CUDA 13 that the probes include. A machine with only wheels lacks some."""
    include = Path(output_of([ROOT / "tools/cuda-toolkit", "13"]).strip()) / "include"
    rules = output_of(["cc", "-MM", "-I.", *(ROOT / "tests/probes").glob("*.c")], include)
    for name in set(rules.split()):
        if not name.startswith("/") and (include / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(include / name, folder / name)


def pack_rust(folder: Path, target: Target) -> None:
    require_same_processor(target)
    command = ["cargo", "build", "--quiet", "--package=rushlight", "--example=gemm_svd"]
    messages = output_of([*command, "--message-format=json"], ROOT / "bindings/rust")
    for message in map(json.loads, messages.splitlines()):
        if program := message.get("executable"):
            output_of(["strip", "-o", folder / "svd", program])


def pack_go(folder: Path, target: Target) -> None:
    require_same_processor(target)
    command: Command = ["go", "build", "-ldflags=-s", "-o", folder / "svd", "./examples/svd"]
    output_of(command, ROOT / "bindings/go")


PARTS: dict[str, Callable[[Path, Target], None]] = {
    "wheels": pack_wheels,
    "criterion": pack_criterion,
    "headers": pack_headers,
    "mnist": pack_mnist,
    "rust": pack_rust,
    "go": pack_go,
}


def make_pack(folder: Path, parts: list[str], target: Target) -> bool:
    """Makes these parts afresh, and keeps the others. True if all were made, and the whole fits."""
    folder.mkdir(parents=True, exist_ok=True)
    complete = True
    for part in parts:
        archive, note = folder / f"{part}.tar.gz", folder / f"{part}.json"
        archive.unlink(missing_ok=True)
        about = {"sources": source_digest(), "python": target.python}
        with tempfile.TemporaryDirectory() as contents:
            try:
                PARTS[part](Path(contents), target)
            except Unavailable as reason:
                print(f"{part}: LEFT OUT: {reason}", flush=True)
                about["problem"], complete = str(reason), False
            else:
                # An archive keeps links and permissions, however the folder travels.
                shutil.make_archive(str(folder / part), "gztar", contents)
                print(f"{part}: {archive.stat().st_size / 1e6:.1f} MB", flush=True)
        note.write_text(json.dumps(about))
    size = sum(file.stat().st_size for file in folder.iterdir())
    print(f"{folder}: {size / 1e6:.1f} MB" + ", which is TOO LARGE" * (size > MOST_BYTES))
    return complete and size <= MOST_BYTES


@dataclass
class Pack:
    """A pack on the GPU machine."""

    folder: Path
    unpacked: Path

    def about(self, part: str) -> dict[str, str]:
        note = self.folder / f"{part}.json"
        return dict(json.loads(note.read_text())) if note.exists() else {}

    def has(self, part: str) -> bool:
        return (self.folder / f"{part}.tar.gz").exists()

    def open(self, part: str) -> Path:
        archive, contents = self.folder / f"{part}.tar.gz", self.unpacked / part
        if not self.has(part):
            reason = self.about(part).get("problem", "run tools/gpu-check pack")
            raise Unavailable(f"the pack has no {part}: {reason}")
        shutil.rmtree(contents, ignore_errors=True)
        contents.mkdir(parents=True)
        output_of(["tar", "--no-same-owner", "-xzf", archive], contents)
        return contents

    def install_wheels(self, site: Path) -> list[str]:
        """Unzips those that this Python lacks, so that it needs no pip, and names them."""
        shutil.rmtree(site, ignore_errors=True)
        installed = []
        for wheel in sorted(self.open("wheels").iterdir()):
            try:
                importlib.metadata.version(project_of(wheel))
            except importlib.metadata.PackageNotFoundError:
                with zipfile.ZipFile(wheel) as archive:
                    archive.extractall(site)
                installed.append(project_of(wheel))
        return installed
