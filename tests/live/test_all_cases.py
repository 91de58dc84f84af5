"""Every way to lose memory at once."""

import uuid

from tests.live import kernel, test_pins
from tests.live.case import SIZE
from tests.live.kernel import PAGE
from tests.live.places import IN_GUEST

PART = SIZE // 4 if IN_GUEST else SIZE


class AllCases(test_pins.PinTest):
    def test_the_sheet_adds_up_and_each_holder_is_named(self):
        folder = self.scratch()
        for name in ("anon", "cow", "protnone", "sharedmm", "deadleader"):
            self.start(name, PART)
        self.start("dentries", 50_000, folder)
        holders = [(lines, self.start(*workload)) for lines, *workload in (
            (["cache.shmem"], "memfd", PART, "all"),
            (["cache.shmem"], "deleted", PART, f"/dev/shm/memacct-{uuid.uuid4()}"),
            (["cache.shmem"], "sysv", PART, 1),
            (["kernel.pipes"], "pipes", PART),
            (["kernel.network", "kernel.slab"], "unixsock", PART),
            (["kernel.network", "kernel.slab"], "tcp", PART),
            (["kernel.page_tables"], "pagetables", PART),
            (["kernel.bpf"], "bpfmap", test_pins.ARRAY, 4, PAGE, PART // PAGE, 0),
            (["kernel.pinned"], "uring", PART, "plain"),
            (["kernel.thp_waste"], "thptail", PART, 0),
            (["kernel.stacks"], "threads", PART // (4 * PAGE) if IN_GUEST else 4096),
            (["cache.file"], "deleted", PART, folder / "log"),
        )]
        report = self.report()
        on_disk = holders[-1][1]
        cached = kernel.cached_bytes(f"/proc/{on_disk.pid}/fd/{on_disk.notes['fd'][0]}")
        self.assert_little_unaccounted(report)
        self.assertEqual([check for check in report["checks"] if not check["agrees"]], [])
        for lines, workload in holders:
            with self.subTest(workload.name):
                size = 4096 * 4 * PAGE if workload.name == "threads" and not IN_GUEST else PART
                if lines == ["cache.file"]:  # a host may evict clean pages at any time
                    size = cached
                held = sum(row["bytes"] for row in report["holdings"]
                           if row["line"] in lines and workload.pid in row["pids"])
                self.assert_near(held, size, size * 0.05, f"{workload.name} on {lines}")
