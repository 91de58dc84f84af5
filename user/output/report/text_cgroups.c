// SPDX-License-Identifier: MIT
/* Cgroups by the kernel's own figures: their table, and the one that --cgroup names. */
#include <string.h>

#include "base/cleanup.h"
#include "analysis/dead_cgroups.h"
#include "model/cgroup_label.h"
#include "output/format/kill_text.h"
#include "output/format/paragraph.h"
#include "output/report/text_sections.h"
#include "output/format/text_table.h"

#define WIDTH_FOR_DETAIL 120

static const char *describe_dead(struct names *names, const char *path,
				 const struct dead_cgroup *dead_cgroup)
{
	if (!dead_cgroup || !dead_cgroup->pins)
		return names_format(names, "%s (removed)", path);
	if (dead_cgroup->pins == 1)
		return names_format(names, "%s (removed; pinned by %s)", path,
				    dead_cgroup->largest_pin->name);
	return names_format(names, "%s (removed; pinned by %s and %zu more)", path,
			    dead_cgroup->largest_pin->name, dead_cgroup->pins - 1);
}

const char *text_describe_cgroup(struct names *names, const struct cgroup *cgroup)
{
	const char *path = cgroup->path ? cgroup->path : "?";

	/* The ids in such a path say nothing, and fill several screens' width. */
	if (cgroup_label(names, path, &cgroup->named) != path)
		return cgroup_title(names, path, &cgroup->named);
	if (cgroup->unit && !strstr(path, cgroup->unit))
		return names_format(names, "%s (unit %s)", path, cgroup->unit);
	return path;
}

static const char *describe(struct names *names, const void *row, const void *dead_cgroups)
{
	const struct cgroup *cgroup = row;

	if (!cgroup->dead)
		return text_describe_cgroup(names, cgroup);
	return describe_dead(names, text_describe_cgroup(names, cgroup),
			     dead_cgroups_find(dead_cgroups, cgroup->id));
}

static void write_footer(FILE *out, const struct view *view, size_t shown, size_t dead)
{
	const size_t matched = view->tables[TABLE_CGROUPS].matched;

	if (shown == matched)
		return;
	(void)fprintf(out, "(%zu of %zu cgroups; --top N lists more", shown, matched);
	if (dead && !view->query.sort)
		(void)fputs(", --sort dead the removed ones", out);
	(void)fputs(")\n", out);
}

int text_write_cgroups(FILE *out, const struct style *style, const struct view *view)
{
	const struct selection *rows = &view->tables[TABLE_CGROUPS];
	const size_t shown = MIN(rows->rows.count, text_row_limit(view));
	AUTO(dead_cgroups_free) struct dead_cgroups dead_cgroups = { 0 };
	struct text_layout layout = { .type = rows->type,
				      .last = { "path", describe, &dead_cgroups } };
	int err = dead_cgroups_fill(&dead_cgroups, view->snapshot);

	if (err || !shown)
		return err;
	text_layout_add(&layout, "usage limit working_set weighted");
	text_layout_add_known(&layout, "anon file kernel", rows);
	if (style->width >= WIDTH_FOR_DETAIL)
		text_layout_add_known(&layout, "shmem sock swap", rows);
	if (view->snapshot->traced)
		text_layout_add_known(&layout, "peak", rows);
	text_layout_add_sorted(&layout, view->query.sort);

	(void)fputc('\n', out);
	err = text_table_write(out, style, &layout, rows, shown);
	if (!err)
		write_footer(out, view, shown, dead_cgroups.list.count);
	return err;
}

static void write_charges(struct paragraph *text, const struct cgroup *cgroup)
{
	const struct style *style = text->style;

	paragraph_words(text, "uses %s", style_size(style, cgroup->usage).text);
	if (cgroup->effective_limit != UNKNOWN || cgroup->limited)
		paragraph_words(text, "of a limit of %s",
				style_size(style, cgroup->effective_limit != UNKNOWN ?
							  cgroup->effective_limit :
							  cgroup->limit)
					.text);
	paragraph_phrase(text, "(anon %s,", style_size(style, cgroup->anon).text);
	paragraph_phrase(text, "shmem %s,", style_size(style, cgroup->shmem).text);
	paragraph_phrase(text, "cache %s,", style_size(style, cgroup_cache(cgroup)).text);
	paragraph_phrase(text, "kernel %s).", style_size(style, cgroup->kernel).text);
	if (cgroup->named.image)
		paragraph_words(text, "Its image is %s.", cgroup->named.image);
	if (cgroup->oom_kills > 0)
		paragraph_words(text, "It has had %s OOM kill%s.",
				style_count(cgroup->oom_kills).text,
				cgroup->oom_kills == 1 ? "" : "s");
}

void text_write_chosen_cgroup(FILE *out, const struct style *style, const struct view *view)
{
	const struct filter *filter = &view->query.filter;
	const struct filter whole = { .cgroup = filter->cgroup, .label = filter->label };
	const struct cgroup *cgroup =
		whole.cgroup ? snapshot_cgroup(view->snapshot, whole.cgroup) : NULL;
	const struct memory_event *kill = snapshot_last_kill_in(view->snapshot, &whole);
	struct paragraph text = { .out = out, .style = style, .indent = 2 };
	AUTO(names_free) struct names names = { 0 };

	if (!whole.cgroup || (!cgroup && !kill))
		return;
	(void)fputc('\n', out);
	if (cgroup) {
		paragraph_words(&text, "%s",
				cgroup_capital_title(&names, cgroup->path, &cgroup->named));
		write_charges(&text, cgroup);
	} else {
		paragraph_words(&text, "%s is gone.",
				cgroup_capital_title(&names, whole.cgroup, &kill->named));
	}
	if (kill)
		paragraph_words(&text, "The last%s, at %s, was of %s.",
				cgroup && cgroup->oom_kills > 0 ? "" : " OOM kill there",
				kill->time, kill_text(&names, kill));
	paragraph_end(&text);
}

static void write_chosen(FILE *out, const struct style *style, const void *view)
{
	text_write_chosen_cgroup(out, style, view);
}

char *text_chosen_cgroup_sentences(const struct view *view)
{
	return paragraph_unwrapped(write_chosen, view);
}
