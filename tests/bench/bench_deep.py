"""What the deep search of a dump costs, beside a plain report of it."""

import tempfile
from functools import partial
from pathlib import Path

from tests.bench.measure import Row, cpu_seconds, need_memory, take_turns
from tests.live import dumped, memacct
from tests.paths import MEMACCT

ROUNDS = 5
SECONDS_PER_GIB = 2


def rows() -> list[Row]:
    need_memory(6)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        dumped.boot(Path(folder), "kernel_heavy", "-k 6.12 -m 2G -t 1800")
        plain = ["--from", f"{folder}/guest.elf"]
        totals = memacct.report(*plain)["totals"]
        gib = (totals["kernel"] + totals["unaccounted"]) / 2 ** 30
        seconds = take_turns({"deep": partial(cpu_seconds, [MEMACCT, *plain, "--deep"]),
                              "plain": partial(cpu_seconds, [MEMACCT, *plain])}, ROUNDS)
    work = f"`--deep` on an ELF dump with {gib:.2f} GiB of kernel memory"
    return [Row(work, "a plain report", seconds["deep"], seconds["plain"]),
            Row(work, f"{SECONDS_PER_GIB} s a GiB", seconds["deep"],
                [SECONDS_PER_GIB * gib] * ROUNDS, target=1)]
