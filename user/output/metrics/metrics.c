// SPDX-License-Identifier: MIT
/* The table of metrics. Names and labels are public: add to them, never rename or remove. */
#include "output/metrics/metrics.h"

#include <string.h>

#include "base/cleanup.h"
#include "model/column.h"
#include "output/metrics/metric_series.h"

/* A name that ends in _total is a counter, and one in _ratio is kept as a percentage. */
#define METRIC(row, member, name, ...) COLUMN(row, member, "memacct_" name, __VA_ARGS__)
#define REPORT(member, ...) METRIC(struct snapshot, member, __VA_ARGS__)
#define SUMMARY(member, ...) METRIC(struct metric_summary, member, __VA_ARGS__)
#define CGROUP(member, name, ...) METRIC(struct cgroup, member, "cgroup_" name, __VA_ARGS__)
#define SUM(member, ...) METRIC(struct metric_sum, member, __VA_ARGS__)
#define TRACED .traits = COLUMN_TRACED

static const struct column report_metrics[] = {
	REPORT(sheet.physical, "physical_bytes", BYTES, "All RAM that is present."),
	REPORT(sheet.over_accounted, "over_accounted_bytes", BYTES,
	       "What holders claim by count beyond the pages there are."),
	REPORT(system.mem_total, "managed_bytes", BYTES, "RAM that the kernel manages."),
	REPORT(system.available, "available_bytes", BYTES, "Usable without swapping."),
	REPORT(system.reclaimable, "reclaimable_bytes", BYTES, "What the kernel could reclaim."),
	REPORT(system.dirty, "dirty_bytes", BYTES, "Waiting to be written."),
	REPORT(system.writeback, "writeback_bytes", BYTES, "Being written."),
	REPORT(system.unevictable, "unevictable_bytes", BYTES, "Locked in memory."),
	REPORT(system.swap_total, "swap_size_bytes", BYTES, "Swap space."),
	REPORT(system.swap_used, "swap_used_bytes", BYTES, "Swap space in use."),
	REPORT(system.pressure, "pressure_some_ratio", REAL,
	       "Part of the last 10 s in which some task waited for memory."),
	REPORT(system.pressure_full, "pressure_full_ratio", REAL,
	       "Part of the last 10 s in which all tasks waited for memory."),
	REPORT(system.oom_kills, "oom_kills_total", TALLY, "OOM kills since boot."),
	REPORT(trace.lost, "trace_lost_total", TALLY, "Events that could not be recorded.", TRACED),
	REPORT(trace.repaired, "trace_repaired_total", TALLY, "Records found stale.", TRACED),
};

static const struct column host_metrics[] = {
	SUM(amount, "host_info", TALLY, "Always 1: the kernel's release, and the report's source."),
};

static const struct column summary_metrics[] = {
	SUMMARY(time_seconds, "report_timestamp_seconds", ID, "When the report was taken."),
	SUMMARY(blind_spots, "blind_spots", TALLY, "How many things the report could not see."),
	SUMMARY(dead_cgroups, "dead_cgroups", TALLY, "Removed cgroups that pages still pin."),
	SUMMARY(dead_cgroup_bytes, "dead_cgroups_pinned_bytes", BYTES,
		"Holdings that are charged to removed cgroups."),
	SUMMARY(self_bytes, "self_bytes", BYTES, "The memory of memacct itself."),
};

static const struct column total_metrics[] = {
	SUM(amount, "memory_bytes", BYTES, "RAM by total of the balance sheet."),
};

static const struct column line_metrics[] = {
	SUM(amount, "line_bytes", BYTES, "RAM by line of the balance sheet."),
};

static const struct column node_metrics[] = {
	METRIC(struct node, sheet.physical, "node_physical_bytes", BYTES, "RAM of a NUMA node."),
	METRIC(struct node, available, "node_available_bytes", BYTES,
	       "What the node could still give."),
	METRIC(struct node, exhausted, "node_exhausted", FLAG,
	       "1 if the node has nearly nothing to give."),
};

static const struct column node_total_metrics[] = {
	SUM(amount, "node_memory_bytes", BYTES, "RAM of a NUMA node by total."),
};

static const struct column holding_metrics[] = {
	SUM(amount, "holding_bytes", BYTES, "Memory that no process maps, by kind of holder."),
	SUM(estimated, "holding_estimated_bytes", BYTES,
	    "The part of the holdings that is known by a count or a sample."),
};

static const struct column kernel_holder_metrics[] = {
	SUM(amount, "kernel_holder_bytes", BYTES,
	    "The largest kernel memory, by module, slab cache or kind of holding."),
};

static const struct column finding_metrics[] = {
	SUM(amount, "findings", TALLY, "What stands out in the report, by rule."),
};

static const struct column check_metrics[] = {
	METRIC(struct check, measured, "check_measured_bytes", BYTES, "A figure of the census."),
	METRIC(struct check, kernel, "check_kernel_bytes", BYTES, "The kernel's counter for it."),
	METRIC(struct check, agrees, "check_agrees", FLAG, "1 if the two agree within tolerance."),
};

static const struct column cgroup_metrics[] = {
	CGROUP(usage, "usage_bytes", BYTES, "All that is charged to the cgroup and below it."),
	CGROUP(working_set, "working_set_bytes", BYTES, "Usage less inactive files."),
	CGROUP(limit, "limit_bytes", BYTES, "The cgroup's own limit, if it has one."),
	CGROUP(high, "high_bytes", BYTES, "The cgroup's memory.high, if it has one."),
	CGROUP(high_events, "high_events_total", TALLY, "How often it went over memory.high."),
	CGROUP(anon, "anon_bytes", BYTES, "Anonymous memory."),
	CGROUP(file, "file_bytes", BYTES, "Page cache, with shared memory."),
	CGROUP(shmem, "shmem_bytes", BYTES, "Memory of tmpfs, memfd and SysV segments."),
	CGROUP(kernel, "kernel_bytes", BYTES, "Kernel memory."),
	CGROUP(sock, "sock_bytes", BYTES, "Socket buffers."),
	CGROUP(swap, "swap_bytes", BYTES, "Swapped out."),
	CGROUP(weighted, "weighted_bytes", BYTES, "Weighted size of the cgroup's processes."),
	CGROUP(pressure, "pressure_some_ratio", REAL,
	       "Part of the last 10 s in which some task of the cgroup waited for memory."),
	CGROUP(oom_kills, "oom_kills_total", TALLY, "OOM kills in the cgroup and below it."),
	CGROUP(faults, "faults_total", TALLY, "Page faults while traced.", TRACED),
	CGROUP(mmaps, "mmaps_total", TALLY, "Mappings made while traced.", TRACED),
};

static const struct column identity_metrics[] = {
	SUM(amount, "cgroup_info", TALLY, "Always 1: the cgroup's container, pod and unit."),
};

static const struct column cgroup_holding_metrics[] = {
	SUM(amount, "cgroup_holding_bytes", BYTES,
	    "What a pod or container keeps without mapping it, by kind."),
};

static const struct column verdict_metrics[] = {
	SUM(amount, "verdict", TALLY, "1 for the state that the verdict has."),
};

static const struct column cause_metrics[] = {
	SUM(amount, "verdict_cause", TALLY, "Always 1: what makes the verdict tight or short."),
};

static const struct column limit_metrics[] = {
	SUM(percent, "limit_used_ratio", REAL, "Part in use of the fullest limit of each kind."),
};

static const struct column kill_metrics[] = {
	SUM(amount, "recent_oom_kills", TALLY,
	    "OOM kills among the report's events, by what ran out."),
};

static const struct column self_metrics[] = {
	SUM(amount, "self_component_bytes", BYTES, "The memory of memacct itself, by component."),
};

static const struct column omission_metrics[] = {
	SUM(amount, "omitted_rows", TALLY, "Rows of the report that have no series."),
};

#define FAMILY(table, ...)                                                                         \
	{                                                                                          \
		.metrics = { table, ARRAY_SIZE(table) }, .labels = { __VA_ARGS__ }                 \
	}

static const struct family {
	struct {
		const struct column *items;
		size_t count;
	} metrics;
	const char *labels[METRIC_MAX_LABELS];
} families[SERIES_LIST_COUNT] = {
	[SERIES_REPORT] = FAMILY(report_metrics, NULL),
	[SERIES_HOST] = FAMILY(host_metrics, "kernel_release", "source"),
	[SERIES_SUMMARY] = FAMILY(summary_metrics, NULL),
	[SERIES_TOTALS] = FAMILY(total_metrics, "kind"),
	[SERIES_LINES] = FAMILY(line_metrics, "line"),
	[SERIES_NODES] = FAMILY(node_metrics, "numa_node"),
	[SERIES_NODE_TOTALS] = FAMILY(node_total_metrics, "numa_node", "kind"),
	[SERIES_HOLDINGS] = FAMILY(holding_metrics, "kind"),
	[SERIES_KERNEL_HOLDERS] = FAMILY(kernel_holder_metrics, "line", "holder"),
	[SERIES_FINDINGS] = FAMILY(finding_metrics, "finding"),
	[SERIES_CHECKS] = FAMILY(check_metrics, "check"),
	[SERIES_CGROUPS] = FAMILY(cgroup_metrics, "id"),
	[SERIES_IDENTITIES] = FAMILY(identity_metrics, "id", "container_id", "pod_uid", "unit",
				     "namespace", "pod_name", "container_name", "image"),
	[SERIES_CGROUP_HOLDINGS] = FAMILY(cgroup_holding_metrics, "id", "kind"),
	[SERIES_VERDICT] = FAMILY(verdict_metrics, "state"),
	[SERIES_CAUSES] = FAMILY(cause_metrics, "cause"),
	[SERIES_LIMITS] = FAMILY(limit_metrics, "kind"),
	[SERIES_KILLS] = FAMILY(kill_metrics, "constraint"),
	[SERIES_SELF] = FAMILY(self_metrics, "component"),
	[SERIES_OMISSIONS] = FAMILY(omission_metrics, "list"),
};

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* NULL if it is unknown. */
static const char *format_value(const struct column *metric, const void *row,
				struct column_text *storage)
{
	if (metric->type == COLUMN_FLAG)
		return COLUMN_FIELD(bool, metric, row) ? "1" : "0";
	if (!column_is_known(metric, row) || !ends_with(metric->name, "_ratio"))
		return column_format(metric, row, storage);
	(void)snprintf(storage->text, sizeof(storage->text), "%.6g",
		       COLUMN_FIELD(double, metric, row) / 100);
	return storage->text;
}

static void add_name(struct metric_sample *sample, const char *label, const char *value)
{
	if (value)
		sample->labels[sample->label_count + sample->name_count++] =
			(struct metric_label){ label, value };
}

static struct metric_sample sample_of(const struct family *family, const struct column *metric,
				      const struct metric_series *series,
				      struct column_text *storage)
{
	struct metric_sample sample = {
		.name = metric->name,
		.help = metric->help,
		.counter = ends_with(metric->name, "_total"),
		.value = format_value(metric, series->row ?: &series->sum, storage),
	};

	for (size_t i = 0; i < METRIC_MAX_LABELS; i++)
		if (series->labels[i])
			sample.labels[sample.label_count++] =
				(struct metric_label){ family->labels[i], series->labels[i] };
	add_name(&sample, "namespace", series->named.pod_namespace);
	add_name(&sample, "pod_name", series->named.pod_name);
	add_name(&sample, "container_name", series->named.container_name);
	return sample;
}

int metrics_visit(const struct snapshot *snapshot,
		  void (*visit)(const struct metric_sample *sample, void *context), void *context)
{
	AUTO(series_set_free) struct series_set set = { 0 };
	const int err = series_set_fill(&set, snapshot);

	for (enum series_list list = 0; list < SERIES_LIST_COUNT && !err; list++) {
		ARRAY_FOR_EACH(metric, &families[list].metrics) {
			if (!column_exists(metric, snapshot->traced))
				continue;
			ARRAY_FOR_EACH(series, &set.lists[list].series) {
				struct column_text storage;
				const struct metric_sample sample =
					sample_of(&families[list], metric, series, &storage);

				if (sample.value)
					visit(&sample, context);
			}
		}
	}
	return err;
}
