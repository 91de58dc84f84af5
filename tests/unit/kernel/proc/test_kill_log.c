// SPDX-License-Identifier: MIT
/* The kills in the kernel's log, in the words of mm/oom_kill.c. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "kernel/proc/kill_log.h"
#include "testing.h"

#define ASKED(order)                                                                               \
	"4,1,5000000,-;java invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=" order          \
	", oom_score_adj=0\n"
#define USAGE "6,2,5000001,-;memory: usage 102400kB, limit 102400kB, failcnt 37\n"
#define SUMMARY(constraint, where)                                                                 \
	"6,3,5000002,-;oom-kill:constraint=CONSTRAINT_" constraint                                 \
	",nodemask=(null),cpuset=/,mems_allowed=1-2," where                                        \
	",task_memcg=/pod/a,task=my dd,pid=812,uid=0\n"
#define GROUP "6,5,6000000,-;Tasks in /pod are going to be killed due to memory.oom.group set\n"
#define KILLED(priority, pid)                                                                      \
	priority                                                                                   \
		",4,6000000,-;Memory cgroup out of memory: Killed process " pid                    \
		" (my dd) total-vm:309756kB, anon-rss:101888kB, file-rss:1792kB, shmem-rss:4kB, UID:0 pgtables:252kB oom_score_adj:0\n"

static struct snapshot *parse(const char *const *records)
{
	struct kill_log log = { .snapshot = snapshot_new(),
				.shares_our_pids = true,
				.pending.pid = UNKNOWN };

	for (; *records; records++) {
		AUTO(memory_free) char *record = strdup(*records);

		assert_int_equal(kill_log_parse(&log, record), 0);
	}
	names_free(&log.names);
	return log.snapshot;
}

#define PARSE(...) parse((const char *const[]){ __VA_ARGS__, NULL })

static void test_a_kill_in_a_cgroup(void **state UNUSED)
{
	AUTO(snapshot_free)
	struct snapshot *snapshot =
		PARSE(ASKED("0"), USAGE, SUMMARY("MEMCG", "oom_memcg=/pod"), KILLED("3", "812"));
	const struct memory_event *kill = snapshot_last_kill(snapshot);

	assert_int_equal(kill->time_ns, 6 * NS_PER_S);
	assert_string_equal(kill->comm, "my dd");
	assert_string_equal(kill->asker_comm, "java");
	assert_string_equal(kill->constraint, "cgroup");
	assert_string_equal(kill->cgroup, "/pod/a");
	assert_string_equal(kill->limit_cgroup, "/pod");
	assert_int_equal(kill->limit, 100 * MIB);
	assert_int_equal(kill->uid, 0);
	assert_int_equal(kill->resident, (101888 + 1792 + 4) * KIB);
}

static void test_a_kill_whose_dump_was_rate_limited_has_no_cause(void **state UNUSED)
{
	AUTO(snapshot_free)
	struct snapshot *snapshot = PARSE(ASKED("0"), SUMMARY("CPUSET", "global_oom"),
					  KILLED("3", "812"), KILLED("3", "813"));

	assert_string_equal(snapshot->events.items[0].nodes, "1-2");
	assert_int_equal(snapshot->events.items[1].pid, 813);
	assert_null(snapshot->events.items[1].constraint);
}

static void test_the_chosen_one_outlasts_its_group(void **state UNUSED)
{
	AUTO(snapshot_free)
	struct snapshot *snapshot =
		PARSE(ASKED("0"), USAGE, SUMMARY("MEMCG", "oom_memcg=/pod"), KILLED("3", "812"),
		      GROUP, KILLED("3", "1"), KILLED("3", "2"), KILLED("3", "3"), KILLED("3", "4"),
		      KILLED("3", "812"), KILLED("3", "5"), KILLED("3", "6"), KILLED("3", "7"),
		      KILLED("3", "8"), KILLED("3", "9"));

	assert_int_equal(snapshot_last_kill(snapshot)->pid, 812);
	assert_int_equal(snapshot_last_kill(snapshot)->limit, 100 * MIB);
	ARRAY_FOR_EACH(event, &snapshot->events)
		assert_int_equal(event->with_group, event != snapshot->events.items);
}

static void test_the_cgroup_is_known_without_a_victim(void **state UNUSED)
{
	struct kill_log log = { 0 };

	kill_log_begin(&log);
	assert_int_equal(kill_log_take(&log, "Memory cgroup stats for /a:b/c:", 0), 0);
	assert_string_equal(log.pending.limit_cgroup, "/a:b/c");
	names_free(&log.names);
}

static void test_the_sysrq_key_is_no_shortage(void **state UNUSED)
{
	AUTO(snapshot_free)
	struct snapshot *snapshot =
		PARSE(ASKED("-1"), SUMMARY("NONE", "global_oom"), KILLED("3", "812"));

	assert_null(snapshot_last_kill(snapshot)->constraint);
}

static void test_what_a_program_logs_is_no_kill(void **state UNUSED)
{
	const char *const forged = KILLED("11", "812");
	AUTO(snapshot_free) struct snapshot *snapshot = PARSE(forged, "", "3,4", "3,4,5;");

	assert_int_equal(snapshot->events.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_kill_in_a_cgroup),
		cmocka_unit_test(test_a_kill_whose_dump_was_rate_limited_has_no_cause),
		cmocka_unit_test(test_the_chosen_one_outlasts_its_group),
		cmocka_unit_test(test_the_cgroup_is_known_without_a_victim),
		cmocka_unit_test(test_the_sysrq_key_is_no_shortage),
		cmocka_unit_test(test_what_a_program_logs_is_no_kill),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
