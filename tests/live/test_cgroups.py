"""cgroups[] against the memory controller's own files, on v1 and v2."""

import os
import subprocess
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import KIB, MIB
from tests.live.places import GENERAL_GUESTS, TRACING_GUESTS, guest_only, runs_on

ON_V1 = Path("/sys/fs/cgroup/memory").is_dir()
TOP = Path("/sys/fs/cgroup/memory" if ON_V1 else "/sys/fs/cgroup")
USAGE = "memory.usage_in_bytes" if ON_V1 else "memory.current"
on_both_versions = runs_on(*GENERAL_GUESTS, "cgroup-v1")


def live_rows(report):
    return {row["path"]: row for row in report["cgroups"] if not row["dead"]}


def inside(folder):
    return ["sh", "-ec", 'echo $$ >"$0"/cgroup.procs; exec "$@"', str(folder)]


def make_cgroup(test, path):
    """Makes each cgroup on the path, with the memory controller."""
    machine.require_guest()
    folder = TOP
    for name in path.strip("/").split("/"):
        if not ON_V1:
            machine.write(folder / "cgroup.subtree_control", "+memory")
        folder /= name
        folder.mkdir()
        test.addCleanup(folder.rmdir)
    return folder


class Cgroups(LiveTest):
    def test_own_cgroup_and_the_root_are_listed(self):
        workload = self.start("anon", SIZE)
        report = self.report()
        rows = live_rows(report)
        path = Path(kernel.memory_cgroup(workload.pid))
        own = next(rows[str(each)] for each in (path, *path.parents) if str(each) in rows)
        self.assertEqual(int(own["id"]), (TOP / own["path"][1:]).stat().st_ino)
        for row in own, rows["/"]:
            for key in "usage", "anon", "weighted":
                self.assertGreaterEqual(row[key], SIZE * 0.95, key)
        self.assertEqual(rows["/"]["weighted"], sum(row["weighted"] for row in report["processes"]))

    @on_both_versions
    def test_figures_equal_the_kernels_files(self):
        workload = self.start("anon", SIZE, prefix=machine.limited_cgroup(self, 4 * SIZE))
        before = int((TOP / "limited" / USAGE).read_text())
        report = self.report()
        row = live_rows(report)["/limited"]
        self.assertIn(row["usage"], (before, int((TOP / "limited" / USAGE).read_text())))
        self.assertEqual((row["limited"], row["limit"], row["oom_kills"]), (True, 4 * SIZE, 0))
        self.assertEqual(row["weighted"], report.process(workload.pid)["weighted"])
        for key in "anon", "working_set":
            self.assert_near(row[key], SIZE, SIZE * 0.05, key)
        if ON_V1 or "\nkernel " in (TOP / "limited/memory.stat").read_text():
            self.assertGreater(row["kernel"], 0)
        else:
            self.assertIsNone(row["kernel"])
        self.assertEqual(row["sock"], None if ON_V1 else 0)

    @on_both_versions
    def test_container_in_a_pod(self):
        uid, container = "6f1b2c3d-4e5f-4a6b-8c7d-9e0f1a2b3c4d", "5a" * 32
        path = f"/kubepods/pod{uid}/{container}"
        self.start("anon", SIZE, prefix=inside(make_cgroup(self, path)))
        rows = live_rows(self.report())
        self.assertEqual([rows[path][key] for key in ("container", "pod", "limited", "limit")],
                         [container, uid, False, None])
        self.assertEqual(rows["/kubepods"]["weighted"], rows[path]["weighted"])
        self.assert_near(rows["/kubepods"]["usage"], SIZE, SIZE * 0.05, "usage of an ancestor")

    @runs_on(*TRACING_GUESTS, "cgroup-v1")
    def test_faults_are_summed_over_the_subtree(self):
        folder = make_cgroup(self, "/outer/inner")
        busy = subprocess.Popen([*inside(folder), "sh", "-c", "while :; do /bin/true; done"])
        members = folder / "cgroup.procs"
        self.addCleanup(kernel.wait_until, lambda: not members.read_text(), "the last exit")
        self.addCleanup(busy.wait)
        self.addCleanup(busy.kill)
        rows = live_rows(memacct.report("--duration", "500ms", "--trace", "faults"))
        self.assertGreater(rows["/outer/inner"]["faults"], 0)
        self.assertEqual(rows["/outer"]["faults"], rows["/outer/inner"]["faults"])
        self.assertGreaterEqual(rows["/"]["faults"], rows["/outer"]["faults"])
        self.assertIsNone(rows["/outer"]["mmaps"])

    def leave_dead_cgroups(self, folder, count, size):
        """Returns the file that pins each, by the cgroup's id."""
        home = TOP / kernel.memory_cgroup(os.getpid())[1:]
        files, data = {}, bytes(size)
        for index in range(count):
            cgroup, path = TOP / f"job{index}", folder / f"output{index}"
            machine.require_guest()
            cgroup.mkdir()
            files[cgroup.stat().st_ino] = path
            machine.write(cgroup / "cgroup.procs", os.getpid())
            path.write_bytes(data)
            machine.write(home / "cgroup.procs", os.getpid())
            cgroup.rmdir()
        return files

    def assert_dead_cgroups(self, folder, count):
        if not kernel.absent(["obj_cgroup.is_root"]):
            self.skipTest("this kernel hands a removed cgroup's pages to its parent")
        size = 256 * KIB
        # A huge page in the test's own heap would be charged to the cgroup that it is visiting.
        machine.steady_heaps(self)
        files = self.leave_dead_cgroups(folder, count, size)
        report = self.report("-v")
        dead = {int(row["id"]): row for row in report["cgroups"] if row["dead"]}
        holdings = {row["name"]: row for row in report["holdings"]}
        for index, (inode, path) in enumerate(files.items()):
            self.assertEqual(dead[inode]["path"], f"/job{index}")
            self.assertEqual(holdings[str(path)]["cgroup"], f"/job{index}")
            self.assertEqual(int(holdings[str(path)]["cgroup_id"]), inode)
        self.assert_near(sum(dead[inode]["usage"] for inode in files), count * size,
                         max(count * size * 0.05, MIB // 2), "usage of the dead cgroups")
        return files

    @on_both_versions
    def test_dead_cgroups_and_the_files_that_pin_them(self):
        self.assert_dead_cgroups(self.scratch(), 200)

    @guest_only
    def test_dead_cgroups_pinned_by_tmpfs_go_with_their_files(self):
        folder = self.scratch()
        machine.command("mount", "-t", "tmpfs", "none", folder)
        self.addCleanup(machine.command, "umount", folder)
        files = self.assert_dead_cgroups(folder, 20)
        for path in files.values():
            path.unlink()
        left = sum(row["usage"] for row in self.report()["cgroups"] if int(row["id"]) in files)
        self.assertLess(left, 256 * KIB)
