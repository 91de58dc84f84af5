"""`leaks --kind heap` gives live blocks to their callers. The amounts are those of faulter.c."""

from tests.live import memacct
from tests.live.culprits import unwrapped
from tests.live.kernel import MIB
from tests.live.places import host_only
from tests.live.stacks import FAULTER, StacksTest, of_command, through, under

CALLERS = ("malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign")
ALLOCATORS = ("libjemalloc.so.2", "libtcmalloc_minimal.so.4")


class Heap(StacksTest):
    def assert_exact(self, *prefix):
        report = of_command(*prefix, FAULTER, "calls", options="--kind heap,user --exact")
        self.assertEqual(
            {site["stack"][0]: (site["bytes"], site["count"], site["estimated"], site["stack"][1:3])
             for site in report["sites"] if site["stack"][0].startswith("by_")
             and site["kind"] == "heap"},
            {f"by_{name}": (8 * MIB, 2048, False, ["call_all", "main"]) for name in CALLERS})
        return report

    def test_each_function_of_glibc(self):
        report = self.assert_exact()
        # These pages are faulted in below a return address that a uretprobe has replaced.
        self.assertGreater(through(report, "by_malloc < call_all < main", "user"), 7 * MIB,
                           (report["blind_spots"], report["trace"],
                            [(site["bytes"], site["stack"]) for site in report["sites"][:12]]))

    @host_only
    def test_each_function_of_other_allocators(self):
        for library in ALLOCATORS:
            with self.subTest(library):
                self.assert_exact("env", f"LD_PRELOAD={library}")

    @host_only
    def test_a_sample_and_fragmentation(self):
        report = of_command(FAULTER, "holes", options="--kind heap")
        self.assert_near(under(report, "leave_holes"), 8 * MIB, MIB, "live blocks")
        self.assertTrue(report["sites"][0]["estimated"])
        self.assertEqual(report["heap"]["live"], report["totals"]["heap"])
        self.assert_near(report["heap"]["resident"], 66 * MIB, 2 * MIB, "resident")
        self.assertIsNone(report["totals"]["user"])
        self.assertIn("no leak of malloc's blocks: it is fragmentation", unwrapped(
            memacct.output("leaks", "--kind", "heap", "--", FAULTER, "holes")))

    @host_only
    def test_a_child_that_starts_later(self):
        script = ("import os, time; time.sleep(1); kept = [bytes(5000) for _ in range(4000)]; "
                  "os._exit(0)")
        report = of_command("sh", "-c", '/usr/bin/python3 -c "$0"; true', script,
                            options="--kind heap")
        self.assert_near(report["sites"][0]["bytes"], 4000 * 5033, MIB, "the child's blocks")
        self.assertEqual(report["sites"][0]["owners"][0]["comm"], "python3")
        self.assertIn("their first blocks are missing", " ".join(report["blind_spots"]))

    @host_only
    def test_what_came_before_the_probes_is_not_called_fragmentation(self):
        text = unwrapped(memacct.output("leaks", "--kind", "heap", "--", "sh", "-c",
                                        '"$0" holes; true', FAULTER))
        self.assertIn("in blocks that the probes did not see allocated, or is fragmentation", text)

    @host_only
    def test_it_warns_of_an_allocator_with_its_own_operator_new(self):
        for library, warns in ("", False), *((library, True) for library in ALLOCATORS):
            process = self.waiting("env", f"LD_PRELOAD={library}", FAULTER, "held")
            done = memacct.run("leaks", "--kind", "heap", "--pid", process.pid, "--duration", "1ms")
            self.assertEqual((done.returncode, b"std::bad_alloc" in done.stderr), (0, warns))

    @host_only
    def test_it_says_that_the_process_ended(self):
        for ends in False, True:
            process = self.waiting(FAULTER, "held")
            finish = self.trace("leaks", "--kind", "heap", "--pid", process.pid)
            if ends:
                process.kill()
                process.wait()
            self.assertEqual(finish()["process_ended"], ends)

    @host_only
    def test_a_process_whose_main_thread_has_ended(self):
        process = self.start("deadleader", MIB)
        done = memacct.run("leaks", "--kind", "heap", "--pid", process.pid)
        self.assertIn(b"main thread", done.stderr)

    @host_only
    def test_an_exec_ends_the_blocks_before_it(self):
        script = "import os; kept = [bytes(5000) for _ in range(4000)]; os.execl('/bin/true', ' ')"
        self.assertLess(of_command("/usr/bin/python3", "-c", script,
                                   options="--kind heap")["totals"]["heap"], MIB)

    @host_only
    def test_it_needs_a_process_with_a_known_allocator(self):
        self.assertEqual(memacct.run("leaks", "--kind", "heap").returncode, 2)
        stripped = self.spawn("busybox", "sh", "-c", "echo; read line")
        stripped.stdout.readline()
        done = memacct.run("leaks", "--kind", "heap", "--pid", stripped.pid)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"has no malloc", done.stderr)
        self.assertIn("No call of glibc's malloc", " ".join(
            of_command("busybox", "true", options="--kind heap")["blind_spots"]))
