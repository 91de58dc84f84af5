// SPDX-License-Identifier: MIT
/* The unmapped parts of huge pages, held by whoever maps the rest. */
#include <inttypes.h>

#include "account/holders/holder.h"

static int add_mappers(struct holder_context *ctx, entry_id id, uint64_t anon_vma)
{
	AUTO(addresses_free) struct addresses chains = { 0 };
	struct reader *reader = ctx->reader;
	int err = collect_rbtree(reader, field_address(reader, anon_vma, "anon_vma.rb_root"),
				 "anon_vma_chain.rb", &chains);

	ARRAY_FOR_EACH(chain, &chains.list)
		hold_reference_space(ctx, id,
				     read_field(reader,
						read_field(reader, *chain, "anon_vma_chain.vma"),
						"vm_area_struct.vm_mm"),
				     "mapping");
	return err;
}

int hold_thp_tails(struct holder_context *ctx)
{
	int err = 0;

	for (entry_id id = 1; id < ctx->ledger->entries.count && !err; id++) {
		struct references *mappers = &holding_of(ctx, id)->references;
		const struct process *first;

		if (ledger_entry(ctx->ledger, id)->pool != POOL_THP_WASTE)
			continue;
		err = add_mappers(ctx, id, ledger_entry(ctx->ledger, id)->key);
		references_make_set(mappers);
		first = mappers->list.count ? snapshot_process(ctx->census->snapshot,
							       mappers->list.items[0].pid) :
					      NULL;
		hold_as(ctx, id, KIND_THP_TAIL, "unmapped parts of huge pages",
			"%" PRId64 ":%" PRId64, first ? first->pid : 0,
			first ? first->start_time : 0);
	}
	return err;
}
