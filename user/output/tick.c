// SPDX-License-Identifier: MIT
/* A tick as text, JSON and CSV. */
#include "output/tick.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "model/row_types.h"
#include "output/format/csv.h"
#include "output/format/json_writer.h"
#include "output/format/kill_text.h"
#include "output/format/text_table.h"
#include "output/report/text_sections.h"

#define WIDTH_FOR_DETAIL 120

static const char *describe_cgroup(struct names *names, const void *row, const void *context)
{
	const struct cgroup *cgroup = &((const struct tick_cgroup *)row)->row;
	const char *name = text_describe_cgroup(names, cgroup);

	(void)context;
	return cgroup->dead ? names_format(names, "%s (removed)", name) : name;
}

static const char *describe_process(struct names *names, const void *row, const void *context)
{
	const struct tick_process *process = row;

	(void)context;
	if (!process->cgroup)
		return process->cmdline ?: process->comm;
	return names_format(names, "%s (in %s)%s%s", process->comm,
			    cgroup_home(names, process->cgroup, &process->named) ?: process->cgroup,
			    process->cmdline ? ": " : "", process->cmdline ?: "");
}

static void write_heading(FILE *out, const struct tick *tick, const struct selection *rows)
{
	const char *one = rows->type == &tick_cgroup_rows ? "cgroup" : "process";

	(void)fprintf(out, "%s  ", tick->time);
	if (rows->rows.count < rows->matched)
		(void)fprintf(out, "%zu of ", rows->rows.count);
	(void)fprintf(out, "%zu %s; census ", rows->matched,
		      rows->matched == 1 ? one : rows->type->name);
	if (tick->census.count || tick->census.interval > 0)
		(void)fprintf(out, "every %.0f s", tick->census.interval);
	else
		(void)fputs("under way", out);
	if (tick->source && strcmp(tick->source, SOURCE_PROC) == 0)
		(void)fputs(", from /proc", out);
	if (tick->dropped_ticks)
		(void)fprintf(out, "; %" PRId64 " ticks dropped", tick->dropped_ticks);
	if (tick->traced && tick->trace.lost)
		(void)fprintf(out, "; %" PRId64 " events lost", tick->trace.lost);
	if (tick->unread)
		(void)fprintf(out, "; %" PRId64 " cgroups unread", tick->unread);
	(void)fputc('\n', out);
}

static void write_event(FILE *out, const struct style *style, const struct memory_event *event)
{
	AUTO(names_free) struct names names = { 0 };
	const char *cause = kill_cause_text(&names, event);
	char name[STYLE_NAME_BYTES];

	(void)fprintf(out, "%s  ", event->time);
	if (strcmp(event->kind, EVENT_OOM_KILL) == 0) {
		(void)fprintf(out, "%sOOM kill%s", style_colour(style, COLOUR_ALARM),
			      style_colour(style, COLOUR_NONE));
		if (event->comm)
			(void)fprintf(out, " of %s", style_name(style, event->comm, name));
		if (event->pid != UNKNOWN)
			(void)fprintf(out, ", pid %" PRId64 ",", event->pid);
		if (event->resident != UNKNOWN)
			(void)fprintf(out, " with ~%s", style_size(style, event->resident).text);
		(void)fputs(" in", out);
	} else if (event->old_path) {
		(void)fprintf(out, "renamed %s to", style_name(style, event->old_path, name));
	} else {
		(void)fputs(strcmp(event->kind, EVENT_CREATED) == 0 ? "created" : "removed", out);
	}
	(void)fprintf(out, " %s",
		      style_name(style,
				 cgroup_label(&names, event->cgroup, &event->named) ?:
					 "an unknown cgroup",
				 name));
	if (cause)
		(void)fprintf(out, ": %s", style_name(style, cause, name));
	if (event->with_group)
		(void)fputs(" (with its whole group)", out);
	(void)fputc('\n', out);
}

int tick_write_text(FILE *out, const struct style *style, const struct tick_view *view)
{
	const struct selection *rows = view->processes.type ? &view->processes : &view->cgroups;
	const bool wide = style->width >= WIDTH_FOR_DETAIL;
	struct text_layout layout = { .type = rows->type,
				      .last = { "path", describe_cgroup, NULL } };
	int err;

	if (view->processes.type) {
		layout.last.heading = "comm";
		layout.last.describe = describe_process;
		text_layout_add(&layout, "pid resident peak growth weighted");
		text_layout_add(&layout, wide ? "anon file shmem swap" : "");
	} else {
		text_layout_add(&layout, "usage peak growth limit working_set");
		text_layout_add(&layout, wide ? "anon file shmem kernel sock swap pressure" : "");
	}
	text_layout_add_known(&layout, wide ? "faults mmaps pages slab" : "faults", rows);
	text_layout_add_sorted(&layout, view->sort);

	write_heading(out, view->tick, rows);
	err = text_table_write(out, style, &layout, rows, SIZE_MAX);
	ARRAY_FOR_EACH(event, &view->events.rows)
		write_event(out, style, *event);
	(void)fputc('\n', out);
	return err;
}

static const struct column tick_columns[] = {
	COLUMN(struct tick, seconds, "seconds", REAL, "since the last tick"),
	COLUMN(struct tick, dropped_ticks, "dropped_ticks", TALLY, "so far"),
	COLUMN(struct tick, unread, "unread_cgroups", TALLY, "that count only in their ancestors"),
	COLUMN(struct tick, source, "source", TEXT, "bpf or proc"),
};

int tick_write_json(FILE *out, const struct tick_view *view)
{
	static const struct row_type tick_row = { ROW_LAYOUT(struct tick, tick_columns) };
	const struct tick *tick = view->tick;
	struct json_writer writer = { .out = out };

	json_begin_document(&writer, tick->time_ns);
	json_write_columns(&writer, &tick_row, tick);
	json_write_selection(&writer, &view->cgroups);
	if (view->processes.type)
		json_write_selection(&writer, &view->processes);
	json_write_selection(&writer, &view->events);
	if (tick->traced)
		json_write_row(&writer, "trace", &trace_row, &tick->trace);
	else
		json_write_text(&writer, "trace", NULL);
	json_write_row(&writer, "census", &census_pace_row, &tick->census);
	return json_end_document(&writer);
}

void tick_write_csv(FILE *out, const struct tick *tick, const struct selection *rows)
{
	static const struct column key_columns[] = {
		COLUMN(struct tick, time, "time", TEXT, "of the tick"),
		COLUMN(struct tick, dropped_ticks, "dropped_ticks", TALLY, "so far"),
	};
	static const struct row_type keys = { ROW_LAYOUT(struct tick, key_columns) };

	csv_write_keyed(out, &keys, tick, rows, isnan(tick->seconds), tick->cmdlines);
}
