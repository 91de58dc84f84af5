"""Runs `memacct watch` and reads its ticks."""

import contextlib
import json
import os
import signal
import subprocess
import time
from datetime import datetime
from pathlib import Path
from typing import Callable, Iterator

from tests.live import kernel
from tests.live.memacct import TIME_LIMIT_SECONDS, Row
from tests.paths import MEMACCT

# The numbers of poll, or ppoll, and of restart_syscall.
POLL_CALLS = {"x86_64": ("7", "219"), "aarch64": ("73", "128")}


class Tick(Row):
    @property
    def seconds_since_epoch(self) -> float:
        return datetime.fromisoformat(self["time"].replace("Z", "+00:00")).timestamp()

    @property
    def cgroups(self) -> dict[str, Row]:
        return {row["path"]: row for row in self["cgroups"]}

    def events(self, kind: str) -> list[Row]:
        return [event for event in self["events"] if event["kind"] == kind]


class Watcher:
    """Has printed its first tick once it is constructed."""

    def __init__(self, *arguments: object, interval: str = "200ms") -> None:
        self.process = subprocess.Popen(
            [MEMACCT, "watch", "--format", "json", "--interval", interval, *map(str, arguments)],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        self.pid = self.process.pid
        assert self.process.stdout
        self.output = self.process.stdout
        self.ticks: list[Tick] = []
        self.resumed = 0.0
        try:
            self.first = self.next()
        except BaseException:
            self.close()
            raise

    def next(self) -> Tick:
        line = self.output.readline()
        if not line:
            raise AssertionError(f"watch ended with status {self.process.wait()}")
        self.ticks.append(Tick(json.loads(line)))
        return self.ticks[-1]

    def until(self, condition: Callable[[Tick], object]) -> Tick:
        deadline = time.monotonic() + TIME_LIMIT_SECONDS
        while not condition(tick := self.next()):
            if time.monotonic() > deadline:
                raise AssertionError(f"no tick was as expected; the last: {tick}")
        return tick

    def fresh(self) -> Tick:
        """The first tick that begins from now on."""
        now = time.time()
        return self.until(lambda tick: tick.seconds_since_epoch >= now)

    @contextlib.contextmanager
    def between_ticks(self) -> Iterator[None]:
        """Stops it after a tick, so that after_pause() is the one tick that covers the block."""
        while True:
            self.fresh()
            before = self.system_call()
            self.process.send_signal(signal.SIGSTOP)
            kernel.wait_until(lambda: "(stopped)" in kernel.read(f"/proc/{self.pid}/status"),
                              "watch to stop")
            if self.stopped_in_poll(before):
                break
            self.process.send_signal(signal.SIGCONT)
        try:
            yield
        finally:
            self.resumed = time.time()
            self.process.send_signal(signal.SIGCONT)

    def system_call(self) -> list[str]:
        """Its number first; the stack pointer and the program counter last."""
        return kernel.read(f"/proc/{self.pid}/syscall").split()

    def stopped_in_poll(self, before: list[str]) -> bool:
        now, polls = self.system_call(), POLL_CALLS[os.uname().machine]
        # On a signal arm64 forgets the call's number, and steps back one instruction.
        return now[0] in polls or (before[0] in polls and now[-2:-1] == before[-2:-1]
                                   and int(now[-1], 16) == int(before[-1], 16) - 4)

    def after_pause(self) -> Tick:
        return self.until(lambda tick: tick.seconds_since_epoch >= self.resumed - 0.001)

    def bpf_objects(self, kind: str) -> dict[int, int]:
        """The bytes of each "map" or "prog" that it holds, by id."""
        found = {}
        for path in Path(f"/proc/{self.pid}/fdinfo").iterdir():
            with contextlib.suppress(FileNotFoundError):
                fields = dict(line.split(":", 1) for line in path.read_text().splitlines())
                if f"{kind}_id" in fields and "memlock" in fields:
                    found[int(fields[f"{kind}_id"])] = int(fields["memlock"])
        return found

    def cpu_seconds(self) -> float:
        return kernel.cpu_seconds(self.pid)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.output.close()

    def __enter__(self) -> "Watcher":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
