// SPDX-License-Identifier: MIT
/* Follows rows through a sample of the snapshots, and ranks those that grew. */
#include "analysis/history.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/hash.h"
#include "analysis/diff_table.h"
#include "analysis/growth.h"
#include "model/cgroup_search.h"

#define MIN_GROWTH_BYTES (INT64_C(1) << 20)
#define SECONDS_PER_HOUR 3600

#define TOTAL_COLUMN(member, name)                                                                 \
	COLUMN(struct moment, member, name, BYTES, "as in the report", .section = "totals")

static const struct column moment_columns[] = {
	COLUMN(struct moment, number, "number", ID, "as in FILE@N"),
	COLUMN(struct moment, time, "time", TEXT, "when it was taken"),
	COLUMN(struct moment, trigger, "trigger", TEXT, "why it was taken"),
	COLUMN(struct moment, boot_id, "boot_id", TEXT, "changes with every boot"),
	COLUMN(struct moment, rebooted, "rebooted", FLAG, "since the snapshot before"),
	COLUMN(struct moment, sampled, "sampled", FLAG, "the ranking has read it"),
	COLUMN(struct moment, available, "available", BYTES, "usable without swapping"),
	TOTAL_COLUMN(sheet.physical, "physical"),
	TOTAL_COLUMN(totals[TOTAL_PROCESS], "process"),
	TOTAL_COLUMN(totals[TOTAL_KERNEL], "kernel"),
	TOTAL_COLUMN(totals[TOTAL_CACHE], "cache"),
	TOTAL_COLUMN(totals[TOTAL_FREE], "free"),
	TOTAL_COLUMN(totals[TOTAL_UNACCOUNTED], "unaccounted"),
	TOTAL_COLUMN(sheet.over_accounted, "over_accounted"),
	COLUMN(struct moment, source, "source", TEXT, "bpf, proc or dump", .edition = 1),
};

const struct row_type moment_rows = {
	.name = "snapshots",
	ROW_LAYOUT(struct moment, moment_columns),
};

static const struct column trend_columns[] = {
	COLUMN(struct trend, kind, "kind", TEXT, "line, process, cgroup or holding"),
	COLUMN(struct trend, name, "name", TEXT, "what a person would call it"),
	COLUMN(struct trend, id, "id", TEXT, "of a holding"),
	COLUMN(struct trend, pid, "pid", ID, "of a process"),
	COLUMN(struct trend, first, "first", ID, "the snapshot from which it grew"),
	COLUMN(struct trend, last, "last", ID, "the last sampled snapshot that has it"),
	COLUMN(struct trend, bytes, "bytes", BYTES, "its size in that", .traits = COLUMN_SAMPLED),
	COLUMN(struct trend, growth, "growth", BYTES, "between the two", .traits = COLUMN_SAMPLED),
	COLUMN(struct trend, per_hour, "per_hour", BYTES, "the same, as a rate",
	       .traits = COLUMN_SAMPLED),
	COLUMN(struct trend, steadiness, "steadiness", REAL, "the share that came evenly"),
	COLUMN(struct trend, steady, "steady", FLAG, "at least half did"),
	COLUMN(struct trend, gone, "gone", FLAG, "the last snapshot does not list it"),
	COLUMN(struct trend, estimated, "estimated", FLAG, "known by a count or a sample"),
	COLUMN(struct trend, label, "label", TEXT, "its name, with its container, pod or unit",
	       .edition = 1),
};

const struct row_type trend_rows = {
	.name = "growth",
	ROW_LAYOUT(struct trend, trend_columns),
	.order = { "steady", "growth", "kind", "name" },
};

/*
 * A row that has been seen. Snapshots are read from the newest back, so its last size comes first,
 * and a row that ends too small to have grown needs no series.
 */
struct track {
	UT_hash_handle hh;
	size_t sample;	  /* the oldest so far that has it */
	size_t trend;	  /* 1 + an index into the trends, or 0 */
	bool substituted; /* its last sample lacks the usual figure, so all take the substitute */
	char key[];
};

struct tracker {
	struct history *history;
	struct track *tracks;
	size_t sample; /* that is being read */
};

struct history *history_new(const struct query *query)
{
	struct history *history = calloc(1, sizeof(*history));

	if (!history)
		return NULL;
	history->query = *query;
	history->sizes = query->filter.cgroup && !filter_picks_processes(&query->filter);
	return history;
}

void history_delete(struct history **variable)
{
	struct history *history = *variable;

	if (!history)
		return;
	ARRAY_FREE(&history->moments);
	ARRAY_FREE(&history->trends);
	ARRAY_FREE(&history->events);
	sizer_free(&history->sizer);
	glimpses_free(&history->glimpses);
	selection_free(&history->ranking);
	snapshot_free(&history->last);
	names_free(&history->names);
	memory_free(variable);
}

int history_append(struct history *history, const struct moment *moment)
{
	struct moment *added = ARRAY_PUSH(&history->moments);

	if (!added)
		return -ENOMEM;
	*added = (struct moment){
		.number = moment->number,
		.time_ns = moment->time_ns,
		.time = names_add(&history->names, clock_text(moment->time_ns).text),
		.trigger = names_add(&history->names, moment->trigger),
		.boot_id = names_add(&history->names, moment->boot_id),
		.source = names_add(&history->names, moment->source),
		.rebooted = history->moments.count > 1 &&
			    boots_differ(added[-1].boot_id, moment->boot_id),
		.sheet = moment->sheet,
		.available = moment->available,
		.oom_kills = moment->oom_kills,
	};
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		added->totals[total] = sheet_total(&moment->sheet, total);
	return history->names.exhausted ? -ENOMEM : 0;
}

bool history_mixes_sources(const struct history *history)
{
	ARRAY_FOR_EACH(moment, &history->moments)
		if (moment->source != history->moments.items[0].source)
			return true;
	return false;
}

const struct moment *history_moment(const struct history *history, int64_t number)
{
	const struct moment *moment = history->moments.items + history->moments.count - 1;

	while (moment > history->moments.items && moment[-1].number >= number)
		moment--;
	return moment;
}

int history_note(struct history *history, int64_t number, const struct snapshot *snapshot)
{
	/* A container's name can stand for another path after each restart. */
	const struct filter filter =
		filter_for_snapshot(&history->query.filter, snapshot, &history->names);

	ARRAY_FOR_EACH(event, &snapshot->events) {
		const bool kill = event_is(event, EVENT_OOM_KILL);

		if ((!kill && !history->sizes) || !event_rows.matches(event, &filter))
			continue;
		if (!events_add_copy(&history->events.any, &history->names, event))
			return -ENOMEM;
		history->matched = true;
		if (kill)
			history->moments
				.items[history_moment(history, number) - history->moments.items]
				.kills = true;
	}
	return history->sizes ? sizer_add(&history->sizer, &filter, &history->names) : 0;
}

static struct moment *sampled_moment(const struct history *history, size_t sample)
{
	return &history->moments.items[history->sampled.items[sample]];
}

static bool is_cache(const struct diff_table *compared, const void *row)
{
	const struct holding *holding = row;
	const struct cgroup *cgroup = row;

	switch (compared->table) {
	case TABLE_LINES:
		return line_by_name(((const struct sheet_row *)row)->name) == LINE_CACHE_FILE;
	case TABLE_HOLDINGS:
		return line_by_name(holding->line) == LINE_CACHE_FILE && !holding->deleted;
	case TABLE_CGROUPS:
		return cgroup_cache(cgroup) > cgroup_unreclaimable(cgroup);
	default:
		return false;
	}
}

static int start_trend(struct tracker *tracker, const struct diff_table *compared,
		       const struct snapshot *snapshot, const void *row)
{
	struct history *history = tracker->history;
	struct trend *trend = ARRAY_PUSH(&history->trends);

	if (!trend)
		return -ENOMEM;
	*trend = (struct trend){
		.kind = compared->noun,
		.name = compared->describe(&history->names, snapshot, row),
		.label = diff_table_label(compared, &history->names, snapshot, row),
		.is_cache = is_cache(compared, row),
		.pid = UNKNOWN,
		.gone = tracker->sample + 1 < history->sampled.count,
	};
	if (compared->table == TABLE_PROCESSES)
		trend->pid = ((const struct process *)row)->pid;
	if (compared->table == TABLE_HOLDINGS)
		trend->id = names_add(&history->names, ((const struct holding *)row)->id);
	for (size_t i = 0; i < HISTORY_MAX_SAMPLED; i++)
		trend->series[i] = UNKNOWN;
	return 0;
}

static struct track *add_track(struct tracker *tracker, const char *key)
{
	const size_t length = strlen(key);
	struct track *track = calloc(1, sizeof(*track) + length + 1);

	if (!track)
		return NULL;
	memcpy(track->key, key, length + 1);
	HASH_ADD_KEYPTR(hh, tracker->tracks, track->key, length, track);
	if (!HASH_ADDED(track))
		memory_free(&track);
	return track;
}

static int follow_row(struct tracker *tracker, const struct diff_table *compared,
		      const struct snapshot *snapshot, const void *row)
{
	const struct row_type *type = table_type(compared->table);
	int64_t bytes = compared->followed_bytes(row);
	AUTO(names_free) struct names names = { 0 };
	const char *key =
		names_format(&names, "%s %s", compared->noun, compared->key(&names, row, false));
	struct history *history = tracker->history;
	struct track *track;
	struct trend *trend;
	bool substituted;

	if (names.exhausted)
		return -ENOMEM;
	HASH_FIND_STR(tracker->tracks, key, track);
	substituted = track ? track->substituted : bytes == UNKNOWN && compared->substitute_bytes;
	if (substituted)
		bytes = compared->substitute_bytes(row);
	if (bytes == UNKNOWN)
		return 0;
	if (!track) {
		track = add_track(tracker, key);
		if (!track ||
		    (bytes >= MIN_GROWTH_BYTES && start_trend(tracker, compared, snapshot, row)))
			return -ENOMEM;
		track->trend = bytes >= MIN_GROWTH_BYTES ? history->trends.count : 0;
		track->substituted = substituted;
	}
	track->sample = tracker->sample;
	if (!track->trend)
		return 0;
	trend = &history->trends.items[track->trend - 1];
	trend->series[tracker->sample] = bytes;
	trend->estimated |=
		substituted || column_is_estimate(type, column_named(type, compared->figure), row);
	return 0;
}

/* Keeps memory to one snapshot's rows, however many small ones come and go. */
static void forget_absent(struct tracker *tracker)
{
	struct track *track, *next;

	HASH_ITER(hh, tracker->tracks, track, next) {
		if (track->trend || track->sample == tracker->sample || !tracker->tracks)
			continue;
		HASH_DEL(tracker->tracks, track);
		free(track);
	}
}

static int follow_snapshot(struct tracker *tracker, const struct snapshot *snapshot)
{
	const struct query query = { .filter = tracker->history->query.filter };
	const bool narrowed = filter_is_set(&query.filter);
	AUTO(view_free) struct view *view = NULL;
	int err = view_new(snapshot, &query, &view);

	if (err)
		return err;
	tracker->history->matched |=
		view->tables[TABLE_PROCESSES].matched || view->tables[TABLE_CGROUPS].matched;
	ARRAY_FOR_EACH(compared, &diff_tables) {
		/* Rows that no filter can narrow are the whole machine's. */
		if (!compared->noun || (narrowed && !table_type(compared->table)->matches))
			continue;
		ARRAY_FOR_EACH(row, &view->tables[compared->table].rows)
			if (!err)
				err = follow_row(tracker, compared, snapshot, *row);
	}
	forget_absent(tracker);
	return err;
}

static void tracker_forget(struct tracker *tracker)
{
	HASH_FREE_ALL(tracker->tracks);
}

static int follow_samples(struct history *history, history_loader load, void *context)
{
	AUTO(tracker_forget) struct tracker tracker = { .history = history };
	const char *boot_id = NULL, *source = NULL;

	for (size_t sample = history->sampled.count; sample--;) {
		struct moment *moment = sampled_moment(history, sample);
		AUTO(snapshot_free) struct snapshot *snapshot = NULL;
		int err = load(context, history->sampled.items[sample], &snapshot);

		if (err == -ESTALE && history->last)
			continue;
		if (err)
			return err;
		if (boots_differ(boot_id, moment->boot_id) || source != moment->source)
			tracker_forget(&tracker);
		boot_id = moment->boot_id;
		source = moment->source;
		tracker.sample = sample;
		err = follow_snapshot(&tracker, snapshot);
		if (err)
			return err;
		moment->sampled = true;
		if (!history->last)
			history->last = MOVE(snapshot);
	}
	return history->names.exhausted ? -ENOMEM : 0;
}

/* Fills in the figures, and returns whether it grew. */
static bool measure(const struct history *history, struct trend *trend)
{
	const struct moment *moments[HISTORY_MAX_SAMPLED];
	int64_t sizes[HISTORY_MAX_SAMPLED];
	size_t count = 0, onset;
	double seconds;

	for (size_t i = 0; i < history->sampled.count; i++) {
		if (trend->series[i] == UNKNOWN)
			continue;
		moments[count] = sampled_moment(history, i);
		sizes[count++] = trend->series[i];
	}
	if (!count || sizes[count - 1] - sizes[0] < MIN_GROWTH_BYTES)
		return false;
	onset = growth_onset(sizes, count);
	seconds = (double)(moments[count - 1]->time_ns - moments[onset]->time_ns) / NS_PER_S;
	trend->first = moments[onset]->number;
	trend->last = moments[count - 1]->number;
	trend->bytes = sizes[count - 1];
	trend->growth = trend->bytes - sizes[onset];
	trend->per_hour =
		seconds > 0 ? llround((double)trend->growth * SECONDS_PER_HOUR / seconds) : UNKNOWN;
	trend->steadiness = growth_steadiness(sizes + onset, count - onset);
	trend->steady = trend->steadiness >= GROWTH_STEADY;
	return true;
}

int history_rank(struct history *history, history_loader load, void *context)
{
	const size_t count = history->moments.count;
	size_t kept = 0;
	int err;

	history->sampled.count = MIN(count, HISTORY_MAX_SAMPLED);
	for (size_t i = 0; i < history->sampled.count; i++)
		history->sampled.items[i] = history_spread(i, history->sampled.count, count);
	err = follow_samples(history, load, context);
	if (err)
		return err;
	ARRAY_FOR_EACH(trend, &history->trends)
		if (measure(history, trend))
			history->trends.items[kept++] = *trend;
	history->trends.count = kept;
	sizer_finish(&history->sizer, &history->names);
	err = selection_fill(&history->ranking, &trend_rows, &history->trends.any,
			     &history->query.filter);
	selection_rank(&history->ranking, NULL, history->query.top);
	return err;
}
