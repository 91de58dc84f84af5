"""`memacct doctor`, and the blind spots that its facts give a report."""

import json
from pathlib import Path

from tests.live import memacct
from tests.live.case import LiveTest
from tests.live.places import host_only, runs_on
from tests.live.test_refusals import BTF, with_mount

PID_NAMESPACE = ["unshare", "--pid", "--fork", "--mount-proc"]


def statuses(document, table="features"):
    return {row["name"]: row["status"] for row in document[table]}


class Doctor(LiveTest):
    def refused(self, prefix=()):
        done = memacct.run("doctor", "--format", "json", prefix=prefix)
        self.assertEqual(done.returncode, 3, done.stderr)
        document = json.loads(done.stdout)
        self.assertFalse(document["can_report"])
        return document

    def test_this_kernel(self):
        document = memacct.report("doctor")
        self.assertTrue(document["can_report"])
        for row in document["features"]:
            if row["required"] or row["name"] == "tracers":
                self.assertEqual(row["status"], "ok", row)
        self.assertEqual(statuses(document)["cgroup_v2"] == "ok",
                         not Path("/sys/fs/cgroup/memory").is_dir())
        self.assertEqual(len(statuses(document, "tracepoints")), len(document["tracepoints"]))
        self.assertIn("percpu_alloc_percpu", statuses(document, "tracepoints"))
        btf = Path(BTF).read_bytes()
        for name, status in statuses(document, "tracepoints").items():
            if name == "page-faults":  # arm64's perf event
                there = Path("/sys/bus/event_source/devices/software").exists()
            else:
                there = f"\0btf_trace_{name}\0".encode() in btf
            self.assertEqual(status == "ok", there, name)
        self.assertNotIn("namespace", " ".join(document["blind_spots"]))

    def test_pid_namespace(self):
        document = memacct.report("doctor", prefix=PID_NAMESPACE)
        self.assertEqual(statuses(document)["host_pid_namespace"], "missing")
        report = memacct.report(prefix=PID_NAMESPACE)
        self.assertEqual(sum("PID namespace" in spot for spot in report["blind_spots"]), 1)
        self.assertNotIn(0, [row["weighted"] for row in report["cgroups"] if not row["dead"]])

    @host_only
    def test_cgroup_namespace(self):
        report = memacct.report(prefix=["unshare", "--cgroup"])
        self.assertIn("cgroup namespace", " ".join(report["blind_spots"]))
        self.assertTrue(report["cgroups"])

    @host_only
    def test_text_says_once_what_is_hidden_and_what_to_do(self):
        text = " ".join(memacct.output("doctor", prefix=PID_NAMESPACE).split())
        self.assertEqual(text.count("Processes outside this PID namespace"), 1)
        self.assertIn("--pid=host", text)

    @host_only
    def test_without_capabilities(self):
        document = self.refused(["setpriv", "--bounding-set=-all", "--inh-caps=-all"])
        self.assertEqual([statuses(document)[name] for name in ("cap_sys_admin", "btf", "bpf")],
                         ["missing", "ok", "untested"])
        self.assertEqual(statuses(document, "tracepoints")["mm_page_alloc"], "ok")

    @host_only
    def test_without_btf(self):
        document = self.refused(with_mount("-t", "tmpfs", "none", Path(BTF).parent))
        self.assertEqual([statuses(document)[name] for name in ("cap_sys_admin", "btf")],
                         ["ok", "missing"])
        self.assertEqual(set(statuses(document, "tracepoints").values()), {"untested"})

    @runs_on("lockdown")
    def test_lockdown(self):
        self.assertEqual(statuses(self.refused())["no_lockdown"], "missing")
