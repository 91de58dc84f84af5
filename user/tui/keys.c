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

static int type(struct browser *browser, struct page *page, int key)
{
	size_t length = strlen(page->search);

	if (key == ESCAPE || key == CONTROL('U')) {
		length = 0;
	} else if (key == KEY_BACKSPACE || key == DELETE || key == '\b') {
		while (length && (page->search[--length] & 0xc0) == 0x80)
			continue;
	} else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < SEARCH_BYTES) {
		page->search[length++] = (char)key;
	}
	page->search[length] = '\0';
	browser->typing = key != ESCAPE && !is_enter(key);
	return page_arrange(page);
}

static int shift_sort(struct page *page, bool traced, bool rightwards)
{
	const char *names[1 + PAGE_MAX_COLUMNS] = { page->topic->name };
	const size_t count = 1 + page_columns(page, traced, names + 1);
	size_t at = count - 1;

	while (at && strcmp(names[at], page->arrangement.sort) != 0)
		at--;
	do
		at = (at + (rightwards ? 1 : count - 1)) % count;
	while (strcmp(names[at], TREND) == 0);
	page->arrangement.sort = names[at];
	page->arrangement.reversed = false;
	return page_arrange(page);
}

/* Where there is nothing to fold, it goes up to the parent. */
static int fold(struct page *page, bool folded)
{
	const struct entry *entry = page_entry(page);
	const struct entry *parent = entry ? listing_parent(&page->listing, entry) : NULL;

	if (entry && entry->has_children && entry->folded != folded && !*page->search)
		return folds_set(&page->arrangement.folds, entry->key, folded) ?:
										 page_arrange(page);
	if (!folded || !parent)
		return 0;
	return page_select(page, (ptrdiff_t)listing_find(&page->listing, parent->key));
}

/* The roots stay open, and the cursor goes up to a row that stays. */
static int fold_all(struct page *page, bool folded)
{
	const struct listing *listing = &page->listing;
	const struct entry *at = page_entry(page);
	int err = 0;

	folds_free(&page->arrangement.folds);
	if (!folded || !at)
		return page_arrange(page);
	while (at->parent != NO_ENTRY && listing_parent(listing, at)->parent != NO_ENTRY)
		at = listing_parent(listing, at);
	err = page_select(page, (ptrdiff_t)listing_find(listing, at->key));
	ARRAY_FOR_EACH(entry, &listing->entries)
		if (!err && entry->has_children && entry->parent != NO_ENTRY)
			err = folds_set(&page->arrangement.folds, entry->key, true);
	return err ?: page_arrange(page);
}

static int go_back(struct browser *browser, struct page *page)
{
	if (*page->search)
		return type(browser, page, ESCAPE);
	return browser->current == TOPIC_WHY ? browser_switch(browser, browser->asked_from) : 0;
}

/* The row may be younger than the census, so a new one is asked for. */
static int enter(struct browser *browser, struct page *page)
{
	const struct entry *entry = page_entry(page);

	if (!entry)
		return 0;
	if (browser->current == TOPIC_WHY)
		return entry->has_children ? fold(page, !entry->folded) : 0;
	return browser_inquire(browser) ?: REQUEST_CENSUS;
}

static int press_in_page(struct browser *browser, struct page *page, int key)
{
	const enum topic_id view =
		browser->current == TOPIC_WHY ? browser->asked_from : browser->current;

	switch (key) {
	case '1' ... '0' + TOPIC_WHY:
		return browser_switch(browser, key - '1');
	case '\t':
	case KEY_BTAB:
		return browser_switch(browser,
				      (view + (key == '\t' ? 1 : TOPIC_WHY - 1)) % TOPIC_WHY);
	case '<':
	case '>':
		return shift_sort(page, browser_is_traced(browser), key == '>');
	case 'r':
		page->arrangement.reversed = !page->arrangement.reversed;
		return page_arrange(page);
	case '/':
		browser->typing = true;
		return 0;
	case KEY_LEFT:
	case 'h':
		return fold(page, true);
	case KEY_RIGHT:
	case 'l':
		return fold(page, false);
	case '-':
	case '+':
		return fold_all(page, key == '-');
	case ESCAPE:
	case KEY_BACKSPACE:
	case DELETE:
		return go_back(browser, page);
	default:
		return is_enter(key) ? enter(browser, page) : 0;
	}
}

static int move_by(struct browser *browser, struct page *page, ptrdiff_t distance)
{
	if (!browser->overlay)
		return page_select(page, (ptrdiff_t)page->cursor + distance);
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
	struct page *page = &browser->pages[browser->current];
	const ptrdiff_t distance = distance_of(browser, key);

	if (key == KEY_RESIZE)
		return 0;
	browser->message[0] = '\0';
	if (distance && (!browser->typing || key >= KEY_MIN))
		return move_by(browser, page, distance);
	if (browser->typing)
		return type(browser, page, key);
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
					  press_in_page(browser, page, key);
	}
}
