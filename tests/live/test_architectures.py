"""Any 64-bit architecture builds, for --source proc at least. Others get a message."""

import os
import subprocess

from tests.live.case import LiveTest
from tests.live.places import host_only
from tests.paths import ROOT


def attempt(*command):
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True,
                          env={"PATH": os.environ["PATH"]})


@host_only
class Building(LiveTest):
    def test_make_says_how_to_cross_build_for_a_foreign_architecture(self):
        done = attempt("make", "--dry-run", "ARCH=riscv64")
        self.assertEqual(done.returncode, 2)
        self.assertIn("for riscv64, set CC and PKG_CONFIG", done.stderr)

    def test_only_two_architectures_have_a_census(self):
        for target, lacks in (("x86_64", "false"), ("aarch64", "false"), ("aarch64_be", "true"),
                              ("riscv64", "true"), ("powerpc64le", "true"), ("s390x", "true")):
            with self.subTest(target):
                done = attempt("clang", f"--target={target}-linux-gnu", "-ffreestanding", "-E",
                               "-dM", "-Iuser", "user/machine/arch.h")
                self.assertIn(f"#define ARCH_LACKS_CENSUS {lacks}\n", done.stdout)

    def test_the_header_refuses_32_bits(self):
        for target, handled in (("x86_64-linux-gnu", True), ("i686-linux-gnu", False),
                                ("x86_64-linux-gnux32", False)):
            with self.subTest(target):
                done = attempt("clang", f"--target={target}", "-ffreestanding", "-fsyntax-only",
                               "-Iuser", "user/machine/arch.h")
                self.assertEqual((done.returncode == 0, "memacct supports" not in done.stderr),
                                 (handled, handled), done.stderr)
