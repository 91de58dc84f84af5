"""Each process's and each mapping's sizes against smaps, for every kind of mapping."""

import os
import tempfile
from pathlib import Path

from tests.live import kernel, machine
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import KIB, MIB
from tests.live.places import guest_only
from tests.paths import WORKLOAD

REGION = SIZE // 4


def weighted_margin(mapping):
    """Pss is cut to whole KiB. The vDSO's falls when any process starts, memacct included."""
    return mapping.sizes["Rss"] if mapping.name == "[vdso]" else KIB


def find(pid, start):
    return next(mapping for mapping in kernel.smaps(pid) if mapping.start == start)


class AgainstSmaps(LiveTest):
    def assert_usage(self, row, mappings, what):
        usages = [mapping.usage() for mapping in mappings]
        for column in set.intersection(*map(set, usages)):
            margin = sum(map(weighted_margin, mappings)) if column == "weighted" else 0
            self.assert_near(row[column], sum(usage[column] for usage in usages), margin,
                             f"{column} of {what}")

    def compare(self, workload):
        """Checks the terse and the verbose report, and returns the latter."""
        terse, verbose = self.report(), self.report("-v")
        for pid in workload.pids:
            mappings = kernel.smaps(pid)
            self.assertEqual([int(row["start"], 16) for row in verbose.process(pid)["mappings"]],
                             [mapping.start for mapping in mappings])
            for mapping in mappings:
                self.assert_usage(verbose.mapping(pid, mapping.start), [mapping],
                                  f"{pid}'s mapping {mapping.start:#x} {mapping.name}")
            for name, report in (("terse", terse), ("verbose", verbose)):
                self.assert_usage(report.process(pid), mappings, f"{pid} in the {name} report")
                self.assertEqual(report.process(pid)["page_tables"], kernel.status(pid)["VmPTE"])
        return verbose

    def assert_region(self, report, workload, index=0, **sizes):
        row = report.mapping(workload.pid, workload.notes["address"][index])
        self.assertEqual({column: row[column] for column in sizes}, sizes)

    def test_private(self):
        workload = self.start("cow", REGION)
        self.assert_region(self.compare(workload), workload, shared=REGION, weighted=REGION // 4)

    def test_shared(self):
        workload = self.start("shared", REGION)
        self.assert_region(self.compare(workload), workload, unique=REGION // 2,
                           shared=REGION // 2, weighted=REGION * 3 // 4)

    def test_file(self):
        path = self.scratch() / "file"
        path.write_bytes(bytes(REGION))
        workload = self.start("file", REGION, path)
        self.assert_region(self.compare(workload), workload, index=1, unique=REGION // 4)

    def test_transparent_huge_pages(self):
        workload = self.start("thp", REGION)
        if not find(workload.pid, workload.address).sizes["AnonHugePages"]:
            self.skipTest("this kernel gives no transparent huge pages")
        self.compare(workload)

    def test_zero_page(self):
        workload = self.start("zeropage", REGION)
        self.assert_region(self.compare(workload), workload, unique=0, shared=0, weighted=0)

    def test_huge_zero_page(self):
        workload = self.start("hugezeropage", REGION)
        if not kernel.vmstat("thp_zero_page_alloc"):
            self.skipTest("this kernel has no huge zero page")
        self.assert_region(self.compare(workload), workload, unique=0, shared=0, weighted=0)

    def test_page_tables(self):
        before = self.report()
        workload = self.start("pagetables", REGION)
        self.assert_grew(before, self.compare(workload), ["kernel.page_tables"], REGION)

    @guest_only
    def test_hugetlb(self):
        machine.reserve_hugetlb(self, REGION)
        workload = self.start("hugetlb", REGION)
        report = self.compare(workload)
        self.assert_region(report, workload, weighted=REGION * 3 // 4)
        mappings = kernel.smaps(workload.pid)
        self.assert_near(report.process(workload.pid)["weighted"],
                         REGION * 3 // 4 + sum(mapping.sizes["Pss"] for mapping in mappings),
                         sum(map(weighted_margin, mappings)), "weighted")

    @guest_only
    def test_ksm(self):
        workload = self.start("ksm", REGION)
        machine.merge_pages(self, REGION)
        self.assert_region(self.compare(workload), workload, shared=REGION, weighted=REGION // 2)

    def compare_swapped(self, swap_on):
        swap_on(self, 2 * REGION)
        workload = self.start("swapped", REGION)
        for start in workload.notes["address"]:
            self.assertGreater(find(workload.pid, start).sizes["Swap"], REGION // 4)
        self.compare(workload)

    @guest_only
    def test_swapped_to_disk(self):
        self.compare_swapped(machine.swap_on_disk)

    @guest_only
    def test_swapped_to_zram(self):
        self.compare_swapped(machine.swap_on_zram)

    @guest_only
    def test_swapped_to_zswap(self):
        self.compare_swapped(machine.swap_on_zswap)


class Names(LiveTest):
    def map_file(self, path):
        path.write_bytes(bytes(MIB))
        return self.start("file", MIB, path)

    def test_types(self):
        on_disk = self.map_file(self.scratch() / "file")
        shared = self.start("shared", MIB)
        private = self.start("anon", MIB)
        report = self.report("-v")

        def type_of(name, permissions):
            return {report.mapping(private.pid, mapping.start)["type"]
                    for mapping in kernel.smaps(private.pid)
                    if (mapping.name, mapping.permissions) == (name, permissions)}

        program = os.path.realpath(WORKLOAD)
        self.assertEqual(type_of(program, "r-xp"), {"code"})
        self.assertEqual(type_of(program, "rw-p"), {"data"})
        self.assertEqual(type_of("[heap]", "rw-p"), {"heap"})
        self.assertEqual(type_of("[stack]", "rw-p"), {"stack"})
        devices = [mapping.start for mapping in kernel.smaps(private.pid)
                   if "io" in mapping.flags or "pf" in mapping.flags]
        self.assertEqual({report.mapping(private.pid, start)["type"] for start in devices}, {"io"})
        for workload, expected in ((on_disk, "file"), (shared, "shmem"), (private, "data")):
            self.assertEqual(report.mapping(workload.pid, workload.address)["type"], expected)
        self.assertIsNone(report.mapping(private.pid, private.address)["file"])

    def test_file_names_are_whole(self):
        deep = self.scratch().joinpath(*["f" * 250] * 12)
        deep.mkdir(parents=True)
        tmpfs = tempfile.TemporaryDirectory(dir="/dev/shm")
        self.addCleanup(tmpfs.cleanup)
        paths = [deep / "long", self.scratch() / 'a b,"é\n', Path(tmpfs.name).resolve() / "shm"]
        workloads = {str(path): self.map_file(path) for path in paths}
        deleted = self.scratch() / "gone"
        workloads[f"{deleted} (deleted)"] = self.map_file(deleted)
        deleted.unlink()

        report = self.report("-v")
        for name, workload in workloads.items():
            self.assertEqual(report.mapping(workload.pid, workload.address)["file"], name)
