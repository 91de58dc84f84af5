"""Boots a guest only to get a dump of it. In that guest it is the main module."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest

from tests.guest.suite import NO_SUCH_KERNEL
from tests.live import drivers, kernel, machine, memacct
from tests.live.kernel import MIB
from tests.live.workloads import Workload
from tests.paths import BUILD, ROOT, WORKLOAD

HOST_NAME = "dumped-guest"
HELD = 32 * MIB
VMCORE = Path("/proc/vmcore")  # only in the crash kernel, which runs the same scene again
KEXEC_FILE_LOAD, KEXEC_FILE_ON_CRASH = 320, 2


def boot(folder: Path, scene: str, options: str) -> None:
    """Leaves in `folder` what the function `scene` of this module saves."""
    done = subprocess.run(
        [ROOT / "tests/guest/boot", *options.split(), "-D", folder, "--", "env",
         f"MEMACCT_BUILD={BUILD}", "MEMACCT_GUEST=dumped", f"MEMACCT_DUMPS={folder}",
         sys.executable, "-B", "-S", "-m", __name__, scene], cwd=ROOT)
    if done.returncode == NO_SUCH_KERNEL:
        raise SkipTest("this machine cannot get or run the guest's kernel")
    done.check_returncode()


def running(folder: Path) -> None:
    """A recording, both of QEMU's forms, and then /proc/vmcore after a crash on purpose."""
    if VMCORE.exists():
        save_vmcore(folder)
        return
    load_crash_kernel()
    machine.write("/proc/sys/kernel/hostname", HOST_NAME)
    memacct.output("record", "--count", 1, "--trace", "none", "--db", "/run/before.db")
    (folder / "before.db").write_bytes(Path("/run/before.db").read_bytes())
    with Workload("memfd", HELD, "dumped"), Workload("cow", HELD):
        machine.dump(None, "guest.elf")
        machine.dump(None, "guest.kdump")
        machine.write("/proc/sysrq-trigger", "c")


def crowded(folder: Path) -> None:
    """Three quarters of the machine in processes, files and pipes."""
    part = kernel.meminfo()["MemTotal"] // 4 // MIB * MIB
    with Workload("cow", part), Workload("memfd", part, "dumped"), Workload("pipes", part // 4), \
            Workload("anon", part * 3 // 4):
        machine.dump(None, "guest.elf")
        machine.dump(None, "guest.kdump")


def kernel_heavy(folder: Path) -> None:
    """About 1 GiB of the kernel's own: a driver's pages, and small objects of several kinds."""
    disk = drivers.null_disk("kept", 1024, memory_backed=1)
    drivers.shell(f"dd if=/dev/zero of=/dev/{disk} bs=1M count=640 oflag=direct status=none")
    with Workload("open_files", 100_000, "sockets", 0), Workload("zombies", 4000), \
            Workload("bare_mappings", 60_000), Workload("unix_datagrams", 64 * MIB, 100):
        machine.dump(None, "guest.elf")


def load_crash_kernel() -> None:
    words = [word for word in kernel.read("/proc/cmdline").split() if "crashkernel" not in word]
    line = " ".join([*words, "nr_cpus=1 irqpoll reset_devices"]).encode() + b"\0"
    files = [os.open(path, os.O_RDONLY) for path in ("/run/kernel/vmlinuz",
                                                     os.environ["GUEST_INITRD"])]
    if ctypes.CDLL(None, use_errno=True).syscall(
            KEXEC_FILE_LOAD, *files, ctypes.c_long(len(line)), line,
            ctypes.c_long(KEXEC_FILE_ON_CRASH)):
        raise OSError(ctypes.get_errno(), "kexec_file_load")


def save_vmcore(folder: Path) -> None:
    machine.command("dd", f"if={VMCORE}", f"of={folder}/vmcore", "bs=1M", "status=none")


def oom_panic(folder: Path) -> None:
    if VMCORE.exists():
        save_vmcore(folder)
        return
    load_crash_kernel()
    machine.write("/proc/sys/vm/panic_on_oom", 1)
    os.symlink(WORKLOAD, "/run/glutton")
    subprocess.run(["/run/glutton", "anon", str(kernel.meminfo()["MemTotal"])])
    raise AssertionError("the kernel did not panic")


if __name__ == "__main__":
    machine.require_guest()
    globals()[sys.argv[1]](Path(os.environ["MEMACCT_DUMPS"]))
