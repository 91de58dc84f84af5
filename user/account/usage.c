// SPDX-License-Identifier: MIT
/* Divides the shared pages among their mappings, and gives each process its sizes. */
#include "account/state.h"
#include "model/trim.h"

struct settling {
	struct census *census;
	bool sharing_known;
	unsigned __int128 carry; /* the fraction of a byte left over from earlier accounts */
};

static void credit_run(void *context, const struct share_run *run)
{
	struct census *census = context;
	struct account *account = &census->accounts.items[run->account];
	const uint32_t *marks = marks_at(&census->ledger.marks, run->pfn);
	uint64_t share = 0;
	uint32_t previous = 0;

	for (uint64_t i = 0; i < run->pages; i++) {
		if (mark_tag(marks[i]) != MARK_CONFIRMED)
			continue;
		/* Rounded up, so that the shares of a page never fall short of it. */
		if (marks[i] != previous)
			share = howmany(PAGE_BYTES << WEIGHT_SHIFT, mark_value(marks[i]));
		previous = marks[i];
		account->shared_pages++;
		account->shared_weight += share;
	}
}

static void settle_account(struct settling *settling, uint32_t index, struct usage *usage)
{
	const struct account *account = &settling->census->accounts.items[index];
	unsigned __int128 weight = account->shared_weight + settling->carry;
	int64_t shared_weighted = (int64_t)(weight >> WEIGHT_SHIFT);

	settling->carry = weight & ((1ULL << WEIGHT_SHIFT) - 1);
	usage->swap = (int64_t)(account->swap_pages * PAGE_BYTES);
	usage->unique = usage->shared = usage->weighted = UNKNOWN;
	if (census_has_marks(settling->census))
		usage->unique = (int64_t)(account->unique_pages * PAGE_BYTES);
	if (settling->sharing_known) {
		usage->shared = (int64_t)(account->shared_pages * PAGE_BYTES);
		usage->weighted = usage->unique + shared_weighted;
	}
}

static struct usage usage_part(const struct usage *usage, size_t index, size_t parts)
{
	return (struct usage){
		.virtual = usage->virtual,
		.unique = value_part(usage->unique, index, parts),
		.shared = value_part(usage->shared, index, parts),
		.weighted = value_part(usage->weighted, index, parts),
		.swap = value_part(usage->swap, index, parts),
	};
}

static int settle_space(struct settling *settling, struct space *space)
{
	struct mapping rest = { .type = kind_name(KIND_REST),
				.usage.virtual = space->unlisted_bytes };
	size_t parts = space->processes.count;
	struct usage total;

	settle_account(settling, space->first_account, &rest.usage);
	total = rest.usage;
	total.virtual = space->virtual_bytes;
	for (size_t i = 0; i < space->mappings.count; i++) {
		struct usage *usage = &space->mappings.items[i].usage;

		settle_account(settling, space->first_account + 1 + i, usage);
		total.unique = value_add(total.unique, usage->unique);
		total.shared = value_add(total.shared, usage->shared);
		total.weighted = value_add(total.weighted, usage->weighted);
		total.swap += usage->swap;
	}
	if (space->unlisted_bytes) {
		struct mapping *row = ARRAY_PUSH(&space->mappings);

		if (!row)
			return -ENOMEM;
		*row = rest;
	}
	for (size_t i = 0; i < parts; i++) {
		struct process *process =
			&settling->census->snapshot->processes.items[space->processes.items[i]];

		process->usage = usage_part(&total, i, parts);
		process->resident = settling->sharing_known ?
					    process->usage.unique + process->usage.shared :
					    value_part(space->resident_bytes, i, parts);
		process->page_tables = value_part(space->table_bytes, i, parts);
		if (!space->walked)
			process->pid = 0;
		ARRAY_FOR_EACH(mapping, &space->mappings) {
			struct mapping *copy = ARRAY_PUSH(&process->mappings);

			if (!copy)
				return -ENOMEM;
			*copy = *mapping;
			copy->usage = usage_part(&mapping->usage, i, parts);
		}
	}
	ARRAY_FREE(&space->mappings);
	return 0;
}

/* Those that ended or called exec between the listing and their walk. */
static void drop_unwalked(struct snapshot *snapshot)
{
	size_t kept = 0;

	ARRAY_FOR_EACH(process, &snapshot->processes) {
		if (process->pid)
			snapshot->processes.items[kept++] = *process;
		else
			ARRAY_FREE(&process->mappings);
	}
	snapshot->processes.count = kept;
}

int usage_settle(struct census *census)
{
	struct settling settling = {
		.census = census,
		.sharing_known = census_has_marks(census) && !census->first_mappers.overflowed &&
				 !census->later_mappers.overflowed,
	};
	int err = 0;

	if (settling.sharing_known) {
		share_log_replay(&census->first_mappers, credit_run, census);
		share_log_replay(&census->later_mappers, credit_run, census);
	} else {
		err = snapshot_add_shortage(
			census->snapshot,
			"%s to work out %s sizes of processes, which are ranked by resident size instead.",
			census_shortage(census),
			census_has_marks(census) ? "the shared and weighted" :
						   "the unique, shared and weighted");
	}
	ARRAY_FOR_EACH(space, &census->spaces)
		if (!err)
			err = settle_space(&settling, space);
	drop_unwalked(census->snapshot);
	return err;
}
