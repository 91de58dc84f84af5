// SPDX-License-Identifier: MIT
/* What makes a row the same in two snapshots, and what it is called. */
#include "analysis/diff_table.h"

#include <inttypes.h>
#include <string.h>

#include "model/cgroup_label.h"
#include "model/cgroup_search.h"
#include "model/trim.h"

#define NEARLY_ALL 0.9

static const char *sheet_key(struct names *names, const void *row, bool across_boots)
{
	(void)across_boots;
	return names_add(names, ((const struct sheet_row *)row)->name);
}

static const char *describe_line(struct names *names, const struct snapshot *snapshot,
				 const void *row)
{
	(void)snapshot;
	return sheet_key(names, row, false);
}

static int64_t line_bytes(const void *row)
{
	const struct sheet_row *line = row;

	return strcmp(line->total, total_names[TOTAL_FREE]) == 0 ? UNKNOWN : line->bytes;
}

static const char *group_key(struct names *names, const void *row, bool across_boots)
{
	const struct group *group = row;

	(void)across_boots;
	return group->name ? names_format(names, "=%s", group->name) : names_add(names, "?");
}

static const char *describe_group(struct names *names, const struct snapshot *snapshot,
				  const void *row)
{
	(void)snapshot;
	return names_add(names, ((const struct group *)row)->name ?: "?");
}

static const char *process_key(struct names *names, const void *row, bool across_boots)
{
	const struct process *process = row;

	if (across_boots)
		return NULL;
	return names_format(names, "%" PRId64 " %" PRId64, process->pid, process->start_time);
}

static const char *describe_process(struct names *names, const struct snapshot *snapshot,
				    const void *row)
{
	const struct process *process = row;

	(void)snapshot;
	return names_format(names, "%s (%" PRId64 ")", process->comm ?: "?", process->pid);
}

/* A leak is still one when it goes to swap, or lies behind file descriptors. */
static int64_t with_unmapped(int64_t mapped, const struct process *process)
{
	return value_add(mapped, MAX(process->usage.swap, 0) + MAX(process->held, 0));
}

static int64_t process_bytes(const void *row)
{
	return with_unmapped(((const struct process *)row)->usage.weighted, row);
}

static int64_t process_resident_bytes(const void *row)
{
	return with_unmapped(((const struct process *)row)->resident, row);
}

/* Pids, inodes and map ids start again at boot, so only what has no holder can be recognised. */
static const char *holding_key(struct names *names, const void *row, bool across_boots)
{
	const struct holding *holding = row;

	if (!across_boots)
		return names_format(names, "%s %s", holding->line, holding->id);
	if (holding->references.list.count || holding->deleted)
		return NULL;
	return names_format(names, "%s %s\n%s\n%s", holding->line, holding->id, holding->name ?: "",
			    holding->cgroup ?: "");
}

const char *holding_group_whose(struct names *names, const struct snapshot *snapshot,
				const struct holding_group *group)
{
	const char *holders = holding_group_holders(names, snapshot, group);

	if (holders)
		return names_format(names, " of %s", holders);
	if (group->cgroup && strcmp(group->cgroup, "/") != 0)
		return names_format(names, " in %s",
				    snapshot_cgroup_title(names, snapshot, group->cgroup));
	return "";
}

const char *holding_describe(struct names *names, const struct snapshot *snapshot, const void *row)
{
	const struct holding *holding = row;
	const struct holding_group alone = { .largest.holding = row,
					     .things = 1,
					     .cgroup = holding->cgroup };

	if (kind_is(holding->kind, KIND_REST))
		return names_format(names, "the smaller ones of %s", holding->line);
	return names_format(names, "%s%s", holding_group_name(names, &alone),
			    holding_group_whose(names, snapshot, &alone));
}

static int64_t holding_bytes(const void *row)
{
	return ((const struct holding *)row)->bytes;
}

/* A service that restarts is the same to its operator; many removed cgroups can share a path. */
static const char *cgroup_key(struct names *names, const void *row, bool across_boots)
{
	const struct cgroup *cgroup = row;

	if (!cgroup->dead && cgroup->path)
		return names_add(names, cgroup->path);
	return across_boots ? NULL : names_format(names, "%" PRId64, cgroup->id);
}

static const char *describe_cgroup(struct names *names, const struct snapshot *snapshot,
				   const void *row)
{
	const struct cgroup *cgroup = row;

	(void)snapshot;
	return names_format(names, "%s%s", cgroup->path ?: "?", cgroup->dead ? " (removed)" : "");
}

static int64_t cgroup_bytes(const void *row)
{
	return ((const struct cgroup *)row)->usage;
}

static const struct diff_table entries[] = {
	{ TABLE_TOTALS, "bytes", sheet_key, .describe = describe_line },
	{ TABLE_LINES, "bytes", sheet_key, describe_line, "line", .followed_bytes = line_bytes },
	{ TABLE_GROUPS, "weighted", group_key, describe_group, .substitute = "resident" },
	{ TABLE_PROCESSES, "weighted", process_key, describe_process, "process", process_bytes,
	  "resident", process_resident_bytes },
	{ TABLE_CGROUPS, "usage", cgroup_key, describe_cgroup, "cgroup",
	  .followed_bytes = cgroup_bytes },
	{ TABLE_HOLDINGS, "bytes", holding_key, holding_describe, "holding",
	  .followed_bytes = holding_bytes },
};

const struct diff_tables diff_tables = { entries, ARRAY_SIZE(entries) };

const char *diff_table_label(const struct diff_table *compared, struct names *names,
			     const struct snapshot *snapshot, const void *row)
{
	const char *name = compared->describe(names, snapshot, row);
	const struct process *process = row;
	const struct cgroup *cgroup = row;

	if (compared->table == TABLE_CGROUPS && cgroup->path)
		return names_format(names, "%s%s",
				    cgroup_label(names, cgroup->path, &cgroup->named),
				    cgroup->dead ? " (removed)" : "");
	if (compared->table != TABLE_PROCESSES)
		return name;
	return process_label(names, name, process->cgroup, &process->named, process->cmdline);
}

bool boots_differ(const char *boot_id, const char *other)
{
	return boot_id && other && strcmp(boot_id, other) != 0;
}

bool cgroup_change_explains(const char *inner, int64_t inner_change, const char *outer,
			    int64_t outer_change)
{
	const double share = (double)inner_change / (double)outer_change;

	return inner && outer && inner_change != UNKNOWN && share >= NEARLY_ALL &&
	       share <= 1 / NEARLY_ALL && strcmp(inner, outer) != 0 &&
	       filter_matches_cgroup(&(struct filter){ .cgroup = outer }, inner);
}
