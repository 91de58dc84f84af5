"""Each finding on files, queues and pins names its holder, and its remedy makes it go."""

from tests.live import kernel, machine
from tests.live.case import SIZE
from tests.live.culprits import CulpritTest, inside
from tests.live.kernel import MIB, PAGE
from tests.live.places import host_only, runs_on

EXCESSIVE = 144 * MIB


@runs_on("6.12")
class Remedies(CulpritTest):
    def hold(self, *workload):
        self.holder = self.start(*workload)
        self.after = self.report()

    def test_ending_the_holder(self):
        for finding, *workload in (("memfd", "memfd", SIZE, "frames"),
                                   ("deleted_file", "deleted", SIZE, self.scratch() / "log"),
                                   ("unread_pipes", "pipes", SIZE),
                                   ("unread_sockets", "unixsock", SIZE),
                                   ("shared_memory", "shared_remnant", SIZE),
                                   ("bpf_maps", "bpfmap", 2, 4, PAGE, EXCESSIVE // PAGE, 0)):
            with self.subTest(finding):
                self.holder = self.start(*workload)
                if finding == "unread_sockets":
                    self.holder.step()
                self.after = self.report()
                self.assert_remedy(finding, rf"workload \({self.holder.pid}\)", self.end_holder)

    def end_holder(self):
        """A BPF map is freed a moment after its last file."""
        self.holder.close()
        kernel.wait_until(lambda: kernel.meminfo()["VmallocUsed"] < EXCESSIVE, "vmalloc to shrink")

    def test_ipcrm(self):
        self.hold("sysv", SIZE, 0x1234)
        self.assert_remedy("sysv_detached", "key 0x00001234",
                           lambda: inside(self.holder, "ipcrm --all=shm"))

    def test_deleting_files_on_tmpfs(self):
        path = machine.memory_folder(self) / "upload"
        path.write_bytes(bytes(EXCESSIVE))
        self.after = self.report()
        self.assert_remedy("tmpfs", str(path), path.unlink)

    def test_ending_the_holder_of_a_pin(self):
        self.lose_to("uring", SIZE, "plain")

        def remedy():
            self.holder.close()
            self.await_return()
        self.assert_remedy("pinned", rf"pinned by workload \({self.holder.pid}\)", remedy)

    def test_turning_huge_pages_off(self):
        self.hold("thptail", SIZE, 0)

        def remedy():
            self.holder.close()
            machine.change(self, "/sys/kernel/mm/transparent_hugepage/enabled", "never", "always")
            self.start("thptail", SIZE, 0)
        self.assert_remedy("thp_tails", rf"workload \({self.holder.pid}\)", remedy)

    def test_lowering_the_hugetlb_pool(self):
        machine.reserve_hugetlb(self, SIZE)
        self.after = self.report()
        self.assert_remedy("hugetlb_idle", "64.0 MiB",
                           lambda: machine.write("/proc/sys/vm/nr_hugepages", 0))

    def test_deleting_a_file_on_hugetlbfs(self):
        machine.reserve_hugetlb(self, SIZE)
        folder = self.scratch()
        machine.command("mount", "-t", "hugetlbfs", "huge", folder)
        self.addCleanup(machine.command, "umount", folder)
        machine.command("fallocate", "-l", SIZE, folder / "file")
        self.after = self.report()
        self.assertEqual(self.after.findings("hugetlb_idle"), [])
        self.assert_remedy("hugetlb_file", "64.0 MiB", (folder / "file").unlink)

    @host_only
    def test_removing_the_folder_with_the_names_of_missing_files(self):
        size = max(EXCESSIVE, kernel.meminfo()["MemTotal"] // 80)
        if size > 1024 * MIB:
            self.skipTest("this machine has too much memory")
        folder = self.scratch() / "cache"
        folder.mkdir()
        self.hold("dentries", size // 192, folder)
        self.holder.close()
        self.assert_remedy("dentries", f"names of files that do not exist, mostly in {folder}\\.",
                           folder.rmdir)
