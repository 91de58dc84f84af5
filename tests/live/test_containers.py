"""Pods and containers of real runtimes, by their names; and memacct's own image among them."""

import csv
import functools
import io
import json
import os
import re
import socket
import sqlite3
import subprocess
import urllib.parse
from pathlib import Path

from tests.live import containers, memacct
from tests.live.case import LiveTest
from tests.live.containers import LOGS, WORKLOAD_REFERENCE, await_condition, podman, run
from tests.live.kernel import MIB
from tests.live.places import HERE, runs_on
from tests.live.prometheus import get
from tests.paths import MEMACCT

HELD, USED, LIMIT = 40 * MIB, 24 * MIB, 64 * MIB
SECRET_VARIABLE, SECRET_ARGUMENT = "hunter2-in-environment", "hunter2-in-argument"
RECORDING = "/var/lib/memacct/memacct.db"
SIGNALS = Path("/run/signals")
PORT, PROMETHEUS_PORT = 9465, 9090


def container(name, program, *arguments):
    """A workload that takes a step whenever a byte is written to the FIFO of its name."""
    os.mkfifo(SIGNALS / name)
    script = f"exec {program} {' '.join(map(str, arguments))} {SECRET_ARGUMENT} <>/signals/{name}"
    return {"name": name, "image": WORKLOAD_REFERENCE, "command": ["busybox", "sh", "-c", script],
            "env": [{"name": "PASSWORD", "value": SECRET_VARIABLE}],
            "resources": {"limits": {"memory": f"{LIMIT // MIB}Mi"}},
            "volumeMounts": [{"name": "signals", "mountPath": "/signals"}]}


def pod(*members):
    return {"containers": members, "restartPolicy": "Never",
            "volumes": [{"name": "signals", "hostPath": {"path": str(SIGNALS)}}]}


def query(expression):
    answer = get(PROMETHEUS_PORT, "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
    return json.loads(answer)["data"]["result"] if answer else None


def pids_named(comm):
    return subprocess.run(["pgrep", "-x", comm], capture_output=True, text=True).stdout.split()


@functools.cache
def installed():
    containers.install(HERE)
    SIGNALS.mkdir()


@functools.cache
def node():
    installed()
    return containers.KubeletNode() if HERE == "kubernetes" else containers.PlainNode()


class Scene:
    """Two pods named web, of which the one in the namespace shop has had an OOM kill."""

    def __init__(self):
        self.node = node()
        self.web, self.api = "web" + self.node.suffix, "api" + self.node.suffix
        self.pod = f"shop/{self.web}"
        settings = containers.recorder_pod()
        settings["containers"][0]["args"].append("--interval=10s")
        self.address = self.node.start_recorder(settings)
        await_condition(lambda: get(PORT, "/healthz", self.address), "the recorder's health")
        self.start_prometheus()
        self.node.start_pod("shop", "web", pod(
            container("cache", "workload", "memfd", HELD, "sessions"),
            container("app", "oom-victim", "--wait", "anon", 2 * LIMIT)))
        self.node.start_pod("test", "web", pod(container("main", "workload", "anon", USED)))
        self.node.start_pod("shop", "api", pod(container("server", "workload", "anon", MIB)))
        await_condition(lambda: len(pids_named("workload|oom-victim")) == 4, "the pods")
        self.await_metric('memacct_cgroup_info{container_name="app"}')
        self.await_metric('memacct_cgroup_holding_bytes{kind="memfd"}')
        self.victim = int(pids_named("oom-victim")[0])
        cgroup = Path(f"/proc/{self.victim}/cgroup").read_text().strip().rpartition(":")[2]
        (SIGNALS / "app").write_text("\n")
        await_condition(lambda: not pids_named("oom-victim"), "the kill")
        # Under the kubelet's memory.oom.group, the kernel counts the victim twice.
        events = Path(f"/sys/fs/cgroup{cgroup}").with_name("memory.events").read_text()
        self.kills = int(re.search(r"oom_kill (\d+)", events)[1])
        self.await_metric(f"memacct_cgroup_oom_kills_total == {self.kills}")
        self.await_metric(f"memacct_oom_kills_total == {self.kills}")

    def start_prometheus(self):
        containers.daemon(MEMACCT, "record", "--source=proc", "--interval=10s", "--listen=9466")
        (LOGS / "prometheus.json").write_text(json.dumps({"scrape_configs": [{
            "job_name": "memacct", "scrape_interval": "5s", "static_configs": [
                {"targets": [f"{self.address}:{PORT}"], "labels": {"instance": "node"}},
                {"targets": ["127.0.0.1:9466"], "labels": {"instance": "other"}}]}]}))
        containers.daemon("prometheus", f"--config.file={LOGS}/prometheus.json",
                          f"--storage.tsdb.path={LOGS}/series",
                          f"--web.listen-address=127.0.0.1:{PROMETHEUS_PORT}")
        self.await_metric("memacct_host_info")

    def await_metric(self, expression):
        await_condition(lambda: query(f'({expression}) and on (instance) up{{instance="node"}}'),
                        expression)


def words(*arguments):
    return " ".join(memacct.output(*arguments).split())


@runs_on("containers", "kubernetes")
class Pods(LiveTest):
    @classmethod
    def setUpClass(cls):
        cls.scene = Scene()

    def test_a_pods_name_leads_to_its_usage_its_kill_and_what_it_holds(self):
        pod = self.scene.pod
        report = memacct.report("--cgroup", pod)
        top = min(report["cgroups"], key=lambda row: len(row["path"]))
        self.assertEqual((top["namespace"], top["pod_name"], top["container_name"]),
                         ("shop", self.scene.web, None))
        usage = int(Path(f"/sys/fs/cgroup{top['path']}/memory.current").read_text())
        self.assert_near(top["usage"], usage, MIB, "usage")
        cache, = (row for row in report["cgroups"] if row["container_name"] == "cache")
        self.assertEqual((cache["image"], cache["limit"]), (WORKLOAD_REFERENCE, LIMIT))

        text = words("--cgroup", pod)
        self.assertRegex(text, f"Pod {pod} uses .* It has had {self.scene.kills} OOM kill")
        self.assertIn(f" workload in {pod}/cache ", text)
        self.assertRegex(text, r"40.0M cache.shmem memfd:\S+, held by workload")
        self.assertNotRegex(text.partition(f"Pod {pod} uses")[2], "[0-9a-f]{64}")
        self.assertRegex(words("why", "--cgroup", pod), f"container {pod}/cache .*memfd")

    def test_the_recording_tells_the_kill_by_name(self):
        pod = self.scene.pod
        story = words("--from", RECORDING + "@oom", "--cgroup", pod)
        self.assertIn(f"of oom-victim ({self.scene.victim}), ", story)
        self.assertIn(f"Cause: container {pod}/app hit its limit of 64.0 MiB", story)
        history = memacct.report("history", RECORDING, "--cgroup", pod)
        kill, = (row for row in history["events"] if row["kind"] == "oom_kill")
        self.assertEqual((kill["pod_name"], kill["container_name"]), (self.scene.web, "app"))
        self.assertIn("no OOM kill in", memacct.run(
            "--from", RECORDING + "@oom", "--cgroup", f"test/{self.scene.web}").stderr.decode())
        page = memacct.output("history", RECORDING, "--cgroup", pod, "--format", "html")
        self.assertRegex(page, f"id=verdict.*OOM kill at .* in container {pod}/app")
        self.assertRegex(page, "<p class=holding>memfd:.* of workload")

    def test_the_image_sees_the_whole_node(self):
        self.assertEqual(self.scene.node.recorder_log(), "")
        recorded, live = memacct.report("--from", RECORDING), memacct.report()
        self.assertTrue(recorded["trace"])
        self.assertEqual([spot for spot in recorded["blind_spots"] if "namespace" in spot], [])
        for pid in map(int, ["1", *pids_named("workload")]):
            for key in ("cgroup", "pod_name", "container_name"):
                self.assertEqual(recorded.process(pid)[key], live.process(pid)[key])
        main, = (row for row in recorded["cgroups"] if row["container_name"] == "main")
        self.assert_near(main["weighted"], USED, 2 * MIB, "the PSS of its processes")

    def test_every_way_to_name_one(self):
        main, = (row for row in memacct.report()["cgroups"] if row["container_name"] == "main")
        for name in ("main", f"test/{self.scene.web}/main", main["container"],
                     main["container"][:12], "/sys/fs/cgroup" + main["path"]):
            tick = json.loads(memacct.output("watch", "--cgroup", name, "--count", 1, "--trace",
                                             "none", "--format", "json"))
            self.assertEqual([(row["path"], row["namespace"]) for row in tick["cgroups"]],
                             [(main["path"], "test")], name)
        stored = memacct.report("--from", RECORDING, "--cgroup", self.scene.api)
        self.assertIn("server", [row["container_name"] for row in stored["processes"]])
        both = memacct.run("--cgroup", self.scene.web)
        self.assertEqual((both.returncode, both.stdout), (1, b""))
        self.assertRegex(both.stderr.decode(), r"could be (shop|test)/web\S* or (shop|test)/web")

    def test_processes_are_summed_by_pod_and_by_container(self):
        for by, name in (("pod", "test/" + self.scene.web),
                         ("container", f"test/{self.scene.web}/main")):
            rows = csv.DictReader(io.StringIO(memacct.output("--by", by, "--format", "csv")))
            row, = (row for row in rows if row["name"] == name)
            self.assert_near(int(row["weighted"]), USED, 3 * MIB, name)

    def test_no_output_has_a_secret_unless_command_lines_are_asked_for(self):
        saved = self.scratch() / "saved.json"
        memacct.output("--cmdline", "--format", "json", "-o", saved)
        self.assertIn(SECRET_ARGUMENT, saved.read_text())
        self.assertNotIn(SECRET_VARIABLE, saved.read_text())
        self.assertIn(SECRET_ARGUMENT, memacct.output("--from", saved, "--cmdline", "--top", 99))
        with sqlite3.connect(f"file:{RECORDING}?mode=ro", uri=True) as recording:
            names = str(recording.execute("SELECT text FROM names").fetchall())
        self.assertIn(self.scene.web, names)
        outputs = [names, get(PORT, "/metrics", self.scene.address),
                   memacct.output("-v", "--format", "json"),
                   memacct.output("watch", "--by", "process", "--count", 1, "--trace", "none"),
                   memacct.output("diff", saved, saved, "--format", "json"),
                   *(memacct.output("--from", saved, "--top", 99, "--format", form)
                     for form in ("text", "json", "csv", "html"))]
        for output in outputs:
            self.assertNotIn("hunter2", output)

    def test_statsd_has_the_names_in_tags_that_the_agent_keeps(self):
        agent = self.enterContext(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        agent.bind(("127.0.0.1", 0))
        agent.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, MIB)
        agent.settimeout(10)
        memacct.output("record", "--statsd", f"127.0.0.1:{agent.getsockname()[1]}", "--count", 1,
                       "--trace", "none")
        gauges = ""
        while "memacct_omitted_rows" not in gauges:
            gauges += agent.recv(65536).decode()
        self.assertRegex(gauges, f"memacct_cgroup_limit_bytes:{LIMIT}\\|g\\|#id:[^,]+,"
                                 f"namespace:shop,pod_name:{self.scene.web},container_name:cache\n")

    def test_every_query_of_the_board_answers(self):
        board = json.loads((containers.PACKAGING / "grafana.json").read_text())
        values = {"$__range_s": "3600", "$__range": "1h", "$instance": "node", "$namespace": "shop",
                  "$pod_name": self.scene.web}

        def ask(expression):
            for variable, value in values.items():
                expression = expression.replace(variable, value)
            answer = query(expression)
            self.assertTrue(answer, expression)
            return {tuple(sorted(row["metric"].values())): float(row["value"][1]) for row in answer}

        answers = {panel["title"]: [ask(target["expr"]) for target in panel["targets"]]
                   for panel in board["panels"] if panel["type"] != "row"}
        for variable in board["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            self.assertIn((values["$" + variable["name"]],), ask(f"count by ({label}) ({series})"))
        self.assertEqual(answers["Pods with OOM kills"][0][("node", "shop", self.scene.web)],
                         self.scene.kills)
        self.assertEqual(list(answers["OOM kills"][0].values()), [self.scene.kills])
        self.assertEqual({name for names in answers["Growth of kernel and unaccounted memory"][0]
                          for name in names},
                         {"node", "other", "kernel", "unaccounted", os.uname().release})
        held, = (size for names, size in answers["What it holds without mapping it"][0].items()
                 if "memfd" in names)
        self.assert_near(held, HELD, MIB, "the memfd")
        share = answers["Pods and containers nearest to their limit"][0]
        self.assertAlmostEqual(share[("cache", "node", "shop", self.scene.web)], HELD / LIMIT,
                               delta=0.05)


class Named(LiveTest):
    def assert_named(self, name, image):
        def find():
            rows = memacct.report("--cgroup", name, "--source", "proc")["cgroups"]
            return [row for row in rows if row["anon"] >= USED]

        await_condition(find, f"the memory of {name}")
        self.assertEqual({(row["container_name"], row["image"]) for row in find()}, {(name, image)})
        self.assertIn(f" workload in {name} ", words("--cgroup", name))


@runs_on("containers")
class Runtimes(Named):
    def setUp(self):
        node()

    def test_a_container_of_podman(self):
        podman("run", "-di", "--name=redis", "--network=none", WORKLOAD_REFERENCE, "anon", USED)
        self.assert_named("redis", WORKLOAD_REFERENCE)

    def test_a_container_of_ctr(self):
        os.mkfifo(SIGNALS / "plain")
        run("ctr", "-n", "k8s.io", "run", "-d", "--null-io",
            f"--mount=type=bind,src={SIGNALS},dst=/signals,options=rbind", WORKLOAD_REFERENCE,
            "plain", "busybox", "sh", "-c", f"exec workload anon {USED} <>/signals/plain")
        self.assert_named("plain", None)

    def test_each_missing_namespace_and_mount_is_named_with_its_flag(self):
        image = containers.recorder_pod()["containers"][0]["image"]

        def start(*flags):
            return subprocess.run(
                ["podman", "--cgroup-manager=cgroupfs", "--events-backend=none", "run", "--rm",
                 "--network=none", *flags, image], capture_output=True, text=True)

        self.assertIn("--cap-add SYS_ADMIN", start().stderr)
        alone = start("--cap-add=SYS_ADMIN", "--cgroupns=private")
        self.assertEqual(alone.returncode, 0, alone.stderr)
        for flag in ("--pid=host", "--cgroupns=host", "-v DIR:DIR:ro"):
            self.assertIn(flag, alone.stderr)
        whole = start("--cap-add=SYS_ADMIN", "--pid=host", "--cgroupns=host",
                      "-v", "/var/lib/containers/storage:/var/lib/containers/storage:ro")
        self.assertEqual((whole.returncode, whole.stderr), (0, ""))


@runs_on("kubernetes")
class Docker(Named):
    def test_a_container_of_docker(self):
        installed()
        dockerd = containers.daemon("dockerd", "--iptables=false", "--bridge=none")
        self.addCleanup(dockerd.wait)
        self.addCleanup(dockerd.terminate)
        await_condition(lambda: containers.succeeds("docker", "version"), "dockerd")
        run("docker", "import", containers.root_file_system(containers.WORKLOAD_IMAGE, LOGS),
            "workload:1")
        run("docker", "run", "-di", "--name=postgres", "--network=none", "workload:1",
            "/usr/bin/workload", "anon", USED)
        self.addCleanup(run, "docker", "rm", "-f", "postgres")
        self.assert_named("postgres", "workload:1")
