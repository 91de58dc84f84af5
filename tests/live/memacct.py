"""Runs build/memacct and reads its JSON."""

import json
import re
import subprocess
from typing import Any, Sequence

from tests.paths import MEMACCT

TIME_LIMIT_SECONDS = 120
TOTALS = ("process", "kernel", "cache", "free", "unaccounted")

Row = dict[str, Any]


class Report(Row):
    def process(self, pid: int) -> Row:
        rows: list[Row] = [row for row in self["processes"] if row["pid"] == pid]
        if len(rows) != 1:
            raise AssertionError(f"the report has {len(rows)} rows for pid {pid}")
        return rows[0]

    def mapping(self, pid: int, start: int) -> Row:
        rows: list[Row] = self.process(pid)["mappings"]
        for row in rows:
            if int(row["start"], 16) == start:
                return row
        raise AssertionError(f"pid {pid} has no mapping at {start:#x}")

    def holdings(self, kind: str, pid: int | None = None) -> list[Row]:
        return [row for row in self["holdings"]
                if row["kind"] == kind and (pid is None or pid in row["pids"])]

    def findings(self, name: str) -> list[str]:
        return [row["text"] for row in self["findings"] if row["id"] == name]

    def lines(self, *names: str) -> int:
        return sum(self["lines"][name] for name in names)


def run(*arguments: object, prefix: Sequence[str] = ()) -> subprocess.CompletedProcess[bytes]:
    """`prefix` is a command that starts memacct, such as strace."""
    return subprocess.run([*prefix, MEMACCT, *map(str, arguments)], stdin=subprocess.DEVNULL,
                          capture_output=True, timeout=TIME_LIMIT_SECONDS)


def output(*arguments: object, prefix: Sequence[str] = ()) -> str:
    """What a run prints; it must succeed, and write valid UTF-8."""
    done = run(*arguments, prefix=prefix)
    if done.returncode != 0:
        raise AssertionError(f"{done.args} ended with status {done.returncode}:\n"
                             + done.stderr.decode(errors="backslashreplace"))
    return done.stdout.decode()


def report(*arguments: object, prefix: Sequence[str] = ()) -> Report:
    return Report(json.loads(output(*arguments, "--format", "json", prefix=prefix)))


def commands() -> list[str]:
    """As --help lists them."""
    section = output("--help").partition("\nCommands")[2].partition("\n\n")[0]
    names = re.findall(r"^  (\w+)", section, re.M)
    if "report" not in names:
        raise AssertionError(f"--help lists the commands {names}")
    return names
