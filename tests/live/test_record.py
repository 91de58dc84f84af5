"""`memacct record`: its triggers, its files, and what it says of its own memory."""

import json
import os
import random
import re
import shutil
import signal
import socket
import sqlite3
import stat
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB, NOBODY
from tests.live.places import HOST, host_only, runs_on
from tests.paths import MEMACCT, WORKLOAD

NAME = r"memacct-\d{8}T\d{6}\.\d{3}Z\."
UNTRACED = ("--trace", "none")
QUICK = (*UNTRACED, "--interval", "100ms")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def name_at(seconds, milliseconds=0):
    return time.strftime(f"memacct-%Y%m%dT%H%M%S.{milliseconds:03}Z.json", time.gmtime(seconds))


def stored(db):
    with closing(sqlite3.connect(f"file:{db}?mode=ro", uri=True)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute("SELECT count(*) FROM snapshots").fetchone()[0]


def bpf_bytes(pid):
    total = 0
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            total += sum(map(int, re.findall(r"memlock:\s+(\d+)", path.read_text())))
    return total


class RecordTest(LiveTest):
    def setUp(self):
        self.root = self.scratch()
        self.dir, self.db, self.prom = (self.root / name for name in ("dir", "a.db", "a.prom"))

    def recorder(self, *arguments, prefix=()):
        self.log_file = tempfile.NamedTemporaryFile(dir=self.scratch())
        self.addCleanup(self.log_file.close)
        process = subprocess.Popen([*prefix, MEMACCT, "record", *map(str, arguments)],
                                   stdin=subprocess.DEVNULL, stderr=self.log_file)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def log(self):
        return Path(self.log_file.name).read_text()

    def once(self, *arguments, status=0, prefix=()):
        done = memacct.run("record", *QUICK, "--count", 1, *arguments, prefix=prefix)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr.decode()

    def files(self):
        return sorted(self.dir.glob("memacct-*"))

    def reports(self, trigger=None):
        reports = (memacct.Report(json.loads(path.read_text())) for path in self.files())
        return [report for report in reports if trigger in (None, report["trigger"])]

    def await_files(self, count):
        kernel.wait_until(lambda: len(self.files()) >= count, f"{count} reports")

    def stop(self, process, how=signal.SIGTERM):
        process.send_signal(how)
        self.assertEqual(process.wait(60), 0, self.log())


@host_only
class Files(RecordTest):
    def test_wrong_usage(self):
        self.assertIn("--db FILE", self.once(status=2))
        self.assertIn("--dir", self.once("--db", self.db, "--format", "csv", status=2))
        self.assertIn("--dir", self.once("--textfile", self.prom, "--keep", "1d", status=2))
        self.assertEqual(names(self.root), [])

    def test_a_recorder_that_cannot_start_leaves_nothing(self):
        self.once("--dir", self.dir, "--db", self.db, "--textfile", self.prom, status=3,
                  prefix=["setpriv", "--bounding-set=-all", "--inh-caps=-all"])
        self.assertEqual(names(self.root), [])

    def test_a_textfile_that_node_exporter_would_pass_over_is_named(self):
        self.assertIn("*.prom", self.once("--textfile", self.root / "metrics.txt"))
        self.assertNotIn("*.prom", self.once("--textfile", self.prom))

    def test_every_sink_gets_every_report(self):
        pid = self.start("anon", 16 * MIB).pid
        self.once("--count", 2, "--dir", self.dir, "--db", self.db, "--textfile", self.prom,
                  prefix=["sh", "-c", 'umask 027; exec "$@"', "sh"])
        self.assertEqual((len(names(self.dir)), stored(self.db)), (2, 2))
        for report in self.reports():
            self.assert_adds_up(report)
            self.assertGreaterEqual(report.process(pid)["unique"], 16 * MIB)
            self.assertGreater(report["self"]["store"], 0)
        self.assertIn(f"\nmemacct_physical_bytes {report['totals']['physical']}\n",
                      self.prom.read_text())
        self.assertEqual([stat.S_IMODE(path.stat().st_mode)
                          for path in (self.dir, self.files()[0], self.db, self.prom)],
                         [0o700, 0o600, 0o600, 0o644])

    def test_formats(self):
        for name, extension, text in (("text", "txt", "Kernel"), ("csv", "csv", "pid,"),
                                      ("prometheus", "prom", "# HELP"), ("html", "html", "<html")):
            self.once("--dir", self.root / name, "--format", name)
            [path] = (self.root / name).iterdir()
            self.assertRegex(path.name, f"^{NAME}{extension}$")
            self.assertIn(text.lower(), path.read_text().lower())

    def test_duration_ends_it(self):
        memacct.output("record", *UNTRACED, "--dir", self.dir, "--duration", "200ms")
        self.assertEqual(len(self.reports("interval")), 1)

    def test_signal_reports_and_a_second_recorder_is_refused(self):
        sinks = (("--dir", self.dir), ("--db", self.db), ("--textfile", self.prom))
        process = self.recorder(*UNTRACED, *sum(sinks, ()))
        self.await_files(1)
        for sink in sinks:
            self.assertIn("another recorder", self.once(*sink, status=1))
        self.once("--textfile", self.root / "other.prom")
        process.send_signal(signal.SIGUSR1)
        kernel.wait_until(lambda: self.reports("signal"), "the report")
        self.stop(process, signal.SIGINT)
        self.assertEqual((len(self.reports("interval")), len(self.reports("signal"))), (1, 1))

    def test_kill_loses_at_most_the_report_being_written(self):
        sinks = ("--dir", self.dir, "--db", self.db, "--textfile", self.prom)
        moments = random.Random(5)
        # These hit a draft for certain: before it gets its name, and before it is synced.
        for sink, call in (sinks[:2], "renameat2"), (sinks[4:], "fsync"):
            self.once(*sink, status=-signal.SIGKILL,
                      prefix=["strace", "-e", f"trace={call}", "-e", f"inject={call}:signal=KILL"])
        self.assertEqual(len(list(self.root.rglob(".memacct*"))), 2)
        self.assertEqual((self.files(), self.prom.exists()), ([], False))
        for _ in range(4):
            before = self.files()
            process = self.recorder(*QUICK, *sinks)
            self.await_files(len(before) + 1)
            time.sleep(moments.uniform(0, 0.15))
            process.kill()
            process.wait()
            self.assertEqual(self.files()[:len(before)], before)
            self.assertTrue(self.prom.read_text().endswith("\n"))
        self.once(*sinks)
        self.assertIn(len(self.reports()) - stored(self.db), range(5))
        self.assertEqual(list(self.root.rglob(".*")), [])

    def test_a_full_disk_and_a_closed_port_hold_up_nothing_else(self):
        disk = self.scratch()
        with socket.socket(type=socket.SOCK_DGRAM) as deaf:
            deaf.bind(("127.0.0.1", 0))
            deaf.connect(deaf.getsockname())  # and so refuses everyone else
            process = self.recorder(
                *QUICK, "--dir", self.dir, "--db", disk / "a.db", "--textfile", disk / "a.prom",
                "--statsd", f"127.0.0.1:{deaf.getsockname()[1]}",
                prefix=["unshare", "-m", "sh", "-ec",
                        'mount -t tmpfs -o size=8M tmpfs "$0"; exec "$@"', disk])
            inside = Path(f"/proc/{process.pid}/root{disk}")
            self.await_files(2)
            with open(inside / "filler", "ab", buffering=0) as filler:
                def refill():
                    with suppress(OSError):
                        filler.write(bytes(8 * MIB))
                    return "--textfile" in self.log() and "a.db" in self.log()
                kernel.wait_until(refill, "both failures")
            self.await_files(len(self.files()) + 4)
            self.assertIn("memacct_physical_bytes", (inside / "a.prom").read_text())
            self.assertEqual(len(re.findall("--textfile.*No space", self.log())), 1, self.log())
            self.assertEqual(len(re.findall("--statsd.*refused", self.log())), 1, self.log())
            (inside / "filler").unlink()
            kernel.wait_until(lambda: all(re.search(f"{sink} .* works again", self.log())
                                          for sink in ("--db", "--textfile")), "the retries")
            self.stop(process)

    def test_an_undelivered_last_report_is_a_failure(self):
        log = self.once("--dir", self.dir, status=1, prefix=["prlimit", "--fsize=100"])
        self.assertIn("File too large", log)
        self.assertEqual(names(self.dir), [])

    def test_planted_links_are_not_followed(self):
        elsewhere = self.scratch()
        victim = elsewhere / "victim"
        victim.write_text("precious")
        for path, target in (self.dir, elsewhere), (self.db, victim), (self.prom, victim):
            path.symlink_to(target)
            os.lchown(path, NOBODY, NOBODY)
        for sink in (("--dir", self.dir), ("--dir", self.dir / "below"), ("--db", self.db),
                     ("--db", self.dir / "a.db"), ("--textfile", self.prom),
                     ("--textfile", self.dir / "a.prom")):
            self.assertIn("symbolic link", self.once(*sink, status=1))

        self.prom.unlink()
        process = self.recorder(*UNTRACED, "--textfile", self.prom)
        kernel.wait_until(self.prom.exists, "the metrics")
        self.prom.unlink()
        self.prom.symlink_to(victim)
        process.send_signal(signal.SIGUSR1)
        kernel.wait_until(lambda: not self.prom.is_symlink(), "new metrics")
        self.assertEqual((names(elsewhere), victim.read_text()), (["victim"], "precious"))

    def test_our_own_link_is_followed_and_a_removed_folder_comes_back(self):
        (self.root / "link").symlink_to("dir")
        process = self.recorder(*UNTRACED, "--dir", self.root / "link")
        self.await_files(1)
        shutil.rmtree(self.dir)
        process.send_signal(signal.SIGUSR1)
        self.await_files(1)

    def test_a_clock_step_overwrites_nothing(self):
        self.dir.mkdir()
        (self.root / "old").write_text("from the future")
        start = int(time.time())
        taken = [self.dir / name_at(start + ms // 1000, ms % 1000) for ms in range(4000)]
        for path in taken:
            os.link(self.root / "old", path)
        self.once("--dir", self.dir)
        self.assertEqual((self.root / "old").stat().st_nlink, len(taken) + 1)
        self.assertEqual(json.loads(self.files()[-1].read_text())["trigger"], "interval")

    def test_only_our_own_oldest_reports_are_removed(self):
        self.dir.mkdir()
        now = time.time()
        old, older_hour, hour, future = (name_at(now + age) for age in (-1e6, -3700, -3600, 1e6))
        foreign = ["notes.txt", old + ".bak", name_at(1), name_at(2), "memacct-1.json"]
        for name in old, older_hour, hour, future, *foreign:
            with open(self.dir / name, "w") as file:
                file.truncate(100 * MIB)
        os.chown(self.dir / name_at(1), NOBODY, NOBODY)
        (self.dir / name_at(2)).unlink()
        (self.dir / name_at(2)).symlink_to("notes.txt")

        planted = {old, older_hour, hour, future, *foreign}
        for bound, left in ((("--keep", "1d"), {older_hour, hour, future}),
                            (("--max-size", "250M"), {hour, future}), (("--max-size", 1), set())):
            before = set(names(self.dir))
            self.once("--dir", self.dir, *bound)
            self.assertEqual(set(names(self.dir)) & planted, {*left, *foreign})
            self.assertEqual(len(set(names(self.dir)) - before), 1)
        self.assertEqual(len(names(self.dir)), len(foreign) + 1)

    def test_a_recording_is_bounded_too(self):
        for bound in ("--keep", "50ms"), ("--max-size", 1):
            self.once("--db", self.db, "--count", 2, *bound)
            self.assertEqual(stored(self.db), 1)


class Sites(RecordTest):
    def test_stacks_name_what_no_holder_finds_and_diff_compares_them(self):
        # From another PID namespace no descriptor leads to these pipes, as none leads to a driver.
        pipes = self.start("pipes", SIZE, wait=True)
        recorder = self.recorder("--dir", self.dir, "--interval", "1s",
                                 prefix=["unshare", "--pid", "--kill-child", "--mount-proc"])
        self.await_files(1)
        pipes.step()
        self.await_files(len(self.files()) + 2)
        recorder.kill()
        first, *_, last = self.files()
        for document in (json.loads(last.read_text()), memacct.report("diff", first, last)):
            named = sum(row["bytes"] for row in document["holdings"]
                        if (row["kind"], row["line"]) == ("site", "kernel.other")
                        and "pipe_write" in row["name"])
            self.assert_near(named, SIZE, SIZE * 0.05, "pages from pipe_write")


class OwnMemory(RecordTest):
    @runs_on(HOST, "6.12")
    def test_a_recorder_knows_its_cost(self):
        process = self.recorder("--dir", self.dir, "--db", self.db)
        self.await_files(1)
        process.send_signal(signal.SIGUSR1)
        self.await_files(2)
        mappings = re.split(r"\n(?=[0-9a-f]+-)", kernel.read(f"/proc/{process.pid}/smaps"))
        resident = sum(kernel.sizes(text)["Rss"] for text in mappings if "bpf-map" not in text)
        cost = resident + bpf_bytes(process.pid)
        self.assertGreater(kernel.status(process.pid)["VmLck"], 0)
        self.stop(process)
        own = self.reports()[-1]["self"]
        self.assert_near(own["total"], cost, cost / 10, str(own))
        self.assertGreaterEqual(own["census"], kernel.meminfo()["MemTotal"] // 1024)
        for component in own:
            self.assertRegex(self.log(), rf"own memory:.* {component} \d")

    @host_only
    def test_a_single_report_knows_its_cost(self):
        with subprocess.Popen([MEMACCT, "--format", "json"], stdout=subprocess.PIPE, bufsize=0,
                              pipesize=kernel.PAGE) as process:
            start = process.stdout.read(1)  # the small pipe keeps it alive
            peak = kernel.status(process.pid)["VmHWM"]
            own = json.loads(start + process.stdout.read())["self"]
        self.assert_near(own["total"], peak, peak / 10, str(own))
        self.assertLess(own["heap"], peak / 10, "what no part has reported")


@runs_on("6.1")
class Incidents(RecordTest):
    def test_pressure_and_oom_kills_are_on_record(self):
        process = self.recorder(*UNTRACED, "--dir", self.dir, "--interval", "1h")
        self.await_files(1)
        limited = machine.limited_cgroup(self, SIZE // 2)
        victim = self.root / "oom-victim"
        victim.symlink_to(WORKLOAD)
        self.assertEqual(self.reports("oom") + self.reports("pressure"), [])

        # Above memory.high, and with nothing to reclaim, a process is made to wait.
        machine.write("/sys/fs/cgroup/limited/memory.high", SIZE // 8)
        with subprocess.Popen([*limited, victim, "anon", str(SIZE)], stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL) as hog:
            try:
                self.await_files(2)
            finally:
                machine.write("/sys/fs/cgroup/limited/memory.high", "max")
            self.assertEqual(hog.wait(), -signal.SIGKILL)
        self.await_files(3)
        self.stop(process)
        first, pressure, oom = self.reports()
        self.assertEqual((pressure["trigger"], oom["trigger"]), ("pressure", "oom"))
        self.assertGreaterEqual(pressure.process(hog.pid)["weighted"], SIZE // 8 - 2 * MIB)
        self.assertEqual(oom["system"]["oom_kills"], first["system"]["oom_kills"] + 1)

    def test_a_shortage_does_not_cut_the_report(self):
        limited = machine.limited_cgroup(self, 4 * SIZE)
        process = self.recorder("--dir", self.dir, prefix=limited)
        self.await_files(1)
        usage = int(kernel.read("/sys/fs/cgroup/limited/memory.current"))
        machine.write("/sys/fs/cgroup/limited/memory.max", usage + 4 * MIB)
        process.send_signal(signal.SIGUSR1)
        kernel.wait_until(lambda: self.reports("signal"), "the report")
        self.assertGreater(self.reports("signal")[0].process(process.pid)["weighted"], 0)
