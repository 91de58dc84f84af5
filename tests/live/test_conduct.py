"""What memacct reads, what it lets out, and how it behaves on a machine in trouble."""

import json
import math
import re

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB
from tests.live.memacct import TOTALS, Report
from tests.live.places import GENERAL_GUESTS, IN_GUEST, guest_only, host_only, runs_on

TRACE = ("--duration", "100ms")

# The upper half of the address space, in hexadecimal and in signed or unsigned decimal.
KERNEL_ADDRESS = r"(?i)\b(0x)?ff[0-9a-f]{14}\b|\b18\d{18}\b|-\d{14,17}\b(?!-)"


class Discretion(LiveTest):
    def test_no_kernel_address_is_printed(self):
        for options in (["--format", "json", *TRACE], ["--format", "csv"], ["--bytes"]):
            with self.subTest(options):
                done = memacct.run("-v", *options)
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertIn(b"stack", done.stdout)
                self.assertNotRegex((done.stdout + done.stderr).decode(), KERNEL_ADDRESS)

    def test_pages_come_through_bpf_and_not_through_proc(self):
        log = self.scratch() / "calls"
        self.start("anon", MIB)
        strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=%file,bpf", "-o", str(log)]
        memacct.report("-v", prefix=strace)
        calls = log.read_text(errors="replace")
        self.assertIn("BPF_PROG_TEST_RUN", calls)
        self.assertIn("meminfo", calls)
        self.assertEqual(re.findall(r"kpage\w+|smaps|kcore|\d/pagemap", calls), [])


class Churn(LiveTest):
    def test_processes_come_and_go_during_reports(self):
        steady = self.start("anon", SIZE)
        churn = self.start("churn", 4 * MIB)
        for options in [[], ["-v"]] * (2 if IN_GUEST else 10):
            done = memacct.run("--format", "json", *options)
            self.assertEqual((done.returncode, done.stderr), (0, b""))
            report = Report(json.loads(done.stdout))
            self.assert_adds_up(report)
            self.assert_near(report.process(steady.pid)["unique"], SIZE + MIB, MIB, "unique")
            for process in report["processes"]:
                self.assertLessEqual(process["weighted"], process["unique"] + process["shared"])
        for pid in churn.pids:
            self.assertIn("VmRSS", kernel.status(pid), "the churn stopped early")


class ShortOfMemory(LiveTest):
    def kept(self, limit, pid):
        """Whether tracing and weighted sizes survive a limit; what is dropped must be named."""
        report = self.report("--max-memory", limit, *TRACE)
        traced = report["trace"] is not None
        weighted = report.process(pid)["weighted"] is not None
        blind_spots = " ".join(spot for spot in report["blind_spots"] if "--max-memory" in spot)
        self.assertEqual("trac" in blind_spots.lower(), not traced, report["blind_spots"])
        self.assertEqual("weighted" in blind_spots.lower(), not weighted, report["blind_spots"])
        self.assertGreaterEqual(report.lines("process.anon", "process.unseen"), SIZE)
        if weighted:
            self.assertLessEqual(report["self"]["total"], limit)
        return traced, weighted

    @host_only
    def test_max_memory_drops_tracing_and_then_weighted_sizes(self):
        pid = self.start("anon", SIZE).pid
        low, high = MIB, kernel.meminfo()["MemTotal"]
        self.assertEqual(self.kept(high, pid), (True, True))
        self.assertEqual(self.kept(low, pid), (False, False))
        while high - low > MIB // 4:
            limit = math.isqrt(low * high)
            traced, weighted = self.kept(limit, pid)
            if traced != weighted:
                self.assertTrue(weighted, "weighted sizes were dropped before tracing")
                return
            low, high = (low, limit) if traced else (limit, high)
        self.fail("no limit drops tracing alone")

    @guest_only
    def test_smallest_max_memory_still_gives_the_sheet(self):
        self.assertEqual(self.kept(MIB, self.start("anon", SIZE).pid), (False, False))

    def assert_sheet_without_kills(self, prefix=()):
        kills = kernel.vmstat("oom_kill")
        text = memacct.output(prefix=prefix).lower()
        for total in TOTALS:
            self.assertIn(total, text)
        report = memacct.report(*TRACE, prefix=prefix)
        self.assert_adds_up(report)
        self.assert_little_unaccounted(report)
        self.assertEqual(kernel.vmstat("oom_kill"), kills)

    @guest_only
    def test_40_mib_available(self):
        squeeze = self.start("squeeze", 40 * MIB)
        self.assert_near(kernel.meminfo()["MemAvailable"], 38 * MIB, 6 * MIB, "MemAvailable")
        self.assert_sheet_without_kills()
        self.assertIsNone(squeeze.process.poll())

    @runs_on(*GENERAL_GUESTS, "cgroup-v1")
    def test_own_cgroup_near_its_limit(self):
        self.assert_sheet_without_kills(machine.limited_cgroup(self, 24 * MIB))
