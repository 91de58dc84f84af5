"""An architecture that is not handled stops the build, with a message that says so."""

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
    def test_make_refuses_a_foreign_architecture(self):
        for setting in ("ARCH=riscv64", "CC=clang --target=riscv64-linux-gnu"):
            with self.subTest(setting):
                done = attempt("make", "--dry-run", setting)
                self.assertEqual(done.returncode, 2)
                self.assertRegex(done.stderr, r"arm64 only, not riscv64")

    def test_the_header_refuses_what_make_cannot_see(self):
        for target, handled in (("x86_64-linux-gnu", True), ("aarch64-linux-gnu", True),
                                ("aarch64_be-linux-gnu", False), ("i686-linux-gnu", False),
                                ("x86_64-linux-gnux32", False)):
            with self.subTest(target):
                done = attempt("clang", f"--target={target}", "-ffreestanding", "-fsyntax-only",
                               "-Iuser", "user/machine/arch.h")
                self.assertEqual((done.returncode == 0, "memacct supports" not in done.stderr),
                                 (handled, handled), done.stderr)
