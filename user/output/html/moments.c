// SPDX-License-Identifier: MIT
/* Each name is written once, and each glimpse refers to it by its place. */
#include "output/html/moments.h"

#include "analysis/diff_table.h"
#include "output/html/page.h"

/* The rows are THING:BYTES, with a ~ for an estimate. An unknown floor is left out. */
static void write_glimpse(FILE *out, const struct history *history, const struct glimpse *glimpse)
{
	const struct moment *moment = &history->moments.items[glimpse->moment];

	html_print(out, "<p data-number=%ld data-time='%s'", moment->number,
		   html_time(moment->time_ns).text);
	ARRAY_FOR_EACH(compared, &diff_tables)
		if (compared->noun && glimpse->floors[compared->table] != UNKNOWN)
			html_print(out, " data-%s=%ld", compared->noun,
				   glimpse->floors[compared->table]);
	html_print(out, ">");
	ARRAY_FOR_EACH(row, &glimpse->rows)
		html_print(out, "%ld:%ld%s ", (int64_t)row->thing, row->bytes,
			   row->estimated ? "~" : "");
	html_print(out, "</p>\n");
}

void html_write_moments(FILE *out, const struct history *history)
{
	html_print(out, "<template id=things>");
	ARRAY_FOR_EACH(thing, &history->glimpses.things)
		html_print(out, "<p class=%s>%s</p>\n", thing->kind, thing->label);
	html_print(out, "</template><template id=moments>");
	ARRAY_FOR_EACH(glimpse, &history->glimpses.list)
		write_glimpse(out, history, glimpse);
	html_print(out, "</template>\n");
}
