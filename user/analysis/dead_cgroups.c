// SPDX-License-Identifier: MIT
/* Matches holdings with the removed cgroups that they are charged to. */
#include "analysis/dead_cgroups.h"

static int compare_remnants(const void *a, const void *b)
{
	return COMPARE(((const struct remnant *)a)->cgroup->id,
		       ((const struct remnant *)b)->cgroup->id);
}

struct remnant *remnants_find(const struct remnants *remnants, int64_t id)
{
	const struct remnant wanted = { .cgroup = &(struct cgroup){ .id = id } };

	if (!remnants->list.count || id == UNKNOWN)
		return NULL;
	return bsearch(&wanted, remnants->list.items, remnants->list.count, sizeof(wanted),
		       compare_remnants);
}

static const struct holding *larger(const struct holding *so_far, const struct holding *holding)
{
	return so_far && so_far->bytes >= holding->bytes ? so_far : holding;
}

int remnants_fill(struct remnants *remnants, const struct snapshot *snapshot)
{
	struct remnant *remnant;

	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups) {
		if (!cgroup->dead)
			continue;
		remnant = ARRAY_PUSH(&remnants->list);
		if (!remnant)
			return -ENOMEM;
		remnant->cgroup = cgroup;
	}
	ARRAY_SORT(&remnants->list, compare_remnants);
	ARRAY_FOR_EACH(holding, &snapshot->holdings) {
		remnant = remnants_find(remnants, holding->cgroup_id);
		if (!remnant)
			continue;
		remnant->pins++;
		remnant->largest_pin = larger(remnant->largest_pin, holding);
		remnants->largest_pin = larger(remnants->largest_pin, holding);
		remnants->pinned_bytes += holding->bytes;
	}
	return 0;
}

void remnants_free(struct remnants *remnants)
{
	ARRAY_FREE(&remnants->list);
}
