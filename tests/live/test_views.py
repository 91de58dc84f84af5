"""`why`, `files`, findings and the text report, on files that the test itself holds."""

import csv
import io
import json
import os
import tempfile
from typing import Iterator

from tests.live import memacct
from tests.live.case import SIZE, LiveTest
from tests.live.kernel import MIB
from tests.live.memacct import Row
from tests.live.places import host_only

ODD_NAME = "=a\",<)\n\x1b[2J"
ODD_NAME_AS_TEXT = "=a\",<)\\x0a\\x1b[2J"


def nodes(node: Row) -> Iterator[Row]:
    yield node
    for child in node["children"]:
        yield from nodes(child)


def tree(*arguments: object) -> Row:
    return json.loads(memacct.output("why", *arguments, "--format", "json"))["tree"]


@host_only
class Views(LiveTest):
    def hold(self, folder: object, size: int, name: str = "held") -> tuple[int, str]:
        """The descriptor and path of a new file, written and flushed."""
        fd, path = tempfile.mkstemp(prefix=name, dir=str(folder))
        self.addCleanup(os.close, fd)
        for _ in range(size // MIB):
            os.write(fd, bytes(MIB))
        os.fsync(fd)
        return fd, path

    def hold_deleted(self, size: int, name: str = "held") -> tuple[int, str]:
        fd, path = self.hold("/dev/shm", size, name)
        os.unlink(path)
        return fd, path

    def test_a_deleted_file_is_a_finding_and_a_row(self):
        size = max(SIZE, self.report()["totals"]["physical"] // 150)
        _, path = self.hold_deleted(size)
        texts = [row["text"] for row in self.report()["findings"] if row["id"] == "deleted_file"]
        self.assertRegex("\n".join(texts),
                         rf"is in {path}, deleted but held open by \S+ \({os.getpid()}\)")
        self.assertRegex(memacct.output("--bytes", "--pid", os.getpid()),
                         rf"{size // MIB * MIB} cache.shmem +{path} \(deleted\), held by")

    def test_why_leads_from_the_cgroup_to_the_pages(self):
        fd, path = self.hold_deleted(SIZE)
        cgroup, = tree("cache.shmem", "--pid", os.getpid())["children"]
        process, = cgroup["children"]
        held = process["children"][0]
        self.assertEqual((cgroup["type"], process["pid"]), ("cgroup", os.getpid()))
        self.assertEqual([held[key] for key in ("name", "via", "fd", "bytes", "pages", "deleted")],
                         [path, "descriptor", fd, SIZE, SIZE // os.sysconf("SC_PAGESIZE"), True])

    def test_why_shares_mapped_memory_out(self):
        workload = self.start("cow", SIZE)
        processes = {node["pid"]: node for node in nodes(tree("process.anon"))}
        for pid in workload.pids:
            largest = processes[pid]["children"][0]
            self.assertEqual(largest["via"], "mapping")
            self.assert_near(largest["bytes"], SIZE // 4, SIZE * 0.01, f"share of {pid}")

    def test_children_add_up(self):
        for arguments in ((), ("--top", 2), ("kernel",), ("--pid", os.getpid())):
            root = tree(*arguments)
            self.assertTrue(root["children"], arguments)
            for node in nodes(root):
                if node["children"]:
                    self.assertEqual(sum(child["bytes"] for child in node["children"]),
                                     node["bytes"], node["name"])

    def test_an_unknown_line_lists_the_lines(self):
        done = memacct.run("why", "kernel.nothing")
        self.assertEqual((done.returncode, done.stdout), (2, b""))
        self.assertIn(b"kernel.page_tables", done.stderr)

    def test_files_gives_a_file_as_stat_does(self):
        fd, path = self.hold(self.scratch(), 16 * MIB)
        files = memacct.report("files", "--pid", os.getpid())["files"]
        row, = [row for row in files if row["path"] == path]
        self.assertEqual(
            [row[key] for key in ("inode", "size", "cached", "mapped", "dirty", "pids")],
            [str(os.fstat(fd).st_ino), 16 * MIB, 16 * MIB, 0, 0, [os.getpid()]])

    def test_files_are_cut_after_sorting(self):
        self.hold_deleted(SIZE)
        sizes = [row["cached"] for row in memacct.report("files", "--top", 3)["files"]]
        self.assertEqual(len(sizes), 3)
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertGreaterEqual(sizes[0], SIZE)
        self.assertEqual(memacct.run("files", "--sort", "weighted").returncode, 2)

    def test_odd_names_stay_text(self):
        self.hold_deleted(16 * MIB, ODD_NAME)
        for command in ("report", "why", "files"):
            text = memacct.output(command, "--pid", os.getpid())
            self.assertIn(ODD_NAME_AS_TEXT, text)
            self.assertNotIn("\x1b", text)
        table = memacct.output("files", "--pid", os.getpid(), "--format", "csv")
        self.assertIn(ODD_NAME_AS_TEXT,
                      "".join(row["path"] for row in csv.DictReader(io.StringIO(table))))
