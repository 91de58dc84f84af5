"""The guests that the live tests run in."""

from typing import NamedTuple

MEMORY_MIB = 1024


class Machine(NamedTuple):
    options: str  # of ./boot
    general: bool = False  # runs every test; otherwise only those that name it


EQUIPMENT = f"-m {MEMORY_MIB} -d 512 -b -t 1800"

MACHINES = {
    "6.12": Machine(f"-k 6.12 {EQUIPMENT} -z -n 2", general=True),
    "6.1": Machine(f"-k 6.1 {EQUIPMENT} -a movablecore=256M", general=True),
    "cgroup-v1": Machine(f"-k 6.1 {EQUIPMENT} -1"),
    "lockdown": Machine("-k 6.12 -a lockdown=confidentiality"),
    "systemd": Machine("-k 6.1"),
    "distribution": Machine(f"-k distribution {EQUIPMENT}", general=True),
}

# Runs only when asked for, or when no other general guest has a kernel.
FALLBACK = "distribution"
