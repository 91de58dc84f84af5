"""Options, output files and exit statuses of the real program."""

import csv
import io
import json
import os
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
                                 ("--trace slab", "add --duration"),
                                 ("--table lines", "needs --format csv"),
                                 ("--format csv --table groups", "needs --by"),
                                 ("--format csv --table lines --top 3", "do not apply to lines")):
            done = memacct.run(*arguments.split())
            self.assertEqual((done.returncode, done.stdout), (2, b""), arguments)
            self.assertIn(cause, done.stderr.decode())
            self.assertIn("--help", done.stderr.decode())

    def test_full_disk_fails_and_closed_pipe_does_not(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe, open("/dev/full", "wb") as full:
            closed, failed = (subprocess.run([MEMACCT, "--help"], stdout=out,
                                             stderr=subprocess.PIPE) for out in (pipe, full))
        self.assertEqual((closed.returncode, closed.stderr), (0, b""))
        self.assertEqual(failed.returncode, 1)
        self.assertIn(b"cannot write standard output", failed.stderr)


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
