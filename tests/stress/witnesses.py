"""Workloads of known size and kind, which stand still while the machine churns."""

import random
from typing import NamedTuple

from tests.live.case import LiveTest
from tests.live.kernel import MIB, PAGE
from tests.live.memacct import Report
from tests.live.places import IN_GUEST
from tests.live.workloads import Workload

BPF_MAP_TYPE_ARRAY = 2
LEAST_MIB = 16 if IN_GUEST else 48


class Holder(NamedTuple):
    workload: Workload
    kind: str
    lines: tuple[str, ...]
    size: int

    def held(self, report: Report) -> int:
        return sum(row["bytes"] for row in report["holdings"] if row["kind"] == self.kind
                   and row["line"] in self.lines and self.workload.pid in row["pids"])


class Witnesses:
    """Compaction and swap can move the pages of `private`, `forked` and `memfd`, and no others."""

    def __init__(self, test: LiveTest, dice: random.Random) -> None:
        def size() -> int:
            return dice.randrange(LEAST_MIB, LEAST_MIB * 3 // 2) * MIB

        self.private_size, self.forked_size = size(), size()
        self.private = test.start("anon", self.private_size)
        self.forked = test.start("cow", self.forked_size)
        memfd, pipes, sockets, array, pinned = (size() for _ in range(5))
        self.memfd = Holder(test.start("memfd", memfd, "witness"), "memfd", ("cache.shmem",), memfd)
        self.fixed = [
            Holder(test.start("pipes", pipes), "pipe", ("kernel.pipes",), pipes),
            Holder(test.start("unixsock", sockets), "socket", ("kernel.network", "kernel.slab"),
                   sockets),
            Holder(test.start("bpfmap", BPF_MAP_TYPE_ARRAY, 4, PAGE, array // PAGE, 0), "bpf_map",
                   ("kernel.bpf",), array),
            Holder(test.start("uring", pinned, "plain"), "io_uring", ("kernel.pinned",), pinned),
        ]

    def process_errors(self, report: Report) -> dict[str, int]:
        private = report.process(self.private.pid)
        family = [report.process(pid) for pid in self.forked.pids]
        return {
            "private": private["unique"] + private["swap"] - self.private_size,
            "forked": sum(row["weighted"] for row in family) + family[0]["swap"] - self.forked_size,
        }
