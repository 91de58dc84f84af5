"""The cost of a tick beside that of reading the cgroups' files, in a guest."""

import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

from tests.bench.measure import Row, take_turns
from tests.live import kernel, machine
from tests.live.watcher import Watcher
from tests.live.workloads import Workload
from tests.paths import BUILD, ROOT

INTERVAL_SECONDS = 3
SIZES = (500, 2000)
FILES = ("stat", "current", "max", "swap.current", "events", "pressure")
TOP = Path("/sys/fs/cgroup")


def measure(count: int) -> dict[str, list[float]]:
    machine.write(TOP / "cgroup.subtree_control", "+memory")
    for index in range(count):
        (TOP / f"job{index}").mkdir(exist_ok=True)
    patterns = [f"{TOP}/job*/memory.{name}" for name in FILES]
    with Workload("read_files", *patterns) as peer, \
            Watcher(interval=f"{INTERVAL_SECONDS}s") as watcher:
        def tick() -> float:
            while True:  # a tick that was waiting in the pipe would seem to cost nothing
                before, now = watcher.cpu_seconds(), time.time()
                if watcher.next().seconds_since_epoch >= now:
                    return watcher.cpu_seconds() - before

        def read() -> float:
            time.sleep(INTERVAL_SECONDS / 2)  # so that neither finds the other's work still warm
            before = kernel.cpu_seconds(peer.pid)
            peer.step()
            return kernel.cpu_seconds(peer.pid) - before

        return take_turns({"tick": tick, "read": read})


def rows() -> list[Row]:
    output = subprocess.run([ROOT / "tests/guest/boot", "--", "env", f"MEMACCT_BUILD={BUILD}",
                             "MEMACCT_GUEST=6.12", sys.executable, "-B", "-m", __name__],
                            cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    results = dict(zip(SIZES, json.loads(output)))
    few, many = SIZES
    return [*(Row(f"A tick of {count:,} cgroups as JSON, emulated", "reading their files",
                  seconds["tick"], seconds["read"], target=1.5)
              for count, seconds in results.items()),
            Row(f"A tick of {many:,} cgroups as JSON, emulated",
                f"{many // few} ticks of {few}",
                results[many]["tick"], [many / few * each for each in results[few]["tick"]])]


if __name__ == "__main__":
    # The emulator runs its CPUs in turn, so a task would be charged for the work of the other too.
    os.sched_setaffinity(0, {0})
    resource.setrlimit(resource.RLIMIT_NOFILE, (1 << 16, 1 << 16))
    print(json.dumps([measure(count) for count in SIZES]))
