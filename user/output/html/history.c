// SPDX-License-Identifier: MIT
/* The page of a recording. */
#include "base/calendar.h"
#include "base/cleanup.h"
#include "output/format/kill_text.h"
#include "output/html/html.h"
#include "output/html/labels.h"
#include "output/html/moments.h"
#include "output/html/page.h"
#include "output/html/table.h"
#include "output/html/timeline.h"

#define SPARK_HEIGHT INT64_C(100)
#define MAX_SNAPSHOT_ROWS 2000

/* From its own least to its own most. The line breaks where a snapshot lacks the row. */
static void draw_trend(FILE *out, const void *row, const void *context)
{
	const size_t count = ((const struct history *)context)->sampled.count;
	const int64_t *series = ((const struct trend *)row)->series;
	double least = INFINITY, most = -INFINITY;

	for (size_t i = 0; i < count; i++) {
		if (series[i] == UNKNOWN)
			continue;
		least = fmin(least, (double)series[i]);
		most = fmax(most, (double)series[i]);
	}
	html_print(out, "<svg class=spark viewBox='0 0 %ld %ld' preserveAspectRatio=none><path d='",
		   (int64_t)count - 1, SPARK_HEIGHT);
	for (size_t i = 0; i < count; i++) {
		const bool joined = i && series[i - 1] != UNKNOWN;

		if (series[i] != UNKNOWN)
			html_print(out, "%s%ld %ld%s", joined ? "L" : "M", (int64_t)i,
				   lround((double)SPARK_HEIGHT * (most - (double)series[i]) /
					  fmax(most - least, 1)),
				   joined ? "" : "h0");
	}
	html_print(out, "'/></svg>");
}

static void write_headline(FILE *out, const struct history *history)
{
	const struct trend *culprit = history_culprit(history);
	const struct memory_event *kill = NULL;
	AUTO(names_free) struct names names = { 0 };
	int64_t kills = 0, kill_ns = 0;

	ARRAY_FOR_EACH(event, &history->events) {
		kills += event_is(event, EVENT_OOM_KILL);
		kill = kill_to_tell(kill, event);
	}
	html_print(out, "<p id=verdict class='note %s'>", kill ? "alarm" : "");
	if (culprit)
		html_print(out, "<strong>%s%s grew %sby %s%s</strong> between %s and %s.",
			   strcmp(culprit->kind, "cgroup") == 0 ? "Cgroup " : "", culprit->label,
			   culprit->steady ? "steadily " : "", culprit->estimated ? "~" : "",
			   html_size(culprit->growth).text,
			   html_time(history_moment(history, culprit->first)->time_ns).text,
			   html_time(history_moment(history, culprit->last)->time_ns).text);
	else
		html_print(out, "<strong>Nothing but page cache grew by 1 MiB or more.</strong>");
	if (kill && calendar_parse_exact(kill->time, &kill_ns))
		html_print(out, " %s at %s of %s.",
			   kills > 1 ?
				   names_format(&names, "The last of %ld OOM kills was", kills) :
				   "There was an OOM kill",
			   html_time(kill_ns).text, kill_text(&names, kill));
	html_print(out, "</p>\n");
}

static void write_figures(FILE *out, const struct history *history)
{
	const struct moment *first = history->moments.items;
	const struct moment *last = first + history->moments.count - 1;

	html_print(
		out,
		"<p class='hint caption'>In the last snapshot, and the change since the first</p>"
		"<dl class=figures>");
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		html_write_figure(
			out, total_names[total], html_size(last->totals[total]).text,
			html_change(value_subtract(last->totals[total], first->totals[total]))
				.text);
	html_print(out, "</dl>\n");
}

static const char *describe_trend(struct names *names, const void *trend, const void *unused)
{
	(void)names, (void)unused;
	return ((const struct trend *)trend)->label;
}

static int write_tables(FILE *out, const struct history *history)
{
	AUTO(selection_free)
	struct selection newest = { .type = &moment_rows, .matched = history->moments.count };
	AUTO(selection_free) struct selection events = { 0 };
	const struct html_table tables[] = {
		{ .selection = &events,
		  .heading = "Events",
		  .hint = "memacct --from FILE@oom explains the last OOM kill.",
		  .columns = HTML_EVENT_COLUMNS,
		  .label = { "in", html_event_place, 2 } },
		{ .selection = &history->ranking,
		  .heading = "What grows",
		  .hint = "Steady growth first. Steadiness is 1 for a straight line, and near 0 for a jump.",
		  .columns = "growth per_hour bytes kind steadiness first last gone",
		  .label = { "name", describe_trend, 0 },
		  .bar = "growth",
		  .draw = draw_trend,
		  .drawing = "course",
		  .context = history },
		{ .selection = &newest,
		  .heading = "Snapshots",
		  .hint = "Newest first. memacct --from FILE@NUMBER shows one in full.",
		  .columns =
			  "number time trigger process kernel cache free unaccounted available rebooted" },
	};

	for (size_t i = history->moments.count; i-- && newest.rows.count < MAX_SNAPSHOT_ROWS;) {
		const void **row = ARRAY_PUSH(&newest.rows);

		if (!row)
			return -ENOMEM;
		*row = &history->moments.items[i];
	}
	if (selection_fill(&events, &event_rows, &history->events.any, &(struct filter){ 0 }))
		return -ENOMEM;
	html_write_tables(out, tables + !events.rows.count, ARRAY_SIZE(tables) - !events.rows.count,
			  history->query.sort);
	return 0;
}

int html_write_history(FILE *out, const struct history *history)
{
	const struct sizing *sizing = &history->sizer.result;
	const size_t count = history->moments.count;
	int err;

	html_begin_page(out, "history", history->last->host);
	html_print(out, "%ld snapshot%s, from %s to %s", (int64_t)count, count == 1 ? "" : "s",
		   html_time(history->moments.items[0].time_ns).text,
		   html_time(history->moments.items[count - 1].time_ns).text);
	html_end_header(out);
	write_headline(out, history);
	if (history_mixes_sources(history))
		html_print(out, "<p class='note warning'>%s</p>\n", HISTORY_MIXES_SOURCES);
	if (sizing->reasoning)
		html_print(
			out,
			"<p class=note><strong>Suggested: request %s, limit %s.</strong> %s%s%s</p>\n",
			html_size(sizing->request).text, html_size(sizing->limit).text,
			sizing->reasoning,
			sizing->cut_off ? " A limit cut it off, so it may need more." : "",
			sizing->too_short ? " The recording is too short to be sure." : "");
	write_figures(out, history);
	html_write_timeline(out, history);
	html_write_moments(out, history);
	err = write_tables(out, history);
	html_end_page(out);
	return err;
}
