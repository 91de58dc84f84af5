"""Each limit that can bind before RAM runs out is reported, and the verdict names it."""

import json
import subprocess
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.culprits import unwrapped
from tests.live.kernel import MIB, PAGE
from tests.live.places import host_only, runs_on
from tests.paths import WORKLOAD

LIMITED = Path("/sys/fs/cgroup/limited")


class LimitTest(LiveTest):
    def binding(self, kind, words, scope=None):
        """The row of a limit that must bind."""
        report = memacct.report()
        rows = [row for row in report["limits"]
                if row["kind"] == kind and scope in (None, row["scope"])]
        self.assertTrue(rows, report["limits"])
        self.assertIn(rows[0]["state"], ("tight", "short"), rows[0])
        self.assertIn(kind, report["verdict"]["causes"])
        self.assertIn(report["verdict"]["state"], ("tight", "short"))
        self.assertRegex(report["verdict"]["text"], words)
        self.seen = report
        return rows[0]

    def assert_free_of(self, kind):
        self.assertNotIn(kind, memacct.report()["verdict"]["causes"])

    def set_sysctl(self, name, value):
        path = "/proc/sys/" + name.replace(".", "/")
        machine.change(self, path, value, afterwards=kernel.read(path).strip())

    def cgroup(self, path):
        return next(row for row in self.seen["cgroups"] if row["path"] == path and not row["dead"])


@runs_on("6.12", "cgroup-v1")
class Cgroups(LimitTest):
    def test_the_limit_of_an_ancestor(self):
        limit = SIZE + 4 * MIB
        prefix = machine.limited_cgroup(self, limit)
        folder = Path(prefix[2].split(">")[1].split(";")[0]).parent
        if folder == LIMITED:
            machine.write(folder / "cgroup.subtree_control", "+memory")
        (folder / "inner").mkdir()
        self.addCleanup((folder / "inner").rmdir)
        self.start("anon", SIZE, prefix=[word.replace("limited", "limited/inner")
                                         for word in prefix])
        row = self.binding("cgroup_max", "Cgroup /limited is at its memory limit", "/limited")
        self.assertEqual(row["limit"], limit)
        self.assert_near(row["used"], SIZE, 4 * MIB, "usage")
        inner = self.cgroup("/limited/inner")
        self.assertEqual((inner["limit"], inner["effective_limit"]), (None, limit))
        self.assert_near(inner["peak_ever"], SIZE, 4 * MIB, "peak")

        done = memacct.run("--fail-on", "tight")
        self.assertEqual(done.returncode, 4)
        self.assertIn(b"/limited", done.stdout)
        self.assertIn('memacct_verdict_cause{cause="cgroup_max"} 1',
                      memacct.output("--format", "prometheus"))

    def test_a_limit_that_cache_fills_does_not_bind(self):
        prefix = machine.limited_cgroup(self, SIZE // 4)
        path = self.scratch() / "sparse"
        subprocess.run(["truncate", "-s", str(SIZE // 2), path], check=True)
        subprocess.run([*prefix, "cat", path], stdout=subprocess.DEVNULL, check=True)
        kernel.wait_until(lambda: "cgroup_max" not in memacct.report()["verdict"]["causes"],
                          "the pressure of reading to fade")
        row, = (row for row in memacct.report()["limits"] if row["scope"] == "/limited")
        self.assertGreater(row["used"], row["limit"] * 0.9)

    def test_the_swap_limit(self):
        machine.swap_on_zram(self, 2 * SIZE)
        prefix = machine.limited_cgroup(self, SIZE - 12 * MIB)
        if LIMITED.exists():
            machine.write(LIMITED / "memory.swap.max", 16 * MIB)
        else:
            machine.write("/sys/fs/cgroup/memory/limited/memory.memsw.limit_in_bytes",
                          SIZE + 4 * MIB)
        self.start("anon", SIZE + 2 * MIB + MIB // 2, prefix=prefix)
        report = memacct.report()
        row, = (row for row in report["limits"] if row["kind"] == "cgroup_swap")
        self.assertEqual((row["scope"], row["limit"]), ("/limited", 16 * MIB))
        self.assertNotEqual(row["state"], "ok", row)
        self.assertIn("cgroup_swap", report["verdict"]["causes"])

    def test_a_cpuset_on_a_full_node(self):
        prefix = machine.confined_to_node(self, 1)
        machine.drop_caches()
        node = memacct.report()["nodes"][1]
        hog = self.start("anon", (node["available"] - 16 * MIB) // MIB * MIB, prefix=prefix)
        self.binding("cpuset", rf"confines workload \({hog.pid}\) to NUMA node 1", "node 1")

    def test_the_working_set_counts_what_is_charged_but_not_mapped(self):
        prefix = machine.limited_cgroup(self, 4 * SIZE)
        self.start("private_tmpfs", SIZE, self.scratch(), 1, prefix=prefix)
        result = json.loads(memacct.output("wss", "--cgroup", "/sys/fs/cgroup/limited",
                                           "--duration", "100ms", "--format", "json"))
        self.assertLess(result["resident"], SIZE // 4)
        self.assert_near(result["needs"], SIZE + MIB, 3 * MIB, "what it needs")


@runs_on("6.12")
class Machine(LimitTest):
    def test_a_limit_that_dentries_fill_does_not_bind(self):
        prefix = machine.limited_cgroup(self, 4 * SIZE)
        self.start("dentries", 100000, self.scratch(), prefix=prefix)
        machine.write(LIMITED / "memory.max", (LIMITED / "memory.current").read_text().strip())
        self.seen = memacct.report()
        self.assertGreater(self.cgroup("/limited")["reclaimable"], 100000 * 192)
        self.assertNotIn("cgroup_max", self.seen["verdict"]["causes"])

    def test_throttling_at_memory_high(self):
        prefix = machine.limited_cgroup(self, 4 * SIZE)
        machine.write(LIMITED / "memory.high", SIZE // 4)
        machine.write(LIMITED / "memory.low", SIZE // 8)
        with subprocess.Popen([*prefix, WORKLOAD, "anon", str(SIZE)], stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL):
            try:
                kernel.wait_until(lambda: "high 0" not in (LIMITED / "memory.events").read_text(),
                                  "throttling")
                row = self.binding("cgroup_high", "/limited is throttled at memory.high")
            finally:
                machine.write(LIMITED / "memory.high", "max")
        self.assertEqual(row["limit"], SIZE // 4)
        cgroup = self.cgroup("/limited")
        self.assertEqual((cgroup["high"], cgroup["low"], cgroup["min"]), (SIZE // 4, SIZE // 8, 0))
        self.assertGreater(cgroup["high_events"], 0)

    def test_strict_overcommit(self):
        self.set_sysctl("vm.overcommit_ratio", 200)
        self.set_sysctl("vm.overcommit_memory", 2)
        room = kernel.meminfo()["CommitLimit"] - kernel.meminfo()["Committed_AS"]
        hog = self.start("committed", room - 128 * MIB)
        row = self.binding("commit", rf"commit limit.*commits most is workload \({hog.pid}\)")
        self.assertEqual(row["limit"], kernel.meminfo()["CommitLimit"])
        self.set_sysctl("vm.overcommit_ratio", 400)
        self.assert_free_of("commit")

    def test_the_number_of_mappings(self):
        hog = self.start("many_mappings", 3000)
        count = len(kernel.read(f"/proc/{hog.pid}/maps").splitlines())
        self.set_sysctl("vm.max_map_count", count)
        row = self.binding("map_count", rf"workload \({hog.pid}\) has .* vm.max_map_count")
        self.assert_near(row["used"], count, 1, "mappings, which may leave out [vsyscall]")

    def test_the_memory_of_tcp(self):
        self.start("tcp", SIZE // 4)
        pages = int(kernel.read("/proc/net/sockstat").split("TCP:")[1].split("\n")[0].split()[-1])
        self.set_sysctl("net.ipv4.tcp_mem", f"{pages // 4} {pages // 2} {pages}")
        self.assertEqual(self.binding("tcp_memory", "tcp_mem")["limit"], pages * PAGE)

    def test_the_reserve_of_the_watermarks(self):
        self.set_sysctl("vm.min_free_kbytes", 327680)
        self.binding("watermarks", "in reserve.*vm.min_free_kbytes")
        self.assertIn("(vm.min_free_kbytes=327680)", unwrapped(memacct.output()))
        self.assert_near(self.seen["system"]["reserve"], 327680 * 1024 * 3 // 2, 8 * MIB, "reserve")


@runs_on("crashkernel")
class Boot(LimitTest):
    def test_the_crash_kernel_and_the_firmware(self):
        report = self.report()
        self.assertEqual([row["bytes"] for row in report.holdings("crash_kernel")], [256 * MIB])
        self.assertEqual(report["system"]["installed"], 1024 * MIB)
        self.assertRegex(unwrapped(memacct.output()),
                         r"of 1.0 GiB installed: firmware keeps \S+ \S+, the crash kernel 256 MiB")

    def test_fragmentation(self):
        self.assert_free_of("fragmentation")
        machine.drop_caches()
        hog = self.start("scattered", kernel.meminfo()["MemAvailable"] - 16 * MIB)
        row = self.binding("fragmentation", rf"fragmented.*held by workload \({hog.pid}\)")
        machine.change(self, "/proc/sys/vm/nr_hugepages", 300, afterwards=0)
        self.assertLessEqual(kernel.meminfo()["Hugetlb"], row["limit"] - row["used"] + 16 * MIB)


@runs_on("host", "6.1", "6.12")
class Tmpfs(LimitTest):
    def test_a_full_one_in_another_mount_namespace(self):
        folder = self.scratch()
        script = (f"mount -t tmpfs -o size=16m,nr_inodes=100 memory {folder}; "
                  f"fallocate -l 16M {folder}/0; cd {folder}; touch $(seq 97); exec \"$@\"")
        self.start("anon", MIB, prefix=["unshare", "-m", "sh", "-ec", script, "sh"])
        row = self.binding("tmpfs", "is full", f"{folder} (tmpfs)")
        self.assertEqual(row["limit"], 16 * MIB)
        self.assert_near(row["used"], 16 * MIB, MIB // 4, "in use")
        self.binding("tmpfs_inodes", "99 of the 100 files", f"{folder} (tmpfs)")


@host_only
class FailOn(LiveTest):
    def test_findings_by_id(self):
        self.start("memfd", 4 * kernel.meminfo()["MemTotal"] // 500 // MIB * MIB + SIZE, "frames")
        saved = self.scratch() / "report.json"
        memacct.output("--format", "json", "-o", saved)
        for condition, status in (("finding", 4), ("finding=zombies,memfd", 4),
                                  ("finding=ip_fragments", 0), ("finding=memfds", 2), ("low", 2)):
            with self.subTest(condition):
                done = memacct.run("--from", saved, "--fail-on", condition)
                self.assertEqual(done.returncode, status, done.stderr)
                self.assertEqual(b"Finding:" in done.stdout, status != 2)
