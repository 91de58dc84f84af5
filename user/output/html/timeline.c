// SPDX-License-Identifier: MIT
/* Draws the timeline as SVG, so that it needs no script. */
#include "output/html/timeline.h"

#include <string.h>

#include "base/calendar.h"
#include "base/cleanup.h"
#include "output/format/kill_text.h"
#include "output/html/page.h"
#include "output/html/table.h"

/* In the units of the drawing, which is stretched to fit. */
#define WIDTH INT64_C(10000)
#define HEIGHT INT64_C(1000)
#define MAX_POINTS 500
#define GRID_LINES 4
#define TIME_LABELS 4

/* A pause this many times longer than the steps on both of its sides is drawn as a gap. */
#define GAP_FACTOR 5

/* The steadiest is lowest, so that it does not shake those above it. */
static const enum total layers[] = { TOTAL_KERNEL, TOTAL_UNACCOUNTED, TOTAL_PROCESS, TOTAL_CACHE };

struct point {
	const struct moment *moment;
	int64_t x;
	bool after_break;
};

struct timeline {
	FILE *out;
	const struct moment *moments;
	size_t moment_count;
	bool by_time; /* false if the clock was set back: the snapshots are then evenly spaced */
	int64_t top_bytes;
	struct point points[MAX_POINTS + 1];
	size_t count;
};

static int64_t x_of(const struct timeline *chart, size_t index)
{
	const size_t last = chart->moment_count - 1;
	const int64_t start_ns = chart->moments[0].time_ns;

	if (!last)
		return WIDTH / 2;
	if (!chart->by_time)
		return WIDTH * (int64_t)index / (int64_t)last;
	return lround((double)WIDTH * (double)(chart->moments[index].time_ns - start_ns) /
		      (double)(chart->moments[last].time_ns - start_ns));
}

static int64_t step_ns(const struct timeline *chart, size_t index)
{
	if (!index || index >= chart->moment_count)
		return 0;
	return chart->moments[index].time_ns - chart->moments[index - 1].time_ns;
}

static bool is_trigger(const struct moment *moment, const char *trigger)
{
	return moment->trigger && strcmp(moment->trigger, trigger) == 0;
}

/* Reports on a signal or an event come between the regular ones, so look a few steps each way. */
static bool follows_break(const struct timeline *chart, size_t index)
{
	int64_t usual_ns = 0;

	for (size_t distance = 1; distance <= GAP_FACTOR; distance++)
		usual_ns = MAX(usual_ns, MAX(step_ns(chart, index - distance),
					     step_ns(chart, index + distance)));
	return chart->moments[index].rebooted ||
	       (chart->by_time && usual_ns && step_ns(chart, index) / GAP_FACTOR > usual_ns);
}

/* Of the snapshots that fall on one point, the fullest is drawn, so that no peak is lost. */
static void choose_points(struct timeline *chart)
{
	const int64_t slot = WIDTH / MAX_POINTS;
	int64_t peak = 0, step = 1;
	bool broken = false;

	for (size_t i = 0; i < chart->moment_count; i++) {
		const struct moment *moment = &chart->moments[i];
		const int64_t x = x_of(chart, i), used = html_bytes_in_use(&moment->sheet);
		struct point *point = &chart->points[chart->count ? chart->count - 1 : 0];

		broken |= follows_break(chart, i);
		if (!chart->count || point->x / slot != x / slot) {
			chart->points[chart->count++] = (struct point){ moment, x, broken };
			broken = false;
		} else if (used > html_bytes_in_use(&point->moment->sheet)) {
			point->moment = moment;
		}
		peak = MAX(peak, used);
	}
	/* Grid lines at round sizes: a few times a power of two. */
	while (step < peak / GRID_LINES / 8)
		step *= 2;
	chart->top_bytes = (peak / GRID_LINES / step + 1) * step * GRID_LINES;
}

/* Where the lowest `count` layers end. */
static int64_t y_of(const struct timeline *chart, const struct point *point, size_t count)
{
	double bytes = 0;

	for (size_t i = 0; i < count; i++)
		bytes += (double)MAX(point->moment->totals[layers[i]], 0);
	return HEIGHT - lround((double)HEIGHT * bytes / (double)chart->top_bytes);
}

static void write_layer(const struct timeline *chart, size_t first, size_t end, size_t layer)
{
	/* A lone snapshot has no width of its own. */
	const int64_t flare = end - first == 1 ? WIDTH / MAX_POINTS : 0;
	const struct point *points = chart->points;

	html_print(chart->out, "<polygon class=%s points='", total_names[layers[layer]]);
	for (size_t i = first; i < end; i++)
		html_print(chart->out, "%ld,%ld ", points[i].x, y_of(chart, &points[i], layer + 1));
	if (flare)
		html_print(chart->out, "%ld,%ld %ld,%ld ", points[first].x + flare,
			   y_of(chart, &points[first], layer + 1), points[first].x + flare,
			   y_of(chart, &points[first], layer));
	for (size_t i = end; i-- > first;)
		html_print(chart->out, "%ld,%ld ", points[i].x, y_of(chart, &points[i], layer));
	html_print(chart->out, "'/>\n");
}

static void write_areas(const struct timeline *chart)
{
	for (int64_t i = 0; i <= GRID_LINES; i++)
		html_print(chart->out, "<line x2=%ld y1=%ld y2=%ld />\n", WIDTH,
			   HEIGHT * i / GRID_LINES, HEIGHT * i / GRID_LINES);
	for (size_t first = 0, end = 1; first < chart->count; first = end++) {
		while (end < chart->count && !chart->points[end].after_break)
			end++;
		for (size_t layer = 0; layer < ARRAY_SIZE(layers); layer++)
			write_layer(chart, first, end, layer);
	}
}

static const struct marker {
	const char *name;
	const char *words;
} markers[] = { { "pressure", "memory pressure" },
		{ "limit", "near a limit" },
		{ "oom", "OOM kill" },
		{ "reboot", "reboot" } };

static bool happened(const struct marker *marker, const struct moment *moment)
{
	if (strcmp(marker->name, "oom") == 0 && moment->kills)
		return true;
	return strcmp(marker->name, "reboot") == 0 ? moment->rebooted :
						     is_trigger(moment, marker->name);
}

static void write_markers(const struct timeline *chart, const struct marker *marker)
{
	int64_t free_from = 0;

	for (size_t i = 0; i < chart->moment_count; i++) {
		const int64_t x = x_of(chart, i);

		if (!happened(marker, &chart->moments[i]) || x < free_from)
			continue;
		html_print(chart->out, "<line class=%s x1=%ld x2=%ld y2=%ld />\n", marker->name, x,
			   x, HEIGHT);
		free_from = x + WIDTH / MAX_POINTS;
	}
}

/* Each snapshot that can be opened gets the strip that is nearest to it, with its figures. */
static void write_strips(const struct timeline *chart, const struct glimpses *glimpses)
{
	int64_t from = 0;

	ARRAY_FOR_EACH(glimpse, &glimpses->list) {
		const struct moment *moment = &chart->moments[glimpse->moment];
		const bool last = glimpse + 1 == glimpses->list.items + glimpses->list.count;
		const int64_t x = x_of(chart, glimpse->moment);
		const int64_t to = last ? WIDTH : (x + x_of(chart, glimpse[1].moment)) / 2;

		html_print(
			chart->out,
			"<rect class=moment data-at=%ld x=%ld width=%ld height=%ld><title>@%ld · %s",
			x, from, to - from, HEIGHT, moment->number,
			html_time(moment->time_ns).text);
		for (enum total total = 0; total < TOTAL_COUNT; total++)
			html_print(chart->out, " · %s %s", total_names[total],
				   html_size(moment->totals[total]).text);
		html_print(chart->out, "</title></rect>\n");
		from = to;
	}
}

static const char *describe_kills(struct names *names, const struct history *history,
				  const struct moment *moment)
{
	const struct memory_event *last = NULL;
	size_t count = 0;

	ARRAY_FOR_EACH(event, &history->events) {
		int64_t time_ns;

		if (!event_is(event, EVENT_OOM_KILL) ||
		    !calendar_parse_exact(event->time, &time_ns) ||
		    time_ns > moment->time_ns + NS_PER_S ||
		    (moment > history->moments.items && time_ns < moment[-1].time_ns))
			continue;
		last = event;
		count++;
	}
	if (count > 1)
		return names_format(names, "%zu OOM kills, the last of %s", count,
				    kill_text(names, last));
	return last ? names_format(names, "OOM kill of %s", kill_text(names, last)) : "OOM kill";
}

/* Each opens the snapshot before it, which has what was lost. The script pins a flag on the chart.
 */
static void write_incidents(const struct timeline *chart, const struct history *history)
{
	size_t first = chart->moment_count;

	for (size_t count = 0; first && count < HISTORY_MAX_INCIDENTS; first--)
		count += chart->moments[first - 1].kills || chart->moments[first - 1].rebooted;
	html_print(chart->out, "<ol id=incidents>");
	for (size_t i = first; i < chart->moment_count; i++) {
		const struct moment *moment = &chart->moments[i];
		AUTO(names_free) struct names names = { 0 };

		if (moment->kills || moment->rebooted)
			html_print(
				chart->out,
				"<li class=%s><button data-at=%ld data-number=%ld>%s</button> %s%s%s\n",
				moment->kills ? "oom" : "reboot", x_of(chart, i),
				moment[i ? -1 : 0].number, html_time(moment->time_ns).text,
				moment->rebooted ? "Reboot" : "",
				moment->rebooted && moment->kills ? "; " : "",
				moment->kills ? describe_kills(&names, history, moment) : "");
	}
	html_print(chart->out, "</ol>\n");
}

static void write_legend(const struct timeline *chart)
{
	html_print(chart->out, "<p class=legend>");
	for (size_t layer = ARRAY_SIZE(layers); layer--;)
		html_print(chart->out, "<span class=%s>%s</span>", total_names[layers[layer]],
			   total_names[layers[layer]]);
	for (size_t kind = 0; kind < ARRAY_SIZE(markers); kind++) {
		bool seen = false;

		for (size_t i = 0; i < chart->moment_count && !seen; i++)
			seen = happened(&markers[kind], &chart->moments[i]);
		if (seen)
			html_print(chart->out, "<span class=%s>%s</span>", markers[kind].name,
				   markers[kind].words);
	}
	html_print(chart->out, "</p>\n");
}

static void write_times(const struct timeline *chart)
{
	const struct moment *first = chart->moments, *last = first + chart->moment_count - 1;
	const int64_t steps = chart->by_time ? TIME_LABELS - 1 : 1;

	html_print(chart->out, "<p class=times>");
	for (int64_t i = 0; i < steps; i++)
		html_print(chart->out, "<span>%s</span>",
			   html_time(first->time_ns + (last->time_ns - first->time_ns) / steps * i)
				   .text);
	html_print(chart->out, "<span>%s</span></p>", html_time(last->time_ns).text);
}

void html_write_timeline(FILE *out, const struct history *history)
{
	struct timeline chart = {
		.out = out,
		.moments = history->moments.items,
		.moment_count = history->moments.count,
	};
	bool set_back = false;

	for (size_t i = 1; i < chart.moment_count; i++)
		set_back |= step_ns(&chart, i) <= 0;
	chart.by_time = chart.moment_count > 1 && !set_back;
	choose_points(&chart);

	html_begin_section(
		out, "timeline", "Timeline",
		set_back ?
			"Memory in use. The clock was set back, so the snapshots are evenly spaced." :
			"Memory in use. Click a moment to open it, and a second one to compare them; or use the arrow keys and Enter.");
	write_legend(&chart);
	html_print(out, "<div class=chart><p id=flags></p><p class=sizes>");
	for (int64_t i = 0; i <= GRID_LINES; i++)
		html_print(out, "<span>%s</span>",
			   html_size(chart.top_bytes / GRID_LINES * i).text);
	html_print(
		out,
		"</p>\n<svg viewBox='0 0 %ld %ld' preserveAspectRatio=none role=application tabindex=0 "
		"aria-label='Memory in use over time'>\n",
		WIDTH, HEIGHT);
	write_areas(&chart);
	for (size_t kind = 0; kind < ARRAY_SIZE(markers); kind++)
		write_markers(&chart, &markers[kind]);
	write_strips(&chart, &history->glimpses);
	html_print(out, "</svg>");
	write_times(&chart);
	html_print(out, "</div><p id=pointed aria-live=polite></p>\n");
	write_incidents(&chart, history);
	html_print(out, "<div id=opened aria-live=polite></div>");
	html_end_section(out);
}
