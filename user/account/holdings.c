// SPDX-License-Identifier: MIT
/* Turns the ledger's named entries into the snapshot's holdings, and shares them out. */
#include <string.h>

#include "account/cgroup_name.h"
#include "account/state.h"
#include "base/cleanup.h"

/* A holding and its slab part are the same objects, so only the larger of them has the count. */
static int64_t count_of(const struct census *census, const struct entry *named,
			const struct entry *entry)
{
	const int64_t slab_bytes =
		named->slab_part ? ledger_entry(&census->ledger, named->slab_part)->holding.bytes :
				   0;

	if ((entry == named) != (named->holding.bytes >= slab_bytes))
		return UNKNOWN;
	return named->holding.count					    ?:
		       kind_infos[kind_by_name(named->holding.kind)].plural ? 1 :
									      UNKNOWN;
}

static int add_holding(struct census *census, const struct entry *named, const struct entry *entry)
{
	struct snapshot *snapshot = census->snapshot;
	struct holding *holding;

	if (entry->holding.bytes <= 0)
		return 0;
	holding = ARRAY_PUSH(&snapshot->holdings);
	if (!holding)
		return -ENOMEM;
	*holding = named->holding;
	holding->references = (struct references){ 0 };
	holding->line = line_infos[entry->line].name;
	holding->bytes = entry->holding.bytes;
	holding->count = count_of(census, named, entry);
	if (entry != named)
		holding->id = names_format(&snapshot->names, "%s:slab", holding->id);
	if (!holding->cgroup)
		holding_charge(census, holding,
			       memcg_of_charge(&census->reader, named->memcg_data));
	return references_add_all(&holding->references, &named->holding.references);
}

static int compare_ids(const void *a, const void *b)
{
	return strcmp(((const struct holding *)a)->id, ((const struct holding *)b)->id);
}

/* Entries with one id are one holding, such as two calls of vmalloc in one function. */
static int merge_equals(struct snapshot *snapshot)
{
	struct holding *last = NULL;
	size_t kept = 0;
	int err = 0;

	ARRAY_SORT(&snapshot->holdings, compare_ids);
	ARRAY_FOR_EACH(holding, &snapshot->holdings) {
		if (!last || last->id != holding->id || last->line != holding->line) {
			last = &snapshot->holdings.items[kept++];
			*last = *holding;
			continue;
		}
		last->bytes += holding->bytes;
		last->count = value_add(last->count, holding->count);
		last->estimated |= holding->estimated;
		if (references_add_all(&last->references, &holding->references))
			err = -ENOMEM;
		references_free(&holding->references);
	}
	snapshot->holdings.count = kept;
	return err;
}

/* A process can end between its file descriptors being read and the end of the census. */
static int keep_listed(struct snapshot *snapshot, struct references *references)
{
	AUTO(references_free) struct references listed = { 0 };
	int err = 0;

	references_make_set(references);
	for (size_t i = 0; i < references->list.count && !err; i++) {
		const struct reference reference = references_at(references, i);

		if (snapshot_process(snapshot, reference.pid))
			err = references_add(&listed, reference.pid, reference.via, reference.fd);
	}
	references_free(references);
	return err							   ?:
		       references_pool(&snapshot->reference_pool, &listed) ?:
		       references_add_all(references, &listed);
}

static void share_out(struct snapshot *snapshot, struct holding *holding)
{
	size_t parts = holding->references.list.count;

	for (size_t i = 0; i < parts; i++) {
		struct process *process =
			snapshot_process(snapshot, holding->references.list.items[i].pid);

		process->held = value_add(process->held, value_part(holding->bytes, i, parts));
		if (!holding->cgroup)
			holding->cgroup = process->cgroup;
	}
}

int holdings_publish(struct census *census)
{
	struct snapshot *snapshot = census->snapshot;
	int err = 0;

	ARRAY_FOR_EACH(entry, &census->ledger.entries) {
		if (!err && entry->holding.kind)
			err = add_holding(census, entry, entry);
		if (!err && entry->holding.kind && entry->slab_part)
			err = add_holding(census, entry,
					  ledger_entry(&census->ledger, entry->slab_part));
	}
	if (!err)
		err = merge_equals(snapshot);

	ARRAY_FOR_EACH(process, &snapshot->processes)
		process->held = census_has_marks(census) ? 0 : UNKNOWN;
	ARRAY_FOR_EACH(holding, &snapshot->holdings) {
		err = err ?: keep_listed(snapshot, &holding->references);
		if (!err)
			share_out(snapshot, holding);
	}
	ARRAY_FOR_EACH(file, &snapshot->files)
		err = err ?: keep_listed(snapshot, &file->references);
	return err;
}
