// SPDX-License-Identifier: MIT
/* The keys, and their help. */
#include "tui/keys.h"

#include <curses.h>
#include <limits.h>
#include <string.h>

#define ESCAPE 27
#define DELETE 127
#define CONTROL(letter) ((letter) - 'A' + 1)

void keys_write_help(FILE *out, bool recording)
{
	(void)fputs("  1-4 Tab        switch the view      Enter      why is this memory kept?\n"
		    "  Up Down k j    move                 Esc        go back, or end the search\n"
		    "  PgUp PgDn      move by a screen     /          search\n"
		    "  Home End g G   first, last row      < >        sort by another column\n"
		    "  Left Right h l fold, unfold         r          reverse the order\n"
		    "  - +            fold, unfold all     n          notes: OOM kills, findings\n",
		    out);
	(void)fputs(
		recording ?
			"  [ ]            earlier, later       { }        by a tenth of the recording\n" :
			"  p Space        pause, go on         c          take a census now\n",
		out);
	(void)fputs("  ?              this help            q          quit\n", out);
}

static bool is_enter(int key)
{
	return key == '\r' || key == '\n' || key == KEY_ENTER;
}

/* How far a key moves through a list; 0 for other keys. */
static ptrdiff_t distance_of(const struct browser *browser, int key)
{
	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
		return -MAX(browser->page_rows, 1);
	case KEY_NPAGE:
		return MAX(browser->page_rows, 1);
	case KEY_HOME:
	case 'g':
		return -INT_MAX;
	case KEY_END:
	case 'G':
		return INT_MAX;
	default:
		return 0;
	}
}

static int type(struct browser *browser, struct pane *pane, int key)
{
	size_t length = strlen(pane->search);

	if (key == ESCAPE || key == CONTROL('U')) {
		length = 0;
	} else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && (pane->search[--length] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < SEARCH_BYTES) {
		pane->search[length++] = (char)key;
	}
	pane->search[length] = '\0';
	browser->typing = key != ESCAPE && !is_enter(key);
	return pane_arrange(pane);
}

static int shift_sort(struct pane *pane, bool traced, bool rightwards)
{
	const char *names[1 + PANE_MAX_COLUMNS] = { pane->tab->name };
	const size_t count = 1 + pane_columns(pane, traced, names + 1);
	size_t at = count - 1;

	while (at && strcmp(names[at], pane->arrangement.sort) != 0)
		at--;
	do
		at = (at + (rightwards ? 1 : count - 1)) % count;
	while (strcmp(names[at], TREND) == 0);
	pane->arrangement.sort = names[at];
	pane->arrangement.reversed = false;
	return pane_arrange(pane);
}

/* Where there is nothing to fold, it goes up to the parent. */
static int fold(struct pane *pane, bool folded)
{
	const struct entry *entry = pane_entry(pane);
	const struct entry *parent = entry ? listing_parent(&pane->listing, entry) : NULL;

	if (entry && entry->has_children && entry->folded != folded && !*pane->search)
		return folds_set(&pane->arrangement.folds, entry->key, folded) ?:
										 pane_arrange(pane);
	if (!folded || !parent)
		return 0;
	return pane_select(pane, (ptrdiff_t)listing_find(&pane->listing, parent->key));
}

/* The roots stay open, and the cursor goes up to a row that stays. */
static int fold_all(struct pane *pane, bool folded)
{
	const struct listing *listing = &pane->listing;
	const struct entry *at = pane_entry(pane);
	int err = 0;

	folds_free(&pane->arrangement.folds);
	if (!folded || !at)
		return pane_arrange(pane);
	while (at->parent != NO_ENTRY && listing_parent(listing, at)->parent != NO_ENTRY)
		at = listing_parent(listing, at);
	err = pane_select(pane, (ptrdiff_t)listing_find(listing, at->key));
	ARRAY_FOR_EACH(entry, &listing->entries)
		if (!err && entry->has_children && entry->parent != NO_ENTRY)
			err = folds_set(&pane->arrangement.folds, entry->key, true);
	return err ?: pane_arrange(pane);
}

static int go_back(struct browser *browser, struct pane *pane)
{
	if (*pane->search)
		return type(browser, pane, ESCAPE);
	return browser->current == TAB_WHY ? browser_switch(browser, browser->asked_from) : 0;
}

/* The row may be younger than the census, so a new one is asked for. */
static int enter(struct browser *browser, struct pane *pane)
{
	const struct entry *entry = pane_entry(pane);

	if (!entry)
		return 0;
	if (browser->current == TAB_WHY)
		return entry->has_children ? fold(pane, !entry->folded) : 0;
	return browser_ask_why(browser) ?: REQUEST_CENSUS;
}

static int press_in_page(struct browser *browser, struct pane *pane, int key)
{
	const enum tab_id view =
		browser->current == TAB_WHY ? browser->asked_from : browser->current;

	switch (key) {
	case '1' ... '0' + TAB_WHY:
		return browser_switch(browser, key - '1');
	case '\t':
	case KEY_BTAB:
		return browser_switch(browser, (view + (key == '\t' ? 1 : TAB_WHY - 1)) % TAB_WHY);
	case '<':
	case '>':
		return shift_sort(pane, browser_is_traced(browser), key == '>');
	case 'r':
		pane->arrangement.reversed = !pane->arrangement.reversed;
		return pane_arrange(pane);
	case '/':
		browser->typing = true;
		return 0;
	case KEY_LEFT:
	case 'h':
		return fold(pane, true);
	case KEY_RIGHT:
	case 'l':
		return fold(pane, false);
	case '-':
	case '+':
		return fold_all(pane, key == '-');
	case ESCAPE:
	case KEY_BACKSPACE:
	case DELETE:
		return go_back(browser, pane);
	default:
		return is_enter(key) ? enter(browser, pane) : 0;
	}
}

static int move_by(struct browser *browser, struct pane *pane, ptrdiff_t distance)
{
	if (!browser->overlay)
		return pane_select(pane, (ptrdiff_t)pane->cursor + distance);
	browser->overlay_first = MAX((ptrdiff_t)browser->overlay_first + distance, 0);
	return 0;
}

static int toggle_overlay(struct browser *browser, enum overlay overlay)
{
	browser->overlay = browser->overlay == overlay ? OVERLAY_NONE : overlay;
	browser->overlay_first = 0;
	return 0;
}

int keys_press(struct browser *browser, int key)
{
	struct pane *pane = &browser->panes[browser->current];
	const ptrdiff_t distance = distance_of(browser, key);

	if (key == KEY_RESIZE)
		return 0;
	browser->message[0] = '\0';
	if (distance && (!browser->typing || key >= KEY_MIN))
		return move_by(browser, pane, distance);
	if (browser->typing)
		return type(browser, pane, key);
	switch (key) {
	case 'q':
		return REQUEST_QUIT;
	case 'c':
		return REQUEST_CENSUS;
	case '[':
		return REQUEST_EARLIER;
	case ']':
		return REQUEST_LATER;
	case '{':
		return REQUEST_MUCH_EARLIER;
	case '}':
		return REQUEST_MUCH_LATER;
	case CONTROL('L'):
		return REQUEST_REDRAW;
	case 'p':
	case ' ':
		browser->paused = !browser->paused && !browser->frame.count;
		return 0;
	case '?':
		return toggle_overlay(browser, OVERLAY_KEYS);
	case 'n':
		return toggle_overlay(browser, OVERLAY_NOTES);
	default:
		return browser->overlay ? toggle_overlay(browser, browser->overlay) :
					  press_in_page(browser, pane, key);
	}
}
