// SPDX-License-Identifier: MIT
/* The tree of cgroups, by the names that their owners know. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "model/cgroup_label.h"
#include "output/report/text_sections.h"
#include "tui/tab.h"

_Static_assert(offsetof(struct tick_cgroup, row) == 0, "one row serves both types");

/* The nearest living ancestor among the first `count` rows. */
static const struct tick_cgroup *find_parent(const struct tick_cgroup *rows, size_t count,
					     const char *path)
{
	const struct tick_cgroup *found = NULL;
	char above[NAME_MAX_BYTES], *slash;

	(void)snprintf(above, sizeof(above), "%s", path);
	while (!found && (slash = strrchr(above, '/'))) {
		*slash = '\0';
		found = bsearch(&(struct cgroup){ .path = *above ? above : "/" }, rows, count,
				sizeof(*rows), cgroup_compare_paths);
	}
	return found;
}

static bool is_new(const char *name, const char *above)
{
	return name && (!above || strcmp(name, above) != 0);
}

static const char *label_of(struct names *names, const struct cgroup *cgroup,
			    const struct cgroup *parent)
{
	/* Its pod is the row above. */
	const struct container_names own = { .container_name = cgroup->named.container_name };
	const char *name = cgroup->path + (parent ? strlen(parent->path) : 0);

	name += parent && *name == '/';
	if (parent && is_new(cgroup->container, parent->container))
		name = names_format(
			names, "container %s",
			cgroup_container_label(names, cgroup->path, &own) ?:
				names_format(names, "%.*s", SHORT_CONTAINER_ID, cgroup->container));
	else if (parent && is_new(cgroup->pod, parent->pod))
		name = cgroup_title(names, cgroup->path, &cgroup->named);
	else if (!parent)
		name = text_describe_cgroup(names, cgroup);
	else if (is_new(cgroup->unit, parent ? parent->unit : NULL) && !strstr(name, cgroup->unit))
		name = names_format(names, "%s (%s)", name, cgroup->unit);
	return cgroup->dead ? names_format(names, "%s (removed)", name) : name;
}

static const char *detail_of(struct names *names, const struct cgroup *cgroup)
{
	const char *text = text_describe_cgroup(names, cgroup);

	/* systemd spells it with underscores in the path. */
	if (cgroup->pod && !strstr(cgroup->path, cgroup->pod))
		text = names_format(names, "%s, pod %s", text, cgroup->pod);
	if (cgroup->named.image)
		text = names_format(names, "%s, image %s", text, cgroup->named.image);
	return strstr(text, cgroup->path) ? text :
					    names_format(names, "%s, %s", text, cgroup->path);
}

static bool passes(const struct cgroup *cgroup, const struct frame *frame,
		   const struct filter *filter)
{
	if (!cgroup->path)
		return false;
	if (!filter_picks_processes(filter) || !frame->tick)
		return cgroup_rows.matches(cgroup, filter);
	ARRAY_FOR_EACH(process, &frame->tick->processes)
		if (process->cgroup && strcmp(process->cgroup, cgroup->path) == 0 &&
		    tick_process_rows.matches(process, filter))
			return !cgroup->dead;
	return false;
}

/* Only a census knows what a removed cgroup still holds. */
static size_t gather(struct tick_cgroup *rows, const struct frame *frame,
		     const struct filter *filter)
{
	size_t count = 0;

	if (frame->tick)
		ARRAY_FOR_EACH(cgroup, &frame->tick->cgroups)
			if (!cgroup->row.dead && passes(&cgroup->row, frame, filter))
				rows[count++] = *cgroup;
	if (frame->census)
		ARRAY_FOR_EACH(cgroup, &frame->census->cgroups)
			if ((cgroup->dead || !frame->tick) && passes(cgroup, frame, filter))
				rows[count++] =
					(struct tick_cgroup){ *cgroup, .growth = UNKNOWN,
							      .pages = UNKNOWN, .slab = UNKNOWN };
	qsort(rows, count, sizeof(*rows), cgroup_compare_paths);
	return count;
}

static int list(struct listing *listing, const struct frame *frame, const struct filter *filter)
{
	const size_t room = (frame->tick ? frame->tick->cgroups.count : 0) +
			    (frame->census ? frame->census->cgroups.count : 0);
	struct tick_cgroup *rows = listing->own_rows = calloc(room + 1, sizeof(*rows));
	const size_t count = rows ? gather(rows, frame, filter) : 0;
	struct names *names = &listing->names;
	int err = rows ? 0 : -ENOMEM;

	listing->type = frame->tick ? &tick_cgroup_rows : &cgroup_rows;
	for (size_t i = 0; i < count && !err; i++) {
		const struct cgroup *cgroup = &rows[i].row;
		const struct tick_cgroup *parent = find_parent(rows, i, cgroup->path);
		const struct entry entry = {
			.row = cgroup,
			.key = names_format(names, "%" PRId64, cgroup->id),
			.label = label_of(names, cgroup, parent ? &parent->row : NULL),
			.detail = detail_of(names, cgroup),
			.parent = parent ? (size_t)(parent - rows) : NO_ENTRY,
		};

		err = listing_add(listing, entry);
	}
	return err;
}

static struct row_query query_row(struct listing *listing, const struct entry *entry)
{
	const struct cgroup *cgroup = entry->row;

	return (struct row_query){ cgroup_title(&listing->names, cgroup->path, &cgroup->named),
				   .cgroup = cgroup->path };
}

const struct tab cgroup_tab = {
	.title = "Cgroups",
	.heading = "cgroup",
	.name = "path",
	.size = "usage",
	.columns = (const char *const[]){ "usage", "peak", "limit", GROWTH, TREND, "anon", "file",
					  "working_set", "kernel", "shmem", "sock", "swap",
					  "pressure", "oom_kills", "faults", NULL },
	.follows_ticks = true,
	.list = list,
	.query_row = query_row,
};
