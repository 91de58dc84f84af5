/* SPDX-License-Identifier: MIT */
/* How much of what some processes map they touched in a while. Sizes are bytes. */
#pragma once

#include "model/column.h"
#include "model/filter.h"

struct touched_mapping {
	uint64_t start;
	const char *type;
	const char *file;
	int64_t resident;
	int64_t working_set;
};

struct touched_process {
	int64_t pid;
	int64_t start_time;
	const char *comm;
	const char *cgroup;
	const char *cmdline;
	int64_t resident;
	int64_t working_set;
	ARRAY(struct touched_mapping) mappings; /* if the snapshot is verbose */
};

/* Its strings belong to the snapshot that was taken with it. */
struct working_set {
	double seconds;
	const char *method;
	const char *disturbs;
	int64_t resident; /* in both of these a shared page counts once */
	int64_t working_set;
	ARRAY(struct touched_process) processes;
	/* With a cgroup, whose processes do not map all that it is charged; else UNKNOWN. */
	int64_t charged;
	int64_t unreclaimable;
	int64_t needs;
};

/* Asks a census to measure the processes that pass the filter. */
struct touch_survey {
	struct filter filter;
	/* Says whether the folio at `pfn` was touched. Without it, the accessed bits decide. */
	bool (*touched)(void *context, uint64_t pfn);
	void *context;
	struct working_set result;
};

extern const struct row_type working_set_row;
extern const struct row_type touched_process_rows;
extern const struct row_type touched_mapping_rows;

void touch_survey_free(struct touch_survey *survey);
