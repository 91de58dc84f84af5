"""The guests are what the other tests take them for."""

from pathlib import Path

from tests.guest.suite import kernel_trouble
from tests.live import kernel, machine
from tests.live.case import LiveTest
from tests.live.places import host_only, runs_on

UNRANDOMISED_TEXT = 0xffffffff81000000


class Guests(LiveTest):
    @runs_on("6.12")
    def test_has_kaslr_five_levels_and_two_nodes(self):
        self.assertRegex(kernel.read("/proc/sys/kernel/osrelease"), r"^6\.12\.")
        self.assertIn(" la57", kernel.read("/proc/cpuinfo"))
        self.assertGreater(kernel.meminfo()["VmallocTotal"], 1 << 48)
        self.assertEqual({zone.node for zone in kernel.zones() if zone.present}, {0, 1})
        # The text may land on its usual address by chance, but not vmalloc space as well.
        with open("/proc/kallsyms") as symbols:
            text = next(int(line[:16], 16) for line in symbols if line.endswith(" _stext\n"))
        machine.change(self, "/proc/sys/kernel/kptr_restrict", 1, afterwards=0)
        vmalloc = min(int(line[:18], 16) for line in kernel.read("/proc/vmallocinfo").splitlines())
        self.assertNotEqual((text, vmalloc), (UNRANDOMISED_TEXT, 0xffa0000000000000))

    @runs_on("6.1")
    def test_runs_the_oldest_supported_kernel(self):
        self.assertRegex(kernel.read("/proc/sys/kernel/osrelease"), r"^6\.1\.")

    @runs_on("cgroup-v1")
    def test_memory_controller_is_on_v1(self):
        self.assertTrue(Path("/sys/fs/cgroup/memory/memory.usage_in_bytes").exists())

    @host_only
    def test_kernel_log_is_searched_for_warnings_and_kills(self):
        for line in ("[ 2.1] WARNING: CPU: 0 PID: 9 at mm/maccess.c:12 copy+0x1/0x2",
                     "[ 2.1] Out of memory: Killed process 93 (memacct) total-vm:9kB"):
            self.assertEqual(kernel_trouble(f"booting\n{line}\n"), line)
        self.assertFalse(kernel_trouble("[ 2.1] Out of memory: Killed process 93 (oom-victim)"))
