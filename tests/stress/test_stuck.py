"""Commands beside a process that is stuck with its mmap lock, and beside a hung file system."""

import fcntl
import os
import signal
import subprocess
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path

from tests.live import kernel, machine, memacct
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.places import guest_only, runs_on
from tests.paths import BUILD
from tests.stress.form import FULL, full_only
from tests.stress.running import Running, under

SIZE = 16 * MIB
FIFREEZE, FITHAW = 0xc0045877, 0xc0045878


def state(task):
    return kernel.read(f"/proc/{task}/stat").rpartition(")")[2].split()[0]


class StuckTest(LiveTest):
    def in_memory(self):
        """A folder that no frozen disk affects."""
        folder = tempfile.TemporaryDirectory(dir="/tmp")
        self.addCleanup(folder.cleanup)
        return Path(folder.name)

    def blocked(self, place, *command):
        """Starts a command and sees it wait in the kernel. It must still do so when asked later."""
        process = subprocess.Popen(["/run/kernel/busybox", *command], stdout=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        kernel.wait_until(lambda: place in kernel.read(f"/proc/{process.pid}/stack"),
                          f"{command} to block in {place}")
        return process

    def run_other_commands(self, pid):
        for command in (["why", "--pid", pid], ["files"], ["allocators"], ["doctor"],
                        ["--duration", "100ms"], ["watch", "--by", "process", "--count", 2],
                        ["record", "--count", 1, "--dir", self.in_memory()],
                        ["leaks", "--duration", "100ms", "--pid", pid]) if FULL else ():
            with self.subTest(command):
                memacct.output(*command)


@guest_only
class StuckLock(StuckTest):
    def setUp(self):
        folder = self.scratch()
        self.stuck = self.start("stuck_lock", SIZE, folder / "file")
        disk = os.open(folder, os.O_RDONLY)
        self.addCleanup(os.close, disk)
        machine.require_guest()
        fcntl.ioctl(disk, FIFREEZE)
        self.addCleanup(fcntl.ioctl, disk, FITHAW)

        pid = self.stuck.pid
        self.stuck.step()
        thread, = set(map(int, os.listdir(f"/proc/{pid}/task"))) - {pid}
        kernel.wait_until(lambda: "page_mkwrite" in kernel.read(f"/proc/{thread}/stack"),
                          "the write fault")
        self.stuck.nudge()
        kernel.wait_until(lambda: "mprotect" in kernel.read(f"/proc/{pid}/stack"), "the lock")
        self.reader = self.blocked("m_start", "cat", f"/proc/{pid}/smaps")

    def test_the_report_has_the_stuck_process(self):
        report = self.report()
        stuck = report.process(self.stuck.pid)
        self.assert_near(stuck["unique"] - stuck["file"], SIZE, MIB, "unique, without its program")
        if FULL:
            mapping = self.report("-v").mapping(self.stuck.pid, self.stuck.address)
            self.assertEqual(mapping["unique"], SIZE)
        self.run_other_commands(self.stuck.pid)
        self.assertEqual(state(self.reader.pid), "D")

    @full_only
    def test_wss_gives_up_on_it(self):
        done = memacct.run("wss", "--pid", self.stuck.pid, "--duration", "100ms")
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(b"mmap lock", done.stderr)


@runs_on("6.1")
class StuckUnplugging(StuckTest):
    def test_the_report_does_not_wait_for_it(self):
        self.report_while_stuck()

    def test_with_another_block_offline(self):
        """Only then does a report ask each block for its state."""
        other, _ = machine.movable_block()
        machine.write(other, "offline")
        self.addCleanup(machine.write, other, "online_movable")
        self.report_while_stuck()

    def report_while_stuck(self):
        """The pipes keep more in place than the movable zone's other block can hold."""
        state_file, size = machine.movable_block()
        block = state_file.parent
        self.start("spliced", size + SIZE)
        unplug = subprocess.Popen(["sh", "-c", 'echo offline >"$0"', state_file])
        with unplug, ExitStack() as stack:
            stack.callback(unplug.kill)  # before the asker is awaited, which no signal ends
            # Nor does one end a report that waits, so it would hang the test instead of failing it.
            release = threading.Timer(memacct.TIME_LIMIT_SECONDS, unplug.kill)
            release.start()
            stack.callback(release.cancel)
            kernel.wait_until(lambda: "going" in state_file.read_text(), "the unplugging")
            asker = self.blocked("online_show", "cat", block / "online")
            report = memacct.report()
            self.assertIsNone(asker.poll())
        self.assert_adds_up(report)
        self.assert_little_unaccounted(report)
        self.assertEqual([check for check in report["checks"] if not check["agrees"]], [])


@guest_only
class HungMount(StuckTest):
    def serve(self, file):
        """Returns the file's path on the mount."""
        folder = self.in_memory()
        machine.require_guest()
        subprocess.run(["modprobe", "fuse"], stderr=subprocess.DEVNULL)  # it may be built in
        self.server = self.start("fuse_server", folder, file)
        self.addCleanup(machine.command, "umount", "-lf", folder)
        self.server.nudge()
        return folder / "served"

    def hang(self, path):
        os.kill(self.server.pid, signal.SIGSTOP)
        self.addCleanup(self.server.close)  # first, since closing a file waits for the server
        kernel.wait_until(lambda: state(self.server.pid) == "T", "the server to stop")
        return self.blocked("request_wait_answer", "stat", path)

    def test_the_report_names_its_file(self):
        source = self.in_memory() / "source"
        source.touch()
        os.truncate(source, SIZE)
        path = self.serve(source)
        user = self.start("half_mapped", SIZE, path)
        asker = self.hang(path)
        report = self.report()
        self.assertEqual([(row["bytes"], row["pids"]) for row in report["holdings"]
                          if row["name"] == str(path)], [(SIZE // 2, [user.pid])])
        if FULL:
            mapping = self.report("-v").mapping(user.pid, user.address)
            self.assertEqual((mapping["file"], mapping["unique"]), (str(path), SIZE // 2))
            memacct.output("wss", "--pid", user.pid, "--duration", "100ms", "-v")
        self.run_other_commands(user.pid)
        self.assertIsNone(asker.poll())

    @full_only
    def test_leaks_waits_for_the_file_of_a_program(self):
        path = self.serve(BUILD / "faulter")
        path.read_bytes()
        faulter = subprocess.Popen([path, "held"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   bufsize=0)
        self.addCleanup(faulter.communicate)
        self.addCleanup(faulter.kill)
        faulter.stdout.readline()
        self.hang(path)
        leaks = Running(self, "leaks", "--kind", "user", "--pid", faulter.pid)
        faulter.stdin.write(b"\n")
        faulter.stdout.readline()
        tasks = Path(f"/proc/{leaks.process.pid}/task")
        kernel.wait_until(lambda: any("request_wait_answer" in stack.read_text()
                                      for stack in tasks.glob("*/stack")), "leaks to block")
        os.kill(self.server.pid, signal.SIGCONT)
        self.assert_near(under(leaks.finish(), "touch_large"), 96 * MIB, MIB, "pages of faulter")
