"""A page keeps its owner and its stack when the kernel moves it. See `faulter moved`."""

import ctypes
import mmap
import os
import struct
from pathlib import Path

from tests.live import kernel, machine
from tests.live.kernel import MIB, PAGE
from tests.live.places import runs_on
from tests.live.stacks import FAULTER, StacksTest, through, under
from tests.live.watcher import Watcher

KHUGEPAGED = "/sys/kernel/mm/transparent_hugepage/khugepaged/"
DENSE, SPARSE = 32 * MIB, 8 * MIB
# The holes in a file must be more than the other movable pages can fill.
WRITTEN, CACHED, STRIPE = 384 * MIB, 48 * MIB, 16 * PAGE
MIGRATE_PAGES = 256
MADV_POPULATE_READ = 22
# A collapse frees up to 31 pages late, and one that waits too long for that is unattributed.
MARGIN = MIB // 2
KERNELS = ("6.1", "6.12", "newest", "newest-rt", "6.18", "6.1-rt")


def frames_at(pid, address, size):
    with open(f"/proc/{pid}/pagemap", "rb", 0) as pagemap:
        pagemap.seek(address // PAGE * 8)
        return [entry % (1 << 55)
                for (entry,) in struct.iter_unpack("Q", pagemap.read(size // PAGE * 8))]


def frames_between_holes(path):
    """Empties a file but for stripes of CACHED bytes in all. It is mapped only for this moment."""
    period = WRITTEN // CACHED * STRIPE
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        for offset in range(0, WRITTEN, period):
            memory.madvise(MADV_POPULATE_READ, offset, STRIPE)
            memory.madvise(mmap.MADV_REMOVE, offset + STRIPE, period - STRIPE)
        return frames_at("self", ctypes.addressof(ctypes.c_char.from_buffer(memory)), len(memory))


def bytes_moved(before, after):
    return PAGE * sum(old != new for old, new in zip(before, after))


@runs_on(*KERNELS)
class Moves(StacksTest):
    def setUp(self):
        self.faulter = self.waiting(FAULTER, "moved")

    def follow(self):
        self.leaks = self.trace("leaks", "--kind", "user", "--pid", self.faulter.pid)
        self.traced = self.trace("--trace", "pages")

    def touch(self):
        self.dense, self.sparse = (int(word, 16) for word in self.step(self.faulter).split())

    def frames(self):
        return frames_at(self.faulter.pid, self.dense, DENSE)

    def moved_bytes(self, before):
        return bytes_moved(before, self.frames())

    def collapse(self):
        kernel.require_transparent_huge_pages()
        for name, value in ("scan_sleep_millisecs", 10), ("alloc_sleep_millisecs", 10):
            machine.change(self, KHUGEPAGED + name, value,
                           afterwards=kernel.read(KHUGEPAGED + name).strip())
        self.step(self.faulter)
        rollup = f"/proc/{self.faulter.pid}/smaps_rollup"
        kernel.wait_until(lambda: kernel.sizes(kernel.read(rollup))["AnonHugePages"]
                          >= DENSE + 2 * SPARSE, "khugepaged", 120)
        kernel.settle()

    def assert_kept(self, dense=DENSE, sparse=SPARSE, unattributed=0):
        leaks, report = self.leaks(), self.traced()
        for stack, size in (("touch_dense", dense), ("touch_sparse", sparse),
                            (r"\[unattributed\]", unattributed)):
            self.assert_near(under(leaks, stack), size, MARGIN, stack)
        self.assert_near(report.process(self.faulter.pid)["traced"]["pages"],
                         dense + sparse + unattributed, MIB, "the process's pages")
        self.assertLess(report["trace"]["kernel"]["pages"], 4 * MIB)

    def test_a_collapse(self):
        self.follow()
        with Watcher("--by", "process", "--trace", "pages", interval="2s") as watcher:
            self.touch()
            self.collapse()
            (row,) = [row for row in watcher.fresh()["processes"] if row["pid"] == self.faulter.pid]
        self.assert_near(row["traced"]["pages"], DENSE + 2 * SPARSE, MIB, "in watch")
        self.assert_kept(unattributed=SPARSE)

    def test_a_collapse_of_older_pages_is_no_growth(self):
        self.touch()
        self.follow()
        self.collapse()
        self.assert_kept(dense=0, sparse=0, unattributed=SPARSE)

    def test_compaction(self):
        self.follow()
        self.touch()
        before = self.frames()
        machine.drop_caches()
        machine.write("/proc/sys/vm/compact_memory", 1)
        if self.moved_bytes(before) < 2 * MIB:
            self.skipTest("compaction found no better place for the pages")
        self.assert_kept()

    @runs_on("6.12")
    def test_migration_to_another_node_and_back_as_huge_pages(self):
        def migrate(source, target):
            before = self.frames()
            ctypes.CDLL(None).syscall(MIGRATE_PAGES, self.faulter.pid, 64, ctypes.byref(
                ctypes.c_long(source)), ctypes.byref(ctypes.c_long(target)))
            return self.moved_bytes(before)

        # NUMA balancing write-protects pages, and khugepaged passes over those for good.
        machine.change(self, "/proc/sys/kernel/numa_balancing", 0, afterwards=1)
        self.follow()
        self.touch()
        self.assertGreaterEqual(migrate(1, 2) + migrate(2, 1), DENSE)
        self.collapse()
        self.assertGreaterEqual(migrate(1, 2) + migrate(2, 1), DENSE)
        self.assert_kept(unattributed=SPARSE)


@runs_on(*KERNELS)
class UnmappedPages(StacksTest):
    def setUp(self):
        machine.drop_caches()
        self.traced = self.trace("--trace", "pages,slab")
        self.leaks = self.trace("leaks", "--kind", "pages", "--all-pages")

    def assert_kept_through_compaction(self, file, function):
        before = frames_between_holes(file)
        machine.write("/proc/sys/vm/compact_memory", 1)
        if bytes_moved(before, frames_between_holes(file)) < 4 * MIB:
            self.skipTest("compaction found no better place for the pages")
        # The writer has also read its program, and the file system's own blocks.
        self.assertIn(self.traced()["trace"]["exited"]["pages"],
                      range(CACHED - MARGIN, CACHED + 8 * MIB))
        self.assert_near(through(self.leaks(), function), CACHED, MARGIN, "under its stack")

    def test_shared_memory(self):
        holder = self.start("traced_children", 1, WRITTEN)
        (file,) = [fd for fd in Path(f"/proc/{holder.pid}/fd").iterdir()
                   if "memfd:left" in os.readlink(fd)]
        self.assert_kept_through_compaction(file, "shmem_fallocate")

    @runs_on("newest")
    def test_large_folios_of_a_file_on_disk(self):
        file = self.scratch() / "file"
        machine.command("dd", "if=/dev/zero", f"of={file}", f"bs={STRIPE}",
                        f"count={WRITTEN // STRIPE}", "conv=fsync", "status=none")
        self.assert_kept_through_compaction(file, "generic_perform_write")
