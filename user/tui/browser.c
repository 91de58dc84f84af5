// SPDX-License-Identifier: MIT
/* Takes in frames, and keeps each view's cursor on its row. */
#include "tui/browser.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"

static const struct topic *const topics[TOPIC_COUNT] = {
	[TOPIC_CGROUPS] = &cgroup_topic,   [TOPIC_PROCESSES] = &process_topic,
	[TOPIC_HOLDINGS] = &holding_topic, [TOPIC_SLAB] = &slab_topic,
	[TOPIC_WHY] = &why_topic,
};

static void page_start(struct page *page, enum topic_id topic, const char *sort)
{
	*page = (struct page){ .topic = topics[topic] };
	page->arrangement.sort = sort ?: page->topic->size;
	page->arrangement.search = page->search;
}

static void page_release(struct page *page)
{
	listing_free(&page->listing);
	trends_free(&page->history);
	folds_free(&page->arrangement.folds);
	memory_free(&page->selected);
}

int browser_new(const struct style *style, const struct query *query, struct browser **out)
{
	struct browser *browser = calloc(1, sizeof(*browser));

	if (!browser)
		return -ENOMEM;
	browser->style = *style;
	browser->query = *query;
	browser->current = query->filter.pid ? TOPIC_PROCESSES : TOPIC_CGROUPS;
	for (enum topic_id topic = 0; topic < TOPIC_COUNT; topic++)
		page_start(&browser->pages[topic], topic, query->sort);
	*out = browser;
	return 0;
}

void browser_free(struct browser **browser)
{
	if (!*browser)
		return;
	for (enum topic_id topic = 0; topic < TOPIC_COUNT; topic++)
		page_release(&(*browser)->pages[topic]);
	why_free(&(*browser)->why);
	names_free(&(*browser)->inquiry.names);
	memory_free(browser);
}

bool browser_is_traced(const struct browser *browser)
{
	const struct frame *frame = &browser->frame;

	return frame->tick ? frame->tick->traced : frame->census && frame->census->traced;
}

const struct entry *page_entry(const struct page *page)
{
	return page->cursor < page->listing.shown.count ? page->listing.shown.items[page->cursor] :
							  NULL;
}

int page_select(struct page *page, ptrdiff_t index)
{
	const ptrdiff_t last = (ptrdiff_t)page->listing.shown.count - 1;

	page->cursor = MAX(MIN(index, last), 0);
	if (last < 0)
		return 0;
	free(page->selected);
	page->selected = strdup(page_entry(page)->key);
	return page->selected ? 0 : -ENOMEM;
}

int page_arrange(struct page *page)
{
	int err = listing_arrange(&page->listing, &page->arrangement);
	const size_t found = listing_find(&page->listing, page->selected);

	if (err)
		return err;
	if (found == NO_ENTRY && page->selected)
		return page_select(page, (ptrdiff_t)page->cursor);
	page->cursor = found == NO_ENTRY ? 0 : found;
	return 0;
}

static bool page_has(const struct page *page, const char *name, bool traced)
{
	const struct column *column = column_find(page->listing.type, name);

	if (column)
		return column_exists(column, traced);
	return page->topic->list && (strcmp(name, GROWTH) == 0 || strcmp(name, TREND) == 0);
}

size_t page_columns(const struct page *page, bool traced, const char *names[PAGE_MAX_COLUMNS])
{
	const char *sort = page->arrangement.sort;
	bool has_sort = strcmp(sort, page->topic->name) == 0;
	size_t count = 0;

	if (!page->listing.type)
		return 0;
	for (const char *const *name = page->topic->columns; *name; name++) {
		if (!page_has(page, *name, traced))
			continue;
		names[count++] = *name;
		has_sort |= strcmp(*name, sort) == 0;
	}
	if (!has_sort && page_has(page, sort, traced))
		names[count++] = sort;
	return count;
}

const struct column *page_tracked(const struct page *page)
{
	const struct topic *topic = page->topic;
	const bool of_a_tick = page->listing.type == &tick_process_rows;

	return column_find(page->listing.type, of_a_tick ? topic->tracked : topic->size);
}

static int remember(struct page *page, int64_t time_ns)
{
	const struct column *size = page_tracked(page);
	int err = 0;

	if (trends_begin(&page->history, time_ns)) {
		ARRAY_FOR_EACH(entry, &page->listing.entries)
			err = err   ?:
				      trends_add(&page->history, entry->key,
						 COLUMN_FIELD(int64_t, size, entry->row));
		trends_end(&page->history);
	}
	ARRAY_FOR_EACH(entry, &page->listing.entries)
		entry->growth = trends_growth(&page->history, entry->key);
	return err;
}

static int fill_page(struct browser *browser, struct page *page)
{
	const struct frame *frame = &browser->frame;
	const bool live = page->topic->follows_ticks && frame->tick;
	struct filter filter = browser->query.filter;
	int err;

	listing_free(&page->listing);
	if (!live && !frame->census)
		return 0;
	filter.snapshot = frame->census;
	err = page->topic->list(&page->listing, frame, &filter);
	if (err)
		return err;
	/* --sort names a column that only some views have. */
	if (!page_has(page, page->arrangement.sort, browser_is_traced(browser)))
		page->arrangement.sort = page->topic->size;
	return remember(page, live ? frame->tick->time_ns : frame->census->time_ns);
}

static int fill_answer(struct browser *browser)
{
	struct listing *listing = &browser->pages[TOPIC_WHY].listing;

	listing_free(listing);
	why_free(&browser->why);
	if (browser->current != TOPIC_WHY || !browser->frame.census)
		return 0;
	return inquiry_answer(&browser->inquiry, browser->frame.census, &browser->style,
			      &browser->why, listing);
}

static void note_oom_kill(struct browser *browser, const struct tick_event *event)
{
	struct oom_kill *kills = browser->oom_kills;
	char victim[128] = "a process", size[48] = "";

	if (event->comm && event->pid != UNKNOWN)
		(void)snprintf(victim, sizeof(victim), "%s (%" PRId64 ")", event->comm, event->pid);
	else if (event->comm)
		(void)snprintf(victim, sizeof(victim), "%s", event->comm);
	if (event->resident != UNKNOWN)
		(void)snprintf(size, sizeof(size), ", %s,",
			       style_size(&browser->style, event->resident).text);
	memmove(kills + 1, kills, (KEPT_OOM_KILLS - 1) * sizeof(*kills));
	kills->time_ns = event->time_ns;
	(void)snprintf(kills->text, sizeof(kills->text), "%s%s in cgroup %s", victim, size,
		       event->cgroup ?: "?");
	browser->oom_kill_count++;
}

void browser_forget(struct browser *browser)
{
	for (enum topic_id topic = 0; topic < TOPIC_COUNT; topic++)
		trends_free(&browser->pages[topic].history);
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
	for (enum topic_id topic = 0; topic < TOPIC_COUNT && !err; topic++) {
		if ((!new_census && !topics[topic]->follows_ticks) ||
		    (!shown && topic == TOPIC_WHY))
			continue;
		err = topic == TOPIC_WHY ? fill_answer(browser) :
					   fill_page(browser, &browser->pages[topic]);
		if (!err && shown && topic == browser->current)
			err = page_arrange(&browser->pages[topic]);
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

int browser_switch(struct browser *browser, enum topic_id topic)
{
	browser->current = topic;
	return page_arrange(&browser->pages[topic]);
}

int browser_inquire(struct browser *browser)
{
	struct page *page = &browser->pages[browser->current];
	struct inquiry *inquiry = &browser->inquiry;
	const char **strings[] = { &inquiry->title, &inquiry->subject, &inquiry->cgroup,
				   &inquiry->id,    &inquiry->kind,    &inquiry->name };
	int err;

	if (!page->topic->inquire || !page_entry(page))
		return 0;
	page_release(&browser->pages[TOPIC_WHY]);
	page_start(&browser->pages[TOPIC_WHY], TOPIC_WHY, NULL);
	names_free(&inquiry->names);
	*inquiry = page->topic->inquire(&page->listing, page_entry(page));
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		*strings[i] = names_add(&inquiry->names, *strings[i]);
	if (inquiry->names.exhausted)
		return -ENOMEM;
	browser->asked_from = browser->current;
	browser->current = TOPIC_WHY;
	err = page_select(page, (ptrdiff_t)page->cursor) ?: fill_answer(browser);
	return err ?: page_arrange(&browser->pages[TOPIC_WHY]);
}
