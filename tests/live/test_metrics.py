"""The metrics of `record`, as the real Prometheus, promtool and a StatsD socket receive them."""

import json
import os
import re
import signal
import socket
import subprocess
import urllib.parse
from pathlib import Path

from tests.live import kernel, memacct, prometheus
from tests.live.case import SIZE, LiveTest
from tests.live.places import host_only
from tests.live.prometheus import get
from tests.paths import MEMACCT, ROOT

LOOPBACK = "127.0.0.1"
STAMP = "memacct_report_timestamp_seconds"


def samples(text):
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))


def physical_bytes():
    return sum(zone.present for zone in kernel.zones())


@host_only
class Metrics(LiveTest):
    def spawn(self, *command, **options):
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def reserve_port(self):
        """It stays bound, so that only a server which is told of it can take it."""
        holder = socket.socket()
        self.addCleanup(holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((LOOPBACK, 0))
        return holder.getsockname()[1]

    def serve(self, *arguments):
        port = self.reserve_port()
        recorder = self.spawn(MEMACCT, "record", "--listen", port, *arguments,
                              stderr=subprocess.DEVNULL)
        kernel.wait_until(lambda: get(port, "/metrics"), "the first report")
        return recorder, port

    def promtool(self, *arguments, text=""):
        done = subprocess.run([prometheus.program("promtool"), *arguments], input=text, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_the_alert_rules_pass_their_cases(self):
        self.promtool("check", "rules", ROOT / "user/packaging/alerts.yml")
        self.promtool("test", "rules", ROOT / "tests/live/alerts_test.yml")

    def test_the_board_counts_only_what_happened_in_its_range(self):
        board = json.loads((ROOT / "user/packaging/grafana.json").read_text())
        cases = (ROOT / "tests/live/board_test.yml").read_text()
        for panel in board["panels"]:
            for target in panel.get("targets", ()):
                cases = cases.replace(f"PANEL({panel['title']})",
                                      json.dumps(target["expr"].replace("$__range", "1h")))
        path = self.scratch() / "cases.yml"
        path.write_text(cases)
        self.promtool("test", "rules", path)

    def test_prometheus_scrapes_a_known_holding(self):
        server, folder, web = prometheus.program("prometheus"), self.scratch(), self.reserve_port()
        recorder, port = self.serve()
        fd = os.memfd_create("scraped")
        self.addCleanup(os.close, fd)
        memfds = 'memacct_holding_bytes{kind="memfd"}'
        before = int(samples(get(port, "/metrics")).get(memfds, 0))
        os.posix_fallocate(fd, 0, SIZE)
        (folder / "config").write_text(json.dumps({"scrape_configs": [{
            "job_name": "memacct", "scrape_interval": "500ms",
            "static_configs": [{"targets": [f"{LOOPBACK}:{port}"]}]}]}))
        self.spawn(server, f"--config.file={folder}/config", f"--storage.tsdb.path={folder}/data",
                   f"--web.listen-address={LOOPBACK}:{web}", stderr=subprocess.DEVNULL)
        recorder.send_signal(signal.SIGUSR1)

        def query(expression):
            answer = get(web, "/api/v1/query?query=" + urllib.parse.quote(expression))
            rows = json.loads(answer)["data"]["result"] if answer else []
            return [int(row["value"][1]) for row in rows]

        kernel.wait_until(lambda: query(f"{memfds} > {before + SIZE // 2}"), "a scrape")
        self.assert_near(query(memfds)[0] - before, SIZE, SIZE * 0.05, memfds)
        self.assertEqual(query("memacct_physical_bytes"), [physical_bytes()])
        for parts in ("memacct_memory_bytes", "memacct_line_bytes"):
            self.assertEqual(query(f"sum({parts}) - sum(memacct_over_accounted_bytes)"),
                             [physical_bytes()])
        self.assertEqual(query('count({__name__=~"memacct_.+"}) - sum(scrape_samples_scraped)'),
                         [0], "Prometheus drops a series that occurs twice")

    def test_every_sink_gets_the_same_report(self):
        textfile = self.scratch() / "memacct.prom"
        with socket.socket(type=socket.SOCK_DGRAM) as agent:
            agent.bind((LOOPBACK, 0))
            agent.settimeout(10)
            _, port = self.serve("--textfile", textfile,
                                 "--statsd", "%s:%d" % agent.getsockname())
            text = get(port, "/metrics")
            gauges = []
            while len(gauges) < len(samples(text)):
                gauges += agent.recv(65536).decode().splitlines()
        self.assertEqual([gauge.split("|")[0] for gauge in gauges],
                         [f"{name.split('{')[0]}:{value}" for name, value in samples(text).items()])
        self.assertIn(f"memacct_physical_bytes:{physical_bytes()}|g", gauges)
        kernel.wait_until(textfile.exists, "the textfile")
        self.assertEqual(textfile.read_text(), text)
        self.assertEqual(get(port, "/metrics"), text, "a scrape must start no census")
        self.promtool("check", "metrics", text=text)

    def test_the_manual_and_the_rules_name_real_metrics(self):
        source = (ROOT / "user/output/metrics/metrics.c").read_text()
        names = {"memacct_" + ("cgroup_" if macro == "CGROUP" else "") + name for macro, name
                 in re.findall(r'^\t([A-Z]+)\([^"]+"(\w+)"', source, re.MULTILINE)}
        self.assertIn(STAMP, names)

        def named_in(file):
            return set(re.findall(r"\bmemacct_\w+", (ROOT / file).read_text()))
        self.assertEqual(named_in("docs/metrics.md"), names)
        self.assertLessEqual(named_in("user/packaging/alerts.yml"), names)

    def test_it_listens_on_loopback_and_refuses_a_busy_port(self):
        recorder, port = self.serve("--trace", "none")
        rows = [line.split() for table in ("tcp", "tcp6")
                if (path := Path("/proc/net", table)).exists()
                for line in path.read_text().splitlines()]
        listening = "0A"
        self.assertEqual([row[1] for row in rows
                          if row[1].endswith(f":{port:04X}") and row[3] == listening],
                         [f"0100007F:{port:04X}"])
        done = memacct.run("record", "--listen", port, "--count", 1)
        self.assertEqual(done.returncode, 1)
        self.assertIn(f"cannot listen on {port}: Address already in use".encode(), done.stderr)
        self.assertEqual(memacct.run("record", "--listen", "port").returncode, 2)
        recorder.terminate()
        self.assertEqual(recorder.wait(timeout=10), 0)
