/* SPDX-License-Identifier: MIT */
/* A snapshot as time series, for every monitoring format. docs/metrics.md lists them. */
#pragma once

#include "model/snapshot.h"

#define METRICS_MAX_CGROUPS 500
#define METRICS_MAX_NAMES 64 /* of holding kinds, findings, checks, nodes or components */
#define METRICS_MAX_CGROUP_HOLDINGS 1000
#define METRIC_MAX_LABELS 8
#define METRIC_LABEL_MAX_BYTES 1024

struct metric_sample {
	const char *name;
	const char *help;
	bool counter; /* it only rises, until its source starts anew */
	const char *value;
	size_t label_count;
	struct metric_label {
		const char *name;
		const char *value; /* UTF-8 without control characters, and not empty */
	} labels[METRIC_MAX_LABELS];
	/* After those come the names of a cgroup, for a system that cannot join them from its info.
	 */
	size_t name_count;
};

/*
 * Calls `visit` with each known value. Samples of one name are neighbours, and no two have the
 * same labels. Returns 0, or -ENOMEM before the first call.
 */
int metrics_visit(const struct snapshot *snapshot,
		  void (*visit)(const struct metric_sample *sample, void *context), void *context);
