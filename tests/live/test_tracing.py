"""What the tracers charge, against workloads of known size."""

import json
import signal
import subprocess
import time
from pathlib import Path

from tests.live import machine
from tests.live.case import LiveTest
from tests.live.kernel import KIB, MIB, PAGE
from tests.live.memacct import TIME_LIMIT_SECONDS, Report
from tests.live.places import GENERAL_GUESTS, IN_GUEST, guest_only, host_only, runs_on
from tests.paths import MEMACCT

SIZE = (64 if IN_GUEST else 128) * MIB
PAGES_MARGIN = SIZE * 0.05
SLAB_MARGIN = SIZE * 0.20
OWNER_SLOTS = 32768

# The kernel frees some things a grace period, or a batch, later.
DEFERRED_FREE_SECONDS = 1


def object_bytes(cache):
    return int(Path(f"/sys/kernel/slab/{cache}/slab_size").read_text())


class Tracing(LiveTest):
    def trace(self, *options):
        """Starts the tracers, and returns a function that ends them and gives their report."""
        run = subprocess.Popen([MEMACCT, "--duration", "10m", "--format", "json", *options],
                               bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(run.__exit__, None, None, None)
        self.addCleanup(run.kill)
        self.assertIn(b"tracing for", run.stderr.readline())
        self.tracer = run

        def finish():
            run.send_signal(signal.SIGINT)
            output, errors = run.communicate(timeout=TIME_LIMIT_SECONDS)
            self.assertEqual(run.returncode, 0, errors)
            report = Report(json.loads(output))
            self.assert_adds_up(report)
            return report
        return finish

    def held_and_freed(self, *workload, settle=0):
        """Two reports: while a workload holds its memory, and after it has freed it."""
        self.holder = self.start(*workload, wait=True)
        first, second = self.trace(), self.trace()
        self.holder.step()
        held = first()
        self.holder.step()
        time.sleep(settle)
        return held, second()

    def charged(self, *workload, settle=0):
        return [report.process(self.holder.pid)["traced"]
                for report in self.held_and_freed(*workload, settle=settle)]

    def assert_pages(self, held, freed, size):
        self.assert_near(held["pages"], size, PAGES_MARGIN, "pages while held")
        self.assert_near(freed["pages"], 0, 2 * MIB, "pages once freed")

    def test_touched_memory(self):
        held, freed = self.charged("anon", SIZE)
        self.assert_pages(held, freed, SIZE)
        self.assert_near(held["faults"], SIZE // PAGE, 100, "faults")
        self.assertEqual(held["mapped"] - freed["mapped"], SIZE)

    @runs_on("arm64-6.12", "arm64-6.1")
    def test_a_cpu_without_a_fault_event_is_a_blind_spot(self):
        online = "/sys/devices/system/cpu/cpu1/online"
        undisturbed = self.trace("--trace", "faults")
        self.assertNotIn("CPU came online", " ".join(undisturbed()["blind_spots"]))
        machine.change(self, online, 0, afterwards=1)
        started_without = self.trace("--trace", "faults")
        machine.write(online, 1)
        lost_on_the_way = self.trace("--trace", "faults")
        machine.write(online, 0)
        machine.write(online, 1)
        for finish in (started_without, lost_on_the_way):
            self.assertIn("CPU came online", " ".join(finish()["blind_spots"]))

    def test_pipes(self):
        self.assert_pages(*self.charged("traced_pipes", SIZE), SIZE)

    def test_huge_pages_freed_in_pieces(self):
        self.assert_pages(*self.charged("traced_split", SIZE), SIZE // 2)

    def test_slab_is_not_also_pages(self):
        held, freed = self.charged("traced_messages", SIZE)
        self.assert_near(held["slab"], SIZE, SLAB_MARGIN, "slab while held")
        self.assertTrue(held["estimated"])
        self.assert_near(held["pages"], 0, MIB, "pages beside the slab")
        self.assert_near(freed["slab"] + freed["pages"], 0, 2 * MIB, "slab once freed")

    def test_slab_freed_without_events(self):
        count = 30000
        size = count * object_bytes("posix_timers_cache")
        held, freed = self.charged("traced_timers", count, settle=DEFERRED_FREE_SECONDS)
        # Older kernels allocate a signal beside each timer.
        self.assertTrue(0.8 * size <= held["slab"] <= 1.6 * size, (held, size))
        self.assert_near(freed["slab"], 0, 0.2 * size, "slab once freed")

    def test_mappings_fixed_ones_included(self):
        count, size = 500, 256 * KIB
        held, freed = self.charged("traced_mmaps", count, size)
        self.assertEqual((held["mmaps"], held["mapped"]), (2 * count, count * size))
        self.assertEqual((freed["mmaps"], freed["mapped"]), (2 * count, 0))

    def test_interrupts_are_not_blamed_on_the_bystander(self):
        count = 1000
        client = self.start("traced_connections", count, wait=True)
        finish = self.trace()
        client.step()
        self.assertGreater(finish()["trace"]["kernel"]["slab"], 0.8 * count * object_bytes("TCP"))

    @guest_only
    def test_a_reused_pid_is_a_new_owner(self):
        finish = self.trace()
        parent = self.start("traced_children", 1, SIZE)
        pid, = parent.notes["ended"]
        machine.write("/proc/sys/kernel/ns_last_pid", pid - 1)
        self.assertEqual(self.start("anon", PAGE).pid, pid)
        report = finish()
        self.assert_near(report.process(pid)["traced"]["pages"], 0, 2 * MIB, "the new process")
        self.assert_near(report["trace"]["exited"]["pages"], SIZE, PAGES_MARGIN, "the ended one")

    @runs_on(*GENERAL_GUESTS, "cgroup-v1")
    def test_a_process_keeps_its_figures_across_cgroups(self):
        enter = machine.limited_cgroup(self, 4 * SIZE)
        finish = self.trace()
        # The shell allocates outside the cgroup, then moves in and becomes the workload.
        file = self.scratch() / "file"
        fill = f'printf "%{8 * MIB}s" "" >{file}; exec "$@"'
        mover = self.start("anon", SIZE, prefix=["bash", "-c", fill, "bash", *enter])
        self.assert_near(finish().process(mover.pid)["traced"]["pages"], SIZE + 8 * MIB,
                         PAGES_MARGIN, "pages")

    @host_only
    def test_more_processes_than_the_table_holds(self):
        count = OWNER_SLOTS + 4096
        held, freed = self.held_and_freed("traced_children", count, PAGE)
        self.assertNotIn("table of owners", " ".join(freed["blind_spots"]))
        left = held["trace"]["exited"]["pages"]
        self.assertGreater(left, 0.95 * count * PAGE)
        self.assertGreater(left - freed["trace"]["exited"]["pages"], 0.8 * count * PAGE)

    @host_only
    def test_a_full_table_is_a_counted_loss(self):
        count = OWNER_SLOTS + 4096
        finish = self.trace()
        self.tracer.send_signal(signal.SIGSTOP)  # so that no slot is reclaimed
        self.start("traced_children", count, PAGE)
        self.tracer.send_signal(signal.SIGCONT)
        report = finish()
        self.assertIn("table of owners", " ".join(report["blind_spots"]))
        self.assertGreater(report["trace"]["lost"], count - OWNER_SLOTS)
        self.assertGreater(report["trace"]["exited"]["pages"], 0.95 * count * PAGE)

    @host_only
    def test_a_tracer_that_is_off_gives_unknown(self):
        holder = self.start("traced_messages", SIZE, wait=True)
        finish = self.trace("--trace", "pages")
        holder.step()
        report = finish()
        traced = report.process(holder.pid)["traced"]
        self.assertEqual([traced[key] for key in ("faults", "mmaps", "mapped", "slab")], [None] * 4)
        self.assertIsNone(report["trace"]["events"]["slab"])
        self.assertFalse(traced["estimated"])
        self.assert_near(traced["pages"], SIZE, PAGES_MARGIN, "slab, counted as its pages")
