"""Several memaccts at once, each with its own tracers and censuses."""

from concurrent.futures import ThreadPoolExecutor

from tests.live import kernel, memacct
from tests.live.kernel import MIB
from tests.live.places import EVERYWHERE, HOST, runs_on
from tests.stress.churned import ChurnedTest
from tests.stress.form import short_form_on
from tests.stress.running import Running, under

SIZE = 64 * MIB
OWNER_TABLE = 4 * MIB  # as docs/tracing.md states it


@runs_on(*EVERYWHERE)
class SideBySide(ChurnedTest):
    @short_form_on(HOST)
    def test_each_is_right_and_outlives_the_other(self):
        self.prepare()
        early, late = (self.start("traced_pipes", size, wait=True) for size in (SIZE, SIZE // 2))
        first = Running(self)
        early.step()
        second, doomed = Running(self), Running(self)
        leaks, watcher = Running(self, "leaks", "--kind", "pages"), self.watch()
        doomed.process.kill()
        late.step()

        row, = (row for row in watcher.fresh()["processes"] if row["pid"] == late.pid)
        self.assert_near(row["traced"]["pages"], SIZE // 2, MIB, "traced by watch")
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(job) for job in
                    (first.finish, second.finish, memacct.report, leaks.finish)]
            *reports, sites = (job.result() for job in jobs)

        for report in reports:
            self.check(report, moved=0)
        self.assertFalse(self.breaches)
        # The second began after the early workload had its pages.
        for report, expected in zip(reports, (SIZE, 0)):
            self.assert_near(report.process(early.pid)["traced"]["pages"], expected, MIB, "early")
            self.assert_near(report.process(late.pid)["traced"]["pages"], SIZE // 2, MIB, "late")
        self.assert_near(under(sites, "pipe_write"), SIZE // 2, MIB, "listed by leaks")
        # The pages of a map that watch has mapped are its own, and the others a holding.
        with watcher.between_ticks():  # stopped, its heap stays as it is
            report, heap = memacct.report(), kernel.status(watcher.pid)["RssAnon"]
        seen = report.process(watcher.pid)["unique"] - heap
        seen += sum(row["bytes"] for row in report["holdings"]
                    if row["kind"] == "bpf_map" and watcher.pid in row["pids"])
        self.assertGreater(seen, OWNER_TABLE, "the maps of watch, in another's report")
