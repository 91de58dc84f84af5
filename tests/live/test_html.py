"""The three kinds of page, in a browser."""

import atexit
import functools
import json
import os
import tempfile
from pathlib import Path

from tests.live import memacct
from tests.live.chromium import Chromium
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.places import host_only

TILES = "#tiles > .tile"
NAME = "e.getAttribute('aria-label')"
# A command name has 15 bytes, and a file's name no slash: the folder "<" supplies one.
ODD_COMM = "</script><i a='"
ODD_FILE = b"</template><img src=x onerror=\"document.title='x'\">'&amp;\x1b\xff"
ODD_FILE_AS_TEXT = "</template><img src=x onerror=\"document.title='x'\">'&amp;\\x1b\\xff"


@functools.cache
def shared_browser() -> Chromium:
    """Starting one takes longer than a test does."""
    browser = Chromium()
    atexit.register(browser.close)
    return browser


@host_only
class Pages(LiveTest):
    def setUp(self):
        self.browser = shared_browser()

    def show(self, *arguments):
        self.page = self.scratch() / "page.html"
        memacct.output(*arguments, "--format", "html", "-o", self.page)
        self.browser.open(self.page)

    def assert_quiet(self):
        """No script error, no breach of the policy, and no request but for the page."""
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown", "Log.entryAdded"), [])
        self.assertEqual([event["request"]["url"] for event in
                          self.browser.seen("Network.requestWillBeSent")], [self.page.as_uri()])

    def areas(self):
        """Of the outermost tiles, as shares of the map, by name."""
        area = "e.getBoundingClientRect().width * e.getBoundingClientRect().height"
        whole, = self.browser.each("#tiles", area)
        tiles = self.browser.each(TILES, f"[{NAME}, {area}]")
        self.assertAlmostEqual(sum(size for _, size in tiles) / whole, 1, delta=0.005)
        return {name.rsplit(" ", 2)[0]: size / whole for name, size in tiles}

    def column(self, table, name):
        index = self.browser.each(f"#{table} th").index(name) + 1
        return self.browser.each(f"#{table} tbody td:nth-child({index})")

    def sort(self, table, name):
        index = self.browser.each(f"#{table} th").index(name) + 1
        self.browser.click(f"#{table} th:nth-child({index})")

    def saved(self, report):
        path = self.scratch() / "report.json"
        path.write_text(json.dumps(report))
        return path

    def test_the_map_is_to_scale_and_zooms(self):
        small, large = (self.start("named", size * MIB, "mapped") for size in (64, 192))
        self.show()
        self.assertNotIn("free", self.areas())
        self.browser.click("#used")
        self.assertLessEqual({"process", "kernel", "free"}, set(self.areas()))
        self.browser.click("#used")

        self.browser.click(TILES + ".process")
        self.browser.click(TILES + "[aria-label^='mapped ×2']")
        self.assertEqual(self.browser.each("#path button"), ["all RAM", "process", "mapped ×2"])
        areas = self.areas()
        self.assertAlmostEqual(areas[f"mapped ({small.pid})"], 0.25, delta=0.01)
        self.assertAlmostEqual(areas[f"mapped ({large.pid})"], 0.75, delta=0.01)

        self.browser.press("ArrowRight")
        self.assertEqual(self.browser.each("#pointed strong"), [f"mapped ({small.pid})"])
        self.browser.press("Escape")
        self.assertEqual(self.browser.each("#path button"), ["all RAM", "process"])
        self.browser.press("Enter")
        self.assertEqual(self.areas(), areas)
        self.browser.click("#path button")
        self.assertIn("kernel", self.areas())
        self.assert_quiet()

    def test_names_stay_text(self):
        self.start("named", 64 * MIB, ODD_COMM)
        folder = self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm"))
        Path(folder, "<").mkdir()
        held = self.enterContext(open(os.fsencode(folder) + b"/" + ODD_FILE, "wb", buffering=0))
        held.write(bytes(64 * MIB))
        self.show("-v", "--top", 200)

        self.browser.type("#processes input", "<i a")
        self.assertEqual(self.column("processes", "comm"), [ODD_COMM])
        self.browser.type("#holdings input", "onerror")
        self.assertEqual(self.column("holdings", "name"), [f"{folder}/{ODD_FILE_AS_TEXT}"])
        self.browser.click(TILES + ".process")
        self.assertIn(ODD_COMM, "".join(self.areas()))
        self.assertEqual(self.browser.each("img, i, body script"), [])
        self.assert_quiet()

        self.browser.evaluate("document.body.append(Object.assign(new Image(), {src: 'x.png'}))")
        while not self.browser.seen("Log.entryAdded"):
            self.browser.receive()
        self.assertRegex(self.browser.seen("Log.entryAdded")[0]["entry"]["text"],
                         "Content Security Policy")

    def test_five_thousand_processes_sort_and_filter(self):
        report = memacct.report()
        report["holdings"] = []
        report["processes"] = [{**report["processes"][-1], "pid": pid, "comm": f"job{pid}",
                                "weighted": 4096, "swap": pid * 1024 if pid > 1 else None}
                               for pid in range(1, 5001)]
        self.show("--from", self.saved(report))
        self.assertEqual(self.browser.each("#processes .foot span"), ["15 of 5000 rows"])

        self.sort("processes", "swap")
        self.assertEqual(self.column("processes", "pid")[:2], ["5000", "4999"])
        self.sort("processes", "swap")
        self.assertEqual(self.column("processes", "pid")[:2], ["2", "3"])
        self.browser.click("#processes .foot button")
        self.assertEqual(len(self.column("processes", "pid")), 515)
        self.browser.type("#processes input", "job1")
        self.assertEqual(self.browser.each("#processes .foot span"), ["515 of 1111 rows"])
        self.assert_quiet()

    def test_a_diff_ranks_what_grew(self):
        grower = self.start("named", 128 * MIB, ODD_COMM, wait=True)
        before = self.saved(memacct.report())
        grower.step()
        self.show("diff", before, self.saved(memacct.report()), "--pid", grower.pid)
        self.assertEqual(self.column("processes", "comm"), [ODD_COMM])
        self.assertEqual(self.column("processes", "weighted"), ["+128 MiB"])
        self.assertIn("process.anon", self.column("lines", "line"))
        self.assert_quiet()

    def test_a_recording_has_a_timeline(self):
        recording = self.scratch()
        grower = self.start("named", 128 * MIB, ODD_COMM, wait=True)
        record = ("record", "--dir", recording, "--format", "json", "--count", 1, "--trace", "none")
        memacct.output(*record)
        grower.step()
        memacct.output(*record)
        self.show("history", recording, "--pid", grower.pid)
        self.assertEqual(self.column("snapshots", "number"), ["2", "1"])
        self.assertIn((f"{ODD_COMM} ({grower.pid})", "128 MiB"),
                      zip(self.column("growth", "name"), self.column("growth", "growth")))
        self.assertEqual(len(self.browser.each(".chart polygon.process")), 1)
        self.browser.click(".moment:last-of-type")
        self.assertRegex(self.browser.each("#pointed")[0], "^@2 .* process ")
        self.assert_quiet()
