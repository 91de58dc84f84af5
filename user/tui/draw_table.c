// SPDX-License-Identifier: MIT
/* The rows of a view, with as many columns as the screen has room for. */
#include <string.h>

#include "output/format/change_text.h"
#include "output/format/text_table.h"
#include "tui/draw.h"
#include "tui/screen_text.h"

#define LEAST_LABEL_CELLS 20
#define WIDEST_LABEL_CELLS 60
#define NUMBER_CELLS 6 /* "~1023M": a column that never changes its width is easier to read */
#define WIDEST_TEXT_CELLS 24
#define NARROW_TREND_CELLS 10
#define NEAR_LIMIT_PERCENT 90

struct slot {
	const char *name;
	const struct column *column; /* NULL for what comes from the history */
	int cells;
};

struct table_layout {
	const struct style *style;
	const struct pane *pane;
	const struct entry *const *entries; /* those on the screen */
	size_t entry_count;
	struct slot slots[PANE_MAX_COLUMNS];
	size_t count;
	int label_cells;
};

static bool is_named(const struct slot *slot, const char *name)
{
	return strcmp(slot->name, name) == 0;
}

static bool is_left_aligned(const struct slot *slot)
{
	return slot->column ? slot->column->type == COLUMN_TEXT : is_named(slot, TREND);
}

/* The growth of an estimate is one too. */
static const char *format_growth(const struct table_layout *layout, const struct entry *entry,
				 int64_t bytes, const struct column *source,
				 struct column_text *out)
{
	const bool estimate = bytes != UNKNOWN &&
			      column_is_estimate(layout->pane->listing.type, source, entry->row);

	(void)snprintf(out->text, sizeof(out->text), "%s%s%s", estimate ? "~" : "",
		       bytes > 0 ? "+" : "", style_short_size(layout->style, bytes).text);
	return out->text;
}

static const char *format_cell(const struct table_layout *layout, const struct slot *slot,
			       const struct entry *entry, struct column_text *out)
{
	const struct column *column = slot->column;

	if (!column)
		return format_growth(layout, entry, entry->growth, pane_tracked(layout->pane), out);
	if (is_named(slot, GROWTH))
		return format_growth(layout, entry, COLUMN_FIELD(int64_t, column, entry->row),
				     column, out);
	if (column->type != COLUMN_REAL)
		return text_table_cell(layout->style, layout->pane->listing.type, column,
				       entry->row, out);
	(void)snprintf(out->text, sizeof(out->text), "%s",
		       style_percent(COLUMN_FIELD(double, column, entry->row)).text);
	return out->text;
}

static int measure_slot(const struct table_layout *layout, const struct slot *slot)
{
	int cells = MAX((int)strlen(slot->name), NUMBER_CELLS + is_named(slot, GROWTH));
	struct column_text storage;

	if (is_named(slot, TREND))
		return MIN(MAX(COLS / 8, NARROW_TREND_CELLS), SERIES_SAMPLES);
	for (size_t i = 0; i < layout->entry_count; i++) {
		const int width = screen_width(
			layout->style, format_cell(layout, slot, layout->entries[i], &storage));

		cells = MAX(cells, width);
	}
	return MIN(cells, WIDEST_TEXT_CELLS);
}

static int branch_cells(const struct listing *listing, const struct entry *entry)
{
	return entry->parent == NO_ENTRY ?
		       2 * entry->folded :
		       2 + branch_cells(listing, listing_parent(listing, entry));
}

static int measure_labels(const struct table_layout *layout)
{
	const struct listing *listing = &layout->pane->listing;
	int cells = (int)strlen(layout->pane->tab->heading) + 1;

	for (size_t i = 0; i < layout->entry_count; i++) {
		const struct entry *entry = layout->entries[i];
		const int width = 1 + branch_cells(listing, entry) +
				  screen_width(layout->style, entry->label);

		cells = MAX(cells, width);
	}
	return cells;
}

/* The size and the column that orders the rows always stay; the others go from the right. */
static void lay_out(struct table_layout *layout, bool traced)
{
	const struct pane *pane = layout->pane;
	const int wanted = measure_labels(layout);
	const int share = COLS * (pane->tab->long_labels ? 5 : 3) / 8;
	const int kept = MIN(wanted, MIN(MAX(share, LEAST_LABEL_CELLS), WIDEST_LABEL_CELLS));
	const char *names[PANE_MAX_COLUMNS];
	int left = COLS;

	layout->count = pane_columns(pane, traced, names);
	for (size_t i = 0; i < layout->count; i++) {
		struct slot *slot = &layout->slots[i];

		*slot = (struct slot){ names[i], column_find(pane->listing.type, names[i]), 0 };
		slot->cells = measure_slot(layout, slot);
		left -= 1 + slot->cells;
	}
	for (size_t i = layout->count; i-- && left < kept;) {
		struct slot *slot = &layout->slots[i];

		if (is_named(slot, pane->arrangement.sort) || is_named(slot, pane->tab->size))
			continue;
		left += 1 + slot->cells;
		memmove(slot, slot + 1, (--layout->count - i) * sizeof(*slot));
	}
	layout->label_cells = MAX(MIN(left, MAX(wanted, WIDEST_LABEL_CELLS)), 0);
}

/* A pen for the next `cells` of the line, which the line's own pen then skips. */
static struct screen_line take_cells(struct screen_line *line, int cells)
{
	struct screen_line at = *line;

	at.end = MIN(line->x + cells, line->end);
	line->x += cells + 1;
	return at;
}

/* A number is never cut: part of one would read as another. */
static void draw_cell(struct screen_line *line, const struct slot *slot, attr_t look,
		      const char *text)
{
	const int end = line->x + slot->cells;
	struct screen_line at = take_cells(line, slot->cells);

	if (is_left_aligned(slot)) {
		screen_name(&at, look, text);
		return;
	}
	at.x = end - screen_width(at.style, text);
	screen_whole(&at, look, text);
}

static attr_t heading_look(const struct table_layout *layout, const char *name)
{
	if (strcmp(name, layout->pane->arrangement.sort) != 0)
		return A_BOLD;
	return A_BOLD | A_UNDERLINE | screen_colour(layout->style, COLOUR_CYAN);
}

static void draw_headings(const struct table_layout *layout, struct screen_line line)
{
	const struct tab *tab = layout->pane->tab;
	struct screen_line label = take_cells(&line, layout->label_cells);

	screen_text(&label, heading_look(layout, tab->name), text_table_heading(tab->heading).text);
	for (const struct slot *slot = layout->slots; slot < layout->slots + layout->count; slot++)
		draw_cell(&line, slot, heading_look(layout, slot->name),
			  text_table_heading(slot->name).text);
}

static void draw_trend(struct screen_line at, const struct series *series, int cells)
{
	const size_t count = series ? MIN(series->count, (size_t)cells) : 0;

	at.x += cells - (int)count;
	for (size_t i = 0; i < count; i++)
		screen_text(
			&at, at.base ? A_NORMAL : screen_colour(at.style, COLOUR_CYAN),
			change_sparkline_cell(at.style, series, count, series->count - count + i));
}

/* The lines that pass by on their way to the later siblings of the entry and its ancestors. */
static void draw_trunks(struct screen_line *at, const struct listing *listing,
			const struct entry *entry)
{
	if (entry->parent == NO_ENTRY)
		return;
	draw_trunks(at, listing, listing_parent(listing, entry));
	screen_text(at, A_NORMAL, entry->last ? "  " : at->style->unicode ? "│ " : "| ");
}

static void draw_label(struct screen_line at, const struct listing *listing,
		       const struct entry *entry)
{
	const struct entry *parent = listing_parent(listing, entry);
	const bool unicode = at.style->unicode;

	if (parent) {
		draw_trunks(&at, listing, parent);
		screen_text(&at, A_NORMAL,
			    entry->last ? (unicode ? "└" : "`") : (unicode ? "├" : "|"));
		screen_text(&at, A_NORMAL, entry->folded ? "+" : unicode ? "─" : "-");
	} else if (entry->folded) {
		screen_text(&at, A_NORMAL, "+ ");
	}
	screen_name(&at, entry->folded ? A_BOLD : A_NORMAL, entry->label);
}

static enum colour cell_colour(const struct table_layout *layout, const struct slot *slot,
			       const struct entry *entry, const char *text)
{
	const struct cgroup *cgroup = entry->row;

	if (is_named(slot, GROWTH))
		return strchr(text, '+') ? COLOUR_WARNING : COLOUR_NONE;
	if (layout->pane->tab != &cgroup_tab)
		return COLOUR_NONE;
	if (is_named(slot, "limit") && cgroup->limited &&
	    cgroup->working_set >= cgroup->limit / 100 * NEAR_LIMIT_PERCENT)
		return COLOUR_ALARM;
	return is_named(slot, "oom_kills") && cgroup->oom_kills > 0 ? COLOUR_ALARM : COLOUR_NONE;
}

static void draw_entry(const struct table_layout *layout, struct screen_line line,
		       const struct entry *entry)
{
	const struct pane *pane = layout->pane;

	if (entry == pane_entry(pane)) {
		line.base = A_REVERSE;
		screen_fill(&line, A_NORMAL, line.end);
		line.x = 0;
	}
	draw_label(take_cells(&line, layout->label_cells), &pane->listing, entry);
	for (size_t i = 0; i < layout->count; i++) {
		const struct slot *slot = &layout->slots[i];
		struct column_text storage;
		const char *text;

		if (is_named(slot, TREND)) {
			draw_trend(take_cells(&line, slot->cells),
				   trends_find(&pane->history, entry->key), slot->cells);
			continue;
		}
		text = format_cell(layout, slot, entry, &storage);
		draw_cell(&line, slot,
			  line.base ?
				  A_NORMAL :
				  screen_colour(line.style, cell_colour(layout, slot, entry, text)),
			  text);
	}
}

static const char *why_empty(const struct browser *browser, const struct pane *pane)
{
	if (!pane->listing.type)
		return "Waiting for the census.";
	if (pane->listing.entries.count)
		return "Nothing matches the search. Esc ends it.";
	if (browser->current == TAB_SLAB && browser->frame.count)
		return "Slab caches were not stored in this snapshot.";
	if (browser->current == TAB_WHY)
		return "This census found nothing of it: it is newer, gone, or holds nothing.";
	return "Nothing to list. The notes (n) say what cannot be seen.";
}

void draw_table(struct browser *browser, int top, int room)
{
	struct pane *pane = &browser->panes[browser->current];
	const size_t count = pane->listing.shown.count, rows = MAX(room - 1, 1);
	struct table_layout layout = { .style = &browser->style, .pane = pane };

	browser->page_rows = (int)rows;
	if (!count) {
		struct screen_line at = screen_at(&browser->style, top);

		screen_text(&at, A_NORMAL, why_empty(browser, pane));
		return;
	}
	pane->first = MIN(pane->first, MIN(pane->cursor, count - MIN(count, rows)));
	pane->first = MAX(pane->first + rows, pane->cursor + 1) - rows;
	layout.entries = pane->listing.shown.items + pane->first;
	layout.entry_count = MIN(rows, count - pane->first);
	lay_out(&layout, browser_is_traced(browser));
	if (room > 1)
		draw_headings(&layout, screen_at(layout.style, top++));
	for (size_t i = 0; i < layout.entry_count; i++)
		draw_entry(&layout, screen_at(layout.style, top++), layout.entries[i]);
}
