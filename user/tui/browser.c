// SPDX-License-Identifier: MIT
/* Takes in frames, and keeps each view's cursor on its row. */
#include "tui/browser.h"

#include "model/cgroup_search.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "output/format/kill_text.h"

static const struct tab *const tabs[TAB_COUNT] = {
	[TAB_CGROUPS] = &cgroup_tab, [TAB_PROCESSES] = &process_tab, [TAB_HOLDINGS] = &holding_tab,
	[TAB_SLAB] = &slab_tab,	     [TAB_WHY] = &why_tab,
};

static void page_start(struct pane *pane, enum tab_id tab, const char *sort)
{
	*pane = (struct pane){ .tab = tabs[tab] };
	pane->arrangement.sort = sort ?: pane->tab->size;
	pane->arrangement.search = pane->search;
}

static void pane_release(struct pane *pane)
{
	listing_free(&pane->listing);
	trends_free(&pane->history);
	folds_free(&pane->arrangement.folds);
	memory_free(&pane->selected);
}

int browser_new(const struct style *style, const struct query *query, struct browser **out)
{
	struct browser *browser = calloc(1, sizeof(*browser));

	if (!browser)
		return -ENOMEM;
	browser->style = *style;
	browser->query = *query;
	browser->current = filter_picks_processes(&query->filter) ? TAB_PROCESSES : TAB_CGROUPS;
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		page_start(&browser->panes[tab], tab, query->sort);
	*out = browser;
	return 0;
}

void browser_free(struct browser **browser)
{
	if (!*browser)
		return;
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		pane_release(&(*browser)->panes[tab]);
	why_free(&(*browser)->why);
	names_free(&(*browser)->row_query.names);
	memory_free(browser);
}

bool browser_is_traced(const struct browser *browser)
{
	const struct frame *frame = &browser->frame;

	return frame->tick ? frame->tick->traced : frame->census && frame->census->traced;
}

const struct entry *pane_entry(const struct pane *pane)
{
	return pane->cursor < pane->listing.shown.count ? pane->listing.shown.items[pane->cursor] :
							  NULL;
}

int pane_select(struct pane *pane, ptrdiff_t index)
{
	const ptrdiff_t last = (ptrdiff_t)pane->listing.shown.count - 1;

	pane->cursor = MAX(MIN(index, last), 0);
	if (last < 0)
		return 0;
	free(pane->selected);
	pane->selected = strdup(pane_entry(pane)->key);
	return pane->selected ? 0 : -ENOMEM;
}

int pane_arrange(struct pane *pane)
{
	int err = listing_arrange(&pane->listing, &pane->arrangement);
	const size_t found = listing_find(&pane->listing, pane->selected);

	if (err)
		return err;
	if (found == NO_ENTRY && pane->selected)
		return pane_select(pane, (ptrdiff_t)pane->cursor);
	pane->cursor = found == NO_ENTRY ? 0 : found;
	return 0;
}

static bool pane_has(const struct pane *pane, const char *name, bool traced)
{
	const struct column *column = column_find(pane->listing.type, name);

	if (column)
		return column_exists(column, traced);
	return pane->tab->list && (strcmp(name, GROWTH) == 0 || strcmp(name, TREND) == 0);
}

size_t pane_columns(const struct pane *pane, bool traced, const char *names[PANE_MAX_COLUMNS])
{
	const char *sort = pane->arrangement.sort;
	bool has_sort = strcmp(sort, pane->tab->name) == 0;
	size_t count = 0;

	if (!pane->listing.type)
		return 0;
	for (const char *const *name = pane->tab->columns; *name; name++) {
		if (!pane_has(pane, *name, traced))
			continue;
		names[count++] = *name;
		has_sort |= strcmp(*name, sort) == 0;
	}
	if (!has_sort && pane_has(pane, sort, traced))
		names[count++] = sort;
	return count;
}

const struct column *pane_tracked(const struct pane *pane)
{
	const struct tab *tab = pane->tab;
	const bool of_a_tick = pane->listing.type == &tick_process_rows;

	return column_named(pane->listing.type, of_a_tick ? tab->tracked : tab->size);
}

static int remember(struct pane *pane, int64_t time_ns)
{
	const struct column *size = pane_tracked(pane);
	int err = 0;

	if (trends_begin(&pane->history, time_ns)) {
		ARRAY_FOR_EACH(entry, &pane->listing.entries)
			err = err   ?:
				      trends_add(&pane->history, entry->key,
						 COLUMN_FIELD(int64_t, size, entry->row));
		trends_end(&pane->history);
	}
	ARRAY_FOR_EACH(entry, &pane->listing.entries)
		entry->growth = trends_growth(&pane->history, entry->key);
	return err;
}

static int fill_page(struct browser *browser, struct pane *pane)
{
	const struct frame *frame = &browser->frame;
	const bool live = pane->tab->follows_ticks && frame->tick;
	struct filter filter = browser->query.filter;
	int err;

	listing_free(&pane->listing);
	if (!live && !frame->census)
		return 0;
	if (frame->census)
		filter = filter_for_snapshot(&filter, frame->census, &pane->listing.names);
	err = pane->tab->list(&pane->listing, frame, &filter);
	if (err)
		return err;
	/* --sort names a column that only some views have. */
	if (!pane_has(pane, pane->arrangement.sort, browser_is_traced(browser)))
		pane->arrangement.sort = pane->tab->size;
	return remember(pane, live ? frame->tick->time_ns : frame->census->time_ns);
}

static int fill_answer(struct browser *browser)
{
	struct listing *listing = &browser->panes[TAB_WHY].listing;

	listing_free(listing);
	why_free(&browser->why);
	if (browser->current != TAB_WHY || !browser->frame.census)
		return 0;
	return row_query_answer(&browser->row_query, browser->frame.census, &browser->style,
				&browser->why, listing);
}

static void note_oom_kill(struct browser *browser, const struct memory_event *event)
{
	struct oom_kill *kills = browser->oom_kills;
	AUTO(names_free) struct names names = { 0 };

	memmove(kills + 1, kills, (KEPT_OOM_KILLS - 1) * sizeof(*kills));
	kills->time_ns = event->time_ns;
	(void)snprintf(kills->text, sizeof(kills->text), "%s", kill_text(&names, event));
	browser->oom_kill_count++;
}

void browser_forget(struct browser *browser)
{
	for (enum tab_id tab = 0; tab < TAB_COUNT; tab++)
		trends_free(&browser->panes[tab].history);
}

/* After a reboot the same ids and pids stand for other things. */
static void note_boot(struct browser *browser, const char *boot_id)
{
	if (*browser->boot_id &&
	    strncmp(browser->boot_id, boot_id, sizeof(browser->boot_id) - 1) != 0)
		browser_forget(browser);
	(void)snprintf(browser->boot_id, sizeof(browser->boot_id), "%s", boot_id);
}

static int take_frame(struct browser *browser, const struct frame *frame, bool shown)
{
	const int64_t census_ns = frame->census ? frame->census->time_ns : 0;
	const bool new_census = frame->count || frame->census != browser->frame.census ||
				census_ns != browser->census_ns;
	int err = 0;

	browser->frame = *frame;
	browser->census_ns = census_ns;
	if (frame->census && frame->census->boot_id)
		note_boot(browser, frame->census->boot_id);
	if (frame->tick && frame->tick->time_ns != browser->events_ns) {
		browser->events_ns = frame->tick->time_ns;
		ARRAY_FOR_EACH(event, &frame->tick->events)
			if (strcmp(event->kind, EVENT_OOM_KILL) == 0)
				note_oom_kill(browser, event);
	}
	for (enum tab_id tab = 0; tab < TAB_COUNT && !err; tab++) {
		if ((!new_census && !tabs[tab]->follows_ticks) || (!shown && tab == TAB_WHY))
			continue;
		err = tab == TAB_WHY ? fill_answer(browser) :
				       fill_page(browser, &browser->panes[tab]);
		if (!err && shown && tab == browser->current)
			err = pane_arrange(&browser->panes[tab]);
	}
	return err;
}

int browser_show(struct browser *browser, const struct frame *frame)
{
	return take_frame(browser, frame, true);
}

int browser_recall(struct browser *browser, const struct frame *frame)
{
	return take_frame(browser, frame, false);
}

int browser_switch(struct browser *browser, enum tab_id tab)
{
	browser->current = tab;
	return pane_arrange(&browser->panes[tab]);
}

int browser_ask_why(struct browser *browser)
{
	struct pane *pane = &browser->panes[browser->current];
	struct row_query *row_query = &browser->row_query;
	const char **strings[] = { &row_query->title, &row_query->subject, &row_query->cgroup,
				   &row_query->id,    &row_query->kind,	   &row_query->name };
	int err;

	if (!pane->tab->query_row || !pane_entry(pane))
		return 0;
	pane_release(&browser->panes[TAB_WHY]);
	page_start(&browser->panes[TAB_WHY], TAB_WHY, NULL);
	names_free(&row_query->names);
	*row_query = pane->tab->query_row(&pane->listing, pane_entry(pane));
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*strings[i] = names_add(&row_query->names, *strings[i]);
	if (row_query->names.exhausted)
		return -ENOMEM;
	browser->asked_from = browser->current;
	browser->current = TAB_WHY;
	err = pane_select(pane, (ptrdiff_t)pane->cursor) ?: fill_answer(browser);
	return err ?: pane_arrange(&browser->panes[TAB_WHY]);
}
