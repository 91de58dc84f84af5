"""The kernel's allocation sites, against workloads of known size."""

import json
import re
import signal
import subprocess
import time
from pathlib import Path

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.kernel import KIB, MIB, PAGE
from tests.live.places import IN_GUEST, guest_only, host_only
from tests.paths import MEMACCT

SIZE = (64 if IN_GUEST else 128) * MIB
CHURN = 64 * MIB
DENTRY_BYTES = 192
BPF_MAP_TYPE_ARRAY, BPF_MAP_TYPE_PERCPU_ARRAY = 2, 6
KERNEL_KINDS = "pages,slab,vmalloc,percpu"

# The kernel frees some things a grace period, or a batch, later.
DEFERRED_FREE_SECONDS = 1.5


def sites_under(result, function, kind=None):
    return [site for site in result["sites"]
            if any(function in frame for frame in site["stack"]) and kind in (None, site["kind"])]


def total(sites):
    return sum(site["bytes"] for site in sites)


class KernelSites(LiveTest):
    def follow(self, *options):
        """Starts the tracer, and returns a function that ends it and gives its result."""
        run = subprocess.Popen([MEMACCT, "leaks", "--duration", "10m", "--format", "json",
                                "--kind", KERNEL_KINDS, *map(str, options)],
                               bufsize=0, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(run.__exit__, None, None, None)
        self.addCleanup(run.kill)
        self.assertIn(b"tracing for", run.stderr.readline())

        def finish():
            run.send_signal(signal.SIGINT)
            output, errors = run.communicate(timeout=memacct.TIME_LIMIT_SECONDS)
            self.assertEqual(run.returncode, 0, errors)
            self.assertNotRegex(output.decode(), r"ffff[0-9a-f]{12}|bpf_trace_run")
            return json.loads(output)
        return finish

    def test_pipes_sampled_slab_vmalloc_and_percpu(self):
        finish = self.follow()
        pipes = self.start("traced_pipes", SIZE)
        self.start("traced_messages", SIZE)
        self.start("bpfmap", BPF_MAP_TYPE_ARRAY, 4, PAGE, 16 * MIB // PAGE, 0)
        self.start("bpfmap", BPF_MAP_TYPE_PERCPU_ARRAY, 4, PAGE, 512, 0)
        self.start("anon", 32 * MIB)
        result = finish()

        written = sites_under(result, "pipe_write", "pages")
        self.assert_near(total(written), SIZE, SIZE * 0.05, "pages of pipes")
        largest = max(written, key=lambda site: site["bytes"])
        self.assertEqual(largest["owners"][0]["pid"], pipes.pid)
        self.assertFalse(largest["estimated"])

        messages = sites_under(result, "load_msg")
        self.assert_near(total(messages), SIZE, SIZE * 0.20, "sampled slab, without its pages")
        self.assertTrue(all(site["estimated"] for site in messages if site["kind"] == "slab"))

        self.assert_near(total(sites_under(result, "bpf_map_area_alloc", "vmalloc")), 16 * MIB,
                         256 * KIB, "vmalloc")
        self.assert_near(total(sites_under(result, "array_map_alloc", "pages")), 0, 256 * KIB,
                         "pages beside vmalloc and percpu")
        with open("/sys/devices/system/cpu/possible") as possible:
            percpu = 512 * PAGE * (int(possible.read().split("-")[-1]) + 1)
        self.assertEqual(total(sites_under(result, "array_map_alloc", "percpu")), percpu)
        self.assertLess(total(sites_under(result, "handle_mm_fault")), 4 * MIB)

    def test_exact_slab_of_one_process(self):
        holder = self.start("traced_messages", SIZE, wait=True)
        finish = self.follow("--exact", "--pid", holder.pid)
        self.start("traced_messages", 8 * MIB)
        holder.step()
        messages = sites_under(finish(), "load_msg")
        self.assert_near(total(messages), SIZE, SIZE * 0.02, "slab")
        largest = max(messages, key=lambda site: site["bytes"])
        self.assertFalse(largest["estimated"])
        self.assertIn("1k", largest["cache"])

    def test_what_was_destroyed_is_no_leak(self):
        folder = self.scratch() / "names"
        folder.mkdir()
        workloads = [self.start(*workload, wait=True) for workload in (
            ("unixsock", CHURN),
            ("pagetables", CHURN),
            ("dentries", CHURN // DENTRY_BYTES, folder),
            ("bpfmap", BPF_MAP_TYPE_ARRAY, 4, PAGE, CHURN // PAGE, 0))]
        finish = self.follow(*([] if IN_GUEST else ["--exact"]))
        for workload in workloads:
            workload.step()
            workload.close()
        folder.rmdir()
        time.sleep(DEFERRED_FREE_SECONDS)
        result = finish()
        # The host has other work; a guest has none.
        pids = {workload.pid for workload in workloads}
        left = sum(owner["bytes"] for site in result["sites"] for owner in site["owners"]
                   if owner["pid"] in pids)
        self.assertLess(total(result["sites"]) if IN_GUEST else left, 4 * MIB)
        self.assertGreater(result["trace"]["events"]["slab"], CHURN // DENTRY_BYTES)
        self.assertEqual(result["trace"]["lost_bytes"], 0)

    def test_slab_freed_without_events(self):
        holder = self.start("traced_timers", 10000, wait=True)
        first, second = (self.follow("--exact", "--pid", holder.pid) for _ in range(2))
        holder.step()
        held = total(sites_under(first(), "timer_create", "slab"))
        self.assertGreater(held, 10000 * 200)
        holder.step()
        time.sleep(DEFERRED_FREE_SECONDS)
        left = sites_under(second(), "timer_create", "slab")
        self.assertLess(total(left), held / 10)

    def test_full_stack_table_is_lost_bytes(self):
        refusal = memacct.run("leaks", "--duration", "1s", "--kind", KERNEL_KINDS,
                              "--max-memory", "16M").stderr.decode()
        least = 16 * MIB + int(re.search(r"takes (\d+) KiB more", refusal)[1]) * KIB
        finish = self.follow("--exact", "--max-memory", least)
        self.start("threads", 4).close()  # takes more stacks than the smallest table has
        self.start("traced_pipes", 16 * MIB)
        result = finish()
        self.assertGreaterEqual(result["trace"]["lost_bytes"], 16 * MIB)
        self.assertLess(total(result["sites"]), 8 * MIB)

    @host_only
    def test_page_cache_when_asked_for(self):
        path = self.scratch() / "file"
        result = json.loads(memacct.output(
            "leaks", "--format", "json", "--kind", "pages", "--all-pages", "--",
            "sh", "-c", f"head -c {32 * MIB} /dev/zero >{path}; true"))
        self.assert_near(total(sites_under(result, "vfs_write")), 32 * MIB, MIB, "page cache")

    @host_only
    def test_interrupts_name_no_process(self):
        finish = self.follow("--exact")
        self.start("traced_connections", 1000)
        accepted = sites_under(finish(), "tcp_v4_syn_recv_sock", "slab")
        self.assertGreater(total(accepted), 1000 * KIB)
        for site in accepted:
            self.assertFalse([owner for owner in site["owners"] if owner["pid"]], site)
            self.assertIn("softirq", site["stack"][-1])

    @guest_only
    def test_one_cgroup(self):
        group = Path("/sys/fs/cgroup/leaking")
        (group.parent / "cgroup.subtree_control").write_text("+memory")
        group.mkdir()
        self.addCleanup(group.rmdir)
        inside = self.start("traced_pipes", 8 * MIB, wait=True)
        (group / "cgroup.procs").write_text(str(inside.pid))
        finish = self.follow("--cgroup", "/leaking")
        self.start("traced_pipes", 8 * MIB)
        inside.step()
        written = sites_under(finish(), "pipe_write", "pages")
        self.assert_near(total(written), 8 * MIB, 8 * MIB * 0.05, "pages of pipes")
        self.assertEqual({site["cgroup"] for site in written}, {"/leaking"})

    @host_only
    def test_unknown_cache_and_cgroup_are_refused(self):
        for option in ("--cache", "--cgroup"):
            done = memacct.run("leaks", "--duration", "1s", "--kind", "slab", option, "no-such")
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(b"no-such", done.stderr)
