"""Anonymous memory of known size, held in ways that mislead other tools."""

import csv
import io
import os
from pathlib import Path

from tests.live import kernel, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB
from tests.paths import WORKLOAD

# More than a workload's own program, stack and heap.
OWN = 2 * MIB

ODD_NAME = b'=a)"\n\x1b[2J,<\xff'


class Cases(LiveTest):
    def assert_anon_grew(self, before, after, pids):
        """The heaps of memacct and of this test gain and lose whole huge pages meanwhile."""
        for report in before, after:
            report["lines"]["process.anon"] -= sum(
                row["anon"] for row in report["processes"]
                if os.getpid() in (row["pid"], row["ppid"]) and row["pid"] not in pids)
        self.assert_grew(before, after, ["process.anon"], SIZE)

    def hold(self, name):
        """Starts a workload whose memory must appear once in process.anon."""
        before = self.report()
        workload = self.start(name, SIZE)
        after = self.report()
        self.assert_anon_grew(before, after, workload.pids)
        return workload, [after.process(pid) for pid in workload.pids]

    def assert_holds(self, process, **sizes):
        for column, size in sizes.items():
            self.assert_near(process[column], size + OWN // 2, OWN // 2, column)

    def test_anon(self):
        _, (process,) = self.hold("anon")
        self.assert_holds(process, unique=SIZE, shared=0, weighted=SIZE)

    def test_cow(self):
        _, processes = self.hold("cow")
        self.assertEqual(len(processes), 4)
        for process in processes:
            self.assert_holds(process, unique=0, shared=SIZE, weighted=SIZE // 4)

    def test_protnone(self):
        _, (process,) = self.hold("protnone")
        self.assert_holds(process, unique=SIZE, weighted=SIZE)

    def test_sharedmm(self):
        _, processes = self.hold("sharedmm")
        self.assertEqual(len(processes), 4)
        for process in processes:
            self.assert_holds(process, weighted=SIZE // 4)

    def test_deadleader(self):
        workload, (process,) = self.hold("deadleader")
        self.assertIn("zombie", kernel.read(f"/proc/{workload.pid}/status"))
        self.assert_holds(process, unique=SIZE, weighted=SIZE)
        self.assertEqual(process["exe"], os.path.realpath(WORKLOAD))

    def test_oddname(self):
        before = self.report()
        pid = self.start("named", SIZE, os.fsdecode(ODD_NAME)).pid
        self.assertEqual(Path(f"/proc/{pid}/comm").read_bytes(), ODD_NAME + b"\n")
        printable = r'=a)"\x0a\x1b[2J,<\xff'

        with self.subTest("json"):
            after = self.report()
            self.assert_anon_grew(before, after, [pid])
            self.assertEqual(after.process(pid)["comm"], '=a)"\n\x1b[2J,<\\xff')
        with self.subTest("text"):
            text = memacct.output("--pid", pid, "--bytes")
            self.assertNotRegex(text, r"[\x00-\x09\x0b-\x1f\x7f]")
            rows = [line.split() for line in text.splitlines() if printable in line]
            self.assertTrue(any(str(pid) in row for row in rows), text)
        with self.subTest("csv"):
            text = memacct.output("--pid", pid, "--format", "csv")
            (row,) = csv.DictReader(io.StringIO(text, newline=""), strict=True)
            self.assertEqual(row["comm"], "'" + printable, "a leading = would start a formula")
            self.assert_holds({"unique": int(row["unique"])}, unique=SIZE)

    def test_identity(self):
        nobody = ["setpriv", "--reuid=65534"]
        pid = self.start("anon", MIB, prefix=nobody).pid
        process = self.report().process(pid)
        start_time = int(kernel.read(f"/proc/{pid}/stat").rpartition(")")[2].split()[19])
        self.assertEqual([process[key] for key in ("comm", "exe", "uid", "start_time", "cgroup")],
                         ["workload", os.path.realpath(WORKLOAD), 65534, start_time,
                          kernel.memory_cgroup(pid)])
