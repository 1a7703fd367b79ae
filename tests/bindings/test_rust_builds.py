"""The ways in which the Rust crates are built and used from outside the checkout."""

import re
import shutil
import tarfile
import tomllib
from pathlib import Path

import pytest

import cargo
from capi import BUILD, ROOT
from consumers import check_gemm_svd, copy_of_repository, tracked_files

SETTINGS = tomllib.loads((cargo.WORKSPACE / "Cargo.toml").read_text())["workspace"]["package"]
VERSION = SETTINGS["version"]


def build_gemm_svd(folder, dependencies):
    (folder / "src").mkdir(parents=True)
    shutil.copy(cargo.GEMM_SVD, folder / "src/main.rs")
    package = f'[package]\nname = "{folder.name}"\nedition = "2024"\n'
    (folder / "Cargo.toml").write_text(f"{package}[workspace]\n[dependencies]\n{dependencies}\n")
    return cargo.build(cwd=folder, CARGO_TARGET_DIR=cargo.TARGET / "outside")[folder.name]


def test_from_a_git_url(tmp_path):
    repository = copy_of_repository(tmp_path / "rushlight")
    program = build_gemm_svd(tmp_path / "by_git", f'rushlight.git = "{repository.as_uri()}"')
    check_gemm_svd(program, "cpu")
    assert "librushlight" not in cargo.run("readelf", "-d", program)
    if (BUILD / "cudasim").is_dir():
        simulator = {"RUSHLIGHT_CUDA_PATH": BUILD / "cudasim", "RUSHLIGHT_CACHE": tmp_path}
        check_gemm_svd(program, "cuda", **simulator)


def test_from_the_package_archives_and_without_cuda(tmp_path):
    crates = ["--package=rushlight-sys", "--package=rushlight"]
    cargo.run("cargo", "package", "--locked", "--no-verify", "--allow-dirty", *crates)
    for crate in ("rushlight-sys", "rushlight"):
        with tarfile.open(cargo.TARGET / f"package/{crate}-{VERSION}.crate") as archive:
            assert all(member.isfile() for member in archive)
            archive.extractall(tmp_path)
    unpacked = tmp_path / f"rushlight-sys-{VERSION}"
    assert all((unpacked / name).is_file() for name in [*tracked_files("capi"), "LICENSE"])

    program = build_gemm_svd(
        tmp_path / "by_archive",
        f'rushlight = {{ path = "../rushlight-{VERSION}", default-features = false }}\n'
        f'[patch.crates-io]\nrushlight-sys.path = "{unpacked}"',
    )
    check_gemm_svd(program, "cpu")
    assert "leaves CUDA out" in cargo.attempt(program, "cuda").stderr


def test_the_version_is_the_librarys():
    header = (ROOT / "capi/include/rushlight/base.h").read_text()
    assert ".".join(re.findall(r"#define RUSH_VERSION_\w+ (\d+)", header)) == VERSION


def test_the_oldest_supported_rust():
    version = SETTINGS["rust-version"]
    deps = Path(cargo.run(ROOT / "tools/setup", "--print-venv").strip()).parent
    programs = deps / f"rust-{version}/bin"
    if not programs.is_dir():
        pytest.skip(f"tools/setup installs Rust {version} only where there is micromamba")
    check = [programs / "cargo", "check", "--locked", "--package=rushlight", "--features=system"]
    cargo.run(*check, RUSTC=programs / "rustc", CARGO_TARGET_DIR=cargo.TARGET / version)


def test_own_kernel_builds_and_links():
    nvcc = cargo.run(ROOT / "tools/cuda-toolkit", "nvcc").strip()
    options = {"cwd": cargo.WORKSPACE / "own-kernel", **cargo.installed()}
    program = cargo.build("--features=rushlight/system", NVCC=nvcc, **options)[
        "rushlight-own-kernel"
    ]
    assert ".nv_fatbin" in cargo.run("readelf", "--sections", "--wide", program)

    # nvcc's code cannot run on the simulator, so only a machine with a GPU takes the first branch.
    done = cargo.attempt(program, **options)
    if done.returncode == 0:
        assert done.stdout.endswith("= 500500\n")
    else:
        assert done.returncode == 1 and done.stderr.startswith("This example needs a GPU.")
