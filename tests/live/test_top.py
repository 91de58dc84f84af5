"""`top` in a terminal of tmux, started from a shell as an operator would."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable

from tests.live import memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB
from tests.live.places import host_only, runs_on
from tests.paths import MEMACCT, WORKLOAD

PATIENCE_SECONDS = 30
TAKEN, GIVEN_BACK = "1 0 1", "0 1 0"


class InTerminal(LiveTest):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        # dash neither edits lines nor repairs the terminal's modes, so it hides no fault.
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "-c", self.folder,
                  "env", "PS1=ready>", "LC_ALL=C.UTF-8", "dash", "-i")
        self.addCleanup(self.tmux, "kill-server")
        self.see("ready>")
        self.modes = self.read_modes()

    def tmux(self, *arguments: object) -> str:
        return subprocess.run(
            ["tmux", "-u", "-f", "/dev/null", "-S", self.folder / "socket", *map(str, arguments)],
            env={"PATH": os.environ["PATH"]}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
            check=True, timeout=PATIENCE_SECONDS).stdout.decode()

    def ask(self, what: str) -> str:
        return self.tmux("display-message", "-p", what).strip()

    def read_modes(self) -> bytes:
        return subprocess.check_output(["stty", "-g", "-F", self.ask("#{pane_tty}")])

    def screen_state(self) -> str:
        return self.ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}")

    def screen(self, *flags: str) -> str:
        return self.tmux("capture-pane", "-p", *flags)

    def until(self, condition: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            if time.monotonic() > deadline:
                self.fail(f"waited in vain for {what}:\n{self.screen()}")
            time.sleep(0.05)

    def see(self, pattern: str) -> None:
        self.until(lambda: re.search(pattern, self.screen(), re.MULTILINE), pattern)

    def keys(self, *keys: str) -> None:
        self.tmux("send-keys", *keys)

    def launch(self, *arguments: object, prefix: str = "") -> None:
        pace = () if "--from" in arguments else ("--interval", "200ms")
        words = shlex.join(map(str, [MEMACCT, "top", *pace, *arguments]))
        (self.folder / "start").write_text(
            f"ulimit -c 0; echo $$ >pid; exec env {prefix} {words}\n")
        self.keys("sh start", "Enter")

    def top(self, *arguments: object, prefix: str = "") -> int:
        """Its pid, once it shows a census."""
        self.launch(*arguments, prefix=prefix)
        self.see(r"census \d+ s old")
        self.assertEqual(self.screen_state(), TAKEN)
        return int((self.folder / "pid").read_text())

    def assert_restored(self) -> None:
        self.see(r"ready>\s*\Z")
        self.assertEqual(self.screen_state(), GIVEN_BACK)
        self.assertEqual(self.read_modes(), self.modes)

    def assert_ended(self, status: int) -> None:
        self.assert_restored()
        self.keys("echo status $?; rm pid", "Enter")
        self.see(rf"^status {status}\nready>\s*\Z")


@host_only
class Top(InTerminal):
    def test_a_process_grows_and_is_explained(self) -> None:
        workload = self.start("anon", SIZE, wait=True)
        self.top()
        self.see(r"^CGROUP +USAGE +PEAK +LIMIT +GROWTH +TREND")
        self.keys("2", f"/({workload.pid})", "Enter")
        self.see(rf"^workload +{workload.pid} ")
        workload.step()
        size = rf"~?({SIZE // MIB}|{SIZE // MIB + 1})M"
        self.see(rf"^workload +{workload.pid} +{size} .*▁.*█")
        self.keys("Enter")
        self.see(rf"→ anonymous memory +{size} process\.anon")
        self.keys("Escape")
        self.see("^PROCESS")
        workload.close()
        self.see("Nothing matches")
        self.keys("q")
        self.assert_ended(0)

    def test_a_holding_with_an_odd_name_and_a_slab_cache(self) -> None:
        fd = os.memfd_create("日本\x1b[2J")
        self.addCleanup(os.close, fd)
        os.posix_fallocate(fd, 0, SIZE)
        self.top("--bytes", "--pid", os.getpid())
        self.keys("3")
        self.see(rf"日本\\x1b\[2J.* {SIZE} ")
        self.keys("Enter")
        self.see(rf"fd {fd} → .*日本.* {SIZE} cache\.shmem")
        self.keys("4", "/dentry", "Enter")
        self.see(r"^dentry +\d+ ")
        self.keys("Enter")
        self.see(r"─slab cache dentry +~?\d+ kernel\.slab")

    def test_pause_holds_the_screen(self) -> None:
        workload = self.start("anon", SIZE)
        self.top("--pid", workload.pid)
        self.keys("p")
        self.see("PAUSED")
        before = self.screen()
        workload.close()
        time.sleep(1)
        self.assertEqual(self.screen(), before)
        self.keys("p")
        self.see("Nothing to list")

    def test_resizing(self) -> None:
        self.top()
        for width, height in ((1, 1), (200, 50), (10, 3), (40, 12), (80, 24)):
            self.tmux("resize-window", "-x", width, "-y", height)
            if width >= 40:
                self.see(rf"^(?=.{{{width}}}$)[\d.]+ .iB [█▓▒░?]+$")
                self.see(r"^q quit.*\n\Z")
        self.keys("?")
        self.see("switch the view")

    def test_plain_terminals(self) -> None:
        colour = r"\x1b\[(\d+;)*3[0-8][;m]"
        self.top()
        self.assertRegex(self.screen("-e"), colour)
        self.keys("q")
        self.assert_ended(0)
        self.top(prefix="NO_COLOR=1 LC_ALL=C")
        self.assertNotRegex(self.screen("-e"), colour)
        self.assertTrue(self.screen().isascii(), self.screen())

    def test_signals_restore_the_terminal(self) -> None:
        for number, status in ((signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
                               (signal.SIGSEGV, 128 + signal.SIGSEGV)):
            os.kill(self.top("--trace", "none"), number)
            self.assert_ended(status)

    def test_suspend_and_resume(self) -> None:
        self.top()
        self.keys("C-z")
        self.assert_restored()
        self.keys("fg", "Enter")
        self.see("^CGROUP")
        self.assertEqual(self.screen_state(), TAKEN)
        self.keys("2")
        self.see("^PROCESS")
        self.keys("C-c")
        self.assert_ended(0)

    def test_it_ends_with_its_terminal(self) -> None:
        status = Path(f"/proc/{self.top()}/status")
        self.tmux("respawn-pane", "-k", "cat")

        def ended() -> bool:
            try:
                return "State:\tZ" in status.read_text()
            except OSError:
                return True
        self.until(ended, "the end")

    def test_an_error_appears_on_the_restored_screen(self) -> None:
        self.launch(prefix="setpriv --bounding-set=-all --inh-caps=-all")
        self.see("^memacct: .*CAP_")
        self.assert_ended(3)

    def test_it_refuses_without_a_terminal(self) -> None:
        done = memacct.run("top")
        self.assertEqual((done.returncode, done.stdout), (2, b""))
        self.assertIn(b"memacct watch", done.stderr)
        self.launch(prefix="TERM=dumb")
        self.see("needs a terminal")
        self.assert_ended(2)


@host_only
class TopOfRecordings(InTerminal):
    def replay(self, file: Path, choice: str, *arguments: object) -> None:
        file.parent.chmod(0o755)
        file.chmod(0o644)
        self.launch("--from", f"{file}{choice}", *arguments,
                    prefix="setpriv --reuid=65534 --regid=65534 --clear-groups")

    def test_stepping_through_time_without_root(self) -> None:
        file = self.scratch() / "night.db"
        workload = self.start("anon", SIZE, wait=True)
        for change in (workload.step, lambda: None, workload.close):
            memacct.output("record", "--db", file, "--count", 1, "--trace", "none")
            change()
        # The workload's own program adds a MiB or two.
        row, idle = rf"^workload +{workload.pid} ", r"(\S+K|1\.\dM)"
        size = "({})M".format("|".join(str(SIZE // MIB + more) for more in range(3)))
        self.replay(file, "", "--pid", workload.pid)
        self.see(rf"3 of 3(.|\n)*{row} *{size} .* 0( |$)")
        self.keys("]", "[")
        self.see(rf"2 of 3(.|\n)*{row} *{size} .* \+{size} +▁█")
        self.keys("{", "[")
        self.see(rf"1 of 3(.|\n)*{row} *{idle} .* \? ")
        self.keys("]", "Enter")
        self.see(rf"2 of 3(.|\n)*mapped memory +{size} ")
        self.keys("n")
        self.see("^Not stored: +Mappings")
        self.keys("n", "4", "/dentry", "Enter")
        self.see(r"^dentry +\d+")
        self.keys("q")
        self.assert_ended(0)
        self.replay(file, "@2", "--pid", workload.pid)
        self.see(rf"2 of 3(.|\n)*{row}.* \+{size} ")

    def test_a_saved_report_and_what_is_refused(self) -> None:
        file = self.scratch() / "report.json"
        memacct.output("--format", "json", "-o", file)
        self.replay(file, "")
        self.see("1 of 1")
        self.keys("]", "[", "4")
        self.see("Slab caches were not stored")
        self.keys("q")
        self.assert_ended(0)
        self.replay(file, "", "--trace", "none")
        self.see("do not apply with --from")
        self.assert_ended(2)
        file.write_text("no report")
        self.replay(file, "")
        self.see("^memacct: .*report.json")
        self.assert_ended(1)


@runs_on("6.12")
class TopOfCgroups(InTerminal):
    def test_a_container_and_its_oom_kill(self) -> None:
        root = Path("/sys/fs/cgroup")
        (root / "cgroup.subtree_control").write_text("+memory")
        cgroup = root / f"docker-{'0123456789abcdef' * 4}.scope"
        cgroup.mkdir()
        self.addCleanup(cgroup.rmdir)
        (cgroup / "memory.max").write_text(str(SIZE // 2))
        (cgroup / "memory.swap.max").write_text("0")
        program = self.folder / "oom-victim"  # the name of a kill that a test intends
        program.symlink_to(WORKLOAD)
        self.top("--sort", "limit")  # above the removed cgroups that other tests leave
        self.see(rf"─container 0123456789ab +\S+ +\S+ +{SIZE // 2 // MIB}\.0M ")
        with subprocess.Popen(["sh", "-c", 'echo $$ >"$0/cgroup.procs"; exec "$@"', cgroup,
                               program, "anon", str(SIZE)],
                              stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as victim:
            self.assertEqual(victim.wait(), -signal.SIGKILL)
        self.see(rf"^OOM kill at [\d:]+: oom-victim \({victim.pid}\)")
        self.keys("n")
        self.see(r"OOM kill: .*\s+container\s+0123456789ab")
