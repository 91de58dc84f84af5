"""What `watch` adds to the CPU time of real work: building this project."""

import os
import tempfile
import threading

from tests.bench.measure import Row, cpu_seconds, take_turns
from tests.live.watcher import Watcher
from tests.paths import ROOT

ROUNDS = 5


def build() -> float:
    with tempfile.TemporaryDirectory() as folder:
        return cpu_seconds(["env", "-u", "MAKEFLAGS", "CCACHE_DISABLE=1", "make", "-C", str(ROOT),
                            f"-j{len(os.sched_getaffinity(0))}", f"BUILD={folder}"])


def build_watched() -> float:
    with Watcher(interval="1s") as watcher:
        threading.Thread(target=watcher.output.read).start()  # or it would stop taking ticks
        before = watcher.cpu_seconds()
        return build() + watcher.cpu_seconds() - before


def rows() -> list[Row]:
    seconds = take_turns({"bare": build, "watch": build_watched}, ROUNDS)
    return [Row("Building this project under `watch`, CPU time of both", "bare", seconds["watch"],
                seconds["bare"], target=1.03, unit="s")]
