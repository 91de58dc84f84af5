"""What a second thread does to a census."""

from functools import partial

from tests.bench.measure import Row, cpu_seconds, logged_seconds, need_memory, take_turns
from tests.live.workloads import Workload
from tests.paths import MEMACCT

PROCESSES = 500
GIB = 16


def rows() -> list[Row]:
    need_memory(GIB + 1)
    with Workload("crowd", PROCESSES, GIB << 30):
        elapsed = take_turns({count: partial(logged_seconds, r"elapsed time of the census, on .*",
                                             "--threads", count) for count in "12"})
        cpu = take_turns({count: partial(cpu_seconds, [MEMACCT, "--threads", count])
                          for count in "12"})
    return [Row(f"Elapsed time of a census of {GIB} GiB, two threads", "one", elapsed["2"],
                elapsed["1"], 0.65),
            Row(f"Whole run with {GIB} GiB, two threads", "one", cpu["2"], cpu["1"])]
