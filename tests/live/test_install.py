"""What `make install`, `make deb` and `make portable` give, used away from the checkout."""

import json
import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

from tests.live import machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB
from tests.live.memacct import Report
from tests.live.places import host_only, runs_on
from tests.paths import BUILD, PORTABLE, ROOT

INSTALLED = {"sbin/memacct": 0o755, "share/man/man8/memacct.8": 0o644,
             "share/bash-completion/completions/memacct": 0o644,
             "share/zsh/site-functions/_memacct": 0o644,
             "lib/systemd/system/memacct.service": 0o644}


def run(*command, cwd="/", umask=-1):
    """What it prints on both streams. The make that started the tests must not steer it."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    done = subprocess.run([*map(str, command)], cwd=cwd, env=environment, umask=umask, text=True,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, timeout=900)
    if done.returncode:
        raise AssertionError(f"{done.args} ended with status {done.returncode}:\n{done.stdout}")
    return done.stdout


def make(*arguments):
    return run("make", f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, cwd=ROOT, umask=0o077)


def files_in(root):
    return {str(path.relative_to(root)): stat.S_IMODE(path.stat().st_mode)
            for path in root.rglob("*") if not path.is_dir()}


class InstallTest(LiveTest):
    def assert_finds_a_workload(self, *program):
        pid = self.start("anon", SIZE).pid
        report = Report(json.loads(run(*program, "--format", "json")))
        self.assert_adds_up(report)
        self.assert_near(report.process(pid)["unique"], SIZE + MIB, MIB, "unique")


@host_only
class Install(InstallTest):
    def assert_hardened(self, program):
        elf = run("readelf", "--wide", "--segments", "--dynamic", "--dyn-syms", program)
        for mark in "GNU_RELRO", "Flags:.* NOW", "Flags:.* PIE", "__stack_chk_fail", "printf_chk":
            self.assertTrue(re.search(mark, elf), f"readelf shows no {mark}")

    def test_install_stages_five_files_and_uninstall_takes_only_those(self):
        stage = self.scratch() / "a stage"
        make("install", f"DESTDIR={stage}", "PREFIX=/opt/tools")
        self.assertEqual(files_in(stage / "opt/tools"), INSTALLED)
        self.assertIn("\nExecStart=/opt/tools/sbin/memacct record",
                      (stage / "opt/tools/lib/systemd/system/memacct.service").read_text())
        (stage / "opt/tools/sbin/other").touch()
        make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/tools")
        self.assertEqual(list(files_in(stage)), ["opt/tools/sbin/other"])

    def test_a_clone_installs_a_program_manual_and_unit_that_work_without_it(self):
        if not (ROOT / ".git").exists():
            self.skipTest("these sources are no git checkout")
        clone, prefix = self.scratch() / "clone", self.scratch()
        run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
        # Without optimisation it builds in half the time.
        run("make", "install", f"PREFIX={prefix}", "CFLAGS=-O0", cwd=clone)
        self.assertEqual(run("git", "status", "--porcelain", cwd=clone), "")
        shutil.rmtree(clone)
        self.assert_finds_a_workload(prefix / "sbin/memacct")
        manual = ("env", f"MANPATH={prefix}/share/man")
        self.assertIn("EXIT STATUS", run(*manual, "man", "8", "memacct"))
        # It only warns of a setting that it does not know.
        self.assertEqual(run(*manual, "systemd-analyze", "verify",
                             prefix / "lib/systemd/system/memacct.service"), "")

    def test_the_package_passes_lintian_installs_and_is_purged(self):
        package = make("deb").splitlines()[-1]
        tags = run("lintian", "--allow-root", "--fail-on=error", "--display-info", package)
        self.assertNotIn("hardening-no-", tags)

        # With a copy of this machine's list of packages, dpkg checks the dependencies.
        root = self.scratch()
        (root / "var/lib/dpkg").mkdir(parents=True)
        shutil.copy("/var/lib/dpkg/status", root / "var/lib/dpkg")
        dpkg = ("dpkg", f"--root={root}", "--log=/dev/null", "--force-script-chrootless",
                "--path-include=*")
        run(*dpkg, "--install", package)
        self.assertEqual(run(*dpkg, "--verify", "memacct"), "")
        self.assertIn("libbpf", run("dpkg-deb", "--field", package, "Depends"))
        self.assert_hardened(root / "usr/sbin/memacct")
        self.assert_finds_a_workload(root / "usr/sbin/memacct")
        self.assertIn("EXIT STATUS", run("man", "-M", root / "usr/share/man", "memacct"))
        self.assertFalse((root / "etc").exists(), "the unit was enabled")
        run(*dpkg, "--purge", "memacct")
        self.assertEqual([name for name in files_in(root) if "/dpkg/" not in name], [])


@runs_on("6.1")
class Portable(InstallTest):
    @host_only
    def test_it_needs_no_newer_libraries_than_rhel_9_has(self):
        newest = {"GLIBC": (2, 34), "SMARTCOLS": (2, 37)}
        needs = re.findall(r"Name: ([A-Z]+)_(\S+)", run("readelf", "--version-info", PORTABLE))
        self.assertEqual({library for library, _ in needs}, set(newest))
        for library, version in needs:
            self.assertRegex(version, r"^[\d.]+$", library)
            self.assertLessEqual(tuple(map(int, version.split("."))), newest[library], library)

    def test_it_runs_with_nothing_but_libc_and_libsmartcols(self):
        root = self.scratch()
        shutil.copy(PORTABLE, root)
        libraries = re.findall(r"/\S+", run("ldd", PORTABLE))
        self.assertEqual({re.split(r"[.-]", Path(path).name)[0] for path in libraries},
                         {"ld", "libc", "libm", "libsmartcols"})
        for path in libraries:
            (root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, root / path[1:])
        for name, kind in ("proc", "proc"), ("sys", "sysfs"), ("sys/fs/cgroup", "cgroup2"):
            (root / name).mkdir(exist_ok=True)
            machine.command("mount", "-t", kind, kind, root / name)
            self.addCleanup(machine.command, "umount", root / name)
        alone = ("/run/kernel/busybox", "chroot", root, "/memacct")
        self.assert_finds_a_workload(*alone)
        run(*alone, "record", "--count", 1, "--trace", "none", "--db", "/a.db")
        self.assert_totals_add_up(memacct.report("--from", root / "a.db")["totals"])
