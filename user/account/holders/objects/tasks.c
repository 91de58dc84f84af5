// SPDX-License-Identifier: MIT
/* The task_structs of zombies, by the parent that does not wait, and of many threads. */
#include <inttypes.h>

#include "account/holders/objects/pile.h"

/* Fewer cannot reach PILE_BYTES_MIN, and are not measured. */
#define TASKS_MIN 16

static void measure_thread(struct footprint *footprint, uint64_t task)
{
	footprint_add(footprint, task);
	footprint_add_field(footprint, task, "task_struct.thread_pid");
	footprint_add_optional(footprint, task, "task_struct.delays");
	footprint_add_optional(footprint, task, "task_struct.security");
}

/* What its threads share. A zombie has let go of the last three. */
static void measure_process(struct footprint *footprint, uint64_t task)
{
	footprint_add_field(footprint, task, "task_struct.signal");
	footprint_add_field(footprint, task, "task_struct.sighand");
	footprint_add_field(footprint, task, "task_struct.real_cred");
	footprint_add_field(footprint, task, "task_struct.mm");
	footprint_add_field(footprint, task, "task_struct.files");
	footprint_add_field(footprint, task, "task_struct.fs");
}

struct zombie {
	uint64_t parent;
	uint64_t task;
};

struct zombies {
	ARRAY(struct zombie) list;
};

static void zombies_free(struct zombies *zombies)
{
	ARRAY_FREE(&zombies->list);
}

static int hold_children(struct holder_context *ctx, const struct footprint *each, int64_t parent,
			 size_t count, size_t all)
{
	AUTO(pile_destroy)
	struct pile pile =
		PILE(ctx, .kind = KIND_ZOMBIES, .count = (int64_t)count,
		     .in_crowd = footprint_bytes(each) * (int64_t)all >= PILE_CROWD_BYTES);

	footprint_add_times(&pile.footprint, each, (double)count);
	if (pile_is_large(&pile) && !snapshot_process(ctx->census->snapshot, parent)) {
		pile.name = names_format(ctx->names, "zombies of process %" PRId64, parent);
		pile.key = names_format(ctx->names, "%" PRId64, parent);
	}
	return pile_hold_for(&pile, parent, "parent");
}

static int hold_zombies(struct holder_context *ctx)
{
	AUTO(zombies_free) struct zombies zombies = { 0 };
	struct footprint each = { .ctx = ctx };
	const struct zombie *all;
	int err = 0;

	ARRAY_FOR_EACH(group, &ctx->census->groups) {
		struct zombie *zombie;

		if (group->live->mm || !group->live->zombie)
			continue;
		zombie = ARRAY_PUSH(&zombies.list);
		if (!zombie)
			return -ENOMEM;
		*zombie = (struct zombie){ group->live->ppid, group->live->address };
	}
	if (zombies.list.count < TASKS_MIN)
		return 0;
	/* The oldest is the least likely to have been reaped since. */
	measure_thread(&each, zombies.list.items[0].task);
	measure_process(&each, zombies.list.items[0].task);
	ARRAY_SORT_BY_FIRST_WORD(&zombies.list);
	all = zombies.list.items;
	for (size_t first = 0, end = 0; first < zombies.list.count && !err; first = end) {
		while (end < zombies.list.count && all[end].parent == all[first].parent)
			end++;
		err = hold_children(ctx, &each, (int64_t)all[first].parent, end - first,
				    zombies.list.count);
	}
	return err;
}

static int hold_threads(struct holder_context *ctx)
{
	struct footprint thread = { .ctx = ctx }, process = { .ctx = ctx };
	int64_t threads = 0;
	int err = 0;

	ARRAY_FOR_EACH(group, &ctx->census->groups)
		threads += group->listed ? (int64_t)group->count : 0;
	ARRAY_FOR_EACH(group, &ctx->census->groups) {
		AUTO(pile_destroy)
		struct pile pile = PILE(ctx, .kind = KIND_THREADS, .count = (int64_t)group->count);

		if (err || !group->listed || threads < TASKS_MIN)
			continue;
		if (!thread.count) {
			measure_thread(&thread, group->live->address);
			measure_process(&process, group->live->address);
		}
		pile.in_crowd = threads * footprint_bytes(&thread) >= PILE_CROWD_BYTES;
		pile.name = group->count == 1 ? "thread" : NULL;
		footprint_add_times(&pile.footprint, &thread, (double)group->count);
		footprint_add_times(&pile.footprint, &process, 1);
		err = pile_hold_for(&pile, group->live->pid, "threads");
	}
	return err;
}

int hold_tasks(struct holder_context *ctx)
{
	return hold_zombies(ctx) ?: hold_threads(ctx);
}
