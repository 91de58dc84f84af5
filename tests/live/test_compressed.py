"""Memory that zram and zswap keep."""

from tests.live import kernel, machine
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB
from tests.live.places import guest_only

LIMIT = 16 * MIB


def zram_bytes():
    return int(kernel.read("/sys/block/zram0/mm_stat").split()[2])


def zswap_bytes():
    if "Zswap" not in kernel.meminfo():
        return int(kernel.read("/sys/kernel/debug/zswap/pool_total_size"))
    return kernel.meminfo()["Zswap"]


@guest_only
class Compressed(LiveTest):
    def assert_store(self, report, name, size):
        self.assertGreater(size, 8 * MIB)
        rows = [row for row in report["holdings"] if row["name"] == name]
        self.assertEqual([row["line"] for row in rows], ["kernel.compressed"])
        self.assert_near(rows[0]["bytes"], size, size * 0.05, name)

    def compare(self, name, pool_bytes, size, limit):
        before = self.report()
        workload = self.start("compressible", size, prefix=machine.limited_cgroup(self, limit))
        after = self.report()
        self.assert_grew(before, after, ["kernel.compressed"], pool_bytes())
        self.assert_store(after, name, pool_bytes())
        self.assertGreaterEqual(after.process(workload.pid)["swap"], size - limit)
        self.assertEqual(after["totals"]["over_accounted"], 0)

    def test_zram(self):
        machine.swap_on_zram(self, 4 * SIZE)
        self.compare("/dev/zram0", zram_bytes, 2 * SIZE, LIMIT)

    def test_zswap(self):
        # The pool is charged to the cgroup, so the limit must have room for it.
        machine.swap_on_zswap(self, 4 * SIZE)
        self.compare("zswap", zswap_bytes, 2 * SIZE, 5 * LIMIT)

    def test_zswap_in_front_of_zram(self):
        machine.swap_on_zram(self, 4 * SIZE)
        prefix = machine.limited_cgroup(self, 3 * LIMIT)
        self.start("compressible", SIZE * 3 // 2, prefix=prefix)
        machine.change(self, "/sys/module/zswap/parameters/enabled", "Y", afterwards="N")
        self.start("compressible", SIZE // 2, prefix=prefix)
        report = self.report()
        self.assert_store(report, "/dev/zram0", zram_bytes())
        self.assert_store(report, "zswap", zswap_bytes())
