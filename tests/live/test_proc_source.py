"""--source proc: what /proc can tell, against known workloads, and nothing that it cannot."""

import csv
import io
import json
import os
import sqlite3

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import AS_NOBODY, MIB
from tests.live.places import EVERYWHERE, guest_only, host_only, runs_on
from tests.live.test_refusals import with_mount
from tests.live.test_top import InTerminal
from tests.live.watcher import Watcher

PROC = ("--source", "proc")
OWN = 2 * MIB


class ProcTest(LiveTest):
    def proc_report(self, *arguments, prefix=()):
        kernel.settle()
        report = memacct.report(*PROC, *arguments, prefix=prefix)
        self.assertEqual(report["source"], "proc")
        self.assert_totals_add_up(report["totals"])
        return report


@runs_on(*EVERYWHERE, "lockdown", "arm64-16k")
class AnyKernel(ProcTest):
    def test_known_memory_is_on_its_line(self):
        before = self.proc_report()
        private, memfd = self.start("anon", SIZE), self.start("memfd", SIZE, "unmapped")
        after = self.proc_report()
        self.assert_adds_up(after)
        self.assertEqual(after["page_size"], os.sysconf("SC_PAGESIZE"))
        self.assert_near(after.process(private.pid)["weighted"], SIZE, OWN, "weighted")
        for line in "process.anon", "cache.shmem":
            self.assert_near(after.lines(line) - before.lines(line), SIZE, SIZE / 10, line)
        (row,) = after.holdings("memfd", memfd.pid)
        self.assertEqual((row["name"], row["bytes"], row["estimated"]),
                         ("memfd:unmapped", SIZE, True))

    def test_zones_are_in_this_kernels_pages(self):
        rows = memacct.report("allocators", *PROC)["allocators"]
        self.assertEqual(sum(row["committed"] for row in rows if row["kind"] == "zone"),
                         sum(zone.present for zone in kernel.zones()))


@runs_on("lockdown", "arm64-16k")
class Fallback(ProcTest):
    def test_auto_falls_back_and_says_so(self):
        done = memacct.run("--source", "auto", "--format", "json")
        self.assertEqual((done.returncode, json.loads(done.stdout)["source"]), (0, "proc"))
        self.assertIn(b"falling back on --source proc", done.stderr)


class Figures(ProcTest):
    def test_what_no_counter_shows_is_unknown_and_in_the_remainder(self):
        before = self.proc_report()
        self.start("pipes", SIZE)
        after = self.proc_report()
        self.assertIsNone(after["lines"]["kernel.pipes"])
        self.assertIsNone(after["lines"]["unaccounted.untyped"])
        grown = [report["lines"]["unaccounted.remainder"] - report["totals"]["over_accounted"]
                 for report in (before, after)]
        self.assert_near(grown[1] - grown[0], SIZE, SIZE / 10, "growth of the remainder")

    def test_processes_that_mislead(self):
        cow, leaderless = self.start("cow", SIZE), self.start("deadleader", SIZE)
        shared = self.start("shared", SIZE)
        report = self.proc_report("-v")
        for pid in cow.pids:
            self.assert_near(report.process(pid)["weighted"], SIZE // 4, OWN, "weighted")
        self.assert_near(report.process(leaderless.pid)["unique"], SIZE, OWN, "unique")
        self.assertEqual(report.mapping(shared.pid, shared.address)["type"], "shmem")
        self.assertGreaterEqual(report.lines("process.shmem"), SIZE - OWN)
        self.assertIn("process.shmem", report["estimated_lines"])

    @guest_only
    def test_hugetlb_and_a_full_tmpfs(self):
        machine.reserve_hugetlb(self, SIZE)
        folder = self.scratch()
        machine.command("mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", folder)
        self.addCleanup(machine.command, "umount", folder)
        (folder / "full").write_bytes(bytes(4 * MIB))
        report = self.proc_report()
        self.assertEqual(report.lines("kernel.hugetlb_pool"), SIZE)
        self.assertIn(f"{folder} (tmpfs) is full", report["verdict"]["text"])


@host_only
class Unprivileged(ProcTest):
    def test_an_ordinary_user_sees_the_rss_of_others_and_the_pss_of_its_own(self):
        other, own = self.start("anon", 4 * SIZE), self.start("anon", SIZE, prefix=AS_NOBODY)
        report = self.proc_report(prefix=AS_NOBODY)
        self.assertIsNone(report.process(other.pid)["weighted"])
        self.assert_near(report.process(other.pid)["resident"], 4 * SIZE, OWN, "resident")
        self.assert_near(report.process(own.pid)["weighted"], SIZE, OWN, "weighted")
        order = [row["pid"] for row in report["processes"]]
        self.assertLess(order.index(other.pid), order.index(own.pid))
        self.assertRegex(" ".join(report["blind_spots"]), r"--source bpf.*root would see")

    def test_why_marks_what_it_only_estimates(self):
        other = self.start("anon", SIZE)
        root = memacct.report("why", *PROC, "--pid", other.pid, prefix=AS_NOBODY)["tree"]
        self.assert_near(root["bytes"], SIZE, OWN, "another user's process")
        self.assertTrue(root["estimated"])
        self.assertTrue(memacct.report("why", "cache.file", *PROC)["tree"]["estimated"])

    def test_removed_cgroups_are_unknown_and_not_none(self):
        self.assertNotIn("memacct_dead_cgroups", memacct.output(*PROC, "--format", "prometheus"))

    def test_the_default_stays_bpf_and_offers_proc(self):
        done = memacct.run(prefix=AS_NOBODY)
        self.assertEqual((done.returncode, done.stdout), (3, b""))
        self.assertIn(b"--source proc", done.stderr)
        self.assertEqual(memacct.report("--source", "auto")["source"], "bpf")
        self.assertEqual(memacct.report("--source", "auto", prefix=AS_NOBODY)["source"], "proc")

    def test_an_unprivileged_container(self):
        report = self.proc_report(prefix=["unshare", "--map-root-user", "--pid", "--fork",
                                          "--mount-proc"])
        self.assertEqual([row["comm"] for row in report["processes"]], ["memacct"])
        self.assertIn("processes are hidden", " ".join(report["blind_spots"]))

    def test_a_meminfo_that_is_made_up_for_a_container(self):
        path = self.scratch() / "meminfo"
        path.write_text("MemTotal: 524288 kB\nMemFree: 262144 kB\nAnonPages: 131072 kB\n")
        report = memacct.report(*PROC, prefix=with_mount("--bind", path, "/proc/meminfo"))
        self.assertEqual(report["totals"]["physical"], 512 * MIB)
        self.assertEqual(sum(size or 0 for size in report["lines"].values()), 512 * MIB)
        self.assertIsNone(report["lines"]["kernel.boot"])
        self.assertIsNone(report["totals"]["cache"])

    def test_what_needs_a_census_or_a_tracer_is_refused(self):
        for words in (["files"], ["wss", "--pid", 1], ["leaks"], ["--duration", "1s"],
                      ["watch", "--trace", "faults"], ["--from", "x.json"]):
            with self.subTest(words):
                done = memacct.run(*words, *PROC)
                self.assertEqual(done.returncode, 2)
                self.assertIn(b"--source", done.stderr)


@host_only
class Commands(ProcTest, InTerminal):
    def test_unknown_lines_stay_unknown_in_every_format(self):
        rows = csv.DictReader(io.StringIO(memacct.output(*PROC, "--format", "csv", "--table",
                                                         "lines")))
        self.assertEqual({row["line"]: row["bytes"] for row in rows}["kernel.pipes"], "")
        self.assertNotIn("kernel.pipes", memacct.output(*PROC, "--format", "prometheus"))
        for words in ["--format", "html"], [], ["why"]:
            self.assertNotRegex(memacct.output(*words, *PROC), r"92233|EiB")

    def test_stored_reports_keep_their_source_and_are_never_mixed_silently(self):
        folder = self.scratch()
        for source in "proc", "bpf":
            memacct.output("record", "--source", source, "--count", 1, "--db", folder / "db")
        memacct.output("--from", folder / "db@1", "--format", "json", "-o", folder / "1.json")
        report = memacct.report("--from", folder / "1.json")
        self.assertEqual((report["source"], report["lines"]["kernel.pipes"]), ("proc", None))
        with sqlite3.connect(folder / "db") as database:
            self.assertEqual(database.execute(
                "SELECT source, bytes IS NULL FROM snapshots JOIN lines USING (snapshot) "
                "WHERE line = 'kernel.pipes' ORDER BY snapshot").fetchall(),
                [("proc", 1), ("bpf", 0)])
        for form in "text", "json", "csv", "html":
            for words, said in ((["diff", folder / "db@1", folder / "db"], rb"source is proc"),
                                (["history", folder / "db"],
                                 rb'several\s+sources|"source": ?"proc"')):
                with self.subTest(words[0], form=form):
                    done = memacct.run(*words, "--format", form)
                    self.assertRegex(done.stdout + done.stderr, said)
                    self.assertNotRegex(done.stdout, rb"92233|EiB")

    def test_watch_follows_a_process(self):
        workload = self.start("anon", SIZE, wait=True)
        with Watcher(*PROC, "--pid", workload.pid) as watcher:
            workload.step()
            tick = watcher.fresh()
        self.assertEqual((tick["source"], tick["trace"]), ("proc", None))
        self.assert_near(tick["processes"][0]["anon"], SIZE, OWN, "anon")

    def test_top_as_an_ordinary_user(self):
        workload = self.start("anon", SIZE)
        self.launch(*PROC, prefix=" ".join(AS_NOBODY))
        self.see("unaccounted")
        self.keys("2")
        self.see(rf"^PROCESS.*\nworkload +{workload.pid} .*~25\dM")
