// SPDX-License-Identifier: MIT
/* A snapshot's lifetime, and its lists of sentences. */
#include "model/snapshot.h"

#include "base/cleanup.h"
#include "model/filter.h"

struct snapshot *snapshot_new(void)
{
	return calloc(1, sizeof(struct snapshot));
}

void snapshot_free(struct snapshot **variable)
{
	struct snapshot *snapshot = *variable;

	if (!snapshot)
		return;
	ARRAY_FOR_EACH(process, &snapshot->processes)
		ARRAY_FREE(&process->mappings);
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		references_free(&holding->references);
	ARRAY_FOR_EACH(file, &snapshot->files)
		references_free(&file->references);
	ARRAY_FREE(&snapshot->holdings);
	ARRAY_FREE(&snapshot->cgroups);
	ARRAY_FREE(&snapshot->files);
	allocators_free(&snapshot->allocators);
	ARRAY_FREE(&snapshot->nodes);
	ARRAY_FREE(&snapshot->processes);
	ARRAY_FREE(&snapshot->findings);
	ARRAY_FREE(&snapshot->checks);
	ARRAY_FREE(&snapshot->limits);
	ARRAY_FREE(&snapshot->events);
	ARRAY_FREE(&snapshot->blind_spots);
	ARRAY_FREE(&snapshot->shortages);
	ARRAY_FREE(&snapshot->self);
	reference_pool_free(&snapshot->reference_pool);
	names_free(&snapshot->names);
	memory_free(variable);
}

int64_t snapshot_memory_bytes(const struct snapshot *snapshot)
{
	return (int64_t)(sizeof(*snapshot) + snapshot->names.bytes +
			 snapshot->reference_pool.bytes + ARRAY_BYTES(&snapshot->processes) +
			 ARRAY_BYTES(&snapshot->holdings) + ARRAY_BYTES(&snapshot->cgroups) +
			 ARRAY_BYTES(&snapshot->files) + ARRAY_BYTES(&snapshot->allocators.rows));
}

bool snapshot_is_from(const struct snapshot *snapshot, const char *source)
{
	return snapshot->source && strcmp(snapshot->source, source) == 0;
}

bool snapshot_panicked_for_memory(const struct snapshot *snapshot)
{
	return snapshot->panic && (strcmp(snapshot->panic, PANIC_OOM) == 0 ||
				   strcmp(snapshot->panic, PANIC_CGROUP_OOM) == 0);
}

bool snapshot_line_is_rough(const struct snapshot *snapshot, enum line line)
{
	return snapshot_is_from(snapshot, SOURCE_PROC) && line_is_rough_in_proc(line) &&
	       snapshot->sheet.lines[line] > 0;
}

static int compare_pid(const void *pid, const void *process)
{
	return COMPARE(*(const int64_t *)pid, ((const struct process *)process)->pid);
}

struct process *snapshot_process(const struct snapshot *snapshot, int64_t pid)
{
	if (!snapshot->processes.count)
		return NULL;
	return bsearch(&pid, snapshot->processes.items, snapshot->processes.count,
		       sizeof(struct process), compare_pid);
}

const struct cgroup *snapshot_cgroup(const struct snapshot *snapshot, const char *path)
{
	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups)
		if (!cgroup->dead && filter_names_cgroup(path, cgroup->path))
			return cgroup;
	return NULL;
}

const struct memory_event *snapshot_last_kill_in(const struct snapshot *snapshot,
						 const struct filter *filter)
{
	const struct memory_event *last = NULL;

	ARRAY_FOR_EACH(event, &snapshot->events)
		if (event_rows.matches(event, filter))
			last = kill_to_tell(last, event);
	return last;
}

const struct memory_event *snapshot_last_kill(const struct snapshot *snapshot)
{
	return snapshot_last_kill_in(snapshot, &(struct filter){ 0 });
}

static int list_once(struct array *sentences, const char *sentence)
{
	const char **slot = sentences->items;

	for (size_t i = 0; i < sentences->count; i++)
		if (slot[i] == sentence)
			return 0;
	slot = array_push(sentences, sizeof(*slot));
	if (!slot)
		return -ENOMEM;
	*slot = sentence;
	return 0;
}

int snapshot_add_blind_spot(struct snapshot *snapshot, const char *format, ...)
{
	const char *sentence;
	va_list args;

	va_start(args, format);
	sentence = names_vformat(&snapshot->names, format, args);
	va_end(args);
	return list_once(&snapshot->blind_spots.any, sentence);
}

int snapshot_add_shortage(struct snapshot *snapshot, const char *format, ...)
{
	const char *sentence;
	va_list args;

	va_start(args, format);
	sentence = names_vformat(&snapshot->names, format, args);
	va_end(args);
	return list_once(&snapshot->blind_spots.any, sentence) ?:
		       list_once(&snapshot->shortages.any, sentence);
}

int snapshot_add_finding(struct snapshot *snapshot, const char *id, const char *format, ...)
{
	struct finding *finding = ARRAY_PUSH(&snapshot->findings);
	va_list args;

	if (!finding)
		return -ENOMEM;
	finding->id = names_add(&snapshot->names, id);
	va_start(args, format);
	finding->text = names_vformat(&snapshot->names, format, args);
	va_end(args);
	return 0;
}

int snapshot_add_limit(struct snapshot *snapshot, struct limit limit)
{
	struct limit *row;

	if (limit.used == UNKNOWN || limit.limit <= 0)
		return 0;
	row = ARRAY_PUSH(&snapshot->limits);
	if (row)
		*row = limit;
	return row ? 0 : -ENOMEM;
}

int snapshot_add_self(struct snapshot *snapshot, const char *component, int64_t bytes)
{
	struct self_component *row = ARRAY_PUSH(&snapshot->self);

	if (!row)
		return -ENOMEM;
	row->name = names_add(&snapshot->names, component);
	row->bytes = bytes;
	return 0;
}
