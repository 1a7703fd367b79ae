"""Every public function when memory runs out, when it is misused, and in odd surroundings."""

import contextlib

import failing_memory  # noqa: F401
import pytest

from device_suite import *  # noqa: F403


@pytest.fixture(scope="session", autouse=True)
def working_folder(tmp_path_factory):
    """Where the sample calls keep their files."""
    with contextlib.chdir(tmp_path_factory.mktemp("calls")):
        yield
