"""A night of reports that never happened: a pod leaks, is killed, and the machine reboots."""

import copy
import json
from datetime import datetime, timedelta
from pathlib import Path

from tests.live import memacct
from tests.live.kernel import MIB
from tests.live.memacct import Row

START = datetime(2026, 3, 1, 22)
MINUTES = 480
LEAK_FROM, KILL_AT, REBOOT_AT = 120, 300, 400
LEAK_PER_MINUTE = 8 * MIB
PIPES, PIPE_BYTES = 300, 4 * MIB
POD = "/kubepods/burstable/pod11111111-2222-3333-4444-555555555555"
CONTAINER = POD + "/" + "ab" * 32
NAMES = {"namespace": "shop", "pod_name": "web-7d9f8b6c5d-x2x4z", "container_name": "app"}
LABEL = "shop/web-7d9f8b6c5d-x2x4z/app"


def time_of(minute: int) -> str:
    return (START + timedelta(minutes=minute)).isoformat(timespec="milliseconds") + "Z"


def name_of(minute: int) -> str:
    return f"memacct-{time_of(minute).replace('-', '').replace(':', '')}.json"


def java_bytes(minute: int) -> int:
    return 200 * MIB + (max(minute - LEAK_FROM, 0) * LEAK_PER_MINUTE if minute < KILL_AT else 0)


def blank(row: Row) -> Row:
    return {key: 0 if type(value) is int else value for key, value in row.items()}


def fill(report: Row, minute: int, process: Row, holding: Row, cgroup: Row) -> None:
    java = java_bytes(minute)
    log = 64 * MIB if minute < REBOOT_AT else 0
    pipes = PIPES if minute == KILL_AT - 1 else 0
    report["processes"] = [
        *({**process, "pid": 100 + n, "comm": f"worker{n}", "weighted": (20 + n) * MIB,
           "cgroup": "/system.slice/jobs.service"} for n in range(20)),
        {**process, "pid": 700, "comm": "relay", "weighted": MIB, "held": pipes * PIPE_BYTES + log,
         "cgroup": "/system.slice/relay.service"},
        {**process, **NAMES, "pid": 812 if minute < KILL_AT else 990, "comm": "java",
         "weighted": java, "cgroup": CONTAINER}]
    held = {**holding, "pids": [700], "references": [{"pid": 700, "via": "descriptor", "fd": 3}]}
    report["holdings"] = [
        {**held, "id": f"pipe:{n}", "kind": "pipe", "line": "kernel.pipes", "bytes": PIPE_BYTES,
         "name": f"pipe:[{n}]"} for n in range(pipes)]
    if log:
        report["holdings"].append({**held, "id": "file:1", "kind": "tmpfs", "line": "cache.shmem",
                                   "bytes": log, "name": "/tmp/relay.log", "deleted": True})
    pod = {**cgroup, **NAMES, "pod": POD[-36:], "usage": java, "anon": java}
    report["cgroups"] = [
        {**cgroup, "path": "/", "id": "1", "usage": java + (2048 + minute * 4) * MIB, "anon": java},
        {**pod, "path": POD, "id": "2", "container_name": None},
        {**pod, "path": CONTAINER, "id": "3", "container": "ab" * 32, "limited": True,
         "limit": 1640 * MIB}]
    lines = report["lines"] = dict.fromkeys(report["lines"], 0)
    lines.update({"process.anon": sum(row["weighted"] for row in report["processes"]),
                  "kernel.pipes": pipes * PIPE_BYTES, "kernel.slab": 300 * MIB, "cache.shmem": log,
                  "cache.file": 500 * MIB + minute % REBOOT_AT * 4 * MIB})
    lines["free.buddy"] = 32768 * MIB - sum(lines.values())
    report["totals"] = {"physical": 32768 * MIB, "over_accounted": 0, **{
        total: sum(size for name, size in lines.items() if name.startswith(total + "."))
        for total in memacct.TOTALS}}
    report["events"] = []
    if minute == KILL_AT:
        report["events"].append({
            **NAMES, "at": time_of(minute - 1)[:-7] + "30.000Z", "kind": "oom_kill", "pid": 812,
            "comm": "java", "resident": 1640 * MIB, "cgroup": CONTAINER, "constraint": "cgroup",
            "limit": 1640 * MIB, "limit_cgroup": CONTAINER})
    report["system"]["oom_kills"] = int(KILL_AT <= minute < REBOOT_AT)
    report.update(time=time_of(minute), boot_id=f"boot-{minute >= REBOOT_AT}", nodes=[], limits=[],
                  findings=[], trigger="oom" if minute == KILL_AT else "interval")


def write(folder: Path) -> None:
    real = memacct.report()
    rows = [blank(real[name][0]) for name in ("processes", "holdings", "cgroups")]
    rows[1].update(cgroup=None, cgroup_id=None, count=None, estimated=False, aliases=None)
    real.update(processes=[], holdings=[], cgroups=[])
    for minute in range(MINUTES):
        report = copy.deepcopy(dict(real))
        fill(report, minute, *rows)
        (folder / name_of(minute)).write_text(json.dumps(report))
