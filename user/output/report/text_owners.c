// SPDX-License-Identifier: MIT
/* The tables of processes or groups: the largest, the most active, and their mappings. */
#include <inttypes.h>

#include "analysis/crowds.h"
#include "analysis/process_note.h"
#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "output/format/paragraph.h"
#include "output/format/text_table.h"
#include "output/report/text_sections.h"

#define ASKED_FOR_ROWS 15 /* when an option shows that the rows are what the user came for */
#define WIDTH_FOR_USER 100

static const struct selection *owners(const struct view *view)
{
	return &view->tables[view->query.by == BY_PROCESS ? TABLE_PROCESSES : TABLE_GROUPS];
}

size_t text_row_limit(const struct view *view)
{
	const struct query *query = &view->query;

	if (query->top)
		return query->top;
	if (view->snapshot->verbose)
		return SIZE_MAX;
	return query->by != BY_PROCESS || query->sort || filter_is_set(&query->filter) ?
		       ASKED_FOR_ROWS :
		       TEXT_OVERVIEW_ROWS;
}

static const char *with_home(struct names *names, const char *name, const struct process *process)
{
	return process_label(names, name, process->cgroup, &process->named, process->cmdline);
}

static const char *describe_process(struct names *names, const void *row, const void *unused)
{
	const struct process *process = row;

	(void)unused;
	return with_home(names, process->comm ?: "-", process);
}

/* Ends a layout with the name of the row, which alone has no bound on its width. */
static void add_name(struct text_layout *layout, const struct style *style)
{
	if (layout->type != &process_rows) {
		text_layout_add(layout, "name");
		return;
	}
	if (style->width >= WIDTH_FOR_USER)
		text_layout_add(layout, "user");
	layout->last.heading = "comm";
	layout->last.describe = describe_process;
}

static const char *describe_owner(struct names *names, const void *row, const void *unused)
{
	const struct owner *owner = row;
	const char *name = owner->process.comm ?: "-";
	const char *note = process_note(names, &owner->process);

	(void)unused;
	if (owner->members > 1)
		name = names_format(names, "%s (%" PRId64 " processes)", name, owner->members);
	else if (note)
		name = names_format(names, "%s (%s)", name, note);
	return owner->spread ? name : with_home(names, name, &owner->process);
}

/* Starts from all processes again, as --top has cut them by their weighted size alone. */
static int rank_by_cost(const struct view *view, struct owners *ranked, struct selection *rows)
{
	AUTO(selection_free) struct selection all = { 0 };
	const struct filter *filter = &view->query.filter;
	int err = selection_fill(&all, &process_rows, &view->snapshot->processes.any, filter);

	if (!err)
		err = owners_fill(ranked, &all,
				  !view->query.top && !view->snapshot->verbose &&
					  !filter_picks_processes(filter) &&
					  !selection_has_requested(&all));
	rows->type = &process_rows;
	ARRAY_FOR_EACH(owner, &ranked->list)
		err = err ?: selection_add(rows, owner);
	return err;
}

static bool lacks_weighted(const struct selection *rows, size_t shown)
{
	const struct column *weighted = column_named(rows->type, "weighted");
	bool lacks = false;

	for (size_t i = 0; i < MIN(shown, rows->rows.count); i++)
		lacks |= !column_is_known(weighted, rows->rows.items[i]);
	return lacks;
}

static void add_sizes(struct text_layout *layout, const struct selection *rows, size_t shown)
{
	text_layout_add(layout, "pid|processes");
	if (lacks_weighted(rows, shown))
		text_layout_add_known(layout, "resident weighted unique swap", rows);
	else
		text_layout_add(layout, "weighted unique shared swap");
	text_layout_add_known(layout, "held", rows);
	text_layout_add(layout, "page_tables virtual");
}

static int write_costliest(FILE *out, const struct style *style, const struct view *view)
{
	AUTO(owners_free) struct owners ranked = { 0 };
	AUTO(selection_free) struct selection rows = { 0 };
	struct text_layout layout = { .type = &process_rows,
				      .last = { "comm", describe_owner, NULL } };
	const size_t limit = text_row_limit(view);
	int64_t shown = 0;
	int err = rank_by_cost(view, &ranked, &rows);

	add_sizes(&layout, &rows, limit);
	if (style->width >= WIDTH_FOR_USER)
		text_layout_add(&layout, "user");
	(void)fputc('\n', out);
	err = err ?: text_table_write(out, style, &layout, &rows, limit);
	for (size_t i = 0; i < MIN(ranked.list.count, limit); i++)
		shown += ranked.list.items[i].members;
	if (!err && ranked.list.count > limit)
		(void)fprintf(out,
			      "(%" PRId64 " of %zu processes, by %s + held; --top N lists more)\n",
			      shown, owners(view)->matched,
			      lacks_weighted(&rows, limit) ? "size" : "weighted");
	return err;
}

int text_write_owners(FILE *out, const struct style *style, const struct view *view)
{
	const struct selection *rows = owners(view);
	const struct column *sort =
		view->query.sort ? column_find(rows->type, view->query.sort) : NULL;
	const size_t shown = MIN(rows->rows.count, text_row_limit(view));
	struct text_layout layout = { .type = rows->type };
	int err;

	if (!shown)
		return 0;
	if (!sort && rows->type == &process_rows)
		return write_costliest(out, style, view);
	add_sizes(&layout, rows, shown);
	if (sort && sort->type != COLUMN_TEXT)
		text_layout_add_sorted(&layout, sort->name);
	add_name(&layout, style);
	text_layout_add_sorted(&layout, view->query.sort);

	(void)fputc('\n', out);
	err = text_table_write(out, style, &layout, rows, shown);
	if (!err && shown < rows->matched)
		(void)fprintf(out, "(%zu of %zu %s; --top N lists more)\n", shown, rows->matched,
			      rows->type->name);
	return err;
}

static void write_unowned(struct paragraph *text, const char *who, const struct traced *traced)
{
	if (traced->pages <= 0 && traced->slab <= 0)
		return;
	paragraph_words(text, "%s:", who);
	paragraph_phrase(text, "pages %s,", style_size(text->style, traced->pages).text);
	paragraph_phrase(text, "slab %s%s.",
			 traced->estimated && traced->slab != UNKNOWN ? "~" : "",
			 style_size(text->style, traced->slab).text);
}

static void write_trace_summary(FILE *out, const struct style *style,
				const struct trace_summary *trace)
{
	struct paragraph text = paragraph_begin(
		out, style, trace->lost > 0 ? COLOUR_WARNING : COLOUR_BOLD, "Traced");

	paragraph_phrase(&text, "%.1f s. Events:", trace->seconds);
	paragraph_phrase(&text, "faults %s,", style_count(trace->events.faults).text);
	paragraph_phrase(&text, "mmap %s,", style_count(trace->events.mmap).text);
	paragraph_phrase(&text, "pages %s,", style_count(trace->events.pages).text);
	paragraph_phrase(&text, "slab %s;", style_count(trace->events.slab).text);
	paragraph_phrase(&text, "%s lost,", style_count(trace->lost).text);
	paragraph_phrase(&text, "%s repaired.", style_count(trace->repaired).text);
	write_unowned(&text, "Still held for the kernel", &trace->kernel);
	write_unowned(&text, "Left by ended processes", &trace->exited);
	paragraph_end(&text);
}

static const struct traced *traced_of(const struct row_type *type, const void *row)
{
	return type == &group_rows ? &((const struct group *)row)->traced :
				     &((const struct process *)row)->traced;
}

static int64_t allocated_bytes(const struct traced *traced)
{
	return MAX(traced->pages, 0) + MAX(traced->slab, 0);
}

static int compare_activity(const void *a, const void *b, void *type)
{
	const struct traced *first = traced_of(type, *(const void *const *)a);
	const struct traced *second = traced_of(type, *(const void *const *)b);

	if (allocated_bytes(first) != allocated_bytes(second))
		return COMPARE(allocated_bytes(second), allocated_bytes(first));
	if (first->faults != second->faults)
		return COMPARE(second->faults, first->faults);
	if (first->mmaps != second->mmaps)
		return COMPARE(second->mmaps, first->mmaps);
	return COMPARE(first, second);
}

static bool is_idle(const struct traced *traced)
{
	return !allocated_bytes(traced) && traced->faults <= 0 && traced->mmaps <= 0 &&
	       (!traced->mapped || traced->mapped == UNKNOWN);
}

/* Starts from all rows again: those that allocate most are often not the largest. */
static int select_active(const struct view *view, struct selection *active)
{
	const struct row_type *type = owners(view)->type;
	const struct array *source =
		type == &group_rows ? &view->groups.rows.any : &view->snapshot->processes.any;
	int err = selection_fill(active, type, source, &view->query.filter);
	size_t kept = 0;

	ARRAY_FOR_EACH(row, &active->rows)
		if (!is_idle(traced_of(type, *row)))
			active->rows.items[kept++] = *row;
	active->rows.count = kept;
	if (err || !kept)
		return err;
	if (view->query.sort)
		selection_rank(active, view->query.sort, 0);
	else
		qsort_r(active->rows.items, active->rows.count, sizeof(*active->rows.items),
			compare_activity, (void *)type);
	return 0;
}

int text_write_trace(FILE *out, const struct style *style, const struct view *view)
{
	AUTO(selection_free) struct selection active = { 0 };
	struct text_layout layout = { .type = owners(view)->type };
	int err;

	if (!view->snapshot->traced)
		return 0;
	err = select_active(view, &active);
	if (err)
		return err;
	(void)fputc('\n', out);
	write_trace_summary(out, style, &view->snapshot->trace);

	text_layout_add(&layout, "pid|processes");
	text_layout_add_known(&layout, "pages slab mapped faults mmaps", &active);
	add_name(&layout, style);
	return text_table_write(out, style, &layout, &active, text_row_limit(view));
}

static void write_parts(FILE *out, const struct style *style, const struct process *process)
{
	static const char *const names[] = {
		"ppid", "threads", "map_count", "resident",  "anon",
		"file", "shmem",   "huge",	"lazy_free", "locked"
	};
	struct paragraph text = { .out = out, .style = style, .indent = 2 };

	/* A report from an earlier version has none of these. */
	if (process->threads == UNKNOWN)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct column_text cell;

		paragraph_phrase(&text, "%s %s%s", names[i],
				 text_table_cell(style, &process_rows,
						 column_named(&process_rows, names[i]), process,
						 &cell),
				 i + 1 < ARRAY_SIZE(names) ? "," : "");
	}
	paragraph_end(&text);
}

static const char *describe_mapping(struct names *names, const void *row, const void *unused)
{
	const struct mapping *mapping = row;

	(void)names, (void)unused;
	return mapping->name ?: mapping->file ?: "-";
}

static int write_process_mappings(FILE *out, const struct style *style,
				  const struct process *process)
{
	AUTO(selection_free) struct selection mappings = { 0 };
	struct text_layout layout = { .type = &mapping_rows,
				      .last = { "name", describe_mapping, NULL } };
	const struct filter all = { 0 };
	struct paragraph text;
	int err;

	(void)fputc('\n', out);
	text = paragraph_begin(out, style, COLOUR_BOLD, style_count(process->pid).text);
	paragraph_phrase(&text, "%s:", process->comm ? process->comm : "?");
	paragraph_phrase(&text, "%s,", process->exe ? process->exe : "program ?");
	paragraph_phrase(&text, "user %s,",
			 process->user ? process->user : style_count(process->uid).text);
	paragraph_phrase(&text, "cgroup %s", process->cgroup ? process->cgroup : "?");
	if (process->cmdline)
		paragraph_words(&text, "with the command line %s", process->cmdline);
	paragraph_end(&text);
	write_parts(out, style, process);

	text_layout_add(&layout, "start type weighted unique shared swap virtual");
	err = selection_fill(&mappings, &mapping_rows, &process->mappings.any, &all);
	return err ? err : text_table_write(out, style, &layout, &mappings, SIZE_MAX);
}

int text_write_mappings(FILE *out, const struct style *style, const struct view *view)
{
	const struct selection *processes = &view->tables[TABLE_PROCESSES];
	int err = 0;

	if (!view->snapshot->verbose)
		return 0;
	for (size_t i = 0; i < processes->rows.count && !err && !ferror(out); i++)
		err = write_process_mappings(out, style, processes->rows.items[i]);
	return err;
}
