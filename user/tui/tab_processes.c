// SPDX-License-Identifier: MIT
/* The list of processes: the tick's if there is one, else those of the census. */
#include <inttypes.h>

#include "model/cgroup_label.h"
#include "tui/tab.h"

/* Both types of row have these columns. */
#define FIELD(c_type, listing, row, name)                                                          \
	COLUMN_FIELD(c_type, column_named((listing)->type, name), row)

static const char *detail_of(struct names *names, const struct process *counted, int64_t pid,
			     const char *comm, const char *cgroup)
{
	const char *text = names_format(names, "%s (%" PRId64 ")",
					counted && counted->exe ? counted->exe : comm, pid);

	if (counted && counted->user)
		text = names_format(names, "%s, user %s", text, counted->user);
	if (counted && counted->held > 0)
		text = names_format(names, "%s, holds %s unmapped", text,
				    text_size(counted->held).text);
	return cgroup ? names_format(names, "%s, cgroup %s", text, cgroup) : text;
}

static int add_process(struct listing *listing, const void *row, const struct filter *filter)
{
	const int64_t pid = FIELD(int64_t, listing, row, "pid");
	const int64_t start_time = FIELD(int64_t, listing, row, "start_time");
	const char *comm = FIELD(const char *, listing, row, "comm") ?: "?";
	const char *cgroup = FIELD(const char *, listing, row, "cgroup");
	const struct process *counted =
		filter->snapshot ? snapshot_process(filter->snapshot, pid) : NULL;
	const struct container_names named = {
		.pod_namespace = FIELD(const char *, listing, row, "namespace"),
		.pod_name = FIELD(const char *, listing, row, "pod_name"),
		.container_name = FIELD(const char *, listing, row, "container_name"),
	};
	const char *cmdline = FIELD(const char *, listing, row, "cmdline");
	struct entry entry = { .row = row, .parent = NO_ENTRY };

	if (!listing->type->matches(row, filter))
		return 0;
	entry.label = process_label(&listing->names, comm, cgroup, &named, cmdline);
	if (counted && counted->start_time != start_time)
		counted = NULL;
	entry.key = names_format(&listing->names, "%" PRId64 " %" PRId64, pid, start_time);
	entry.detail = detail_of(&listing->names, counted, pid, comm, cgroup);
	return listing_add(listing, entry);
}

static int list(struct listing *listing, const struct frame *frame, const struct filter *filter)
{
	const struct array *rows =
		frame->tick ? &frame->tick->processes.any : &frame->census->processes.any;
	int err = 0;

	listing->type = frame->tick ? &tick_process_rows : &process_rows;
	for (size_t i = 0; i < rows->count && !err; i++)
		err = add_process(listing, row_at(listing->type, rows, i), filter);
	return err;
}

static struct row_query query_row(struct listing *listing, const struct entry *entry)
{
	const int64_t pid = FIELD(int64_t, listing, entry->row, "pid");

	return (struct row_query){
		.title = names_format(&listing->names, "%s (%" PRId64 ")",
				      FIELD(const char *, listing, entry->row, "comm") ?: "?", pid),
		.pid = pid,
		.start_time = FIELD(int64_t, listing, entry->row, "start_time"),
	};
}

const struct tab process_tab = {
	.title = "Processes",
	.heading = "process",
	.name = "comm",
	.size = "weighted",
	.tracked = "resident", /* a tick's `weighted` jumps with each census */
	.columns = (const char *const[]){ "pid", "weighted", "unique", "held", GROWTH, TREND,
					  "resident", "peak", "swap", "anon", "file", "shmem",
					  "shared", "virtual", "faults", "cgroup", NULL },
	.follows_ticks = true,
	.list = list,
	.query_row = query_row,
};
