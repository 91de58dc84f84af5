"""What a report costs where processes share their memory."""

import tempfile
from functools import partial
from pathlib import Path

from tests.bench.measure import Row, cpu_seconds, need_memory, take_turns
from tests.live import kernel, postgres
from tests.live.workloads import Workload
from tests.paths import MEMACCT

GIB = 1 << 30
PROCESSES = 500
WORKERS = 300
CONNECTIONS = 100


def beside_smemstat(work: str, target: float | None) -> Row:
    seconds = take_turns({command: partial(cpu_seconds, [command])
                          for command in (MEMACCT, "smemstat")})
    return Row(f"Whole run, {work}", "smemstat", seconds[MEMACCT], seconds["smemstat"], target)


def rows() -> list[Row]:
    need_memory(3)
    with Workload("families", PROCESSES, 2 * GIB):
        table = [beside_smemstat(f"{PROCESSES} processes forked in fours", 0.35)]
    with Workload("segment", WORKERS, GIB, "small"):
        small = beside_smemstat(f"{WORKERS} workers on one 1 GiB segment", 0.15)
    with Workload("segment", WORKERS, GIB, "huge"):
        if kernel.meminfo()["ShmemPmdMapped"] < GIB * 0.9:
            raise SystemExit("the segment did not get huge pages")
        huge = beside_smemstat("the same in huge pages", None)
    table += [small, huge, huge._replace(peer="in small pages", theirs=small.ours)]
    with tempfile.TemporaryDirectory() as folder, postgres.with_backends(Path(folder), CONNECTIONS):
        table.append(beside_smemstat(f"PostgreSQL with {CONNECTIONS} connections", None))
    return table
