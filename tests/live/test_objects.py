"""Slab goes to whoever piled it up: tasks, mappings, files, watches, namespaces and inodes."""

import json
import os
import re
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.culprits import CulpritTest, inside
from tests.live.kernel import MIB
from tests.live.places import IN_GUEST, guest_only, runs_on


def object_bytes(cache):
    return int(kernel.read(f"/sys/kernel/slab/{cache}/object_size"))


@guest_only
class Tasks(CulpritTest):
    def test_zombies(self):
        self.lose_to("zombies", 1000)
        self.assert_blamed("zombies", 1000)
        culprit = rf"1000 zombies, not waited for by workload \({self.holder.pid}\)"
        self.assert_on_first_screen(culprit)
        self.assert_remedy("zombies", culprit, self.release)

    def test_threads(self):
        self.lose_to("threads", 2100)
        self.assert_blamed("threads", 2101, "stacks")
        self.assertEqual(self.after.process(self.holder.pid)["threads"], 2101)
        self.assert_remedy("thread_stacks", "2101 threads", self.holder.close)

    def test_timers(self):
        self.lose_to("timers", 20000)
        self.assert_blamed("timers", 20000)

    def test_queued_signals(self):
        self.lose_to("signals", 60000)
        self.assert_blamed("signals", 60000)

    def test_mappings(self):
        self.lose_to("bare_mappings", 50000)
        count = len(kernel.read(f"/proc/{self.holder.pid}/maps").replace("[vsyscall]\n", "")
                    .split("\n")) - 1
        self.assert_blamed("mappings", count)
        self.assertEqual(self.after.process(self.holder.pid)["map_count"], count)
        tree = json.loads(memacct.output("why", "kernel.slab", "--pid", self.holder.pid,
                                         "--format", "json"))["tree"]
        self.assertGreaterEqual(tree["bytes"], self.took / 2)
        self.assert_remedy("mappings", f"{count} mappings, held by workload", self.release)

    def test_shared_mappings_with_their_inodes(self):
        self.lose_to("shared_mappings", 20000)
        self.assert_blamed("mappings", 20000, margin=0.01)


@guest_only
class Files(CulpritTest):
    def setUp(self):
        machine.change(self, "/proc/sys/fs/inotify/max_user_watches", 1 << 20, afterwards=8192)

    def test_idle_sockets(self):
        self.lose_to("open_files", 45000, "sockets", 0)
        self.assert_blamed("open_files", len(os.listdir(f"/proc/{self.holder.pid}/fd")))
        self.assert_remedy("open_files", r"4500\d open files, held by workload", self.release)

    def test_files_of_proc_with_their_buffers(self):
        self.lose_to("open_files", 3000, "/proc/self/status", 0)
        self.assert_blamed("open_files", 3003)

    def test_unlinked_files_on_tmpfs(self):
        self.lose_to("open_files", 20000, f"{machine.memory_folder(self)}/", 0)
        self.assert_blamed("open_files", 20003)
        self.assertEqual([row for row in self.after.holdings("tmpfs_inodes")
                          if row["count"] > 10000], [])

    def test_a_table_that_one_high_number_made_large(self):
        self.lose_to("wide_table", 1000000)
        rows = self.after.holdings("open_files", self.holder.pid)
        self.assert_near(sum(row["bytes"] for row in rows), 8 * MIB, MIB / 2, "2^20 pointers")

    def test_idle_sockets_in_unread_messages(self):
        self.lose_to("idle_sockets_in_flight", 3000)
        (row,) = [row for row in self.after.holdings("open_files", self.holder.pid)
                  if row["name"] == "files in unread messages"]
        self.assertEqual(row["count"], 3000)
        self.assertGreater(row["bytes"], 3000 * (object_bytes("UDP") + object_bytes("filp")))

    def test_inherited_files_count_once(self):
        self.lose_to("open_files", 30000, "eventfds", 3)
        self.assert_blamed("open_files", 30003, pids=self.holder.pids, margin=0.001)

    def test_epoll(self):
        if IN_GUEST:
            limit = "/proc/sys/fs/epoll/max_user_watches"
            machine.change(self, limit, 300000, afterwards=kernel.read(limit))
        self.lose_to("epoll_watches", 200000)
        self.assert_blamed("epoll", 200000, "open_files")
        self.assert_remedy("kernel_objects", "200000 epoll watches, held by workload", self.release)

    def test_locks(self):
        self.lose_to("file_locks", 30000)
        self.assert_blamed("file_locks", 30000, "open_files")
        self.assertEqual([row["pids"] for row in self.after.holdings("file_locks")],
                         [[self.holder.pid]])

    def test_inotify_instances_on_the_same_files(self):
        folder = machine.memory_folder(self)
        self.lose_to("inotify_watches", 128000, folder, 64)
        self.assert_blamed("inotify", 128000)
        self.assertEqual(self.after.holdings("watched_inodes"), [])
        self.assert_on_first_screen(
            rf"128000 inotify watches, held by workload \({self.holder.pid}")

    def pin_inodes(self, workload, kind, count, *arguments):
        """Whatever the kernel cannot drop now is pinned."""
        def take():
            self.holder = self.start(workload, count, self.scratch(), *arguments)
            machine.drop_caches()
        machine.drop_caches()
        self.lose(take)
        self.assert_blamed(kind, count, "watched_inodes")
        self.assertEqual([row["count"] for row in self.after.holdings("watched_inodes")], [count])
        self.assert_not_reclaimable(count * object_bytes("ext4_inode_cache"))

    def test_watched_inodes_are_pinned(self):
        self.pin_inodes("inotify_watches", "inotify", 15000, 1)
        self.assert_remedy("watches", "15000 inodes pinned by watches, held by workload",
                           self.holder.step)

    def test_fanotify(self):
        self.pin_inodes("fanotify_marks", "fanotify", 4000)

    def test_unread_events(self):
        self.lose_to("inotify_events", 80000, self.scratch())
        self.assert_blamed("watch_events", 80000)
        self.assert_remedy("unread_events", "80000 unread inotify events", self.release)


@guest_only
class Namespaces(CulpritTest):
    def test_mounts_copied_into_namespaces(self):
        self.lose_to("mounts", 13, self.scratch(), 3)
        each = len(kernel.read(f"/proc/{self.holder.pid}/mountinfo").splitlines())
        self.assert_blamed("mounts", 4 * each, margin=0.001)
        self.assert_remedy("mounts", r"\d+ mounts in 4 mount namespaces, held by workload",
                           self.release)

    def test_network_namespaces_kept_by_bind_mounts(self):
        folder = self.scratch()
        self.lose_to("namespaces", 80, "net", "mount", folder)
        self.assert_blamed("namespaces", 80)
        self.assert_remedy("namespaces", f"80 network namespaces kept by bind mounts in {folder},",
                           self.release)

    def test_other_types_and_keepers(self):
        for count, kind, keeper, name in (
                (40, "net", "socket", "network namespaces kept by sockets"),
                (500, "ipc", "file", "IPC namespaces kept by open files"),
                (3000, "uts", "file", "UTS namespaces kept by open files")):
            with self.subTest(name):
                self.lose_to("namespaces", count, kind, keeper, self.scratch())
                self.assert_blamed("namespaces", count, "open_files")
                self.assertEqual({row["name"] for row in self.after.holdings("namespaces")}, {name})
            self.doCleanups()

    def test_namespaces_that_only_threads_are_in(self):
        self.lose_to("threads_in_namespaces", 80)
        self.assert_blamed("namespaces", 80)
        self.assertEqual(self.after.findings("namespaces"), [])

    def test_network_devices(self):
        self.holder = self.start("datagrams_to", 0, 0, "127.0.0.1")
        inside(self.holder, "ip link add type veth")  # loads the module
        self.lose(lambda: inside(self.holder, "yes link add type veth | head -80 | ip -batch -"))
        self.assert_blamed("net_devices", len(inside(self.holder, "ip -o link").splitlines()))
        self.holder.close()
        self.await_return()

    def test_sysv_messages(self):
        self.lose_to("ipc_objects", 4400, "sysv")
        self.assert_blamed("messages", 4400)
        self.assert_remedy("ipc_objects", r"4400 messages in SysV queues in ipc:\[\d+\]",
                           lambda: inside(self.holder, "ipcrm --all=msg"))

    def test_posix_messages(self):
        self.lose_to("ipc_objects", 1500, "posix")
        self.assert_blamed("messages", 1500)

    def test_queues_whose_first_message_is_unlike_the_rest(self):
        misleading = self.start("uneven_messages", 8, 8000, 4000, 1)
        self.lose_to("uneven_messages", 1500, 8, 2, 8000)
        self.assert_blamed("messages", 4500)
        (row,) = self.after.holdings("messages", misleading.pid)
        # Before Linux 6.5, arm64's kmalloc has no size below 128 bytes.
        message = 64 if Path("/sys/kernel/slab/kmalloc-64").exists() else 128
        self.assert_near(row["bytes"], 8 * 4000 * message, MIB / 4, "the small messages")

    def test_an_unlinked_posix_queue_goes_with_its_descriptor(self):
        self.lose_to("ipc_objects", 4400, "posix", "unlinked")
        self.assert_blamed("messages", 4400)
        self.assertEqual(self.after.findings("ipc_objects"), [])
        self.assert_remedy("deleted_file", "4400 messages in POSIX queues.* held open by workload",
                           self.holder.close)

    def test_semaphores(self):
        self.lose_to("ipc_objects", 200, "semaphores")
        self.assert_blamed("semaphores", 200)


@guest_only
class InMemoryFiles(CulpritTest):
    def test_empty_files_on_tmpfs(self):
        folder = self.scratch()
        self.lose_to("empty_files", 40000, folder, "tmpfs", "nr_inodes=0", "files")
        self.assert_blamed("tmpfs_inodes", 40000, margin=0.05)
        self.assert_not_reclaimable(40000 * object_bytes("dentry"))
        self.assertEqual(self.after.findings("dentries"), [])
        self.assert_remedy("tmpfs_files", rf"\d+ files on {folder} \(tmpfs\)", self.release)

    def test_ramfs(self):
        self.lose_to("empty_files", 32000, self.scratch(), "ramfs", "", "files")
        self.assert_blamed("tmpfs_inodes", 32000, margin=0.05)

    @runs_on("6.12")
    def test_hard_links(self):
        self.lose_to("empty_files", 190000, self.scratch(), "tmpfs", "nr_inodes=0", "links")
        self.assert_blamed("tmpfs_inodes", 190000, margin=0.05)

    def test_tiny_files_in_huge_pages(self):
        kernel.require_transparent_huge_pages()
        folder = self.scratch()
        self.lose_to("tiny_files", 24, folder, "huge=always")
        if self.took < MIB * 24:
            self.skipTest("this kernel fits a huge page to the size of a write")
        self.assert_blamed("tmpfs_padding", 24)
        self.assertEqual(self.after.findings("tmpfs"), [])

        def remedy():
            inside(self.holder, f"mount -o remount,huge=never {folder}")
            self.release()
        self.assert_remedy("tmpfs_huge_pages", "24 files of 2.3 KiB in all, .* huge=always on "
                           + re.escape(str(folder)), remedy)


class Caches(CulpritTest):
    def test_a_merged_cache_shows_its_other_names(self):
        links = {path.name: os.readlink(path) for path in Path("/sys/kernel/slab").iterdir()
                 if path.is_symlink()}
        rows = [row for row in self.report().holdings("slab") if row["name"] in links]
        if not rows:
            self.skipTest("this kernel merges no slab caches")
        for row in rows:
            self.assertEqual({row["name"], *(row["aliases"] or "").split()},
                             {name for name in links if links[name] == links[row["name"]]})
        merged = max((row for row in rows if row["aliases"]), key=lambda row: row["bytes"])
        self.assertIn(f"slab cache {merged['name']} (merged with {merged['aliases']})",
                      memacct.output("why", "kernel.slab", "-v"))

    @runs_on("idle")
    def test_randomised_kmalloc_caches_are_one_row(self):
        copies = re.findall(r"^kmalloc-(?:rnd-\d+-)?64 +\d+ +(\d+)", kernel.read("/proc/slabinfo"),
                            re.M)
        self.assertEqual(len(copies), 16)
        size = sum(map(int, copies)) * 64
        report = self.report()
        allocators = json.loads(memacct.output("allocators", "--format", "json"))["allocators"]
        for rows, key in ((report.holdings("slab"), "bytes"), (allocators, "committed")):
            self.assertEqual([row for row in rows if "-rnd-" in row["name"]], [])
            (row,) = [row for row in rows if row["name"] == "kmalloc-64"]
            self.assert_near(row[key], size, size / 5, key)
