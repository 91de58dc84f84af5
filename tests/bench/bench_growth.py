"""How a report's time and memory grow with processes, mappings, descriptors and RAM."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from typing import Any, NamedTuple

from tests.bench.measure import Row
from tests.live.workloads import Workload
from tests.paths import BUILD, MEMACCT, ROOT

ROUNDS = 7
TABLES = 8192


class Cost(NamedTuple):
    seconds: list[float]
    memory: list[float]


def cost(*options: str) -> Cost:
    """The first run only warms caches. GNU time's child does not inherit Python's memory."""
    result = Cost([], [])
    for _ in range(ROUNDS + 1):
        with subprocess.Popen(["/usr/bin/time", "-f", "%M", MEMACCT, *options],
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            assert process.stderr
            log = process.stderr.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(log.decode())
        result.seconds.append(usage.ru_utime + usage.ru_stime)
        result.memory.append(int(log.split()[-1]) << 10)
    return Cost(result.seconds[1:], result.memory[1:])


def cost_beside(copies: int, workload: tuple[Any, ...], *options: str) -> Cost:
    with ExitStack() as stack:
        for _ in range(copies):
            stack.enter_context(Workload(*workload))
        result = cost(*options)
    return result


def cost_in_guest(*options: str) -> Cost:
    output = subprocess.run([ROOT / "tests/guest/boot", "-t", "1800", *options, "--", "env",
                             f"MEMACCT_BUILD={BUILD}", sys.executable, "-B", "-m", __name__],
                            cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    return Cost(*json.loads(output))


def compare(work: str, large: Cost, peer: str, small: Cost, target: float | None) -> list[Row]:
    return [Row(f"Time, {work}", peer, large.seconds, small.seconds, target),
            Row(f"Memory, {work}", peer, large.memory, small.memory, target, "MiB")]


def rows() -> list[Row]:
    small_guest = cost_in_guest("-m", "24G")
    return [
        *compare("5,000 processes", cost_beside(1, ("crowd", 5000, 5000 << 18)),
                 "500:", cost_beside(1, ("crowd", 500, 500 << 18)), 10),
        # Several processes share them, to stay within the usual limits of one.
        *compare("`-v`, 100,000 mappings", cost_beside(2, ("many_mappings", 50000), "-v"),
                 "10,000:", cost_beside(2, ("many_mappings", 5000), "-v"), 10),
        *compare("100,000 descriptors", cost_beside(10, ("many_descriptors", 10000)),
                 "10,000:", cost_beside(10, ("many_descriptors", 1000)), 10),
        *compare(f"{TABLES:,} pages across 1 TiB", cost_beside(1, ("spread", 1 << 40, TABLES)),
                 "across 16 GiB:", cost_beside(1, ("spread", TABLES << 21, TABLES)), None),
        *compare("256 GiB guest", cost_in_guest("-m", "256G"), "24 GiB:", small_guest,
                 round(256 / 24, 1)),
        *compare("24 GiB guest with a 232 GiB hole",
                 cost_in_guest("-m", "256G", "-a", "memmap=232G$12G"), "without:", small_guest,
                 None),
    ]


if __name__ == "__main__":
    print(json.dumps(cost()))
