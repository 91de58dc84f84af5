// SPDX-License-Identifier: MIT
/* Writes each part with its own parts inside it, and a remainder where they fall short of it. */
#include "output/html/treemap.h"

#include <string.h>

#include "analysis/crowds.h"
#include "analysis/holding_group.h"
#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "model/cgroup_search.h"
#include "model/trim.h"
#include "output/html/labels.h"
#include "output/html/page.h"
#include "output/html/table.h"
#include "output/report/text_sections.h"

/* Of one line or one process. Smaller ones could not be seen at any zoom. */
#define MAX_HOLDINGS 500
#define MAX_MAPPINGS 12

struct treemap {
	FILE *out;
	const struct view *view;
	struct names names;
};

struct part {
	const char *name;
	int64_t bytes;
	const char *note;
	const char *look; /* a total's name, or "rest" */
	bool estimated;
};

static void begin_part(const struct treemap *map, struct part part)
{
	html_print(map->out, "<div data-name='%s' data-bytes=%ld data-size='%s%s'", part.name,
		   part.bytes, part.estimated ? "~" : "", html_size(part.bytes).text);
	if (part.note)
		html_print(map->out, " data-note='%s'", part.note);
	if (part.look)
		html_print(map->out, " class=%s", part.look);
	html_print(map->out, ">");
}

static void end_part(const struct treemap *map)
{
	html_print(map->out, "</div>\n");
}

/* Returns the bytes that it wrote a part for. */
static int64_t write_leaf(const struct treemap *map, struct part part)
{
	if (part.bytes <= 0)
		return 0;
	begin_part(map, part);
	end_part(map);
	return part.bytes;
}

static void write_rest(const struct treemap *map, const char *name, int64_t bytes)
{
	write_leaf(map, (struct part){ .name = name, .bytes = bytes, .look = "rest" });
}

static int compare_mappings(const void *a, const void *b)
{
	return COMPARE((*(const struct mapping *const *)b)->usage.weighted,
		       (*(const struct mapping *const *)a)->usage.weighted);
}

static int write_mappings(const struct treemap *map, const struct process *process)
{
	const size_t count = process->mappings.count;
	AUTO(memory_free) const struct mapping **largest = calloc(count, sizeof(void *));
	int64_t named = 0;

	if (!largest)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		largest[i] = &process->mappings.items[i];
	qsort(largest, count, sizeof(void *), compare_mappings);
	for (size_t i = 0; i < MIN(count, MAX_MAPPINGS); i++) {
		const struct mapping *mapping = largest[i];

		named += write_leaf(map,
				    (struct part){
					    .name = mapping->file ? mapping->file : mapping->type,
					    .bytes = mapping->usage.weighted,
					    .note = mapping->file ? mapping->type : "anonymous",
				    });
	}
	write_rest(map, "smaller mappings", process->usage.weighted - named);
	return 0;
}

static int write_process(struct treemap *map, const struct process *process)
{
	const char *container =
		cgroup_container_label(&map->names, process->cgroup, &process->named);
	const char *name = names_format(&map->names, "%s (%ld)%s%s", process->comm ?: "?",
					process->pid, container ? " in " : "", container ?: "");
	int err = 0;

	begin_part(map, (struct part){ .name = name,
				       .bytes = process->usage.weighted,
				       .note = html_process_home(&map->names, process, NULL) });
	if (process->mappings.count)
		err = write_mappings(map, process);
	end_part(map);
	return err;
}

static int compare_commands(const void *a, const void *b)
{
	return column_compare(column_named(&process_rows, "comm"), *(const void *const *)a,
			      *(const void *const *)b);
}

/* Processes of one name go together. Adds their size to `named`. */
static int write_program(struct treemap *map, const struct process *const *processes, size_t count,
			 int64_t *named)
{
	struct part program = {
		.name = names_format(&map->names, "%s ×%zu",
				     processes[0]->comm ? processes[0]->comm : "?", count),
	};
	int err = 0;

	for (size_t i = 0; i < count; i++)
		program.bytes += processes[i]->usage.weighted;
	*named += program.bytes;
	if (count == 1)
		return write_process(map, processes[0]);
	begin_part(map, program);
	for (size_t i = 0; i < count && !err; i++)
		err = write_process(map, processes[i]);
	end_part(map);
	return err;
}

/* A process's size is not known line by line, so the processes divide these lines together. */
static int write_processes(struct treemap *map)
{
	const struct selection *selected = &map->view->tables[TABLE_PROCESSES];
	const struct sheet *sheet = &map->view->snapshot->sheet;
	const struct line_info *unseen = &line_infos[LINE_PROCESS_UNSEEN];
	AUTO(memory_free)
	const struct process **processes = calloc(selected->rows.count + 1, sizeof(void *));
	int64_t named = 0;
	size_t count = 0;
	int err = 0;

	if (!processes)
		return -ENOMEM;
	for (size_t i = 0; i < selected->rows.count && count < HTML_MAX_ROWS; i++) {
		processes[count] = selected->rows.items[i];
		count += processes[count]->usage.weighted > 0;
	}
	qsort(processes, count, sizeof(void *), compare_commands);
	for (size_t first = 0, end = 0; first < count && !err; first = end) {
		while (end < count && compare_commands(&processes[first], &processes[end]) == 0)
			end++;
		err = write_program(map, processes + first, end - first, &named);
	}
	named += write_leaf(map, (struct part){ .name = unseen->name,
						.bytes = sheet->lines[LINE_PROCESS_UNSEEN],
						.note = unseen->meaning });
	write_rest(map, "other processes", sheet_total(sheet, TOTAL_PROCESS) - named);
	return err;
}

static int64_t write_group(struct treemap *map, const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;
	const char *holders = holding_group_holders(&map->names, map->view->snapshot, group);
	struct part part = {
		.name = names_format(&map->names, "%s%s", holding_group_name(&map->names, group),
				     text_deleted_mark(holding->kind, holding->deleted)),
		.bytes = group->bytes,
		.note = snapshot_cgroup_title(&map->names, map->view->snapshot, group->cgroup),
		.estimated = group->estimated,
	};

	if (holders)
		part.note = names_format(&map->names, "%s by %s",
					 holding_group_outlives_holder(group) ? "made" : "held",
					 holders);
	return write_leaf(map, part);
}

/* What a process holds is gathered as in "256 pipes", and so are the small ones of the rest. */
static int write_holdings(struct treemap *map, enum line line, int64_t *named)
{
	const int64_t least = map->view->snapshot->sheet.lines[line] / MAX_HOLDINGS;
	AUTO(portions_free) struct portions small = { 0 };
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	int err = 0;

	ARRAY_FOR_EACH(row, &map->view->tables[TABLE_HOLDINGS].rows) {
		const struct holding *holding = *row;
		const struct holding_group alone = holding_group_of(holding);

		if (err || line_by_name(holding->line) != line || kind_is(holding->kind, KIND_REST))
			continue;
		if (holding->bytes > least && !holding->references.list.count)
			*named += write_group(map, &alone);
		else
			err = portions_add_whole(&small, holding);
	}
	if (!err)
		err = holding_groups_fill(&groups, &small);
	holding_groups_join_crowds(&groups, map->view->snapshot);
	for (size_t i = 0; i < MIN(groups.list.count, MAX_HOLDINGS); i++)
		*named += write_group(map, &groups.list.items[i]);
	return err;
}

static int write_line(struct treemap *map, enum line line)
{
	const struct line_info *info = &line_infos[line];
	const int64_t bytes = map->view->snapshot->sheet.lines[line];
	int64_t named = 0;
	int err;

	begin_part(map, (struct part){ .name = strchr(info->name, '.') + 1,
				       .bytes = bytes,
				       .note = info->meaning });
	err = write_holdings(map, line, &named);
	if (named)
		write_rest(map, names_format(&map->names, "rest of %s", info->name), bytes - named);
	end_part(map);
	return err;
}

static int write_total(struct treemap *map, enum total total)
{
	const struct sheet *sheet = &map->view->snapshot->sheet;
	int err = 0;

	begin_part(map, (struct part){ .name = total_names[total],
				       .bytes = sheet_total(sheet, total),
				       .look = total_names[total] });
	if (total == TOTAL_PROCESS)
		err = write_processes(map);
	else
		for (enum line line = 0; line < LINE_COUNT && !err; line++)
			if (line_infos[line].total == total && sheet->lines[line] > 0)
				err = write_line(map, line);
	end_part(map);
	return err;
}

int html_write_treemap(FILE *out, const struct view *view)
{
	const struct sheet *sheet = &view->snapshot->sheet;
	struct treemap map = { .out = out, .view = view };
	int err = 0;

	html_begin_section(
		out, "map", "Map",
		"Area is memory. Click or Enter zooms in, Escape or Back zooms out, and the arrow keys move.");
	html_print(
		out,
		"<noscript><p>The map needs JavaScript.</p></noscript>\n"
		"<label id=toggle><input type=checkbox id=used checked> Hide free memory</label>"
		"<nav id=path aria-label=Zoom></nav><div id=view><p id=pointed aria-live=polite></p>"
		"<div id=tiles tabindex=-1></div></div>\n<template id=parts>");
	begin_part(&map, (struct part){ .name = "all RAM", .bytes = sheet->physical });
	for (enum total total = 0; total < TOTAL_COUNT && !err; total++)
		if (sheet_total(sheet, total) > 0)
			err = write_total(&map, total);
	end_part(&map);
	html_print(out, "</template>\n");
	html_end_section(out);
	if (map.names.exhausted)
		err = -ENOMEM;
	names_free(&map.names);
	return err;
}
