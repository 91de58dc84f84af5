// SPDX-License-Identifier: MIT
/*
 * A kernel that initialises memory lazily keeps, on each node, a boundary above which the
 * struct pages mean nothing, and a count of the free pages up there. The rest are boot
 * reservations.
 */
#include "account/cgroup_name.h"
#include "account/state.h"

#define CGROUP_DEPTH_MAX 256

struct boundary {
	uint64_t pfn;
	uint64_t free_pages;
};

/* The boundary moves, and the count with it: read until both stand still. */
static struct boundary read_boundary(struct reader *reader, uint64_t node)
{
	struct boundary now = { 0 }, before;
	int attempts = 8;

	do {
		before = now;
		reader_forget(reader);
		now.pfn = read_field(reader, node, "pglist_data.first_deferred_pfn");
		now.free_pages = read_field(reader, node, "pglist_data.deferred_pages");
	} while ((now.pfn != before.pfn || now.free_pages != before.free_pages) && --attempts);
	return now;
}

static int post_node(struct census *census, struct node *node, struct boundary boundary)
{
	struct ledger *ledger = &census->ledger;
	const int64_t free_bytes =
		(int64_t)(MIN(boundary.free_pages, node->sheet.physical / PAGE_BYTES) * PAGE_BYTES);
	int64_t reserved = -free_bytes;

	ARRAY_FOR_EACH(range, &census->machine->geometry->ram) {
		struct ram_range *deferred;

		if (range->node != node->id || range->end <= boundary.pfn)
			continue;
		deferred = ARRAY_PUSH(&census->deferred);
		if (!deferred)
			return -ENOMEM;
		*deferred = *range;
		deferred->start = MAX(range->start, boundary.pfn);
		reserved += (int64_t)((deferred->end - deferred->start) * PAGE_BYTES);
	}
	node->sheet.lines[LINE_FREE_UNINITIALISED] += free_bytes;
	node->sheet.lines[LINE_KERNEL_BOOT] += MAX(reserved, 0);
	node->sheet.over_accounted += MAX(-reserved, 0);
	ledger_entry(ledger, ledger_pool(ledger, POOL_RESERVED, 0))->holding.bytes +=
		MAX(reserved, 0);
	return 0;
}

/*
 * Memory cgroups lead to the nodes, where no symbol does. One learns of a node only when it first
 * uses it, so its ancestors may have to be asked.
 */
uint64_t census_find_node(struct census *census, int64_t id)
{
	struct reader *reader = &census->reader;
	uint64_t memcg = census->machine->roots.memcg, node = 0;

	for (int depth = 0; memcg && !node && depth < CGROUP_DEPTH_MAX; depth++) {
		uint64_t per_node = field_address(reader, memcg, "mem_cgroup.nodeinfo");

		node = read_field(reader, read_slot(reader, per_node, id),
				  "mem_cgroup_per_node.lruvec.pgdat");
		memcg = read_field(reader, memcg, "cgroup_subsys_state.parent");
	}
	return node;
}

int deferred_find(struct census *census)
{
	struct reader *reader = &census->reader;

	if (!has_field(reader, "pglist_data.deferred_pages"))
		return 0;
	ARRAY_FOR_EACH(node, &census->snapshot->nodes) {
		uint64_t data = census_find_node(census, node->id);
		int err;

		if (!data)
			err = snapshot_add_blind_spot(
				census->snapshot,
				"Memory that the kernel has not initialised yet cannot be told apart, and counts as free.isolated.");
		else
			err = post_node(census, node, read_boundary(reader, data));
		if (err)
			return err;
	}
	return 0;
}

uint64_t deferred_start(const struct census *census, const struct ram_range *range)
{
	ARRAY_FOR_EACH(deferred, &census->deferred)
		if (deferred->end == range->end)
			return deferred->start;
	return range->end;
}
