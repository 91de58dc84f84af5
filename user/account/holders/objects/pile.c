// SPDX-License-Identifier: MIT
/* Moves the bytes of a pile to a holding of its own. */
#include "account/holders/objects/pile.h"

#include <inttypes.h>

#include "account/cgroup_name.h"
#include "account/holders/sums.h"

/* So many of the latest notes of taken slab are searched for one to add to. */
#define NOTES_SEARCHED 32

void pile_destroy(struct pile *pile)
{
	references_free(&pile->holders);
}

bool pile_is_large(const struct pile *pile)
{
	return footprint_bytes(&pile->footprint) >=
	       (pile->in_crowd ? PILE_IN_CROWD_BYTES_MIN : PILE_BYTES_MIN);
}

static int note_taken(struct holder_context *ctx, struct taken_slab note)
{
	struct taken_slab *added;

	for (size_t i = ctx->taken.count; i-- && ctx->taken.count - i <= NOTES_SEARCHED;) {
		struct taken_slab *earlier = &ctx->taken.items[i];

		if (earlier->cache == note.cache && earlier->cgroup == note.cgroup) {
			earlier->bytes += note.bytes;
			return 0;
		}
	}
	added = ARRAY_PUSH(&ctx->taken);
	if (added)
		*added = note;
	return added ? 0 : -ENOMEM;
}

static int take(struct holder_context *ctx, entry_id id, entry_id from, int64_t bytes,
		const char *cgroup)
{
	const enum line line = ledger_entry(ctx->ledger, from)->line;
	const struct entry *source;

	if (line == LINE_KERNEL_SLAB)
		id = hold_slab_part(ctx, id);
	if (line != ledger_entry(ctx->ledger, id)->line)
		return 0;
	bytes = ledger_move(ctx->ledger, from, id, bytes);
	source = ledger_entry(ctx->ledger, from);
	if (source->pool != POOL_SLAB)
		return 0;
	if (read_field(ctx->reader, source->key, "kmem_cache.allocflags") & GFP_RECLAIMABLE)
		ctx->census->tallies.pinned_slab += bytes;
	return note_taken(ctx, (struct taken_slab){ from, cgroup ?: "/", bytes });
}

static void name_pile(struct holder_context *ctx, entry_id id, const struct pile *pile,
		      const struct process *first)
{
	const char *name = pile->name ?: kind_infos[pile->kind].plural;

	if (first)
		hold_as(ctx, id, pile->kind, name, "%s%s%" PRId64 ":%" PRId64, pile->key ?: "",
			pile->key ? ":" : "", first->pid, first->start_time);
	else
		hold_as(ctx, id, pile->kind, name, "%s", pile->key ?: "unlisted");
	holding_charge(ctx->census, holding_of(ctx, id), pile->memcg);
}

int pile_hold(struct pile *pile)
{
	struct holder_context *ctx = pile->footprint.ctx;
	const struct process *first = NULL;
	const char *cgroup;
	struct holding *holding;
	entry_id id;
	int err = 0;

	if (!pile_is_large(pile))
		return 0;
	references_make_set(&pile->holders);
	if (pile->holders.list.count)
		first = snapshot_process(ctx->census->snapshot, pile->holders.list.items[0].pid);
	cgroup = first ? first->cgroup : NULL;
	if (pile->memcg)
		cgroup = cgroup_name_of_memcg(ctx->census, pile->memcg);
	id = hold_open(ctx, pile->other_line ?: LINE_KERNEL_SLAB);
	for (size_t i = 0; i < pile->footprint.count && !err; i++)
		err = take(ctx, id, pile->footprint.sources[i].from,
			   (int64_t)pile->footprint.sources[i].bytes, cgroup);
	holding = holding_of(ctx, id);
	holding->count = pile->count;
	holding->estimated = true;
	holding->in_use = pile->in_use;
	holding->deleted = pile->deleted;
	err = err ?: references_add_all(&holding->references, &pile->holders);
	if (!err && holding_earns_name(ctx, id, NULL, kind_infos[pile->kind].plural))
		name_pile(ctx, id, pile, first);
	return err;
}

int pile_hold_for(struct pile *pile, int64_t pid, const char *via)
{
	if (!pile_is_large(pile))
		return 0;
	return references_add(&pile->holders, pid, via, UNKNOWN) ?: pile_hold(pile);
}
