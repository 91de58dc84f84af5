// SPDX-License-Identifier: MIT
/* A tracer's lifetime, the thread that reclaims its slots, and its side of a sweep. */
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/thread.h"
#include "kernel/trace/tracer_state.h"

/* The table holds out for a period at 100,000 new processes a second. */
#define RECLAIM_PERIOD_NS (NS_PER_S / 5)
#define RECLAIM_AFTER_CLAIMS 2048

/* A thread, so that the table stays usable however rarely the tracer is read. */
static void *reclaim_periodically(void *argument)
{
	struct tracer *tracer = argument;
	const struct trace_shared *shared = tracer->tables.shared;
	uint64_t demand_at_last_round = 0, demand_at_last_tick = 0;

	pthread_mutex_lock(&tracer->lock);
	while (!tracer->stopping) {
		uint64_t demand = shared->claimed_slots + shared->lost_owner;
		struct timespec deadline;

		tracer->tables.await_tick = tracer->kinds & TRACE_EVENTS && !tracer->just_ticked;
		if (demand - (tracer->just_ticked ? demand_at_last_tick : demand_at_last_round) >=
		    RECLAIM_AFTER_CLAIMS) {
			tables_reclaim(&tracer->tables);
			demand_at_last_round = demand;
			if (tracer->just_ticked)
				demand_at_last_tick = demand;
		}
		tracer->just_ticked = false;
		deadline = clock_timespec(clock_now_ns(CLOCK_MONOTONIC) + RECLAIM_PERIOD_NS);
		pthread_cond_clockwait(&tracer->wake, &tracer->lock, CLOCK_MONOTONIC, &deadline);
	}
	pthread_mutex_unlock(&tracer->lock);
	return NULL;
}

static int start_reclaimer(struct tracer *tracer)
{
	int err = thread_start(&tracer->reclaimer, reclaim_periodically, tracer);

	if (err)
		return log_errno(err, "cannot start the tracers' thread");
	tracer->reclaiming = true;
	return 0;
}

static void begin_sweep(void *context)
{
	tables_begin_sweep(&((struct tracer *)context)->tables);
}

static const uint32_t *section_records(void *context, uint64_t section)
{
	return tables_section(&((struct tracer *)context)->tables, section);
}

static bool drop_record(void *context, uint64_t pfn, uint32_t record)
{
	return tables_drop_record(&((struct tracer *)context)->tables, pfn, record);
}

static bool describe_record(void *context, uint32_t record, struct page_owner *out)
{
	struct tracer *tracer = context;
	const struct owner_slot *owners = tracer->tables.owners;
	const struct owner_slot *slot = &owners[record & RECORD_OWNER_MASK];
	enum slot_kind kind;

	pthread_mutex_lock(&tracer->lock);
	kind = slot_kind(slot);
	if (kind == SLOT_KERNEL) {
		*out = (struct page_owner){ .kind = OWNER_KERNEL, .comm = "kernel" };
	} else if (kind == SLOT_CGROUP) {
		*out = (struct page_owner){ .kind = OWNER_CGROUP, .cgroup_id = slot->id };
	} else if (kind == SLOT_PROCESS) {
		*out = (struct page_owner){
			.kind = OWNER_PROCESS,
			.pid = slot->pid,
			.start_time = tracer_start_time(tracer, slot),
			.cgroup_id = owners[tables_heir(&tracer->tables, slot)].id,
		};
		memcpy(out->comm, slot->comm, sizeof(out->comm) - 1);
	}
	pthread_mutex_unlock(&tracer->lock);
	return kind != SLOT_UNUSED;
}

static void end_sweep(void *context, uint64_t repaired)
{
	__atomic_fetch_add(&((struct tracer *)context)->repaired, repaired, __ATOMIC_RELAXED);
}

static uint32_t site_of(void *context, uint64_t pfn)
{
	return tables_page_site(&((struct tracer *)context)->tables, pfn);
}

static const uint64_t *stack_of(void *context, uint32_t site, size_t *depth)
{
	const struct site_slot *slot = &((struct tracer *)context)->tables.sites[site];

	*depth = __atomic_load_n(&slot->depth, __ATOMIC_ACQUIRE);
	return (const uint64_t *)slot->frames;
}

int tracer_start(const struct geometry *geometry, const struct btf *vmlinux, unsigned int kinds,
		 struct tracer **out)
{
	AUTO(tracer_stop) struct tracer *tracer = calloc(1, sizeof(*tracer));
	int err;

	if (!tracer)
		return log_errno(-ENOMEM, "cannot start tracing");
	pthread_mutex_init(&tracer->lock, NULL);
	pthread_cond_init(&tracer->wake, NULL);
	tracer->kinds = kinds;
	tracer->tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK);

	err = tracer_load(tracer, geometry, vmlinux);
	if (!err)
		err = start_reclaimer(tracer);
	if (err)
		return err;
	tracer->started_ns = clock_now_ns(CLOCK_MONOTONIC);
	tracer->page_owners = (struct page_owners){
		.context = tracer,
		.slab_bit = tracer->kinds & TRACE_SLAB ? RECORD_SLAB : 0,
		.begin = begin_sweep,
		.section = section_records,
		.drop = drop_record,
		.describe = describe_record,
		.end = end_sweep,
	};
	tracer->page_sites = (struct page_sites){ tracer, site_of, stack_of };
	*out = MOVE(tracer);
	return 0;
}

void tracer_stop(struct tracer **variable)
{
	struct tracer *tracer = *variable;

	if (!tracer)
		return;
	if (tracer->reclaiming) {
		pthread_mutex_lock(&tracer->lock);
		tracer->stopping = true;
		pthread_cond_signal(&tracer->wake);
		pthread_mutex_unlock(&tracer->lock);
		pthread_join(tracer->reclaimer, NULL);
	}
	tracer_unload(tracer);
	pthread_cond_destroy(&tracer->wake);
	pthread_mutex_destroy(&tracer->lock);
	memory_free(variable);
}

const struct page_owners *tracer_page_owners(struct tracer *tracer)
{
	return tracer->kinds & TRACE_PAGES ? &tracer->page_owners : NULL;
}

const struct page_sites *tracer_page_sites(struct tracer *tracer)
{
	return tracer->kinds & TRACE_SITES ? &tracer->page_sites : NULL;
}

int tracer_read_summary(struct tracer *tracer, struct trace_summary *out)
{
	out->seconds = (double)(clock_now_ns(CLOCK_MONOTONIC) - tracer->started_ns) / NS_PER_S;
	out->repaired = (int64_t)__atomic_load_n(&tracer->repaired, __ATOMIC_RELAXED);
	return tracer_read_counters(tracer, out);
}
