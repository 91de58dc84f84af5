"""Real container runtimes in a guest, and pods on them. What they need is fetched beforehand."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import time
import unittest
import uuid
from pathlib import Path
from typing import Any, Callable

from tests.live.unpacked import CACHE, unpacked
from tests.paths import BUILD, ROOT, WORKLOAD

Spec = dict[str, Any]

PACKAGING = ROOT / "user/packaging"
MEMACCT_IMAGE = BUILD / "memacct-image.tar"
WORKLOAD_IMAGE = BUILD / "workload-image.tar"
WORKLOAD_REFERENCE = "localhost/workload:1"
KUBERNETES = CACHE / "kubernetes"
PACKAGES = {"containers": ("containerd", "podman", "prometheus"),
            "kubernetes": ("apparmor", "containerd", "containernetworking-plugins", "docker.io",
                           "prometheus")}
TIME_LIMIT_SECONDS = 180
LOGS = Path("/run/scratch")


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True,
                          text=True, timeout=TIME_LIMIT_SECONDS)
    if done.returncode:
        raise AssertionError(f"{done.args} ended with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def documents(name: str) -> list[Spec]:
    """Of a manifest. A guest's Python starts without the site's packages."""
    sys.path.append("/usr/lib/python3/dist-packages")
    return list(__import__("yaml").safe_load_all((PACKAGING / "kubernetes" / name).read_text()))


def recorder_pod() -> Spec:
    daemon_set, = (each for each in documents("daemonset.yaml") if each["kind"] == "DaemonSet")
    spec: Spec = daemon_set["spec"]["template"]["spec"]
    return spec


def fetch_kubernetes() -> Path:
    """The folder of its programs, from conda-forge."""
    if not (KUBERNETES / "bin/kubelet").exists():
        if not shutil.which("micromamba"):
            raise unittest.SkipTest("micromamba, which fetches Kubernetes, is not installed")
        run("micromamba", "create", "-qy", "-p", KUBERNETES, "-c", "conda-forge", "etcd",
            "kubernetes-server", "kubernetes-node", "kubernetes-client")
    return KUBERNETES / "bin"


def prepare(guest: str) -> None:
    """On the host, before the guest starts. What cannot be fetched makes its tests skip."""
    builder = PACKAGING / "image/build"
    victim = Path(shutil.copy(WORKLOAD, BUILD / "oom-victim"))
    run(builder, recorder_pod()["containers"][0]["image"], MEMACCT_IMAGE,
        BUILD / "portable/memacct")
    run(builder, WORKLOAD_REFERENCE, WORKLOAD_IMAGE, WORKLOAD, victim, shutil.which("busybox"))
    pause = BUILD / "pause"
    pause.write_text("#!/usr/bin/busybox sh\nexec busybox sleep 1000000\n")
    pause.chmod(0o755)
    run(builder, "localhost/pause:1", BUILD / "pause-image.tar", pause, shutil.which("busybox"))
    try:
        for package in PACKAGES[guest]:
            unpacked(package)
        if guest == "kubernetes":
            fetch_kubernetes()
    except unittest.SkipTest as reason:
        print(f"      {guest}  {reason}", flush=True)


def install(guest: str) -> None:
    """In the guest: lays the packages over its files, and gives them room to write."""
    roots = [CACHE / package for package in PACKAGES[guest]]
    if not all(root.is_dir() for root in roots):
        raise unittest.SkipTest("the container runtimes could not be fetched")
    for folder in ("usr", "etc"):
        lower = [f"{root}/{folder}" for root in roots if (root / folder).is_dir()]
        upper, work = Path(f"/run/{folder}.upper"), Path(f"/run/{folder}.work")
        upper.mkdir()
        work.mkdir()
        run("mount", "-t", "overlay", "-o",
            f"lowerdir={':'.join(lower)}:/{folder},upperdir={upper},workdir={work}", "overlay",
            f"/{folder}")
    for program in (path for root in roots for path in root.glob("sbin/*")):
        shutil.copy(program, "/usr/sbin")
    for folder in ("lib", "log", "tmp"):
        (LOGS / folder).mkdir()
        for kept in (ROOT, BUILD, CACHE):
            if kept.is_relative_to(f"/var/{folder}"):
                run("mount", "--mkdir", "--rbind", kept, LOGS / kept.relative_to("/var"))
        run("mount", "--rbind", LOGS / folder, f"/var/{folder}")
    run("mount", "--make-rshared", "/")
    Path("/sys/fs/cgroup/cgroup.subtree_control").write_text("+cpu +cpuset +pids +io")


def daemon(*command: object) -> subprocess.Popen[bytes]:
    """It runs until the guest ends."""
    with open(LOGS / f"{Path(str(command[0])).name}.log", "ab") as log:
        return subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log,
                                stderr=log)


def await_condition(condition: Callable[[], object], what: str) -> None:
    """Asks seldom, as the runtimes need the emulated processors."""
    deadline = time.monotonic() + TIME_LIMIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            logs = [f"{path.name}:\n{path.read_text(errors='replace')[-3000:]}"
                    for path in (*LOGS.glob("*.log"), *LOGS.glob("log/pods/*/*/*.log"))]
            raise AssertionError("\n".join([f"waited in vain for {what}", *logs]))
        time.sleep(1)


def succeeds(*command: object) -> bool:
    return not subprocess.run(list(map(str, command)), capture_output=True).returncode


def mebibytes(container: Spec) -> int:
    return int(container["resources"]["limits"]["memory"].removesuffix("Mi"))


def mounts(pod: Spec, container: Spec) -> list[tuple[str, str, list[str]]]:
    """The source, destination and options of each."""
    sources = {volume["name"]: volume["hostPath"]["path"] for volume in pod.get("volumes", [])}
    for source in sources.values():
        os.makedirs(source, exist_ok=True)
    return [(sources[mount["name"]], mount["mountPath"],
             ["ro" if mount.get("readOnly") else "rw",
              "rslave" if "mountPropagation" in mount else "rprivate"])
            for mount in container.get("volumeMounts", [])]


def start_containerd(settings: str = "") -> None:
    (LOGS / "containerd.toml").write_text("version = 2\n" + settings)
    daemon("containerd", "--config", LOGS / "containerd.toml")
    await_condition(lambda: Path("/run/containerd/containerd.sock").exists(), "containerd")
    for image in (WORKLOAD_IMAGE, MEMACCT_IMAGE):
        run("ctr", "-n", "k8s.io", "images", "import", image)


def podman(*arguments: object) -> str:
    return run("podman", "--cgroup-manager=cgroupfs", "--events-backend=none", *arguments)


class PlainNode:
    """Lays pods out with ctr as a kubelet would, and has Podman run the recorder."""

    suffix = ""

    def __init__(self) -> None:
        start_containerd('disabled_plugins = ["io.containerd.grpc.v1.cri"]\n')
        for image in (WORKLOAD_IMAGE, MEMACCT_IMAGE):
            podman("load", "-qi", image)

    def start_pod(self, namespace: str, name: str, pod: Spec) -> None:
        uid = uuid.uuid4()
        for container in pod["containers"]:
            identity = os.urandom(32).hex()
            notes = {"container-type": "container", "container-name": container["name"],
                     "sandbox-namespace": namespace, "sandbox-name": name,
                     "image-name": container["image"]}
            run("ctr", "-n", "k8s.io", "run", "-d", "--null-io",
                f"--cgroup=/kubepods/burstable/pod{uid}/{identity}",
                f"--memory-limit={mebibytes(container) << 20}",
                *(f"--annotation=io.kubernetes.cri.{key}={value}" for key, value in notes.items()),
                *(f"--env={each['name']}={each['value']}" for each in container["env"]),
                *(f"--mount=type=bind,src={source},dst={target},options=rbind:{':'.join(options)}"
                  for source, target, options in mounts(pod, container)),
                container["image"], identity, *container["command"])

    def start_recorder(self, pod: Spec) -> str:
        """Returns the address at which it listens."""
        container, = pod["containers"]
        security = container["securityContext"]
        podman("run", "-d", "--name=recorder", "--network=host", "--cgroupns=private",
               f"--pid={'host' if pod['hostPID'] else 'private'}",
               f"--memory={mebibytes(container)}m", f"--user={security['runAsUser']}",
               f"--read-only={security['readOnlyRootFilesystem']}",
               *([] if security["allowPrivilegeEscalation"] else
                 ["--security-opt=no-new-privileges"]),
               *(f"--cap-{change}={name}" for change in ("drop", "add")
                 for name in security["capabilities"][change]),
               *(f"--volume={source}:{target}:{','.join(options)}"
                 for source, target, options in mounts(pod, container)),
               container["image"], *container["args"])
        return "127.0.0.1"

    def recorder_log(self) -> str:
        return subprocess.run(["podman", "--cgroup-manager=cgroupfs", "--events-backend=none",
                               "logs", "recorder"], capture_output=True, text=True).stderr


class KubeletNode:
    """A kubelet without a cluster, which runs static pods through containerd's CRI."""

    suffix = "-node"
    MANIFESTS = LOGS / "manifests"
    RECORDER_ADDRESS = "10.88.0.2"  # of the first pod

    def __init__(self) -> None:
        if not (KUBERNETES / "bin/kubelet").exists():
            raise unittest.SkipTest("Kubernetes could not be fetched")
        for folder in (self.MANIFESTS, LOGS / "cni"):
            folder.mkdir()
        (LOGS / "cni/pods.conflist").write_text(json.dumps({
            "cniVersion": "0.4.0", "name": "pods",
            "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.88.0.0/24"}}],
        }))
        start_containerd(f"""
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "localhost/pause:1"
            cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{LOGS}/cni"}}
            """)
        run("ctr", "-n", "k8s.io", "images", "import", BUILD / "pause-image.tar")
        (LOGS / "kubelet.json").write_text(json.dumps({
            "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
            "staticPodPath": str(self.MANIFESTS), "enableServer": False, "healthzPort": 0,
            "authentication": {"webhook": {"enabled": False}},
            "authorization": {"mode": "AlwaysAllow"}, "cgroupDriver": "cgroupfs",
            "makeIPTablesUtilChains": False, "runtimeRequestTimeout": "5m", "resolvConf": "",
            "evictionHard": {"memory.available": "1Mi"}, "localStorageCapacityIsolation": False,
        }))
        daemon(KUBERNETES / "bin/kubelet", "--config", LOGS / "kubelet.json",
               "--hostname-override=node")

    def start_pod(self, namespace: str, name: str, pod: Spec) -> None:
        draft = self.MANIFESTS / ".draft"
        draft.write_text(json.dumps({"apiVersion": "v1", "kind": "Pod", "spec": pod,
                                     "metadata": {"namespace": namespace, "name": name}}))
        draft.rename(self.MANIFESTS / f"{namespace}-{name}.json")

    def start_recorder(self, pod: Spec) -> str:
        self.start_pod("memacct", "memacct", pod)
        return self.RECORDER_ADDRESS

    def recorder_log(self) -> str:
        log, = Path("/var/log/pods").glob("memacct_*/memacct/*.log")
        return log.read_text()


def root_file_system(image: Path, folder: Path) -> Path:
    """The one layer of an image, as an archive."""
    with tarfile.open(image) as archive:
        layer = max(archive.getmembers(), key=lambda member: member.size)
        archive.extract(layer, folder)
    return folder / layer.name
