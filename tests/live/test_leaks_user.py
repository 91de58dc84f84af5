"""`leaks` names the user code that faulted pages in. The amounts are those of faulter.c."""

import re
import shutil
import subprocess
from typing import Callable

from tests.live import kernel, memacct
from tests.live.kernel import MIB
from tests.live.memacct import Report
from tests.live.places import host_only, runs_on
from tests.live.stacks import FAULTER, MARGIN, StacksTest, of_command, under
from tests.paths import MEMACCT


class UserStacks(StacksTest):
    def of_pid(self, *command: object, after_exit: Callable[[], object] | None = None) -> Report:
        """Follows `faulter held`, which still runs at the report unless `after_exit` is given."""
        faulter = self.waiting(*command, "held")
        finish = self.trace("leaks", "--kind", "user", "--pid", faulter.pid)
        self.step(faulter)
        if after_exit:
            faulter.stdin.write(b"\n")
            self.assertEqual(faulter.wait(), 0)
            after_exit()
        report = finish()
        self.assertEqual({pid for site in report["sites"] for pid in site["pids"]}, {faulter.pid})
        return report

    def assert_told_apart(self, report: Report) -> None:
        self.assert_near(under(report, "touch_large;touch_both;main"), 96 * MIB, MARGIN, "large")
        self.assert_near(under(report, "touch_small"), 32 * MIB, MARGIN, "small")
        self.assertEqual(report["trace"]["lost_bytes"], 0)

    def assert_told_apart_by_offset(self, report: Report) -> None:
        """In the faulter, an offset in the file is also the address that nm prints."""
        listing = subprocess.check_output(["nm", "-S", FAULTER], text=True)
        for name, size in ("touch_large", 96 * MIB), ("touch_small", 32 * MIB):
            start, length = (int(word, 16) for word in
                             re.findall(rf"(\w+) (\w+) t {name}\n", listing)[0])
            frames = "|".join(rf"copy\+{offset:#x}" for offset in range(start, start + length))
            self.assert_near(under(report, frames), size, MARGIN, name)

    def test_two_functions_of_a_running_process(self) -> None:
        self.assert_told_apart(self.of_pid(FAULTER))

    def test_two_functions_of_a_command_that_exits(self) -> None:
        self.assert_told_apart(of_command(FAULTER, "two"))

    def test_every_way_in_is_listed_and_nothing_that_was_given_back(self) -> None:
        report = of_command(FAULTER, "ways")
        for stack in ("keep_shared", "keep_protected", "keep_half_of_huge", r"\w*read\w*",
                      r"\w*mmap\w*", "[^;]+;keep_set;main"):
            self.assert_near(under(report, stack), 8 * MIB, MARGIN, stack)
        self.assertLessEqual(under(report, r"drop_\w+"), MARGIN)
        self.assert_near(report["totals"]["user"], 48 * MIB, 4 * MIB, "all")

    def test_beside_the_kernels_kinds(self) -> None:
        """The two tracers then share their table of pages."""
        report = of_command(FAULTER, "two", options="")
        self.assert_told_apart(report)
        self.assertLess(report["totals"]["pages"], 8 * MIB)

    def test_unusual_frames_and_a_stack_that_is_too_deep(self) -> None:
        report = of_command(FAULTER, "odd")
        for stack, cut in (("touch_realigned;touch_oddly;main", False),
                           ("touch_deep(;touch_deep){63}", True)):
            self.assert_near(under(report, stack), 8 * MIB, MARGIN, stack)
            self.assertEqual({site["truncated"] for site in report["sites"]
                              if re.match(stack, ";".join(site["stack"]))}, {cut})
        self.assert_near(under(report, "touch_in_handler;.*;touch_oddly;main"), 8 * MIB, MARGIN,
                         "the handler")
        self.assertRegex(memacct.output("leaks", "--kind", "user", "--", FAULTER, "odd"),
                         r"touch_deep\s+< 44 more\s+< \[cut short\]")

    @runs_on("6.12", "arm64-6.12")
    def test_frames_that_numa_balancing_has_made_inaccessible(self) -> None:
        self.assertEqual(kernel.read("/proc/sys/kernel/numa_balancing"), "1\n")
        report = of_command(FAULTER, "hinted")
        self.assert_near(
            under(report, "touch_once_hinted;keep_distance;call_from_afar;main;.*;_start"),
            8 * MIB, MARGIN, "the whole stack")

    def test_a_frame_that_the_process_has_protected_is_not_read(self) -> None:
        report = of_command(FAULTER, "guarded")
        (site,) = [site for site in report["sites"] if site["bytes"] > MIB]
        self.assertEqual((site["stack"][:2], site["truncated"]),
                         (["touch_guarded", "keep_distance"], True))
        self.assertNotIn("main", site["stack"])

    @host_only
    def test_a_descendant_counts_while_it_lives(self) -> None:
        script = ('mkfifo "$1/out"; (echo; sleep 2) | "$0" held >"$1/out" 2>&1 & '
                  '{ read -r line; read -r line; } <"$1/out"')
        self.assert_told_apart(of_command("sh", "-c", script, FAULTER, self.scratch()))

    def test_descendants_that_have_exited_count_too(self) -> None:
        report = of_command("sh", "-c", '"$0" two & "$0" two; wait', FAULTER)
        (site,) = [site for site in report["sites"] if site["stack"][0] == "touch_small"
                   and site["bytes"] > MARGIN]
        self.assertEqual([round(owner["bytes"] / MIB) for owner in site["owners"]], [32, 32])

    def test_an_exec_is_no_exit_when_another_task_frees_the_old_address_space(self) -> None:
        for wrapper in (), ("sh", "-c", '"$@"; true', "sh"):
            with self.subTest(wrapper):
                report = of_command(*wrapper, FAULTER, "execs")
                self.assert_told_apart(report)
                self.assertEqual(under(report, "[^;]+;keep_set"), 0)

    def test_an_ended_child_has_not_what_it_shared(self) -> None:
        report = of_command(FAULTER, "forked")
        self.assert_near(under(report, "[^;]+;keep_set"), 8 * MIB, MARGIN, "the child's own")
        self.assertLessEqual(under(report, "touch_dense"), MARGIN)

    @host_only
    def test_a_full_table_loses_bytes_and_charges_no_other_stack(self) -> None:
        report = of_command(FAULTER, "stacks")
        listed, lost = under(report, "branch"), report["trace"]["lost_bytes"]
        self.assertLessEqual(listed, 16384 * 4096 + MARGIN)
        self.assert_near(listed + lost, 128 * MIB, MARGIN, "listed and lost")

    @host_only
    def test_a_file_of_another_mount_namespace(self) -> None:
        script = 'mount -t tmpfs none "$1" && cp "$0" "$1/copy" && exec "$1/copy" "$2"'
        self.assert_told_apart(self.of_pid("unshare", "--mount", "sh", "-c", script, FAULTER,
                                           self.scratch(), after_exit=lambda: None))

    @host_only
    def test_a_stripped_copy_gives_file_and_offset(self) -> None:
        copy = self.scratch() / "copy"
        subprocess.run(["strip", "-o", copy, FAULTER], check=True)
        self.assert_told_apart_by_offset(of_command(copy, "two"))

    @host_only
    def test_an_overwritten_file_lends_no_names(self) -> None:
        copy = shutil.copy(FAULTER, self.scratch() / "copy")
        self.assert_told_apart_by_offset(
            self.of_pid(copy, after_exit=lambda: shutil.copyfile(MEMACCT, copy)))
