// SPDX-License-Identifier: MIT
/* The table of cgroups, by the kernel's own figures. */
#include <string.h>

#include "base/cleanup.h"
#include "analysis/dead_cgroups.h"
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

	if (cgroup->container && cgroup->pod)
		return names_format(names, "%s (container %.*s, pod %s)", path, SHORT_CONTAINER_ID,
				    cgroup->container, cgroup->pod);
	if (cgroup->container)
		return names_format(names, "%s (container %.*s)", path, SHORT_CONTAINER_ID,
				    cgroup->container);
	if (cgroup->pod)
		return names_format(names, "%s (pod %s)", path, cgroup->pod);
	if (cgroup->unit && !strstr(path, cgroup->unit))
		return names_format(names, "%s (unit %s)", path, cgroup->unit);
	return path;
}

static const char *describe(struct names *names, const void *row, const void *dead_cgroups)
{
	const struct cgroup *cgroup = row;

	if (!cgroup->dead)
		return text_describe_cgroup(names, cgroup);
	return describe_dead(names, cgroup->path ?: "?",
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
