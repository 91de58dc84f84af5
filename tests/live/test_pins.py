"""Memory that BPF, io_uring, perf, ftrace, dma-buf and block devices keep."""

import os
import subprocess
from pathlib import Path

from tests.live import kernel, machine, test_holdings
from tests.live.case import SIZE
from tests.live.kernel import MIB, PAGE
from tests.live.places import guest_only

HASH, ARRAY, PERCPU_ARRAY, STACK_TRACE, LRU_HASH, LPM_TRIE, RINGBUF = 1, 2, 6, 7, 9, 11, 27
NO_PREALLOC = 1


def possible_cpus():
    return int(kernel.read("/sys/devices/system/cpu/possible").split("-")[-1]) + 1


def freed_lazily():
    pins = kernel.vmstat("nr_foll_pin_acquired") - kernel.vmstat("nr_foll_pin_released")
    return pins * PAGE + kernel.meminfo()["VmallocUsed"]


class PinTest(test_holdings.HoldingTest):
    def setUp(self):
        # Rings and maps outlive their process for a moment, which the next test must not see.
        most = freed_lazily() + SIZE // 20
        self.addCleanup(kernel.wait_until, lambda: freed_lazily() <= most, "rings and maps to go")

    def named(self, report, name):
        rows = [row for row in report["holdings"] if row["name"] == name]
        self.assertTrue(rows, f"no holding is called {name}")
        return max(rows, key=lambda row: row["bytes"])

    def assert_kept(self, line, size, kind, via):
        row = self.assert_holds(line, size)
        self.assertEqual((row["kind"], [reference["via"] for reference in row["references"]]),
                         (kind, [via]))
        return row

    def assert_appears(self, before, line, name):
        """`line` grew by SIZE, and a holding of that name has it."""
        after = self.report()
        self.assert_grew(before, after, [line], SIZE)
        self.assert_near(self.named(after, name)["bytes"], SIZE, SIZE * 0.05, name)


class PerCpu(PinTest):
    def setUp(self):
        """No waiting afterwards: the kernel keeps emptied chunks for as long as it likes."""

    def test_per_cpu_array(self):
        # The line also has the chunks' own tables, which are in vmalloc.
        def chunks():
            return kernel.meminfo()["Percpu"] + kernel.meminfo()["VmallocUsed"]

        before, chunks_before = self.report(), chunks()
        self.holder = self.start("bpfmap", PERCPU_ARRAY, 4, PAGE,
                                 SIZE // PAGE // possible_cpus(), 0)
        self.after = self.report()
        self.assert_grew(before, self.after, ["kernel.percpu"], chunks() - chunks_before)
        row = self.assert_kept("kernel.percpu", SIZE, "bpf_map", "descriptor")
        self.assertTrue(row["estimated"])


class Bpf(PinTest):
    def hold_map(self, line, size, type_name, *workload, via="descriptor"):
        self.hold(line, size, *workload)
        row = self.assert_kept(line, size, "bpf_map", via)
        self.assertEqual(row["name"], f"ballast ({type_name} map {self.holder.notes['id'][0]})")
        self.assertEqual(row["cgroup"], kernel.memory_cgroup(self.holder.pid))
        return row

    def test_bpfmap(self):
        row = self.hold_map("kernel.bpf", SIZE, "array", "bpfmap", ARRAY, 4, PAGE, SIZE // PAGE, 0)
        self.assertFalse(row["estimated"])

    def test_preallocated_hash(self):
        self.hold_map("kernel.bpf", SIZE, "lru_hash", "bpfmap", LRU_HASH, 8, PAGE, SIZE // PAGE, 0)

    def test_hash_without_preallocation(self):
        # With its header, an element is an object of 2 KiB. Few buckets are read of so many.
        row = self.hold_map("kernel.slab", SIZE, "hash",
                            "bpfmap", HASH, 8, 1900, SIZE // 2048, NO_PREALLOC)
        self.assertTrue(row["estimated"])

    def test_trie(self):
        # A leaf is an object of 4 KiB. Inner nodes are as large, or tiny, by the kernel.
        size = SIZE // 2
        before = self.report()
        self.holder = self.start("bpfmap", LPM_TRIE, 8, 3900, size // PAGE, NO_PREALLOC)
        self.after = self.report()
        growth = self.after.lines("kernel.slab") - before.lines("kernel.slab")
        self.assertGreater(growth, size * 0.95)
        self.assert_kept("kernel.slab", growth, "bpf_map", "descriptor")

    def test_ring_buffer(self):
        self.hold_map("kernel.bpf", SIZE, "ringbuf", "bpfmap", RINGBUF, 0, 0, SIZE, 0)

    def test_stack_traces(self):
        self.hold_map("kernel.bpf", SIZE, "stack_trace",
                      "bpfmap", STACK_TRACE, 4, 1008, SIZE // 1024, 0)

    def test_arena(self):
        self.hold_map("kernel.bpf", SIZE, "arena", "bpf_arena", SIZE)

    def test_map_that_only_a_program_keeps(self):
        self.hold_map("kernel.bpf", SIZE, "array", "bpf_program", SIZE, via="BPF program")
        self.assertEqual([row["name"].split()[0] for row in self.held("kernel.bpf")
                          if row["kind"] == "bpf_program"], ["keeper"])

    @guest_only
    def test_pinned_map_outlives_its_process(self):
        before = self.report()
        with self.start("bpf_pinned", SIZE, "/sys/fs/bpf/ballast") as workload:
            self.addCleanup(os.unlink, "/sys/fs/bpf/ballast")
        self.assert_appears(before, "kernel.bpf", f"ballast (array map {workload.notes['id'][0]})")


class IoUring(PinTest):
    def hold_buffer(self, how, via):
        self.hold("kernel.pinned", SIZE, "uring", SIZE, how)
        self.assertEqual(self.assert_kept("kernel.pinned", SIZE, "io_uring", via)["bytes"], SIZE)

    def test_uring(self):
        self.hold_buffer("plain", "descriptor")

    def test_huge_pages(self):
        self.hold_buffer("huge", "descriptor")

    def test_ring_that_only_a_mapping_keeps(self):
        self.hold_buffer("mapping", "mapping")

    def test_ring_that_only_a_registration_keeps(self):
        self.hold_buffer("registered", "registered ring")

    def test_provided_buffer_rings(self):
        self.hold("kernel.pinned", SIZE, "uring_provided", SIZE)
        self.assert_kept("kernel.pinned", SIZE, "io_uring", "descriptor")

    def test_queues(self):
        # 2 MiB of submissions, and 1.1 MiB of completions that may be rounded up to 2 MiB.
        rings = SIZE // (4 * MIB)
        before = self.report()
        self.holder = self.start("uring_queues", rings)
        self.after = self.report()
        size = sum(row["bytes"] for row in self.held("kernel.drivers"))
        self.assertTrue(3 * MIB * rings <= size <= 4 * MIB * rings, size)
        self.assert_grew(before, self.after, ["kernel.drivers"], size)

    def test_registered_file(self):
        self.hold("cache.shmem", SIZE, "uring_file", SIZE)
        self.assertEqual(self.assert_kept("cache.shmem", SIZE, "memfd", "io_uring")["name"],
                         "memfd:registered")


class Drivers(PinTest):
    def test_perf_buffer(self):
        self.hold("kernel.drivers", SIZE, "perf_buffer", SIZE)
        self.assert_kept("kernel.drivers", SIZE, "perf", "mapping")

    def test_dma_heap(self):
        self.hold("kernel.drivers", SIZE, "dma_heap", SIZE)
        self.assert_kept("kernel.drivers", SIZE, "dma_buf", "descriptor")

    def test_udmabuf_counts_once_beside_its_memfd(self):
        self.hold("cache.shmem", 64 * MIB, "udmabuf", 64 * MIB, "open")
        self.assertEqual([row for row in self.after["holdings"] if row["kind"] == "dma_buf"], [])

    def test_udmabuf_outlives_its_memfd(self):
        self.hold("kernel.pinned", 64 * MIB, "udmabuf", 64 * MIB, "closed")
        self.assert_kept("kernel.pinned", 64 * MIB, "dma_buf", "descriptor")

    @guest_only
    def test_trace_instance(self):
        instance = Path("/sys/kernel/tracing/instances/ballast")
        before = self.report()
        instance.mkdir()
        self.addCleanup(instance.rmdir)
        machine.write(instance / "buffer_size_kb", SIZE // 1024 // possible_cpus())
        self.assert_appears(before, "kernel.drivers", "trace buffer of instance ballast")

    def load(self, module, *options):
        if subprocess.run(["modprobe", module, *options]).returncode != 0:
            self.skipTest(f"this kernel lacks {module}")
        self.addCleanup(machine.command, "rmmod", module)

    @guest_only
    def test_ramdisk(self):
        self.load("brd", "rd_nr=1", f"rd_size={SIZE // 1024}")
        before = self.report()
        with open("/dev/ram0", "wb") as disk:
            for _ in range(SIZE // MIB):
                disk.write(b"x" * MIB)
        self.assert_appears(before, "kernel.drivers", "contents of /dev/ram0")

    @guest_only
    def test_deleted_file_behind_a_loop_device(self):
        self.load("loop")
        before = self.report()
        machine.command("fallocate", "-l", SIZE, "/dev/shm/image")
        machine.command("losetup", "/dev/loop0", "/dev/shm/image")
        self.addCleanup(machine.command, "losetup", "-d", "/dev/loop0")
        os.unlink("/dev/shm/image")
        self.assert_appears(before, "cache.shmem", "/dev/shm/image")
        self.named(self.report(), "preallocated requests of /dev/loop0")
