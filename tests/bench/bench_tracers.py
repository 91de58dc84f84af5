"""What tracing adds to the CPU time of other processes' tightest loops."""

import contextlib
import time
from typing import Callable, ContextManager

from tests.bench import bpftrace
from tests.bench.measure import ROUNDS, Row
from tests.live.watcher import Watcher
from tests.live.workloads import Workload

LOOPS = {
    "fault": ("Page fault + free", 1.15),
    "open": ("open + close", 1.4),
    "message": ("A Unix-socket message", 1.4),
    "getppid": ("A system call that allocates nothing", 1.05),
}
TRACERS: dict[str, Callable[[], ContextManager[object]]] = {
    "bare": contextlib.nullcontext,
    "watch": lambda: Watcher(interval="1s"),
    "bpftrace": bpftrace.running,
}
SLICES = 15
DETACH_SECONDS = 0.2  # older kernels detach a program after its process has ended


def pass_seconds(loops: dict[str, Workload]) -> dict[str, float]:
    """Of each loop's fastest slice: whatever else the machine does can only slow one."""
    for _ in range(SLICES):
        for loop in loops.values():
            loop.step()
    return {name: min(loop.notes.pop("picoseconds")) / 1e12 for name, loop in loops.items()}


def rows() -> list[Row]:
    seconds: dict[str, dict[str, list[float]]] = {
        name: {tracer: [] for tracer in TRACERS} for name in LOOPS}
    with contextlib.ExitStack() as stack:
        loops = {name: stack.enter_context(Workload("loop", name)) for name in LOOPS}
        for _ in range(ROUNDS):
            for tracer, start in TRACERS.items():
                with start():
                    for name, fastest in pass_seconds(loops).items():
                        seconds[name][tracer].append(fastest)
                time.sleep(DETACH_SECONDS)
    table = []
    for name, (work, target) in LOOPS.items():
        taken = seconds[name]
        table.append(Row(f"{work} under `watch`", "bare", taken["watch"], taken["bare"],
                         target, "ns"))
        if name != "getppid":
            table.append(Row(f"{work} under `watch`", "under bpftrace", taken["watch"],
                             taken["bpftrace"], unit="ns"))
    return table
