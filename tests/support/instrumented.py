"""Builds of the library under sanitizers, and running suites on them. See tests/sanitizers."""

import os
import re
import subprocess
import sys

from capi import BUILD, ROOT
from consumers import attempt, run

OPTIONS = {
    # Python has leaks of its own: see `reports`. So leaks leave the exit status alone, and an
    # allocation keeps only its caller, since each distinct stack takes long to print.
    "ASAN_OPTIONS": "detect_leaks=1:exitcode=0:abort_on_error=1:malloc_context_size=2:"
    "allocator_may_return_null=1:verify_asan_link_order=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:atexit_sleep_ms=0",
    "OPENBLAS_NUM_THREADS": "1",
}


def reports(output):
    """What the sanitizers found, but for leaks of memory that the library did not allocate."""
    leaks = re.findall(r"^\w+ leak of .*?\n\n", output, re.M | re.S)
    faults = re.findall(
        r"^.*(?:runtime error|Sanitizer(?::| has)(?! detected mem| \d+ b)).*", output, re.M
    )
    return faults + [leak for leak in leaks if "/capi/" in leak]


class Instrumented:
    def __init__(self, name, sanitizers, level, runtime):
        self.folder = BUILD / f"sanitize-{name}"
        settings = [f"-DSANITIZERS={sanitizers}", f"-DLEVEL={level}", "-DCMAKE_C_COMPILER=gcc"]
        run("cmake", "-S", ROOT / "tests/sanitizers", "-B", self.folder, *settings)
        run("cmake", "--build", self.folder, "--parallel", str(os.cpu_count()))
        for borrowed in "cudasim", "rushlight-info":
            if not (self.folder / borrowed).is_symlink():
                (self.folder / borrowed).symlink_to(BUILD / borrowed)
        self.variables = OPTIONS | {"RUSHLIGHT_BUILD": str(self.folder), "RUSHLIGHT_SIMD": level}
        # A runtime must find the C++ library when it starts, to pass on SciPy's exceptions.
        self.preloaded = " ".join(
            run("gcc", f"-print-file-name={library}.so").strip()
            for library in (runtime, "libstdc++")
        )

    def attempt(self, *command, **variables):
        # Recent kernels can scatter memory more widely than the runtimes allow.
        fixed = ["setarch", "-R"] if attempt("setarch", "-R", "true").returncode == 0 else []
        settings = [f"{name}={value}" for name, value in (self.variables | variables).items()]
        return attempt(*fixed, "env", *settings, *command)

    def unit_tests(self, *arguments, program="unit_tests", **variables):
        return self.attempt(self.folder / program, "--jobs=1", *arguments, **variables)

    def python(self, script, *arguments, **variables):
        """The programs that it starts, such as compilers, run without the sanitizer."""
        script = "import os; del os.environ['LD_PRELOAD']; " + script
        command = [sys.executable, "-c", script, *arguments]
        return self.attempt(*command, LD_PRELOAD=self.preloaded, **variables)

    def pytest(self, *arguments, **variables):
        script = "import pytest, sys; sys.exit(pytest.main())"
        return self.python(script, "--capture=sys", *arguments, **variables)

    def plant(self, fault):
        """The reports of a fault of planted.c in a unit test, and of the same under Python."""
        script = f"import ctypes; ctypes.CDLL('{self.folder}/libplanted.so').plant_fault()"
        runs = [
            self.unit_tests(program="planted_tests", PLANTED_FAULT=fault),
            self.python(script, PLANTED_FAULT=fault),
        ]
        return ["".join(reports(done.stderr)) for done in runs]


def assert_clean(done: subprocess.CompletedProcess):
    """Criterion passes a test that leaks, so the status is not enough."""
    print(done.stdout[-5000:])
    found = reports(done.stderr)
    assert not found, "\n".join(found) + "\n" + done.stderr[:10000]
    assert done.returncode == 0, done.stderr[:10000]
    assert re.search(r"Passing: [1-9]|[1-9]\d* passed", done.stdout + done.stderr)
