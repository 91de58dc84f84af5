// SPDX-License-Identifier: MIT
/* Loads the snapshots around the last OOM kill. */
#include "cli/commands/report_kill.h"

#include "base/cleanup.h"
#include "cli/show_snapshot.h"
#include "cli/write_result.h"
#include "model/cgroup_search.h"
#include "output/kill_story.h"
#include "sinks/output_file.h"
#include "store/store.h"

#define GROWTH_SNAPSHOTS 30

static void story_free(struct kill_story *story)
{
	snapshot_free(&story->after);
	snapshot_free(&story->before);
	snapshot_free(&story->earlier);
}

/* Leaves `out` NULL if that snapshot is gone, or from another boot. */
static int load_of_boot(struct store *store, size_t index, const char *boot_id,
			struct snapshot **out)
{
	int err = store_load(store, index, out);

	if (!err && (!boot_id || !(*out)->boot_id || strcmp(boot_id, (*out)->boot_id) != 0))
		snapshot_free(out);
	return err == -ESTALE ? 0 : err;
}

static int load_past(struct store *store, size_t index, struct kill_story *story)
{
	const char *boot_id = story->after->boot_id;
	int err = index ? load_of_boot(store, index - 1, boot_id, &story->before) : 0;

	story->after_number = (int64_t)index + 1;
	story->before_number = (int64_t)index;
	if (!story->before)
		return err;
	for (size_t back = MIN(index - 1, GROWTH_SNAPSHOTS); back && !err && !story->earlier;
	     back /= 2)
		err = load_of_boot(store, index - 1 - back, boot_id, &story->earlier);
	return err;
}

static int render(FILE *out, const struct style *style, const void *story,
		  const struct options *options)
{
	(void)options;
	return kill_story_write(out, style, story);
}

int report_kill(const struct options *options)
{
	AUTO(story_free) struct kill_story story = { 0 };
	AUTO(store_close) struct store *store = NULL;
	AUTO(names_free) struct names names = { 0 };
	struct filter filter = options->query.filter;
	size_t index;
	int err = output_file_check(options->output) ?: show_check_output(options, options->from);

	if (!err)
		err = store_open(options->from, filter.cgroup, &store, &index);
	if (!err)
		err = store_load(store, index, &story.after);
	if (err)
		return err;
	filter = filter_for_snapshot(&filter, story.after, &names);
	story.kill = snapshot_last_kill_in(story.after, &filter);
	if (!story.kill)
		return 1;
	return load_past(store, index, &story) ?: write_result(options, render, &story);
}
