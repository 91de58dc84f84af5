"""`watch`, and `record` with every sink, for ten minutes under light churn."""

import http.client
import os
import signal
import socket
import subprocess
import time
from typing import NamedTuple

from tests.live import kernel
from tests.live.case import LiveTest
from tests.live.kernel import MIB
from tests.live.memacct import TIME_LIMIT_SECONDS
from tests.live.places import HERE, host_only
from tests.live.test_record import bpf_bytes, stored
from tests.live.workloads import Workload
from tests.paths import MEMACCT
from tests.stress.churned import mib
from tests.stress.form import dice, full_only

SECONDS = 600
# By then `watch` has taken a second census, and the recording has begun to drop old reports.
WARM_UP_SECONDS = 120
LOADS = (("anon", 8 * MIB), ("cow", 4 * MIB), ("pipes", 4 * MIB), ("tcp", 4 * MIB),
         ("memfd", 4 * MIB, "soak"), ("threads", 50), ("crowd", 20, MIB))


class Use(NamedTuple):
    anon: int
    bpf: int
    descriptors: int
    threads: int


def use_of(pid):
    return Use(kernel.status(pid)["RssAnon"], bpf_bytes(pid),
               *(len(os.listdir(f"/proc/{pid}/{folder}")) for folder in ("fd", "task")))


def median(samples):
    """Of each figure. A census in progress has more of each for a moment."""
    return Use(*(sorted(column)[len(column) // 2] for column in zip(*samples)))


@host_only
class Soak(LiveTest):
    def spawn(self, *arguments):
        process = subprocess.Popen([MEMACCT, *map(str, arguments)], stdin=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def scrape(self, port):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIME_LIMIT_SECONDS)
        connection.request("GET", "/metrics")
        self.assertIn(b"memacct_self_", connection.getresponse().read())
        connection.close()

    @full_only
    def test_memory_and_descriptors_stay_flat(self):
        folder, choices = self.scratch(), dice(self)
        statsd = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        statsd.bind(("127.0.0.1", 0))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        runs = {
            "watch": self.spawn("watch", "--by", "process", "--interval", "500ms",
                                "--format", "json", "-o", folder / "ticks"),
            "record": self.spawn("record", "--interval", "2s", "--keep", "1m",
                                 "--db", folder / "soak.db", "--dir", folder / "reports",
                                 "--textfile", folder / "soak.prom",
                                 "--listen", f"127.0.0.1:{port}",
                                 "--statsd", f"127.0.0.1:{statsd.getsockname()[1]}"),
        }
        kernel.wait_until((folder / "soak.prom").exists, "the first report")

        samples, started, loads = {name: [] for name in runs}, time.monotonic(), 0
        while (elapsed := time.monotonic() - started) < SECONDS:
            with Workload(*choices.choice(LOADS)):
                time.sleep(choices.uniform(0.2, 1))
            loads += 1
            self.scrape(port)
            for name, process in runs.items() if elapsed > WARM_UP_SECONDS else ():
                samples[name].append(use_of(process.pid))

        for process in runs.values():
            process.send_signal(signal.SIGTERM)
            self.assertEqual(process.wait(TIME_LIMIT_SECONDS), 0)
        self.assertIn(b"memacct", statsd.recv(65536, socket.MSG_DONTWAIT))
        self.assertGreater(stored(folder / "soak.db"), 5)
        newest = max(path.stat().st_mtime for path in (folder / "reports").glob("memacct-*"))
        self.assertLess(time.time() - newest, 30, "age of the last report")
        self.assertGreater((folder / "ticks").read_bytes().count(b"\n"), SECONDS)
        for name, uses in samples.items():
            first, last = median(uses[:len(uses) // 4]), median(uses[-len(uses) // 4:])
            print(f"      {HERE}  {name} under {loads} workloads: anonymous {mib(first.anon)} to "
                  f"{mib(last.anon)}, BPF {mib(first.bpf)} to {mib(last.bpf)}, "
                  f"descriptors {first.descriptors} to {last.descriptors}", flush=True)
            with self.subTest(name):
                # Steps are bursts of other work on the machine, and a slope is a leak.
                course = " ".join(mib(use.anon) for use in uses[::len(uses) // 24])
                self.assertLessEqual(last.anon, first.anon + MIB, course)
                self.assertEqual(last[1:], first[1:])
