"""What `leaks` costs the program that it follows: Redis under load, and a loop of page faults."""

import contextlib
import signal
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Iterator

from tests.bench.measure import Row, cpu_seconds, take_turns
from tests.live import redis
from tests.paths import MEMACCT, ROOT

ROUNDS = 7
LOAD = "-q -c 50 -n 40000 -r 1000000 -d 500 -t set,get"


@contextlib.contextmanager
def followed(pid: int, kind: str) -> Iterator[None]:
    with subprocess.Popen([MEMACCT, "leaks", "--pid", str(pid), "--kind", kind, "--duration", "1h"],
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as leaks:
        assert leaks.stderr and b"tracing" in leaks.stderr.readline()
        try:
            yield
        finally:
            leaks.send_signal(signal.SIGINT)


def load_seconds(kind: str = "", under: tuple[str, ...] = ()) -> float:
    with tempfile.TemporaryDirectory() as folder, redis.redis(Path(folder), under) as server, \
            followed(server.pid, kind) if kind else contextlib.nullcontext():
        start = time.monotonic()
        subprocess.run([*redis.program("redis-benchmark"), "-p", str(server.port), *LOAD.split()],
                       check=True, stdout=subprocess.DEVNULL)
        return time.monotonic() - start


def unwinding_row(folder: str) -> Row:
    """perf copies the stack at each fault, and libdw unwinds the copies."""
    program = f"{folder}/archive"
    subprocess.run(["g++", "-O2", ROOT / "tests/live/archive.cc", "-o", program], check=True)
    copying = (f"perf record -q -e page-faults:u -c 1 -m 256M --call-graph dwarf -o {folder}/data "
               f"{program} && perf script --no-inline -F ip -i {folder}/data")
    ours = f"{MEMACCT} leaks --kind user -- {program} 2>&1"
    seconds = take_turns({"ours": partial(cpu_seconds, ["sh", "-c", ours]),
                          "copies": partial(cpu_seconds, ["sh", "-c", copying])}, ROUNDS)
    return Row("A stack for each of 15,000 page faults", "perf's copies", seconds["ours"],
               seconds["copies"])


def rows() -> list[Row]:
    seconds = take_turns({"bare": load_seconds, "user": partial(load_seconds, "user"),
                          "heap": partial(load_seconds, "heap"),
                          "heaptrack": partial(load_seconds, under=("heaptrack",))}, ROUNDS)
    found = [Row(f"Redis under `leaks --kind {kind}`", peer, seconds[kind], seconds[name],
                 1.1 if (kind, name) == ("user", "bare") else None, "s")
             for kind in ("user", "heap")
             for name, peer in (("bare", "bare"), ("heaptrack", "under heaptrack"))]
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        return [*found, unwinding_row(folder)]
