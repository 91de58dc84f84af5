// SPDX-License-Identifier: MIT
/* Keeps each chain once, and puts it into words. */
#include "account/holders/deep/chains.h"

#include <string.h>

#include "account/holders/mm/slab_scan.h"
#include "account/holders/symbols.h"
#include "base/hash.h"

#define CHAINS_MIN 1024
#define CHAINS_MAX ((size_t)1 << 20)
#define KEY_BYTES offsetof(struct chain, links)

_Static_assert(KEY_BYTES == 56, "the key has no padding");

int chains_init(struct chains *chains, int64_t budget_bytes)
{
	const int64_t fitting =
		budget_bytes / (int64_t)(2 * sizeof(struct chain) + 2 * sizeof(uint32_t));

	*chains = (struct chains){ .most = MIN((size_t)MAX(fitting, CHAINS_MIN), CHAINS_MAX) };
	chains->slots = 2 * chains->most;
	chains->index = calloc(chains->slots, sizeof(*chains->index));
	return chains->index && ARRAY_PUSH(&chains->list) ? 0 : -ENOMEM;
}

void chains_free(struct chains *chains)
{
	ARRAY_FREE(&chains->list);
	memory_free(&chains->index);
}

uint32_t chain_of(struct chains *chains, struct chain_owner owner, struct chain_step step)
{
	const struct chain wanted = { .owner = owner, .step = step };
	size_t slot = hash_bytes(&wanted, KEY_BYTES) % chains->slots;
	struct chain *added;

	for (; chains->index[slot]; slot = (slot + 1) % chains->slots)
		if (memcmp(chain_at(chains, chains->index[slot]), &wanted, KEY_BYTES) == 0)
			return chains->index[slot];
	added = chains->list.count < chains->most ? ARRAY_PUSH(&chains->list) : NULL;
	if (!added) {
		chains->full = true;
		return 0;
	}
	*added = wanted;
	chains->index[slot] = chains->list.count - 1;
	return chains->index[slot];
}

bool chain_is_sound(const struct chains *chains, uint32_t id)
{
	for (; id; id = chain_at(chains, id)->step.parent)
		if (chain_at(chains, id)->links & chain_at(chains, id)->foreign_links)
			return false;
	return true;
}

const char *chain_noun(struct holder_context *ctx, entry_id id)
{
	const struct entry *entry = ledger_entry(ctx->ledger, id);

	if (entry->pool == POOL_SLAB)
		return slab_cache_name(ctx, entry->key) ?: "slab";
	if (entry->line == LINE_KERNEL_SLAB)
		return "large kmalloc";
	return entry->wants_owner || entry->pool != POOL_NONE ? "pages" : "vmalloc";
}

const char *chain_text(struct holder_context *ctx, const struct chains *chains, uint32_t id)
{
	const struct chain_step last = chain_at(chains, id)->step;
	const struct chain_step *first = &last;
	bool repeats = false;

	if (last.variable)
		return symbol_at(ctx, last.variable) ?:
						       names_format(ctx->names, "the data of %s",
								    chain_at(chains, id)->owner.name);
	if (!last.parent)
		return last.start;
	while (chain_at(chains, first->parent)->step.entry == last.entry &&
	       chain_at(chains, first->parent)->step.parent) {
		first = &chain_at(chains, first->parent)->step;
		repeats = true;
	}
	return names_format(ctx->names, "%s > %s%s", chain_text(ctx, chains, first->parent),
			    chain_noun(ctx, last.entry), repeats ? " (linked)" : "");
}
