"""Resident against touched memory."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import LiveTest
from tests.live.kernel import KIB, MIB, PAGE
from tests.live.places import EVERYWHERE, GENERAL_GUESTS, host_only, runs_on
from tests.paths import MEMACCT

SIZE = 256 * MIB
HOT = SIZE // 4


class WorkingSet(LiveTest):
    def measure(self, *arguments):
        result = memacct.report("wss", "--duration", "700ms", *arguments)
        self.assert_near(result["resident"], SIZE, SIZE * 0.05, "resident")
        return result

    def assert_hot(self, row):
        self.assert_near(row["working_set"], HOT, HOT * 0.05, "working set")

    @runs_on(*EVERYWHERE, "idle")
    def test_a_quarter_is_touched(self):
        busy = self.start("busy", SIZE, 0, 0)
        migrated = kernel.vmstat("pgmigrate_success")
        result = self.measure("--pid", busy.pid, "-v")
        # clear_refs_pte_range() passes over migration entries, which keep their accessed bit.
        migrated = (kernel.vmstat("pgmigrate_success") - migrated) * PAGE
        self.assert_hot(result)
        self.assert_hot(result.process(busy.pid))
        mapping = result.mapping(busy.pid, busy.address)
        self.assert_near(mapping["resident"], SIZE, migrated, "resident")
        self.assert_near(mapping["working_set"], HOT, migrated, "working set")
        idle = Path("/sys/kernel/mm/page_idle/bitmap").exists()
        self.assertEqual(result["method"], "idle" if idle else "referenced")

    @host_only
    def test_huge_pages(self):
        result = self.measure("--pid", self.start("busy", SIZE, 1, 0).pid)
        if not any("TLB" in spot for spot in result["blind_spots"]):
            self.assert_hot(result)
        self.assertLessEqual(result["working_set"], HOT * 1.05)

    @runs_on("arm64-6.12", "arm64-nolva")
    def test_a_contiguous_run_is_touched_as_a_whole(self):
        folder = "/sys/kernel/mm/transparent_hugepage"
        machine.change(self, f"{folder}/hugepages-2048kB/enabled", "never", afterwards="inherit")
        machine.change(self, f"{folder}/hugepages-64kB/enabled", "always", afterwards="never")
        self.assert_hot(self.measure("--pid", self.start("busy", SIZE, 1, 0, 64 * KIB).pid))

    @host_only
    def test_an_idle_process_whose_leader_has_ended(self):
        result = self.measure("--pid", self.start("deadleader", SIZE).pid)
        self.assertLess(result["working_set"], MIB)

    @runs_on("idle")
    def test_both_methods_agree_on_small_and_huge_pages(self):
        for huge in 0, 1:
            with self.start("busy", SIZE, huge, 0) as busy:
                result = self.measure("--pid", busy.pid, "--method", "idle")
                self.assertEqual(result["method"], "idle")
                self.assert_hot(result)
                result = self.measure("--pid", busy.pid, "--method", "referenced")
                if not huge or not any("TLB" in spot for spot in result["blind_spots"]):
                    self.assert_hot(result)

    @runs_on(*GENERAL_GUESTS, "idle")
    def test_shared_pages_count_once_in_a_cgroup(self):
        busy = self.start("busy", SIZE, 0, 1, prefix=machine.limited_cgroup(self, 2 * SIZE))
        result = self.measure("--cgroup", "/limited")
        self.assert_hot(result)
        for pid in busy.pids:
            self.assert_hot(result.process(pid))

    @host_only
    def test_ctrl_c_prints_the_result_so_far(self):
        busy = self.start("busy", SIZE, 0, 0)
        with subprocess.Popen([MEMACCT, "wss", "--pid", str(busy.pid), "--duration", "1h"],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
            self.assertIn("watching for", run.stderr.readline())
            run.send_signal(signal.SIGINT)
            self.assertRegex(run.stdout.read(), r"^Working set: .* of 25\d MiB resident")
        self.assertEqual(run.returncode, 0)

    @host_only
    def test_a_process_that_ends_during_the_last_census_gets_no_other_figures(self):
        busy = self.start("busy", SIZE, 0, 0)
        command = [MEMACCT, "wss", "--pid", str(busy.pid), "--duration", "1h", "--format", "json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              text=True) as run:
            self.assertIn("watching for", run.stderr.readline())
            run.send_signal(signal.SIGINT)
            time.sleep(0.05)
            os.kill(busy.pid, signal.SIGKILL)
            # The kernel hands the freed address space to one of these.
            for _ in range(30):
                self.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            out, err = run.communicate()
        if run.returncode:
            self.assertIn("ended before", err)
        else:
            self.assert_near(json.loads(out)["resident"], SIZE, SIZE * 0.05, "resident")

    @host_only
    def test_refusals(self):
        for arguments, status, words in ((["wss"], 2, b"needs --pid, --cgroup"),
                                         (["wss", "--pid", 2 ** 22 + 1], 1, b"no process"),
                                         (["wss", "--cgroup", "/no/such"], 1, b"/no/such"),
                                         (["wss", "--pid", 1, "--method", "x"], 2, b"idle")):
            done = memacct.run(*arguments)
            self.assertEqual(done.returncode, status, arguments)
            self.assertIn(words, done.stderr)
