// SPDX-License-Identifier: MIT
/* How much of RAM can never become a huge page, and whose pages are in the way. */
#include <inttypes.h>

#include "account/holders/holder.h"

static const char *describe_entry(struct holder_context *ctx, entry_id id)
{
	const struct holding *holding = holding_of(ctx, id);
	const struct process *holder = NULL;

	if (!holding->name)
		return line_infos[ledger_entry(ctx->ledger, id)->line].name;
	if (holding->references.list.count)
		holder = snapshot_process(ctx->census->snapshot,
					  references_at(&holding->references, 0).pid);
	if (!holder)
		return holding->name;
	return names_format(ctx->names, "%s, held by %s (%" PRId64 ")",
			    line_infos[ledger_entry(ctx->ledger, id)->line].name, holder->comm,
			    holder->pid);
}

/* NULL unless it has a third of the sample. Equal names share a pointer. */
static const char *commonest_owner(struct holder_context *ctx)
{
	const struct huge_blocks *blocks = &ctx->census->huge_blocks;
	const char *owners[HUGE_BLOCK_SAMPLES], *commonest = NULL;
	size_t most = blocks->sample_count / 3;

	for (size_t i = 0; i < blocks->sample_count; i++) {
		const entry_id id = ledger_entry_of(ctx->ledger, blocks->samples[i]);
		size_t count = 0;

		owners[i] = id ? describe_entry(ctx, id) : NULL;
		for (size_t j = 0; j <= i; j++)
			count += owners[j] == owners[i];
		commonest = count > most ? owners[i] : commonest;
		most = MAX(most, count);
	}
	return commonest;
}

int note_fragmentation(struct holder_context *ctx)
{
	const int64_t all = (int64_t)(geometry_pages(ctx->reader->geometry) * PAGE_BYTES);
	const int64_t spoiled =
		(int64_t)(ctx->census->huge_blocks.spoiled * HUGE_BLOCK_PAGES * PAGE_BYTES);

	return snapshot_add_limit(ctx->census->snapshot,
				  (struct limit){ .kind = LIMIT_FRAGMENTATION,
						  .scope = SCOPE_MACHINE,
						  .used = MIN(spoiled, all),
						  .limit = all,
						  .culprit = commonest_owner(ctx) });
}
