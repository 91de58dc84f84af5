// SPDX-License-Identifier: MIT
/* Percentiles, and the rule for the suggestion, which docs/limits.md states. */
#include "analysis/sizing.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/cgroup_search.h"

#define MEBIBYTE (INT64_C(1) << 20)
#define MARGIN_ONE_IN 4
#define MARGIN_MIN_BYTES (4 * MEBIBYTE)
#define CUT_OFF_WITHIN_ONE_IN 20
#define ENOUGH_SECONDS 3600
#define ENOUGH_SAMPLES 20

#define SIZING(field, type, help) COLUMN(struct sizing, field, #field, type, help)
#define SPREAD(member, field, help)                                                                \
	COLUMN(struct sizing, member.field, #field, BYTES, help, .section = #member)

static const struct column columns[] = {
	SIZING(cgroup, TEXT, "its path"),
	SIZING(samples, TALLY, "snapshots that have it"),
	SIZING(seconds, REAL, "from the first of them to the last"),
	SPREAD(unreclaimable, median, "what reclaim cannot take, with what is swapped out"),
	SPREAD(unreclaimable, p95, "its 95th percentile"),
	SPREAD(unreclaimable, peak, "its highest, estimated between snapshots"),
	SPREAD(working_set, median, "usage less inactive files"),
	SPREAD(working_set, p95, "its 95th percentile"),
	SPREAD(working_set, peak, "its highest in a snapshot"),
	SIZING(throttled_seconds, REAL, "time in which some task waited for memory"),
	SIZING(high_events, TALLY, "how often it went over memory.high"),
	SIZING(oom_kills, TALLY, "OOM kills in it"),
	SIZING(present_limit, BYTES, "the lower of memory.high and the effective limit"),
	SIZING(too_short, FLAG, "the recording may have missed its busiest time"),
	SIZING(cut_off, FLAG, "a limit held it back, so it may need more"),
	SIZING(cut_off_by, BYTES, "that limit"),
	SIZING(request, BYTES, "the suggested request, or memory.low"),
	SIZING(limit, BYTES, "the suggested limit"),
	SIZING(reasoning, TEXT, "how they follow"),
};

const struct row_type sizing_row = { .name = "sizing", ROW_LAYOUT(struct sizing, columns) };

static void begin(struct sizer *sizer, const char *path, int64_t time_ns, struct names *names)
{
	const struct spread unknown = { UNKNOWN, UNKNOWN, UNKNOWN };

	if (sizer->result.cgroup)
		return;
	sizer->first_ns = time_ns;
	sizer->result = (struct sizing){
		.cgroup = names_add(names, path),
		.unreclaimable = unknown,
		.working_set = unknown,
		.throttled_seconds = NAN,
		.high_events = UNKNOWN,
		.present_limit = UNKNOWN,
		.cut_off_by = UNKNOWN,
		.request = UNKNOWN,
		.limit = UNKNOWN,
	};
}

static int push(struct array *values, int64_t value)
{
	int64_t *slot = value == UNKNOWN ? &value : array_push(values, sizeof(value));

	if (slot)
		*slot = value;
	return slot ? 0 : -ENOMEM;
}

static void note_peak(struct sizing *sizing, int64_t bytes, int64_t limit)
{
	sizing->unreclaimable.peak = MAX(sizing->unreclaimable.peak, bytes);
	sizing->present_limit = limit;
	if (limit == UNKNOWN || bytes < limit - limit / CUT_OFF_WITHIN_ONE_IN)
		return;
	sizing->cut_off = true;
	sizing->cut_off_by = limit;
}

/* Reclaim had taken what it could, so a limit that killed was needed in full. */
static void note_kill(struct sizing *sizing, const struct memory_event *kill, bool by_own_limit)
{
	const int64_t needed = by_own_limit ? kill->limit : kill->anon;

	sizing->oom_kills++;
	sizing->cut_off = true;
	sizing->unreclaimable.peak = MAX(sizing->unreclaimable.peak, needed);
	if (kill->limit_cgroup && kill->limit != UNKNOWN)
		sizing->cut_off_by = kill->limit;
}

/* Nothing says how much of a removed cgroup's peak was cache, so what it last had is taken off. */
static void note_removal(struct sizer *sizer, const struct memory_event *removal)
{
	const int64_t cache = sizer->last.id == removal->cgroup_id && sizer->result.samples ?
				      cgroup_reclaimable(&sizer->last) :
				      0;

	note_peak(&sizer->result, value_subtract(removal->peak, cache), removal->limit);
}

/* A cgroup of the same name, as after a restart, counts from 0 again. */
static void add_counters(struct sizer *sizer, const struct cgroup *row)
{
	static const struct cgroup newborn;
	struct sizing *sizing = &sizer->result;
	const struct cgroup *before = !sizing->samples		? row :
				      sizer->last.id == row->id ? &sizer->last :
								  &newborn;

	if (!isnan(row->stalled_seconds))
		sizing->throttled_seconds = fmax(sizing->throttled_seconds, 0) +
					    fmax(row->stalled_seconds - before->stalled_seconds, 0);
	if (row->high_events != UNKNOWN)
		sizing->high_events = MAX(sizing->high_events, 0) +
				      MAX(value_subtract(row->high_events, before->high_events), 0);
}

static int add_sample(struct sizer *sizer, const struct cgroup *row)
{
	const int64_t swap = MAX(row->swap, 0), own = row->limit;
	const int64_t now = value_add(cgroup_unreclaimable(row), swap);
	const int64_t between = value_add(row->unreclaimable_peak, swap);
	const int64_t max = row->effective_limit != UNKNOWN ? row->effective_limit : own;

	note_peak(&sizer->result, MAX(now, between),
		  row->high != UNKNOWN && (max == UNKNOWN || row->high < max) ? row->high : max);
	add_counters(sizer, row);
	sizer->result.samples++;
	sizer->last = *row;
	return push(&sizer->unreclaimable.any, now) ?:
						      push(&sizer->working_set.any, row->working_set);
}

int sizer_add(struct sizer *sizer, const struct filter *filter, struct names *names)
{
	const struct snapshot *snapshot = filter->snapshot;
	const struct cgroup *row = snapshot_cgroup(snapshot, filter->cgroup);

	ARRAY_FOR_EACH(event, &snapshot->events) {
		const bool kill = event_is(event, EVENT_OOM_KILL);

		if (!event->cgroup || !(kill ? filter_covers_cgroup : filter_is_cgroup)(
					      filter, event->cgroup, &event->named))
			continue;
		begin(sizer, kill ? filter->cgroup : event->cgroup, snapshot->time_ns, names);
		if (kill)
			note_kill(&sizer->result, event,
				  event->limit_cgroup &&
					  filter_covers_cgroup(filter, event->limit_cgroup,
							       &event->named));
		else
			note_removal(sizer, event);
		sizer->last_ns = snapshot->time_ns;
	}
	if (!row)
		return 0;
	begin(sizer, row->path, snapshot->time_ns, names);
	sizer->last_ns = snapshot->time_ns;
	return add_sample(sizer, row);
}

static int compare_values(const void *left, const void *right)
{
	return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void fill_spread(struct spread *spread, int64_t *values, size_t count)
{
	if (!count)
		return;
	qsort(values, count, sizeof(*values), compare_values);
	spread->median = values[count / 2];
	spread->p95 = values[howmany(count * 95, 100) - 1];
	spread->peak = MAX(spread->peak, values[count - 1]);
}

void sizer_finish(struct sizer *sizer, struct names *names)
{
	struct sizing *sizing = &sizer->result;
	int64_t peak, usual;

	if (!sizing->cgroup)
		return;
	fill_spread(&sizing->unreclaimable, sizer->unreclaimable.items, sizer->unreclaimable.count);
	fill_spread(&sizing->working_set, sizer->working_set.items, sizer->working_set.count);
	sizing->seconds = (double)(sizer->last_ns - sizer->first_ns) / NS_PER_S;
	sizing->too_short = sizing->seconds < ENOUGH_SECONDS || sizing->samples < ENOUGH_SAMPLES;
	peak = sizing->unreclaimable.peak;
	if (peak <= 0)
		return;
	usual = sizing->samples ? MAX(sizing->working_set.p95, sizing->unreclaimable.p95) : peak;
	sizing->limit = roundup(peak + MAX(peak / MARGIN_ONE_IN, MARGIN_MIN_BYTES), MEBIBYTE);
	sizing->request = MIN(roundup(MAX(usual, 1), MEBIBYTE), sizing->limit);
	sizing->reasoning = names_format(
		names,
		"The limit is a quarter above the peak of what cannot be reclaimed, %s, and the request covers %s.",
		text_size(peak).text,
		!sizing->samples      ? "that peak, as no snapshot saw the cgroup alive" :
		usual > sizing->limit ? "as much of the working set as fits under it" :
					"the working set in 95% of the snapshots");
}

void sizer_free(struct sizer *sizer)
{
	ARRAY_FREE(&sizer->unreclaimable);
	ARRAY_FREE(&sizer->working_set);
}
