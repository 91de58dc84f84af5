"""`diff` and `history`, on a recording of a leak, a jump and a sawtooth of known sizes."""

import csv
import html
import io
import json
import mmap
import os
import shutil
import tempfile
from pathlib import Path

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.kernel import AS_NOBODY, MIB
from tests.live.memacct import TOTALS, Row
from tests.live.places import host_only
from tests.live.workloads import Workload

SNAPSHOTS = 6
STEP = 16 * MIB
LEAKED = (SNAPSHOTS - 1) * STEP
JUMP = 256 * MIB
ODD_NAME = "=a\",<)\n\x1b[2J"
ODD_NAME_AS_TEXT = "=a\",<)\\x0a\\x1b[2J"


def document(*arguments: object) -> Row:
    return json.loads(memacct.output(*arguments, "--format", "json"))


def table(*arguments: object) -> list[Row]:
    return list(csv.DictReader(io.StringIO(memacct.output(*arguments, "--format", "csv"))))


def memfd(name: str) -> int:
    fd = os.memfd_create(name)
    os.posix_fallocate(fd, 0, STEP)
    return fd


@host_only
class History(LiveTest):
    """This process leaks a heap and a memfd, and has a memfd that swings; a workload jumps."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.db, cls.reports = cls.folder / "night.db", cls.folder / "reports"
        leak, swing = memfd(ODD_NAME), memfd("swing")
        with (Workload("anon", JUMP, wait=True) as jumper, Workload("anon", 2 * STEP) as quitter,
              mmap.mmap(-1, SNAPSHOTS * STEP, mmap.MAP_PRIVATE) as heap):
            cls.jumper, cls.quitter = jumper.pid, quitter.pid
            for step in range(SNAPSHOTS):
                for _ in range(STEP // mmap.PAGESIZE):
                    heap.write(bytes(mmap.PAGESIZE))
                os.posix_fallocate(leak, 0, (step + 1) * STEP)
                os.ftruncate(swing, 0)
                os.posix_fallocate(swing, 0, STEP + step % 2 * 2 * STEP)
                if step == 3:
                    jumper.step()
                    quitter.close()
                memacct.output("record", "--count", 1, "--trace", "none", "--db", cls.db,
                               "--dir", cls.reports, "--format", "json")
        os.close(leak)
        os.close(swing)

    def only(self, rows: list[Row], **wanted: object) -> Row:
        found = [row for row in rows if wanted.items() <= row.items()]
        self.assertEqual(len(found), 1, wanted)
        return found[0]

    def test_diff_has_what_grew_and_what_went(self):
        diff = document("diff", f"{self.db}@1", self.db)
        processes = diff["processes"]
        self.assert_near(self.only(processes, pid=self.jumper)["weighted"], JUMP, MIB, "jump")
        self.assert_near(self.only(processes, pid=os.getpid())["weighted"], LEAKED, 4 * MIB, "heap")
        self.assert_near(self.only(processes, pid=self.quitter, state="gone", after=0)["weighted"],
                         -2 * STEP, MIB, "the process that ended")
        self.only(diff["holdings"], name="memfd:" + ODD_NAME, line="cache.shmem", bytes=LEAKED,
                  state="both", before=STEP, estimated=False)
        sizes = [abs(row["weighted"]) for row in processes if row["weighted"] is not None]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assert_totals_add_up(diff["totals"])
        for total in TOTALS:
            self.assertEqual(diff["totals"][total], sum(
                size for line, size in diff["lines"].items() if line.startswith(total + ".")))
        self.assertFalse(diff["rebooted"] or diff["reversed"])

    def test_a_snapshot_does_not_differ_from_its_untrimmed_report(self):
        diff = document("diff", self.db, max(self.reports.iterdir()))
        self.assertEqual(set(diff["lines"].values()), {0})
        self.assertEqual({row["state"] for row in diff["processes"]}, {"both"})
        for row in diff["holdings"]:
            self.assertLessEqual(abs(row["bytes"]), row["margin"], row)

    def test_the_leak_ranks_above_the_larger_jump_and_the_sawtooth(self):
        for source in (self.db, self.reports):
            history = document("history", source)
            self.assertEqual([row["number"] for row in history["snapshots"]],
                             list(range(1, SNAPSHOTS + 1)))
            growth = history["growth"]
            leak = self.only([row for row in growth if ODD_NAME in row["name"]], kind="holding")
            swing = self.only([row for row in growth if "memfd:swing" in row["name"]])
            jump = self.only(growth, pid=self.jumper)
            self.assertEqual(leak["series"], [(step + 1) * STEP for step in range(SNAPSHOTS)])
            self.assertEqual([row["steady"] for row in (leak, jump, swing)], [True, False, False])
            self.assertLess(growth.index(leak), growth.index(jump))

    def test_history_stops_at_the_chosen_snapshot(self):
        rows = table("history", f"{self.db}@4", "--pid", self.jumper)
        self.assert_near(int(self.only(rows, kind="process", last="4")["growth"]),
                         JUMP + JUMP // 512, MIB, "the jump and its page tables")

    def test_names_stay_text(self):
        for command in (["diff", f"{self.db}@1", self.db], ["history", self.db]):
            text = memacct.output(*command, "--pid", os.getpid())
            self.assertIn(ODD_NAME_AS_TEXT, text)
            self.assertNotIn("\x1b", text)
            page = memacct.output(*command, "--format", "html")
            self.assertTrue(ODD_NAME_AS_TEXT in html.unescape(page) and "<)" not in page, command)
        self.only(table("diff", f"{self.db}@1", self.db, "--table", "holdings"),
                  name="memfd:" + ODD_NAME_AS_TEXT, bytes=str(LEAKED))

    def test_no_privilege_is_needed(self):
        self.folder.chmod(0o755)
        copy = shutil.copy(self.db, self.folder / "copy.db")
        copy.chmod(0o644)
        for command in (["diff", f"{copy}@1", copy], ["history", copy]):
            self.assertEqual(memacct.output(*command, prefix=AS_NOBODY), memacct.output(*command))

    def test_refusals_name_the_cause(self):
        for status, words, *arguments in (
                (1, "missing.db", "history", self.folder / "missing.db"),
                (1, "no reports", "history", self.scratch()),
                (2, "overwrite", "history", self.reports, "-o", min(self.reports.glob("*.json"))),
                (1, "pid 4194303", "history", self.db, "--pid", 4194303),
                (1, "pid 4194303", "diff", self.db, self.db, "--pid", 4194303),
                (2, "no column 'size'", "diff", self.db, self.db, "--sort", "size"),
                (2, "no checks", "diff", self.db, self.db, "--format=csv", "--table=checks")):
            done = memacct.run(*arguments)
            self.assertEqual((done.returncode, done.stdout), (status, b""), arguments)
            self.assertIn(words, done.stderr.decode())
