"""Counts of test results, and the line that closes a run."""

import re
from typing import NamedTuple


class Tally(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*(ours + theirs for ours, theirs in zip(self, other)))

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed, {self.skipped} skipped"


def parse(line: str) -> Tally | None:
    """Reads a closing line back; None if it is any other line."""
    match = re.fullmatch(r"(\d+) passed, (\d+) failed, (\d+) skipped\n?", line)
    return Tally(*map(int, match.groups())) if match else None
