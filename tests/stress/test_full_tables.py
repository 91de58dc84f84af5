"""Each table of the tracers is filled. What is listed and what is lost must cover the workload."""

import json
import re
import signal
import subprocess

from tests.live import machine, memacct
from tests.live.case import LiveTest
from tests.live.kernel import KIB, MIB, PAGE
from tests.live.places import guest_only, host_only
from tests.live.test_cgroups import make_cgroup
from tests.live.test_leaks_user import FAULTER, of_command
from tests.live.watcher import Watcher
from tests.live.workloads import Workload
from tests.paths import MEMACCT, WORKLOAD
from tests.stress.form import full_only
from tests.stress.running import Running, under

# As docs/tracing.md, leaks-kernel.md and leaks-user.md state them.
OWNERS, USER_FILES, USER_PROCESSES = 32768, 4096, 8192
SIZE = 64 * MIB


class FullTest(LiveTest):
    def watch(self, *arguments):
        watcher = Watcher(*arguments)
        self.addCleanup(watcher.close)
        return watcher


@host_only
class Owners(FullTest):
    @full_only
    def test_watch_counts_the_loss_and_recovers(self):
        watcher = self.watch("--by", "process")
        with watcher.between_ticks():  # stopped, it releases no slot
            self.start("traced_children", OWNERS + 4096, PAGE)
        self.assertGreaterEqual(watcher.after_pause()["trace"]["lost"], 4096)

        def is_charged(_):
            with Workload("traced_pipes", SIZE) as later:
                return any(row["pid"] == later.pid and row["traced"]["pages"] >= SIZE
                           for row in watcher.fresh()["processes"])

        watcher.until(is_charged)

    @full_only
    def test_leaks_lists_the_memory_without_its_process(self):
        leaks = Running(self, "leaks", "--kind", "pages")
        leaks.process.send_signal(signal.SIGSTOP)
        self.start("traced_children", OWNERS + 16384, PAGE)
        late = self.start("traced_pipes", SIZE)
        leaks.process.send_signal(signal.SIGCONT)
        result = leaks.finish()
        self.assertGreaterEqual(result["trace"]["lost"], 16384)
        self.assert_near(under(result, "pipe_write"), SIZE, SIZE * 0.05, "pages of pipes")
        largest = max(result["sites"], key=lambda site: site["bytes"])
        self.assertIn(largest["owners"][0]["pid"], (None, late.pid))


@guest_only
class Events(FullTest):
    @full_only
    def test_a_full_ring_counts_its_losses_and_keeps_room_for_a_kill(self):
        parent = make_cgroup(self, "/ring")
        prefix = machine.limited_cgroup(self, 16 * MIB)
        program = self.scratch() / "oom-victim"
        program.symlink_to(WORKLOAD)
        machine.write(parent / "cgroup.subtree_control", "+memory")
        watcher, count = self.watch("--trace", "faults"), 3500
        with watcher.between_ticks():
            for index in range(count):
                (parent / str(index)).mkdir()
                (parent / str(index)).rmdir()
            victim = subprocess.Popen([*prefix, program, "anon", str(SIZE)],
                                      stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            self.assertEqual(victim.wait(), -signal.SIGKILL)
        tick = watcher.after_pause()
        created = len(tick.events("cgroup_created"))
        self.assertLess(created, count, "the ring did not fill")
        self.assert_near(tick["trace"]["lost"], 2 * (count - created), 2, "lost events")
        # A removal that was lost is seen a tick later, by the folder being gone.
        self.assertEqual(sum(len(each.events("cgroup_removed")) for each in (tick, watcher.next())),
                         created)
        self.assertEqual([kill["pid"] for kill in tick.events("oom_kill")], [victim.pid])
        self.assertFalse([path for path in watcher.fresh().cgroups if path.startswith("/ring/")])


@host_only
class KernelLeaks(LiveTest):
    def small_tracer(self, spare):
        options = ("leaks", "--kind", "pages,slab", "--exact", "--max-memory")
        refusal = memacct.run(*options, "16M", "--duration", "1s").stderr.decode()
        least = 16 * MIB + int(re.search(r"takes (\d+) KiB more", refusal)[1]) * KIB
        return Running(self, *options, least + spare)

    def test_objects(self):
        holder = self.start("traced_messages", 2 * SIZE, wait=True)
        leaks = self.small_tracer(4 * MIB)
        holder.step()
        result = leaks.finish()
        listed = under(result, "load_msg")
        self.assertGreater(listed, MIB)
        self.assertLess(listed, SIZE, "the table did not fill")
        self.assertGreaterEqual(listed + result["trace"]["lost_bytes"], 2 * SIZE * 0.99)
        self.assertGreater(result["trace"]["lost"], 0)

    def test_stacks(self):
        leaks = self.small_tracer(0)
        self.start("threads", 4).close()
        self.start("traced_pipes", SIZE)
        result = leaks.finish()
        self.assertEqual(under(result, "pipe_write"), 0, "the table did not fill")
        self.assertGreaterEqual(result["trace"]["lost_bytes"], SIZE)
        self.assertLess(sum(site["bytes"] for site in result["sites"]), SIZE // 8)


@host_only
class UserLeaks(LiveTest):
    def test_files(self):
        count = USER_FILES + 1024
        holder = self.start("code_files", count, wait=True)
        leaks = Running(self, "leaks", "--kind", "user", "--pid", holder.pid)
        holder.step()
        result = leaks.finish()
        self.assertGreaterEqual(result["trace"]["lost"], count - USER_FILES)
        self.assert_near(result["totals"]["user"] + result["trace"]["lost_bytes"], 2 * count * PAGE,
                         16 * PAGE, "touched pages and those of the files, listed and lost")

    @full_only
    def test_the_walk_at_an_exit_stops_and_says_so(self):
        result = of_command(FAULTER, "vast")
        self.assert_near(under(result, "lay_out_vastly"), 8 * MIB, 16 * PAGE, "below the limit")
        self.assertGreater(result["trace"]["lost"], 0)
        self.assertIn("only the lowest 64 GiB", str(result["blind_spots"]))

    @full_only
    def test_processes(self):
        excess, each = 512, 4 * PAGE
        count = USER_PROCESSES + excess
        leaks = subprocess.Popen(
            [MEMACCT, "leaks", "--kind", "user", "--format", "json", "--",
             WORKLOAD, "crowd", str(count), str(count * each)],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(leaks.__exit__, None, None, None)
        self.addCleanup(leaks.kill)
        self.assertIn(b"ready\n", iter(leaks.stderr.readline, b""))
        leaks.send_signal(signal.SIGINT)
        result = json.loads(leaks.stdout.read())
        # Events that the kernel skips on a busy machine count as lost too.
        self.assertIn(result["trace"]["lost"], range(excess, 2 * excess))
        self.assertGreaterEqual(result["totals"]["user"] + result["trace"]["lost_bytes"],
                                USER_PROCESSES * each)
