// SPDX-License-Identifier: MIT
/* Gathers the holdings of each state and direction apart. */
#include "analysis/diff_holdings.h"

#include <string.h>

#include "base/cleanup.h"

static int keep_group(void *groups, const struct holding_group *group,
		      const int64_t lines[LINE_COUNT])
{
	struct holding_group *kept = ARRAY_PUSH(&((struct holding_groups *)groups)->list);

	(void)lines;
	if (kept)
		*kept = *group;
	return kept ? 0 : -ENOMEM;
}

/* Starts from all rows again, as --top has cut the small ones that add up. */
static int add_groups(const struct diff *diff, bool gather, enum presence presence, int sign,
		      struct holding_groups *groups)
{
	const struct diff_rows *table = &diff->tables[TABLE_HOLDINGS];
	AUTO(portions_free) struct portions portions = { 0 };
	int err = 0;

	for (size_t i = 0; i < table->rows.count && !err; i++) {
		const struct holding *holding = row_at(&table->type, &table->rows, i);
		const struct change *change = diff_change(&table->type, holding);

		/* Within its margin, it may not have changed at all. */
		if (change->presence == presence && holding->bytes != UNKNOWN &&
		    holding->bytes * sign > MAX(change->margin, 0))
			err = portions_add(&portions, (struct portion){ holding, NULL,
									holding->bytes * sign });
	}
	return err ? err : holding_groups_visit(&portions, gather, keep_group, groups);
}

static int compare_groups(const void *a, const void *b)
{
	const struct holding_group *first = a, *second = b;

	return COMPARE(second->bytes, first->bytes) ?:
		       strcmp(first->largest.holding->id, second->largest.holding->id);
}

int diff_group_holdings(const struct diff *diff, bool gather, struct holding_groups *groups)
{
	int err = 0;

	for (enum presence presence = 0; presence < PRESENCE_COUNT && !err; presence++)
		err = add_groups(diff, gather, presence, 1, groups) ?:
			      add_groups(diff, gather, presence, -1, groups);
	ARRAY_SORT(&groups->list, compare_groups);
	return err;
}

const struct change *diff_group_change(const struct diff *diff, const struct holding_group *group)
{
	return diff_change(&diff->tables[TABLE_HOLDINGS].type, group->largest.holding);
}

int64_t diff_group_bytes(const struct holding_group *group)
{
	return group->largest.holding->bytes > 0 ? group->bytes : -group->bytes;
}

const struct snapshot *diff_snapshot_of(const struct diff *diff, const struct change *change)
{
	return change->presence == PRESENCE_GONE || change->presence == PRESENCE_LEFT ?
		       diff->before :
		       diff->after;
}
