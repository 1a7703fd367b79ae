"""The pages of the manual, and their code blocks.

Every block names its language. Comments just above it, which readers do not see, complete it:

    <!-- before: code -->    goes before it, and may span lines; so may `after`
    <!-- after: code -->
    <!-- prints: text -->    must be in its output
    <!-- needs: gpu -->      runs it on the simulator; `mpi` runs it on two ranks

C with a `main` is a whole program, and C with RUSH_PLUGIN becomes ./plugin.so. Any other goes in
tests/docs/frame.c, which gives it `ctx` and SAMPLE(sizes...), and fails on any error or leak. The
blocks of a page run in order in one folder, where y.npy is x.npy times [1, 2, 3].
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMENT = r"<!-- (\w+):\s((?:(?!-->).)*?)\s-->\n"
FENCED = re.compile(rf"((?:{COMMENT})*)^( *)```(.*?)\n(.*?)^ *```$", re.M | re.S)


@dataclass
class Block:
    page: Path
    line: int
    language: str
    code: str
    before: str = ""
    after: str = ""
    needs: str = ""
    prints: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.page.relative_to(ROOT)}:{self.line}"

    @property
    def source(self) -> str:
        return "\n".join([self.before, self.code, self.after, ""])

    def check(self, printed: str) -> None:
        for text in self.prints:
            assert text in printed, f"{self} printed {printed!r}, without {text!r}"


def blocks_of(page: Path) -> list[Block]:
    text, blocks = page.read_text(), []
    for found in FENCED.finditer(text):
        block = Block(page, text.count("\n", 0, found.start(5)) + 1, found[5], found[6])
        for name, value in re.findall(COMMENT, found[1], re.S):
            assert name in ("before", "after", "needs", "prints"), f"{block}: what is {name}?"
            setattr(block, name, [*block.prints, value] if name == "prints" else value)
        blocks.append(block)
    return blocks


def prose_of(page: Path) -> str:
    return FENCED.sub("", page.read_text())


BLOCKS = [block for page in PAGES for block in blocks_of(page)]
