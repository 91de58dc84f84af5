"""What the report of a crash dump costs, beside reading the file once."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from tests.bench.measure import Row, cpu_seconds, need_memory, take_turns
from tests.live import dumped
from tests.paths import MEMACCT

GIB = 4
ROUNDS = 5


def peak_bytes(command: list[str]) -> float:
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(done.stderr.split()[-1]) * 1024


def rows() -> list[Row]:
    need_memory(3 * GIB)
    found = []
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        dumped.boot(Path(folder), "crowded", f"-k 6.12 -m {GIB}G -z -t 1800")
        for name, form in ("guest.elf", "an ELF dump"), ("guest.kdump", "a flattened kdump"):
            ours = [MEMACCT, "--from", f"{folder}/{name}"]
            seconds = take_turns({"ours": partial(cpu_seconds, ours),
                                  "sum": partial(cpu_seconds, ["cksum", ours[-1]])}, ROUNDS)
            found.append(Row(f"Report of {form} of {GIB} GiB", "cksum", seconds["ours"],
                             seconds["sum"]))
        peaks = take_turns({"dump": partial(peak_bytes, ours),
                            "live": partial(peak_bytes, [MEMACCT])}, ROUNDS)
    return [*found, Row("Its peak RSS", "a live report", peaks["dump"], peaks["live"], unit="MiB")]
