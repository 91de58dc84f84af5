/* SPDX-License-Identifier: MIT */
/* Which rows of a snapshot become time series, and under which labels. */
#pragma once

#include "output/metrics/metrics.h"

enum series_list {
	SERIES_REPORT,
	SERIES_HOST,
	SERIES_SUMMARY,
	SERIES_TOTALS,
	SERIES_LINES,
	SERIES_NODES,
	SERIES_NODE_TOTALS,
	SERIES_HOLDINGS,
	SERIES_KERNEL_HOLDERS,
	SERIES_FINDINGS,
	SERIES_CHECKS,
	SERIES_CGROUPS,
	SERIES_IDENTITIES,
	SERIES_CGROUP_HOLDINGS,
	SERIES_VERDICT,
	SERIES_CAUSES,
	SERIES_LIMITS,
	SERIES_KILLS,
	SERIES_SELF,
	SERIES_OMISSIONS,
	SERIES_LIST_COUNT,
};

struct metric_summary {
	int64_t time_seconds;
	int64_t blind_spots;
	int64_t dead_cgroups;
	int64_t dead_cgroup_bytes;
	int64_t self_bytes;
};

struct metric_sum {
	int64_t amount;
	int64_t estimated;
	double percent;
};

struct metric_series {
	const char *labels[METRIC_MAX_LABELS]; /* the values; NULL for one that it lacks */
	const void *row;		       /* NULL if `sum` stands for it */
	struct metric_sum sum;
	struct container_names named; /* of its cgroup, as labels */
};

/* Empty when zeroed. It points into the snapshot and into itself. */
struct series_set {
	struct {
		ARRAY(struct metric_series) series;
		int64_t omitted;
	} lists[SERIES_LIST_COUNT];
	struct metric_summary summary;
	struct names names;
	bool exhausted;
};

/* Returns 0 or -ENOMEM. */
int series_set_fill(struct series_set *set, const struct snapshot *snapshot);
void series_set_free(struct series_set *set);
