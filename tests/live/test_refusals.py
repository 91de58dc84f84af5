"""Where memacct cannot work, it says why and what to do in one sentence, with status 3."""

import json
import os
import struct
from pathlib import Path

from tests.live import memacct
from tests.live.case import SIZE, LiveTest
from tests.live.memacct import Report
from tests.live.places import host_only, runs_on

BTF = "/sys/kernel/btf/vmlinux"
BTF_KIND_STRUCT = 4


def with_mount(*arguments):
    """A prefix that mounts something, in a namespace that only its command sees."""
    words = " ".join(f'"${index + 1}"' for index in range(len(arguments)))
    return ["unshare", "--mount", "--propagation=private", "sh", "-ec",
            f'mount {words}; shift {len(arguments)}; exec "$@"', "sh", *map(str, arguments)]


class PageLayout:
    """The running kernel's BTF, and where in it `struct page` is described."""

    def __init__(self):
        self.btf = Path(BTF).read_bytes()
        header, types, _, strings = struct.unpack_from("<4I", self.btf, 4)
        name = self.btf.index(b"\0page\0", header + strings) + 1 - header - strings
        at = header + types
        while True:
            at = self.btf.index(struct.pack("<I", name), at + 1)
            info, self.size = struct.unpack_from("<2I", self.btf, at + 4)
            if at % 4 == 0 and info >> 16 == BTF_KIND_STRUCT << 8:
                break
        self.size_at = at + 8
        self.member_offsets_at = [at + 20 + 12 * index for index in range(info & 0xffff)]

    def altered(self, at, change):
        btf = bytearray(self.btf)
        struct.pack_into("<I", btf, at, change(*struct.unpack_from("<I", btf, at)))
        return btf


class Refusals(LiveTest):
    def assert_refused(self, done, cause, remedy):
        message = done.stderr.decode()
        self.assertEqual((done.returncode, done.stdout), (3, b""), message)
        self.assertRegex(message, r"\Amemacct: [^\n]+\n\Z")
        self.assertNotRegex(message, r"\. [A-Z]", "more than one sentence")
        self.assertRegex(message, cause)
        self.assertRegex(message, remedy)

    def run_with_btf(self, contents):
        path = self.scratch() / "btf"
        path.write_bytes(contents)
        return memacct.run("--format", "json", prefix=with_mount("--bind", path, BTF))

    def test_ordinary_user(self):
        done = memacct.run(prefix=["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"])
        self.assert_refused(done, "CAP_[A-Z]+", "sudo")

    def test_root_without_capabilities(self):
        done = memacct.run(prefix=["setpriv", "--bounding-set=-all", "--inh-caps=-all"])
        self.assert_refused(done, "CAP_[A-Z]+", "root")

    def test_without_btf(self):
        done = memacct.run(prefix=with_mount("-t", "tmpfs", "none", Path(BTF).parent))
        self.assert_refused(done, "BTF", "CONFIG_DEBUG_INFO_BTF")

    def test_truncated_btf(self):
        done = self.run_with_btf(Path(BTF).read_bytes()[:100000])
        self.assert_refused(done, "BTF", "CONFIG_DEBUG_INFO_BTF")

    def test_xen_pv(self):
        if not Path("/sys/hypervisor").is_dir():
            self.skipTest("this kernel lacks /sys/hypervisor")
        folder = self.scratch()
        (folder / "guest_type").write_text("PV\n")
        prefix = with_mount("--bind", folder, "/sys/hypervisor")
        self.assert_refused(memacct.run(prefix=prefix), "Xen PV", "PVH or HVM")
        (folder / "guest_type").write_text("HVM\n")
        self.assert_adds_up(memacct.report(prefix=prefix))

    @host_only
    def test_a_container_that_denies_vmsplice_is_not_refused(self):
        deny = ["strace", "-f", "-o", "/dev/null", "-e", "inject=vmsplice:error=EPERM"]
        self.assert_adds_up(memacct.report(prefix=deny))

    @runs_on("lockdown")
    def test_lockdown(self):
        self.assertIn("[confidentiality]", Path("/sys/kernel/security/lockdown").read_text())
        self.assert_refused(memacct.run(), "lockdown", "boot")
        without_securityfs = with_mount("-t", "tmpfs", "none", "/sys/kernel/security")
        self.assert_refused(memacct.run(prefix=without_securityfs), "lockdown", "boot")

    @runs_on("arm64-16k")
    def test_pages_of_16_kib(self):
        self.assertEqual(os.sysconf("SC_PAGESIZE"), 16384)
        self.assert_refused(memacct.run(), "pages of 16384 bytes", "4 KiB")
        self.assertEqual(memacct.run("doctor").returncode, 3)

    @runs_on("arm64-52bit")
    def test_addresses_of_52_bits(self):
        self.assert_refused(memacct.run(), "52 bits", "arm64.nolva")

    def test_types_of_another_architecture(self):
        """Each architecture fills mm_struct.context in its own way."""
        done = self.run_with_btf(Path(BTF).read_bytes().replace(b"\0context\0", b"\0foreign\0"))
        self.assert_refused(done, "is built for", "a build for this machine")

    def test_wrong_descriptor_size_fails_calibration(self):
        layout = PageLayout()
        done = self.run_with_btf(layout.altered(layout.size_at, lambda size: size + 16))
        self.assert_refused(done, "calibration", "newer memacct")

    def test_misplaced_field_never_gives_a_wrong_sheet(self):
        """A field that memacct does not take from `struct page` may move without harm."""
        layout = PageLayout()
        workload = self.start("anon", SIZE)
        for index, at in enumerate(layout.member_offsets_at):
            with self.subTest(member=index):
                done = self.run_with_btf(layout.altered(at, lambda bit: abs(bit - 64)))
                if done.returncode:
                    self.assert_refused(done, "calibration", "newer memacct")
                    continue
                report = Report(json.loads(done.stdout))
                self.assert_adds_up(report)
                self.assert_little_unaccounted(report)
                self.assertGreaterEqual(report.lines("process.anon"), SIZE)
                unique = report.process(workload.pid)["unique"]
                self.assert_near(unique, SIZE, SIZE * 0.05, "unique")
