"""Processes that end in the middle of a census, which then holds addresses of freed objects."""

import os
import signal
import subprocess

from tests.live.case import LiveTest
from tests.live.kernel import KIB, MIB
from tests.live.places import host_only
from tests.live.workloads import Workload
from tests.paths import MEMACCT
from tests.stress.form import full_only


@host_only
class Vanishing(LiveTest):
    def peak_of_a_report(self, vanish):
        with Workload("crowd", 300, 2 * MIB) as crowd, subprocess.Popen(
                [MEMACCT, "--debug"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as report:
            self.assertTrue(any(b"the walk" in line for line in report.stderr))
            if vanish:
                os.kill(report.pid, signal.SIGSTOP)
                crowd.close()
                Workload("unixsock", 32 * MIB).close()  # overwrites what was freed
                os.kill(report.pid, signal.SIGCONT)
            report.stderr.read()
            _, status, usage = os.wait4(report.pid, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss * KIB

    @full_only
    def test_freed_tables_of_descriptors_cost_no_memory(self):
        usual = self.peak_of_a_report(vanish=False)
        for _ in range(20):
            self.assertLess(self.peak_of_a_report(vanish=True), usual + 16 * MIB)
