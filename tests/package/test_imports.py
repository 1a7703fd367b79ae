"""The library is a quiet guest: what it takes from the system, and what it never does."""

import os
import re
import shlex

import pytest

from capi import BUILD
from consumers import needed_libraries, run

RUDE = {
    "ends the process": r"abort|(quick_)?exit|Exit|assert.*|raise|kill|pthread_(kill|exit)|syscall",
    "prints": r"v?[fd]?w?printf|f?put(w?s|w?c|w?char)|fwrite|writev?|overflow|std(out|err)"
    r"|perror|psignal|v?(err|warn)x?|error(_at_line)?|v?syslog",
    "changes the process": r"(sysv_)?signal|sigaction|(sig)?longjmp|setlocale|(set|put|unset)env"
    r"|f?chdir|umask",
    "allocates past the hook": r"(m|c|re|v|aligned_)alloc|reallocarray|memalign|mmap|strn?dup"
    r"|v?asprintf|getline|fopen|qsort(_r)?",
    "reads by the locale": r"ctype_.*|to(lower|upper)|strn?casecmp|strcoll|strerror.*|.*scanf|atof",
}


def rude_imports(library):
    """Also under the names of their fortified, unlocked and large-file forms."""
    imported = re.findall(r" [Uw] (\w+)", run("nm", "-D", library))
    plain = [re.sub(r"^_+(IO_)?|(_unlocked)?(64)?(_chk)?$", "", name) for name in imported]
    return {
        original: fault
        for original, name in zip(imported, plain, strict=True)
        for fault, pattern in RUDE.items()
        if re.fullmatch(pattern, name)
    }


def test_the_library_links_only_the_c_library():
    assert "libc" in (needed := needed_libraries(BUILD / "librushlight.so"))
    assert needed <= {"libc", "libm", "libdl", "libpthread"}


def test_the_library_imports_nothing_rude():
    assert not rude_imports(BUILD / "librushlight.so")


@pytest.mark.parametrize("flags", ["-O0", "-O2 -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64"])
def test_these_checks_see_each_kind(tmp_path, flags):
    statements = [
        "if (n == 1) abort()", "if (n == 2) exit(1)", "if (n == 3) _exit(1)", "assert(n != 4)",
        "if (n == 5) _Exit(1)", "if (n == 6) errx(1, \"e\")", "raise(n)", "printf(\"%d\", n)",
        "printf(\"a\\n\")", "printf(\"b\")", "fprintf(stderr, \"%d\", n)", "fputs(\"cd\", stdout)",
        "dprintf(2, \"%d\", n)", "syslog(n, \"%d\", n)", "n += write(2, \"e\", 1)", "perror(0)",
        "*kept = calloc(n, 1)", "n += isalpha(n) + tolower(n)", "setlocale(n, 0)",
    ]  # fmt: skip
    headers = "assert ctype err locale signal stdio stdlib syslog unistd"
    source, library = tmp_path / "rude.c", tmp_path / "librude.so"
    source.write_text(
        "".join(f"#include <{name}.h>\n" for name in headers.split())
        + f"int rude(int n, void **kept) {{ {'; '.join(statements)}; return n; }}\n"
    )
    compiler = shlex.split(f"{os.environ.get('CC', 'cc')} -U_FORTIFY_SOURCE {flags}")
    linking = ["-fno-stack-protector", "-shared", "-fPIC", "-Wl,--no-as-needed", "-lstdc++"]
    run(*compiler, source, *linking, "-o", library)
    imported = set(re.findall(r" U (\w+)", run("nm", "-D", library)))
    assert len(imported) >= len(statements) and imported == set(rude_imports(library))
    assert "libstdc++" in needed_libraries(library)
