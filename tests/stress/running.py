"""A memacct that traces until the test asks for its result."""

import json
import signal
import subprocess

from tests.live.case import LiveTest
from tests.live.memacct import TIME_LIMIT_SECONDS, Report
from tests.paths import MEMACCT


class Running:
    """Is tracing once it is constructed."""

    def __init__(self, test: LiveTest, *arguments: object) -> None:
        self.process = subprocess.Popen(
            [MEMACCT, *map(str, arguments), "--duration", "20m", "--format", "json"], bufsize=0,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        test.addCleanup(self.process.__exit__, None, None, None)
        test.addCleanup(self.process.kill)
        assert self.process.stderr
        test.assertIn(b"tracing for", self.process.stderr.readline())

    def finish(self) -> Report:
        self.process.send_signal(signal.SIGINT)
        output, errors = self.process.communicate(timeout=TIME_LIMIT_SECONDS)
        if self.process.returncode:
            raise AssertionError(f"status {self.process.returncode}: {errors!r}")
        return Report(json.loads(output))


def under(result: Report, function: str) -> int:
    """What `leaks` lists with that function in its stack."""
    return sum(site["bytes"] for site in result["sites"]
               if any(function in frame for frame in site["stack"]))
