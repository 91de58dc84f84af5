"""Reports and `watch` while the kernel moves, splits, swaps, unplugs and runs out of memory."""

import random
import subprocess
import time

from tests.live import kernel, machine, memacct
from tests.live.kernel import MIB, PAGE
from tests.live.memacct import TOTALS
from tests.live.places import guest_only
from tests.paths import WORKLOAD
from tests.stress.churned import OVERHEAD, REPORTS, ChurnedTest, counted
from tests.stress.form import short_form_on

SIZE = 64 * MIB


@guest_only
class Upheaval(ChurnedTest):
    restless = None  # has SIZE at all times, in pages that never stay put

    def check_witnesses(self, report, moved):
        super().check_witnesses(report, moved)
        if self.restless:
            row = report.process(self.restless.pid)
            self.measure("restless too high", row["unique"] + row["swap"] - SIZE, OVERHEAD)
            self.measure("restless too low", SIZE - row["unique"] - row["swap"], moved)

    @short_form_on("6.12")
    def test_compaction(self):
        self.prepare()
        self.start("fragmenter", SIZE)
        self.repeat(lambda: (machine.write("/proc/sys/vm/compact_memory", 1), time.sleep(0.2)))
        self.endure({"pgmigrate_success": (counted("pgmigrate_success"), SIZE // 4 // PAGE)})

    @short_form_on("6.12")
    def test_huge_pages_collapse_and_split(self):
        self.prepare()
        self.restless = self.start("collapser", SIZE)
        self.endure({name: (counted(name), 16)
                     for name in ("thp_collapse_alloc", "thp_split_page")})

    def endure_swapping(self):
        self.prepare()
        self.restless = self.start("cycler", SIZE, prefix=machine.limited_cgroup(self, SIZE // 2))
        self.endure({name: (counted(name), SIZE // 8 // PAGE) for name in ("pswpin", "pswpout")})

    @short_form_on()
    def test_swap_on_disk(self):
        machine.swap_on_disk(self, 4 * SIZE)
        self.endure_swapping()

    @short_form_on("6.1")
    def test_swap_on_zram(self):
        machine.swap_on_zram(self, 4 * SIZE)
        self.endure_swapping()


@guest_only
class Hotplug(ChurnedTest):
    def check_sheet(self, report):
        totals = report["totals"]
        self.assert_totals_add_up(totals)
        self.assertIn(totals["physical"], self.sizes)
        for total in TOTALS:
            self.assertEqual(totals[total], sum(size for name, size in report["lines"].items()
                                                if name.startswith(total + ".")))

    def check(self, report, moved):
        """A report that admits to the change need only add up."""
        if "plugged or unplugged" in " ".join(report["blind_spots"]):
            return self.check_sheet(report)
        self.steady += 1
        super().check(report, moved)

    def replug(self):
        for state in "offline", "online_movable":
            time.sleep(self.pauses.uniform(0, 2 * self.report_seconds))
            machine.write(self.block, state)
            self.changes += 1

    @short_form_on("6.1")
    def test_a_block_goes_and_comes(self):
        self.block, size = machine.movable_block()
        whole = sum(zone.present for zone in kernel.zones())
        self.sizes, self.changes, self.steady = (whole, whole - size), 0, 0
        self.prepare()
        started = time.monotonic()
        memacct.report()
        self.report_seconds = time.monotonic() - started
        self.pauses = random.Random(self.dice.random())
        self.repeat(self.replug)
        self.endure({"changes of state": (lambda: self.changes, 4),
                     "steady reports": (lambda: self.steady, REPORTS)})


@guest_only
class NearOom(ChurnedTest):
    def check_witnesses(self, report, moved):
        """Sizes may be dropped for want of memory, but then the report must say so."""
        if report.process(self.witnesses.private.pid)["weighted"] is not None:
            return super().check_witnesses(report, moved)
        self.assertIn("Memory is too short", " ".join(report["blind_spots"]))
        self.measure("anon too low", self.witnesses.private_size + self.witnesses.forked_size
                     - report.lines("process.anon", "process.unseen"), OVERHEAD)

    def check_names(self, report):
        """Without its per-page state a census follows no reference, and says so."""
        if "to follow references" not in " ".join(report["blind_spots"]):
            super().check_names(report)

    def provoke_kill(self):
        subprocess.run(["sh", "-ec", 'echo 1000 >/proc/self/oom_score_adj; exec "$@"', "sh",
                        self.victim, "anon", str(512 * MIB)],
                       stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)

    @short_form_on()
    def test_one_kill_after_another(self):
        self.prepare()
        self.victim = self.scratch() / "oom-victim"
        self.victim.symlink_to(WORKLOAD)
        watcher = self.watch()
        self.start("squeeze", 80 * MIB)
        self.repeat(self.provoke_kill)
        self.endure({"oom_kill": (counted("oom_kill"), 2)}, watcher)
        self.assertTrue([tick for tick in watcher.ticks if tick.events("oom_kill")])
