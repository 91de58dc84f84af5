"""The window, the command and the formats of `memacct leaks`."""

import gzip
import json
import os
import pty
import re
import signal
import subprocess
import sys
from xml.etree import ElementTree

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.places import host_only
from tests.paths import MEMACCT

PROFILE_PROTO = "/usr/share/gocode/src/github.com/google/pprof/proto"
HELD = 32 * MIB
GROWER = """
import os, time
while True:
    for _ in range(16):
        os.write(os.pipe()[1], bytes(65536))
    time.sleep(0.1)
"""


def pipe_bytes(stacks):
    return sum(size for stack, size in stacks if any("pipe_write" in name for name in stack))


@host_only
class LeaksCommand(LiveTest):
    def tracing(self, *arguments):
        """A run that has said that it is tracing."""
        run = subprocess.Popen([MEMACCT, "leaks", *map(str, arguments)], stdin=subprocess.DEVNULL,
                               stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(run.communicate)
        self.addCleanup(run.kill)
        self.assertIn(b"tracing", run.stderr.readline())
        return run

    def trace_pipes(self, form):
        """What Ctrl-C prints after a process has filled pipes."""
        workload = self.start("pipes", HELD, wait=True)
        run = self.tracing("--pid", workload.pid, "--kind", "pages", "--duration", "1h",
                           "--format", form)
        workload.step()
        run.send_signal(signal.SIGINT)
        data = run.stdout.read()
        self.assertEqual(run.wait(), 0)
        return data

    def test_protoc_reads_the_profile(self):
        text = subprocess.run(
            ["protoc", "-I", PROFILE_PROTO, "--decode", "perftools.profiles.Profile",
             "profile.proto"], input=gzip.decompress(self.trace_pipes("pprof")),
            capture_output=True, check=True).stdout.decode()

        def messages(name):
            return re.findall(rf"^{name} {{$(.*?)^}}", text, re.M | re.S)

        def numbers(message, field):
            return [int(number) for number in re.findall(rf" {field}: (\d+)", message)]

        strings = re.findall(r'^string_table: "(.*)"$', text, re.M)
        functions = {numbers(m, "id")[0]: strings[numbers(m, "name")[0]]
                     for m in messages("function")}
        locations = {numbers(m, "id")[0]: functions[numbers(m, "function_id")[0]]
                     for m in messages("location")}
        self.assertEqual(strings[0], "")
        self.assertEqual([strings[numbers(m, "type")[0]] for m in messages("sample_type")],
                         ["inuse_objects", "inuse_space"])
        stacks = [([locations[at] for at in numbers(m, "location_id")], numbers(m, "value")[1])
                  for m in messages("sample")]
        self.assert_near(pipe_bytes(stacks), HELD, HELD * 0.05, "pipes in the profile")

    def test_the_flame_graph_is_xml(self):
        frames = ElementTree.fromstring(self.trace_pipes("svg")).findall("{*}svg")
        stacks = [([frame.findtext("{*}title")], int(frame.get("data-bytes"))) for frame in frames]
        self.assert_near(pipe_bytes(stacks), HELD, HELD * 0.05, "pipes in the graph")

    def test_a_command_starts_clean_and_its_status_is_reported(self):
        done = memacct.run("leaks", "--format", "json", "--", "sh", "-c",
                           "ls /proc/$$/fd; grep -E 'SigBlk|SigIgn' /proc/self/status; exit 7")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout)["command"]["exit_status"], 7)
        self.assertRegex(done.stderr.decode(), r"early\n0\n1\n2\nSigBlk:\t0+\nSigIgn:\t0+\n")

    def test_a_growing_command_comes_first_and_is_ended(self):
        result = json.loads(memacct.output(
            "leaks", "--kind", "pages", "--duration", "2.4", "--interval", "400ms", "--format",
            "json", "--", sys.executable, "-c", GROWER))
        command = result["command"]
        first = next(site for site in result["sites"] if command["pid"] in site["pids"])
        self.assertTrue(first["growing"], first)
        self.assertGreater(pipe_bytes([(first["stack"], first["growth"])]), 2 * MIB, first)
        self.assertEqual((command["exit_status"], command["signal"]), (None, None))
        self.assertFalse(os.path.exists(f"/proc/{command['pid']}"))

    def test_refusals(self):
        for status, message, arguments in (
                (1, "cannot run /no/such", ["--kind", "percpu", "--", "/no/such"]),
                (1, "no process has pid", ["--pid", 2**32 + os.getpid()]),
                (2, "'slap' is not one of", ["--kind", "pages,slap"]),
                (2, "needs --pid or a command", ["--kind", "user"]),
                (2, "only slab", ["--kind", "pages", "--cache", "dentry"]),
                (2, "fit twice", ["--interval", "1m"])):
            with self.subTest(arguments):
                done = memacct.run("leaks", *arguments)
                self.assertEqual((done.returncode, done.stdout), (status, b""))
                self.assertIn(message, done.stderr.decode())

    def test_a_terminal_gets_progress_and_no_profile(self):
        master, terminal = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, terminal)
        command = [MEMACCT, "leaks", "--kind", "percpu", "--duration", "0.2", "--format", "pprof"]
        self.assertEqual(subprocess.call(command, stdout=terminal, stderr=terminal), 2)
        self.assertIn(b"not for a terminal", os.read(master, 4096))
        self.assertEqual(subprocess.call(command, stdout=subprocess.DEVNULL, stderr=terminal), 0)
        self.assertIn(b"0 of 0.2 s traced", os.read(master, 4096))
