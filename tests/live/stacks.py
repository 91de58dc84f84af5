"""Runs `leaks` on user code, and picks sites by their stacks."""

import json
import re
import signal
import subprocess
from typing import Callable

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.memacct import TIME_LIMIT_SECONDS, Report
from tests.paths import BUILD, MEMACCT

FAULTER = BUILD / "faulter"
# A function may also fault in a page of its stack.
MARGIN = 64 << 10


def of_command(*command: object, options: str = "--kind user") -> Report:
    return Report(json.loads(memacct.output("leaks", *options.split(), "--format", "json", "--",
                                            *command)))


def under(report: Report, pattern: str) -> int:
    """Bytes of the sites whose stack, leaf first and joined by ';', starts with the pattern."""
    return sum(site["bytes"] for site in report["sites"]
               if re.match(f"(?:{pattern});", ";".join(site["stack"]) + ";"))


def through(report: Report, pattern: str, kind: str | None = None) -> int:
    """The same for the frames' names, joined by ' < ', with the pattern anywhere."""
    return sum(site["bytes"] for site in report["sites"] if kind in (None, site["kind"])
               and re.search(pattern, " < ".join(frame["name"] for frame in site["frames"])))


class StacksTest(LiveTest):
    def spawn(self, *command: object) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def waiting(self, *command: object) -> subprocess.Popen[bytes]:
        """A program that says "waiting" before each line that it reads."""
        process = self.spawn(*command)
        assert process.stdout
        self.assertEqual(process.stdout.readline(), b"waiting\n")
        return process

    def step(self, process: subprocess.Popen[bytes]) -> bytes:
        """Lets it go on until it waits again, and returns what it printed meanwhile."""
        assert process.stdin and process.stdout
        process.stdin.write(b"\n")
        printed = b""
        while (line := process.stdout.readline()) != b"waiting\n":
            self.assertTrue(line, "it has ended")
            printed += line
        return printed

    def trace(self, *arguments: object) -> Callable[[], Report]:
        """Starts memacct, and returns a function that ends its trace and gives the result."""
        run = self.spawn(MEMACCT, *arguments, "--format", "json", "--duration", "10m")
        assert run.stderr
        self.assertTrue(any(b"tracing" in line for line in run.stderr), "it ended at once")

        def finish() -> Report:
            run.send_signal(signal.SIGINT)
            self.assertIsNotNone(run.stdout)
            output = run.stdout.read() if run.stdout else b""
            self.assertEqual(run.wait(TIME_LIMIT_SECONDS), 0)
            return Report(json.loads(output))
        return finish
