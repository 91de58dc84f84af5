"""The pages of a night with a leak, a kill and a reboot, in Chromium and in Firefox."""

import tempfile
from pathlib import Path

from tests.live import kernel, memacct, night
from tests.live.case import LiveTest
from tests.live.chromium import Chromium
from tests.live.firefox import Firefox
from tests.live.night import KILL_AT, LABEL, LEAK_FROM
from tests.live.places import host_only

CELLS = "[...e.cells].map(cell => cell.textContent)"


class Night:
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(dir="/var/tmp")))
        night.write(folder)
        before, early = (folder / night.name_of(minute) for minute in (KILL_AT - 1, LEAK_FROM))
        cls.pages = {}
        for name, command in (("history", ["history", folder]), ("report", ["--from", before]),
                              ("diff", ["diff", early, before])):
            cls.pages[name] = folder / f"{name}.html"
            memacct.output(*command, "--format", "html", "-o", cls.pages[name])
        cls.browser = cls.BROWSER()
        cls.addClassCleanup(cls.browser.close)

    def show(self, page, width=1280):
        self.browser.resize(width, 720)
        self.browser.open(self.pages[page])

    def opened(self, kind):
        return self.browser.each(f"#opened [data-kind={kind}] tbody tr", CELLS)

    def assert_in_sight(self, table, *headings):
        right = self.browser.boxes(f"#{table} .scroll")[0]["right"]
        shown = [text for text, box in zip(self.browser.each(f"#{table} thead tr > *"),
                                           self.browser.boxes(f"#{table} thead tr > *"))
                 if box["right"] <= right + 1]
        self.assertLessEqual(set(headings), set(shown))

    def test_the_headline_names_the_culprit_and_the_time(self):
        self.show("history")
        headline, = self.browser.each("#verdict")
        self.assertRegex(headline, rf"^java \(812\) in {LABEL} grew steadily by 1.[34] GiB between "
                                   r"2026-03-0(1 23:5|2 00:0).* and 2026-03-02 02:5")
        self.assertIn("OOM kill at 2026-03-02 02:59:30 UTC of java (812)", headline)
        self.assert_in_sight("growth", "name", "growth", "course", "per_hour")

    def test_an_incident_opens_the_moment_before_it(self):
        self.show("history")
        kill, reboot = self.browser.each("#incidents li")
        self.assertRegex(kill, rf"03:00:00 UTC OOM kill of java \(812\).* container {LABEL}")
        self.assertRegex(reboot, "04:40:00 UTC Reboot")
        self.browser.click("#flags .oom")
        self.assertEqual(self.browser.each("#opened h3"), ["At 2026-03-02 02:59:00 UTC"])
        self.assertEqual(self.opened("process")[0], [f"java (812) in {LABEL}", "1.6 GiB"])
        self.assertEqual(self.opened("holding")[0], ["pipes of relay (700)", "1.2 GiB"])
        self.assertEqual(self.opened("cgroup"), [[LABEL.removesuffix("/app"), "1.6 GiB"]])

    def test_two_moments_are_compared(self):
        self.show("history")
        self.browser.click(f".moment:nth-of-type({LEAK_FROM + 61})")
        self.assertEqual(self.browser.each("#opened h3"), ["At 2026-03-02 01:00:00 UTC"])
        self.browser.press("Home")
        self.browser.press("ArrowRight")
        self.browser.press("Enter")
        self.assertEqual(self.browser.each("#opened h3"),
                         ["From 2026-03-01 22:01:00 UTC to 2026-03-02 01:00:00 UTC"])
        self.assertEqual(self.opened("process"),
                         [[f"java (812) in {LABEL}", "+480 MiB", "200 MiB", "680 MiB"]])
        self.browser.press("Escape")
        self.assertEqual(self.browser.each("#opened *"), [])

    def test_the_largest_holder_is_in_the_first_rows(self):
        self.show("report")
        self.assertEqual([row[1:3] for row in self.browser.each("#processes tbody tr", CELLS)[:2]],
                         [["java", LABEL], ["relay", "relay.service"]])
        self.assertEqual([row[:3] for row in self.browser.each("#holdings tbody tr", CELLS)],
                         [["300 pipes", "1.2 GiB", "relay (700)"],
                          ["/tmp/relay.log (deleted)", "64.0 MiB", "relay (700)"]])
        self.browser.type("#processes input", " SHOP  java ")
        self.assertEqual(self.browser.each("#processes tbody td:first-child"), ["812"])

    def test_the_map_shows_use_and_back_zooms_out(self):
        self.show("report")
        labels = self.browser.each("#tiles span")
        self.assertNotIn("free", labels)
        self.assertEqual([label for label in labels if "pipe" in label], ["pipes", "300 pipes"])
        self.browser.click("#tiles > .process")
        self.assertEqual(self.browser.each("#path button"), ["all RAM", "process"])
        self.browser.evaluate("scrollTo(0, 0)")
        self.browser.press("ArrowRight")
        figures, = self.browser.boxes("#pointed")
        self.assertGreater(figures["top"], 0)
        self.assertLess(figures["bottom"], self.browser.evaluate("innerHeight"))
        self.browser.evaluate("history.back()")
        kernel.wait_until(lambda: self.browser.each("#path button") == ["all RAM"], "the zoom")

    def test_a_diff_names_the_process_and_keeps_its_zero_line(self):
        self.show("diff")
        self.assertIn(f"java (812) in {LABEL} grew most, by 1.4 GiB",
                      self.browser.each("#verdict")[0])
        self.assertIn("new for what only the second has", self.browser.each("#processes .hint")[0])
        self.assertEqual(self.browser.each("#holdings tbody tr", CELLS)[0][:4],
                         ["300 pipes", "+1.2 GiB", "relay (700)", "new"])
        for table in ("lines", "processes"):
            zeros = [round(box["x"]) for box in self.browser.boxes(f"#{table} .bar line")]
            self.assertEqual(zeros, zeros[:1] * len(self.browser.each(f"#{table} tbody tr")))

    def test_what_matters_is_in_sight_at_800_pixels(self):
        self.show("report", 800)
        self.assert_in_sight("processes", "comm", "in", "weighted", "held")
        self.assert_in_sight("holdings", "name", "bytes", "holder")
        self.assert_in_sight("cgroups", "cgroup", "usage", "limit", "working_set")
        self.show("diff", 800)
        self.assert_in_sight("processes", "comm", "in", "weighted", "held", "state")
        self.show("history", 800)
        self.assert_in_sight("growth", "name", "growth", "course")
        self.assert_in_sight("events", "at", "in", "comm")
        self.assertLessEqual(self.browser.evaluate("document.body.scrollWidth"), 800)


@host_only
class InChromium(Night, LiveTest):
    BROWSER = Chromium


@host_only
class InFirefox(Night, LiveTest):
    BROWSER = Firefox
