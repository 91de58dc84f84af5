"""The deep search, in guests only. What a driver took is the fall of free memory."""

import contextlib
import mmap
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from tests.live import drivers, kernel, machine, memacct
from tests.live.case import LiveTest
from tests.live.culprits import unwrapped
from tests.live.drivers import load, loop_disk, shell
from tests.live.kernel import MIB
from tests.live.places import HERE, runs_on

LEAKY = ("leaky-6.1", "leaky-6.12")


def by_module(report):
    sizes = Counter()
    for row in report["holdings"]:
        if row["module"]:
            sizes[row["module"]] += row["bytes"]
    return sizes


def leaks(report, line=None):
    return sum(row["bytes"] for row in report.holdings("unreferenced")
               if line in (None, row["line"]))


def kernel_bytes():
    """What is neither free, a process's nor in the page cache."""
    machine.command("sync")
    kernel.settle()
    info = kernel.meminfo()
    return (info["MemTotal"] - kernel.free_bytes() - info["AnonPages"] - info["Cached"]
            - info["Buffers"])


@runs_on(*drivers.GUESTS)
class Drivers(LiveTest):
    """Each case prepares a driver, yields its modules and device, and then makes it take memory."""

    def null_blk(self):
        disk = drivers.null_disk("kept", 256, memory_backed=1)
        yield ("null_blk",), disk
        shell(f"dd if=/dev/zero of=/dev/{disk} bs=1M count=64 oflag=direct status=none")

    def raid5(self):
        load("raid456")
        shell("mdadm -q --create /dev/md0 --run --level=5 --assume-clean --bitmap=none -n3 "
              + " ".join(loop_disk(f"member{number}", 16) for number in range(3)))
        yield ("raid456",), "md0"
        machine.write("/sys/block/md0/md/stripe_cache_size", 4096)

    def integrity_tags(self):
        load("dm-integrity")
        machine.write("/sys/module/dm_bufio/parameters/max_cache_size_bytes", 256 * MIB)
        shell(f"dmsetup create tags --table '0 120000000 integrity {loop_disk('tags', 65536)} 0 32 "
              "D 3 buffer_sectors:128 journal_sectors:1024 internal_hash:crc32c'; dmsetup mknodes")
        fd = os.open("/dev/mapper/tags", os.O_WRONLY | os.O_DIRECT)
        yield ("dm_bufio",), "dm-0"
        for number in range(600):
            os.pwrite(fd, mmap.mmap(-1, kernel.PAGE), number * 8 * MIB)

    def rings(self, module, settings):
        load(module)
        name = drivers.interface_of(module)
        yield (module,), name
        shell(f"ethtool -G {name} {settings}; ip link set {name} mtu 9000 up; sleep 3")

    def e1000e(self):
        yield from self.rings("e1000e", "rx 4096 tx 4096")

    def e1000(self):
        yield from self.rings("e1000", "rx 4096 tx 4096")

    def vmxnet3(self):
        yield from self.rings("vmxnet3", "rx 2048 rx-jumbo 2048")

    def writecache(self):
        load("dm-writecache")
        table = f"0 32768 writecache s {loop_disk('slow', 16)} {loop_disk('fast', 256)} 512 0"
        yield ("dm_writecache",), None
        shell(f"dmsetup create cached --table '{table}'")

    def nand(self):
        load("nandsim", "mtdblock")
        yield ("nandsim",), None
        shell("dd if=/dev/zero of=/dev/mtd0 bs=512 count=32768 status=none")

    def raid10(self):
        load("raid10")
        for bound in ("min", "max"):  # so that it keeps the buffers of its check
            machine.write(f"/proc/sys/dev/raid/speed_limit_{bound}", 1)
        # Each copy has 1 MiB of them. With less in all, one stale pointer would take a tenth.
        members = " ".join(loop_disk(f"mirror{number}", 32) for number in range(12))
        shell("mdadm -q --create /dev/md1 --run --level=10 --layout=n12 --assume-clean "
              f"--bitmap=none -n12 {members}")
        yield ("raid10",), "md1"
        shell("echo check >/sys/block/md1/md/sync_action; sleep 2")

    def test_each_is_under_its_name(self):
        cases = [self.null_blk(), self.raid5(), self.integrity_tags(), self.e1000e(),
                 self.vmxnet3(), self.writecache(), self.nand(), self.raid10(), self.e1000()]
        owners = [next(case) for case in cases]
        before, took = self.report("--deep"), []
        for case in cases:
            start = kernel_bytes()
            with contextlib.suppress(StopIteration):
                next(case)
            took.append(kernel_bytes() - start)
        plain, after = self.report(), self.report("--deep")
        grown = by_module(after)
        grown.subtract(by_module(before))

        for (modules, device), size in zip(owners, took):
            with self.subTest(modules[0]):
                named = sum(grown.pop(module, 0) for module in modules)
                self.assertGreater(size, 2 * MIB)
                self.assertTrue(size * 0.9 <= named <= size * 1.01 + MIB // 2, (named, size))
                largest = max((row for row in after["holdings"] if row["module"] in modules),
                              key=lambda row: row["bytes"])
                self.assertEqual(largest["device"], device or largest["device"], largest)
        self.assertLess(sum((+grown).values()), sum(took) / 100, f"under other names: {+grown}")
        self.assertLess(after["totals"]["unaccounted"], after["totals"]["physical"] / 1000)
        self.assertLess(leaks(after), MIB)
        self.assertEqual((plain["deep"], after["deep"]), (False, True))
        self.assertEqual(after["blind_spots"], plain["blind_spots"])

        self.assertRegex(" ".join(plain.findings("unaccounted")), "memacct --deep.*memacct leaks")
        self.assertRegex(unwrapped(memacct.output("why", "unaccounted")),
                         "memacct --deep.*memacct leaks")
        self.assertRegex(" ".join(after.findings("driver_memory")), r"pages of null_blk \(")
        dump = machine.dump(self, "drivers.elf")
        why = memacct.output("why", "kernel.drivers", "--deep", "--from", dump)
        self.assertRegex(unwrapped(why),
                         r"pages of raid456 \(md0\) \S+ ?\S*through [^|]*raid5-md0 > pages")
        dumped = by_module(memacct.report("--deep", "--from", dump))
        for module, size in by_module(after).items():
            self.assert_near(dumped[module], size, MIB + size / 50, f"{module} in the dump")


@runs_on(*LEAKY)
class Hoarder(LiveTest):
    def hoard(self, **mebibytes):
        module = Path(os.environ["MEMACCT_BUILD"], f"module-{HERE.split('-')[1]}/hoarder.ko")
        if not module.exists():
            self.skipTest("apt offers no headers for this kernel")
        machine.command("insmod", module, *(f"{name}={size}" for name, size in mebibytes.items()))
        self.addCleanup(machine.command, "rmmod", "hoarder")

    def test_dropped_pages_and_objects(self):
        before = self.report("--deep")
        self.hoard(drop_pages=64, drop_objects=8)
        dump = machine.dump(self, "leaky.elf")
        for after in (self.report("--deep"), memacct.report("--deep", "--from", dump)):
            for line, size in (("unaccounted.unreferenced", 64 * MIB), ("kernel.slab", 8 * MIB)):
                self.assert_near(leaks(after, line) - leaks(before, line), size, size / 20, line)
            self.assertEqual(after.lines("unaccounted.unreferenced"),
                             leaks(after, "unaccounted.unreferenced"))
            self.assertRegex(" ".join(after.findings("kernel_leak")),
                             r"kmalloc-1k objects \(they point to hoarder_request_done \[hoarder")
            self.assertEqual({row["module"] for row in after.holdings("unreferenced")}, {None})
        self.assertIsNone(re.search("ffff[0-9a-f]{12}", memacct.output("why", "-v", "--deep")))

    def test_dropped_cycles_and_large_kmalloc(self):
        """The two objects of each pair point to one another, and to a page."""
        before = self.report("--deep")
        self.hoard(drop_pairs=16, drop_large=8)
        self.assert_near(leaks(self.report("--deep")) - leaks(before), 24 * MIB, MIB, "leaks")

    def test_what_is_kept_is_no_leak(self):
        before = self.report("--deep")
        self.hoard(keep_list=8, keep_chain=8, keep_lru=8, keep_exact=8)
        after = self.report("--deep")
        (row,) = [row for row in after.holdings("driver")
                  if (row["module"], row["line"]) == ("hoarder", "kernel.drivers")]
        self.assert_near(row["bytes"], 32 * MIB, MIB // 2, "pages of the module")
        self.assertRegex(row["chain"], r"^kept_\w+ \[hoarder\] > ")
        self.assertLess(leaks(after) - leaks(before), MIB // 4)


@runs_on(*LEAKY)
class Conduct(LiveTest):
    def test_a_sound_machine_under_stress_has_no_leaks(self):
        before = leaks(self.report("--deep"))
        self.assertLess(before, MIB)
        with subprocess.Popen(["stress-ng", "-q", "--temp-path", self.scratch(), *(
                f"--{name}=1" for name in ("fork", "pipe", "sock", "dentry", "mmap", "open",
                                           "epoll", "sem", "msg", "udp")), "--mmap-bytes=16M"]) \
                as stress:
            try:
                for _ in range(2):
                    report = memacct.report("--deep", prefix=["nice", "-n", "-15"])
                    self.assertLess(leaks(report), MIB, report.holdings("unreferenced"))
                    self.assertNotIn("leaks", " ".join(report["blind_spots"]))
                self.assertIsNone(stress.poll())
            finally:
                stress.terminate()

    def test_it_keeps_to_the_budget(self):
        done = memacct.run("--deep", "--max-memory", "32M", "--format", "json",
                           prefix=["/usr/bin/time", "-f", "%M"])
        self.assertLess(int(done.stderr.split()[-1]) * 1024, 32 * MIB)
        self.assertRegex(done.stdout, rb'"deep": ?true')

    def test_a_recording_keeps_it(self):
        path = self.scratch() / "deep.db"
        memacct.output("record", "--deep", "--count", 1, "--trace", "none", "--db", path)
        memacct.output("record", "--count", 1, "--trace", "none", "--db", path)
        stored = memacct.report("--deep", "--from", f"{path}@1")
        self.assertTrue(stored["deep"])
        self.assertIn("9p", by_module(stored))
        self.assertIn(b"without --deep", memacct.run("--deep", "--from", f"{path}@2").stderr)

    def test_hidden_addresses_leave_leaks_unknown(self):
        machine.change(self, "/proc/sys/kernel/kptr_restrict", 2, afterwards=0)
        report = self.report("--deep")
        self.assertIn("Cannot look for leaks", " ".join(report["blind_spots"]))
        self.assertEqual(report.holdings("unreferenced"), [])
        self.assertIn("9p", by_module(report))


@runs_on(*drivers.GUESTS, "leaky-6.1")
class AnIdleMachine(LiveTest):
    """Its name puts it before the tests that load drivers."""

    def test_little_is_unaccounted(self):
        totals = self.report()["totals"]
        self.assertLess(totals["unaccounted"], MIB // 2 + totals["physical"] * 0.00005)
