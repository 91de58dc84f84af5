"""Reports and recordings as people bring them: compressed, cut short, rotated, named by time."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from pathlib import Path

from tests.live import kernel, memacct
from tests.live.case import LiveTest
from tests.live.places import host_only
from tests.paths import MEMACCT, ROOT

REPORTS = 5


def numbers(*arguments):
    history = json.loads(memacct.output("history", *arguments, "--format", "json"))
    return [row["number"] for row in history["snapshots"]]


@host_only
class Forms(LiveTest):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.db = cls.folder / "night.db"
        memacct.output("record", "--count", REPORTS, "--interval", "100ms", "--trace", "none",
                       "--db", cls.db, "--dir", cls.folder / "reports")
        cls.times = [json.loads(path.read_text())["time"]
                     for path in sorted(cls.folder.glob("reports/*.json"))]

    def setUp(self):
        self.reports = Path(shutil.copytree(self.folder / "reports", self.scratch() / "reports"))
        self.files = sorted(self.reports.iterdir())

    def test_compressed_reports_read_like_plain_ones(self):
        for path, tool, ending in zip(self.files, ("gzip", "zstd", "xz"), ("gz", "zst", "xz")):
            with self.subTest(tool):
                plain = memacct.output("--from", path, "--format", "json")
                subprocess.run([tool, "-qk", path], check=True)
                packed = Path(f"{path}.{ending}")
                self.assertEqual(memacct.output("--from", packed, "--format", "json"), plain)
                self.assertEqual(numbers(self.reports), [1, 2, 3, 4, 5])
                path.unlink()
                self.assertEqual(numbers(self.reports), [1, 2, 3, 4, 5])

                cut = self.reports / "cut"
                cut.write_bytes(packed.read_bytes()[:-200])
                done = memacct.run("--from", cut)
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, rb"cannot decompress .*cut: \w")

    def test_the_views_of_the_first_release_keep_their_columns_in_place(self):
        def columns(path):
            with contextlib.closing(sqlite3.connect(path)) as db:
                views = db.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
                return {name: [row[1] for row in db.execute(f"PRAGMA table_info('{name}')")]
                        for name, in views}

        db = shutil.copy(ROOT / "tests/unit/fixtures/store/format-1.db", self.reports / "old.db")
        released = columns(db)
        self.assertIn("trigger", released["snapshots"])
        memacct.output("record", "--db", db, "--count", 1, "--trace", "none")
        for present in columns(db), columns(self.db):
            self.assertEqual({name: present[name][:len(first)] for name, first in released.items()},
                             released)

    def test_the_abbreviations_of_the_first_release_keep_their_meaning(self):
        for short, whole in (("--so=swap", "--sort=swap"), ("--s=pid", "--sort=pid"),
                             ("--c=/none", "--cgroup=/none"), ("--de", "--debug")):
            self.assertEqual(*(memacct.output("why" if short == "--de" else "report", option,
                                              "--from", self.db) for option in (short, whole)))
        self.assertEqual(memacct.run("--from", self.db, "--to", 1, "--t", 1).returncode, 2)

    def test_a_compressed_recording_is_named_as_one(self):
        packed = self.reports / "night.db.gz"
        packed.write_bytes(subprocess.check_output(["gzip", "-c", self.db]))
        self.assertIn(b"is a compressed recording", memacct.run("history", packed).stderr)

    def test_a_report_that_is_cut_short_is_skipped_aloud(self):
        for path in self.files[1], self.files[4]:
            os.truncate(path, 1000)
        self.assertEqual(numbers(self.reports), [1, 3, 4])
        self.assertEqual(memacct.run("history", self.reports).stderr.count(b"is truncated"), 2)
        self.assertEqual(memacct.report("--from", self.reports)["time"], self.times[3])
        self.assertEqual(memacct.run("--from", f"{self.reports}@2").returncode, 1)

    def test_snapshots_by_number_and_by_time(self):
        for source in self.db, self.reports:
            for choice, index in (("2", 1), ("-1", 4), (self.times[2], 2), ("1w", 0),
                                  (self.times[3][11:23], 3), ("2100-01-01", 4)):
                with self.subTest(f"{source.name}@{choice}"):
                    self.assertEqual(memacct.report("--from", f"{source}@{choice}")["time"],
                                     self.times[index])
            self.assertEqual(numbers(source, "--since", self.times[1]), [2, 3, 4, 5])
            self.assertEqual(numbers(source, "--since", "1h30m", "--until", self.times[2]),
                             [1, 2, 3])
            self.assertIn(b"no snapshot in that span",
                          memacct.run("history", source, "--until", "7days").stderr)
            self.assertIn(b"has no OOM kill", memacct.run("--from", f"{source}@oom").stderr)
            memacct.output("diff", f"{source}@1", f"{source}@-1")

    def test_a_recording_that_is_truncated_under_the_recorder_starts_anew(self):
        db, folder = self.reports / "rotated.db", self.reports / "beside"
        with subprocess.Popen([MEMACCT, "record", "--db", db, "--dir", folder, "--trace", "none",
                               "--interval", "1h", "--count", "3"],
                              stderr=subprocess.DEVNULL) as recorder:
            for count in 1, 2:
                kernel.wait_until(lambda: len(list(folder.glob("*.json"))) == count and
                                  not memacct.run("history", db).returncode, "a report")
                if count == 1:
                    os.truncate(db, 0)
                recorder.send_signal(signal.SIGUSR1)
        self.assertEqual(recorder.returncode, 0)
        self.assertEqual(numbers(db), [1, 2])
