"""Reports and `watch` under stress-ng."""

import os
import re
import signal
import subprocess
from contextlib import suppress

from tests.live import kernel
from tests.live.kernel import PAGE
from tests.live.places import EVERYWHERE, IN_GUEST, host_only, runs_on
from tests.stress.churned import CHURN_BYTES, ChurnedTest, counted
from tests.stress.form import full_only

# In a network namespace of its own, as nobody, and with few enough sockets to bound their memory.
CONFINED = ("unshare", "--net", "sh", "-ec", 'ip link set lo up; exec "$@"', "sh",
            "prlimit", f"--nofile={256 if IN_GUEST else 4096}",
            "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=INT")
MANY = 20 if IN_GUEST else 500


def forks():
    return int(re.search(r"^processes (\d+)", kernel.read("/proc/stat"), re.M)[1])


def dentries():
    return int(kernel.read("/proc/sys/fs/dentry-state").split()[0])


def tcp_segments(pid):
    names, values = (line.split() for line in kernel.read(f"/proc/{pid}/net/snmp").splitlines()
                     if line.startswith("Tcp:"))
    return int(values[names.index("InSegs")])


@runs_on(*EVERYWHERE)
class Stressors(ChurnedTest):
    def stress(self, options):
        self.prepare()
        folder = self.scratch()
        folder.chmod(0o777)
        self.stressor = subprocess.Popen(
            [*CONFINED, "stress-ng", "--timeout", "10m", "--seed", str(self.dice.getrandbits(31)),
             "--temp-path", folder, "--no-oom-adjust", *options.split()],
            cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            start_new_session=True)
        self.addCleanup(self.end_stressor)
        for line in self.stressor.stdout:
            if b"dispatching hogs" in line:
                return
        self.fail("stress-ng did not start")

    def end_stressor(self):
        ended_early = self.stressor.poll() is not None
        with suppress(ProcessLookupError):
            os.killpg(self.stressor.pid, signal.SIGKILL)
        said = self.stressor.communicate()[0].decode(errors="replace")
        self.assertFalse(ended_early or "fail:" in said, said)

    def endure_faults(self):
        self.endure({"pgfree": (counted("pgfree"), 2 * CHURN_BYTES // PAGE)})

    @full_only
    def test_fork(self):
        self.stress("--fork 2 --fork-max 32")
        self.endure({"forks": (forks, MANY)})

    @full_only
    def test_exec(self):
        self.stress("--exec 2 --exec-max 4")
        self.endure({"forks": (forks, MANY // 4)})

    @full_only
    def test_mmap(self):
        self.stress(f"--mmap 2 --mmap-bytes {CHURN_BYTES // 4}")
        self.endure_faults()

    @full_only
    def test_mremap(self):
        self.stress(f"--mremap 2 --mremap-bytes {CHURN_BYTES}")
        self.endure_faults()

    @full_only
    def test_vm(self):
        self.stress(f"--vm 2 --vm-bytes {CHURN_BYTES} --vm-method write64 --vm-madvise hugepage")
        self.endure_faults()

    @full_only
    def test_sockets(self):
        self.stress("--sock 1 --udp 1 --sockpair 1")
        self.endure({"TCP segments": (lambda: tcp_segments(self.stressor.pid), 10 * MANY)})

    @full_only
    def test_dentries(self):
        self.stress("--dentry 2 --dentries 8192")
        self.endure({"dentries": (dentries, 10 * MANY)})

    @host_only
    def test_all_at_once(self):
        part = CHURN_BYTES // 4
        self.stress(f"--fork 1 --exec 1 --exec-max 4 --mmap 1 --mmap-bytes {part // 2} "
                    f"--mremap 1 --mremap-bytes {part} --vm 1 --vm-bytes {part} "
                    "--vm-method write64 --sock 1 --udp 1 --dentry 1")
        self.endure({"forks": (forks, MANY // 4),
                     "pgfree": (counted("pgfree"), CHURN_BYTES // PAGE),
                     "TCP segments": (lambda: tcp_segments(self.stressor.pid), MANY),
                     "dentries": (dentries, MANY)})
