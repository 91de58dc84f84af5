"""The base class of tests that take reports, and watch, while the machine churns."""

import json
import signal
import threading
import time
from collections import Counter
from typing import Callable, Mapping

from tests.live import kernel, memacct
from tests.live.case import LiveTest
from tests.live.kernel import HUGE_PAGE, MIB, PAGE
from tests.live.memacct import TIME_LIMIT_SECONDS, Report
from tests.live.places import HERE, IN_GUEST
from tests.live.watcher import Watcher
from tests.stress.form import FULL, dice
from tests.stress.witnesses import Witnesses

REPORTS = (8 if FULL else 2) if IN_GUEST else (30 if FULL else 8)

# A workload's own program, stack and bookkeeping; for a holding also 5%, as in the live tests.
OVERHEAD = 2 * MIB

# No churn here makes any of these, so what they gain is misnamed.
STILL_LINES = ("kernel.image", "kernel.memmap", "kernel.boot", "kernel.balloon", "kernel.drivers",
               "kernel.pinned", "kernel.hugetlb_pool", "process.hugetlb")
STILL_FINDINGS = {"pinned", "unaccounted", "hugetlb_idle"}

# What changes during a census lands here: never more than the churn holds, and only while it lasts.
MOVING_LINES = ("process.unseen", "kernel.other", "free.isolated")
CHURN_BYTES = (96 if IN_GUEST else 768) * MIB
CALM_ATTEMPTS = 5

# Counts of pages that left their frames, and the size of each.
MOVES = {"pgmigrate_success": PAGE, "pswpin": PAGE, "pswpout": PAGE,
         "thp_collapse_alloc": HUGE_PAGE}


def counted(name: str) -> Callable[[], int]:
    return lambda: kernel.vmstat(name)


def moved_bytes() -> int:
    counts = dict(line.split() for line in kernel.read("/proc/vmstat").splitlines())
    return sum(int(counts.get(name, 0)) * size for name, size in MOVES.items())


def mib(size: int) -> str:
    return f"{size / MIB:.1f}M"


def little(report: Report) -> int:
    return max(int(report["totals"]["physical"]) // 1000, 16 * MIB)


class ChurnedTest(LiveTest):
    def setUp(self) -> None:
        self.dice = dice(self)
        self.worst: Counter[str] = Counter()
        self.breaches: list[str] = []

    def prepare(self) -> None:
        """Starts the witnesses, and takes the report that later ones are held against."""
        self.witnesses = Witnesses(self, self.dice)
        self.calm = self.report()
        self.addCleanup(self.check_calm_again)  # runs once the churn's cleanups have ended it

    def check_calm_again(self) -> None:
        """The churn's remains take a moment to go, but what was misnamed stays in every report."""
        for _ in range(CALM_ATTEMPTS):
            report = memacct.report()
            left = {line: report.lines(line) - self.calm.lines(line) for line in MOVING_LINES}
            if max(left.values()) <= little(report):
                return
            time.sleep(1)
        self.fail(f"after the churn these are still higher: {left}")

    def repeat(self, action: Callable[[], object]) -> None:
        """Runs `action` on a thread, over and over, until the test ends."""
        ended = threading.Event()

        def loop() -> None:
            while not ended.is_set():
                action()

        thread = threading.Thread(target=loop)
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(ended.set)

    def measure(self, what: str, error: int, bound: float | None = None) -> None:
        """Keeps the worst error. A breach fails the test at its end, with all the figures."""
        self.worst[what] = max(self.worst[what], error)
        if bound is not None and error > bound:
            self.breaches.append(f"{what}: {mib(error)}, and may be {mib(int(bound))}")

    def check_sheet(self, report: Report) -> None:
        self.assert_adds_up(report)

    def check_names(self, report: Report) -> None:
        for total in "unaccounted", "over_accounted":
            self.measure(total, report["totals"][total] - self.calm["totals"][total],
                         little(report))
        for line in STILL_LINES:
            self.measure(line, report.lines(line) - self.calm.lines(line), little(report))
        for line in MOVING_LINES:
            self.measure(line, report.lines(line) - self.calm.lines(line), CHURN_BYTES)
        known = {finding["id"] for finding in self.calm["findings"]}
        self.breaches += [finding["text"] for finding in report["findings"]
                          if finding["id"] in STILL_FINDINGS - known]
        self.breaches += [f"a check disagrees: {check}" for check in report["checks"]
                          if not check["agrees"]]

    def check_witnesses(self, report: Report, moved: int) -> None:
        """A page that moves during a census can be missed, and a cached one met twice."""
        for name, error in self.witnesses.process_errors(report).items():
            self.measure(f"{name} too high", error, OVERHEAD)
            self.measure(f"{name} too low", -error, moved)
        for holder in self.witnesses.memfd, *self.witnesses.fixed:
            movable = holder is self.witnesses.memfd
            self.measure(holder.kind, abs(holder.held(report) - holder.held(self.calm)),
                         OVERHEAD + moved * movable)
            self.assert_near(holder.held(self.calm), holder.size, holder.size * 0.05, holder.kind)

    def check(self, report: Report, moved: int) -> None:
        self.check_sheet(report)
        self.check_names(report)
        self.check_witnesses(report, moved)

    def take_report(self) -> None:
        options = ["-v"] if self.dice.randrange(3) == 0 else []
        before = moved_bytes()
        done = memacct.run("--format", "json", *options)
        moved = moved_bytes() - before
        self.assertEqual((done.returncode, done.stderr), (0, b""))
        self.measure("moved", moved)
        self.check(Report(json.loads(done.stdout)), moved)

    def check_tick(self, watcher: Watcher) -> None:
        tick = watcher.fresh()
        row, = (row for row in tick["processes"] if row["pid"] == self.witnesses.private.pid)
        self.measure("watch", abs(row["anon"] + row["swap"] - self.witnesses.private_size),
                     OVERHEAD)

    def watch(self) -> Watcher:
        watcher = Watcher("--by", "process", interval="1s" if IN_GUEST else "100ms")
        self.addCleanup(watcher.close)
        return watcher

    def endure(self, evidence: Mapping[str, tuple[Callable[[], int], int]],
               watcher: Watcher | None = None) -> None:
        """Takes the reports, and goes on until each kernel counter has moved by its amount."""
        watcher = watcher or self.watch()
        last = {name: read() for name, (read, _) in evidence.items()}
        movement: Counter[str] = Counter()
        deadline, reports = time.monotonic() + TIME_LIMIT_SECONDS, 0

        while reports < REPORTS or any(movement[name] < evidence[name][1] for name in evidence):
            if reports >= REPORTS and time.monotonic() > deadline:
                self.fail(f"the churn did not happen: {dict(movement)}")
            time.sleep(self.dice.uniform(0, 0.05))
            self.take_report()
            reports += 1
            if reports % 4 == 1:
                self.check_tick(watcher)
            for name, (read, _) in evidence.items():
                now = read()
                movement[name] += abs(now - last[name])
                last[name] = now

        watcher.until(lambda tick: tick["census"]["count"])
        watcher.process.send_signal(signal.SIGINT)
        watcher.process.communicate(timeout=TIME_LIMIT_SECONDS)
        self.assertEqual(watcher.process.returncode, 0, "status of watch")
        errors = [f"{what} {mib(size)}" for what, size in self.worst.items() if size >= MIB // 2]
        print(f"      {HERE}  {reports} reports; {dict(movement)}; worst: {', '.join(errors)}",
              flush=True)
        self.assertFalse(self.breaches, "\n".join(self.breaches))
