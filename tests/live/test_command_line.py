"""Options, output files and exit statuses of the real program."""

import csv
import io
import json
import os
import re
import signal
import subprocess

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.places import host_only
from tests.paths import MEMACCT

NO_PID = 1 << 23  # above the largest pid_max


def table(*arguments):
    return list(csv.DictReader(io.StringIO(memacct.output("--format", "csv", *arguments))))


@host_only
class Usage(LiveTest):
    def test_help_and_version(self):
        self.assertRegex(memacct.output("--version"), r"^memacct \d+\.\d+\.\d+\n$")
        self.assertIn("Examples:", memacct.output("report", "--help"))

    def test_wrong_usage_names_the_cause(self):
        for arguments, cause in (("reprot", "unknown command 'reprot'"),
                                 ("--sort rss", "no column 'rss'; choose from pid"),
                                 ("--by user --sort pid", "groups have no column 'pid'"),
                                 ("--sort faults", "needs tracing"),
                                 ("--sort faults --duration 1s --trace none", "drop --trace none"),
                                 ("--trace slab", "add --duration"),
                                 ("--table lines", "needs --format csv"),
                                 ("--format csv --table groups", "needs --by"),
                                 ("--format csv --table lines --top 3", "do not apply to lines")):
            done = memacct.run(*arguments.split())
            self.assertEqual((done.returncode, done.stdout), (2, b""), arguments)
            self.assertIn(cause, done.stderr.decode())
            self.assertIn("--help", done.stderr.decode())

    def test_a_slip_gets_a_hint(self):
        for arguments, hint in (("wacth", "did you mean watch?"),
                                ("help", "did you mean --help?"),
                                ("812", "did you mean --pid 812?"),
                                ("--json", "did you mean --format json?"),
                                ("--fromat json", "did you mean --format?"),
                                ("--format jsno", "did you mean json?"),
                                ("--sort wieghted", "did you mean weighted?"),
                                ("-p 812", "did you mean --pid?"),
                                ("--t", "the start of terse, top, table, trace"),
                                ("--bytes=1", "--bytes takes no value"),
                                ("--by", "requires an argument: process, comm, user, cgroup"),
                                ("-v files", "the command comes first"),
                                ("--db a.db", "it is an option of record"),
                                ("why pipes", "did you mean kernel.pipes?"),
                                ("why 812", "did you mean --pid 812?"),
                                ("--sort pss", "did you mean weighted?"),
                                ("record a.db", "did you mean --db a.db?"),
                                ("record /", "did you mean --dir /?"),
                                ("files /", "unexpected argument '/'\n"),
                                ("watch 5", "did you mean --interval 5"),
                                ("history --from a.db", "write memacct history FILE"),
                                ("leaks sleep --now", "put -- before a command"),
                                ("diff - -", "only once")):
            done = memacct.run(*arguments.split())
            self.assertEqual((done.returncode, done.stdout), (2, b""), arguments)
            self.assertIn(hint, done.stderr.decode())

    def test_every_command_refuses_a_wrong_option_and_points_to_its_help(self):
        for command in memacct.commands():
            done = memacct.run(command, "--no-such-option")
            self.assertEqual((done.returncode, done.stdout), (2, b""), command)
            self.assertRegex(done.stderr.decode(), rf"'--no-such-option'.*\n.*{command} --help"
                             if command != "report" else r"'--no-such-option'.*\n.* --help")

    def test_every_help_fits_a_terminal_and_has_examples_that_parse(self):
        for command in memacct.commands():
            text = memacct.output(command, "--help")
            self.assertLessEqual(max(map(len, text.splitlines())), 80, command)
            section = text.partition("Examples:")[2]
            examples = re.findall(r"^  memacct\b(.*?)(?:  |$)", section, re.M)
            self.assertTrue(examples, command)
            for example in examples:
                # The options are read in full before --version is obeyed.
                memacct.output(*example.partition(" -- ")[0].split(), "--version")


@host_only
class Output(LiveTest):
    def test_missing_pid_fails_and_spares_the_file(self):
        path = self.scratch() / "report"
        self.assertEqual(memacct.output("-o", path), "")
        before = path.read_text()
        self.assertIn("unaccounted", before)
        done = memacct.run("--pid", NO_PID, "-o", path)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"no process has pid {NO_PID}", done.stderr.decode())
        self.assertEqual(path.read_text(), before)
        self.assertEqual(list(path.parent.iterdir()), [path])

    def test_text_in_a_file_named_for_another_format_is_pointed_out(self):
        path = self.scratch() / "a.json"
        self.assertIn(b"add --format json", memacct.run("doctor", "-o", path).stderr)
        self.assertEqual(memacct.run("doctor", "-o", path, "--format", "text").stderr, b"")

    def test_a_full_disk_fails_every_command_and_a_closed_pipe_none(self):
        saved = self.scratch() / "report.json"
        memacct.output("--format", "json", "-o", saved)
        brief = ("--duration", "100ms", "--pid", str(os.getpid()))
        runs = (["--help"], ["--version"], ["report"], ["why"], ["files"], ["allocators"],
                ["doctor"], ["watch", "--count", "1", "--trace", "none"], ["history", saved],
                ["diff", saved, saved], ["wss", *brief], ["leaks", *brief, "--kind", "percpu"])
        self.assertEqual(set(memacct.commands()) - {run[0] for run in runs}, {"top", "record"})
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
            for arguments in runs:
                closed, failed = (subprocess.run([MEMACCT, *arguments], stdout=out, text=True,
                                                 stderr=subprocess.PIPE) for out in (pipe, full))
                self.assertEqual((closed.returncode, failed.returncode), (0, 1), arguments)
                self.assertNotIn("cannot", closed.stderr)
                self.assertIn("cannot write standard output: No space", failed.stderr)

    def test_a_dash_reads_standard_input_and_no_input_is_overwritten(self):
        saved = self.scratch() / "report.json"
        memacct.output("--format", "json", "-o", saved)
        before = saved.read_text()
        for arguments in ["--from"], ["why", "--from"], ["history"], ["diff", saved]:
            piped = subprocess.run([MEMACCT, *arguments, "-", "--format", "json"], input=before,
                                   text=True, capture_output=True, check=True)
            self.assertEqual(piped.stdout, memacct.output(*arguments, saved, "--format", "json"))
            self.assertEqual(memacct.run(*arguments, saved, "-o", saved).returncode, 2)
        self.assertEqual(saved.read_text(), before)

    def test_an_unknown_cgroup_fails_only_where_nothing_is_left_to_show(self):
        for status, commands in (0, "report why files"), (1, "watch wss leaks"):
            for command in commands.split():
                done = memacct.run(command, "--cgroup", "/absent")
                self.assertEqual(done.returncode, status, command)
                self.assertIn(b"there is no cgroup /absent", done.stderr)

    def test_options_choose_the_csv_table(self):
        pid = str(os.getpid())
        self.assertEqual([row["pid"] for row in table("--pid", pid)], [pid])
        self.assertEqual([row["name"] for row in table("--pid", pid, "--by", "user")], ["root"])
        self.assertIn("stack", [row["type"] for row in table("--pid", pid, "-v")])
        self.assertIn("kernel.slab", [row["line"] for row in table("--table", "lines")])
        self.assert_totals_add_up({row["total"]: int(row["bytes"])
                                   for row in table("--table", "totals")})

    def test_ctrl_c_ends_the_trace_and_still_reports(self):
        with subprocess.Popen([MEMACCT, "--duration", "1h", "--format", "json"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
            try:
                self.assertIn("tracing", run.stderr.readline())
                run.send_signal(signal.SIGINT)
                document, _ = run.communicate(timeout=memacct.TIME_LIMIT_SECONDS)
            finally:
                run.kill()
        self.assertEqual(run.returncode, 0)
        self.assertIsNotNone(json.loads(document)["trace"])
