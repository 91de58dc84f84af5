// SPDX-License-Identifier: MIT
/* A history for people: the course of each total, some of the snapshots, and what grows. */
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "analysis/growth.h"
#include "output/format/change_text.h"
#include "output/history.h"
#include "output/format/paragraph.h"
#include "output/format/text_grid.h"

#define LISTED_SNAPSHOTS 6
#define LISTED_EVENTS 4 /* of each sort, the latest: reboots, and snapshots of an incident */
#define STEADY_ROWS 8
#define UNSTEADY_ROWS 3
#define TREND_CELLS 12

struct printout {
	FILE *out;
	const struct style *style;
	const struct history *history;
	bool all;
	bool cut;
};

static void write_summary(const struct printout *printout)
{
	const struct history *history = printout->history;
	const size_t count = history->moments.count;
	const struct moment *first = history->moments.items, *last = first + count - 1;
	struct paragraph text = { .out = printout->out, .style = printout->style, .indent = 2 };
	const char *host = history->last->host ?: "?";
	size_t reboots = 0;

	ARRAY_FOR_EACH(moment, &history->moments)
		reboots += moment->rebooted;
	if (count == 1)
		paragraph_words(&text, "1 snapshot of %s, from %s UTC.", host,
				change_time(first->time_ns).text);
	else
		paragraph_words(&text, "%zu snapshots of %s, from %s to %s UTC (%s).", count, host,
				change_time(first->time_ns).text, change_time(last->time_ns).text,
				change_span(last->time_ns - first->time_ns).text);
	if (reboots)
		paragraph_words(&text, "%zu reboot%s; growth is measured within each boot.",
				reboots, reboots == 1 ? "" : "s");
	if (history_mixes_sources(history))
		paragraph_words(&text, HISTORY_MIXES_SOURCES);
	paragraph_end(&text);
}

static void add_course(struct text_grid *grid, const char *name, const int64_t *sizes, size_t count)
{
	const struct style *style = grid->style;
	int64_t low = INT64_MAX, high = UNKNOWN;

	for (size_t i = 0; i < count; i++) {
		low = sizes[i] == UNKNOWN ? low : MIN(low, sizes[i]);
		high = MAX(high, sizes[i]);
	}
	text_grid_cell(grid,
		       change_size(style, value_subtract(sizes[count - 1], sizes[0]), false).text);
	text_grid_cell(grid, style_short_size(style, sizes[count - 1]).text);
	text_grid_cell(grid, style_short_size(style, MIN(low, high)).text);
	text_grid_cell(grid, style_short_size(style, high).text);
	text_grid_cell(grid, name);
	text_grid_cell(grid, change_sparkline(style, sizes, count, SPARKLINE_MAX_CELLS).text);
}

static int write_courses(const struct printout *printout)
{
	const struct moment *moments = printout->history->moments.items;
	const size_t count = printout->history->moments.count;
	AUTO(memory_free) int64_t *sizes = calloc(count, sizeof(*sizes));
	struct text_grid grid;

	if (!sizes)
		return -ENOMEM;
	grid = text_grid_begin(printout->out, printout->style);
	text_grid_figures(&grid, "change");
	text_grid_figures(&grid, "last");
	text_grid_figures(&grid, "low");
	text_grid_figures(&grid, "high");
	text_grid_words(&grid, "total");
	text_grid_words(&grid, "trend");
	for (enum total total = 0; total < TOTAL_COUNT; total++) {
		for (size_t i = 0; i < count; i++)
			sizes[i] = moments[i].totals[total];
		add_course(&grid, total_names[total], sizes, count);
	}
	return text_grid_end(&grid);
}

static bool is_incident(const struct moment *moment)
{
	return moment->trigger &&
	       (strcmp(moment->trigger, "pressure") == 0 || strcmp(moment->trigger, "oom") == 0 ||
		strcmp(moment->trigger, "limit") == 0);
}

static void choose_listed(const struct printout *printout, bool *listed)
{
	const struct moment *moments = printout->history->moments.items;
	const size_t count = printout->history->moments.count;
	const size_t steps =
		printout->all || count <= 2 * (size_t)LISTED_SNAPSHOTS ? count : LISTED_SNAPSHOTS;
	size_t reboots = 0, incidents = 0;

	for (size_t step = 0; step < steps; step++)
		listed[history_spread(step, steps, count)] = true;
	for (size_t i = count; i--;) {
		/* The snapshot before a reboot is the last that is known of that boot. */
		if (moments[i].rebooted && reboots++ < LISTED_EVENTS)
			listed[i] = listed[i - 1] = true;
		if (is_incident(&moments[i]) && incidents++ < LISTED_EVENTS)
			listed[i] = true;
	}
}

static int write_snapshots(struct printout *printout)
{
	const size_t count = printout->history->moments.count;
	AUTO(memory_free) bool *listed = calloc(count, sizeof(*listed));
	AUTO(names_free) struct names names = { 0 };
	struct text_grid grid;

	if (!listed)
		return -ENOMEM;
	choose_listed(printout, listed);
	grid = text_grid_begin(printout->out, printout->style);
	text_grid_figures(&grid, "n");
	text_grid_words(&grid, "time");
	for (enum total total = 0; total < TOTAL_UNACCOUNTED; total++)
		text_grid_figures(&grid, total_names[total]);
	text_grid_figures(&grid, "available");
	text_grid_words(&grid, "trigger");
	for (size_t i = 0; i < count; i++) {
		const struct moment *moment = &printout->history->moments.items[i];

		if (!listed[i])
			continue;
		text_grid_cell(&grid, style_count(moment->number).text);
		text_grid_cell(&grid, change_time(moment->time_ns).text);
		for (enum total total = 0; total < TOTAL_UNACCOUNTED; total++)
			text_grid_cell(
				&grid,
				style_short_size(printout->style, moment->totals[total]).text);
		text_grid_cell(&grid, style_short_size(printout->style, moment->available).text);
		text_grid_name(&grid, names_format(&names, "%s%s", moment->trigger ?: "-",
						   moment->rebooted ? ", rebooted" : ""));
	}
	printout->cut |= grid.rows < count;
	return text_grid_end(&grid) ?: names.exhausted ? -ENOMEM : 0;
}

/* An overview names the cgroup that grew, and not each of its ancestors as well. */
static bool is_explained(const struct printout *printout, const struct trend *outer)
{
	return !printout->all && !printout->history->query.top &&
	       history_explains(printout->history, outer);
}

static void add_trend(const struct printout *printout, struct text_grid *grid, struct names *names,
		      const struct trend *trend)
{
	const struct style *style = printout->style;
	const size_t samples = printout->history->sampled.count;

	text_grid_cell(grid, change_size(style, trend->growth, trend->estimated).text);
	text_grid_cell(grid, change_size(style, trend->per_hour, trend->estimated).text);
	text_grid_cell(grid, style_short_size(style, trend->bytes).text);
	text_grid_cell(grid,
		       names_format(names, "%" PRId64 "-%" PRId64, trend->first, trend->last));
	text_grid_cell(grid, change_sparkline(style, trend->series, samples, TREND_CELLS).text);
	text_grid_name(grid, names_format(names, "%s %s", trend->kind, trend->label));
}

static int write_trends(struct printout *printout, bool steady, const char *heading, size_t limit)
{
	AUTO(names_free) struct names names = { 0 };
	struct text_grid grid = text_grid_begin(printout->out, printout->style);

	text_grid_figures(&grid, "growth");
	text_grid_figures(&grid, "per_hour");
	text_grid_figures(&grid, "size");
	text_grid_figures(&grid, "n");
	text_grid_words(&grid, "trend");
	text_grid_words(&grid, heading);
	ARRAY_FOR_EACH(row, &printout->history->ranking.rows) {
		const struct trend *trend = *row;

		if (trend->steady != steady || is_explained(printout, trend))
			continue;
		if (grid.rows == limit && !printout->all && !printout->history->query.top) {
			printout->cut = true;
			break;
		}
		add_trend(printout, &grid, &names, trend);
	}
	return text_grid_end(&grid) ?: names.exhausted ? -ENOMEM : 0;
}

static void write_method(const struct printout *printout)
{
	const struct history *history = printout->history;
	const struct trend *best =
		history->ranking.rows.count ? history->ranking.rows.items[0] : NULL;
	struct paragraph text = { .out = printout->out, .style = printout->style, .indent = 2 };
	size_t sampled = 0;

	ARRAY_FOR_EACH(moment, &history->moments)
		sampled += moment->sampled;
	(void)fputc('\n', printout->out);
	if (sampled < GROWTH_MIN_SAMPLES)
		paragraph_words(&text, "It takes %d snapshots to tell steady growth from a jump.",
				GROWTH_MIN_SAMPLES);
	else
		paragraph_words(&text,
				"%sSteady: at least half of the growth came evenly over time.",
				best && best->steady ? "" : "Nothing grows steadily. ");
	if (sampled < history->moments.count)
		paragraph_words(&text, "Ranked from %zu of the snapshots, evenly spread.", sampled);
	if (history->moments.count > 1)
		paragraph_words(&text, "memacct diff FILE@N FILE@N compares two.");
	paragraph_end(&text);
	if (printout->cut)
		(void)fputs("(-v lists every snapshot, and all that grew)\n", printout->out);
}

int history_write_text(FILE *out, const struct style *style, const struct history *history,
		       bool all)
{
	const bool judged = history->sampled.count >= GROWTH_MIN_SAMPLES;
	struct printout printout = { out, style, history, all, false };
	int err;

	write_summary(&printout);
	history_write_kills(out, style, history, all);
	err = history_write_sizing(out, style, &history->sizer.result);
	if (!err)
		err = write_courses(&printout) ?: write_snapshots(&printout);
	if (!err)
		err = write_trends(&printout, true, "grows steadily", STEADY_ROWS);
	if (!err)
		err = write_trends(&printout, false, judged ? "grew, but not steadily" : "grew",
				   judged ? UNSTEADY_ROWS : STEADY_ROWS);
	if (!err)
		write_method(&printout);
	return err;
}
