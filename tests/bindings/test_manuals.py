"""The code in the Rust and Go pages is taken from programs that the other tests compile and run."""

import re

import pytest

from capi import ROOT

PROGRAMS = {
    "rust": ["rushlight/src/lib.rs", "rushlight/examples/regression.rs"],
    "go": ["example_test.go", "examples/regression/main.go"],
}


def words(code):
    """Without indentation, or the marks of a doctest."""
    return " ".join(code.replace("//!", "").split())


@pytest.mark.parametrize("language", PROGRAMS)
def test_each_block_is_part_of_a_program(language):
    page = (ROOT / f"docs/{language}.md").read_text()
    blocks = re.findall(rf"^```{language}\n(.*?)^```", page, re.S | re.M)
    programs = [words((ROOT / "bindings" / language / n).read_text()) for n in PROGRAMS[language]]
    assert blocks
    for block in blocks:
        assert any(words(block) in program for program in programs), block
