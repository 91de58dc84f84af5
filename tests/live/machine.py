"""Changes to the whole machine, for guests only. Each is undone when the test ends."""

import contextlib
import os
import subprocess
from pathlib import Path
from unittest import SkipTest

from tests.guest.machines import MEMORY_MIB
from tests.live import kernel
from tests.live.case import LiveTest
from tests.live.kernel import HUGE_PAGE, MIB, PAGE
from tests.live.places import IN_GUEST

UNPLUG_SECONDS = 10


def require_guest() -> None:
    if not IN_GUEST:
        raise RuntimeError("this would change the host: mark the test @guest_only")


def command(*words: object) -> None:
    """Runs one of busybox's tools, which start faster under emulation than the host's."""
    require_guest()
    subprocess.run(["/run/kernel/busybox", *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def write(path: str | Path, value: object) -> None:
    require_guest()
    if not Path(path).exists():
        raise SkipTest(f"this kernel lacks {path}")
    Path(path).write_text(f"{value}\n")


def change(test: LiveTest, path: str, value: object, afterwards: object) -> None:
    write(path, value)
    test.addCleanup(write, path, afterwards)


def steady_heaps(test: LiveTest) -> None:
    """In a guest, keeps the heaps of memacct and of the tests from gaining whole huge pages."""
    path = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if IN_GUEST and path.exists() and "[always]" in path.read_text():
        change(test, str(path), "madvise", afterwards="always")


def limited_cgroup(test: LiveTest, limit: int) -> list[str]:
    """Makes a memory cgroup, and returns a prefix that starts a command in it."""
    require_guest()
    on_v1 = Path("/sys/fs/cgroup/memory").is_dir()
    folder = Path("/sys/fs/cgroup/memory/limited" if on_v1 else "/sys/fs/cgroup/limited")
    folder.mkdir()
    test.addCleanup(folder.rmdir)
    # Threads leave a cgroup a moment after their process has closed its files.
    threads = folder / ("tasks" if on_v1 else "cgroup.threads")
    test.addCleanup(kernel.wait_until, lambda: not threads.read_text(), "the cgroup to empty")
    write(folder / ("memory.limit_in_bytes" if on_v1 else "memory.max"), limit)
    return ["sh", "-ec", f'echo $$ >{folder}/cgroup.procs; exec "$@"', "sh"]


def confined_to_node(test: LiveTest, node: int) -> list[str]:
    """Makes a cpuset, and returns a prefix that starts a command in it."""
    top = Path("/sys/fs/cgroup")
    if (top / "memory").is_dir():
        top = test.scratch()
        command("mount", "-t", "cgroup", "-o", "cpuset", "cpuset", top)
        test.addCleanup(command, "umount", top)
    else:
        change(test, f"{top}/cgroup.subtree_control", "+cpuset", afterwards="-cpuset")
    folder = top / "confined"
    folder.mkdir()
    test.addCleanup(folder.rmdir)
    test.addCleanup(kernel.wait_until, lambda: not (folder / "cgroup.procs").read_text(),
                    "the cpuset to empty")
    write(folder / "cpuset.cpus", 0)
    write(folder / "cpuset.mems", node)
    return ["sh", "-ec", f'echo $$ >{folder}/cgroup.procs; exec "$@"', "sh"]


def add_cgroup(test: LiveTest, name: str) -> None:
    require_guest()
    folder = Path("/sys/fs/cgroup") / name
    folder.mkdir()
    test.addCleanup(folder.rmdir)


def swap_on(test: LiveTest, path: str | Path) -> None:
    command("mkswap", path)
    command("swapon", path)
    test.addCleanup(command, "swapoff", path)


def swap_on_disk(test: LiveTest, size: int) -> None:
    path = test.scratch() / "swap"
    path.touch(mode=0o600)
    command("fallocate", "-l", size, path)
    swap_on(test, path)


def swap_on_zswap(test: LiveTest, size: int) -> None:
    change(test, "/sys/module/zswap/parameters/enabled", "Y", afterwards="N")
    swap_on_disk(test, size)


def swap_on_zram(test: LiveTest, size: int) -> None:
    require_guest()
    if subprocess.run(["modprobe", "zram"]).returncode != 0:
        raise SkipTest("this kernel lacks zram")
    write("/sys/block/zram0/disksize", size)
    test.addCleanup(write, "/sys/block/zram0/reset", 1)
    swap_on(test, "/dev/zram0")


def reserve_hugetlb(test: LiveTest, size: int) -> None:
    change(test, "/proc/sys/vm/nr_hugepages", size // HUGE_PAGE, afterwards=0)
    test.assertEqual(kernel.meminfo()["Hugetlb"], size, "size of the hugetlb pool")


def merge_pages(test: LiveTest, size: int) -> None:
    """Runs KSM until it has saved `size`, then stops it and leaves the pages merged."""
    folder = "/sys/kernel/mm/ksm"
    write(f"{folder}/pages_to_scan", 10000)
    change(test, f"{folder}/run", 1, afterwards=2)
    kernel.wait_until(lambda: int(kernel.read(f"{folder}/pages_sharing")) * PAGE >= size, "KSM")
    write(f"{folder}/run", 0)


def set_balloon(size: int) -> None:
    def inflated() -> int:
        return (kernel.vmstat("balloon_inflate") - kernel.vmstat("balloon_deflate")) * PAGE

    write("/run/balloon", MEMORY_MIB - size // MIB)
    kernel.wait_until(lambda: inflated() == size, "the balloon")


def inflate_balloon(test: LiveTest, size: int) -> None:
    test.addCleanup(set_balloon, 0)
    set_balloon(size)


def unplug(state: Path) -> bool:
    """The kernel refuses a block with slab in it, but retries a busy page until it gets a signal.

    ext4 keeps some of its buffers busy for as long as it is mounted.
    """
    require_guest()
    with contextlib.suppress(subprocess.TimeoutExpired):
        subprocess.run(["/run/kernel/busybox", "sh", "-c", f"echo offline >{state}"],
                       stderr=subprocess.DEVNULL, timeout=UNPLUG_SECONDS)
    return state.read_text() == "offline\n"


def unplug_any_block() -> tuple[Path, int]:
    """Returns the block's state file and its size."""
    folder = Path("/sys/devices/system/memory")
    for state in sorted(folder.glob("memory*/state"), reverse=True):
        if state.read_text() == "online\n" and unplug(state):
            return state, int((folder / "block_size_bytes").read_text(), 16)
    raise SkipTest("this kernel has no memory block that can go offline")


def offline_block(test: LiveTest) -> int:
    """Takes one memory block offline, and returns its size."""
    state, size = unplug_any_block()
    test.addCleanup(write, state, "online")
    return size


def movable_block() -> tuple[Path, int]:
    """A block that can go offline at any time. It stays in the movable zone, which does no harm."""
    state, size = unplug_any_block()
    write(state, "online_movable")
    return state, size


def drop_caches() -> None:
    command("sync")
    write("/proc/sys/vm/drop_caches", 3)


def memory_folder(test: LiveTest) -> Path:
    """A tmpfs that every process sees."""
    folder = test.scratch()
    command("mount", "-t", "tmpfs", "memory", folder)
    test.addCleanup(command, "umount", folder)
    return folder


def write_slowly(test: LiveTest, path: Path, mebibytes: int) -> None:
    """Starts to write and sync a file, from a cgroup that may write 4 KiB a second to its disk."""
    device = path.parent.stat().st_dev
    disk = f"{os.major(device)}:{os.minor(device)}"
    change(test, "/sys/fs/cgroup/cgroup.subtree_control", "+io", afterwards="-io")
    add_cgroup(test, "slow")
    write("/sys/fs/cgroup/slow/io.max", f"{disk} wbps=4096")
    writer = subprocess.Popen(["sh", "-ec", "echo $$ >/sys/fs/cgroup/slow/cgroup.procs; exec dd "
                               f"if=/dev/zero of={path} bs=1M count={mebibytes} "
                               "conv=fsync status=none"])
    test.addCleanup(writer.wait)
    test.addCleanup(write, "/sys/fs/cgroup/slow/io.max", f"{disk} wbps=max")


def dump(test: LiveTest | None, name: str) -> Path:
    """Has the host save this guest's memory. `name` ends in .elf or .kdump."""
    path = Path(os.environ["MEMACCT_DUMPS"], name)
    write("/run/dump", name)
    kernel.wait_until(path.exists, "the dump", seconds=600)
    if test:
        test.addCleanup(path.unlink)
    return path
