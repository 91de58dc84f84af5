"""Choosing and summing processes, their command lines, and tables on a terminal."""

import csv
import io
import json
import os
import re
import shlex
import subprocess

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.places import host_only
from tests.paths import MEMACCT, WORKLOAD

STRANGER = 61234
AS_STRANGER = ["setpriv", f"--reuid={STRANGER}"]


def pids(report):
    return sorted(row["pid"] for row in report["processes"])


def on_terminal(columns, *arguments):
    command = f"stty cols {columns}; {shlex.join(map(str, [MEMACCT, *arguments]))}"
    return subprocess.run(["script", "-qec", command, "/dev/null"], check=True, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          env={**os.environ, "NO_COLOR": "1", "LC_ALL": "C.UTF-8"}).stdout


@host_only
class Filters(LiveTest):
    def test_by_pids_name_and_user(self):
        one = self.start("named", MIB, "fifteen-bytes-x")
        two = self.start("named", MIB, "fifteen,too")
        other = self.start("memfd", 8 * MIB, "theirs", prefix=AS_STRANGER)
        saved = self.scratch() / "saved.json"
        saved.write_text(json.dumps(memacct.report()))
        for options, expected in (
                (["--pid", f"{one.pid},{other.pid}"], [one, other]),
                (["--pid", f"{one.pid} {two.pid}"], [one, two]),
                (["--comm", "fifteen-bytes-x-and-more"], [one]),
                (["--comm", "fifteen,too"], [two]),
                (["--comm", "none,fifteen*"], [one, two]),
                (["--user", STRANGER], [other]),
                (["--user", "root", "--pid", f"{one.pid},{other.pid}"], [one])):
            expected = sorted(each.pid for each in expected)
            with self.subTest(options):
                self.assertEqual(pids(memacct.report(*options)), expected)
                self.assertEqual(pids(memacct.report("--from", saved, *options)), expected)
                self.assertEqual(pids(memacct.report("diff", saved, saved, *options)), expected)
                self.assertEqual(pids(memacct.report("watch", "--count", 1, "--trace", "none",
                                                     *options)), expected)
        self.assertIn("memfd:theirs", memacct.output("why", "--user", STRANGER))
        self.assertNotIn("memfd:theirs", memacct.output("why", "--comm", "fifteen*"))

    def test_a_filter_that_finds_nobody_fails(self):
        for options, message in ((["--comm", "no-such-name"], "no process passes --comm"),
                                 (["--user", "no-such-user"], "has no user no-such-user")):
            done = memacct.run(*options)
            self.assertEqual((done.returncode, done.stdout), (1, b""))
            self.assertIn(message, done.stderr.decode())

    def test_sums_by_program_and_by_tree(self):
        family = self.start("cow", 32 * MIB)
        self.start("anon", 16 * MIB)
        by_program = {row["name"]: row for row in memacct.report("--by", "exe")["groups"]}
        self.assertEqual(by_program[os.path.realpath(WORKLOAD)]["processes"], len(family.pids) + 1)
        tree, = memacct.report("--by", "tree", "--pid", family.pid)["groups"]
        self.assertEqual((tree["name"], tree["processes"]),
                         (f"workload ({family.pid})", len(family.pids)))
        self.assert_near(tree["weighted"], 32 * MIB, 2 * MIB, "the family")
        report = memacct.report("--by", "tree")
        self.assertEqual(sum(row["processes"] for row in report["groups"]),
                         len(report["processes"]))

    def test_command_lines_only_when_asked_for(self):
        job = self.start("anon", MIB, "--password=\x1b hunter2", "x" * 5000)
        chosen = ("--pid", job.pid)
        line = memacct.report("--cmdline", *chosen).process(job.pid)["cmdline"]
        start = f"{WORKLOAD} anon {MIB} --password=\x1b hunter2 "
        self.assertEqual(line, start.ljust(4096, "x") + "...")
        recording = self.scratch() / "saved.json"
        memacct.output("--cmdline", *chosen, "--format", "json", "-o", recording)
        for command in ([], ["--format", "csv"], ["--format", "html"], ["-v"], ["why"],
                        ["why", "--format", "json"], ["--from", recording], ["--source", "proc"],
                        ["watch", "--count", 1, "--trace", "none", "--format", "csv"],
                        ["wss", "--duration", "1ms"],
                        ["wss", "--duration", "1ms", "--format", "json"]):
            with self.subTest(command):
                shown = memacct.output(*command, *chosen, "--cmdline")
                self.assertIn("hunter2", shown)
                self.assertNotIn("\x1b", shown)
                self.assertNotRegex(memacct.output(*command, *chosen), "hunter2|cmdline")

    def test_no_other_command_line_is_read(self):
        job, log = self.start("anon", MIB), self.scratch() / "calls"
        for options, expected in (([], []), (["--cmdline"], [str(job.pid)])):
            memacct.output("--pid", job.pid, *options,
                           prefix=["strace", "-f", "-e", "trace=openat", "-o", str(log)])
            self.assertEqual(re.findall(r"/proc/(\d+)/(?:cmdline|environ)", log.read_text()),
                             expected)

    def test_tables_fit_the_terminal_and_are_whole_in_a_pipe(self):
        name = "start-" + "広い" * 30 + "-end"
        job = self.start("memfd", 8 * MIB, name)
        for columns in (60, 80, 132):
            for command in ([], ["why"], ["--by", "cgroup"], ["--sort", "virtual"]):
                lines = on_terminal(columns, *command, "--pid", job.pid).splitlines()
                widths = [len(line) + len(re.findall("[広い]", line)) for line in lines]
                self.assertLessEqual(max(widths), columns, "\n".join(lines))
        narrow = on_terminal(60, "--sort", "virtual", "--pid", job.pid)
        self.assertRegex(narrow, r"VIRTUAL[^\n]*COMM")
        self.assertRegex(narrow, rf"memfd:start-.*….*\({job.pid}\)")
        rows = csv.DictReader(io.StringIO(
            memacct.output("--format", "csv", "--table", "holdings", "--pid", job.pid)))
        self.assertIn("memfd:" + name, [row["name"] for row in rows])
        self.assertIn(name, memacct.output("--pid", job.pid, prefix=["env", "LC_ALL=C.UTF-8"]))
