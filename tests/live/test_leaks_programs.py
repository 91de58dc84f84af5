"""`leaks` on programs as distributions build them: no frame pointers, mangled names, JITs."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from tests.live import kernel, memacct
from tests.live.chromium import Chromium
from tests.live.culprits import unwrapped
from tests.live.kernel import MIB
from tests.live.places import host_only
from tests.live.redis import redis
from tests.live.stacks import FAULTER, MARGIN, StacksTest, of_command, through, under
from tests.paths import ROOT

ARCHIVE = ROOT / "tests/live/archive.cc"
TEXTS = 20000 * 3001
KEPT = 400 * 100_000

NODE = """
const fs = require('fs'), kept = [];
function wait() { fs.writeSync(1, 'waiting\\n'); fs.readSync(0, Buffer.alloc(1)); }
function hoardBuffer() { kept.push(Buffer.allocUnsafeSlow(100000).fill(1)); }
function serveRequests() { for (let i = 0; i < 400; i++) hoardBuffer(); }
wait(); serveRequests(); wait();
"""
PYTHON = """
kept = []
def hoard(): kept.append(b"x" * 100000)
def serve():
    for _ in range(400): hoard()
input("waiting\\n"); serve(); input("waiting\\n")
"""
JAVA = """
public class Hoard {
    static final java.util.List<Object> kept = new java.util.ArrayList<>();
    static void keepBuffer(int size) { kept.add(java.nio.ByteBuffer.allocateDirect(size)); }
    static void await() throws Exception { System.out.println("waiting"); System.in.read(); }
    public static void main(String[] arguments) throws Exception {
        keepBuffer(1);
        await();
        for (int i = 0; i < 400; i++) keepBuffer(100000);
        await();
    }
}
"""
# Mounts a FUSE file system that never answers, and then runs a command.
HUNG = """
import ctypes, os, sys
fd = os.open("/dev/fuse", os.O_RDWR)
os.set_inheritable(fd, True)
options = f"fd={fd},rootmode=40000,user_id=0,group_id=0,allow_other".encode()
assert ctypes.CDLL(None).mount(b"hung", sys.argv[1].encode(), b"fuse", 0, options) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""


def line_of(comment):
    return 1 + next(number for number, line in enumerate(ARCHIVE.read_text().splitlines())
                    if comment in line)


@host_only
class Cxx(StacksTest):
    def build(self, *flags, source=ARCHIVE):
        program = self.scratch() / source.stem
        subprocess.run(["g++", "-O2", "-fomit-frame-pointer", *flags, source, "-o", program],
                       check=True)
        return program

    def assert_has_lines(self, program):
        site = of_command(program, options="--kind heap")["sites"][0]
        self.assertEqual([(frame["name"], frame["line"], frame["inlined"], frame["object"])
                          for frame in site["frames"] if frame["file"] == str(ARCHIVE)][:2],
                         [("archive::Shelf::put", line_of("the leak"), True, str(program)),
                          ("archive::file", line_of("the inlined call"), False, str(program))])
        self.assertIn("_ZN7archive4fileERNS_5ShelfEi", site["stack"])
        self.assertEqual(site["stack"], [frame["symbol"] for frame in site["frames"]
                                         if not frame["inlined"]])

    def test_bad_alloc_passes_in_a_static_program(self):
        report = of_command(self.build("-static", source=ARCHIVE.with_name("thrower.cc")),
                            options="--kind heap")
        self.assertEqual(report["command"]["exit_status"], 0)
        self.assertEqual(through(report, "^operator new.* < main"), 8 * MIB)

    def test_the_first_toucher_is_not_the_owner(self):
        report = of_command(self.build(), options="--kind heap,user")
        self.assertGreater(through(report, "archive::draft < main", "user"), TEXTS * 0.9)
        self.assertEqual(through(report, "archive::draft", "heap"), 0)
        self.assertEqual([site["truncated"] for site in report["sites"][:3]], [False] * 3)

    def test_the_heap_agrees_with_heaptrack(self):
        program = self.build()
        subprocess.run(["heaptrack", "-o", program.with_name("peer"), program], check=True,
                       stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                       env={"PATH": os.environ["PATH"]})
        subprocess.run(["heaptrack_print", next(program.parent.glob("peer.*")), "-F",
                        program.with_name("folded"), "--flamegraph-cost-type", "leaked"],
                       check=True, stdout=subprocess.DEVNULL)
        theirs = sum(int(line.split()[-1]) for line in program.with_name("folded").open()
                     if "archive::file" in line)
        self.assertGreater(theirs, TEXTS)
        for options, margin in ("--kind heap", theirs / 10), ("--kind heap --exact", 0):
            self.assert_near(through(of_command(program, options=options), "archive::file < main"),
                             theirs, margin, options)

    def test_lines_and_inlined_functions(self):
        program = self.build("-g")
        self.assert_has_lines(program)
        text = unwrapped(memacct.output("leaks", "--kind", "heap", "--", program))
        self.assertIn(f"archive::Shelf::put (archive.cc:{line_of('the leak')}) < archive::file",
                      text)
        self.assertNotIn("char_traits", text)

    def test_a_debuglink_counts_only_with_its_checksum(self):
        program = self.build("-g", "-gz", "-Wl,--build-id=none")
        debug = program.parent / ".debug/archive.dbg"
        debug.parent.mkdir()
        subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
        subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program],
                       check=True)
        self.assert_has_lines(program)
        debug.write_bytes(debug.read_bytes() + b"\0")
        report = of_command(program, options="--kind heap")
        self.assertEqual(through(report, "archive::"), 0)
        self.assertGreater(through(report, r"archive\+0x\w+ < archive\+0x"), TEXTS * 0.9)

    def test_rust(self):
        if not shutil.which("rustc"):
            self.skipTest("rustc is not installed")
        source = self.scratch() / "shelf.rs"
        source.write_text("#[inline(never)] fn put() {"
                          "    std::hint::black_box(vec![1u8; 3000].leak()); }"
                          "fn main() { for _ in 0..4000 { put(); } }")
        subprocess.run(["rustc", "-O", "-g", source], cwd=source.parent, check=True)
        self.assertEqual(through(of_command(source.with_suffix(""), options="--kind heap --exact"),
                                 "shelf::put < shelf::main"), 4000 * 3000)


@host_only
class Runtimes(StacksTest):
    def follow(self, *command, pid_of=lambda process: process.pid, then=lambda pid: None):
        process = self.waiting(*command)
        pid = pid_of(process)
        self.addCleanup(Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)
        finish = self.trace("leaks", "--kind", "heap,user", "--pid", pid)
        self.step(process)
        then(pid)
        return finish()

    def assert_both(self, report, pattern):
        for kind in "heap", "user":
            self.assert_near(through(report, pattern, kind), KEPT, KEPT / 10, f"{kind}: {pattern}")

    def node(self):
        return ("env", "-C", self.scratch(), "node", "--perf-basic-prof",
                "--interpreted-frames-native-stack", "-e", NODE)

    def test_python(self):
        self.assert_both(self.follow("/usr/bin/python3", "-c", PYTHON),
                         "_PyEval_EvalFrameDefault.* < Py_BytesMain")

    def test_python_with_trampolines(self):
        found = [path for folder in ("/usr/bin", Path.home() / ".pyenv/versions")
                 for pattern in ("python3.1[2-9]", "*/bin/python3.1[2-9]")
                 for path in Path(folder).glob(pattern)]
        if not found:
            self.skipTest("no Python 3.12 or later is installed")
        self.assert_both(self.follow(min(found), "-X", "perf", "-c", PYTHON),
                         "py::hoard.* < py::serve.* < Py_BytesMain")

    def test_node(self):
        self.assert_both(self.follow(*self.node()), "hoardBuffer.*serveRequests")

    def test_node_in_a_container(self):
        def only_child(process):
            return int(kernel.read(f"/proc/{process.pid}/task/{process.pid}/children"))

        self.assert_both(self.follow("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh",
                                     "-c", 'mount -t tmpfs none /tmp && exec "$@"', "sh",
                                     *self.node(), pid_of=only_child), "hoardBuffer")

    def test_a_perf_map_that_is_not_the_processs_own_is_ignored(self):
        def link(path):
            path.symlink_to(shutil.move(path, self.scratch()))

        def fifo(path):
            path.unlink()
            os.mkfifo(path)

        for name, spoil in {"link": link, "FIFO": fifo, "old": lambda path: os.utime(path, (1, 1)),
                            "foreign": lambda path: os.chown(path, 65534, -1)}.items():
            with self.subTest(name):
                report = self.follow(*self.node(),
                                     then=lambda pid: spoil(Path(f"/tmp/perf-{pid}.map")))
                self.assertEqual(through(report, "hoardBuffer"), 0)
                self.assert_both(report, r"\[code without a file\]")

    def test_a_jvm(self):
        source = self.scratch() / "Hoard.java"
        source.write_text(JAVA)
        subprocess.run(["java", "-m", "jdk.compiler/com.sun.tools.javac.Main", source], check=True)
        self.assert_both(self.follow(
            "java", "-XX:+PreserveFramePointer", "-Xcomp", "-XX:TieredStopAtLevel=1",
            "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Hoard::*", "-cp",
            source.parent, "Hoard", then=lambda pid: subprocess.run(
                ["java", "-m", "jdk.jcmd/sun.tools.jcmd.JCmd", str(pid), "Compiler.perfmap"],
                check=True, stdout=subprocess.DEVNULL)), r"Hoard\.keepBuffer.*Hoard\.main")

    def test_redis(self):
        with redis(self.scratch()) as server, \
                socket.create_connection(("127.0.0.1", server.port)) as client:
            finish = self.trace("leaks", "--kind", "heap,user", "--pid", server.pid)
            for key in range(400):
                client.sendall(b"SETRANGE key%d 99990 x\r\n" % key)
                self.assertEqual(client.recv(100), b":99991\r\n")
            self.assert_both(finish(), "setrangeCommand < call < processCommand.* < aeMain < main")

    def test_a_hung_mount_does_not_hold_up_the_result(self):
        folder = self.scratch()
        (folder / ".debug").mkdir()
        (folder / "lost.dbg").touch()
        subprocess.run(["objcopy", f"--add-gnu-debuglink={folder}/lost.dbg", FAULTER,
                        folder / "copy"], check=True)
        process = self.waiting("unshare", "--mount", sys.executable, "-c", HUNG, folder / ".debug",
                               folder / "copy", "held")
        finish = self.trace("leaks", "--kind", "user", "--pid", process.pid)
        self.step(process)
        report = finish()
        self.assertIn(f"Reading {folder}/copy hangs", " ".join(report["blind_spots"]))
        self.assert_near(under(report, "touch_small"), 32 * MIB, MARGIN, "by its symbol")


@host_only
class FlameGraph(StacksTest):
    def test_search_keys_and_the_dark_scheme(self):
        page = self.scratch() / "flame.svg"
        memacct.output("leaks", "--kind", "user", "--format", "svg", "-o", page,
                       "--", FAULTER, "two")
        browser = Chromium()
        self.addCleanup(browser.close)
        browser.open(page)

        def press(*keys):
            for key in keys:
                browser.press(key)
            return browser.each("#status")[0]

        # touch_large is below touch_both, and counts once.
        browser.type("#search", "TOUCH_")
        self.assertRegex(press(), r"Matched: 128\.\d MiB, 99\.\d%|100\.0%")
        self.assertIn("Arrow keys", press("Escape"))
        self.assertRegex(press(*["ArrowDown"] * 12), r"touch_large: 96\.0 MiB")
        press("Enter")
        self.assertEqual(browser.each(".chosen", "e.getAttribute('width')"), ["100%"])
        self.assertIn("touch_both", press("ArrowUp"))
        press("/")
        self.assertEqual(browser.evaluate("document.activeElement.id"), "search")

        grounds = []
        for scheme in "light", "dark":
            browser.call("Emulation.setEmulatedMedia",
                         features=[{"name": "prefers-color-scheme", "value": scheme}])
            grounds += browser.each(".ground", "getComputedStyle(e).fill")
        self.assertEqual(grounds, ["rgb(255, 255, 255)", "rgb(22, 24, 28)"])
        self.assertEqual(browser.seen("Runtime.exceptionThrown"), [])
