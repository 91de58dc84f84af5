// SPDX-License-Identifier: MIT
/* The pages of text that take the place of the rows: the help and the notes. */
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "model/trim.h"
#include "output/format/paragraph.h"
#include "output/report/text_sections.h"
#include "tui/draw.h"
#include "tui/keys.h"
#include "tui/screen_text.h"

static void write_help(FILE *out, const struct browser *browser)
{
	const struct pane *pane = &browser->panes[browser->current];
	const char *names[PANE_MAX_COLUMNS];
	const size_t count = pane_columns(pane, browser_is_traced(browser), names);

	(void)fputs("Keys\n", out);
	keys_write_help(out, browser->frame.count);
	(void)fputs("\nColumns (~ is an estimate, ? is unknown, - is none)\n", out);
	for (size_t i = 0; i < count; i++) {
		const struct column *column = column_find(pane->listing.type, names[i]);

		if (column)
			(void)fprintf(out, "  %-14s %s\n", names[i], column->help);
		else if (strcmp(names[i], TREND) == 0)
			(void)fprintf(out, "  %-14s %s, from its lowest to its highest of late\n",
				      names[i], pane_tracked(pane)->name);
		else
			(void)fprintf(out, "  %-14s of %s since the census before\n", names[i],
				      pane_tracked(pane)->name);
	}
}

PRINTF_LIKE(4)
static void write_note(FILE *out, const struct style *style, const char *label, const char *format,
		       ...)
{
	struct paragraph text = paragraph_begin(out, style, COLOUR_NONE, label);
	char words[NAME_MAX_BYTES];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(words, sizeof(words), format, args);
	va_end(args);
	paragraph_words(&text, "%s", words);
	paragraph_end(&text);
}

static void write_notes(FILE *out, const struct style *style, const struct browser *browser)
{
	const struct snapshot *census = browser->frame.census;
	const struct tick *tick = browser->frame.tick;

	for (size_t i = 0; i < MIN(browser->oom_kill_count, KEPT_OOM_KILLS); i++)
		write_note(out, style, "OOM kill:", "%s %s",
			   draw_clock(browser->oom_kills[i].time_ns, true).text,
			   browser->oom_kills[i].text);
	if (browser->oom_kill_count > KEPT_OOM_KILLS)
		(void)fprintf(out, "(%zu earlier OOM kills are not listed)\n",
			      browser->oom_kill_count - KEPT_OOM_KILLS);
	if (tick && tick->unread)
		write_note(out, style, "Loss:", "%" PRId64 " cgroups could not be read.",
			   tick->unread);
	if (tick && tick->traced && tick->trace.lost > 0)
		write_note(out, style, "Loss:", "%" PRId64 " events could not be traced.",
			   tick->trace.lost);
	if (!census)
		return;
	if (census->trimmed)
		write_note(
			out, style, "Not stored:",
			"Mappings, and the holders of all but the %d largest holdings; record -v keeps them.",
			TRIM_ROWS);
	ARRAY_FOR_EACH(finding, &census->findings)
		write_note(out, style, "Finding:", "%s", finding->text);
	text_write_blind_spots(out, style, census, true);
	(void)fputc('\n', out);
	text_write_sheet(out, style, census);
}

int draw_overlay(struct browser *browser, int top, int room)
{
	struct style plain = browser->style;
	AUTO(memory_free) char *text = NULL;
	size_t bytes, lines = 0;
	FILE *out = open_memstream(&text, &bytes);
	char *rest;

	if (!out)
		return -ENOMEM;
	plain.colour = false;
	plain.width = COLS;
	if (browser->overlay == OVERLAY_KEYS)
		write_help(out, browser);
	else
		write_notes(out, &plain, browser);
	if (fclose(out))
		return -ENOMEM;

	for (size_t i = 0; i < bytes; i++)
		lines += text[i] == '\n';
	browser->page_rows = room;
	browser->overlay_first = MIN(browser->overlay_first, lines - MIN(lines, (size_t)room));
	rest = text;
	for (size_t i = 0; i < MIN(lines, browser->overlay_first + room); i++) {
		const char *line = strsep(&rest, "\n");
		struct screen_line at =
			screen_at(&browser->style, top + (int)(i - browser->overlay_first));

		if (i >= browser->overlay_first)
			screen_text(&at, A_NORMAL, line);
	}
	return 0;
}
