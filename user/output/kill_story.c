// SPDX-License-Identifier: MIT
/* Who died, against which limit, who held the memory, and what had grown. */
#include "output/kill_story.h"

#include <inttypes.h>

#include "analysis/crowds.h"
#include "analysis/diff_table.h"
#include "base/calendar.h"
#include "base/cleanup.h"
#include "model/cgroup_label.h"
#include "model/filter.h"
#include "model/row_types.h"
#include "output/format/change_text.h"
#include "output/format/kill_text.h"
#include "output/format/paragraph.h"
#include "output/format/text_grid.h"

#define HOLDERS 7
#define LISTED_FROM_ONE_IN 100 /* of the largest */
#define NOTABLE_GAIN_ONE_IN 4  /* likewise */

struct holder {
	int64_t bytes;
	const struct owner *owner; /* or else */
	const struct holding *holding;
};

struct telling {
	FILE *out;
	const struct style *style;
	const struct kill_story *story;
	const struct memory_event *kill;
	struct names *names;
	struct owners owners;
	struct holder holders[HOLDERS + 1]; /* the largest first; the last is spare */
};

static void write_victim(const struct telling *telling)
{
	const struct style *style = telling->style;
	const struct memory_event *kill = telling->kill;
	struct paragraph text = paragraph_begin(telling->out, style, COLOUR_ALARM, "OOM kill");
	size_t kills = 0;

	paragraph_words(&text, "at %s of %s.", kill->time, kill_victim_text(telling->names, kill));
	if (kill->with_group)
		paragraph_words(
			&text,
			"The kernel chose another process, and memory.oom.group took this one along.");
	if (kill->anon != UNKNOWN)
		paragraph_words(&text, "It had %s anonymous, %s of files and %s of shared memory.",
				style_size(style, kill->anon).text,
				style_size(style, kill->file).text,
				style_size(style, kill->shmem).text);
	ARRAY_FOR_EACH(event, &telling->story->after->events)
		kills += event_is(event, EVENT_OOM_KILL);
	if (kills > 1)
		paragraph_words(&text, "It is one of %zu since the snapshot before.", kills);
	paragraph_end(&text);
}

static void write_cause(const struct telling *telling)
{
	const struct style *style = telling->style;
	const struct memory_event *kill = telling->kill;
	const char *cause = kill_cause_text(telling->names, kill);
	struct paragraph text = paragraph_begin(telling->out, style, COLOUR_BOLD, "Cause:");

	if (!cause)
		paragraph_words(&text, "what ran out was not recorded.");
	else if (kill->asker_comm && kill->asker_pid != UNKNOWN && kill->asker_pid != kill->pid)
		paragraph_words(&text, "%s when %s (%" PRId64 ") asked for more.", cause,
				kill->asker_comm, kill->asker_pid);
	else
		paragraph_words(&text, "%s%s.", cause,
				kill->asker_pid != UNKNOWN ? " when the victim asked for more" :
							     "");
	if (kill->limit_anon != UNKNOWN && kill->limit_cache != UNKNOWN &&
	    kill->limit_usage != UNKNOWN)
		paragraph_words(
			&text,
			"Of its %s, about %s was anonymous or on tmpfs, and %s page cache; the remainder is kernel memory and sockets.",
			style_size(style, kill->limit_usage).text,
			style_size(style, kill->limit_anon).text,
			style_size(style, kill->limit_cache).text);
	paragraph_end(&text);
}

static int64_t process_bytes(const struct process *process, bool by_rss)
{
	return by_rss ? process->resident : process->usage.weighted;
}

static bool lacks_pss(const struct process *process)
{
	return process->usage.weighted == UNKNOWN;
}

static void rank(struct telling *telling, struct holder holder)
{
	size_t at = HOLDERS;

	for (; at && telling->holders[at - 1].bytes < holder.bytes; at--)
		telling->holders[at] = telling->holders[at - 1];
	telling->holders[at] = holder;
}

/* Page cache is reclaimed before any kill, so it holds nothing. */
static int find_holders(struct telling *telling, const struct snapshot *snapshot)
{
	const struct filter filter = { .cgroup = telling->kill->limit_cgroup,
				       .snapshot = snapshot };
	AUTO(selection_free) struct selection processes = { 0 };
	bool crowds = true;

	/* A sum of RSS would count shared pages many times. */
	ARRAY_FOR_EACH(process, &snapshot->processes)
		crowds &= !lacks_pss(process) || !process_rows.matches(process, &filter);
	if (selection_fill(&processes, &process_rows, &snapshot->processes.any, &filter) ||
	    owners_fill(&telling->owners, &processes, crowds))
		return -ENOMEM;
	ARRAY_FOR_EACH(owner, &telling->owners.list)
		rank(telling,
		     (struct holder){ process_bytes(&owner->process, lacks_pss(&owner->process)),
				      owner, NULL });
	ARRAY_FOR_EACH(holding, &snapshot->holdings) {
		const enum line line = line_by_name(holding->line);

		if (line != LINE_CACHE_FILE && line != LINE_CACHE_BUFFERS &&
		    holding_rows.matches(holding, &filter))
			rank(telling, (struct holder){ holding->bytes, NULL, holding });
	}
	return 0;
}

/* What the processes of a crowd's name had, but for those that have rows of their own now. */
static int64_t crowd_earlier(const struct telling *telling, const struct process *crowd)
{
	const struct snapshot *earlier = telling->story->earlier;
	const struct filter filter = { .cgroup = telling->kill->limit_cgroup };
	int64_t bytes = earlier->partial ? UNKNOWN : 0;

	ARRAY_FOR_EACH(process, &earlier->processes) {
		bool counts = strcmp(process->comm ?: "", crowd->comm ?: "") == 0 &&
			      filter_matches_cgroup(&filter, process->cgroup);

		ARRAY_FOR_EACH(owner, &telling->owners.list)
			counts = counts &&
				 (owner->members > 1 || owner->process.pid != process->pid);
		if (counts)
			bytes = value_add(bytes, process->usage.weighted);
	}
	return bytes;
}

static int64_t owner_growth(const struct telling *telling, const struct owner *owner, bool by_rss)
{
	const struct snapshot *earlier = telling->story->earlier;
	const struct process *same = snapshot_process(earlier, owner->process.pid);
	int64_t before = earlier->partial ? UNKNOWN : 0;

	if (owner->members > 1)
		before = by_rss ? UNKNOWN : crowd_earlier(telling, &owner->process);
	else if (same && same->start_time == owner->process.start_time)
		before = process_bytes(same, by_rss);
	return value_subtract(process_bytes(&owner->process, by_rss), before);
}

static int64_t holding_growth(const struct snapshot *earlier, const struct holding *holding)
{
	ARRAY_FOR_EACH(same, &earlier->holdings)
		if (strcmp(same->id, holding->id) == 0)
			return value_subtract(holding->bytes, same->bytes);
	return earlier->trimmed || earlier->partial ? UNKNOWN : holding->bytes;
}

static void add_figures(struct text_grid *grid, const struct telling *telling,
			const struct holder *holder)
{
	const struct snapshot *earlier = telling->story->earlier;
	const struct owner *owner = holder->owner;
	bool estimated = owner ? lacks_pss(&owner->process) : holder->holding->estimated;
	int64_t growth = UNKNOWN;

	text_grid_cell(grid, names_format(telling->names, "%s%s", estimated ? "~" : "",
					  style_short_size(grid->style, holder->bytes).text));
	if (earlier)
		growth = owner ? owner_growth(telling, owner, false) :
				 holding_growth(earlier, holder->holding);
	if (earlier && owner && growth == UNKNOWN) {
		growth = owner_growth(telling, owner, true);
		estimated = true;
	}
	text_grid_cell(grid, change_size(grid->style, growth, estimated).text);
}

static const char *name_holder(const struct telling *telling, const struct holder *holder)
{
	const struct owner *owner = holder->owner;
	struct names *names = telling->names;
	const struct process *process;
	const char *name;

	if (!owner)
		return holding_describe(names, telling->story->before, holder->holding);
	process = &owner->process;
	name = owner->members > 1 ?
		       names_format(names, "%s (%" PRId64 " processes)", process->comm ?: "?",
				    owner->members) :
		       names_format(names, "%s (%" PRId64 ")", process->comm ?: "?", process->pid);
	/* Within the cgroup of the limit, its name would only be repeated. */
	if (!owner->spread && strcmp(process->cgroup ?: "", telling->kill->limit_cgroup ?: "") != 0)
		name = process_label(names, name, process->cgroup, &process->named, NULL);
	return owner->members == 1 && process->pid == telling->kill->pid ?
		       names_format(names, "%s, the victim", name) :
		       name;
}

/* The table is from before the kill, and must not blame those that were there for what came. */
static void write_late_growth(const struct telling *telling)
{
	const struct memory_event *kill = telling->kill;
	const struct process *victim = snapshot_process(telling->story->before, kill->pid);
	const int64_t gained = value_subtract(kill->resident, victim ? victim->resident : 0);
	struct paragraph text = { .out = telling->out, .style = telling->style, .indent = 2 };

	if (kill->pid == UNKNOWN || (!victim && telling->story->before->partial) ||
	    gained < telling->holders[0].bytes / NOTABLE_GAIN_ONE_IN || gained <= 0)
		return;
	paragraph_words(&text, "After that snapshot the victim %s %s.",
			victim ? "grew by another" : "started, and took",
			style_size(telling->style, gained).text);
	paragraph_end(&text);
}

static int write_holders(struct telling *telling)
{
	const struct kill_story *story = telling->story;
	const struct style *style = telling->style;
	struct paragraph text = paragraph_begin(telling->out, style, COLOUR_BOLD, "Who held it:");
	int64_t kill_ns = story->after->time_ns;
	struct text_grid grid;
	int err = story->before ? find_holders(telling, story->before) : 0;

	(void)calendar_parse_exact(telling->kill->time, &kill_ns);
	if (err || !story->before || !telling->holders[0].bytes) {
		paragraph_words(&text, "%s, so only the figures above are known.",
				story->before ?
					"it filled between two snapshots" :
					"there is no snapshot of that boot before the kill");
		paragraph_end(&text);
		return err;
	}
	paragraph_words(&text, "from snapshot %" PRId64 ", %s before the kill",
			story->before_number, change_span(kill_ns - story->before->time_ns).text);
	if (story->earlier)
		paragraph_words(&text, "(with the growth in the %s before that)",
				change_span(story->before->time_ns - story->earlier->time_ns).text);
	paragraph_end(&text);
	grid = text_grid_begin(telling->out, style);
	text_grid_figures(&grid, "size");
	text_grid_figures(&grid, "growth");
	text_grid_words(&grid, "holder");
	for (const struct holder *holder = telling->holders;
	     holder < telling->holders + HOLDERS &&
	     holder->bytes > telling->holders[0].bytes / LISTED_FROM_ONE_IN;
	     holder++) {
		add_figures(&grid, telling, holder);
		text_grid_name(&grid, name_holder(telling, holder));
	}
	err = text_grid_end(&grid);
	write_late_growth(telling);
	return err;
}

static void write_next_step(const struct telling *telling)
{
	const struct kill_story *story = telling->story;
	struct paragraph text = paragraph_begin(telling->out, telling->style, COLOUR_BOLD, "Next:");

	if (telling->kill->limit_cgroup)
		paragraph_words(&text, "memacct history FILE --cgroup %s suggests a limit.",
				cgroup_label(telling->names, telling->kill->limit_cgroup,
					     &telling->kill->named));
	else
		paragraph_words(&text, "memacct history FILE ranks what grew.");
	if (story->before)
		paragraph_words(&text,
				"--from FILE@%" PRId64
				" is the report before the kill, and @%" PRId64 " the one after.",
				story->before_number, story->after_number);
	paragraph_end(&text);
}

int kill_story_write(FILE *out, const struct style *style, const struct kill_story *story)
{
	AUTO(names_free) struct names names = { 0 };
	struct telling telling = {
		.out = out, .style = style, .story = story, .kill = story->kill, .names = &names
	};
	int err;

	write_victim(&telling);
	write_cause(&telling);
	(void)fputc('\n', out);
	err = write_holders(&telling);
	(void)fputc('\n', out);
	write_next_step(&telling);
	owners_free(&telling.owners);
	return names.exhausted ? -ENOMEM : err;
}
