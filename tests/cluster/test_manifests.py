"""The manifests, as a real kube-apiserver on loopback takes them."""

import json
import socket
import subprocess

from tests.live import containers, kernel
from tests.live.case import LiveTest
from tests.live.containers import PACKAGING, run
from tests.live.places import host_only

DAEMON_SET = PACKAGING / "kubernetes/daemonset.yaml"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@host_only
class Manifests(LiveTest):
    def serve(self, *command):
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)

    def start_server(self):
        programs, folder = containers.fetch_kubernetes(), self.scratch()
        store, peer, api = (f"127.0.0.1:{free_port()}" for _ in range(3))
        run("openssl", "genrsa", "-out", folder / "key")
        (folder / "tokens").write_text("test,admin,1,system:masters\n")
        self.serve(programs / "etcd", f"--data-dir={folder}/etcd",
                   f"--listen-client-urls=http://{store}", f"--listen-peer-urls=http://{peer}",
                   f"--advertise-client-urls=http://{store}")
        self.serve(programs / "kube-apiserver", f"--etcd-servers=http://{store}",
                   "--bind-address=127.0.0.1", f"--secure-port={api.partition(':')[2]}",
                   "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
                   f"--cert-dir={folder}", f"--token-auth-file={folder}/tokens",
                   "--service-account-issuer=test", f"--service-account-key-file={folder}/key",
                   f"--service-account-signing-key-file={folder}/key",
                   "--disable-admission-plugins=ServiceAccount")
        kubectl = [programs / "kubectl", f"--server=https://{api}", "--token=test",
                   f"--certificate-authority={folder}/apiserver.crt", "--kubeconfig=/dev/null",
                   f"--cache-dir={folder}/cache", "--warnings-as-errors"]
        kernel.wait_until(lambda: containers.succeeds(*kubectl, "get", "--raw=/readyz"), "the API")
        return kubectl

    def test_the_daemon_set_and_its_pod_are_admitted(self):
        kubectl, pod = self.start_server(), self.scratch() / "pod.json"
        run(*kubectl, "apply", "--validate=strict", "-f", DAEMON_SET)
        stored = json.loads(run(*kubectl, "-n", "memacct", "get", "daemonset/memacct", "-ojson"))
        spec = stored["spec"]["template"]["spec"]
        self.assertEqual(spec["containers"][0]["securityContext"]["capabilities"],
                         {"add": ["SYS_ADMIN"], "drop": ["ALL"]})

        pod.write_text(json.dumps({"apiVersion": "v1", "kind": "Pod", "spec": spec,
                                   "metadata": {"name": "memacct"}}))
        run(*kubectl, "-n", "memacct", "create", "-f", pod)
        run(*kubectl, "label", "namespace/default", "pod-security.kubernetes.io/enforce=baseline")
        with self.assertRaisesRegex(AssertionError, "violates PodSecurity"):
            run(*kubectl, "-n", "default", "create", "-f", pod)

    def test_the_pod_monitor_finds_the_recorders_port(self):
        monitor, = containers.documents("podmonitor.yaml")
        _, daemon_set = containers.documents("daemonset.yaml")
        self.assertEqual(monitor["metadata"]["namespace"], daemon_set["metadata"]["namespace"])
        self.assertEqual(monitor["spec"]["selector"], daemon_set["spec"]["selector"])
        recorder, = containers.recorder_pod()["containers"]
        ports = {port["name"]: port["containerPort"] for port in recorder["ports"]}
        endpoint, = monitor["spec"]["podMetricsEndpoints"]
        self.assertIn(f"--listen=0.0.0.0:{ports[endpoint['port']]}", recorder["args"])
