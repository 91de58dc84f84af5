// SPDX-License-Identifier: MIT
/* Drains the ring of rare events: OOM kills, and cgroups that come and go. */
#include <bpf/libbpf.h>
#include <string.h>

#include "base/clock.h"
#include "kernel/proc/host.h"
#include "kernel/trace/tracer_state.h"

/* Where the kernel names a victim only by the id of a thread, its process may have a slot. */
static void identify_victim(struct tracer *tracer, struct trace_event *event)
{
	const struct owner_slot *owners = tracer->tables.owners, *newest = NULL;

	event->pages = -1;
	if (!host_in_initial_namespace(NAMESPACE_PID)) {
		event->pid = 0;
		return;
	}
	pthread_mutex_lock(&tracer->lock);
	for (const struct owner_slot *slot = owners; slot < owners + OWNER_SLOTS; slot++) {
		if (slot_kind(slot) != SLOT_PROCESS || slot->pid != event->pid ||
		    slot->start_boottime_ns > event->boottime_ns)
			continue;
		if (!newest || (COMPARE(slot->start_boottime_ns, newest->start_boottime_ns) ?:
					COMPARE(slot->faults, newest->faults)) > 0)
			newest = slot;
	}
	if (newest) {
		event->cgroup_id = owners[tables_heir(&tracer->tables, newest)].id;
		memcpy(event->name, newest->comm, sizeof(newest->comm) - 1);
	}
	pthread_mutex_unlock(&tracer->lock);
}

static int receive(void *context, void *data, size_t bytes)
{
	struct tracer *tracer = context;
	struct trace_event event = { 0 };

	memcpy(&event, data, MIN(bytes, sizeof(event) - 1));
	if (event.kind == TRACE_EVENT_OOM_KILL && !event.cgroup_id)
		identify_victim(tracer, &event);
	return tracer->visit_event(tracer->event_context, &event,
				   (int64_t)event.boottime_ns + tracer->boot_time_ns);
}

int tracer_open_events(struct tracer *tracer, int ring_fd)
{
	tracer->events = ring_buffer__new(ring_fd, receive, tracer, NULL);
	return tracer->events ? 0 : log_errno(-errno, "cannot map the tracers' events");
}

int tracer_take_events(struct tracer *tracer, event_visitor visit, void *context)
{
	int count;

	if (!tracer->events)
		return 0;
	tracer->visit_event = visit;
	tracer->event_context = context;
	tracer->boot_time_ns = clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_BOOTTIME);
	count = ring_buffer__consume(tracer->events);
	return MIN(count, 0);
}

bool tracer_sees_oom_kills(const struct tracer *tracer)
{
	return programs_use(&tracer->programs, "mark_victim");
}

const uint32_t *tracer_limits_neared(const struct tracer *tracer)
{
	return tracer->kinds & TRACE_PAGES ? &tracer->tables.shared->limits_neared : NULL;
}

const uint32_t *tracer_cgroup_births(const struct tracer *tracer)
{
	return programs_use(&tracer->programs, "cgroup_mkdir") ? tracer->tables.shared->births :
								 NULL;
}
