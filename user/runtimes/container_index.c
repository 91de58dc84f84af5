// SPDX-License-Identifier: MIT
/* A table of names by container id and by pod UID, kept while their cgroups exist. */
#include "runtimes/container_index.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/hash.h"

/* Docker and Podman can rename a container. */
#define REREAD_NS (60 * NS_PER_S)
/* The events of a round can be about a cgroup that the round before no longer had. */
#define ROUNDS_KEPT 2

struct indexed_names {
	UT_hash_handle hh;
	struct container_names named;
	struct names names;
	uint64_t round; /* the last that had its cgroup */
	int64_t added_ns;
	int64_t read_ns;
	char key[];
};

static struct indexed_names *find(const struct container_index *index, const char *key)
{
	struct indexed_names *entry;

	HASH_FIND_STR(index->entries, key, entry);
	return entry;
}

static struct indexed_names *find_or_add(struct container_index *index, const char *key)
{
	struct indexed_names *entry = find(index, key);
	const size_t length = strlen(key);

	if (entry)
		return entry;
	entry = calloc(1, sizeof(*entry) + length + 1);
	if (!entry)
		return NULL;
	memcpy(entry->key, key, length + 1);
	entry->added_ns = entry->read_ns = index->now_ns;
	HASH_ADD_KEYPTR(hh, index->entries, entry->key, length, entry);
	if (!HASH_ADDED(entry))
		memory_free(&entry);
	return entry;
}

static void drop_older(struct container_index *index, uint64_t rounds)
{
	struct indexed_names *entry, *following;

	HASH_ITER(hh, index->entries, entry, following) {
		if (index->round - entry->round < rounds || !index->entries)
			continue;
		HASH_DEL(index->entries, entry);
		names_free(&entry->names);
		free(entry);
	}
}

void container_index_free(struct container_index *index)
{
	drop_older(index, 0);
	runtimes_forget(&index->runtimes);
}

static void begin_round(struct container_index *index)
{
	index->round++;
	index->now_ns = clock_now_ns(CLOCK_MONOTONIC);
	drop_older(index, ROUNDS_KEPT + 1);
}

/* A file can come a moment after its cgroup, so a nameless one is tried ever less often. */
static bool is_due(const struct container_index *index, const struct indexed_names *entry)
{
	const int64_t pause_ns = entry->named.container_name ?
					 REREAD_NS :
					 MIN(entry->read_ns - entry->added_ns, REREAD_NS);

	return entry->round != index->round && !entry->named.pod_name &&
	       index->now_ns - entry->read_ns >= pause_ns;
}

static int learn_container(struct container_index *index, const char *path,
			   const struct container_id *id, struct container_names *out)
{
	struct indexed_names *entry = find_or_add(index, id->text);
	struct container_names read = { 0 };

	if (!entry)
		return -ENOMEM;
	if (is_due(index, entry)) {
		entry->read_ns = index->now_ns;
		runtimes_name(&index->runtimes, path, id, &entry->names, &read);
	}
	if (read.container_name || read.pod_name)
		entry->named = read;
	entry->round = index->round;
	*out = entry->named;
	return entry->names.exhausted ? -ENOMEM : 0;
}

/* A pod has no file of its own: its containers name it. */
static int learn(struct container_index *index, const char *path)
{
	const struct cgroup_levels levels = cgroup_levels_of(path);
	const struct container_id id = runtimes_container_of(&index->runtimes, path, &levels);
	struct container_names named = { 0 };
	struct indexed_names *pod;

	if (*id.text && learn_container(index, path, &id, &named))
		return -ENOMEM;
	if (!levels.pod_end)
		return 0;
	pod = find_or_add(index, levels.pod);
	if (!pod)
		return -ENOMEM;
	pod->round = index->round;
	if (!pod->named.pod_name) {
		pod->named.pod_namespace = names_add(&pod->names, named.pod_namespace);
		pod->named.pod_name = names_add(&pod->names, named.pod_name);
	}
	return pod->names.exhausted ? -ENOMEM : 0;
}

static struct container_names names_of(struct container_index *index, const char *path,
				       struct names *names)
{
	const struct cgroup_levels levels = cgroup_levels_of(index->entries ? path : NULL);
	const struct indexed_names *container, *pod = find(index, levels.pod);
	struct container_names named = { 0 };

	if (!index->entries)
		return named;
	container = find(index, runtimes_container_of(&index->runtimes, path, &levels).text);
	if (container)
		named = container->named;
	if (pod && !named.pod_name) {
		named.pod_namespace = pod->named.pod_namespace;
		named.pod_name = pod->named.pod_name;
	}
	return container_names_copy(names, &named);
}

static int note_nameless(struct snapshot *snapshot)
{
	size_t count = 0;

	ARRAY_FOR_EACH(row, &snapshot->cgroups) {
		const struct cgroup_levels levels =
			cgroup_levels_of(row->container ? row->path : NULL);

		count += row->container && !row->dead && !row->named.container_name &&
			 !levels.conmon && !row->path[levels.container_end] && row->anon > 0;
	}
	if (!count)
		return 0;
	return snapshot_add_blind_spot(
		snapshot,
		"%zu container%s known only by id, as no state file of containerd, CRI-O, Docker or Podman that can be read here has the name.",
		count, count == 1 ? " is" : "s are");
}

int container_index_name_snapshot(struct container_index *index, struct snapshot *snapshot)
{
	int err = 0;

	begin_round(index);
	ARRAY_FOR_EACH(row, &snapshot->cgroups)
		err = err ?: learn(index, row->path);
	ARRAY_FOR_EACH(event, &snapshot->events)
		err = err ?: learn(index, event->cgroup);
	ARRAY_FOR_EACH(row, &snapshot->cgroups)
		row->named = names_of(index, row->path, &snapshot->names);
	ARRAY_FOR_EACH(process, &snapshot->processes)
		process->named = names_of(index, process->cgroup, &snapshot->names);
	ARRAY_FOR_EACH(event, &snapshot->events)
		event->named = names_of(index, event->cgroup, &snapshot->names);
	runtimes_forget(&index->runtimes);
	return err ?: note_nameless(snapshot);
}

int container_index_name_tick(struct container_index *index, struct tick *tick)
{
	int err = 0;

	begin_round(index);
	ARRAY_FOR_EACH(cgroup, &tick->cgroups)
		err = err ?: learn(index, cgroup->row.path);
	ARRAY_FOR_EACH(cgroup, &tick->cgroups)
		cgroup->row.named = names_of(index, cgroup->row.path, &tick->names);
	ARRAY_FOR_EACH(process, &tick->processes)
		process->named = names_of(index, process->cgroup, &tick->names);
	ARRAY_FOR_EACH(event, &tick->events)
		event->named = names_of(index, event->cgroup, &tick->names);
	runtimes_forget(&index->runtimes);
	return err ?: tick->names.exhausted ? -ENOMEM : 0;
}
