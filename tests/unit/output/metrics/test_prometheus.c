// SPDX-License-Identifier: MIT
/* The metrics of a made-up snapshot, as Prometheus reads them. */
#include <string.h>

#include "output/metrics/metrics.h"
#include "output/metrics/prometheus.h"
#include "sample.h"
#include "testing.h"

/* The caller frees it. */
static char *metrics_of(const struct sample *sample)
{
	struct capture capture;
	char *text;

	capture_open(&capture);
	assert_int_equal(prometheus_write(capture.stream, sample->snapshot), 0);
	text = strdup(capture_text(&capture));
	capture_close(&capture);
	return text;
}

static size_t occurrences(const char *text, const char *part)
{
	size_t count = 0;

	for (; (text = strstr(text, part)); text++)
		count++;
	return count;
}

static struct cgroup *add_cgroup(struct sample *sample, const char *path, int64_t usage)
{
	struct cgroup *cgroup = ARRAY_PUSH(&sample->snapshot->cgroups);

	assert_non_null(cgroup);
	*cgroup = (struct cgroup){ .path = names_add(&sample->snapshot->names, path),
				   .usage = usage,
				   .limit = UNKNOWN };
	return cgroup;
}

static void test_values_are_the_snapshots(void **state)
{
	static const char *const lines[] = {
		"# TYPE memacct_physical_bytes gauge\nmemacct_physical_bytes 17179869184\n",
		"# TYPE memacct_oom_kills_total counter\nmemacct_oom_kills_total 3\n",
		"\nmemacct_report_timestamp_seconds 1700000000\n",
		"\nmemacct_memory_bytes{kind=\"process\"} 8589934592\n",
		"\nmemacct_line_bytes{line=\"kernel.slab\"} 536870912\n",
		"\nmemacct_pressure_some_ratio 0.372\n",
		"\nmemacct_node_exhausted{numa_node=\"1\"} 1\n",
		"\nmemacct_node_memory_bytes{numa_node=\"0\",kind=\"unaccounted\"} 4194304\n",
		"\nmemacct_holding_bytes{kind=\"pipe\"} 272629760\n",
		"\nmemacct_holding_estimated_bytes{kind=\"pipe\"} 0\n",
		"\nmemacct_holding_estimated_bytes{kind=\"new\"} 20971520\n",
		"\nmemacct_findings{finding=\"pipes\"} 1\n",
		"\nmemacct_check_agrees{check=\"slab\"} 0\n",
		"\nmemacct_trace_lost_total 2\n",
		"\nmemacct_blind_spots 4\n",
		"\nmemacct_cgroup_limit_bytes{id=\"/db\"} 6442450944\n",
		"\nmemacct_cgroup_info{id=\"/db\",unit=\"db.service\"} 1\n",
		"\nmemacct_dead_cgroups 1\n",
		"\nmemacct_dead_cgroups_pinned_bytes 314572800\n",
		"\nmemacct_self_bytes 34603008\n",
		"\nmemacct_self_component_bytes{component=\"bpf\"} 1048576\n",
		"\nmemacct_omitted_rows{list=\"cgroups\"} 0\n",
	};
	char *text;

	sample_add_holdings(*state);
	sample_add_trouble(*state);
	sample_add_trace(*state);
	text = metrics_of(*state);
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		assert_contains(text, lines[i]);
	assert_int_equal(occurrences(text, "# TYPE memacct_line_bytes "), 1);
	assert_int_equal(occurrences(text, "memacct_cgroup_usage_bytes{id=\"/db\"}"), 1);
	free(text);
}

static void test_unknown_is_left_out(void **state)
{
	char *text = metrics_of(*state);

	assert_lacks(text, "memacct_reclaimable_bytes");
	assert_lacks(text, "memacct_pressure_full_ratio");
	assert_lacks(text, "memacct_trace_");
	assert_lacks(text, "memacct_dead_cgroups");
	free(text);
	sample_add_holdings(*state);
	text = metrics_of(*state);
	assert_lacks(text, "memacct_cgroup_kernel_bytes");
	assert_lacks(text, "memacct_cgroup_faults_total");
	assert_lacks(text, "memacct_cgroup_limit_bytes{id=\"/\"}");
	free(text);
}

static void test_names_stay_text_and_distinct(void **state)
{
	char too_long[METRIC_LABEL_MAX_BYTES + 2] = "", *text;

	memset(too_long, 'x', sizeof(too_long) - 1);
	add_cgroup(*state, too_long, 1);
	add_cgroup(*state, ODD_NAME, 2);
	add_cgroup(*state, "/a\\x09", 3);
	add_cgroup(*state, "/a\t", 4);
	text = metrics_of(*state);
	assert_contains(text, "usage_bytes{id=\"=a\\\",<)\\\\x0a\\\\x1b[2J\\\\xff\"} 2\n");
	assert_contains(text, "usage_bytes{id=\"/a\\\\x09\"} 4\n");
	assert_int_equal(occurrences(text, "memacct_cgroup_usage_bytes{"), 2);
	assert_contains(text, "memacct_omitted_rows{list=\"cgroups\"} 2\n");
	free(text);
}

static void test_labels_are_bounded(void **state)
{
	struct sample *sample = *state;
	struct names *names = &sample->snapshot->names;
	struct cgroup *tight = add_cgroup(sample, "/tight", 10);
	char *text;

	tight->limited = true;
	tight->limit = tight->working_set = 10;
	for (int i = 1; i <= METRICS_MAX_CGROUPS + 6; i++)
		add_cgroup(sample, names_format(names, "/%d", i), i * MIB);
	for (int i = 0; i < METRICS_MAX_NAMES + 3; i++)
		sample_hold(sample, (struct holding){ .kind = names_format(names, "k%d", i) }, 0,
			    0);
	text = metrics_of(sample);
	assert_int_equal(occurrences(text, "memacct_cgroup_usage_bytes{"), METRICS_MAX_CGROUPS);
	assert_contains(text, "{id=\"/tight\"}");
	assert_contains(text, "{id=\"/8\"}");
	assert_lacks(text, "{id=\"/7\"}");
	assert_contains(text, "memacct_omitted_rows{list=\"cgroups\"} 7\n");
	assert_contains(text, "memacct_omitted_rows{list=\"holdings\"} 3\n");
	free(text);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, sample_setup, sample_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_values_are_the_snapshots),
		TEST(test_unknown_is_left_out),
		TEST(test_names_stay_text_and_distinct),
		TEST(test_labels_are_bounded),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
