"""A process's memory by the kernel's figures, with its BPF maps counted once."""

import contextlib
import re
import subprocess
from pathlib import Path

from tests.live import kernel


def bpf_bytes(pid: int) -> int:
    """Of its maps and programs, however many descriptors lead to each."""
    found = {}
    for path in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            text = path.read_text()
            name = re.search(r"^(map|prog)_id:.*", text, re.M)
            size = re.search(r"^memlock:\s*(\d+)", text, re.M)
            if name and size:
                found[name[0]] = int(size[1])
    return sum(found.values())


def resident_bytes(pid: int) -> int:
    """Without the maps that it has mapped."""
    mappings = re.findall(r"^[0-9a-f]+-(.*)\n(?:.*\n)*?Rss:\s*(\d+)",
                          kernel.read(f"/proc/{pid}/smaps"), re.M)
    return sum(int(kib) << 10 for heading, kib in mappings if "bpf-map" not in heading)


def helpers_bytes(pid: int) -> int:
    """What the children that are still memacct do not share with it."""
    total = 0
    for child in kernel.read(f"/proc/{pid}/task/{pid}/children").split():
        if kernel.read(f"/proc/{child}/comm") == kernel.read(f"/proc/{pid}/comm"):
            sizes = kernel.sizes(kernel.read(f"/proc/{child}/smaps_rollup"))
            total += sizes["Private_Clean"] + sizes["Private_Dirty"]
    return total


def peak_bytes(process: "subprocess.Popen[bytes]") -> int:
    """Samples it without pause until it ends. VmHWM gives away a peak between two samples."""
    peak = high_water = 0
    while process.poll() is None:
        # An ending process loses its files, and the lines about its memory.
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, KeyError):
            resident = resident_bytes(process.pid)
            status = kernel.status(process.pid)
            if status["VmHWM"] > high_water:
                high_water = status["VmHWM"]
                resident = min(resident, resident_bytes(process.pid))
                resident += high_water - status["VmRSS"]
            peak = max(peak, resident + bpf_bytes(process.pid) + helpers_bytes(process.pid))
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return peak
