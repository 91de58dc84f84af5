"""What a census costs on a crowded machine."""

import os
import signal
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.bench.measure import Row, cpu_seconds, logged_seconds, need_memory, take_turns
from tests.live import kernel
from tests.live.workloads import Workload
from tests.paths import MEMACCT

PROCESSES = 500
GIB = 8
KPAGE_ENTRY_BYTES = 8
SETTLING_SECONDS = 0.2


def step_seconds(peer: Workload) -> float:
    before = kernel.cpu_seconds(peer.pid)
    peer.step()
    return kernel.cpu_seconds(peer.pid) - before


def whole_run() -> list[Row]:
    seconds = take_turns({command: partial(cpu_seconds, [command])
                          for command in (MEMACCT, "smemstat", "smem")})
    work = f"Whole run, {PROCESSES} processes with {GIB} GiB of their own"
    return [Row(work, "smemstat", seconds[MEMACCT], seconds["smemstat"], target=0.5),
            Row(work, "smem", seconds[MEMACCT], seconds["smem"])]


def snapshot_seconds(recorder: int, textfile: Path) -> float:
    textfile.unlink()
    before = kernel.cpu_seconds(recorder)
    os.kill(recorder, signal.SIGUSR1)
    kernel.wait_until(textfile.exists, "a report")
    time.sleep(SETTLING_SECONDS)
    return kernel.cpu_seconds(recorder) - before


def further_snapshot() -> Row:
    with tempfile.TemporaryDirectory() as folder, \
            Workload("read_anew", "/proc/[0-9]*/smaps_rollup") as peer:
        textfile = Path(folder, "bench.prom")
        with subprocess.Popen([MEMACCT, "record", "--trace", "none", "--interval", "1h",
                               "--textfile", textfile], stderr=subprocess.DEVNULL) as recorder:
            try:
                kernel.wait_until(textfile.exists, "the first report")
                seconds = take_turns({"ours": partial(snapshot_seconds, recorder.pid, textfile),
                                      "theirs": partial(step_seconds, peer)})
            finally:
                recorder.terminate()
    return Row("A further snapshot in `record`", "every `smaps_rollup`", seconds["ours"],
               seconds["theirs"], target=0.6)


def sweep_seconds_a_page() -> float:
    info = kernel.meminfo()
    pages_in_use = (info["MemTotal"] - info["MemFree"]) / kernel.PAGE
    return logged_seconds("CPU time of the sweep") / pages_in_use


def sweep() -> Row:
    with Workload("read_anew", "/proc/kpage{count,flags,cgroup}") as peer:
        def peer_seconds_a_page() -> float:
            return step_seconds(peer) / (peer.notes["bytes"][-1] / 3 / KPAGE_ENTRY_BYTES)

        seconds = take_turns({"ours": sweep_seconds_a_page, "theirs": peer_seconds_a_page})
    return Row("Sweep, a page in use", "three `/proc/kpage*` files", seconds["ours"],
               seconds["theirs"], target=1 / 25, unit="ns")


def longest_slice_seconds() -> float:
    return logged_seconds("longest call into BPF")


def slices() -> Row:
    seconds = take_turns({"ours": longest_slice_seconds})["ours"]
    return Row("A census's longest slice in the kernel", "allowed", seconds, [1e-3] * len(seconds),
               target=1)


def rows() -> list[Row]:
    need_memory(GIB + 1)
    with Workload("crowd", PROCESSES, GIB << 30):
        return [*whole_run(), further_snapshot(), sweep(), slices()]
