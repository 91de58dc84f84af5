"""`memacct watch`: its figures against known workloads, and its conduct as a stream."""

import csv
import ctypes
import io
import json
import os
import pty
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB, PAGE
from tests.live.places import host_only, runs_on
from tests.live.test_cgroups import ON_V1, TOP, USAGE, inside, make_cgroup, on_both_versions
from tests.live.watcher import Watcher
from tests.live.workloads import Workload
from tests.paths import MEMACCT, WORKLOAD

SPIKE = 256 * MIB


def usage(folder):
    return int((folder / USAGE).read_text())


def is_loaded(kind, number):
    """Asks for the next id, which takes no reference to the object."""
    bpf = {"x86_64": 321, "aarch64": 280}[os.uname().machine]
    command = {"prog": 11, "map": 12}[kind]
    attributes = ctypes.create_string_buffer(struct.pack("III", number - 1, 0, 0), 12)
    failed = ctypes.CDLL(None).syscall(bpf, command, attributes, len(attributes))
    return not failed and struct.unpack("III", attributes.raw)[1] == number


class WatchTest(LiveTest):
    def watch(self, *arguments, **options):
        watcher = Watcher(*arguments, **options)
        self.addCleanup(watcher.close)
        return watcher


@on_both_versions
class Figures(WatchTest):
    def test_usage_is_the_kernels_from_the_first_tick(self):
        folder = make_cgroup(self, "/outer/inner")
        workload = self.start("anon", SIZE, prefix=inside(folder))
        before = usage(folder)
        watcher = self.watch("--cgroup", "/outer")
        first = watcher.first.cgroups
        self.assertEqual(set(first), {"/outer", "/outer/inner"})
        self.assertIn(first["/outer/inner"]["usage"], (before, usage(folder)))
        self.assertIsNone(first["/outer"]["growth"])
        with watcher.between_ticks():
            workload.step()
        self.assert_near(watcher.after_pause().cgroups["/outer"]["growth"], -SIZE, SIZE * 0.05,
                         "growth")

    def test_spikes_between_ticks_show_as_peaks(self):
        folder = make_cgroup(self, "/outer/inner")
        watcher = self.watch()

        def hold(name, size):
            with Workload(name, size, prefix=inside(folder)) as workload:
                workload.step()

        def fill(path, size):
            subprocess.run([*inside(folder), "/run/kernel/busybox", "dd", "if=/dev/zero",
                            f"of={path}", "bs=1M", f"count={size // MIB}", "status=none"],
                           check=True)
            path.unlink()

        for kind, size, spike, what in (("anon", SPIKE, hold, "anon"),
                                        ("kernel", SIZE // 2, hold, "traced_pipes"),
                                        ("shmem", SIZE, fill, Path("/dev/shm/spike")),
                                        ("file", SIZE, fill, self.scratch() / "spike")):
            with watcher.between_ticks():
                base = usage(folder)
                spike(what, size)
            rows = watcher.after_pause().cgroups
            for path in "/outer/inner", "/outer":
                self.assertLess(rows[path]["usage"], base + size / 4, kind)
                self.assert_near(rows[path]["peak"] - base, size, size * 0.1, f"{kind} in {path}")
            self.assertGreaterEqual(rows["/"]["peak"], rows["/outer"]["peak"], kind)
            self.assertLess(watcher.next().cgroups["/outer"]["peak"], base + size / 4, kind)

        with watcher.between_ticks():
            Workload("anon", SIZE * 2, prefix=inside(TOP)).close()
        root = watcher.after_pause().cgroups["/"]
        self.assert_near(root["peak"] - root["usage"], SIZE * 2, SIZE * 0.2, "a spike in the root")

    def test_oom_kill_is_an_event(self):
        prefix = machine.limited_cgroup(self, 16 * MIB)
        program = self.scratch() / "oom-victim"
        program.symlink_to(WORKLOAD)
        traced, untraced = self.watch(), self.watch("--trace", "none")
        elsewhere = subprocess.Popen([MEMACCT, "watch", "--pid", str(os.getpid())], text=True,
                                     stdout=subprocess.PIPE)
        self.addCleanup(elsewhere.kill)
        elsewhere.stdout.readline()
        victim = subprocess.Popen([*prefix, program, "anon", str(SIZE)], stdin=subprocess.DEVNULL,
                                  stdout=subprocess.DEVNULL)
        self.assertEqual(victim.wait(), -signal.SIGKILL)
        for watcher, pid, comm in (traced, victim.pid, "oom-victim"), (untraced, None, None):
            self.assertEqual(watcher.fresh().cgroups["/limited"]["oom_kills"], 1)
            watcher.next()
            kills = [event for tick in watcher.ticks for event in tick.events("oom_kill")]
            self.assertEqual([(kill["pid"], kill["comm"], kill["cgroup"]) for kill in kills],
                             [(pid, comm, "/limited")])
        elsewhere.terminate()
        self.assertNotIn("OOM kill", elsewhere.communicate()[0])

    def test_cgroups_that_live_less_than_a_tick(self):
        outer = make_cgroup(self, "/outer")
        if not ON_V1:
            machine.write(outer / "cgroup.subtree_control", "+memory")
        container = "5a" * 32
        name = f"docker-{container}.scope"
        watcher = self.watch("--cgroup", "/outer")
        with watcher.between_ticks():
            for folder in outer / name, TOP / "elsewhere":
                folder.mkdir()
                Workload("anon", SIZE, prefix=inside(folder)).close()
                folder.rmdir()
        tick = watcher.after_pause()
        self.assertEqual([(event["kind"], event["cgroup"]) for event in tick["events"]],
                         [(kind, f"/outer/{name}") for kind in ("cgroup_created",
                                                                "cgroup_removed")])
        row = tick.cgroups[f"/outer/{name}"]
        self.assertEqual((row["dead"], row["container"]), (True, container))
        self.assert_near(row["peak"], SIZE, SIZE * 0.1, "peak")
        self.assert_near(row["faults"], SIZE // PAGE, SIZE // PAGE * 0.05, "faults")
        self.assertGreater(row["mmaps"], 0)
        later = watcher.next()
        self.assertEqual((list(later.cgroups), later["events"]), (["/outer"], []))
        self.assertEqual(later.cgroups["/outer"]["faults"], row["faults"])

    def test_by_unit_container_or_pod(self):
        pod = "/a.service/pod11111111-2222-3333-4444-555555555555"
        chosen = {"unit": "/a.service", "pod": pod, "container": f"{pod}/{'5a' * 32}"}
        make_cgroup(self, chosen["container"] + "/inner")
        for by, path in chosen.items():
            self.assertEqual(list(self.watch("--by", by, "--trace", "none").next().cgroups), [path])

    def test_the_first_child_of_a_cgroup_is_found(self):
        leaf = make_cgroup(self, "/outer/leaf")
        watcher = self.watch("--cgroup", "/outer")
        (leaf / "child").mkdir()
        self.addCleanup((leaf / "child").rmdir)
        if not ON_V1:  # where it becomes a memory cgroup only later, and without an event
            self.assertNotIn("/outer/leaf/child", watcher.fresh().cgroups)
            machine.write(leaf / "cgroup.subtree_control", "+memory")
        self.assertEqual(watcher.fresh().cgroups["/outer/leaf/child"]["usage"],
                         usage(leaf / "child"))

    def test_a_subtree_is_followed_when_it_comes_back(self):
        folder = make_cgroup(self, "/service")
        watcher = self.watch("--cgroup", "/service", "--trace", "none")
        folder.rmdir()
        self.assertTrue(watcher.until(lambda tick: tick["events"]).cgroups["/service"]["dead"])
        folder.mkdir()
        event, = watcher.until(lambda tick: tick["events"])["events"]
        self.assertEqual((event["kind"], int(event["cgroup_id"])),
                         ("cgroup_created", folder.stat().st_ino))


class Crowds(WatchTest):
    @runs_on("cgroup-v1")
    def test_rename(self):
        folder = make_cgroup(self, "/old")
        watcher = self.watch()
        self.addCleanup(folder.rename(TOP / "new").rename, folder)
        tick = watcher.until(lambda tick: tick["events"])
        self.assertEqual([(row["kind"], row["old_path"], row["cgroup"]) for row in tick["events"]],
                         [("cgroup_renamed", "/old", "/new")])
        self.assertEqual(tick.cgroups["/new"]["id"], watcher.first.cgroups["/old"]["id"])

    @runs_on("6.12", "cgroup-v1", "distribution")
    def test_2000_cgroups(self):
        first = make_cgroup(self, "/many/0")
        watcher = self.watch("--cgroup", "/many", interval="1s")
        with watcher.between_ticks():
            for index in range(1, 2000):
                (first.parent / str(index)).mkdir()
                self.addCleanup((first.parent / str(index)).rmdir)
            self.start("anon", SIZE, prefix=inside(first.parent / "1999"))
        tick = watcher.after_pause()
        watcher.close()
        self.assertEqual(set(tick.cgroups), {"/many", *(f"/many/{n}" for n in range(2000))})
        self.assertEqual(len(tick.events("cgroup_created")), 1999)
        self.assert_near(tick.cgroups["/many/1999"]["usage"], SIZE, SIZE * 0.05, "usage")

    @runs_on("6.12", "distribution")
    def test_a_minute_of_churn_leaves_no_drift(self):
        steady = make_cgroup(self, "/churn/steady")
        watcher = self.watch(interval="500ms")
        maps, jobs = watcher.bpf_objects("map"), 0
        descriptors = len(os.listdir(f"/proc/{watcher.pid}/fd"))
        self.start("traced_pipes", SIZE // 4, prefix=inside(steady))
        with Workload("churn", 16 * PAGE, prefix=inside(steady)):
            end = time.monotonic() + 60
            while time.monotonic() < end:
                for _ in range(5):
                    job = steady.parent / f"job{jobs}"
                    job.mkdir()
                    subprocess.run([*inside(job), WORKLOAD, "quit"], check=True)
                    job.rmdir()
                    jobs += 1
                watcher.fresh()
        watcher.until(lambda tick: tick["census"]["count"])
        before = usage(steady)
        rows = watcher.fresh().cgroups
        self.assertIn(rows["/churn/steady"]["usage"], (before, usage(steady)))
        self.assert_near(rows["/churn"]["pages"], SIZE // 4, SIZE // 4 * 0.1, "live pages")
        self.assertEqual([path for path in rows if "job" in path], [])
        self.assertEqual(watcher.bpf_objects("map"), maps)
        self.assertEqual(len(os.listdir(f"/proc/{watcher.pid}/fd")), descriptors)
        for kind in "cgroup_created", "cgroup_removed":
            self.assertEqual([row["cgroup"] for tick in watcher.ticks for row in tick.events(kind)],
                             [f"/churn/job{index}" for index in range(jobs)])
        faults = [tick.cgroups["/churn"]["faults"] for tick in watcher.ticks]
        self.assertEqual(faults, sorted(faults))


class Processes(WatchTest):
    def test_processes_are_fresh_in_every_tick(self):
        watcher = self.watch("--by", "process")

        def row_of(tick, workload):
            row, = (row for row in tick["processes"] if row["pid"] == workload.pid)
            return row

        held, leaderless = self.start("anon", SIZE), self.start("deadleader", SIZE)
        tick = watcher.fresh()
        for workload in held, leaderless:
            self.assert_near(row_of(tick, workload)["anon"], SIZE, SIZE * 0.05, "anon")
        row = row_of(tick, held)
        self.assertEqual((row["comm"], row["estimated"]), ("workload", True))
        self.assert_near(row["traced"]["pages"], SIZE, SIZE * 0.05, "traced pages")
        brief = self.start("anon", SIZE, wait=True)
        with watcher.between_ticks():
            for workload in held, brief, brief:
                workload.step()
        tick = watcher.after_pause()
        self.assert_near(row_of(tick, held)["growth"], -SIZE, SIZE * 0.05, "growth")
        row = row_of(tick, brief)
        self.assert_near(row["peak"] - row["resident"], SIZE, SIZE * 0.05, "peak")

    @host_only
    def test_one_process_is_followed_until_it_ends(self):
        workload = self.start("anon", SIZE)
        watcher = self.watch("--pid", workload.pid, "--trace", "none")
        row, = watcher.first["processes"]
        self.assertEqual((row["pid"], list(watcher.first.cgroups)), (workload.pid, [row["cgroup"]]))
        self.assert_near(row["anon"], SIZE, SIZE * 0.05, "anon")
        workload.close()
        watcher.until(lambda tick: not tick["processes"])
        self.assertEqual((watcher.output.read(), watcher.process.wait(30)), (b"", 0))


@host_only
class Stream(WatchTest):
    def test_formats(self):
        brief = ("watch", "--count", 3, "--interval", "100ms", "--top", 1)
        rows = list(csv.DictReader(io.StringIO(memacct.output(*brief, "--format", "csv"))))
        self.assertEqual([row["path"] for row in rows], ["/"] * 3)
        self.assertEqual(len({row["time"] for row in rows}), 3)
        self.assertEqual(memacct.output(*brief).count(" PEAK "), 3)
        path = self.scratch() / "ticks"
        memacct.output(*brief, "--format", "json", "--trace", "faults", "-o", path)
        ticks = [json.loads(line) for line in path.read_text().splitlines()]
        self.assertEqual([tick["schema"] for tick in ticks], [1] * 3)
        self.assertEqual([ticks[2]["cgroups"][0][key] for key in ("peak", "mmaps")], [None, None])

    def test_the_root_is_never_below_a_child(self):
        self.start("traced_pipes", SIZE)
        rows = self.watch().first.cgroups
        children = [row["usage"] for path, row in rows.items() if path.rfind("/") == 0 and path[1:]]
        self.assertGreaterEqual(rows["/"]["usage"], sum(children))

    def test_refusals(self):
        for status, cause, *arguments in ((2, b"less than 100ms", "--interval", "99ms"),
                                          (2, b"by process", "--by", "user"),
                                          (2, b"no column", "--sort", "resident"),
                                          (2, b"needs --format csv", "--table", "events"),
                                          (1, b"no cgroup /absent", "--cgroup", "/absent"),
                                          (1, b"no process has pid", "--pid", 1 << 23),
                                          (1, b"No space left", "-o", "/dev/full")):
            done = memacct.run("watch", "--count", 1, *arguments)
            self.assertEqual(done.returncode, status, arguments)
            self.assertIn(cause, done.stderr)

    def test_signals_a_closed_pipe_and_the_duration_end_it_cleanly(self):
        for end in (lambda watcher: watcher.process.send_signal(signal.SIGINT),
                    lambda watcher: watcher.process.terminate(),
                    lambda watcher: watcher.output.close()):
            watcher = self.watch(interval="1h")
            end(watcher)
            self.assertEqual(watcher.process.wait(30), 0)
        self.assertEqual(self.watch("--duration", "200ms", interval="1h").process.wait(30), 0)

    def test_a_stalled_reader_costs_ticks_and_no_memory(self):
        watcher = self.watch("--by", "process", interval="100ms")
        watcher.until(lambda tick: tick["census"]["count"])
        time.sleep(1.5)
        before = kernel.status(watcher.pid)["RssAnon"]
        time.sleep(2)
        self.assertLessEqual(kernel.status(watcher.pid)["RssAnon"], before + 64 * 1024)
        self.assertGreaterEqual(watcher.fresh()["dropped_ticks"], 15)
        time.sleep(1.5)
        watcher.process.terminate()
        self.assertEqual(watcher.process.wait(30), 0)
        left = watcher.output.read().decode()
        self.assertTrue(left.endswith("\n"))
        self.assertEqual({json.loads(line)["schema"] for line in left.splitlines()}, {1})

    def test_a_signal_ends_it_on_a_stopped_terminal(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        with subprocess.Popen([MEMACCT, "watch", "--interval", "100ms"], stdout=terminal) as watch:
            try:
                os.read(master, 1)
                termios.tcflow(terminal, termios.TCOOFF)
                time.sleep(0.5)
                watch.terminate()
                self.assertEqual(watch.wait(30), 0)
            finally:
                watch.kill()
        self.assertTrue(os.get_blocking(terminal))

    def test_nothing_stays_loaded_after_kill_9(self):
        watcher = self.watch("--by", "process")
        objects = [(kind, number) for kind in ("map", "prog")
                   for number in watcher.bpf_objects(kind)]
        self.assertGreater(len(objects), 10)
        self.assertTrue(all(is_loaded(*each) for each in objects))
        watcher.close()
        kernel.wait_until(lambda: not any(is_loaded(*each) for each in objects), "the unloading")
