"""The kernel's own figures, which the tests take as the truth. Sizes are bytes."""

import os
import re
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterable, NamedTuple
from unittest import SkipTest

from tests.paths import BUILD

KIB = 1 << 10
MIB = 1 << 20
PAGE = os.sysconf("SC_PAGE_SIZE")
HUGE_PAGE = 2 * MIB
NOBODY = 65534
AS_NOBODY = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]


def sizes(text: str) -> dict[str, int]:
    """The "Name: 12 kB" lines of meminfo, status and smaps."""
    return {name: int(kib) * KIB for name, kib in re.findall(r"^(\S+):\s+(\d+) kB$", text, re.M)}


def read(path: str) -> str:
    return Path(path).read_text(errors="surrogateescape")


def meminfo() -> dict[str, int]:
    return sizes(read("/proc/meminfo"))


def free_bytes() -> int:
    """With the per-CPU lists, which MemFree leaves out."""
    return meminfo()["MemFree"] + sum(zone.percpu_free for zone in zones())


def status(pid: int) -> dict[str, int]:
    return sizes(read(f"/proc/{pid}/status"))


def vmstat(name: str) -> int:
    return int(dict(line.split() for line in read("/proc/vmstat").splitlines())[name])


class Zone(NamedTuple):
    node: int
    present: int
    managed: int
    free: int
    percpu_free: int
    drift: int  # how far a counter may lag: what each CPU can keep to itself


def zones() -> list[Zone]:
    def total(label: str, text: str) -> int:
        return PAGE * sum(map(int, re.findall(rf"^ +{label} +(\d+)$", text, re.M)))

    labels = ("present", "managed", "pages free", "count:", "vm stats threshold:")
    return [Zone(int(text.partition(",")[0]), *(total(label, text) for label in labels))
            for text in re.split(r"^Node ", read("/proc/zoneinfo"), flags=re.M)[1:]]


class Mapping(NamedTuple):
    start: int
    permissions: str
    name: str
    sizes: dict[str, int]
    flags: list[str]

    def usage(self) -> dict[str, int]:
        """In memacct's terms. smaps keeps hugetlb out of Pss, so it has no weighted size for it."""
        size = self.sizes
        usage = {
            "virtual": size["Size"],
            "unique": size["Private_Clean"] + size["Private_Dirty"] + size["Private_Hugetlb"],
            "shared": size["Shared_Clean"] + size["Shared_Dirty"] + size["Shared_Hugetlb"],
            "swap": size["Swap"],
        }
        if not size["Private_Hugetlb"] and not size["Shared_Hugetlb"]:
            usage["weighted"] = size["Pss"]
        return usage


def smaps(pid: int) -> list[Mapping]:
    """Leaves out [vsyscall], which is no part of the address space."""
    header = r"^([0-9a-f]+)-[0-9a-f]+ (\S+) \S+ \S+ \d+ *(.*)$"
    parts = re.split(header, read(f"/proc/{pid}/smaps"), flags=re.M)[1:]
    return [Mapping(int(start, 16), permissions, name, sizes(body),
                    body.partition("VmFlags:")[2].split())
            for start, permissions, name, body in zip(*[iter(parts)] * 4) if name != "[vsyscall]"]


def placement(pid: int, start: int) -> dict[int, int]:
    """How much of a mapping is on each NUMA node."""
    (line,) = re.findall(rf"^{start:08x} .*", read(f"/proc/{pid}/numa_maps"), re.M)
    return {int(node): int(pages) * PAGE for node, pages in re.findall(r" N(\d+)=(\d+)", line)}


def require_transparent_huge_pages() -> None:
    """Real-time kernels are built without them."""
    if not Path("/sys/kernel/mm/transparent_hugepage").exists():
        raise SkipTest("this kernel lacks transparent huge pages")


def cached_bytes(path: str) -> int:
    """How much of a file is in the page cache."""
    return int(subprocess.run(["fincore", "--bytes", "--noheadings", "--output", "RES", path],
                              capture_output=True, check=True).stdout)


def memory_cgroup(pid: int) -> str:
    """Its path on the v1 hierarchy that has the memory controller, or else on v2."""
    rows = [line.split(":", 2) for line in read(f"/proc/{pid}/cgroup").splitlines()]
    paths = {name: path for _, names, path in rows for name in names.split(",")}
    return paths["memory"] if "memory" in paths else paths[""]


def absent(paths: Iterable[str]) -> set[str]:
    """Those of the fields and constants, such as "page.flags", that its BTF lacks."""
    return set(subprocess.run([BUILD / "absent-paths", *paths], check=True, text=True,
                              stdout=subprocess.PIPE).stdout.split())


def has_ended(pid: int) -> bool:
    try:
        return read(f"/proc/{pid}/stat").rpartition(")")[2].split()[0] in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return True


def cpu_seconds(pid: int) -> float:
    """Of all its threads so far."""
    return time.clock_gettime((~pid << 3) | 2)  # as clock_getcpuclockid() has it


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.05)


def fold_counters() -> None:
    """Reading this file adds each CPU's share of the counters to the totals."""
    read("/proc/sys/vm/stat_refresh")


def settle(seconds: float = 10) -> None:
    """Waits for free memory to stand still, as deferred frees end; on a busy machine, gives up."""
    deadline = time.monotonic() + seconds
    recent: list[int] = []
    while time.monotonic() < deadline:
        fold_counters()
        recent = [*recent[-2:], meminfo()["MemFree"] + sum(zone.percpu_free for zone in zones())]
        if len(recent) == 3 and max(recent) - min(recent) <= MIB:
            return
        time.sleep(0.05)
