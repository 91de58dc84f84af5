"""Where the tracers cannot load, every command either does without them or says why not."""

from tests.live import machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB
from tests.live.places import runs_on
from tests.live.watcher import Watcher


@runs_on("5.10")
class WithoutTracers(LiveTest):
    def test_record_does_without_and_says_so(self):
        path = self.scratch() / "db"
        memacct.output("record", "--count", 1, "--db", path)
        report = memacct.report("--from", path)
        self.assertIsNone(report["trace"])
        self.assertIn("The tracers need Linux 6.1", " ".join(report["blind_spots"]))

    def test_watch_lists_processes_and_cgroups(self):
        workload = self.start("anon", SIZE, prefix=machine.limited_cgroup(self, 2 * SIZE))
        with Watcher("--by", "process") as watcher:
            (row,) = [row for row in watcher.first["processes"] if row["pid"] == workload.pid]
        self.assert_near(row["anon"], SIZE, MIB, "anon")
        self.assertEqual((row["cgroup"], watcher.first.cgroups["/limited"]["limit"]),
                         ("/limited", 2 * SIZE))

    def test_leaks_and_dumps_are_refused(self):
        for words in ["leaks"], ["--from", machine.dump(self, "old.elf")]:
            with self.subTest(words[0]):
                done = memacct.run(*words)
                self.assertEqual(done.returncode, 3)
                self.assertIn(b"Linux 6.1 or later", done.stderr)

    def test_hidden_symbols_are_a_blind_spot(self):
        self.assertGreater(self.report().lines("kernel.percpu"), 0)
        machine.change(self, "/proc/sys/kernel/kptr_restrict", 2, afterwards=0)
        self.assertIn("no names for its functions", " ".join(self.report()["blind_spots"]))
