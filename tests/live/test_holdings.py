"""Memory that no process maps: files, pipes, slab, stacks, page tables and huge pages."""

import os
import uuid
from pathlib import Path

from tests.live import kernel, machine
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB, PAGE
from tests.live.places import IN_GUEST, guest_only

HUGE_PAGE = 2 * MIB


class HoldingTest(LiveTest):
    def hold(self, line, size, *workload):
        """Starts a workload, which must make `line` grow by `size`."""
        before = self.report()
        self.holder = self.start(*workload)
        self.after = self.report()
        self.assert_grew(before, self.after, [line], size)

    def held(self, line):
        return [row for row in self.after["holdings"]
                if row["line"] == line and self.holder.pid in row["pids"]]

    def assert_holds(self, line, size):
        """Returns the largest of the workload's holdings on that line."""
        rows = self.held(line)
        self.assert_near(sum(row["bytes"] for row in rows), size, size * 0.05, f"holdings: {rows}")
        self.assertGreaterEqual(self.after.process(self.holder.pid)["held"],
                                sum(row["bytes"] // len(row["pids"]) for row in rows))
        return max(rows, key=lambda row: row["bytes"])


class Files(HoldingTest):
    def test_memfd(self):
        self.hold("cache.shmem", SIZE, "memfd", SIZE, "frame buffer")
        row = self.assert_holds("cache.shmem", SIZE)
        self.assertEqual((row["kind"], row["name"], row["bytes"], row["estimated"]),
                         ("memfd", "memfd:frame buffer", SIZE, False))
        self.assertEqual(row["references"], [{"pid": self.holder.pid, "via": "descriptor",
                                              "fd": self.holder.notes["fd"][0]}])
        self.assertEqual(row["cgroup"], kernel.memory_cgroup(self.holder.pid))
        self.assertIn(row["id"], [again["id"] for again in self.report()["holdings"]])

    def test_memfd_that_only_a_mapping_keeps(self):
        self.hold("cache.shmem", SIZE, "memfd_mapped", SIZE)
        self.assertEqual(self.assert_holds("cache.shmem", SIZE)["references"][0]["via"], "mapping")

    def test_deleted(self):
        path = f"/dev/shm/memacct-{uuid.uuid4()}"
        self.hold("cache.shmem", SIZE, "deleted", SIZE, path)
        row = self.assert_holds("cache.shmem", SIZE)
        self.assertEqual((row["name"], row["deleted"]), (path, True))

    def assert_holds_cached_file(self):
        """A host may evict clean pages at any time, so the kernel says how many are left."""
        file = f"/proc/{self.holder.pid}/fd/{self.holder.notes['fd'][0]}"
        most = kernel.cached_bytes(file)
        self.after = self.report()
        row = max(self.held("cache.file"), key=lambda row: row["bytes"])
        self.assertTrue(most >= row["bytes"] >= max(kernel.cached_bytes(file), SIZE // 4), row)
        return row

    def test_pagecache(self):
        path = self.scratch() / "log"
        self.holder = self.start("deleted", SIZE, path)
        row = self.assert_holds_cached_file()
        self.assertEqual((row["name"], row["deleted"]), (str(path), True))

    @guest_only
    def test_pagecache_grows_its_line(self):
        self.hold("cache.file", SIZE, "deleted", SIZE, self.scratch() / "log")
        self.assert_holds("cache.file", SIZE)

    def test_deleted_in_an_overlay(self):
        top = self.scratch()
        for name in ("lower", "upper", "work", "merged"):
            (top / name).mkdir()
        mount = (f"mount -t overlay -o lowerdir={top}/lower,upperdir={top}/upper,"
                 f'workdir={top}/work none {top}/merged; exec "$@"')
        self.holder = self.start("deleted", SIZE, top / "merged/log",
                                 prefix=["unshare", "--mount", "sh", "-ec", mount, "sh"])
        self.assertEqual(self.assert_holds_cached_file()["name"], f"{top}/merged/log")

    def test_sysv(self):
        self.hold("cache.shmem", SIZE, "sysv", SIZE, 0x1234abcd)
        row = self.assert_holds("cache.shmem", SIZE)
        self.assertEqual((row["kind"], row["references"][0]["via"]), ("sysv", "creator"))
        self.assertFalse(row["deleted"])
        self.assertIn("key 0x1234abcd, in another IPC namespace", row["name"])

    def test_sysv_removed_but_attached(self):
        self.hold("cache.shmem", SIZE, "sysv_removed", SIZE)
        row = self.assert_holds("cache.shmem", SIZE)
        self.assertEqual((row["kind"], row["deleted"], row["references"][0]["via"]),
                         ("sysv", True, "mapping"))

    def test_hard_link_outlives_the_name_that_was_opened(self):
        path = f"/dev/shm/memacct-{uuid.uuid4()}"
        link = Path(f"{path} (deleted)")  # The words are part of its name.
        self.addCleanup(link.unlink, missing_ok=True)
        self.hold("cache.shmem", SIZE, "relinked", SIZE, path, link)
        row = self.assert_holds("cache.shmem", SIZE)
        self.assertEqual((row["name"], row["deleted"]), (str(link), False))

    def test_closed_file_in_another_mount_namespace(self):
        folder = self.scratch()
        self.hold("cache.shmem", SIZE, "private_tmpfs", SIZE, folder, 1)
        rows = [row for row in self.after["holdings"] if row["name"] == f"{folder}/file-0"]
        self.assertEqual([(row["bytes"], row["pids"]) for row in rows], [(SIZE, [])])

    def test_small_files_are_summed_by_file_system(self):
        folder = self.scratch()
        self.hold("cache.shmem", SIZE, "private_tmpfs", SIZE, folder, SIZE // (16 * PAGE))
        self.assertEqual([row["bytes"] for row in self.after["holdings"]
                          if row["name"] == f"small files in {folder} (tmpfs)"], [SIZE])


class Pipes(HoldingTest):
    def test_pipes(self):
        self.hold("kernel.pipes", SIZE, "pipes", SIZE)
        self.assert_holds("kernel.pipes", SIZE)
        links = {os.readlink(fd) for fd in Path(f"/proc/{self.holder.pid}/fd").iterdir()}
        full = {row["name"] for row in self.held("kernel.pipes") if row["bytes"] >= MIB}
        self.assertEqual(len(full), SIZE // MIB)
        self.assertLessEqual(full, links)

    def test_drained_pipes_keep_a_spare_page(self):
        count = 4000
        before = self.report()
        self.holder = self.start("drained", count)
        self.after = self.report()
        size = sum(row["bytes"] for row in self.held("kernel.pipes"))
        self.assertGreaterEqual(size, count * PAGE)
        self.assert_grew(before, self.after, ["kernel.pipes"], size)
        self.assertNotRegex(" ".join(self.after["blind_spots"]), "Cannot name pipes")

    def test_spliced_pages(self):
        self.hold("kernel.pipes", SIZE, "spliced", SIZE)
        self.assert_holds("kernel.pipes", SIZE)


class Kernel(HoldingTest):
    def test_pagetables(self):
        size = SIZE // 4
        self.hold("kernel.page_tables", size, "pagetables", size)
        self.assert_holds("kernel.page_tables", size)

    def test_stacks(self):
        before, counted = self.report(), kernel.meminfo()["KernelStack"]
        self.holder = self.start("threads", 1024 if IN_GUEST else 4096)
        self.after = self.report()
        size = kernel.meminfo()["KernelStack"] - counted
        self.assert_grew(before, self.after, ["kernel.stacks"], size)
        self.assert_grew(before, self.after, ["kernel.stacks", "kernel.vmalloc"], size)
        self.assert_holds("kernel.stacks", size)

    def test_dentries(self):
        def cached():
            sizes = Path("/sys/kernel/slab/dentry")
            return int(kernel.read(f"{sizes}/slabs").split()[0]) * (
                PAGE << int(kernel.read(f"{sizes}/order")))

        def named(report, cgroup):
            return sum(row["bytes"] for row in report["holdings"]
                       if (row["name"], row["cgroup"]) == ("dentry", cgroup))

        prefix = machine.limited_cgroup(self, 512 * MIB) if IN_GUEST else ()
        folder = self.scratch()
        # The workload must get new slabs only, and not what is free in those of others.
        slots, used = (int(kernel.read(f"/sys/kernel/slab/dentry/{name}").split()[0])
                       for name in ("total_objects", "objects"))
        self.start("dentries", slots - used, self.scratch())
        before, counted, slab = self.report(), cached(), kernel.meminfo()["Slab"]
        holder = self.start("dentries", 100_000 if IN_GUEST else 1_000_000, folder, prefix=prefix)
        after = self.report()
        size, cgroup = cached() - counted, kernel.memory_cgroup(holder.pid)
        self.assertGreater(size, 16 * MIB)
        # Each charged slab brings a vector of cgroups, from another cache.
        self.assert_grew(before, after, ["kernel.slab"], kernel.meminfo()["Slab"] - slab)
        self.assert_near(named(after, cgroup) - named(before, cgroup), size, size * 0.05,
                         f"dentries charged to {cgroup}")


class HugePages(HoldingTest):
    WASTED = SIZE - SIZE // HUGE_PAGE * PAGE

    def test_thptail(self):
        self.hold("kernel.thp_waste", self.WASTED, "thptail", SIZE, 0)
        self.assert_holds("kernel.thp_waste", self.WASTED)

    def test_thptail_after_fork(self):
        self.hold("kernel.thp_waste", self.WASTED, "thptail", SIZE, 2)
        row = self.assert_holds("kernel.thp_waste", self.WASTED)
        self.assertEqual(row["pids"], sorted(self.holder.pids))

    @guest_only
    def test_idle_hugetlb_pool(self):
        machine.reserve_hugetlb(self, SIZE)
        self.start("hugetlb", SIZE // 2)
        self.assertEqual([row["bytes"] for row in self.report()["holdings"]
                          if row["kind"] == "hugetlb"], [SIZE // 2])

    @guest_only
    def test_balloon(self):
        machine.inflate_balloon(self, SIZE)
        self.assertEqual([row["bytes"] for row in self.report()["holdings"]
                          if row["kind"] == "balloon"], [SIZE])
