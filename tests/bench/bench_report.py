"""CPU time of a whole run on a crowded machine."""

from functools import partial

from tests.bench.measure import Row, cpu_seconds, take_turns
from tests.live import kernel
from tests.live.workloads import Workload
from tests.paths import MEMACCT

PROCESSES = 500
GIB = 8


def rows() -> list[Row]:
    if kernel.meminfo()["MemAvailable"] < (GIB + 1) << 30:
        raise SystemExit(f"this benchmark needs {GIB + 1} GiB of available memory")
    with Workload("crowd", PROCESSES, GIB << 30):
        seconds = take_turns({command: partial(cpu_seconds, [command])
                              for command in (MEMACCT, "smemstat", "smem")})
    work = f"Whole run, {PROCESSES} processes mapping {GIB} GiB, CPU time"
    return [Row(work, "smemstat", seconds[MEMACCT], seconds["smemstat"], target=1),
            Row(work, "smem", seconds[MEMACCT], seconds["smem"])]
