"""--from: saved reports and recordings, read without privilege."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.places import host_only

NO_CAPABILITIES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")


def offline(*arguments: object) -> str:
    return memacct.output(*arguments, prefix=("env", "LC_ALL=C", *NO_CAPABILITIES))


@host_only
class Offline(LiveTest):
    def save(self, *arguments: object) -> Path:
        path = self.scratch() / "saved@1"
        memacct.output(*arguments, "--format", "json", "-o", path)
        return path

    def assert_fails(self, status: int, cause: str, *arguments: object) -> None:
        done = memacct.run(*arguments)
        self.assertEqual((done.returncode, done.stdout), (status, b""), arguments)
        self.assertIn(cause, done.stderr.decode())

    def test_saved_json_prints_itself_again_after_jq(self):
        for command in (("report",), ("report", "-v"), ("files", "--top", 99), ("allocators",)):
            path = self.save(*command)
            text = path.read_text()
            self.assertEqual(offline(*command, "--from", path, "--format", "json"), text)
            path.write_bytes(subprocess.check_output(["jq", "-Sca", ".", path]))
            self.assertEqual(json.loads(offline(*command, "--from", path, "--format", "json")),
                             json.loads(text))

    def test_what_was_not_stored_is_named(self):
        path = self.save("report")
        for cause, *arguments in (("mappings", "-v"), ("mappings", "why", "process.anon"),
                                  ("files", "files"), ("allocators", "allocators"),
                                  ("tracing", "--sort", "faults")):
            self.assert_fails(1, f"no {cause} stored", *arguments, "--from", path)
        self.assert_fails(2, "--duration", "--from", path, "--duration", "1s")
        self.assert_fails(2, "overwrite", "--from", path, "-o", path)
        self.assertIn(b"does nothing", memacct.run("--from", path, "--max-memory", "1G").stderr)

    def test_a_recording_prints_what_the_recorder_printed(self):
        folder = self.scratch()
        memacct.output("record", "-v", "--count", 1, "--db", folder / "r.db",
                       "--dir", folder / "text", "--format", "text")
        printed, = (folder / "text").glob("memacct-*")
        self.assertEqual(offline("-v", "--from", folder / "r.db"), printed.read_text())

    def test_a_read_only_copy_of_a_default_recording_answers_every_command(self):
        fd = os.memfd_create("offline")
        self.addCleanup(os.close, fd)
        os.posix_fallocate(fd, 0, 64 * MIB)
        original, folder = self.scratch() / "r.db", self.scratch()
        memacct.output("record", "--count", 1, "--db", original)
        copy = Path(shutil.copy(original, folder))
        copy.chmod(0o400)
        folder.chmod(0o500)

        report, why, files, allocators = (
            memacct.report(command, "--from", copy, prefix=NO_CAPABILITIES)
            for command in ("report", "why", "files", "allocators"))
        self.assert_adds_up(report)
        self.assertGreaterEqual(report.process(os.getpid())["held"], 64 * MIB)
        self.assertIn((64 * MIB, [os.getpid()]),
                      [(row["cached"], row["pids"]) for row in files["files"]])
        self.assertIn("dentry", [row["name"] for row in allocators["allocators"]])
        self.assertEqual(why["tree"]["bytes"],
                         sum(size for line, size in report["lines"].items()
                             if not line.startswith("free.")))
        self.assertIn("mapped memory", offline("why", "--from", copy, "--pid", os.getpid()))
        self.assertNotIn("smaller files", offline("files", "--from", copy))
        self.assertEqual(list(folder.iterdir()), [copy])
        self.assertEqual(copy.read_bytes(), original.read_bytes())
