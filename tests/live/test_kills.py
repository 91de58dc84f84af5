"""The flight recorder: OOM kills, what came before them, and the limit that it suggests."""

import contextlib
import json
import signal
import sqlite3
import subprocess
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.culprits import unwrapped
from tests.live.kernel import MIB
from tests.live.places import runs_on
from tests.paths import MEMACCT, WORKLOAD

LIMIT = 24 * MIB


class KillTest(LiveTest):
    def setUp(self):
        self.folder = self.scratch()
        self.db = self.folder / "night.db"
        self.victim = self.folder / "oom-victim"
        self.victim.symlink_to(WORKLOAD)
        self.on_v1 = Path("/sys/fs/cgroup/memory").is_dir()
        self.cgroups = Path("/sys/fs/cgroup/memory" if self.on_v1 else "/sys/fs/cgroup")

    @contextlib.contextmanager
    def recording(self):
        with subprocess.Popen([MEMACCT, "record", "--db", self.db, "--dir", self.folder / "reports",
                               "--interval", "1h"], stderr=subprocess.PIPE) as self.recorder:
            try:
                self.await_reports(1)
                yield
            finally:
                self.recorder.terminate()
                messages = self.recorder.stderr.read()
        self.assertEqual(self.recorder.returncode, 0, messages)

    def reports(self):
        return sorted(self.folder.glob("reports/memacct-*.json"))

    def await_reports(self, count):
        kernel.wait_until(lambda: len(self.reports()) >= count or self.recorder.poll(),
                          f"report {count}")
        self.assertIsNone(self.recorder.poll())

    def snapshot(self):
        count = len(self.reports())
        self.recorder.send_signal(signal.SIGUSR1)
        self.await_reports(count + 1)

    @contextlib.contextmanager
    def job(self, name, limit):
        """A cgroup that is removed afterwards. Yields the prefix that starts a command in it."""
        folder = self.cgroups / name
        folder.mkdir()
        try:
            machine.write(folder / ("memory.limit_in_bytes" if self.on_v1 else "memory.max"), limit)
            yield ["/run/kernel/busybox", "sh", "-ec", f'echo $$ >{folder}/cgroup.procs; exec "$@"',
                   "sh"]
        finally:
            kernel.wait_until(lambda: not (folder / "cgroup.procs").read_text(), "it to empty")
            folder.rmdir()

    def run_victim(self, prefix, *workload):
        process = subprocess.Popen([*prefix, self.victim, *map(str, workload)],
                                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        process.wait()
        return process

    def kill(self, prefix, *workload):
        process = self.run_victim(prefix, *workload)
        self.assertEqual(process.returncode, -signal.SIGKILL)
        return process.pid

    def history(self, *arguments, source=None):
        return json.loads(memacct.output("history", source or self.db, "--format", "json",
                                         *arguments))

    def story(self):
        return unwrapped(memacct.output("--from", f"{self.db}@oom"))


@runs_on("6.12", "newest", "cgroup-v1")
class InCgroups(KillTest):
    def test_twenty_quick_kills_in_cgroups_that_are_removed(self):
        expected = []
        with self.recording():
            for number in range(20):
                with self.job(f"job{number}", LIMIT) as prefix:
                    pid = self.kill(prefix, "glutton", 0)
                expected.append((pid, "oom-victim", "cgroup", LIMIT, f"/job{number}"))
        keys = "pid", "comm", "constraint", "limit", "limit_cgroup"
        for source in self.db, self.folder / "reports":
            kills = self.history(source=source)["events"]
            self.assertEqual([tuple(kill[key] for key in keys) for kill in kills], expected)
        for kill in kills:
            self.assertEqual((kill["asker_pid"], kill["cgroup"]),
                             (kill["pid"], kill["limit_cgroup"]))
            self.assert_near(kill["anon"], LIMIT, 3 * MIB, "the victim's anonymous memory")
        with contextlib.closing(sqlite3.connect(self.db)) as db:
            peaks = db.execute("SELECT peak FROM events WHERE kind = 'cgroup_removed'").fetchall()
        self.assertEqual(len(peaks), 20)
        for peak, in peaks:
            self.assert_near(peak, LIMIT, MIB, "peak of a removed cgroup")
        self.assertRegex(self.story(), rf"oom-victim \({pid}\).*/job19 hit its limit of 24.0 MiB")
        self.assertIn("20 OOM kills", memacct.output("history", self.db))
        self.assertTrue(self.history("--cgroup", "/job7")["sizing"]["cut_off"])

    def test_the_story_has_who_held_the_memory_and_what_grew(self):
        with self.recording(), self.job("job", 2 * SIZE) as prefix:
            with self.start("private_tmpfs", SIZE // 2, self.scratch(), 1, prefix=prefix):
                self.snapshot()
                command = [*prefix, self.victim, "grower", str(SIZE + SIZE // 4)]
                with subprocess.Popen(command, stdin=subprocess.PIPE,
                                      stdout=subprocess.DEVNULL) as grower:
                    self.await_reports(3)
                    grower.stdin.write(b"\n")
                    grower.stdin.flush()
                    self.assertEqual(grower.wait(), -signal.SIGKILL)
        self.assertIn("limit", [row["trigger"] for row in self.history()["snapshots"]])
        story = memacct.output("--from", f"{self.db}@oom")
        self.assertLessEqual(len(story.splitlines()), 24)
        self.assertRegex(story, rf"\d\d\.\dM +\+\d\d\.\dM oom-victim \({grower.pid}\), the victim")
        self.assertRegex(story, r"32\.0M .* /run/scratch/")

    def test_a_live_report_has_what_the_kernel_logged(self):
        # The kernel prints the details of only ten kills in five seconds.
        with self.job("logged", LIMIT) as prefix:
            pid = self.kill(prefix, "glutton", 0)
        report = memacct.report()
        kill = report["events"][-1]
        self.assertEqual((kill["pid"], kill["constraint"], kill["limit"], kill["limit_cgroup"]),
                         (pid, "cgroup", LIMIT, "/logged"))
        self.assertIn("in cgroup /logged when that hit its limit", report["verdict"]["text"])

    def test_the_suggested_limit_holds_and_half_of_it_does_not(self):
        with self.recording(), self.job("job", 8 * SIZE) as prefix:
            with self.start("anon", SIZE // 8, prefix=prefix):
                self.snapshot()
                self.run_victim(prefix, "anon", SIZE)  # between two snapshots
                self.snapshot()
        sizing = self.history("--cgroup", "/job")["sizing"]
        self.assertEqual((sizing["too_short"], sizing["cut_off"]), (True, False))
        self.assert_near(sizing["unreclaimable"]["peak"], SIZE + SIZE // 8, 4 * MIB, "peak")
        self.assert_near(sizing["request"], SIZE // 8, 4 * MIB, "request")
        for limit, killed in (sizing["limit"], False), (sizing["limit"] // 2, True):
            with self.job("rerun", limit) as prefix, self.start("anon", SIZE // 8, prefix=prefix):
                status = self.run_victim(prefix, "anon", SIZE).returncode
                self.assertEqual(status == -signal.SIGKILL, killed, limit)

    def test_a_spike_counts_when_cache_has_taken_its_place(self):
        path = self.folder / "sparse"
        subprocess.run(["truncate", "-s", str(SIZE), path], check=True)
        with self.recording(), self.job("job", 8 * SIZE) as prefix:
            self.snapshot()
            self.run_victim(prefix, "anon", SIZE)
            subprocess.run([*prefix, "cat", path], stdout=subprocess.DEVNULL, check=True)
            self.snapshot()
        self.assert_near(self.history("--cgroup", "/job")["sizing"]["unreclaimable"]["peak"], SIZE,
                         4 * MIB, "peak")

    def test_a_cached_file_that_is_deleted_was_never_needed(self):
        path = self.folder / "sparse"
        subprocess.run(["truncate", "-s", str(SIZE), path], check=True)
        with self.job("job", 8 * SIZE) as prefix:
            subprocess.run([*prefix, "cat", path], stdout=subprocess.DEVNULL, check=True)
            with self.recording():
                self.run_victim(prefix, "anon", SIZE // 8)
                path.unlink()
                self.snapshot()
        self.assert_near(self.history("--cgroup", "/job")["sizing"]["unreclaimable"]["peak"],
                         SIZE // 8, 4 * MIB, "peak")


class Constraints(KillTest):
    @runs_on("6.12")
    def test_every_kill_of_a_whole_group(self):
        with self.recording():
            with self.job("group", LIMIT) as prefix:
                machine.write(self.cgroups / "group/memory.oom.group", 1)
                with subprocess.Popen([*prefix, self.victim, "anon", str(MIB)],
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bystander:
                    bystander.stdout.readline()
                    hog = self.kill(prefix, "glutton", 0)
        self.assertEqual({kill["pid"]: kill["limit_cgroup"] for kill in self.history()["events"]},
                         {hog: "/group", bystander.pid: "/group"})
        for events in self.history()["events"], memacct.report()["events"][-2:]:
            self.assertEqual({kill["pid"]: (kill["with_group"], kill["user"]) for kill in events},
                             {hog: (False, "root"), bystander.pid: (True, "root")})
        self.assertIn(f"of oom-victim ({hog})", self.story())

    @runs_on("6.12", "cgroup-v1")
    def test_a_cpuset_a_policy_and_the_machine(self):
        first_choice = ["choom", "-n", "1000", "--"]
        # On a full node that is emulated, kcompactd would keep a CPU until the watchdog complains.
        machine.change(self, "/proc/sys/vm/compaction_proactiveness", 0, afterwards=20)
        with self.recording():
            bound = self.kill([*machine.confined_to_node(self, 1), *first_choice], "glutton", 0)
            self.assertIn("a cpuset allowed only NUMA node 1", memacct.report()["verdict"]["text"])
            by_policy = self.kill(first_choice, "glutton", 1)
            anywhere = self.kill(first_choice, "glutton", 0)
        kills = {kill["pid"]: (kill["constraint"], kill["nodes"])
                 for kill in self.history()["events"]}
        self.assertEqual(kills, {bound: ("cpuset", "1"), by_policy: ("policy", "0"),
                                 anywhere: ("machine", None)})
        self.assertIn("the machine ran out of memory", self.story())
