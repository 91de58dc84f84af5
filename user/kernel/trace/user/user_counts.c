// SPDX-License-Identifier: MIT
/* Reads the tallies of pages, and sums up the sample of heap blocks. */
#include "kernel/trace/user/user_counts.h"

#include <bpf/bpf.h>

#include "base/cleanup.h"
#include "base/hash.h"
#include "base/log.h"
#include "machine/geometry.h"

#define BATCH 512

static int64_t age_of(const struct user_counts *counts, int64_t time)
{
	if (time > USER_TIME_FINE)
		time = USER_TIME_FINE + ((time - USER_TIME_FINE) << USER_TIME_COARSE_SHIFT);
	return MAX(counts->elapsed_ns - (time << USER_TICK_SHIFT), 0);
}

static int compare_owners(const void *left, const void *right)
{
	const struct user_count *a = left, *b = right;

	return COMPARE(a->owner.pid, b->owner.pid) ?: COMPARE(b->at_exit, a->at_exit);
}

/* A process that ended after this round had walked it would count twice. */
static void drop_rows_of_the_ended(struct user_counts *counts)
{
	size_t kept = 0;
	__u32 ended = 0;

	ARRAY_SORT(&counts->rows, compare_owners);
	ARRAY_FOR_EACH(row, &counts->rows) {
		ended = row->at_exit ? row->owner.pid : ended;
		if (row->at_exit || row->owner.pid != ended)
			counts->rows.items[kept++] = *row;
	}
	counts->rows.count = kept;
}

int user_counts_take_pages(struct user_counts *counts, int tallies)
{
	struct user_tally_key next;
	bool more = !bpf_map_get_next_key(tallies, NULL, &next);

	while (more) {
		const struct user_tally_key key = next;
		struct user_count *row = ARRAY_PUSH(&counts->rows);
		struct user_tally tally;

		more = !bpf_map_get_next_key(tallies, &key, &next);
		if (!row || bpf_map_lookup_elem(tallies, &key, &tally) ||
		    (!key.at_exit && bpf_map_delete_elem(tallies, &key)))
			return log_errno(-errno, "cannot read the counts of user stacks");
		*row = (struct user_count){
			.owner = { .cgroup_id = tally.cgroup_id, .pid = key.pid },
			.stack = key.stack,
			.at_exit = key.at_exit,
			.bytes = (int64_t)(tally.pages * PAGE_BYTES),
			.count = (double)tally.pages,
			.age_ns = age_of(counts, tally.oldest),
		};
		memcpy(row->owner.comm, tally.comm, sizeof(tally.comm) - 1);
	}
	drop_rows_of_the_ended(counts);
	return 0;
}

struct heap_sum {
	UT_hash_handle hh;
	struct heap_sum_key {
		__u32 pid, image, stack;
	} key;
	struct user_count count;
};

static int add_block(const struct user_counts *counts, struct heap_sum **sums,
		     const struct heap_key *place, const struct heap_block *block)
{
	const struct heap_sum_key key = { place->pid, place->image, block->stack };
	const int64_t weight = (int64_t)MAX(block->bytes, 1ULL << block->sample_shift);
	struct heap_sum *sum;

	HASH_FIND(hh, *sums, &key, sizeof(key), sum);
	if (!sum) {
		sum = calloc(1, sizeof(*sum));
		if (!sum)
			return -ENOMEM;
		sum->key = key;
		sum->count = (struct user_count){ .stack = block->stack, .is_heap = true };
		HASH_ADD(hh, *sums, key, sizeof(key), sum);
		if (!HASH_ADDED(sum)) {
			free(sum);
			return -ENOMEM;
		}
	}
	sum->count.bytes += weight;
	sum->count.count += (double)weight / (double)block->bytes;
	sum->count.estimated |= weight != (int64_t)block->bytes;
	sum->count.age_ns = MAX(sum->count.age_ns, age_of(counts, block->time));
	return 0;
}

int user_counts_add_heap(struct user_counts *counts, int blocks, int owners)
{
	struct heap_block values[BATCH];
	struct heap_key keys[BATCH];
	struct heap_sum *sums = NULL;
	int err = 0, status = 0;
	__u64 position;

	for (void *from = NULL; !err && !status; from = &position) {
		__u32 got = BATCH;

		status = bpf_map_lookup_batch(blocks, from, &position, keys, values, &got, NULL);
		err = status == -ENOENT ? 0 : status;
		for (__u32 i = 0; i < got && !err; i++)
			err = add_block(counts, &sums, &keys[i], &values[i]);
	}
	for (struct heap_sum *sum = sums; sum && !err; sum = sum->hh.next) {
		struct user_count *row;

		/* An exec has ended the blocks of the program before it. */
		if (bpf_map_lookup_elem(owners, &sum->key.pid, &sum->count.owner) ||
		    sum->count.owner.image != sum->key.image)
			continue;
		row = ARRAY_PUSH(&counts->rows);
		if (row)
			*row = sum->count;
		err = row ? 0 : -ENOMEM;
	}
	HASH_FREE_ALL(sums);
	return err ? log_errno(err, "cannot read the blocks of the heap") : 0;
}

void user_counts_free(struct user_counts *counts)
{
	ARRAY_FREE(&counts->rows);
}
