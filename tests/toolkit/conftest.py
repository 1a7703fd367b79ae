"""Checks against NVIDIA's real toolkits, which need no GPU. A missing toolkit is a failure."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def pytest_addoption(parser):
    parser.addoption(
        "--every-variant",
        action="store_true",
        help="compile every recorded program for every target, and not a sample",
    )


@pytest.fixture(scope="session")
def toolkits():
    """The folder of each supported major version, with include/ and lib/ in it."""

    def find(major):
        command = [ROOT / "tools/cuda-toolkit", str(major)]
        return Path(subprocess.check_output(command, text=True).strip())

    return {major: find(major) for major in (12, 13)}
