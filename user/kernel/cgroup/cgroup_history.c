// SPDX-License-Identifier: MIT
/* Combines the tracer's cgroup events with what cgroupfs shows at each tick. */
#include "kernel/cgroup/cgroup_history.h"

#include "base/cleanup.h"
#include "base/hash.h"
#include "bpf/abi.h"
#include "machine/geometry.h"
#include "model/cgroup_identity.h"

struct entry {
	UT_hash_handle hh; /* in the order of adding, so parents come first */
	uint64_t id;
	uint64_t parent_id;
	struct cgroup_node node; /* the last that is known of it, without links */
	struct names names;
	const struct cgroup_node *listed; /* in this tick */
	uint64_t added;			  /* in which tick */
	uint64_t removed;		  /* in which tick; 0 while it lives */
	bool announced;			  /* its creation is reported, or was before the start */
	bool watched_from_birth;
	bool shown;	     /* in an earlier tick */
	int64_t shown_usage; /* in the last */
	int64_t highest;     /* what no tick has shown yet of its peak */
	int64_t new_kills;   /* by the counters, less those of its children */
	size_t index;	     /* in this tick's cgroups, or TICK_NO_PARENT */
};

struct cgroup_history {
	struct cgroup_history_config config;
	struct entry *entries;
	struct tick *tick;
	uint64_t ticks;
};

int cgroup_history_new(const struct cgroup_history_config *config, struct cgroup_history **out)
{
	struct cgroup_history *history = calloc(1, sizeof(*history));

	if (!history)
		return -ENOMEM;
	history->config = *config;
	*out = history;
	return 0;
}

void cgroup_history_free(struct cgroup_history **variable)
{
	struct cgroup_history *history = *variable;

	if (!history)
		return;
	for (struct entry *entry = history->entries; entry; entry = entry->hh.next)
		names_free(&entry->names);
	HASH_FREE_ALL(history->entries);
	memory_free(variable);
}

static struct entry *find(const struct cgroup_history *history, uint64_t id)
{
	struct entry *entry;

	HASH_FIND(hh, history->entries, &id, sizeof(id), entry);
	return entry;
}

const char *cgroup_history_path(const struct cgroup_history *history, uint64_t id)
{
	const struct entry *entry = find(history, id);

	return entry ? entry->node.row.path : NULL;
}

static int name_entry(struct entry *entry, const char *path)
{
	names_free(&entry->names);
	entry->names = (struct names){ 0 };
	cgroup_identify(&entry->node.row, path, &entry->names);
	return entry->names.exhausted ? -ENOMEM : 0;
}

static struct entry *add(struct cgroup_history *history, uint64_t id, uint64_t parent_id,
			 const char *path)
{
	struct entry *entry = calloc(1, sizeof(*entry));

	if (!entry)
		return NULL;
	*entry = (struct entry){ .id = id, .parent_id = parent_id, .added = history->ticks };
	entry->node.row.id = (int64_t)id;
	cgroup_forget_figures(&entry->node.row);
	HASH_ADD(hh, history->entries, id, sizeof(id), entry);
	if (HASH_ADDED(entry))
		return name_entry(entry, path) ? NULL : entry;
	free(entry);
	return NULL;
}

/* `entry` may be NULL. */
static struct memory_event *report(struct cgroup_history *history, const char *kind,
				   const struct entry *entry, int64_t time_ns)
{
	struct memory_event *event =
		events_add(&history->tick->events.any, &history->tick->names, kind, time_ns);

	if (event && entry) {
		event->cgroup = names_add(&history->tick->names, entry->node.row.path);
		event->cgroup_id = (int64_t)entry->id;
	}
	return event;
}

static int announce(struct cgroup_history *history, struct entry *entry, int64_t time_ns)
{
	if (entry->announced)
		return 0;
	entry->announced = true;
	return report(history, EVENT_CREATED, entry, time_ns) ? 0 : -ENOMEM;
}

static int bury(struct cgroup_history *history, struct entry *entry, int64_t time_ns)
{
	int err = announce(history, entry, time_ns);
	const struct cgroup last = entry->node.row;

	entry->removed = history->ticks;
	entry->listed = NULL;
	cgroup_forget_figures(&entry->node.row);
	entry->node.row.dead = true;
	entry->node.row.limited = last.limited;
	entry->node.row.limit = last.limit;
	entry->node.row.oom_kills = last.oom_kills;
	return err ?: report(history, EVENT_REMOVED, entry, time_ns) ? 0 : -ENOMEM;
}

static int rename_entry(struct cgroup_history *history, struct entry *entry, const char *path)
{
	const char *old_path = names_add(&history->tick->names, entry->node.row.path);
	struct memory_event *event;

	if (name_entry(entry, path))
		return -ENOMEM;
	event = report(history, EVENT_RENAMED, entry, history->tick->time_ns);
	if (!event)
		return -ENOMEM;
	event->old_path = old_path;
	return 0;
}

/* A removed cgroup is kept for one more tick, in which the second witness may still name it. */
static void forget_removed(struct cgroup_history *history)
{
	struct entry *entry, *following;

	HASH_ITER(hh, history->entries, entry, following) {
		entry->listed = NULL;
		if (!entry->removed || history->ticks - entry->removed < 2)
			continue;
		HASH_DEL(history->entries, entry);
		names_free(&entry->names);
		free(entry);
	}
}

static void count_kills(struct cgroup_history *history, struct entry *entry)
{
	const int64_t now = entry->listed->row.oom_kills;
	const int64_t more = now == UNKNOWN ? 0 : now - MAX(entry->node.row.oom_kills, 0);
	struct entry *parent;

	if (more <= 0 || history->ticks == 1)
		return;
	entry->new_kills += more;
	parent = find(history, entry->parent_id);
	if (parent)
		parent->new_kills -= more;
}

int cgroup_history_begin(struct cgroup_history *history, struct tick *tick,
			 const struct cgroup_node *first)
{
	history->tick = tick;
	history->ticks++;
	forget_removed(history);
	for (const struct cgroup_node *node = first; node; node = node->next) {
		struct entry *entry = find(history, node->row.id);

		if (!entry) {
			entry = add(history, node->row.id, node->parent ? node->parent->row.id : 0,
				    node->row.path);
			if (!entry)
				return -ENOMEM;
			entry->announced = history->ticks == 1;
		}
		if (entry->removed) { /* on v2 its controller was off for a moment */
			entry->removed = 0;
			entry->announced = entry->shown = false;
		}
		if (strcmp(entry->node.row.path, node->row.path) != 0 &&
		    rename_entry(history, entry, node->row.path))
			return -ENOMEM;
		entry->listed = node;
		if (history->config.count_oom_kills)
			count_kills(history, entry);
	}
	return 0;
}

/* The LRU counters are flushed lazily, so they stand only if they fit the exact figures. */
static void describe_breakdown(const struct kill_details *kill, struct memory_event *event)
{
	const int64_t slack = kill->usage / 20;

	event->limit_usage = kill->usage * (int64_t)PAGE_BYTES;
	if (kill->file_lru < 0 || kill->anon_lru < MAX(MIN(kill->anon, kill->usage) - slack, 0) ||
	    kill->anon_lru + kill->file_lru > kill->usage + slack)
		return;
	event->limit_anon = kill->anon_lru * (int64_t)PAGE_BYTES;
	event->limit_cache = kill->file_lru * (int64_t)PAGE_BYTES;
}

static void describe_kill(struct cgroup_history *history, const struct trace_event *seen,
			  struct memory_event *event)
{
	static const char *const constraints[] = {
		[KILL_MACHINE] = CONSTRAINT_MACHINE,
		[KILL_CPUSET] = CONSTRAINT_CPUSET,
		[KILL_POLICY] = CONSTRAINT_POLICY,
		[KILL_CGROUP] = CONSTRAINT_CGROUP,
	};
	const struct kill_details *kill = &seen->kill;
	struct names *names = &history->tick->names;

	event->anon = kill->anon * (int64_t)PAGE_BYTES;
	event->file = kill->file * (int64_t)PAGE_BYTES;
	event->shmem = kill->shmem * (int64_t)PAGE_BYTES;
	event->uid = kill->uid;
	event->with_group = kill->with_group;
	event->asker_pid = kill->asker_pid ? kill->asker_pid : UNKNOWN;
	event->asker_comm = names_add(names, kill->asker_comm);
	if (kill->constraint == KILL_UNKNOWN || kill->constraint >= ARRAY_SIZE(constraints))
		return;
	event->constraint = constraints[kill->constraint];
	event->limit = (int64_t)(seen->limit_pages * PAGE_BYTES);
	event->nodes = node_list_text(names, kill->nodes);
	if (kill->constraint != KILL_CGROUP)
		return;
	event->limit_cgroup = names_add(names, cgroup_history_path(history, kill->limit_cgroup_id));
	describe_breakdown(kill, event);
}

static int note_kill(struct cgroup_history *history, const struct entry *entry,
		     const struct trace_event *seen, int64_t time_ns)
{
	struct memory_event *event;

	if (!entry && !history->config.whole_machine)
		return 0;
	event = report(history, EVENT_OOM_KILL, entry, time_ns);
	if (!event)
		return -ENOMEM;
	event->pid = seen->pid ? seen->pid : UNKNOWN;
	event->comm = names_add(&history->tick->names, *seen->name ? seen->name : NULL);
	event->resident = seen->pages < 0 ? UNKNOWN : seen->pages * (int64_t)PAGE_BYTES;
	if (*seen->kill.asker_comm)
		describe_kill(history, seen, event);
	return 0;
}

static int note_removal(struct cgroup_history *history, struct entry *entry,
			const struct trace_event *event, int64_t time_ns)
{
	struct cgroup *row = &entry->node.row;
	int err = entry->removed ? 0 : bury(history, entry, time_ns);

	row->usage = MAX(event->pages, 0) * (int64_t)PAGE_BYTES;
	row->limited = event->limit_pages < INT64_MAX / 2 / PAGE_BYTES;
	row->limit = row->limited ? (int64_t)(event->limit_pages * PAGE_BYTES) : UNKNOWN;
	row->oom_kills = MAX(row->oom_kills, event->oom_kills);
	if (entry->watched_from_birth && !entry->shown)
		entry->highest = (int64_t)(event->highest_pages * PAGE_BYTES);
	return err;
}

int cgroup_history_note(void *context, const struct trace_event *event, int64_t time_ns)
{
	struct cgroup_history *history = context;
	struct entry *entry = find(history, event->cgroup_id);

	if (event->kind == TRACE_EVENT_OOM_KILL)
		return note_kill(history, entry, event, time_ns);
	if (!entry) {
		const char *above = cgroup_history_path(history, event->parent_id);
		char path[NAME_MAX_BYTES + sizeof(event->name) + 1];

		if (!above) /* outside the subtree */
			return 0;
		(void)snprintf(path, sizeof(path), "%s/%s", above[1] ? above : "", event->name);
		entry = add(history, event->cgroup_id, event->parent_id, path);
		if (!entry)
			return -ENOMEM;
	}
	if (event->kind == TRACE_EVENT_REMOVED)
		return note_removal(history, entry, event, time_ns);
	entry->watched_from_birth = true;
	return announce(history, entry, time_ns);
}

/* Takes the figures of a listed cgroup, and reports what only the directories showed. */
static int settle(struct cgroup_history *history, struct entry *entry)
{
	const struct trace_summary *trace = &history->tick->trace;
	const int64_t now_ns = history->tick->time_ns;
	struct cgroup_node *node = &entry->node;
	int err = 0;

	if (entry->listed) {
		const struct cgroup named = node->row;

		*node = (struct cgroup_node){ entry->listed->row, entry->listed->pages,
					      entry->listed->slab, NULL, NULL };
		node->row.path = named.path;
		node->row.container = named.container;
		node->row.pod = named.pod;
		node->row.unit = named.unit;
		err = announce(history, entry, now_ns);
	} else if (!entry->removed && entry->added != history->ticks) {
		err = bury(history, entry, now_ns);
	}
	for (; !err && entry->new_kills > 0; entry->new_kills--)
		err = report(history, EVENT_OOM_KILL, entry, now_ns) ? 0 : -ENOMEM;
	/* Below 0, a child was read after a kill and its parent before: it evens out next time. */
	if (entry->removed == history->ticks) {
		node->row.faults = value_scale(trace->events.faults, 0);
		node->row.mmaps = value_scale(trace->events.mmap, 0);
		node->pages = value_scale(trace->events.pages, 0);
		node->slab = value_scale(trace->events.slab, 0);
		node->row.peak = node->pages;
	}
	return err;
}

/* The reader has summed the cgroups that it lists. */
static void add_traced_to_unlisted(struct cgroup_history *history,
				   const struct traced_cgroups *traced)
{
	ARRAY_FOR_EACH(row, &traced->rows) {
		for (const struct traced_cgroup *above = row; above;
		     above = traced_cgroups_parent(traced, above)) {
			struct entry *entry = find(history, above->id);

			if (!entry || entry->listed)
				continue;
			entry->highest = MAX(entry->highest, row->peak);
			if (entry->removed == history->ticks)
				cgroup_node_add(&entry->node, &row->traced);
		}
	}
}

static int show(struct cgroup_history *history, struct entry *entry)
{
	const struct entry *parent = find(history, entry->parent_id);
	const struct cgroup_node *node = &entry->node;
	const int64_t before = entry->shown ? entry->shown_usage : history->ticks > 1 ? 0 : UNKNOWN;
	struct tick_cgroup *shown = ARRAY_PUSH(&history->tick->cgroups);

	if (!shown)
		return -ENOMEM;
	*shown = (struct tick_cgroup){
		.row = node->row,
		.growth = value_subtract(node->row.usage, before),
		.pages = node->pages,
		.slab = node->slab,
		.estimated = node->slab != UNKNOWN,
		.parent = parent ? parent->index : TICK_NO_PARENT,
	};
	if (shown->row.peak != UNKNOWN)
		shown->row.peak =
			MAX(MAX(shown->row.peak, entry->highest), MAX(node->row.usage, before));
	entry->index = history->tick->cgroups.count - 1;
	entry->shown = true;
	entry->shown_usage = node->row.usage;
	entry->highest = 0;
	return 0;
}

static void pass_up_peaks(struct tick *tick)
{
	for (size_t i = tick->cgroups.count; i--;) {
		const struct tick_cgroup *child = &tick->cgroups.items[i];
		struct cgroup *parent;

		if (child->parent == TICK_NO_PARENT)
			continue;
		parent = &tick->cgroups.items[child->parent].row;
		if (parent->peak != UNKNOWN)
			parent->peak = MAX(parent->peak, child->row.peak);
	}
}

/* Those that no tracer saw bear the tick's time, which was taken before the last were drained. */
static void order_events(struct tick *tick)
{
	struct memory_event *events = tick->events.items;

	for (size_t i = 1; i < tick->events.count; i++) {
		const struct memory_event event = events[i];
		size_t place = i;

		for (; place && events[place - 1].time_ns > event.time_ns; place--)
			events[place] = events[place - 1];
		events[place] = event;
	}
}

int cgroup_history_end(struct cgroup_history *history, const struct traced_cgroups *traced)
{
	for (struct entry *entry = history->entries; entry; entry = entry->hh.next) {
		entry->index = TICK_NO_PARENT;
		if (settle(history, entry))
			return -ENOMEM;
	}
	add_traced_to_unlisted(history, traced);
	for (struct entry *entry = history->entries; entry; entry = entry->hh.next)
		if ((entry->listed || entry->removed == history->ticks) && show(history, entry))
			return -ENOMEM;
	pass_up_peaks(history->tick);
	order_events(history->tick);
	return history->tick->names.exhausted ? -ENOMEM : 0;
}
