// SPDX-License-Identifier: MIT
/* Ranks the ways in which a word can name a cgroup. */
#include "model/cgroup_search.h"

#include <string.h>

#include "base/cleanup.h"
#include "model/cgroup_label.h"

#define SHORTEST_ID 4

/* A better fit hides the worse ones. */
enum fit {
	FITS_NOT,
	FITS_ID_START,
	FITS_PART, /* a container of a pod by its own name, or a service without its ending */
	FITS_NAME,
	FITS_LABEL,
};

struct candidate {
	enum fit fit;
	const char *path;
	size_t length; /* of the part of `path` that has the name */
	const char *label;
	bool lives;
	int64_t id;
};

struct search {
	const char *typed;
	struct names *names;
	struct candidate best;
	const char *rival;
};

static size_t depth_of(const char *path)
{
	size_t depth = 0;

	for (; (path = strchr(path, '/')); path++)
		depth++;
	return depth;
}

static void consider(struct search *search, struct candidate candidate)
{
	const struct candidate *best = &search->best;
	int order = COMPARE(candidate.fit, best->fit);

	if (candidate.fit == FITS_NOT)
		return;
	/* The machine's own dbus.service is meant, and not a user's or a container's. */
	if (!order && *candidate.label == '/' && *best->label == '/')
		order = COMPARE(depth_of(best->label), depth_of(candidate.label));
	if (order < 0)
		return;
	if (!order && strcmp(candidate.label, best->label) != 0) {
		search->rival = names_add(search->names, candidate.label);
		return;
	}
	if (order)
		search->rival = NULL;
	else if ((COMPARE(candidate.lives, best->lives) ?: COMPARE(candidate.id, best->id)) <= 0)
		return;
	search->best = candidate;
	search->best.label = names_add(search->names, candidate.label);
}

static bool is(const char *name, const char *typed)
{
	return name && strcmp(name, typed) == 0;
}

static enum fit fit_of_container(const struct cgroup_levels *levels,
				 const struct container_names *named, const char *pod,
				 const char *typed)
{
	if (levels->conmon)
		return FITS_NOT;
	if (is(named->container_name, typed) || (!levels->pod_end && is(named->pod_name, typed)) ||
	    (!levels->pod_end && is(pod, typed)))
		return FITS_PART;
	return strlen(typed) >= SHORTEST_ID &&
			       strncmp(levels->container, typed, strlen(typed)) == 0 ?
		       FITS_ID_START :
		       FITS_NOT;
}

static enum fit fit_of_unit(const char *unit, const char *typed)
{
	const size_t length = strlen(typed);

	if (strncmp(unit, typed, length) != 0)
		return FITS_NOT;
	return !unit[length] ? FITS_NAME : is(unit + length, ".service") ? FITS_PART : FITS_NOT;
}

static void try_path(struct search *search, struct candidate at,
		     const struct container_names *named)
{
	const struct cgroup_levels levels = cgroup_named_levels(at.path, named);
	AUTO(names_free) struct names names = { 0 };
	const char *typed = search->typed, *pod = cgroup_pod_label(&names, at.path, named);

	at.length = strlen(at.path);
	at.label = cgroup_label(&names, at.path, named);
	at.fit = is(at.label, typed) ? FITS_LABEL : FITS_NOT;
	consider(search, at);
	if (levels.container_end) {
		at.length = levels.container_end;
		at.label = cgroup_container_label(&names, at.path, named);
		at.fit = is(at.label, typed) ? FITS_LABEL :
					       fit_of_container(&levels, named, pod, typed);
		consider(search, at);
	}
	if (levels.pod_end) {
		at.length = levels.pod_end;
		at.label = pod;
		at.fit = is(at.label, typed)				     ? FITS_LABEL :
			 is(named->pod_name, typed) || is(levels.pod, typed) ? FITS_NAME :
									       FITS_NOT;
		consider(search, at);
	}
	if (levels.unit_end) {
		at.length = levels.unit_end;
		at.label = names_format(&names, "%.*s", (int)at.length, at.path);
		at.fit = fit_of_unit(levels.unit, typed);
		consider(search, at);
	}
}

static bool is_path(const struct snapshot *snapshot, const char *typed)
{
	const struct filter subtree = { .cgroup = typed };
	bool exists = *typed == '/';

	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups)
		exists = exists || filter_matches_cgroup(&subtree, cgroup->path);
	ARRAY_FOR_EACH(process, &snapshot->processes)
		exists = exists || filter_matches_cgroup(&subtree, process->cgroup);
	ARRAY_FOR_EACH(event, &snapshot->events)
		exists = exists || filter_matches_cgroup(&subtree, event->cgroup);
	return exists;
}

struct cgroup_found cgroup_search(const struct snapshot *snapshot, const char *typed,
				  struct names *names)
{
	struct search search = { .typed = typed, .names = names };
	const struct candidate *best = &search.best;

	if (!typed || is_path(snapshot, typed))
		return (struct cgroup_found){ 0 };
	ARRAY_FOR_EACH(row, &snapshot->cgroups)
		if (row->path)
			try_path(&search,
				 (struct candidate){
					 .path = row->path, .lives = !row->dead, .id = row->id },
				 &row->named);
	ARRAY_FOR_EACH(event, &snapshot->events)
		if (event->cgroup)
			try_path(
				&search,
				(struct candidate){ .path = event->cgroup, .id = event->cgroup_id },
				&event->named);
	/* A report that was saved with --top may have a process, and not its cgroup. */
	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (process->cgroup && snapshot->partial)
			try_path(&search, (struct candidate){ .path = process->cgroup },
				 &process->named);
	if (!best->path)
		return (struct cgroup_found){ 0 };
	return (struct cgroup_found){
		.path = names_format(names, "%.*s", (int)best->length, best->path),
		.label = best->label,
		.rivals = { search.rival ? best->label : NULL, search.rival },
	};
}

int cgroup_refuse_rivals(const char *typed, const struct cgroup_found *found)
{
	if (!found->rivals[0])
		return 0;
	return log_error(-EEXIST, "--cgroup %s could be %s or %s; give one of those", typed,
			 found->rivals[0], found->rivals[1]);
}

int filter_check_unambiguous(const struct filter *filter, const struct snapshot *snapshot)
{
	AUTO(names_free) struct names names = { 0 };
	const struct cgroup_found found = cgroup_search(snapshot, filter->cgroup, &names);

	return cgroup_refuse_rivals(filter->cgroup, &found);
}

struct filter filter_for_snapshot(const struct filter *filter, const struct snapshot *snapshot,
				  struct names *names)
{
	const struct cgroup_found found = cgroup_search(snapshot, filter->cgroup, names);
	struct filter bound = *filter;

	bound.snapshot = snapshot;
	bound.cgroup = found.path ?: filter->cgroup;
	bound.label = found.label ?: filter->label;
	return bound;
}

bool filter_is_cgroup(const struct filter *filter, const char *path,
		      const struct container_names *named)
{
	AUTO(names_free) struct names names = { 0 };

	return (filter->cgroup && filter_names_cgroup(filter->cgroup, path)) ||
	       (filter->label && is(cgroup_label(&names, path, named), filter->label));
}

bool filter_covers_cgroup(const struct filter *filter, const char *path,
			  const struct container_names *named)
{
	AUTO(names_free) struct names names = { 0 };

	return filter_matches_cgroup(filter, path) ||
	       (filter->label && (is(cgroup_container_label(&names, path, named), filter->label) ||
				  is(cgroup_pod_label(&names, path, named), filter->label)));
}

static int compare_path(const void *path, const void *row)
{
	return strcmp(path, ((const struct cgroup *)row)->path ?: "");
}

const char *snapshot_cgroup_title(struct names *names, const struct snapshot *snapshot,
				  const char *path)
{
	const struct cgroup *row =
		path && snapshot->cgroups.count ?
			bsearch(path, snapshot->cgroups.items, snapshot->cgroups.count,
				sizeof(*row), compare_path) :
			NULL;

	return cgroup_title(names, path, row ? &row->named : &(struct container_names){ 0 });
}
