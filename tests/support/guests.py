"""Building Rushlight for other platforms, and running programs and tests there."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RUSHLIGHT_BUILD", ROOT / "build")) / "platforms"
VENV = subprocess.check_output([ROOT / "tools/setup", "--print-venv"], text=True).strip()
KITS = Path(VENV).parent / "platforms"


def output(*command, **options):
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", **options
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def public_functions():
    headers = "".join(path.read_text() for path in (ROOT / "capi/include/rushlight").iterdir())
    return set(re.findall(r"^RUSH_API[^(;]*\b(rush_\w+)\(", headers, re.M))


class Guest:
    """A build of tests/platforms/guest, with warnings as errors.

    `launcher` is the start of the command that runs one of its programs.
    """

    def __init__(self, name, *settings, launcher=(), environment=None):
        self.folder, self.launcher = BUILD / name, launcher
        self.product = self.folder / "rushlight"
        self.program_suffix, self.module_suffix = (
            (".exe", ".dll") if name == "windows" else ("", ".so")
        )
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("LUA_", "RUSHLIGHT_"))}
        self.environment = kept | {"OPENBLAS_NUM_THREADS": "1"} | (environment or {})
        settings = [
            *settings,
            f"CMAKE_TOOLCHAIN_FILE={ROOT}/tests/platforms/toolchains/{name}.cmake",
            f"CMAKE_C_COMPILER_LAUNCHER={shutil.which('ccache') or ''}",
            "CMAKE_BUILD_TYPE=Release",
            f"KITS={KITS}",
            "RUSHLIGHT_WERROR=ON",
            "RUSHLIGHT_EXAMPLES=ON",
            "RUSHLIGHT_MPI=OFF",
        ]
        source = ROOT / "tests/platforms/guest"
        output("cmake", "-GNinja", "-S", source, "-B", self.folder, *(f"-D{s}" for s in settings))
        output("ninja", "-C", self.folder, "--quiet", "-j2", "-k0")

    def run(self, program, *arguments, folder=None, **variables):
        """`program` is a path below the build folder, or an absolute one, without a suffix."""
        program = f"{self.folder / program}{self.program_suffix}"
        environment = self.environment | {name: str(value) for name, value in variables.items()}
        return output(*self.launcher, program, *arguments, cwd=folder, env=environment)

    def check_unit_tests(self, folder):
        for program, least in ("rushlight/unit_tests", 20), ("internal_tests", 1):
            tests = self.run(program).splitlines()
            assert len(tests) >= least
            for test in tests:
                printed = self.run(
                    program, *test.split(), folder=folder, RUSHLIGHT_TEST_REQUESTS=200
                )
                assert printed == "passed\n"

    def check_examples(self, folder):
        """kabsch, tensor_network and the released program check their own results."""
        examples = self.product / "examples"
        assert "f32 [2, 3] on cpu" in self.run(examples / "hello")
        assert "2050" in self.run(examples / "gemm_svd")
        assert "1 of 2000 pairs failed" in self.run(examples / "kabsch", "cpu", "2000")
        assert "each of 20 steps" in self.run(examples / "tensor_network", "cpu", "20", "8")
        assert "undamped" in self.run(examples / "transducers")

        plugin = examples / f"d_sigmoid{self.module_suffix}"
        rows = self.run(examples / "call_plugin", plugin).splitlines()[1:]
        z, values, slopes = np.loadtxt(rows).T
        s = 1 / (1 + np.exp(-z))
        np.testing.assert_allclose(
            [values, slopes], [s * (1 - s), s * (1 - s) * (1 - 2 * s)], 0, 2e-6
        )
        plugin = self.folder / f"released_plugin{self.module_suffix}"
        assert self.run("rushlight/released_program", plugin, folder / "saved.npz") == "ok\n"

    def check_lua_suite(self, folder, **variables):
        counts = np.arange(6).reshape(2, 3)
        np.savez(folder / "from_numpy.npz", counts=counts, halves=np.float16([0.5, 1.5]))
        (folder / "examples").mkdir()
        plugin = self.product / f"examples/d_sigmoid{self.module_suffix}"
        shutil.copy(plugin, folder / "examples/d_sigmoid.so")
        luaunit = output("lua5.4", "-e", "io.write(package.searchpath('luaunit', package.path))")
        shutil.copy(luaunit, folder)
        tests = ROOT / "bindings/lua/tests"
        modules = self.folder, self.product / "bindings/lua/lua"
        variables |= {
            "LUA_PATH": f"{tests}/?.lua;./?.lua",
            "LUA_CPATH": ";".join(f"{place}/?{self.module_suffix}" for place in modules),
            "RUSHLIGHT_BUILD": folder,
        }
        assert "0 failures" in self.run("lua", tests / "run.lua", folder=folder, **variables)
        np.testing.assert_array_equal(np.load(folder / "from_lua.npz")["doubled"], 2 * counts.T)

    def pytest(self, python, *arguments, library=None, **variables):
        """Runs tests in the guest's Python. See tests/support/guest_cases.py for the options."""
        report = self.run(
            python,
            *("-X", "utf8", "-m", "pytest", "-p", "guest_cases", "--tb=short", *arguments),
            "--ignore-glob=*/test_cuda_*",
            folder=ROOT,
            RUSHLIGHT_BUILD=library or self.product,
            PYTHONPATH=ROOT / "tests/support",
            **variables,
        )
        print(report)
