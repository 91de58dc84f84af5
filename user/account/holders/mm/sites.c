// SPDX-License-Identifier: MIT
/* Kernel pages that no holder has found, by the code that allocated them while we traced. */
#include <string.h>

#include "account/holders/holder.h"
#include "account/leaks/leak_stacks.h"

/* Enough to tell one caller from another, and still a name. */
#define NAMED_FRAMES 4

struct site_search {
	struct holder_context *ctx;
	const struct page_sites *sites;
	struct leak_stacks stacks;
};

static bool is_allocator(const char *function)
{
	return strstr(function, "alloc_pages") || strstr(function, "alloc_frozen_pages") ||
	       strstr(function, "folio_alloc") || strstr(function, "get_free_pages") ||
	       strstr(function, "get_zeroed_page");
}

static void name_site(struct site_search *search, entry_id id, uint32_t site)
{
	struct holder_context *ctx = search->ctx;
	size_t depth, first = 0;
	const uint64_t *addresses = search->sites->stack_of(search->sites->context, site, &depth);
	const char *name = "code without a name";
	struct named_stack stack;

	leak_stacks_name_frames(&search->stacks, addresses, depth, &stack);
	while (first + 1 < stack.depth && is_allocator(stack.frames[first]))
		first++;
	for (size_t i = first; i < MIN(stack.depth, first + NAMED_FRAMES); i++)
		name = i == first ? stack.frames[i] :
				    names_format(ctx->names, "%s < %s", name, stack.frames[i]);
	hold_as(ctx, id, KIND_SITE, names_format(ctx->names, "pages from %s", name), "%s", name);
}

static bool is_nameless(__attribute__((unused)) void *context, const struct entry *entry)
{
	return entry_is_nameless(entry);
}

static int claim_block(void *context, entry_id from, uint64_t pfn, uint64_t pages)
{
	struct site_search *search = context;
	struct holder_context *ctx = search->ctx;
	uint32_t site = search->sites->site_of(search->sites->context, pfn);
	entry_id id;

	(void)from;
	(void)pages;
	if (!site)
		return 0;
	id = ledger_pool(ctx->ledger, POOL_SITE, site);
	if (!holding_of(ctx, id)->kind)
		name_site(search, id, site);
	ledger_claim(ctx->ledger, id, pfn);
	return 0;
}

int hold_sites(struct holder_context *ctx)
{
	struct site_search search = {
		.ctx = ctx,
		.sites = ctx->census->options->sites,
		.stacks.kmem = ctx->reader->kmem,
	};
	int err = search.sites ? ledger_each_block(ctx->ledger, is_nameless, claim_block, &search) :
				 0;

	if (!err && search.stacks.names.exhausted)
		err = -ENOMEM;
	leak_stacks_free(&search.stacks);
	return err;
}
