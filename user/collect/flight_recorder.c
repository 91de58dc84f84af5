// SPDX-License-Identifier: MIT
/* Treats each snapshot as a tick of the cgroups' history, and keeps the events that matter. */
#include "collect/flight_recorder.h"

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_history.h"
#include "kernel/trace/tracer.h"

/* A build server removes thousands of cgroups between two snapshots. */
#define REMOVALS_MAX 100

struct peak {
	uint64_t id;
	int64_t bytes;
};

struct flight_recorder {
	struct tracer *tracer;
	struct cgroup_history *history;
	struct tick tick;
	ARRAY(struct peak) peaks; /* since the start, by id */
};

struct flight_recorder *flight_recorder_new(struct tracer *tracer)
{
	const struct cgroup_history_config config = {
		.whole_machine = true,
		.count_oom_kills = !tracer || !tracer_sees_oom_kills(tracer),
	};
	struct flight_recorder *recorder = calloc(1, sizeof(*recorder));

	if (!recorder || cgroup_history_new(&config, &recorder->history))
		memory_free(&recorder);
	else
		recorder->tracer = tracer;
	return recorder;
}

void flight_recorder_free(struct flight_recorder **recorder)
{
	if (!*recorder)
		return;
	cgroup_history_free(&(*recorder)->history);
	tick_free(&(*recorder)->tick);
	ARRAY_FREE(&(*recorder)->peaks);
	memory_free(recorder);
}

int flight_recorder_take_peaks(struct flight_recorder *recorder, struct traced_cgroups *out)
{
	return tracer_take_tick(recorder->tracer, out, &recorder->tick);
}

static struct cgroup_node *parent_of(const struct snapshot *snapshot, struct cgroup_node *nodes,
				     const char *path)
{
	char above[NAME_MAX_BYTES + 1];
	const char *slash = strrchr(path, '/');
	const struct cgroup *row;

	if (!slash || !path[1])
		return NULL;
	(void)snprintf(above, sizeof(above), "%.*s", (int)MAX(slash - path, 1), path);
	row = bsearch(&(struct cgroup){ .path = above }, snapshot->cgroups.items,
		      snapshot->cgroups.count, sizeof(*row), cgroup_compare_paths);
	return row ? &nodes[row - snapshot->cgroups.items] : NULL;
}

/* The rows are by path, so parents come first. Returns the first node. */
static struct cgroup_node *link_nodes(const struct snapshot *snapshot, struct cgroup_node *nodes)
{
	struct cgroup_node *first = NULL;

	for (size_t i = snapshot->cgroups.count; i--;) {
		const struct cgroup *row = &snapshot->cgroups.items[i];

		if (row->dead)
			continue;
		nodes[i] = (struct cgroup_node){ *row, UNKNOWN, UNKNOWN,
						 parent_of(snapshot, nodes, row->path), first };
		first = &nodes[i];
	}
	return first;
}

static int take_tick(struct flight_recorder *recorder, const struct traced_cgroups *traced,
		     const struct snapshot *snapshot)
{
	AUTO(memory_free)
	struct cgroup_node *nodes = calloc(snapshot->cgroups.count + 1, sizeof(*nodes));
	struct tick *tick = &recorder->tick;
	int err;

	if (!nodes)
		return -ENOMEM;
	tick_begin(tick, snapshot->time_ns);
	tick->trace = snapshot->trace;
	if (!recorder->tracer)
		tick->trace.events.pages = UNKNOWN;
	err = cgroup_history_begin(recorder->history, tick, link_nodes(snapshot, nodes));
	if (!err && recorder->tracer)
		err = tracer_take_events(recorder->tracer, cgroup_history_note, recorder->history);
	return err ?: cgroup_history_end(recorder->history, traced);
}

static int compare_ids(const void *left, const void *right)
{
	const struct tick_cgroup *a = left, *b = right;

	return COMPARE(a->row.id, b->row.id);
}

/* The tick's cgroups must be in that order. */
static const struct cgroup *ticked_row(const struct tick *tick, int64_t id)
{
	const struct tick_cgroup wanted = { .row.id = id };

	return tick->cgroups.count ? bsearch(&wanted, tick->cgroups.items, tick->cgroups.count,
					     sizeof(wanted), compare_ids) :
				     NULL;
}

static int compare_peak_ids(const void *left, const void *right)
{
	return COMPARE(((const struct peak *)left)->id, ((const struct peak *)right)->id);
}

/* As if its cache had been at the peak what it is now, as far as the tracer's bounds allow. */
static int64_t unreclaimable_peak(const struct cgroup *row, const struct traced_cgroups *traced)
{
	const struct traced_cgroup *sampled = traced_cgroups_find(traced, row->id);
	const int64_t now = cgroup_unreclaimable(row);
	const int64_t guess = value_subtract(row->interval_peak, cgroup_reclaimable(row));

	/* The root has no counters of its own to sample. */
	if (!sampled || !row->path[1] || now == UNKNOWN)
		return MAX(now, guess);
	return MAX(MAX(now, sampled->needed_least), MIN(guess, sampled->needed_most));
}

static int settle_peaks(struct flight_recorder *recorder, const struct traced_cgroups *traced,
			struct snapshot *snapshot)
{
	const size_t known = recorder->peaks.count;

	ARRAY_FOR_EACH(row, &snapshot->cgroups) {
		const struct cgroup *ticked = ticked_row(&recorder->tick, row->id);
		const struct peak *before =
			known ? bsearch(&(struct peak){ .id = row->id }, recorder->peaks.items,
					known, sizeof(*before), compare_peak_ids) :
				NULL;

		if (row->dead || !ticked || row->peak == UNKNOWN)
			continue;
		row->interval_peak = ticked->peak;
		row->unreclaimable_peak = unreclaimable_peak(row, traced);
		row->peak = MAX(ticked->peak, before ? before->bytes : 0);
	}
	recorder->peaks.count = 0;
	ARRAY_FOR_EACH(row, &snapshot->cgroups) {
		struct peak *peak = ARRAY_PUSH(&recorder->peaks);

		if (!peak)
			return -ENOMEM;
		*peak = (struct peak){ row->id, row->peak };
	}
	ARRAY_SORT(&recorder->peaks, compare_peak_ids);
	return 0;
}

static int compare_descending(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)right, *(const int64_t *)left);
}

/* Fills in the figures of each removal, and gives the least peak of those that are to be kept. */
static int rank_removals(struct tick *tick, int64_t *least)
{
	AUTO(memory_free) int64_t *peaks = calloc(tick->events.count + 1, sizeof(*peaks));
	size_t count = 0;

	if (!peaks)
		return -ENOMEM;
	ARRAY_FOR_EACH(event, &tick->events) {
		const struct cgroup *row = ticked_row(tick, event->cgroup_id);

		if (!event_is(event, EVENT_REMOVED) || !row)
			continue;
		event->limit = row->limit;
		event->peak = peaks[count++] = row->peak;
	}
	qsort(peaks, count, sizeof(*peaks), compare_descending);
	*least = count > REMOVALS_MAX ? peaks[REMOVALS_MAX] + 1 : UNKNOWN;
	return 0;
}

static int keep_events(struct tick *tick, struct snapshot *snapshot)
{
	size_t left_out = 0;
	int64_t least_peak;

	if (rank_removals(tick, &least_peak))
		return -ENOMEM;
	ARRAY_FOR_EACH(event, &tick->events) {
		const bool removal = event_is(event, EVENT_REMOVED);

		if (removal && event->peak < least_peak)
			left_out++;
		else if ((removal || event_is(event, EVENT_OOM_KILL)) &&
			 !events_add_copy(&snapshot->events.any, &snapshot->names, event))
			return -ENOMEM;
	}
	if (!left_out)
		return 0;
	return snapshot_add_blind_spot(
		snapshot,
		"%zu of the cgroups that were removed since the snapshot before are not among its events: only the %d largest are kept.",
		left_out, REMOVALS_MAX);
}

int flight_recorder_complete(struct flight_recorder *recorder, const struct traced_cgroups *traced,
			     struct snapshot *snapshot)
{
	int err = take_tick(recorder, traced, snapshot);

	ARRAY_SORT(&recorder->tick.cgroups, compare_ids);
	if (!err)
		err = settle_peaks(recorder, traced, snapshot) ?:
			      keep_events(&recorder->tick, snapshot);
	return err ? log_errno(err, "cannot record what happened since the last snapshot") : 0;
}
