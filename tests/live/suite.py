"""Runs tests/live/test_*.py on this kernel, a line per test. In a guest it is the main module."""

import os
import sys
import time
import unittest
from typing import Iterator

from tests.live.places import EVERYWHERE, HERE
from tests.paths import ROOT
from tests.tally import Tally


def short_name(test: unittest.TestCase) -> str:
    return test.id().removeprefix("tests.").removeprefix("live.")


def flatten(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from flatten(member)
        else:
            yield member


def places_of(test: unittest.TestCase) -> tuple[str, ...]:
    method = getattr(test, test.id().rpartition(".")[2], None)
    return getattr(method, "places", getattr(test, "places", EVERYWHERE))


def select(only: list[str], place: str, folder: str = "live") -> list[unittest.TestCase]:
    suite = unittest.TestSuite(
        unittest.defaultTestLoader.loadTestsFromName(f"tests.{folder}.{path.stem}")
        for path in sorted(ROOT.glob(f"tests/{folder}/test_*.py")))
    # A module that cannot be imported becomes a failing test of unittest's own: always keep it.
    return [test for test in flatten(suite) if test.id().startswith("unittest.") or (
        place in places_of(test) and (not only or any(word in test.id() for word in only)))]


class Progress(unittest.TestResult):
    """Prints each result as it comes, a whole one at a time: guests share the terminal."""

    def __init__(self) -> None:
        super().__init__()
        self.tally = Tally()
        self.started = time.monotonic()

    def flush(self, finished: unittest.TestCase | None = None) -> None:
        """Reports what has gathered. Outside a test, that is what a class's set-up left."""
        problems = self.errors + self.failures
        lines = [f"FAIL  {HERE}  {short_name(test)}\n{trace}" for test, trace in problems]
        lines += [f"skip  {HERE}  {short_name(test)}: {why}" for test, why in self.skipped]
        if problems:
            self.tally = self.tally.plus(Tally(failed=1))
        elif self.skipped:
            self.tally = self.tally.plus(Tally(skipped=1))
        elif finished:
            self.tally = self.tally.plus(Tally(passed=1))
            seconds = time.monotonic() - self.started
            lines.append(f"ok    {HERE}  {short_name(finished)} ({seconds:.1f} s)")
        self.errors, self.failures, self.skipped = [], [], []
        print("".join(line + "\n" for line in lines), end="", flush=True)

    def startTest(self, test: unittest.TestCase) -> None:
        self.flush()
        self.started = time.monotonic()

    def stopTest(self, test: unittest.TestCase) -> None:
        self.flush(test)


def run(only: list[str], folder: str = "live") -> Tally:
    if os.geteuid() != 0:
        print(f"FAIL  {HERE}  the live tests need root: run them with sudo", flush=True)
        return Tally(failed=1)
    progress = Progress()
    unittest.TestSuite(select(only, HERE, folder)).run(progress)
    progress.flush()
    return progress.tally


if __name__ == "__main__":
    result = run(sys.argv[1:])
    print(result)
    sys.exit(result.failed > 0)
