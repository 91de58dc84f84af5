"""The systemd unit: its capabilities one by one, and its sandbox under a real systemd."""

import json
import os
import re
import shutil
import subprocess

from tests.live import kernel, machine, memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB, NOBODY
from tests.live.memacct import Report
from tests.live.places import host_only, runs_on
from tests.paths import MEMACCT, ROOT

UNIT = (ROOT / "user/packaging/memacct.service.in").read_text()
CAPABILITIES = re.search(r"^CapabilityBoundingSet=(.*)", UNIT, re.M)[1].split()


def holding(capabilities):
    names = "".join(",+" + name.removeprefix("CAP_").lower() for name in capabilities)
    return ["setpriv", "--no-new-privs", "--inh-caps=-all", f"--bounding-set=-all{names}"]


def without(capability):
    return holding(set(CAPABILITIES) - {capability})


class Capabilities(LiveTest):
    def record(self, *arguments, prefix=()):
        """One report, and what the recorder complained of."""
        folder = self.scratch()
        done = memacct.run("record", "--count", 1, "--dir", folder, *arguments, prefix=prefix)
        self.assertEqual(done.returncode, 0, done.stderr)
        [path] = folder.iterdir()
        return (Report(json.loads(path.read_text())),
                [line for line in done.stderr.decode().splitlines() if "own memory" not in line])

    @host_only
    def test_they_show_all_that_root_sees(self):
        pid = self.start("anon", SIZE, prefix=["setpriv", f"--reuid={NOBODY}"]).pid
        (full, root_log), (held, log) = self.record(), self.record(prefix=holding(CAPABILITIES))
        self.assertLessEqual(set(held["blind_spots"]), set(full["blind_spots"]))
        self.assertEqual(log, root_log)
        self.assert_adds_up(held)
        self.assertIsNotNone(held["trace"])
        self.assert_near(held.process(pid)["unique"], SIZE + MIB, MIB, "unique")

    @host_only
    def test_sys_admin_is_needed(self):
        self.assertEqual(CAPABILITIES, ["CAP_SYS_ADMIN", "CAP_DAC_READ_SEARCH"], "test the others")
        done = memacct.run("record", "--count", 1, "--dir", self.scratch(),
                           prefix=without("CAP_SYS_ADMIN"))
        self.assertEqual(done.returncode, 3)
        self.assertIn(b"CAP_SYS_ADMIN", done.stderr)

    @runs_on("6.1")
    def test_dac_read_search_is_needed_for_a_private_cgroup(self):
        machine.limited_cgroup(self, 2 * SIZE)
        os.chown("/sys/fs/cgroup/limited", NOBODY, NOBODY)
        os.chmod("/sys/fs/cgroup/limited", 0o700)
        for prefix, limits in ((holding(CAPABILITIES), [2 * SIZE]),
                               (without("CAP_DAC_READ_SEARCH"), [])):
            report, log = self.record("--trace", "none", prefix=prefix)
            self.assertEqual(log, [])
            self.assertEqual([row["limit"] for row in report["cgroups"] if row["limit"]], limits)


# systemd as the first process of a pid namespace, with no service but ours.
BOOT = """
mount --bind "$0/state" /var/lib
mount --bind "$0/units" /etc/systemd/system
mount --bind "$0/sbin" /usr/local/sbin
for folder in /run /var/tmp; do mount -t tmpfs tmpfs $folder; done
exec env container=test SYSTEMD_UNIT_PATH=/etc/systemd/system SYSTEMD_GENERATOR_PATH=/none \\
    SYSTEMD_ENVIRONMENT_GENERATOR_PATH=/none /lib/systemd/systemd --unit=memacct.service
"""


@runs_on("systemd", "arm64-systemd")
class Sandbox(LiveTest):
    def boot(self, root):
        for name in "state", "units", "sbin":
            (root / name).mkdir()
        shutil.copy(MEMACCT, root / "sbin")
        (root / "units/sysinit.target").write_text("[Unit]\n")
        (root / "units/memacct.service").write_text(UNIT.replace("@SBINDIR@", "/usr/local/sbin"))
        (root / "units/memacct.service.d").mkdir()
        (root / "units/memacct.service.d/override.conf").write_text(
            "[Service]\nStandardError=file:/var/lib/log\nStandardOutput=null\n")
        machine.require_guest()
        systemd = subprocess.Popen(["unshare", "--pid", "--mount-proc", "--uts", "--kill-child",
                                    "sh", "-ec", BOOT, root], cwd="/")
        self.addCleanup(systemd.wait)
        self.addCleanup(systemd.kill)

    def test_systemd_confines_it_and_it_records(self):
        root = self.scratch()
        self.boot(root)
        db, log = root / "state/memacct/memacct.db", root / "state/log"
        kernel.wait_until(lambda: db.exists() and not memacct.run("history", db).returncode
                          or log.exists() and log.read_text().count("\n") > 1, "a report", 300)
        # This systemd has a PID namespace of its own.
        self.assertRegex(log.read_text(), r"\Amemacct: the host's PID namespace is missing.*\n\Z")
        pid = int(kernel.read("/sys/fs/cgroup/system.slice/memacct.service/cgroup.procs"))
        status = dict(re.findall(r"(\w+):\s*(.*)", kernel.read(f"/proc/{pid}/status")))
        self.assertEqual((f"{int(status['CapEff'], 16):b}".count("1"), status["Seccomp"]),
                         (len(CAPABILITIES), "2"))
        self.assertEqual(int(kernel.read(f"/proc/{pid}/oom_score_adj")), -900)
        kernel.wait_until(lambda: kernel.status(pid)["VmLck"] > 16 * MIB, "it to be locked")

        report = memacct.report("--from", db)
        self.assert_adds_up(report)
        self.assert_little_unaccounted(report)
        self.assertIsNotNone(report["trace"])
        self.assertEqual([spot for spot in report["blind_spots"] if "PID namespace" not in spot],
                         memacct.report()["blind_spots"])
        self.assertIn("memacct.service", [row["unit"] for row in report["cgroups"]])
        self.assertIn("dentry", memacct.output("allocators", "-v", "--from", db))
        self.assertEqual([path.stat().st_mode & 0o777 for path in (db.parent, db)], [0o700, 0o600])
