// SPDX-License-Identifier: MIT
/* The parts of a history's text that are about limits: the OOM kills, and a suggested limit. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "output/format/change_text.h"
#include "output/format/kill_text.h"
#include "output/format/paragraph.h"
#include "output/format/text_grid.h"
#include "output/history.h"

#define LISTED_KILLS 3

void history_write_kills(FILE *out, const struct style *style, const struct history *history,
			 bool all)
{
	AUTO(names_free) struct names names = { 0 };
	const char *cgroup = history->query.filter.cgroup;
	size_t count = 0, seen = 0;
	struct paragraph text;

	ARRAY_FOR_EACH(event, &history->events)
		count += event_is(event, EVENT_OOM_KILL);
	if (!count)
		return;
	(void)fputc('\n', out);
	text = paragraph_begin(
		out, style, COLOUR_ALARM,
		names_format(&names, "%zu OOM kill%s.", count, count == 1 ? "" : "s"));
	paragraph_words(&text, "memacct --from FILE@oom%s%s explains the last%s.",
			cgroup ? " --cgroup " : "", cgroup ?: "",
			count > LISTED_KILLS && !all ? ", and -v lists all" : "");
	paragraph_end(&text);
	ARRAY_FOR_EACH(event, &history->events) {
		if (!event_is(event, EVENT_OOM_KILL) || (count - seen++ > LISTED_KILLS && !all))
			continue;
		text = (struct paragraph){ .out = out, .style = style, .indent = 2 };
		paragraph_words(&text, "%s %s", event->time, kill_text(&names, event));
		paragraph_end(&text);
	}
}

static void add_spread(struct text_grid *grid, const struct spread *spread, const char *name)
{
	text_grid_cell(grid, style_short_size(grid->style, spread->median).text);
	text_grid_cell(grid, style_short_size(grid->style, spread->p95).text);
	text_grid_cell(grid, style_short_size(grid->style, spread->peak).text);
	text_grid_cell(grid, name);
}

static void write_cautions(struct paragraph *text, const struct sizing *sizing)
{
	if (!isnan(sizing->throttled_seconds))
		paragraph_words(
			text, "It was throttled or waited for memory for %s.",
			change_span(llround(fmin(sizing->throttled_seconds, 1e9) * NS_PER_S)).text);
	if (sizing->cut_off_by != UNKNOWN && sizing->cut_off_by == sizing->present_limit)
		paragraph_words(
			text,
			"It was cut off by the present limit of %s, so it may need more: raise that, and record again.",
			style_size(text->style, sizing->present_limit).text);
	else if (sizing->cut_off_by != UNKNOWN)
		paragraph_words(text, "It was cut off by a limit of %s, so it may need more.",
				style_size(text->style, sizing->cut_off_by).text);
	else if (sizing->cut_off)
		paragraph_words(text, "It was cut off by an OOM kill, so it may need more.");
	if (sizing->too_short)
		paragraph_words(text,
				"The recording is too short to be sure (%" PRId64
				" snapshots in %s): let it cover the busiest time.",
				sizing->samples,
				change_span(llround(sizing->seconds * NS_PER_S)).text);
}

int history_write_sizing(FILE *out, const struct style *style, const struct sizing *sizing)
{
	struct paragraph text;
	struct text_grid grid;
	int err;

	if (!sizing->cgroup || !sizing->reasoning)
		return 0;
	grid = text_grid_begin(out, style);
	text_grid_figures(&grid, "median");
	text_grid_figures(&grid, "p95");
	text_grid_figures(&grid, "peak");
	text_grid_words(&grid, "of the cgroup");
	add_spread(&grid, &sizing->unreclaimable, "cannot be reclaimed");
	add_spread(&grid, &sizing->working_set, "working set");
	err = text_grid_end(&grid);
	(void)fputc('\n', out);
	text = paragraph_begin(out, style, COLOUR_BOLD, "Suggested:");
	paragraph_words(&text, "request %s, limit %s. %s", style_size(style, sizing->request).text,
			style_size(style, sizing->limit).text, sizing->reasoning);
	write_cautions(&text, sizing);
	paragraph_end(&text);
	return err;
}
