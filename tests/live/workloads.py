"""Starts and steers build/workload; workload/workload.h describes the other side."""

import os
import signal
import subprocess
from typing import Sequence
from unittest import SkipTest

from tests.live import kernel
from tests.paths import WORKLOAD


class Workload:
    """A process that holds a known amount of memory from construction until close().

    With `wait`, it holds nothing until step(). A further step() makes it free the memory and
    live on. `prefix` is a command that execs it, such as unshare.
    """

    def __init__(self, name: str, *arguments: object, wait: bool = False,
                 prefix: Sequence[str] = ()) -> None:
        command = [*prefix, WORKLOAD, *(["--wait"] if wait else []), name, *map(str, arguments)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        start_new_session=True)
        self.name = name
        self.pid = self.process.pid
        self.notes: dict[str, list[int]] = {}
        try:
            self.await_ready()
        except BaseException:
            self.close()
            raise

    @property
    def pids(self) -> list[int]:
        return [self.pid, *self.notes.get("child", [])]

    @property
    def address(self) -> int:
        """Where its first region starts."""
        return self.notes["address"][0]

    def await_ready(self) -> None:
        for line in self.process.stdout or ():
            key, _, value = line.decode().strip().partition(" ")
            if key == "ready":
                return
            if key == "unsupported":
                raise SkipTest(f"this kernel lacks {value}")
            self.notes.setdefault(key, []).append(int(value))
        raise RuntimeError(f"workload {self.name} ended before it was ready")

    def nudge(self) -> None:
        """Starts a step that may never end."""
        assert self.process.stdin
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def step(self) -> None:
        self.nudge()
        self.await_ready()

    def close(self) -> None:
        """Returns once it and its children have given their memory back."""
        if self.process.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
            # A process closes its end of the pipe only after it has dropped its address space.
            self.process.communicate()
            # It may let go of its files later still, and with them of shmem and hugetlb pages.
            for pid in self.pids[1:]:
                kernel.wait_until(lambda: kernel.has_ended(pid), f"child {pid} to end")

    def __enter__(self) -> "Workload":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
