"""The guests that the live tests run in."""

from typing import NamedTuple

from tests.paths import BUILD

MEMORY_MIB = 1024


class Machine(NamedTuple):
    options: str  # of ./boot
    general: bool = False  # runs every test; otherwise only those that name it
    arch: str = "x86_64"
    # If given, then unless the guest is chosen by name it runs only tests that hold one of these.
    sample: tuple[str, ...] | None = None
    # The same for when it is chosen, if its kernel cannot run every test.
    most: tuple[str, ...] | None = None
    # Unless it is chosen by name, it leaves the tests that hold one of these to another guest.
    omits: tuple[str, ...] = ()


EQUIPMENT = f"-m {MEMORY_MIB} -d 512 -b -t 3600"
# Has 52-bit addresses and pointer authentication, in the form that is quick to emulate.
NEWEST_ARM64 = "max,pauth-impdef=on,sve=off"

# Each of these depends on something that arm64 does its own way.
ARM64_SAMPLE = ("Sheet.test_quiet_machine", "Sheet.test_agrees_with_meminfo",
                "Cases.test_cow", "Cases.test_protnone", "Tracing.test_touched_memory",
                "Tracing.test_mappings_fixed", "test_two_functions_of_a_running_process",
                "test_unusual_frames", "test_each_function_of_glibc", "test_every_path_is_in_btf",
                "test_a_dump_reads", "test_frames_that_numa_balancing")
HOLDERS = ("test_holdings.", "test_pins.", "test_network.", "test_objects.", "test_queues.")
NEWEST_SAMPLE = (*HOLDERS, "test_sheet.", "test_compressed.", "test_allocators.", "test_dumps.",
                 "test_field_paths.", "test_page_moves.", "what_the_kernel_logged")
NEWEST_DRIVERS_SAMPLE = ("AnIdleMachine.", "test_bochs", "Kvm.", "Rdma.", "test_directory_blocks")
OLDEST_TRACING_SAMPLE = ("test_sheet.", "test_processes.", "test_network.", "test_tracing.",
                         "test_field_paths.", "test_dumps.", "test_leaks_user.",
                         "test_leaks_heap.", "Moves.test_a_collapse", "test_install.",
                         "test_machine.", "test_record.Incidents.", "test_service.",
                         "tests.stress.")
OLDEST_SAMPLE = ("test_sheet.", "test_processes.", "test_pins.", "test_old_kernels.")
# Not the tracers, nor the queues of modules, which have no BTF there.
OLDEST_MOST = (*OLDEST_SAMPLE, "test_all_cases.", "test_allocators.", "test_cgroups.",
               "test_compressed.", "test_mappings.", "test_objects.", "test_parts.",
               "test_proc_source.", "test_views.", "test_wss.", "test_holdings.", "test_network.")

# Each is attached to nothing.
DEVICES = " ".join(f"-q -device -q {device}" for device in (
    "e1000e,romfile=", "bochs-display,romfile=", "virtio-gpu-pci", "vmxnet3,romfile=",
    "e1000,romfile="))
DRIVERS = f"-m 1536 -d 1024 -t 1800 {DEVICES}"
IOMMU = "-q -machine -q q35 -q -device -q intel-iommu -q -device -q edu -a intel_iommu=on"

MACHINES = {
    "6.12": Machine(f"-k 6.12 {EQUIPMENT} -z -n 2", general=True, omits=HOLDERS),
    "6.1": Machine(f"-k 6.1 {EQUIPMENT} -a movablecore=256M", general=True,
                   sample=OLDEST_TRACING_SAMPLE),
    "newest": Machine(f"-k newest {EQUIPMENT}", general=True, sample=NEWEST_SAMPLE),
    "newest-rt": Machine(f"-k newest-rt {EQUIPMENT}", general=True, sample=()),
    "6.18": Machine(f"-k 6.18 {EQUIPMENT}", general=True, sample=()),
    "6.1-rt": Machine(f"-k 6.1-rt {EQUIPMENT}", general=True, sample=()),
    "5.10": Machine(f"-k 5.10 {EQUIPMENT} -a movablecore=256M", general=True,
                    sample=OLDEST_SAMPLE, most=OLDEST_MOST),
    "cgroup-v1": Machine(f"-k 6.1 {EQUIPMENT} -1 -n 2"),
    "small": Machine("-k 6.12 -m 512 -d 512 -t 1800"),
    "drivers-6.12": Machine(f"-k 6.12 {DRIVERS}"),
    "drivers-6.1": Machine(f"-k 6.1 {DRIVERS}", sample=()),
    "drivers-newest": Machine(f"-k newest {DRIVERS}", sample=NEWEST_DRIVERS_SAMPLE),
    "leaky-6.12": Machine("-k 6.12 -d 512 -t 1800"),
    "leaky-6.1": Machine("-k 6.1 -d 512 -t 1800", sample=()),
    "containers": Machine("-k 6.12 -m 2048 -d 1024 -t 1800"),
    "kubernetes": Machine("-k 6.12 -m 3072 -d 2048 -t 1800", sample=()),
    "iommu": Machine(f"-k 6.1 {IOMMU}"),
    "zfs": Machine("-k 6.1 -d 1024", sample=()),
    "crashkernel": Machine("-k 6.12 -m 1024 -a crashkernel=256M"),
    "pmem": Machine("-k 6.12 -m 1536 -a memmap=512M!512M"),
    "idle": Machine(f"-k {BUILD}/idle-kernel", sample=()),
    "lockdown": Machine("-k 6.12 -a lockdown=confidentiality"),
    "systemd": Machine("-k 6.1"),
    "distribution": Machine(f"-k distribution {EQUIPMENT}", general=True),
    "arm64-6.12": Machine(f"-k 6.12 {EQUIPMENT} -p neoverse-n1 -n 2", general=True,
                          arch="arm64", sample=ARM64_SAMPLE),
    "arm64-6.1": Machine(f"-k 6.1 {EQUIPMENT}", general=True,
                         arch="arm64", sample=ARM64_SAMPLE[:4]),
    "arm64-systemd": Machine("-k 6.1", arch="arm64", sample=()),
    "arm64-16k": Machine("-k 6.12-16k -p neoverse-n1", arch="arm64", sample=()),
    # Without KASLR the direct map starts at the bottom of the 52 bits.
    "arm64-52bit": Machine(f"-k 6.12 -p {NEWEST_ARM64} -a nokaslr", arch="arm64", sample=()),
    "arm64-nolva": Machine(f"-k 6.12 -p {NEWEST_ARM64} -a arm64.nolva", arch="arm64", sample=()),
}

# Runs only when asked for, or when no other general guest has a kernel.
FALLBACK = "distribution"
