// SPDX-License-Identifier: MIT
/* The columns of an event. Their names are public: add to them, never rename. */
#include "model/event.h"

#include "base/clock.h"
#include "model/cgroup_search.h"

#define ADDED(field, type, help)                                                                   \
	COLUMN(struct memory_event, field, #field, type, help, .edition = 1)

static const struct column columns[] = {
	COLUMN(struct memory_event, time, "at", TEXT, "when it happened"),
	COLUMN(struct memory_event, kind, "kind", TEXT, "what happened"),
	COLUMN(struct memory_event, cgroup, "cgroup", TEXT, "to which cgroup, or in which"),
	COLUMN(struct memory_event, cgroup_id, "cgroup_id", SERIAL, "its id"),
	COLUMN(struct memory_event, old_path, "old_path", TEXT, "of a renamed cgroup"),
	COLUMN(struct memory_event, pid, "pid", ID, "of the victim"),
	COLUMN(struct memory_event, comm, "comm", TEXT, "its command name"),
	COLUMN(struct memory_event, resident, "resident", BYTES, "its resident size"),
	ADDED(anon, BYTES, "of that, anonymous"),
	ADDED(file, BYTES, "of that, files"),
	ADDED(shmem, BYTES, "of that, tmpfs and shared memory"),
	ADDED(asker_pid, ID, "the process whose allocation failed"),
	ADDED(asker_comm, TEXT, "its command name"),
	ADDED(constraint, TEXT, "what ran out: cgroup, machine, cpuset or policy"),
	ADDED(limit, BYTES, "the limit that was hit, or a removed cgroup's"),
	ADDED(limit_cgroup, TEXT, "the cgroup that has that limit"),
	ADDED(nodes, TEXT, "the NUMA nodes that a cpuset or policy allowed"),
	ADDED(limit_usage, BYTES, "what was charged to limit_cgroup"),
	ADDED(limit_anon, BYTES, "of that, anonymous, tmpfs and locked memory"),
	ADDED(limit_cache, BYTES, "of that, page cache"),
	ADDED(peak, BYTES, "highest usage of a removed cgroup, since the last snapshot"),
	CONTAINER_COLUMNS(struct memory_event, named),
	ADDED(uid, ID, "the victim's real user id"),
	ADDED(user, TEXT, "that user's name"),
	ADDED(with_group, FLAG, "another was chosen, and memory.oom.group took this one along"),
};

static bool event_matches(const void *row, const struct filter *filter)
{
	const struct memory_event *event = row;
	struct filter anywhere = *filter;

	anywhere.cgroup = NULL;
	return filter_covers_cgroup(filter, event->cgroup, &event->named) &&
	       filter_matches_task(&anywhere,
				   &(struct filter_task){ event->pid, event->comm, event->uid,
							  event->user, NULL });
}

const struct row_type event_rows = {
	.name = "events",
	ROW_LAYOUT(struct memory_event, columns),
	.matches = event_matches,
};

struct memory_event *events_add(struct array *events, struct names *names, const char *kind,
				int64_t time_ns)
{
	struct memory_event *event = array_push(events, sizeof(*event));

	if (!event)
		return NULL;
	*event = (struct memory_event){ .time_ns = time_ns,
					.time = names_add(names, clock_text(time_ns).text),
					.kind = kind };
	ARRAY_FOR_EACH(column, &event_rows.columns)
		if (column->type != COLUMN_TEXT && column->type != COLUMN_FLAG)
			*(int64_t *)((char *)event + column->offset) = UNKNOWN;
	return event;
}

struct memory_event *events_add_copy(struct array *events, struct names *names,
				     const struct memory_event *event)
{
	struct memory_event *copy = array_push(events, sizeof(*copy));

	if (!copy)
		return NULL;
	*copy = *event;
	ARRAY_FOR_EACH(column, &event_rows.columns)
		if (column->type == COLUMN_TEXT)
			*(const char **)((char *)copy + column->offset) =
				names_add(names, COLUMN_FIELD(const char *, column, event));
	return copy;
}

const char *node_list_text(struct names *names, uint64_t mask)
{
	char text[256] = "";
	int used = 0;

	while (mask) {
		const int first = __builtin_ctzll(mask);
		int last = first;

		for (mask &= mask - 1; mask && __builtin_ctzll(mask) == last + 1; mask &= mask - 1)
			last++;
		used += snprintf(text + used, sizeof(text) - used, last > first ? ",%d-%d" : ",%d",
				 first, last);
	}
	return used ? names_add(names, text + 1) : NULL;
}
