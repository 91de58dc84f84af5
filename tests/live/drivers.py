"""Stock drivers that are made to take memory, in a guest with devices attached to nothing."""

import ctypes
import fcntl
import mmap
import os
import struct
import subprocess
from pathlib import Path

from tests.live import kernel, machine
from tests.live.kernel import MIB

GUESTS = ("drivers-6.1", "drivers-6.12", "drivers-newest")

DRM_CREATE_DUMB, DRM_MAP_DUMB = 0xc02064b2, 0xc01064b3
KVM_CREATE_VM, KVM_CREATE_VCPU, KVM_CREATE_IRQCHIP = 0xae01, 0xae41, 0xae60
KVM_CREATE_GUEST_MEMFD = 0xc040aed4


def shell(script: str) -> None:
    machine.require_guest()
    subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.DEVNULL,
                   env=os.environ | {"DM_DISABLE_UDEV": "1", "MDADM_NO_UDEV": "1",
                                     "PATH": os.environ["PATH"] + ":/usr/sbin"})


def load(*modules: str) -> None:
    for module in modules:
        shell(f"modprobe {module}")


def chosen(path: str) -> str:
    """The word in brackets."""
    return kernel.read(path).split("[")[1].split("]")[0]


def null_disk(name: str, mebibytes: int, **settings: int) -> str:
    """A disk that forgets what is written, unless the settings say otherwise."""
    load("configfs", "null_blk nr_devices=0")
    if not os.path.ismount("/sys/kernel/config"):
        machine.command("mount", "-t", "configfs", "none", "/sys/kernel/config")
    before = set(os.listdir("/sys/block"))
    folder = Path("/sys/kernel/config/nullb", name)
    folder.mkdir()
    for setting, value in {"size": mebibytes, **settings, "power": 1}.items():
        machine.write(folder / setting, value)
    (disk,) = set(os.listdir("/sys/block")) - before
    return disk


def loop_disk(name: str, mebibytes: int) -> str:
    """Its contents are on the guest's scratch disk, and stay out of the page cache."""
    load("loop")
    with open(f"/run/scratch/{name}", "wb") as image:
        image.truncate(mebibytes * MIB)
    return subprocess.run(["/usr/sbin/losetup", "--direct-io=on", "--show", "-f", image.name],
                          check=True, text=True, stdout=subprocess.PIPE).stdout.strip()


def interface_of(driver: str) -> str:
    return next(link.parent.parent.name for link in Path("/sys/class/net").glob("*/device/driver")
                if link.resolve().name == driver)


def card_of(parent: str) -> Path:
    """The DRM device below the device or driver of that name."""
    return next(Path("/dev/dri", card.name) for card in Path("/sys/class/drm").glob("card?")
                if parent in ((card / "device/driver").resolve().name,
                              (card / "device").resolve().name))


def fill_dumb_buffers(card: Path, count: int, each: int) -> int:
    """Writes and unmaps them. They last for as long as the file descriptor that it returns."""
    fd = os.open(card, os.O_RDWR)
    for _ in range(count):
        request = struct.pack("6IQ", each // 8192, 2048, 32, 0, 0, 0, 0)
        handle = struct.unpack("6IQ", fcntl.ioctl(fd, DRM_CREATE_DUMB, request))[4]
        offset = struct.unpack("2IQ", fcntl.ioctl(fd, DRM_MAP_DUMB,
                                                  struct.pack("2IQ", handle, 0, 0)))[2]
        with mmap.mmap(fd, each, offset=offset) as pixels:
            pixels[::kernel.PAGE] = b"x" * (each // kernel.PAGE)
    return fd


def create_vm(vcpus: int) -> list[int]:
    """The file descriptors of the machine, then of its processors."""
    with open("/dev/kvm", "rb") as kvm:
        vm = fcntl.ioctl(kvm, KVM_CREATE_VM, 0)
    fcntl.ioctl(vm, KVM_CREATE_IRQCHIP, 0)
    return [vm, *(fcntl.ioctl(vm, KVM_CREATE_VCPU, number) for number in range(vcpus))]


def fill_directories(folder: Path, count: int) -> None:
    """Names too long for the inode give each directory a block."""
    (folder / "one").touch()
    for number in range(count):
        (folder / str(number)).mkdir()
        for link in range(2):
            os.link(folder / "one", folder / f"{number}/{link:0250}")
    os.sync()


def touched_memory(size: int) -> tuple[mmap.mmap, int]:
    """Private memory and its address."""
    memory = mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE)
    memory[::kernel.PAGE] = b"x" * (size // kernel.PAGE)
    return memory, ctypes.addressof(ctypes.c_char.from_buffer(memory))
