"""The most memory that each command holds, BPF maps included."""

import contextlib
import os
import subprocess
import tempfile
import threading
from functools import partial

from tests.bench import bpftrace, footprint
from tests.bench.measure import Row, take_turns
from tests.live import kernel
from tests.paths import MEMACCT

ROUNDS = 3
TOP_SECONDS = 2
ALLOWANCE = "32 MiB + 0.25% of RAM"
# Each runs for long enough to take a census. `leaks` sizes its tables by what is to spare.
COMMANDS: dict[str, tuple[str, float | None]] = {
    "a report": ("", 1),
    "a traced report": ("--duration 1s", 1),
    "`watch`": ("watch --by process --count 3", 1),
    "`record`": ("record --db night.db --interval 1s --count 3", 1),
    "`leaks`": ("leaks --duration 1s", None),
}


def command_bytes(arguments: str) -> float:
    with tempfile.TemporaryDirectory() as folder, \
            subprocess.Popen([MEMACCT, *arguments.split()], cwd=folder, stdin=subprocess.DEVNULL,
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        return footprint.peak_bytes(process)


def discard_screens(screen: int) -> None:
    with contextlib.suppress(OSError):  # the end of a terminal reads as an error
        while os.read(screen, 1 << 16):
            pass
    os.close(screen)


def top_bytes() -> float:
    screen, terminal = os.openpty()
    threading.Thread(target=discard_screens, args=(screen,)).start()
    threading.Timer(TOP_SECONDS, os.write, (screen, b"q")).start()
    with open(terminal, "rb") as tty, subprocess.Popen(
            [MEMACCT, "top"], stdin=tty, stdout=tty, env=os.environ | {"TERM": "xterm"}) as process:
        return footprint.peak_bytes(process)


def peer_bytes() -> float:
    with bpftrace.running() as pid:
        return footprint.bpf_bytes(pid)


def rows() -> list[Row]:
    contenders = {name: partial(command_bytes, line) for name, (line, _) in COMMANDS.items()}
    taken = take_turns({**contenders, "`top`": top_bytes, "bpftrace": peer_bytes}, ROUNDS)
    allowed = [(32 << 20) + kernel.meminfo()["MemTotal"] * 0.0025] * ROUNDS
    targets = {"`top`": 1} | {name: target for name, (_, target) in COMMANDS.items()}
    return [*(Row(f"Memory of {name}", ALLOWANCE, taken[name], allowed, target, "MiB")
              for name, target in targets.items()),
            Row("Memory of `watch`", "bpftrace's maps alone", taken["`watch`"], taken["bpftrace"],
                unit="MiB")]
