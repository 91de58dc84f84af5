// SPDX-License-Identifier: MIT
/* Joins holdings with their slab parts, gathers small holdings, and puts the result into words. */
#include "analysis/holding_group.h"

#include <inttypes.h>
#include <string.h>

#define SLAB_PART_SUFFIX ":slab"
#define ALONE_FROM_ONE_IN 4

static const struct kind_info *wording_of(const struct holding *holding)
{
	return &kind_infos[kind_by_name(holding->kind)];
}

int portions_add(struct portions *portions, struct portion portion)
{
	struct portion *added = ARRAY_PUSH(&portions->list);

	if (!added)
		return -ENOMEM;
	*added = portion;
	return 0;
}

int portions_add_whole(struct portions *portions, const struct holding *holding)
{
	return portions_add(portions, (struct portion){ holding, NULL, holding->bytes });
}

void portions_free(struct portions *portions)
{
	ARRAY_FREE(&portions->list);
}

static int64_t first_holder(const struct portion *portion)
{
	const struct references *references = &portion->holding->references;

	if (portion->reference)
		return portion->reference->pid;
	return references->list.count ? references->list.items[0].pid : 0;
}

/* Equal for things that may share a group. */
static int compare_families(const struct portion *a, const struct portion *b)
{
	const struct holding *first = a->holding, *second = b->holding;

	if (first_holder(a) != first_holder(b))
		return COMPARE(first_holder(a), first_holder(b));
	if (first->references.list.count != second->references.list.count)
		return COMPARE(first->references.list.count, second->references.list.count);
	if (first->deleted != second->deleted)
		return COMPARE(first->deleted, second->deleted);
	return strcmp(first->kind, second->kind);
}

static size_t length_without_suffix(const char *id)
{
	const char *last = strrchr(id, ':');

	return last && strcmp(last, SLAB_PART_SUFFIX) == 0 ? (size_t)(last - id) : strlen(id);
}

/* Equal for a holding and its slab part. */
static int compare_things(const struct portion *a, const struct portion *b)
{
	const size_t length = length_without_suffix(a->holding->id);
	const size_t other = length_without_suffix(b->holding->id);
	const int order = memcmp(a->holding->id, b->holding->id, MIN(length, other));

	return order ? order : COMPARE(length, other);
}

static int compare_portions(const void *a, const void *b)
{
	const int order = compare_families(a, b);

	return order ? order : compare_things(a, b);
}

/* Portions that are neighbours once sorted. */
struct run {
	const struct portion *first;
	const struct portion *end;
	int64_t bytes;
};

static struct run run_from(const struct portion *first, const struct portion *limit,
			   int (*compare)(const struct portion *, const struct portion *))
{
	struct run run = { first, first, 0 };

	while (run.end < limit && compare(first, run.end) == 0)
		run.bytes += run.end++->bytes;
	return run;
}

static const char *name_of(const struct holding *holding)
{
	return holding->name && *holding->name ? holding->name : holding->id;
}

struct tally {
	struct holding_group group;
	int64_t lines[LINE_COUNT];
};

static void tally_thing(struct tally *tally, const struct run *thing)
{
	struct holding_group *group = &tally->group;

	if (!group->things++) {
		group->largest = *thing->first;
		group->cgroup = thing->first->holding->cgroup;
	}
	group->names_differ |=
		strcmp(name_of(thing->first->holding), name_of(group->largest.holding)) != 0;
	for (const struct portion *portion = thing->first; portion < thing->end; portion++) {
		const struct holding *holding = portion->holding;
		const enum line line = line_by_name(holding->line);

		if (portion->bytes > group->largest.bytes)
			group->largest = *portion;
		if (group->cgroup &&
		    (!holding->cgroup || strcmp(group->cgroup, holding->cgroup) != 0))
			group->cgroup = NULL;
		group->bytes += portion->bytes;
		group->objects += MAX(holding->count, 0);
		group->whole_bytes += holding->bytes;
		group->estimated |= holding->estimated;
		/* A saved report can have a line that this version does not know. */
		tally->lines[line < LINE_COUNT ? line : LINE_UNACCOUNTED_UNTYPED] += portion->bytes;
	}
}

static int visit_family(const struct run *family, bool gather, holding_group_visitor visit,
			void *context)
{
	const struct kind_info *wording = wording_of(family->first->holding);
	struct run thing = { .end = family->first };
	struct tally small = { 0 };
	int err = 0;

	gather &= wording->plural || (!wording->apart && first_holder(family->first));
	while (thing.end < family->end && !err) {
		struct tally alone = { 0 };

		thing = run_from(thing.end, family->end, compare_things);
		if (gather && thing.bytes * ALONE_FROM_ONE_IN < family->bytes) {
			tally_thing(&small, &thing);
			continue;
		}
		tally_thing(&alone, &thing);
		err = visit(context, &alone.group, alone.lines);
	}
	return err || !small.group.things ? err : visit(context, &small.group, small.lines);
}

int holding_groups_visit(struct portions *portions, bool gather, holding_group_visitor visit,
			 void *context)
{
	int err = 0;

	ARRAY_SORT(&portions->list, compare_portions);
	for (size_t done = 0; done < portions->list.count && !err;) {
		const struct portion *all = portions->list.items;
		const struct run family =
			run_from(all + done, all + portions->list.count, compare_families);

		err = visit_family(&family, gather, visit, context);
		done = family.end - all;
	}
	return err;
}

static int keep_group(void *context, const struct holding_group *group,
		      const int64_t lines[LINE_COUNT])
{
	struct holding_group *kept = ARRAY_PUSH(&((struct holding_groups *)context)->list);

	(void)lines;
	if (!kept)
		return -ENOMEM;
	*kept = *group;
	return 0;
}

static int compare_groups(const void *a, const void *b)
{
	const struct holding_group *first = a, *second = b;

	if (first->bytes != second->bytes)
		return COMPARE(second->bytes, first->bytes);
	return compare_things(&first->largest, &second->largest);
}

void holding_groups_sort(struct holding_groups *groups)
{
	ARRAY_SORT(&groups->list, compare_groups);
}

int holding_groups_fill(struct holding_groups *groups, struct portions *portions)
{
	int err = holding_groups_visit(portions, true, keep_group, groups);

	holding_groups_sort(groups);
	return err;
}

void holding_groups_free(struct holding_groups *groups)
{
	ARRAY_FREE(&groups->list);
}

void holding_group_absorb(struct holding_group *group, const struct holding_group *other)
{
	group->things += other->things;
	group->objects += other->objects;
	group->bytes += other->bytes;
	group->whole_bytes += other->whole_bytes;
	group->estimated |= other->estimated;
	group->names_differ |= other->names_differ || strcmp(name_of(group->largest.holding),
							     name_of(other->largest.holding)) != 0;
	if (!group->cgroup || !other->cgroup || strcmp(group->cgroup, other->cgroup) != 0)
		group->cgroup = NULL;
}

const char *holding_group_noun(const struct holding_group *group)
{
	const struct kind_info *wording = wording_of(group->largest.holding);

	return wording->plural ?: wording->together;
}

static const char *counted_name(struct names *names, const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;
	const int64_t count = group->objects ?: holding->count;
	/* The name of a single object is in the singular. */
	const bool own = !group->names_differ && (group->things <= 1 || holding->count != 1);
	const char *noun = own ? name_of(holding) : holding_group_noun(group);

	return count > 0 ? names_format(names, "%" PRId64 " %s", count, noun) : noun;
}

static const char *cache_name(struct names *names, const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;
	const char *name =
		names_format(names, "%s %s", wording_of(holding)->prefix, name_of(holding));

	if (holding->aliases)
		name = names_format(names, "%s (merged with %s)", name, holding->aliases);
	if (group->things > 1)
		name = names_format(names, "%s, in %" PRId64 " cgroups", name, group->things);
	return name;
}

const char *holding_group_name(struct names *names, const struct holding_group *group)
{
	const struct holding *holding = group->largest.holding;
	const struct kind_info *wording = wording_of(holding);
	const char *name = name_of(holding);

	if (wording->counted)
		return counted_name(names, group);
	if (kind_is(holding->kind, KIND_SLAB))
		return cache_name(names, group);
	if (group->things > 1 && wording->together)
		return wording->together;
	if (group->things > 1 && wording->plural && (group->names_differ || !wording->chosen))
		return names_format(names, "%" PRId64 " %s", group->things, wording->plural);
	/* One name for all, as with leaked memfds, points at the code that made them. */
	if (group->things > 1 && wording->plural)
		return names_format(names, "%" PRId64 " %s named %s", group->things,
				    wording->plural, name);
	if (group->things > 1)
		return names_format(names, "%s and %" PRId64 " like it", name, group->things - 1);
	if (wording->prefix && !strcasestr(name, wording->prefix))
		return names_format(names, "%s %s", wording->prefix, name);
	return name;
}

const struct process *holding_group_process(const struct snapshot *snapshot,
					    const struct holding_group *group)
{
	return snapshot_process(snapshot, first_holder(&group->largest));
}

const char *holding_group_holders(struct names *names, const struct snapshot *snapshot,
				  const struct holding_group *group)
{
	const size_t count = group->largest.holding->references.list.count;
	const int64_t pid = first_holder(&group->largest);
	const struct process *process = snapshot_process(snapshot, pid);
	const char *comm = process && process->comm ? process->comm : "?";

	if (!count)
		return NULL;
	if (group->processes)
		return names_format(names, "%" PRId64 " processes named %s", group->processes,
				    comm);
	if (count == 1)
		return names_format(names, "%s (%" PRId64 ")", comm, pid);
	return names_format(names, "%s (%" PRId64 ") and %zu other%s", comm, pid, count - 1,
			    count == 2 ? "" : "s");
}

bool holding_group_outlives_holder(const struct holding_group *group)
{
	const struct references *references = &group->largest.holding->references;

	return references->list.count && strcmp(references->list.items[0].via, "creator") == 0;
}
