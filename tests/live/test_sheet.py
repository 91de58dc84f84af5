"""The balance sheet against the kernel's counters."""

import os
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB, PAGE
from tests.live.places import EVERYWHERE, IN_GUEST, guest_only, runs_on
from tests.paths import BUILD

LINES = {
    "process": "anon file shmem hugetlb unseen",
    "cache": "file buffers shmem swap filesystem",
    "kernel": "image memmap boot slab page_tables stacks percpu bpf vmalloc network pipes pinned "
              "thp_waste hugetlb_pool compressed balloon drivers other",
    "free": "buddy percpu isolated uninitialised",
    "unaccounted": "untyped unread remainder unreferenced",
}

# A counter, the lines that it counts, and the lines that may hold more of it.
COUNTERS = {
    "free": (["free.buddy", "free.percpu", "free.uninitialised"], ["free.isolated"]),
    "anon": (["process.anon"], ["process.unseen"]),
    "slab": (["kernel.slab"], []),
    "stacks": (["kernel.stacks"], []),
}
CACHE_LINES = ("process.file", "process.shmem", "cache.file", "cache.buffers", "cache.shmem")


def read_counters():
    info = kernel.meminfo()
    return {
        "free": kernel.free_bytes(),
        "anon": info["AnonPages"],
        "cache": info["Cached"] + info["Buffers"],
        "slab": info["Slab"],
        "page tables": info["PageTables"] + info.get("SecPageTables", 0),
        "stacks": info["KernelStack"],
    }


def report_with_counters():
    """A report, and each counter's lowest and highest value, widened by its drift.

    memacct's own memory moves the counters, so it waits for a reading at each peak of that memory
    and on both sides of its sweep. Sampling alone can miss a whole census: a guest may leave this
    thread waiting for over a second.
    """
    kernel.settle()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool, \
            socket.create_server(f"{folder}/gate", family=socket.AF_UNIX) as gate:
        # Outside a guest, other programs move the counters between those points too.
        gate.settimeout(1 if IN_GUEST else 0.002)
        readings = [read_counters()]
        report = pool.submit(memacct.report, prefix=[BUILD / "stepper", gate.getsockname()])
        while not report.done():
            with ExitStack() as held:
                with suppress(TimeoutError):
                    held.enter_context(gate.accept()[0])
                readings.append(read_counters())
    drift = sum(zone.drift for zone in kernel.zones())
    seen = {name: [reading[name] for reading in readings] for name in readings[0]}
    return report.result(), {name: (min(seen[name]) - drift, max(seen[name]) + drift)
                             for name in seen}


class Sheet(LiveTest):
    def test_agrees_with_meminfo_and_zoneinfo(self):
        self.start("cow", SIZE)
        self.start("shared", SIZE // 2)
        report, ranges = report_with_counters()
        for name, (lines, perhaps) in COUNTERS.items():
            with self.subTest(name):
                low, high = ranges[name]
                self.assertLessEqual(report.lines(*lines), high)
                self.assertGreaterEqual(report.lines(*lines, *perhaps), low)
        with self.subTest("cache"):
            low, high = ranges["cache"]
            (counted,) = [row["measured"] for row in report["checks"] if row["name"] == "cache"]
            self.assertIn(counted, range(low, high + 1))
            # `process.file` also has mapped pages of drivers, such as memacct's own BPF buffer.
            self.assertIn(report.lines(*CACHE_LINES) - counted,
                          range(-report.lines("process.unseen", "cache.swap"), MIB))

    def test_page_tables_agree_with_meminfo(self):
        """The line also has the kernel's own tables, which meminfo lacks: compare its growth."""
        before, old = report_with_counters()
        self.start("pagetables", SIZE // 4)
        after, new = report_with_counters()
        (old_low, old_high), (low, high) = old["page tables"], new["page tables"]
        line = after.lines("kernel.page_tables")
        (counted,) = [row["measured"] for row in after["checks"] if row["name"] == "page_tables"]
        self.assertIn(counted, range(low, high + 1))
        self.assertGreaterEqual(line, counted)
        self.assertIn(line - before.lines("kernel.page_tables"),
                      range(low - old_high, high - old_low + 1))

    @runs_on(*EVERYWHERE, "arm64-nolva")
    def test_quiet_machine(self):
        report = self.report()
        with self.subTest("every line is there"):
            self.assertEqual(set(report["lines"]), {f"{total}.{line}" for total in LINES
                                                    for line in LINES[total].split()})
        with self.subTest("little is unaccounted"):
            self.assert_little_unaccounted(report)
        with self.subTest("its own checks agree"):
            self.assertTrue(report["checks"])
            self.assertEqual([check for check in report["checks"] if not check["agrees"]], [])
        with self.subTest("weighted sizes add up to the process total"):
            weighted = sum(process["weighted"] for process in report["processes"])
            self.assertEqual(weighted + report.lines("process.unseen"), report["totals"]["process"])
        with self.subTest("what the kernel does not manage is its image, memmap and reservations"):
            unmanaged = report["totals"]["physical"] - kernel.meminfo()["MemTotal"]
            self.assert_near(report.lines("kernel.image", "kernel.memmap", "kernel.boot"),
                             unmanaged, unmanaged * 0.01, "reserved memory")

    def test_nodes_add_up(self):
        report = self.report()
        present = {}
        for zone in kernel.zones():
            present[zone.node] = present.get(zone.node, 0) + zone.present
        self.assertEqual({node["id"]: node["totals"]["physical"] for node in report["nodes"]},
                         {node: size for node, size in present.items() if size})
        for node in report["nodes"]:
            self.assert_totals_add_up(node["totals"])
        for name, size in report["totals"].items():
            self.assertEqual(sum(node["totals"][name] for node in report["nodes"]), size, name)

    def test_memory_is_shown_on_its_node(self):
        # On one CPU, or memacct's own memory could change nodes between the two reports.
        cpus = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        os.sched_setaffinity(0, {max(cpus)})
        machine.steady_heaps(self)
        before = self.report()
        workload = self.start("anon", SIZE)
        after = self.report()
        if len(after["nodes"]) == 1:
            placed = {after["nodes"][0]["id"]: SIZE}
        else:
            placed = kernel.placement(workload.pid, workload.address)
        for old, new in zip(before["nodes"], after["nodes"]):
            self.assert_near(new["totals"]["process"] - old["totals"]["process"],
                             placed.get(new["id"], 0), SIZE * 0.05, f"growth of node {new['id']}")

    def test_names_the_machine(self):
        report = self.report()
        info = kernel.meminfo()
        self.assertEqual(report["schema"], 1)
        self.assertRegex(report["time"], r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$")
        self.assertEqual((report["host"], report["kernel_release"], report["page_size"]),
                         (os.uname().nodename, os.uname().release, PAGE))
        self.assertEqual(report["boot_id"], kernel.read("/proc/sys/kernel/random/boot_id").strip())
        self.assertEqual(report["system"]["mem_total"], info["MemTotal"])
        self.assertEqual(report["system"]["swap_total"], info["SwapTotal"])
        self.assertEqual(report["system"]["oom_kills"], kernel.vmstat("oom_kill"))
        self.assertIsNone(report["trace"])


@guest_only
class ChangedMachine(LiveTest):
    def test_balloon(self):
        before = self.report()
        machine.inflate_balloon(self, SIZE)
        self.assert_grew(before, self.report(), ["kernel.balloon"], SIZE)

    def test_offline_block(self):
        before = self.report()
        size = machine.offline_block(self)
        after = self.report()
        self.assertEqual(before["totals"]["physical"] - after["totals"]["physical"], size)
        self.assert_little_unaccounted(after)

    def test_hugetlb_pool(self):
        before = self.report()
        machine.reserve_hugetlb(self, SIZE)
        self.start("hugetlb", 16 * MIB)
        after = self.report()
        self.assert_grew(before, after, ["kernel.hugetlb_pool"], SIZE - 16 * MIB)
        self.assertEqual(after.lines("process.hugetlb"), 16 * MIB)


@runs_on("pmem")
class DeviceMemory(LiveTest):
    def test_its_struct_pages_in_ram_are_memmap(self):
        before = self.report()
        subprocess.run(["modprobe", "-a", "nd_e820", "nd_pmem"], check=True)
        kernel.wait_until(Path("/dev/pmem0").exists, "the device")
        size = int(kernel.read("/sys/block/pmem0/size")) * 512 // PAGE * 64
        self.assertGreaterEqual(size, 8 * MIB)
        after = self.report()
        self.assert_near(after.lines("kernel.memmap") - before.lines("kernel.memmap"), size,
                         size * 0.05, "growth of kernel.memmap")
        self.assertLess(after["totals"]["unaccounted"] - before["totals"]["unaccounted"], size / 4)
