"""The base of the tests that rebuild a fault, ask who is to blame, and apply the remedy."""

import subprocess
from typing import Callable, Sequence

from tests.live import kernel, memacct
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.memacct import Report
from tests.live.workloads import Workload

# Of a guest's free memory, from one moment to the next.
NOISE = 3 * MIB


def inside(workload: Workload, script: str) -> str:
    """Runs commands in the workload's network, IPC and mount namespaces."""
    return subprocess.run(["nsenter", "-t", str(workload.pid), "-n", "-i", "-m", "sh", "-ec",
                           script],
                          check=True, text=True, stdout=subprocess.PIPE).stdout


def unwrapped(text: str) -> str:
    return " ".join(text.split())


def kernel_bytes() -> int:
    info = kernel.meminfo()
    return (info["MemTotal"] - kernel.free_bytes()
            - info["Cached"] - info["Buffers"] - info["AnonPages"])


class CulpritTest(LiveTest):
    # What an earlier test left can be freed or reused during this one, and hide its growth.
    least_kernel_bytes = kernel_bytes()

    def lose(self, take: Callable[[], object]) -> Report:
        """Notes how much memory the fault takes, and waits for that to return after the test."""
        kernel.settle()
        self.free = kernel.free_bytes()
        CulpritTest.least_kernel_bytes = min(self.least_kernel_bytes, kernel_bytes())
        take()
        self.took = self.free - kernel.free_bytes()
        self.took_at_most = max(self.took, kernel_bytes() - self.least_kernel_bytes)
        self.after = self.report()
        return self.after

    def lose_to(self, *workload: object) -> Report:
        def start() -> None:
            self.holder = self.start(str(workload[0]), *workload[1:])
        self.took = 0
        self.addCleanup(self.await_return)
        return self.lose(start)

    def await_return(self) -> None:
        """The kernel frees much of this in the background, which would disturb the next test."""
        kernel.wait_until(lambda: self.free - kernel.free_bytes() < self.took / 4 + 4 * NOISE,
                          "the memory to come back")

    def assert_blamed(self, kind: str, count: int, *also: str, margin: float = 0,
                      pids: Sequence[int] = ()) -> None:
        """The holder has so many of that kind. With those of the other kinds they are at least half
        of what the fault took, and no more than all of it."""
        pids = pids or [self.holder.pid]
        rows = self.after.holdings(kind, pids[0])
        self.assert_near(sum(row["count"] or 0 for row in rows), count, count * margin,
                         f"the count of {rows}")
        named = sum(row["bytes"] // len(row["pids"]) for each in (kind, *also) for pid in pids
                    for row in self.after.holdings(each, pid))
        self.assertGreaterEqual(named, self.took / 2, rows)
        self.assertLessEqual(named, self.took_at_most + NOISE, rows)
        self.assertGreaterEqual(sum(self.after.process(pid)["held"] for pid in pids), named)
        self.assertEqual(sum(row["bytes"] for row in self.after["holdings"]
                             if row["line"] == "kernel.slab"), self.after.lines("kernel.slab"))
        self.assertEqual([text for text in self.after["blind_spots"] if "Cannot name" in text], [])

    def assert_not_reclaimable(self, size: int) -> None:
        """Though the kernel counts so many bytes as reclaimable."""
        info = kernel.meminfo()
        self.assertLess(self.after["system"]["reclaimable"], info["Active(file)"]
                        + info["Inactive(file)"] + info["KReclaimable"] - size * 0.75)

    def assert_on_first_screen(self, pattern: str) -> None:
        self.assertRegex(unwrapped(memacct.output()), pattern)

    def assert_remedy(self, finding: str, pattern: str, remedy: Callable[[], object]) -> None:
        """The finding says that, and is gone once its remedy has been applied."""
        self.assertRegex(" ".join(self.after.findings(finding)), pattern, self.after["findings"])
        remedy()
        self.assertEqual(self.report().findings(finding), [])

    def release(self) -> None:
        self.holder.step()
        self.await_return()
