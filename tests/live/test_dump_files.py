"""Dumps of a guest as people bring them to another machine: every form, and broken ones."""

import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from unittest import SkipTest

from tests.live import dumped, memacct
from tests.live.case import LiveTest
from tests.live.dump_edits import Image, left_out_of
from tests.live.dumped import HELD
from tests.live.kernel import MIB, PAGE
from tests.live.places import host_only
from tests.live.test_top import InTerminal
from tests.paths import MEMACCT, PORTABLE


class WithDump(LiveTest):
    @classmethod
    def take(cls, scene, options):
        if not shutil.which("qemu-system-x86_64") or not shutil.which("makedumpfile"):
            raise SkipTest("it needs QEMU and makedumpfile")
        folder = tempfile.TemporaryDirectory(dir="/var/tmp")
        cls.addClassCleanup(folder.cleanup)
        cls.dumps = Path(folder.name)
        dumped.boot(cls.dumps, scene, options)
        for path in cls.dumps, *cls.dumps.iterdir():
            path.chmod(0o755)

    @classmethod
    def filter(cls, name, *options):
        subprocess.run(["makedumpfile", *map(str, options), cls.dumps / "vmcore",
                        cls.dumps / name], check=True, capture_output=True)
        return cls.dumps / name

    def copy(self, source):
        return Path(shutil.copy(source, self.scratch()))

    def assert_same_report(self, path, expected):
        report = memacct.report("--from", path)
        for key in "lines", "processes", "holdings", "cgroups", "system", "time", "blind_spots":
            self.assertEqual(report[key], expected[key], key)


@host_only
class Forms(WithDump, InTerminal):
    @classmethod
    def setUpClass(cls):
        cls.take("running", "-k 6.1 -m 512 -z -a crashkernel=192M")
        cls.elf, cls.flattened = cls.dumps / "guest.elf", cls.dumps / "guest.kdump"
        cls.filtered = cls.filter("filtered", "-l", "-d", 31)
        cls.whole = memacct.report("--from", cls.dumps / "vmcore")

    def assert_refused(self, path, status, cause):
        done = memacct.run("--from", path)
        self.assertEqual((done.returncode, done.stdout), (status, b""), done.stderr)
        self.assertRegex(done.stderr.decode(), rf"\Amemacct: [^\n]*{cause}[^\n]*\n\Z")

    def with_note(self, old, new):
        """A copy in which VMCOREINFO says something else, of the same length."""
        path = self.copy(self.elf)
        with path.open("r+b") as file:
            file.seek(file.read(4 * PAGE).index(old))
            file.write(new)
        return path

    def test_the_report_is_the_dumped_machines(self):
        self.assertEqual((self.whole["host"], self.whole["panic"]), (dumped.HOST_NAME, "other"))
        self.assertRegex(self.whole["kernel_release"], r"^6\.1\.")
        self.assertLess(self.whole["totals"]["physical"], 512 * MIB)
        self.assertEqual({row["user"] for row in self.whole["processes"]}, {None})
        (memfd,) = self.whole.holdings("memfd")
        self.assertEqual((memfd["name"], memfd["bytes"]), ("memfd:dumped", HELD))

    def test_filtering_changes_nothing(self):
        for path in self.filtered, self.filter("filtered.elf", "-E", "-d", 31), \
                self.filter("zlib", "-c", "-d", 1):
            with self.subTest(path.name):
                self.assert_same_report(path, self.whole)

    def test_pages_of_zeros_that_an_elf_dump_leaves_out_are_not_missing(self):
        path = self.filter("hollow.elf", "-E", "-d", 31)
        self.assertGreater(Image(path).leave_out(lambda _, page: page == bytes(PAGE)), 0)
        self.assert_same_report(path, self.whole)

    def test_an_ordinary_user_reads_qemus_flattened_form(self):
        report = memacct.report("--from", self.flattened, prefix=["setpriv", "--reuid=65534"])
        self.assertEqual(report.holdings("memfd"), self.whole.holdings("memfd"))

    def test_every_command_reads_it(self):
        for words, expected in ((["why", "cache.shmem"], "memfd:dumped"),
                                (["files"], "memfd:dumped"), (["allocators"], "kmalloc-"),
                                (["-v"], "heap"), (["--format", "html"], dumped.HOST_NAME)):
            with self.subTest(words[0]):
                text = memacct.output(*words, "--from", self.filtered)
                self.assertIn(expected, text)
                self.assertNotRegex(text, r"(?i)ff[0-9a-f]{14}", "a kernel address")

    def test_top_browses_it(self):
        self.launch("--from", self.filtered)
        self.see("Holdings")
        self.keys("3")
        self.see("memfd:dumped")

    def test_diff_against_a_recording_of_the_same_boot(self):
        text = memacct.output("diff", self.dumps / "before.db", self.filtered)
        self.assertRegex(text, r"A's source is bpf and B's is dump")
        self.assertNotIn("reboot", text)
        self.assertRegex(text, r"\+32\.0M .*memfd:dumped")

    def test_it_keeps_to_the_memory_limit(self):
        peak = self.scratch() / "peak"
        report = memacct.report("--from", self.filtered, "--max-memory", "32M",
                                prefix=["/usr/bin/time", "-f", "%M", "-o", str(peak)])
        self.assertEqual(report["lines"], self.whole["lines"])
        self.assertLessEqual(int(peak.read_text()) * 1024, 32 * MIB)

    def test_the_portable_program_needs_the_library_only_for_a_dump(self):
        if not os.path.exists(PORTABLE):
            self.skipTest("make portable was not run")
        self.assertNotIn(b"kdump", subprocess.check_output(["ldd", PORTABLE]))
        self.assertIn(b"memfd:dumped", subprocess.check_output([PORTABLE, "--from", self.elf]))

    def test_progress_shows_only_on_a_terminal(self):
        slowed = f"strace -o /dev/null -e inject=pread64:delay_enter=100 {MEMACCT} --from " \
                 f"{self.filtered} -o /dev/null"
        self.assertIn(b"reading the dump", subprocess.check_output(
            ["script", "-qec", slowed, "/dev/null"], stdin=subprocess.DEVNULL))
        self.assertEqual(subprocess.run(slowed.split(), capture_output=True).stderr, b"")

    def test_a_dump_that_is_cut_short(self):
        for source in self.elf, self.flattened, self.filtered:
            path = self.copy(source)
            for size in source.stat().st_size - 100, source.stat().st_size // 2, 5000, 30:
                with self.subTest(source.name, size=size):
                    os.truncate(path, size)
                    self.assert_refused(path, 1, "is cut short")

    def test_foreign_files(self):
        self.assert_refused("/bin/sh", 1, "not a kernel crash dump")
        self.assert_refused(self.with_note(b"VMCOREINFO", b"SOMETHING_"), 1, "no VMCOREINFO")
        self.assert_refused(self.with_note(b"(phys_base)", b"(other_key)"), 3, "architecture")
        self.assert_refused(self.with_note(b"(kallsyms_offsets)", b"(kallsyms_unknown)"), 3,
                            "need Linux 6.1 or later")

    def without_symbols(self, *names):
        """A copy in which these symbols have other names: the last token of each is changed."""
        path = self.copy(self.elf)
        image = Image(path)
        for name in names:
            image.rename_symbol(name)
        return path

    def test_a_kernel_without_btf(self):
        self.assert_refused(self.without_symbols("__start_BTF"), 3, "CONFIG_DEBUG_INFO_BTF")

    def test_a_kernel_whose_kallsyms_has_no_variables(self):
        report = memacct.report("--from", self.without_symbols(
            "init_task", "__start_BTF", "node_data", "nr_node_ids", "init_pid_ns", "nr_cpu_ids",
            "iomem_resource", "_totalram_pages", "__per_cpu_offset", "__cpu_possible_mask"))
        for key in "lines", "system", "processes":
            self.assertEqual(report[key], memacct.report("--from", self.elf)[key])
        self.assertIn("CONFIG_KALLSYMS_ALL", " ".join(report["blind_spots"]))

    def test_damaged_structures_neither_crash_nor_hang_it(self):
        """Words of the pages that a report reads are replaced by zeros, garbage and each other."""
        path, log = self.copy(self.elf), self.scratch() / "reads"
        memacct.output("-v", "--from", path, prefix=["strace", "-e", "pread64", "-s0", "-o",
                                                     str(log)])
        pages = sorted({int(offset) for offset in
                        re.findall(rf"{PAGE}, (\d+)\) += {PAGE}", log.read_text())})[4:]
        image = Image(path)
        shift, constants = image.segments[0][0] % 8, image.offset_of("kallsyms_names")
        # Damage to the symbols and types mostly ends the reading at once.
        objects = [page for page in pages if not -MIB < page - constants < 12 * MIB]
        statuses = set()
        with path.open("r+b", buffering=0) as file:
            for seed in range(int(os.environ.get("DAMAGE_ROUNDS", 12))):
                chance, undo = random.Random(seed), []
                for page in chance.choices(objects if seed % 4 else pages,
                                           k=chance.choice((30, 300, 3000))):
                    at, other = (page + shift + 8 * chance.randrange(500) for _ in range(2))
                    undo.append((at, os.pread(file.fileno(), 8, at)))
                    os.pwrite(file.fileno(), chance.choice((
                        bytes(8), b"\xff" * 8, chance.randbytes(8),
                        os.pread(file.fileno(), 8, other))), at)
                for command in ["-v"], ["allocators"]:
                    done = memacct.run(*command, "--from", path, "--format", "json")
                    self.assertIn(done.returncode, (0, 1, 3), f"seed {seed}: {done.stderr}")
                    self.assertTrue(done.stderr if done.returncode else json.loads(done.stdout))
                    statuses.add(done.returncode)
                for at, word in reversed(undo):
                    os.pwrite(file.fileno(), word, at)
        self.assertIn(0, statuses, "no damage got as far as the census")


@host_only
class Panic(WithDump):
    @classmethod
    def setUpClass(cls):
        cls.take("oom_panic", "-k 6.12 -m 768 -z -a crashkernel=256M")
        # Level 23 keeps users' pages, for which makedumpfile 1.7.2 takes some slabs at random.
        for level in 23, 31:
            cls.filter(f"level-{level}", "-l", "-d", level)

    def test_slabs_that_an_elf_dump_leaves_out_are_not_taken_for_zeros(self):
        path, compressed = self.copy(self.dumps / "vmcore"), self.dumps / "level-31"
        self.assertGreater(Image(path).leave_out(left_out_of(compressed)), 0)
        self.assert_same_report(path, memacct.report("--from", compressed))

    def test_an_oom_panic_names_the_process_that_filled_the_machine(self):
        report = memacct.report("--from", self.dumps / "level-23")
        largest = report["processes"][0]
        self.assertEqual((report["panic"], report["verdict"]["state"]), ("oom", "short"))
        self.assertEqual(largest["comm"], "glutton")
        self.assertGreater(largest["weighted"], report["system"]["mem_total"] * 0.6)
        self.assertEqual(report["system"]["crash_kernel"], 256 * MIB)
        self.assertRegex(report["verdict"]["text"],
                         rf"panicked in the OOM killer.* was glutton \({largest['pid']}\)")

    def test_no_other_process_is_blamed_where_the_dump_lacks_it(self):
        text = memacct.report("--from", self.dumps / "level-31")["verdict"]["text"]
        self.assertRegex(text, "The largest process (was glutton|is unknown)")

        saved = json.dumps(memacct.report("--from", self.dumps / "level-23"))
        for line, lists_others in (("process.unseen", True), ("unaccounted.unread", True),
                                   ("unaccounted.unread", False)):
            report = json.loads(saved)
            glutton, path = report["processes"][0], self.scratch() / "a.json"
            for name, sign in ("process.anon", -1), (line, 1):
                report["lines"][name] += sign * glutton["anon"]
                report["totals"][name.partition(".")[0]] += sign * glutton["anon"]
            glutton["weighted"] = glutton["unique"] = 0
            if not lists_others:
                report["processes"] = []
            path.write_text(json.dumps(report))
            with self.subTest(line=line, lists_others=lists_others):
                self.assertIn("The largest process is unknown",
                              memacct.report("--from", path)["verdict"]["text"])
