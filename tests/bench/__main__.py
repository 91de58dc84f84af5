"""Prints a Markdown table of the rows() of each bench_*.py whose name holds an argument."""

import importlib
import os
import re
import sys
from pathlib import Path

from tests.bench.measure import HEADINGS, ROUNDS
from tests.live import kernel


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main(only: list[str]) -> None:
    processors = re.findall(r"^model name\s*: (.*)", kernel.read("/proc/cpuinfo"), re.M)
    print(f"Linux {os.uname().release}, {os.cpu_count()} × {(processors or ['CPU'])[0]}, "
          f"{kernel.meminfo()['MemTotal'] / 2**30:.1f} GiB; medians of up to {ROUNDS} rounds\n")
    print_row(HEADINGS)
    print_row(["---"] * len(HEADINGS))
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        if not only or any(word in path.stem for word in only):
            for row in importlib.import_module(f"tests.bench.{path.stem}").rows():
                print_row(row.cells())


main(sys.argv[1:])
