// SPDX-License-Identifier: MIT
/* Chooses which snapshots are read, and how much of each. */
#include "cli/commands/history_read.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/show_snapshot.h"
#include "kernel/dump/envelope.h"
#include "model/cgroup_search.h"
#include "store/store.h"

struct reading {
	const struct options *options;
	struct history *history;
	struct store *store;
	ARRAY(size_t) chosen; /* indexes, in the span of time */
	bool *unreadable;     /* by index, so that each is mentioned once */
};

static void reading_end(struct reading *reading)
{
	store_close(&reading->store);
	ARRAY_FREE(&reading->chosen);
	free(reading->unreadable);
}

static int choose_span(struct reading *reading, size_t last, const struct options *options)
{
	const struct store *store = reading->store;
	const int64_t since_ns = options->since ? store_parse_time(store, options->since) : UNKNOWN;
	const int64_t until_ns =
		options->until ? store_parse_end(store, options->until, since_ns) : INT64_MAX;

	for (size_t i = 0; i <= last; i++) {
		const int64_t time_ns = store_time(store, i);
		size_t *index;

		/* Times are shown to the millisecond. */
		if (time_ns < since_ns || (time_ns != UNKNOWN && time_ns - NS_PER_MS >= until_ns))
			continue;
		index = ARRAY_PUSH(&reading->chosen);
		if (!index)
			return -ENOMEM;
		*index = i;
	}
	reading->unreadable = calloc(last + 1, sizeof(bool));
	return reading->unreadable ? 0 : -ENOMEM;
}

/* Leaves `out` NULL for one that is gone or cannot be read. */
static int load_part(struct reading *reading, size_t index, struct snapshot **out)
{
	int err = reading->unreadable[index] ?
			  0 :
			  store_load_part(reading->store, index,
					  reading->history->query.filter.cgroup, out);

	reading->unreadable[index] |= err == -ESTALE;
	return err == -ESTALE ? 0 : err;
}

static int append(struct reading *reading, size_t index)
{
	const struct store_summary *summary = store_summary(reading->store, index);
	AUTO(snapshot_free) struct snapshot *report = NULL;
	struct store_summary loaded;

	if (!summary) {
		int err = load_part(reading, index, &report);

		if (!report)
			return err;
		loaded = store_summarise(report);
		summary = &loaded;
	}
	return history_append(reading->history, &(struct moment){
							.number = (int64_t)index + 1,
							.time_ns = summary->time_ns,
							.trigger = summary->trigger,
							.source = summary->source,
							.boot_id = summary->boot_id,
							.sheet = summary->sheet,
							.available = summary->system.available,
							.oom_kills = summary->system.oom_kills,
						});
}

/* A folder's reports have no summaries, so only those that will be read anyway are listed. */
static int list_moments(struct reading *reading, const char *source)
{
	const size_t count = reading->chosen.count;
	const size_t most = reading->options->format == FORMAT_HTML ? HISTORY_MAX_GLIMPSES :
								      HISTORY_MAX_SAMPLED;
	const size_t steps = store_summary(reading->store, 0) ? count : MIN(count, most);
	int err = 0;

	if (steps < count)
		log_message("reading %zu of the %zu reports in %s, evenly spread", steps, count,
			    source);
	for (size_t step = 0; step < steps && !err; step++)
		err = append(reading, reading->chosen.items[history_spread(step, steps, count)]);
	if (!err && !reading->history->moments.count)
		return log_error(-ENODATA,
				 count ? "no report in %s can be read" :
					 "%s has no snapshot in that span of time",
				 source);
	return err;
}

/* The counter is read a moment before the events, so a kill can be in either neighbour. */
static bool may_have_kills(const struct history *history, const struct moment *moment,
			   int64_t number)
{
	const struct moment *first = history->moments.items,
			    *last = first + history->moments.count - 1;

	if (moment == first || moment[-1].oom_kills != moment->oom_kills || moment->rebooted)
		return true;
	return number == moment->number &&
	       (moment == last || moment[1].oom_kills != moment->oom_kills);
}

static int note_incidents(struct reading *reading)
{
	struct history *history = reading->history;
	const struct moment *moment = history->moments.items,
			    *last = moment + history->moments.count - 1;

	ARRAY_FOR_EACH(index, &reading->chosen) {
		AUTO(snapshot_free) struct snapshot *snapshot = NULL;
		const int64_t number = (int64_t)*index + 1;
		int err = 0;

		moment += moment < last && moment->number < number;
		if (history->sizes || may_have_kills(history, moment, number))
			err = load_part(reading, *index, &snapshot);
		if (snapshot)
			err = filter_check_unambiguous(&history->query.filter, snapshot) ?:
				      history_note(history, number, snapshot);
		if (err)
			return err;
	}
	return 0;
}

static int load_moment(void *context, size_t index, struct snapshot **out)
{
	const struct reading *reading = context;
	const int64_t number = reading->history->moments.items[index].number;

	return store_load(reading->store, number - 1, out) ?: show_adopt(reading->options, *out);
}

int history_read(struct history *history, const char *source, const struct options *options)
{
	AUTO(reading_end) struct reading reading = { .options = options, .history = history };
	size_t last;
	int err;

	if (envelope_looks_like_dump(source))
		return log_error(
			-EBADMSG,
			"%s looks like a crash dump, which has no history; try --from, or diff",
			source);
	err = store_open(source, options->query.filter.cgroup, &reading.store, &last);
	if (!err)
		err = choose_span(&reading, last, options);
	if (!err)
		err = list_moments(&reading, source);
	if (!err)
		err = note_incidents(&reading);
	if (!err && options->format == FORMAT_CSV && history_mixes_sources(history))
		log_message(HISTORY_MIXES_SOURCES);
	if (!err)
		err = history_rank(history, load_moment, &reading);
	if (!err && options->format == FORMAT_HTML)
		err = history_take_glimpses(history, load_moment, &reading);
	return err;
}
