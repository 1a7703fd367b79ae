"""What the tests of the language packages share, in building programs as their users do."""

import os
import re
import shutil
import subprocess

from numpy.testing import assert_allclose

from capi import BUILD, ROOT


def with_build(variable):
    return os.pathsep.join(filter(None, [str(BUILD.resolve()), os.environ.get(variable)]))


# The variables with which Go links this build of the library, and does not compile the C again.
GO_LINKS = {name: with_build(name) for name in ("LIBRARY_PATH", "LD_LIBRARY_PATH")}
GO_LINKS["GOFLAGS"] = os.environ.get("GOFLAGS", "") + " -tags=rushlight_system"


def attempt(*command, cwd=ROOT, **variables):
    environment = os.environ | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def needed_libraries(binary):
    """Apart from the dynamic linker."""
    return set(re.findall(r"NEEDED.*\[(?!ld-)([^.\]]+)", run("readelf", "-d", binary)))


def tracked_files(*folders):
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *folders]
    return [name for name in run(*listing).split("\0")[:-1] if (ROOT / name).exists()]


def copy_of_repository(folder):
    """A git repository of the working tree, so that uncommitted changes are tested."""
    for name in tracked_files():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "."]):
        run(*git, *command, cwd=folder)
    return folder


def check_gemm_svd(program, device, **variables):
    """Runs a twin of examples/gemm_svd.c, and checks what it prints."""
    printed = run(program, device, **variables)
    blocks = re.findall(rf"=\n(.*?)\nf64 .*? on {device}", printed, re.S)
    rebuilt, values = ([float(word) for word in re.findall(r"[-+.e\d]+", b)] for b in blocks)
    assert_allclose(rebuilt, [1025] * 4, 0, 1e-9)
    assert_allclose(values, [2050, 0], 0, 1e-9)
