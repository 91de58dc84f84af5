"""Memory of drivers and file systems that every report names, without the deep search."""

import ctypes
import fcntl
import mmap
import os
import struct
import subprocess
from pathlib import Path

from tests.live import drivers, kernel, machine, memacct
from tests.live.culprits import CulpritTest
from tests.live.kernel import MIB
from tests.live.places import runs_on

SIZE = 64 * MIB
VFIO_SET_IOMMU, VFIO_SET_CONTAINER, VFIO_MAP_DMA, VFIO_TYPE1_V2 = 0x3b66, 0x3b68, 0x3b71, 3


class HolderTest(CulpritTest):
    def assert_named(self, kind, size, pid=None, margin=0.05, **columns):
        rows = self.after.holdings(kind, pid)
        self.assert_near(sum(row["bytes"] for row in rows), size, size * margin, f"{rows}")
        self.assertEqual({name: {row[name] for row in rows} for name in columns},
                         {name: {value} for name, value in columns.items()})
        self.assertEqual([text for text in self.after["blind_spots"] if "Cannot name" in text], [])
        return rows

    def keep(self, *fds):
        for fd in fds:
            self.addCleanup(os.close, fd)


@runs_on(*drivers.GUESTS)
class Xfs(HolderTest):
    def fill(self, options, directories, block):
        drivers.load("xfs")
        disk, folder = drivers.loop_disk(f"xfs{block}", 320), self.scratch()
        drivers.shell(f"mkfs.xfs -q -K {options} {disk}; mount {disk} {folder}")
        self.addCleanup(machine.command, "umount", "-d", folder)
        before = self.report()
        self.lose(lambda: drivers.fill_directories(folder, directories))
        # The clusters of inodes and the trees come on top of a block for each directory.
        grown = self.after.lines("cache.filesystem") - before.lines("cache.filesystem")
        self.assertTrue(directories * block <= grown <= directories * (block + 1024) + MIB, grown)
        self.assert_named("xfs_buffers", self.after.lines("cache.filesystem"), module="xfs")
        self.assertLess(self.after["totals"]["unaccounted"] - before["totals"]["unaccounted"], MIB)
        self.assertEqual([row for row in self.after["holdings"] if row["id"] == "vmalloc:unknown"
                          and row["bytes"] > MIB], [])

        # Freezing writes all that is dirty, and then the shrinker can take it.
        drivers.shell(f"fsfreeze -f {folder}; fsfreeze -u {folder}")
        clean = self.report()
        (row,) = [row for row in clean.holdings("xfs_buffers") if "reclaimable" in row["id"]]
        self.assertIn(str(folder), row["name"])
        self.assertGreater(row["bytes"], directories * block * 0.9)
        info = kernel.meminfo()
        self.assertGreater(clean["system"]["reclaimable"] - row["bytes"] * 0.8,
                           info["Active(file)"] + info["Inactive(file)"] + info["KReclaimable"])
        for _ in range(4):  # a buffer survives a few rounds of the shrinker
            machine.drop_caches()
        self.assertLess(self.report().lines("cache.filesystem"), row["bytes"] * 0.1)

    def test_directories(self):
        self.fill("", 4000, 4096)

    def test_directory_blocks_of_several_pages(self):
        self.fill("-n size=16384", 1500, 16384)


@runs_on(*drivers.GUESTS)
class Gpu(HolderTest):
    def fill(self, module, parent):
        drivers.load(module)
        card = drivers.card_of(parent)
        self.lose(lambda: self.keep(drivers.fill_dumb_buffers(card, 4, SIZE // 4)))
        rows = self.assert_named("gem", SIZE, os.getpid(), module=module, device=card.name)
        self.assertEqual(sum(row["count"] for row in rows), 4)
        self.assertGreaterEqual(self.after.process(os.getpid())["held"], SIZE)
        self.assertEqual(self.after.findings("tmpfs") + self.after.findings("shared_memory"), [])
        self.assert_on_first_screen(rf"4 GPU buffers of {module} \({card.name}\)")

    def test_bochs(self):
        self.fill("bochs", "bochs-drm")

    def test_vgem(self):
        self.fill("vgem", "vgem")

    def test_virtio_gpu(self):
        self.fill("virtio_gpu", "virtio-pci")


@runs_on(*drivers.GUESTS)
class Kvm(HolderTest):
    def setUp(self):
        drivers.load("kvm_amd")

    def test_vcpus(self):
        before = self.report()["totals"]["unaccounted"]
        self.lose(lambda: self.keep(*drivers.create_vm(256)))
        rows = self.assert_named("kvm", self.took, os.getpid(), margin=0.25, module="kvm")
        self.assertEqual(sum(row["count"] or 0 for row in rows), 256)
        self.assertLess(self.after["totals"]["unaccounted"] - before, MIB // 4)

    def test_guest_memfd(self):
        (vm,) = drivers.create_vm(0)
        self.keep(vm)
        try:
            fd = fcntl.ioctl(vm, drivers.KVM_CREATE_GUEST_MEMFD,
                             bytearray(struct.pack("Q56x", SIZE)))
        except OSError:
            self.skipTest("this kernel has no guest_memfd for an ordinary machine")
        self.keep(fd)
        if ctypes.CDLL(None).fallocate(fd, 1, ctypes.c_long(0), ctypes.c_long(SIZE)):
            self.fail("cannot fill the guest_memfd")
        self.after = self.report()
        self.assert_named("guest_memfd", SIZE, os.getpid(), line="kernel.pinned")
        self.assertEqual(self.after.findings("pinned"), [])


@runs_on(*drivers.GUESTS)
class Rdma(HolderTest):
    def test_a_region_that_was_unmapped(self):
        drivers.load("rdma_rxe", "ib_uverbs")
        drivers.shell("ip link add roce up type dummy; rdma link add soft0 type rxe netdev roce")
        self.addCleanup(drivers.shell, "rdma link del soft0; ip link del roce")
        verbs, pointer = ctypes.CDLL("libibverbs.so.1"), ctypes.c_void_p
        for name in ("ibv_open_device", "ibv_alloc_pd", "ibv_reg_mr"):
            getattr(verbs, name).restype = pointer
        verbs.ibv_get_device_list.restype = ctypes.POINTER(pointer)
        context = pointer(verbs.ibv_open_device(pointer(verbs.ibv_get_device_list(None)[0])))
        self.addCleanup(verbs.ibv_close_device, context)
        memory, address = drivers.touched_memory(SIZE)
        region = pointer(verbs.ibv_reg_mr(pointer(verbs.ibv_alloc_pd(context)), pointer(address),
                                          ctypes.c_size_t(SIZE), 1))
        self.assertEqual(self.report().holdings("rdma"), [])
        memory.close()
        self.after = self.report()
        self.assert_named("rdma", SIZE, os.getpid(), device="soft0", count=1, estimated=False)
        self.assert_remedy("pinned", "RDMA memory region on soft0, pinned by",
                           lambda: verbs.ibv_dereg_mr(region))


@runs_on("iommu")
class Vfio(HolderTest):
    def test_memory_that_was_unmapped(self):
        drivers.load("vfio_iommu_type1 allow_unsafe_interrupts=1", "vfio-pci ids=1234:11e8")
        (group,) = Path("/dev/vfio").glob("[0-9]*")
        with open("/dev/vfio/vfio", "r+b", 0) as container, open(group, "r+b", 0) as member:
            fcntl.ioctl(member, VFIO_SET_CONTAINER, struct.pack("i", container.fileno()))
            fcntl.ioctl(container, VFIO_SET_IOMMU, VFIO_TYPE1_V2)
            memory, address = drivers.touched_memory(SIZE)
            fcntl.ioctl(container, VFIO_MAP_DMA, struct.pack("2I3Q", 32, 3, address, 0, SIZE))
            # One page in each of many tables, which only physical addresses lead to.
            for number in range(1, 1000):
                fcntl.ioctl(container, VFIO_MAP_DMA, struct.pack(
                    "2I3Q", 32, 3, address, (1 << 32) + number * 2 * MIB, kernel.PAGE))
            self.assertEqual(self.report().holdings("vfio"), [])
            memory.close()
            self.after = self.report("--deep")
            self.assert_named("vfio", SIZE, os.getpid(), line="kernel.pinned")
            self.assertLess(self.after.lines("unaccounted.unreferenced"), MIB // 2)
        self.assertLess(self.report().lines("kernel.pinned"), MIB)


@runs_on("6.1", "6.12", "newest", "newest-rt", "6.18", "6.1-rt")
class HugeZeroPage(HolderTest):
    def test_it_is_named(self):
        kernel.require_transparent_huge_pages()
        machine.change(self, "/sys/kernel/mm/transparent_hugepage/enabled", "always",
                       afterwards=drivers.chosen("/sys/kernel/mm/transparent_hugepage/enabled"))
        with mmap.mmap(-1, 8 * MIB, flags=mmap.MAP_PRIVATE) as memory:
            self.assertEqual(memory[4 * MIB], 0)
            self.assertEqual([row["bytes"] for row in self.report().holdings("fixed")
                              if row["id"] == "fixed:huge_zero_page"], [kernel.HUGE_PAGE])


@runs_on("zfs")
class Zfs(HolderTest):
    def test_the_arc(self):
        def kstat(file, *names):
            rows = [line.split() for line in kernel.read(f"/proc/spl/kstat/zfs/{file}").split("\n")]
            return sum(int(row[2]) for row in rows if row and row[0] in names)

        folder = Path(os.environ["MEMACCT_BUILD"], "zfs")
        for module in folder.joinpath("modules").read_text().split():
            machine.command("insmod", module)
        os.environ["LD_LIBRARY_PATH"] = f"{folder}/root/lib/x86_64-linux-gnu"
        subprocess.run([folder / "root/sbin/zpool", "create", "-m", "/run/tank", "-o",
                        "cachefile=none", "-O", "compression=off", "tank",
                        drivers.loop_disk("tank", 700)], check=True)
        before = self.report()["totals"]["unaccounted"]
        drivers.shell("dd if=/dev/urandom of=/run/tank/data bs=1M count=192 conv=fsync status=none")
        subprocess.run([folder / "root/sbin/zpool", "sync"], check=True)
        self.after = self.report()
        pages = kstat("abdstats", "scatter_data_size", "scatter_chunk_waste")
        self.assertGreater(pages, 128 * MIB)
        rows = self.assert_named("zfs_arc", pages, margin=0.02, line="cache.filesystem")
        self.assertLess(self.after["totals"]["unaccounted"] - before, MIB)
        self.assert_near(memacct.report("--source", "proc").lines("cache.filesystem"), pages,
                         pages / 50, "the line from /proc")

        (reclaimable,) = [row["bytes"] for row in rows if row["id"] == "zfs_arc:reclaimable"]
        self.assertGreater(reclaimable, 64 * MIB)
        for _ in range(3):
            machine.drop_caches()
        self.assertGreater(pages - self.report().lines("cache.filesystem"), reclaimable * 0.9)
