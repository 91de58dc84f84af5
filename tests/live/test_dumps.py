"""A guest's report of its own dump, against the live report of the same moment."""

import json
import os
import signal
import subprocess
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB, PAGE
from tests.live.memacct import Report
from tests.live.places import TRACING_GUESTS, runs_on
from tests.live.test_pins import ARRAY
from tests.paths import MEMACCT

PART = SIZE // 4
FREE_LISTS = ("free.buddy", "free.percpu", "free.isolated")


@runs_on(*TRACING_GUESTS, "cgroup-v1")
class SameMoment(LiveTest):
    def live_report_and_dump(self):
        """A recorder keeps its memory between two reports, so that the dump has it too."""
        folder = Path("/run/reports")
        self.addCleanup(machine.command, "rm", "-r", folder)
        with subprocess.Popen([MEMACCT, "record", "--trace", "none", "--interval", "1h", "--dir",
                               folder], stderr=subprocess.DEVNULL) as recorder:
            try:
                kernel.wait_until(lambda: list(folder.glob("*.json")), "a report")
                kernel.settle()
                recorder.send_signal(signal.SIGUSR1)
                kernel.wait_until(lambda: len(list(folder.glob("*.json"))) > 1, "a second report")
                dump = machine.dump(self, "now.elf")
            finally:
                recorder.terminate()
        return Report(json.loads(max(folder.glob("*.json")).read_bytes())), dump

    def assert_close(self, dumped, live, what):
        self.assert_near(dumped, live, max(live * 0.02, 2 * MIB), what)

    def test_a_dump_reads_as_the_running_machine_did(self):
        machine.steady_heaps(self)
        limited = machine.limited_cgroup(self, 4 * SIZE)
        machine.reserve_hugetlb(self, PART)
        machine.swap_on_zram(self, SIZE)
        workloads = [self.start(*words, prefix=limited) for words in (
            ("cow", PART), ("protnone", PART), ("deadleader", PART), ("memfd", PART, "dumped"),
            ("sysv", PART, 1), ("pipes", PART), ("unixsock", PART), ("tcp", PART),
            ("pagetables", PART), ("bpfmap", ARRAY, 4, PAGE, PART // PAGE, 0),
            ("uring", PART, "plain"), ("threads", 256), ("deleted", PART, self.scratch() / "log"))]
        pids = {pid for workload in workloads for pid in workload.pids}
        allocators = memacct.report("allocators")
        live, path = self.live_report_and_dump()
        dump = memacct.report("--from", path)

        self.assert_totals_add_up(dump["totals"])
        self.assertEqual((dump["source"], dump["panic"], live["source"]), ("dump", None, "bpf"))
        self.assertEqual([check for check in dump["checks"] if not check["agrees"]], [])
        gaps = set(dump["blind_spots"]) - set(live["blind_spots"])
        if has_variables := " init_task\n" in kernel.read("/proc/kallsyms"):
            self.assertEqual(gaps, set())
        else:
            self.assertIn("CONFIG_KALLSYMS_ALL", " ".join(gaps))
        for key in "host", "kernel_release", "page_size":
            self.assertEqual(dump[key], live[key])
        with self.subTest("lines"):
            # Free pages move between the lists at any time.
            self.assert_close(dump.lines(*FREE_LISTS), live.lines(*FREE_LISTS), "free")
            for line in set(live["lines"]) - set(FREE_LISTS):
                self.assert_close(dump["lines"][line], live["lines"][line], line)
        with self.subTest("processes"):
            for pid in pids:
                for key in "comm", "exe", "cgroup", "start_time", "ppid", "threads", "anon":
                    self.assertEqual(dump.process(pid)[key], live.process(pid)[key], key)
        with self.subTest("holders"):
            def held(report):
                return {(row["id"], row["name"], tuple(row["pids"])) for row in report["holdings"]
                        if pids & set(row["pids"]) and row["bytes"] >= MIB // 2
                        and (has_variables or row["line"] != "kernel.bpf")}
            self.assertGreater(len(held(live)), 8)
            self.assertEqual(held(dump), held(live))
        with self.subTest("cgroups"):
            was, now = ({row["path"]: row for row in report["cgroups"] if not row["dead"]}
                        for report in (live, dump))
            self.assertEqual(set(now), set(was))
            for key in "id", "limit", "effective_limit", "high", "oom_kills":
                self.assertEqual(now["/limited"][key], was["/limited"][key], key)
            for key in ("usage", "anon", "file", "shmem", "kernel", "working_set", "weighted",
                        "reclaimable"):
                self.assert_close(now["/limited"][key], was["/limited"][key], key)
        if not has_variables:  # as Debian's 6.1 for arm64; docs/dumps.md lists what is unknown
            return
        self.assertEqual(dump["boot_id"], live["boot_id"])
        with self.subTest("system"):
            for key in "mem_total", "swap_total", "swap_used", "oom_kills", "min_free":
                self.assertEqual(dump["system"][key], live["system"][key], key)
        with self.subTest("limits"):
            self.assertEqual(*({(row["kind"], row["limit"]) for row in report["limits"]}
                               for report in (dump, live)))
        with self.subTest("allocators"):
            totals = {row["kind"]: row["committed"] for row in allocators["totals"]}
            for row in memacct.report("allocators", "--from", path)["totals"]:
                self.assert_close(row["committed"], totals[row["kind"]], row["kind"])

    def test_the_running_kernel_is_no_dump(self):
        if not os.path.exists("/proc/kcore"):
            self.skipTest("this kernel lacks /proc/kcore")
        done = memacct.run("--from", "/proc/kcore")
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(b"is the running kernel, not a dump", done.stderr)
