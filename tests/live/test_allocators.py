"""`memacct allocators` against the kernel's own lists and known workloads."""

import csv
import io
import re

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import HUGE_PAGE, MIB, PAGE
from tests.live.places import guest_only, host_only


def allocators(*arguments):
    kernel.settle()
    kernel.fold_counters()
    return memacct.report("allocators", *arguments)


def rows_of(document, kind):
    return {row["name"]: row for row in document["allocators"] if row["kind"] == kind}


def total_of(document, kind):
    return next(row for row in document["totals"] if row["kind"] == kind)


def slabinfo():
    """Objects in use, object size and bytes, by cache."""
    lines = [line.split() for line in kernel.read("/proc/slabinfo").splitlines()[2:]]
    return {words[0]: (int(words[1]), int(words[3]), int(words[5]) * int(words[14]) * PAGE)
            for words in lines}


def buddyinfo():
    lines = [line.split() for line in kernel.read("/proc/buddyinfo").splitlines()]
    return {f"node{words[1][:-1]}/{words[3]}": [int(word) for word in words[4:]] for words in lines}


class Allocators(LiveTest):
    def test_rows_add_up_and_meet_the_kernels_counters(self):
        document = allocators()
        self.assertEqual([row["kind"] for row in document["totals"]],
                         ["zone", "slab", "vmalloc", "percpu", "hugetlb", "zsmalloc"])
        for row in document["allocators"]:
            parts = [row[key] for key in ("used", "unused", "overhead")]
            self.assertGreaterEqual(row["reserved"], row["committed"], row)
            if None not in parts:
                self.assertEqual(sum(parts), row["committed"], row)
                self.assertGreaterEqual(min(parts), 0, row)
        for total in document["totals"]:
            rows = [row for row in document["allocators"] if row["kind"] == total["kind"]]
            self.assertEqual(total["committed"], sum(row["committed"] for row in rows))
            if total["kernel"] is not None:
                self.assertEqual(total["difference"], total["sum"] - total["kernel"])
                self.assert_near(total["sum"], total["kernel"], total["kernel"] * 0.05,
                                 total["kind"])

    def test_slab_rows_match_slabinfo(self):
        rows, caches = rows_of(allocators(), "slab"), slabinfo()
        self.assertEqual(set(rows) - {"large kmalloc"}, set(caches))
        for name, (_, size, _) in caches.items():
            self.assertEqual(rows[name]["block_size"], size, name)
        for name in "dentry", "kernfs_node_cache":
            objects, _, size = caches[name]
            self.assert_near(rows[name]["blocks"], objects, objects * 0.05, f"objects of {name}")
            self.assert_near(rows[name]["committed"], size, size * 0.05, f"bytes of {name}")

    def test_zones_match_buddyinfo_and_zoneinfo(self):
        document, zones = allocators(), buddyinfo()
        self.assertEqual(set(rows_of(document, "zone")), set(zones))
        self.assertEqual([row["committed"] for row in sorted(rows_of(document, "zone").values(),
                                                             key=lambda row: row["committed"])],
                         sorted(zone.present for zone in kernel.zones() if zone.present))
        for name, counts in zones.items():
            rows = [row for row in document["free_blocks"] if row["zone"] == name]
            free = sum(count * PAGE << order for order, count in enumerate(counts))
            self.assertEqual([row["order"] for row in rows], list(range(len(counts))))
            # memacct's own memory is taken while it reads the list.
            self.assert_near(sum(row["bytes"] for row in rows), free, free * 0.02 + 48 * MIB, name)

    @host_only
    def test_sort_and_top_apply_within_each_kind(self):
        text = memacct.output("allocators", "--format", "csv", "--sort", "unused", "--top", 3)
        rows = list(csv.DictReader(io.StringIO(text)))
        unused = [int(row["unused"]) for row in rows if row["kind"] == "slab"]
        self.assertEqual((len(unused), unused), (3, sorted(unused, reverse=True)))
        self.assertEqual(sum(row["kind"] == "vmalloc" for row in rows), 3)
        self.assertEqual(memacct.run("allocators", "--sort", "weighted").returncode, 2)

    @host_only
    def test_text_has_every_part_and_no_address(self):
        text = memacct.output("allocators", "--top", 1000)
        for part in "dentry", "VmallocUsed", "Free blocks by order", *buddyinfo():
            self.assertIn(part, text)
        self.assertIsNone(re.search("ffff[0-9a-f]{12}", text))

    @guest_only
    def test_half_used_hugetlb_pool(self):
        machine.reserve_hugetlb(self, SIZE)
        self.start("hugetlb", SIZE // 2)
        row = rows_of(allocators(), "hugetlb")["hugepages-2048kB"]
        self.assertEqual([row[key] for key in ("committed", "used", "used_percent", "blocks")],
                         [SIZE, SIZE // 2, 50, SIZE // 2 // HUGE_PAGE])

    @guest_only
    def test_zram_pool(self):
        machine.swap_on_zram(self, 2 * SIZE)
        self.start("swapped", SIZE // 4)
        document = allocators()
        row = rows_of(document, "zsmalloc")["zram0"]
        stored, pool = map(int, kernel.read("/sys/block/zram0/mm_stat").split()[1:3])
        self.assertGreater(pool, PAGE)
        self.assertEqual((row["used"], row["committed"]), (stored, pool))
        self.assertEqual(total_of(document, "zsmalloc")["difference"], 0)
