"""What make says on a system that lacks something, or has it in too old a version."""

import os
import re
import shutil
import subprocess

from tests.live.case import LiveTest
from tests.live.places import host_only
from tests.paths import ROOT


@host_only
class Prerequisites(LiveTest):
    def make(self, *arguments, **variables):
        inherited = {name: value for name, value in os.environ.items()
                     if not name.startswith("MAKE") and name != "WERROR"}
        self.build = self.scratch()
        return subprocess.run(["make", f"BUILD={self.build}", *arguments], cwd=ROOT, text=True,
                              env=inherited | variables, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)

    def refusal(self, *arguments, **variables):
        """What make prints as it stops, before it has compiled anything."""
        done = self.make(*arguments, **variables)
        self.assertNotEqual(done.returncode, 0, done.stdout)
        self.assertEqual(list(self.build.iterdir()), [])
        self.assertNotIn("error:", done.stdout)
        return done.stdout

    def libbpf_of(self, version):
        folder = self.scratch()
        (folder / "libbpf.pc").write_text(f"Name: libbpf\nDescription: BPF\nVersion: {version}\n")
        return {"PKG_CONFIG_PATH": str(folder)}

    def system_with(self, *managers):
        """It has neither a compiler nor a library, and its package managers fail if run."""
        folder = self.scratch()
        for tool in "make", "sed", "uname", "dirname", "nproc", "grep":
            (folder / tool).symlink_to(shutil.which(tool))
        for manager in managers:
            (folder / manager).symlink_to(shutil.which("false"))
        return {"PATH": str(folder)}

    def test_an_old_library_is_named_with_both_versions(self):
        for goal in "all", "run":
            self.assertIn("needs libbpf 1.1 or later, but this system has 0.5.0.",
                          self.refusal(goal, **self.libbpf_of("0.5.0")))

    def test_the_oldest_library_and_later_ones_are_accepted(self):
        for version in "1.1.0", "1.10.0", "2.0":
            done = self.make("need-build", **self.libbpf_of(version))
            self.assertEqual((done.returncode, done.stdout), (0, ""))

    def test_an_old_compiler_is_named(self):
        old = "clang -Wno-builtin-macro-redefined -U__clang_major__ -D__clang_major__=10"
        self.assertIn("needs clang 14 or later", self.refusal(f"CLANG={old}"))

    def test_old_kernel_headers_are_named(self):
        headers = self.scratch()
        (headers / "linux").mkdir()
        (headers / "linux/bpf.h").write_text("union bpf_iter_link_info { int map; };\n")
        self.assertIn("needs the headers of Linux 6.1", self.refusal(CPATH=str(headers)))

    def test_each_package_manager_gets_its_own_names(self):
        for managers, command, names in (
                (["dnf"], "dnf install", {"elfutils-libelf-devel", "json-c-devel", "sqlite-devel"}),
                (["zypper", "apt-get"], "zypper install", {"libjson-c-devel", "sqlite3-devel"}),
                (["pacman"], "pacman -S", {"libbpf", "json-c", "util-linux-libs"})):
            with self.subTest(command):
                said = self.refusal("run", **self.system_with(*managers))
                advice = re.search(f"sudo {command} (.*)", said)
                self.assertTrue(advice, said)
                self.assertLessEqual(names | {"gcc", "clang"}, set(advice[1].split()))
                self.assertNotRegex(said, r"-dev\b")

    def test_an_unknown_system_gets_debians_names(self):
        self.assertRegex(self.refusal("run", **self.system_with()),
                         "equivalent of these Debian packages: .*libbpf-dev")

    def test_warnings_are_errors_only_when_asked(self):
        for variables, strict in ({}, False), ({"WERROR": "1"}, True):
            commands = self.make("--dry-run", **variables).stdout.splitlines()
            compiles = [line for line in commands if " -c " in line]
            self.assertEqual({(" -Wall -Wextra" in line, " -Werror" in line) for line in compiles},
                             {(True, strict)})
