"""Times contenders in turn, and compares them round by round."""

import os
import statistics
import subprocess
from typing import Callable, Mapping, NamedTuple, Sequence

ROUNDS = 11


class Row(NamedTuple):
    work: str
    peer: str
    ours: list[float]  # seconds, one per round
    theirs: list[float]
    target: float | None = None  # the highest ratio that meets it

    def cells(self) -> list[str]:
        ratios = [ours / theirs for ours, theirs in zip(self.ours, self.theirs)]
        low, median, high = statistics.quantiles(ratios, n=4)
        verdict = ""
        if self.target is not None:
            verdict = f"≤ {self.target:g}×, {'met' if median <= self.target else 'MISSED'}"
        return [self.work, f"{statistics.median(self.ours) * 1e3:.3g} ms",
                f"{self.peer} {statistics.median(self.theirs) * 1e3:.4g} ms",
                f"{median:.2f}×", f"{low:.2f}–{high:.2f}", verdict]


HEADINGS = ["Work", "memacct", "Peer", "Ratio", "Quartiles", "Target"]


def cpu_seconds(command: Sequence[str]) -> float:
    """User and system time of one run."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return float(usage.ru_utime + usage.ru_stime)


def take_turns(contenders: Mapping[str, Callable[[], float]]) -> dict[str, list[float]]:
    """Alternating spreads the machine's noise over all. The first round only warms caches."""
    rounds = [{name: measure() for name, measure in contenders.items()} for _ in range(ROUNDS + 1)]
    return {name: [results[name] for results in rounds[1:]] for name in contenders}
