"""Memory that many workers share, and a census on several threads, against the kernel's smaps."""

import re
import subprocess

from tests.live import kernel, memacct, postgres
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.places import host_only
from tests.paths import MEMACCT

WORKERS = 15
SEGMENT = 32 * MIB


def rollup(pid, key):
    text = kernel.read(f"/proc/{pid}/smaps_rollup")
    return int(re.search(rf"^{key}: +(\d+)", text, re.M)[1]) << 10


def threads_used(*options, prefix=()):
    log = subprocess.run([*prefix, MEMACCT, "--debug", *options], check=True, capture_output=True,
                         text=True).stderr
    return int(re.findall(r"census, on (\d+) thread", log)[-1])


class Threads(LiveTest):
    def assert_divided(self, pages):
        workload = self.start("segment", WORKERS, SEGMENT, pages)
        for threads in 1, 3:
            report = memacct.report("--threads", str(threads))
            for pid in workload.pids:
                row = report.process(pid)
                self.assertEqual(row["shmem"], SEGMENT)
                self.assertEqual(row["unique"] + row["shared"], rollup(pid, "Rss"))
                self.assert_near(row["weighted"], rollup(pid, "Pss"), 4096, "weighted")

    def test_a_segment_of_small_pages(self):
        self.assert_divided("small")

    def test_a_segment_of_huge_pages(self):
        kernel.require_transparent_huge_pages()
        self.assert_divided("huge")

    @host_only
    def test_postgresql(self):
        with postgres.with_backends(self.scratch(), 20) as server:
            for threads in 1, 2:
                report = memacct.report("--threads", str(threads))
                backends = [row for row in report["processes"]
                            if row["ppid"] == server and row["shmem"] > 64 * MIB]
                self.assertGreaterEqual(len(backends), 20)
                for row in backends:
                    self.assert_near(row["weighted"], rollup(row["pid"], "Pss"), MIB // 4, "PSS")

    @host_only
    def test_their_number(self):
        self.assertEqual(threads_used("--threads", "3"), 3)
        self.assertEqual(threads_used("--threads", "3", "--max-memory", "64M"), 1)
        self.assertEqual(threads_used(prefix=["taskset", "1"]), 1)
