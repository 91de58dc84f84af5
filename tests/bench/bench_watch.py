"""CPU time of watch on this machine, over whole periods of its census."""

import time

from tests.bench.measure import Row
from tests.live.watcher import Watcher

PERIODS = 2


def rows() -> list[Row]:
    used, allowed = [], []
    with Watcher(interval="1s") as watcher:
        for period in range(1, PERIODS + 1):
            cpu, wall = watcher.cpu_seconds(), time.monotonic()
            while watcher.next()["census"]["count"] < period:
                pass
            seconds = time.monotonic() - wall
            used.append((watcher.cpu_seconds() - cpu) / seconds)
            allowed.append(0.01)
    return [Row("`watch`, census included, CPU time a second", "1% of a core", used, allowed,
                target=1)]
