"""The listings in tests/abi, which have a line for each public item of an interface."""

from collections.abc import Collection
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "abi"


def changes(today: Collection[str], baseline: str) -> tuple[list[str], list[str]]:
    """The lines that were lost, and those that are new."""
    frozen = set((FOLDER / baseline).read_text().splitlines())
    return sorted(frozen - set(today)), sorted(set(today) - frozen)


def check(today: Collection[str], baseline: str) -> None:
    lost, new = changes(today, baseline)
    assert not lost, "\n".join(["these were removed or changed:", *lost])
    assert not new, "\n".join(["review these additions, and run `make baselines`:", *new])


def write(lines: Collection[str], baseline: str) -> None:
    (FOLDER / baseline).write_text("\n".join(lines) + "\n")
