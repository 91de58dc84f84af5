// SPDX-License-Identifier: MIT
/* The columns of a working set. Their names are public. */
#include "model/working_set.h"

#define TOUCH_COLUMNS(row)                                                                         \
	COLUMN(row, resident, "resident", BYTES, "mapped and in memory"),                          \
		COLUMN(row, working_set, "working_set", BYTES, "the part that was touched")

static const struct column summary_columns[] = {
	COLUMN(struct working_set, seconds, "seconds", REAL, "how long it was watched"),
	COLUMN(struct working_set, method, "method", TEXT, "idle or referenced"),
	COLUMN(struct working_set, disturbs, "disturbs", TEXT, "what that method changes"),
	TOUCH_COLUMNS(struct working_set),
	COLUMN(struct working_set, charged, "charged", BYTES, "to the cgroup, mapped or not"),
	COLUMN(struct working_set, unreclaimable, "unreclaimable", BYTES,
	       "of that, what reclaim cannot take"),
	COLUMN(struct working_set, needs, "needs", BYTES,
	       "that and the cache that may be in use: an estimate"),
};

const struct row_type working_set_row = {
	.name = "working_set",
	ROW_LAYOUT(struct working_set, summary_columns),
};

static const struct column mapping_columns[] = {
	COLUMN(struct touched_mapping, start, "start", ADDRESS, "first address"),
	COLUMN(struct touched_mapping, type, "type", TEXT, "as in the report"),
	COLUMN(struct touched_mapping, file, "file", TEXT, "the mapped file"),
	TOUCH_COLUMNS(struct touched_mapping),
};

const struct row_type touched_mapping_rows = {
	.name = "mappings",
	ROW_LAYOUT(struct touched_mapping, mapping_columns),
};

static const struct column process_columns[] = {
	COLUMN(struct touched_process, pid, "pid", ID, "process id", .traits = COLUMN_KEY),
	COLUMN(struct touched_process, start_time, "start_time", ID, "clock ticks after boot"),
	COLUMN(struct touched_process, comm, "comm", TEXT, "command name", .traits = COLUMN_KEY),
	COLUMN(struct touched_process, cgroup, "cgroup", TEXT, "path of its memory cgroup"),
	TOUCH_COLUMNS(struct touched_process),
	COLUMN(struct touched_process, cmdline, "cmdline", TEXT, "its arguments, with --cmdline",
	       .traits = COLUMN_ON_REQUEST, .edition = 1),
};

const struct row_type touched_process_rows = {
	.name = "processes",
	ROW_LAYOUT(struct touched_process, process_columns),
	.order = { "working_set", "resident", "pid" },
	.child = &touched_mapping_rows,
	.child_offset = offsetof(struct touched_process, mappings),
};

void touch_survey_free(struct touch_survey *survey)
{
	ARRAY_FOR_EACH(process, &survey->result.processes)
		ARRAY_FREE(&process->mappings);
	ARRAY_FREE(&survey->result.processes);
	survey->result = (struct working_set){ 0 };
}
