"""The base class of live tests."""

import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Sequence

from tests.live import kernel, memacct
from tests.live.kernel import MIB
from tests.live.memacct import TOTALS, Report, Row
from tests.live.places import IN_GUEST
from tests.live.workloads import Workload

# What a workload holds, unless its test needs another size.
SIZE = (64 if IN_GUEST else 256) * MIB


class LiveTest(unittest.TestCase):
    maxDiff = None

    def start(self, name: str, *arguments: object, wait: bool = False,
              prefix: Sequence[str] = ()) -> Workload:
        """A workload that ends with the test."""
        workload = Workload(name, *arguments, wait=wait, prefix=prefix)
        self.addCleanup(workload.close)
        return workload

    def scratch(self) -> Path:
        """A folder on a disk, removed after the test."""
        folder = tempfile.TemporaryDirectory(dir="/run/scratch" if IN_GUEST else "/var/tmp")
        self.addCleanup(folder.cleanup)
        return Path(folder.name).resolve()

    def report(self, *arguments: object) -> Report:
        """A report of the settled machine, whose sheet must add up."""
        kernel.settle()
        report = memacct.report(*arguments)
        self.assert_adds_up(report)
        return report

    def assert_near(self, actual: int, expected: int, margin: float, what: str) -> None:
        if abs(actual - expected) > margin:
            self.fail(f"{what}: {actual:,} is {actual - expected:+,} from {expected:,}, "
                      f"and may be {int(margin):,} from it")

    def assert_totals_add_up(self, totals: Row) -> None:
        self.assertEqual(sum(totals[name] for name in TOTALS) - totals["over_accounted"],
                         totals["physical"], totals)

    def assert_adds_up(self, report: Report) -> None:
        self.assert_totals_add_up(report["totals"])
        self.assertEqual(report["totals"]["physical"], sum(zone.present for zone in kernel.zones()))
        for total in TOTALS:
            lines = {name: size for name, size in report["lines"].items()
                     if name.startswith(total + ".") and size is not None}
            self.assertEqual(sum(lines.values()), report["totals"][total], lines)
            self.assertGreaterEqual(min(lines.values()), 0, lines)
        named: Counter[str] = Counter()
        for holding in report["holdings"]:
            named[holding["line"]] += holding["bytes"]
        for line, size in named.items():
            self.assertLessEqual(size, report["lines"][line], f"holdings of {line}")

    def assert_little_unaccounted(self, report: Report) -> None:
        """At most 0.1% of RAM, or 16 MiB on a small machine."""
        totals = report["totals"]
        for name in ("unaccounted", "over_accounted"):
            self.assertLessEqual(totals[name], max(totals["physical"] // 1000, 16 * MIB),
                                 f"{name}, with lines {report['lines']}")

    def assert_grew(self, before: Report, after: Report, lines: Sequence[str], size: int) -> None:
        """The lines together grew by `size`, within 5%, and `unaccounted` did not grow."""
        margin = abs(size) * 0.05
        self.assert_near(after.lines(*lines) - before.lines(*lines), size, margin,
                         "growth of " + " + ".join(lines))
        self.assertLessEqual(after["totals"]["unaccounted"] - before["totals"]["unaccounted"],
                             margin, "growth of unaccounted")
