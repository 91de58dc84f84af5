"""Recordings of incidents that never happened, edited from a real report, and what they tell."""

import copy
import json

from tests.live import memacct, night
from tests.live.case import LiveTest
from tests.live.culprits import unwrapped
from tests.live.kernel import MIB
from tests.live.places import host_only

LIMIT = 256 * MIB
APP, OTHER = "shop/web/app", "shop/api/app"


def container(pod, restarts=0):
    """The columns that place a row in the pod's container. Each restart gives it another id."""
    uid = {"web": "1", "api": "2"}[pod] * 8 + night.POD[-28:]
    return {"path": f"/kubepods/pod{uid}/{uid[0]}{restarts:063x}", "namespace": "shop",
            "pod_name": pod, "container_name": "app"}


@host_only
class Incidents(LiveTest):
    @classmethod
    def setUpClass(cls):
        cls.real = dict(memacct.report())

    def setUp(self):
        self.folder, self.count, self.kills = self.scratch(), 0, 0

    def cgroup(self, place, usage, limit=LIMIT):
        return {"id": str(int(place["path"][-2:], 16) + 10), "usage": usage, "anon": usage,
                "reclaimable": 0, "working_set": usage, "limited": True, "limit": limit, **place}

    def process(self, pid, comm, size, place, **columns):
        return {**night.blank(self.real["processes"][0]), **place, "pid": pid, "comm": comm,
                "weighted": size, "resident": size, "anon": size, "cgroup": place["path"],
                **columns}

    def kill(self, pid, place, **columns):
        return {**place, "at": night.time_of(self.count), "kind": "oom_kill", "pid": pid,
                "comm": "java", "resident": LIMIT - MIB, "anon": LIMIT - MIB,
                "cgroup": place["path"], "constraint": "cgroup", "limit": LIMIT,
                "limit_cgroup": place["path"], **columns}

    def add(self, processes=(), cgroups=(), events=(), **lines):
        report = copy.deepcopy(self.real)
        report.update(time=night.time_of(self.count), holdings=[], limits=[], findings=[], nodes=[],
                      processes=[self.process(1, "init", MIB, {"path": "/"}), *processes],
                      cgroups=list(cgroups), events=list(events))
        self.kills += len(events)
        report["system"]["oom_kills"] = self.kills
        for name, change in lines.items():
            report["lines"][name.replace("_", ".")] += change
        (self.folder / night.name_of(self.count)).write_text(json.dumps(report))
        self.count += 1

    def history(self, *arguments):
        return json.loads(memacct.output("history", self.folder, "--format", "json", *arguments))

    def text(self, *arguments):
        return unwrapped(memacct.output(*arguments))

    def story(self, *arguments):
        return self.text("--from", f"{self.folder}@oom", *arguments)

    def add_restart_and_a_later_kill_elsewhere(self):
        old, new, other = container("web"), container("web", 1), container("api")
        self.add([self.process(50, "java", 60 * MIB, old)], [self.cgroup(old, 60 * MIB)])
        self.add([self.process(60, "java", 20 * MIB, new)], [self.cgroup(new, 20 * MIB)],
                 [self.kill(50, old, uid=1000, user="app")])
        self.add([], [self.cgroup(new, 20 * MIB)], [self.kill(70, other, uid=0, user="root")])

    def test_a_container_keeps_its_kill_through_a_restart(self):
        self.add_restart_and_a_later_kill_elsewhere()
        history = self.history("--cgroup", APP)
        self.assertEqual([event["pid"] for event in history["events"]], [50])
        sizing = history["sizing"]
        self.assertEqual((sizing["limit"], sizing["cut_off_by"]), (LIMIT * 5 // 4, LIMIT))
        self.assertRegex(self.story("--cgroup", APP), r"java \(50\).*grew by another 195 MiB")

    def test_every_format_takes_the_kill_of_the_chosen_cgroup(self):
        self.add_restart_and_a_later_kill_elsewhere()
        source = f"{self.folder}@oom"
        for name, pid in (APP, 50), (OTHER, 70):
            events = memacct.report("--from", source, "--cgroup", name)["events"]
            self.assertEqual([event["pid"] for event in events], [pid])
        self.assertRegex(memacct.output("--from", source, "--cgroup", APP, "--format", "html"),
                         r"id=chosen[^>]*>Container shop/web/app uses 20.0 MiB.* java \(50\)")
        self.assertEqual(memacct.run("--from", source, "--cgroup", "/no", "--format",
                                     "csv").returncode, 1)

    def test_a_container_that_is_gone_is_told_of_by_name(self):
        self.add_restart_and_a_later_kill_elsewhere()
        self.assertRegex(self.text("--from", self.folder, "--cgroup", OTHER),
                         r"Container shop/api/app is gone\. The last OOM kill there.* java \(70\)")

    def test_kills_by_user(self):
        self.add_restart_and_a_later_kill_elsewhere()
        for user in "app", "1000":
            self.assertEqual([event["pid"] for event in self.history("--user", user)["events"]],
                             [50])

    def test_the_story_is_of_the_chosen_victim_and_of_crowds(self):
        place = container("web")
        workers = [self.process(100 + n, "worker", MIB, place) for n in range(50)]
        self.add(workers[:20], [self.cgroup(place, 20 * MIB)])
        self.add(workers, [self.cgroup(place, 50 * MIB)])
        self.add([], [], [self.kill(900, place), self.kill(100, place, with_group=True)])
        self.assertRegex(self.story(), r"of java \(900\).* 50\.0M +\+30\.0M worker \(50 processes\)"
                                       r".*the victim started, and took 255 MiB")

    def test_the_story_takes_no_step_from_pss_to_rss_for_growth(self):
        place = container("web")
        for weighted in 4 * MIB, None:
            self.add([self.process(100 + n, "db", 2 * MIB, place, weighted=weighted, anon=None,
                                   resident=130 * MIB) for n in range(30)])
        self.add([], [], [self.kill(900, place)])
        self.assertRegex(self.story(), r"~130M +~?0 db \(100\)")

    def test_a_name_of_two_containers_chooses_no_kill(self):
        self.add_restart_and_a_later_kill_elsewhere()
        done = memacct.run("--from", f"{self.folder}@oom", "--cgroup", "app")
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"could be", done.stderr)

    def test_a_kill_by_the_machine_blames_no_limit_of_the_cgroup(self):
        place = container("web")
        kill = self.kill(50, place, constraint="machine", limit_cgroup=None, anon=100 * MIB)
        self.add([], [self.cgroup(place, 10 * MIB)], [kill])
        self.assertEqual(self.history("--cgroup", APP)["sizing"]["limit"], 125 * MIB)
        self.assertIn("cut off by an OOM kill", self.text("history", self.folder, "--cgroup", APP))
        self.assertIn("no snapshot of that boot before the kill", self.story())

    def test_growth_goes_by_rss_where_pss_is_unknown(self):
        for step in range(4):
            short = {"weighted": None, "unique": None, "shared": None} if step > 1 else {}
            self.add([self.process(50, "java", 10 * MIB, container("web"),
                                   resident=(step + 1) * 100 * MIB, **short)])
        (trend,) = self.history()["growth"]
        self.assertEqual((trend["pid"], trend["growth"], trend["estimated"]), (50, 300 * MIB, True))
        sides = f"{self.folder}@1", f"{self.folder}@4"
        row = json.loads(memacct.output("diff", *sides, "--format", "json"))["processes"][0]
        self.assertEqual([row[key] for key in ("pid", "weighted", "measure", "before", "after")],
                         [50, None, "resident", 100 * MIB, 400 * MIB])
        self.assertRegex(self.text("diff", *sides), r"~\+300M +100M +400M .*java \(50\)")

    def test_history_has_command_lines_only_when_asked(self):
        for size in MIB, 9 * MIB:
            self.add([self.process(50, "java", size, container("web"), cmdline="java -jar a.jar")])
        self.assertIn("a.jar", self.text("history", self.folder, "--cmdline"))
        self.assertNotIn("a.jar", self.text("history", self.folder))

    def test_the_page_names_who_grew_when_cache_gives_way(self):
        place = container("web")
        self.add([self.process(50, "java", MIB, place), self.process(51, "cron", 9 * MIB, place)],
                 cache_file=600 * MIB)
        self.add([self.process(50, "java", 501 * MIB, place), self.process(51, "cron", MIB, place)],
                 process_anon=492 * MIB)
        self.assertRegex(memacct.output("diff", f"{self.folder}@1", f"{self.folder}@2", "--format",
                                        "html"), r"java \(50\) in shop/web/app</strong> grew most")

    def test_a_span_that_ends_after_the_recording(self):
        for _ in range(3):
            self.add()
        span = self.history("--since", "22:01", "--until", "06:00")["snapshots"]
        self.assertEqual([row["number"] for row in span], [2, 3])
