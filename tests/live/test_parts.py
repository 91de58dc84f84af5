"""The parts of a process, the names of its mappings, and crowds of processes."""

import json
import os
import re

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE
from tests.live.culprits import CulpritTest, unwrapped
from tests.live.kernel import MIB
from tests.live.places import EVERYWHERE, guest_only, runs_on

# A CPU holds back a batch of pages before it marks them as freed or locked.
BATCHES = MIB // 2


def rollup(pid):
    return kernel.sizes(kernel.read(f"/proc/{pid}/smaps_rollup"))


class Parts(CulpritTest):
    def test_anon_file_and_shmem_make_up_resident(self):
        path = self.scratch() / "file"
        path.write_bytes(bytes(SIZE // 2))
        for workload in (self.start("shared", SIZE // 2), self.start("file", SIZE // 2, path)):
            row, sizes = self.report().process(workload.pid), rollup(workload.pid)
            self.assertEqual(row["anon"], sizes["Anonymous"])
            self.assert_near(row["shmem"], kernel.status(workload.pid)["RssShmem"], MIB, "shmem")
            self.assertEqual(row["anon"] + row["file"] + row["shmem"], row["resident"])
            self.assertEqual((row["ppid"], row["threads"], row["map_count"]),
                             (os.getpid(), 1, len(kernel.smaps(workload.pid))))
            self.assertEqual((row["lazy_free"], row["locked"]), (0, 0))

    def test_lazily_freed_until_written_again(self):
        workload = self.start("lazy_free", SIZE)
        for freed in (SIZE // 4 * 3, SIZE // 2):
            self.assert_near(rollup(workload.pid)["LazyFree"], freed, BATCHES, "the kernel's")
            self.assert_near(self.report().process(workload.pid)["lazy_free"], freed, BATCHES,
                             "lazy_free")
            self.assert_on_first_screen(rf"{workload.pid} [^(]*workload \([\d.]+ MiB lazily freed")
            workload.step()

    def test_huge_pages(self):
        workload = self.start("huge_sparse", SIZE)
        huge = rollup(workload.pid)["AnonHugePages"]
        if huge < SIZE // 2:
            self.skipTest("this kernel gave too few huge pages")
        self.assertEqual(self.report().process(workload.pid)["huge"], huge)
        self.assert_on_first_screen(rf"{workload.pid} [^(]*workload \([\d.]+ MiB in huge pages")
        self.assertIn("in huge pages", memacct.output("why", "--pid", workload.pid))

    def test_locked(self):
        workload = self.start("locked", 8 * MIB)
        self.assert_near(self.report().process(workload.pid)["locked"], 4 * MIB, BATCHES, "locked")

    def test_data_that_is_not_yet_written_is_not_reclaimable(self):
        before = self.report()["system"]
        with (self.scratch() / "download").open("wb") as file:
            file.write(bytes(SIZE // 2))
            file.flush()
            after = self.report()["system"]
        unwritten = after["dirty"] + after["writeback"] - before["dirty"] - before["writeback"]
        self.assertLess(after["reclaimable"] - before["reclaimable"],
                        SIZE // 2 - unwritten + SIZE // 8)

    @guest_only
    def test_data_under_writeback_is_dirty(self):
        path = self.scratch() / "download"
        machine.write_slowly(self, path, 24)
        kernel.wait_until(lambda: kernel.meminfo()["Writeback"] >= 23 * MIB, "the writeback")
        files = json.loads(memacct.output("files", "--format", "json"))["files"]
        (row,) = [row for row in files if row["path"] == str(path)]
        self.assert_near(row["dirty"], 24 * MIB, MIB, "dirty")
        self.assert_on_first_screen(r"not yet written 2\d\.\d MiB")


class MappingNames(CulpritTest):
    def names(self, workload):
        rows = self.report("-v", "--pid", workload.pid).process(workload.pid)["mappings"]
        return {int(row["start"], 16): row["name"] for row in rows if row["name"]}

    def test_arenas_stacks_and_the_vdso(self):
        workload = self.start("arenas", 8, 2 * MIB)
        names = self.names(workload)
        self.assertEqual([list(names.values()).count(name)
                          for name in ("glibc arena", "thread stack")], [8, 8])
        pointers = [int(kernel.read(f"/proc/{workload.pid}/task/{tid}/syscall").split()[-2], 16)
                    for tid in os.listdir(f"/proc/{workload.pid}/task") if int(tid) != workload.pid]
        starts = [mapping.start for mapping in kernel.smaps(workload.pid)]
        self.assertEqual({max(start for start in starts if start <= at) for at in pointers},
                         {start for start in names if names[start] == "thread stack"})
        vdso = re.search(r"^(\w+)-.*\[vdso\]", kernel.read(f"/proc/{workload.pid}/maps"), re.M)
        self.assertEqual(names[int(vdso[1], 16)], "[vdso]")
        self.assertRegex(memacct.output("why", "--pid", workload.pid),
                         r"8 mappings \S+ glibc arena")

    @runs_on(*EVERYWHERE, "idle")
    def test_a_name_that_the_program_gave(self):
        workload = self.start("named_mapping", 8 * MIB, "frame pool")
        self.assertEqual(self.names(workload)[workload.address], "[anon:frame pool]")
        self.assertIn("[anon:frame pool]", memacct.output("why", "--pid", workload.pid))

    def test_a_segment_has_one_name_and_no_finding_while_attached(self):
        workload = self.start("sysv_removed", SIZE)
        report = self.report()
        (holding,) = report.holdings("sysv", workload.pid)
        self.assertIn(holding["name"], self.names(workload).values())
        self.assertEqual([row for row in report["findings"] if "SysV" in row["text"]], [])


class Crowds(CulpritTest):
    def test_small_processes_are_one_row(self):
        workload = self.start("namesakes", 64, "watcher", SIZE // 64, "private")
        weighted = sum(rollup(pid)["Pss"] for pid in workload.pids[1:])
        row = re.search(r"^ *\d+ +(\d+) .* watcher \(64 processes\)$", memacct.output("--bytes"),
                        re.M)
        self.assert_near(int(row[1]), weighted, weighted / 100, "their weighted sizes")
        self.assertIn("64 processes named watcher", memacct.output("why"))

    def test_they_are_one_row_by_rss_when_memory_is_too_short_for_pss(self):
        self.start("namesakes", 64, "watcher", SIZE // 64, "private")
        self.assertRegex(memacct.output("--max-memory", "8M"),
                         r"(?s)RESIDENT.* watcher \(64 processes\)")

    def test_what_a_process_holds_ranks_it(self):
        mapper = self.start("anon", SIZE)
        holder = self.start("memfd", 2 * SIZE, "kept")
        self.assertRegex(unwrapped(memacct.output("--top", 100)),
                         rf" {holder.pid} .* {mapper.pid} ")
        order = [row["pid"] for row in self.report()["processes"]]
        self.assertLess(order.index(mapper.pid), order.index(holder.pid))

    @guest_only
    def test_the_page_tables_of_a_database(self):
        self.lose_to("namesakes", 300, "backend", 224 * MIB, "shared")
        self.assertRegex(memacct.output("why", "kernel.page_tables"),
                         r"1\d\dM .*300 processes named backend")

        def use_huge_pages():
            self.holder.close()
            machine.reserve_hugetlb(self, 224 * MIB)
            self.start("namesakes", 300, "backend", 224 * MIB, "hugetlb")
        self.assert_remedy("page_tables", r"1\d\d MiB is in page tables, held by 300 processes "
                           "named backend", use_huge_pages)
