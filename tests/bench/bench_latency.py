"""How long a large process waits for its own mmap lock while it is being reported on."""

import os
import subprocess
import time
from functools import partial

from tests.bench.measure import Row, need_memory, take_turns
from tests.live.workloads import Workload
from tests.paths import MEMACCT

GIB = 8
SECONDS = 1


def worst_seconds(mapper: Workload, command: list[str]) -> float:
    mapper.step()
    end = time.monotonic() + SECONDS
    while time.monotonic() < end:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    mapper.step()
    return mapper.notes["worst_ns"][-1] / 1e9


def rows() -> list[Row]:
    need_memory(GIB + 1)
    cpus = os.sched_getaffinity(0)
    commands = {"alone": ["sleep", "0.1"], "memacct": [MEMACCT], "smem": ["smem"]}
    # On a CPU of its own, so that it waits for locks and not for its turn.
    with Workload("mapper", GIB << 30, prefix=["taskset", "-c", str(max(cpus))]) as mapper:
        os.sched_setaffinity(0, cpus - {max(cpus)} or cpus)
        try:
            seconds = take_turns({name: partial(worst_seconds, mapper, command)
                                  for name, command in commands.items()})
        finally:
            os.sched_setaffinity(0, cpus)
    work = f"Worst mmap of an {GIB} GiB process during reports"
    return [Row(work, "left alone", seconds["memacct"], seconds["alone"], target=1, unit="µs"),
            Row(work, "during smem", seconds["memacct"], seconds["smem"], unit="µs")]
