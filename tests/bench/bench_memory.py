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
# Each runs for long enough to take a census.
COMMANDS = {
    "a report": "",
    "a traced report": "--duration 1s",
    "`watch`": "watch --by process --count 3",
    "`record`": "record --db night.db --interval 1s --count 3",
    "`leaks`": "leaks --duration 1s",
    "`leaks` with user stacks": "leaks -- sleep 1",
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
    contenders = {name: partial(command_bytes, line) for name, line in COMMANDS.items()}
    taken = take_turns({**contenders, "`top`": top_bytes, "bpftrace": peer_bytes}, ROUNDS)
    allowed = [(32 << 20) + kernel.meminfo()["MemTotal"] * 0.0025] * ROUNDS
    return [*(Row(f"Memory of {name}", ALLOWANCE, taken[name], allowed, 1, "MiB")
              for name in ("`top`", *COMMANDS)),
            Row("Memory of `watch`", "16 MiB + 0.1% of RAM", taken["`watch`"],
                [(16 << 20) + kernel.meminfo()["MemTotal"] * 0.001] * ROUNDS, 1, "MiB"),
            Row("Memory of `watch`", "bpftrace's maps alone", taken["`watch`"], taken["bpftrace"],
                unit="MiB")]
