// SPDX-License-Identifier: MIT
/* POSIX timers, and real-time signals that wait to be delivered. */
#include "account/holders/mm/slab_scan.h"
#include "account/holders/objects/pile.h"

static void measure_timer(struct footprint *footprint, uint64_t timer)
{
	struct reader *reader = footprint->ctx->reader;

	footprint_add(footprint, timer);
	/* From 6.13 the signal is part of the timer. */
	if (field_bytes(reader, "k_itimer.sigq") == sizeof(uint64_t))
		footprint_add_field(footprint, timer, "k_itimer.sigq");
}

static void measure_signal(struct footprint *footprint, uint64_t signal)
{
	if (!(read_field(footprint->ctx->reader, signal, "sigqueue.flags") & SIGQUEUE_PREALLOC))
		footprint_add(footprint, signal);
}

static int hold_timers(struct holder_context *ctx, const struct thread_group *group,
		       uint64_t signals)
{
	AUTO(addresses_free) struct addresses sample = { .sample_max = 1 };
	AUTO(pile_destroy) struct pile pile = PILE(ctx, .kind = KIND_TIMERS);
	struct reader *reader = ctx->reader;
	int err = collect_list(reader, field_address(reader, signals, "signal_struct.posix_timers"),
			       "k_itimer.list", &sample);

	pile.count = (int64_t)sample.added;
	footprint_add_sample(&pile.footprint, &sample, pile.count, measure_timer);
	return err ?: pile_hold_for(&pile, group->live->pid, "process");
}

static int hold_signals(struct holder_context *ctx, const struct thread_group *group,
			uint64_t signals)
{
	AUTO(addresses_free) struct addresses sample = { .sample_max = PILE_SAMPLE };
	AUTO(pile_destroy) struct pile pile = PILE(ctx, .kind = KIND_SIGNALS);
	struct reader *reader = ctx->reader;
	int err = collect_list(reader,
			       field_address(reader, signals, "signal_struct.shared_pending.list"),
			       "sigqueue.list", &sample);

	for (size_t i = 0; i < group->count && !err; i++)
		err = collect_list(reader,
				   field_address(reader, group->threads[i]->address,
						 "task_struct.pending.list"),
				   "sigqueue.list", &sample);
	pile.count = (int64_t)sample.added;
	footprint_add_sample(&pile.footprint, &sample, pile.count, measure_signal);
	return err ?: pile_hold_for(&pile, group->live->pid, "process");
}

static bool is_large(struct holder_context *ctx, const char *cache, const char *type)
{
	return has_field(ctx->reader, type) &&
	       slab_cache_bytes(ctx, cache, field_bytes(ctx->reader, type)) >= PILE_CACHE_BYTES_MIN;
}

int hold_timers_and_signals(struct holder_context *ctx)
{
	const bool timers = is_large(ctx, "posix_timers_cache", "k_itimer");
	const bool queued = is_large(ctx, "sigqueue", "sigqueue");
	int err = 0;

	ARRAY_FOR_EACH(group, &ctx->census->groups) {
		uint64_t signals;

		if (!group->listed || (!timers && !queued))
			continue;
		signals = read_field(ctx->reader, group->live->address, "task_struct.signal");
		if (!err && timers)
			err = hold_timers(ctx, group, signals);
		if (!err && queued)
			err = hold_signals(ctx, group, signals);
	}
	return err;
}
