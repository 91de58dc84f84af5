"""memacct's own memory on machines that have very many of something."""

import json

from tests.live import kernel, machine, memacct
from tests.live.case import LiveTest
from tests.live.kernel import MIB, PAGE
from tests.live.memacct import Report
from tests.live.places import host_only, runs_on

LARGE = 32 * MIB


def limit_with_room(room):
    """The program itself, 4 bytes for each page, and `room` for the tables."""
    return 12 * MIB + sum(zone.present for zone in kernel.zones()) // 1000 + room


class BudgetTest(LiveTest):
    def measured(self, *arguments, prefix=()):
        """The file that a run wrote, and the peak of its RSS as the kernel counted it."""
        folder = self.scratch()
        memacct.output(*arguments, "-o", folder / "out",
                       prefix=[*prefix, "/usr/bin/time", "-f", "%M", "-o", str(folder / "peak")])
        return folder / "out", int((folder / "peak").read_text()) * 1024

    def within(self, limit, *arguments):
        path, peak = self.measured(*arguments, "--max-memory", limit)
        self.assertLessEqual(peak, limit, arguments)
        return path

    def json_within(self, limit, *arguments):
        return Report(json.loads(self.within(limit, *arguments, "--format", "json").read_bytes()))

    def assert_says(self, document, words):
        self.assertRegex("\n".join(document["blind_spots"]), f"--max-memory is too low .*{words}")


@runs_on("small")
class Sums(BudgetTest):
    """In a guest, as the files that a host has cached take an unknown part of the budget."""

    def test_past_the_budget_the_largest_stays_and_the_rest_is_summed(self):
        count = 8000
        for kind, line in (("memfds", "cache.shmem"), ("pipes", "kernel.pipes"),
                           ("sockets", "kernel.network")):
            with self.subTest(kind), self.start("inherited", kind, count, 3, LARGE) as workload:
                report = self.json_within(limit_with_room(10 * MIB))
                self.assert_adds_up(report)
                self.assert_says(report, "to list all holdings")
                held = [row for row in report["holdings"] if row["pids"] == sorted(workload.pids)]
                self.assertIn(("memfd:large", LARGE), [(row["name"], row["bytes"]) for row in held])
                small = [row for row in held
                         if row["line"] == line and row["name"] != "memfd:large"]
                self.assertIn("rest", [row["kind"] for row in small])
                self.assertEqual(sum(row["bytes"] for row in small), count * PAGE)


@host_only
class Budget(BudgetTest):
    def test_files_that_workers_share_fit_in_every_output(self):
        self.start("inherited", "memfds", 5000, 300, LARGE)
        for command in (["report"], ["-v"], ["--format", "json"], ["--format", "html"],
                        ["--format", "csv", "--table", "holdings"], ["--format", "prometheus"],
                        ["why"], ["why", "-v"], ["why", "--format", "json"], ["files", "-v"]):
            with self.subTest(command):
                self.within(limit_with_room(24 * MIB), *command)

    def test_with_room_every_shared_file_has_all_its_holders(self):
        workload = self.start("inherited", "memfds", 500, 40, LARGE)
        rows = [row for row in self.report()["holdings"]
                if row["kind"] == "memfd" and workload.pid in row["pids"]]
        self.assertEqual(len(rows), 501)
        for row in rows:
            self.assertEqual(row["pids"], sorted(workload.pids))
            self.assertEqual(len({reference["fd"] for reference in row["references"]}), 1)
        self.assertEqual(rows[0]["references"][-1]["fd"], workload.notes["fd"][0])

    def test_many_small_cached_files(self):
        folder = self.scratch()
        for number in range(51200):
            (folder / f"{number:0>100}").write_bytes(b"x")
        (folder / "large").write_bytes(bytes(LARGE))
        limit = limit_with_room(24 * MIB)
        self.within(limit, "-v")
        self.within(limit, "why", "-v")
        most = kernel.cached_bytes(folder / "large")
        listing = self.json_within(limit, "files")
        least = kernel.cached_bytes(folder / "large")  # a host may evict clean pages at any time
        # Which table fills first depends on how many other files the machine has cached.
        self.assert_says(listing, "(to list all holdings, files|to tell all cached files apart)")
        sizes = {row["path"]: row["cached"] for row in listing["files"]}
        self.assertTrue(most >= sizes[str(folder / "large")] >= least, (most, least))
        listed = sum(size for path, size in sizes.items() if path.startswith(str(folder)))
        rest = sum(row["cached"] for row in listing["files"] if row["kind"] == "rest")
        self.assertGreaterEqual(listed + rest, LARGE + 51200 * PAGE)

    def test_many_mappings_still_add_up_to_their_process(self):
        workload = self.start("mapping_workers", 20000, 15)
        limit = limit_with_room(16 * MIB)
        self.within(limit, "-v")
        self.within(limit, "why")
        report = self.json_within(limit, "-v")
        self.assert_says(report, "to list all mappings")
        for pid in workload.pids:
            process = report.process(pid)
            self.assertEqual(sum(row["weighted"] for row in process["mappings"]),
                             process["weighted"])
            self.assertGreaterEqual(process["weighted"], 20000 * PAGE // 16)

    def test_many_processes_leave_the_largest_with_its_right_size(self):
        large = self.start("anon", LARGE)
        unseen = self.report()["lines"]["process.unseen"]
        crowd = self.start("inherited", "memfds", 0, 3000, 0)
        limit = limit_with_room(5 * MIB)
        report = self.json_within(limit)
        self.assert_adds_up(report)
        self.assert_says(report, "to list all processes")
        self.assertTrue(report["partial"])
        self.assert_near(report.process(large.pid)["weighted"], LARGE, MIB, "weighted")
        self.assertLess(report["lines"]["process.unseen"] - unseen, 3000 * PAGE)
        unlisted = set(crowd.pids) - {row["pid"] for row in report["processes"]}
        self.json_within(limit, "--pid", min(unlisted)).process(min(unlisted))

    def test_without_weighted_sizes_why_gives_a_process_its_rss(self):
        large = self.start("anon", LARGE)
        tree = memacct.report("why", "--pid", large.pid, "--max-memory", "8M")["tree"]
        self.assert_near(tree["bytes"], LARGE, 2 * MIB, "its RSS")
        self.assertTrue(tree["estimated"])

    def test_without_weighted_sizes_processes_are_ranked_by_resident(self):
        small, large = self.start("anon", LARGE), self.start("anon", 2 * LARGE)
        report = self.report("--max-memory", "1M")
        for workload in small, large:
            self.assertIsNone(report.process(workload.pid)["weighted"])
            self.assert_near(report.process(workload.pid)["resident"],
                             kernel.status(workload.pid)["VmRSS"], MIB, "resident")
        sizes = [row["resident"] for row in report["processes"]]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertRegex(memacct.output("--max-memory", "1M", "--pid", large.pid),
                         rf"PID +RESIDENT .*\n *{large.pid} +6[45]\.\d ?M")

    def test_record_logs_once_what_it_dropped(self):
        done = memacct.run("record", "--dir", self.scratch(), "--count", 3, "--interval", "1s",
                           "--max-memory", "1M")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(done.stderr.count(b"ranked by resident size"), 1, done.stderr)

    def test_what_it_writes_it_reads_in_six_times_the_size(self):
        with self.start("inherited", "memfds", 3000, 200, LARGE), \
                self.start("mapping_workers", 60000, 0):
            saved, _ = self.measured("-v", "--format", "json")
        again, peak = self.measured("--from", saved, "-v", "--format", "json")
        self.assertEqual(again.read_bytes(), saved.read_bytes())
        self.assertLessEqual(peak, 6 * saved.stat().st_size)

    def test_too_few_file_descriptors_are_named_as_the_cause(self):
        statuses = set()
        for limit in range(4, 24):
            done = memacct.run(prefix=["prlimit", f"--nofile={limit}"])
            statuses.add(done.returncode)
            if done.returncode:
                self.assertRegex(done.stderr.decode(), rf"limit of {limit} open files.*ulimit -n")
        self.assertEqual(statuses, {0, 1})


class Squeezed(BudgetTest):
    @runs_on("small")
    def test_55_mib_available_and_files_that_workers_share(self):
        self.start("inherited", "memfds", 5000, 300, PAGE)
        squeeze = self.start("squeeze", 55 * MIB)
        available, kills = kernel.meminfo()["MemAvailable"], kernel.vmstat("oom_kill")
        self.assert_near(available, 53 * MIB, 6 * MIB, "MemAvailable")
        for command in "report", "why":
            path, peak = self.measured(command)
            self.assertIn(str(squeeze.pid), path.read_text())
            self.assertLessEqual(peak, available // 2, command)
        self.assertEqual(kernel.vmstat("oom_kill"), kills)
        self.assertIsNone(squeeze.process.poll())

    @runs_on("small")
    def test_half_of_the_headroom_of_its_own_cgroup(self):
        self.start("inherited", "memfds", 5000, 300, PAGE)
        prefix = machine.limited_cgroup(self, 64 * MIB)
        for command in ["-v"], ["why", "-v"]:
            self.assertLessEqual(self.measured(*command, prefix=prefix)[1], 32 * MIB, command)

    @runs_on("small")
    def test_many_cgroups_leave_the_largest(self):
        prefix = machine.limited_cgroup(self, 4 * LARGE)
        for number in range(600):
            machine.add_cgroup(self, f"idle-{number}")
        self.start("anon", LARGE, prefix=prefix)
        report = self.json_within(limit_with_room(5 * MIB))
        self.assert_says(report, "to list all cgroups")
        self.assertIn("/limited", [row["path"] for row in report["cgroups"]])
