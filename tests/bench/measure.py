"""Times contenders in turn, and compares them round by round."""

import os
import re
import statistics
import subprocess
from typing import Callable, Mapping, NamedTuple, Sequence

from tests.live import kernel
from tests.paths import MEMACCT

ROUNDS = 11


# How a unit is printed, and how many of it make a second or a byte.
UNITS = {"s": 1.0, "ms": 1e3, "µs": 1e6, "ns": 1e9, "MiB": 2.0 ** -20}


def ratio(value: float) -> str:
    return f"{value:.2f}" if value >= 0.1 else f"{value:.3f}"


class Row(NamedTuple):
    work: str
    peer: str
    ours: list[float]  # seconds or bytes, one per round
    theirs: list[float]
    target: float | None = None  # the highest ratio that meets it
    unit: str = "ms"

    def amount(self, values: list[float]) -> str:
        median = statistics.median(values) * UNITS[self.unit]
        return f"{median:,.0f} {self.unit}" if median >= 100 else f"{median:.3g} {self.unit}"

    def cells(self) -> list[str]:
        ratios = [ours / theirs for ours, theirs in zip(self.ours, self.theirs, strict=True)]
        low, median, high = statistics.quantiles(ratios, n=4, method="inclusive")
        verdict = ""
        if self.target is not None:
            verdict = f"≤ {self.target:g}×, {'met' if median <= self.target else 'MISSED'}"
        return [self.work, self.amount(self.ours), f"{self.peer} {self.amount(self.theirs)}",
                f"{ratio(median)}×", f"{ratio(low)}–{ratio(high)}", verdict]


HEADINGS = ["Work", "memacct", "Peer", "Ratio", "Quartiles", "Target"]


def need_memory(gib: int) -> None:
    if kernel.meminfo()["MemAvailable"] < gib << 30:
        raise SystemExit(f"this benchmark needs {gib} GiB of available memory")


def cpu_seconds(command: Sequence[str]) -> float:
    """User and system time of one run."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return float(usage.ru_utime + usage.ru_stime)


def logged_seconds(what: str, *options: str) -> float:
    """The last time that a report's debug log gives for `what`, which is a pattern."""
    log = subprocess.run([MEMACCT, "--debug", *options], check=True, capture_output=True,
                         text=True).stderr
    return float(re.findall(rf"{what}: ([\d.]+) ms", log)[-1]) / 1e3


def take_turns(contenders: Mapping[str, Callable[[], float]],
               rounds: int = ROUNDS) -> dict[str, list[float]]:
    """Alternating spreads the machine's noise over all. The first round only warms caches."""
    taken = [{name: measure() for name, measure in contenders.items()} for _ in range(rounds + 1)]
    return {name: [results[name] for results in taken[1:]] for name in contenders}
