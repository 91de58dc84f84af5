// SPDX-License-Identifier: MIT
/* Divides the shared pages among their mappings, and gives each process its sizes. */
#include "account/state.h"
#include "model/trim.h"

struct settling {
	struct census *census;
	bool sharing_known;
	unsigned __int128 carry; /* the fraction of a byte left over from earlier accounts */
};

/* Scattered pages mostly follow others of the same account and mark, and are added with those. */
struct replay {
	struct census *census;
	uint32_t account, mark;
	uint64_t pages;
};

static void credit_waiting(struct replay *replay)
{
	if (replay->pages)
		account_add_alike(&replay->census->accounts.items[replay->account], replay->mark,
				  replay->pages);
	replay->pages = 0;
}

static void credit_run(void *context, const struct share_run *run)
{
	struct replay *replay = context;
	const uint32_t *marks = marks_at(&replay->census->ledger.marks, run->pfn);

	if (run->pages >= MARKS_AT_ONCE) {
		account_add_shares(&replay->census->accounts.items[run->account], marks,
				   run->pages);
		return;
	}
	for (uint64_t i = 0; i < run->pages; i++) {
		if (marks[i] != replay->mark || run->account != replay->account)
			credit_waiting(replay);
		replay->account = run->account;
		replay->mark = marks[i];
		replay->pages++;
	}
}

static void credit_lane(struct census *census, const struct lane *lane)
{
	struct replay replay = { .census = census };

	share_log_replay(&lane->first_mappers, credit_run, &replay);
	share_log_replay(&lane->later_mappers, credit_run, &replay);
	credit_waiting(&replay);
	shared_tables_credit(&lane->shared, census->accounts.items);
}

static void settle_account(struct settling *settling, uint32_t index, struct usage *usage)
{
	const struct account *account = &settling->census->accounts.items[index];
	unsigned __int128 weight = account->shared_weight + settling->carry;
	int64_t shared_weighted = (int64_t)(weight >> WEIGHT_SHIFT);
	uint64_t pages = 0;

	for (int part = 0; part < PART_SORTS; part++)
		pages += account->pages[part];
	settling->carry = weight & ((1ULL << WEIGHT_SHIFT) - 1);
	usage->swap = (int64_t)(account->swap_pages * PAGE_BYTES);
	usage->unique = usage->shared = usage->weighted = UNKNOWN;
	if (census_has_marks(settling->census))
		usage->unique = (int64_t)((pages - account->shared_pages) * PAGE_BYTES);
	if (settling->sharing_known) {
		usage->shared = (int64_t)(account->shared_pages * PAGE_BYTES);
		usage->weighted = usage->unique + shared_weighted;
	}
}

static struct parts parts_of_space(const struct settling *settling, const struct space *space)
{
	const struct account *accounts = settling->census->accounts.items + space->first_account;
	int64_t bytes[PART_COUNT] = { 0 }, still_free = 0;

	if (!settling->sharing_known)
		return (struct parts){ UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
	for (size_t i = 0; i <= space->mappings.count; i++)
		for (int part = 0; part < PART_COUNT; part++)
			bytes[part] += (int64_t)(accounts[i].pages[part] * PAGE_BYTES);
	if (bytes[PART_LAZY_FREE])
		still_free = lazy_free_bytes(settling->census, space);
	return (struct parts){
		.anon = bytes[PART_ANON],
		.file = bytes[PART_FILE],
		.shmem = bytes[PART_SHMEM],
		.huge = bytes[PART_HUGE],
		.lazy_free = MIN(still_free, bytes[PART_LAZY_FREE]),
		/* A page that it shares may have been locked by another. */
		.locked = MIN(bytes[PART_LOCKED], space->locked_bytes),
	};
}

static struct parts parts_part(const struct parts *whole, size_t index, size_t count)
{
	return (struct parts){
		.anon = value_part(whole->anon, index, count),
		.file = value_part(whole->file, index, count),
		.shmem = value_part(whole->shmem, index, count),
		.huge = value_part(whole->huge, index, count),
		.lazy_free = value_part(whole->lazy_free, index, count),
		.locked = value_part(whole->locked, index, count),
	};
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
	const struct parts resident = parts_of_space(settling, space);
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
		process->parts = parts_part(&resident, i, parts);
		process->map_count = space->map_count;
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
	struct settling settling = { .census = census, .sharing_known = census_has_marks(census) };
	int err = 0;

	ARRAY_FOR_EACH(lane, &census->crew)
		settling.sharing_known &=
			!lane->first_mappers.overflowed && !lane->later_mappers.overflowed;
	if (settling.sharing_known) {
		ARRAY_FOR_EACH(lane, &census->crew)
			credit_lane(census, lane);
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
