// SPDX-License-Identifier: MIT
/* Kernel pages that no holder has found, by the code that allocated them while we traced. */
#include <string.h>

#include "account/holders/holder.h"

/* Enough to tell one caller from another, and still a name. */
#define NAMED_FRAMES 4

static bool is_allocator(const char *function)
{
	return strstr(function, "alloc_pages") || strstr(function, "alloc_frozen_pages") ||
	       strstr(function, "folio_alloc") || strstr(function, "get_free_pages") ||
	       strstr(function, "get_zeroed_page");
}

static void name_site(struct hunt *hunt, entry_id id, uint32_t site)
{
	const struct page_sites *sites = hunt->census->options->sites;
	const char *frames[LEAK_FRAMES], *name = "code without a name";
	size_t count = sites->stack_of(sites->context, site, hunt->names, frames), first = 0;

	while (first + 1 < count && is_allocator(frames[first]))
		first++;
	for (size_t i = first; i < MIN(count, first + NAMED_FRAMES); i++)
		name = i == first ? frames[i] :
				    names_format(hunt->names, "%s < %s", name, frames[i]);
	hold_as(hunt, id, "site", names_format(hunt->names, "pages from %s", name), "%s", name);
}

static int claim_block(void *context, entry_id from, uint64_t pfn, uint64_t pages)
{
	struct hunt *hunt = context;
	const struct page_sites *sites = hunt->census->options->sites;
	enum pool pool = ledger_entry(hunt->ledger, from)->pool;
	uint32_t site;
	entry_id id;

	(void)pages;
	if (pool != POOL_UNTYPED && pool != POOL_CHARGED && pool != POOL_TRACED)
		return 0;
	site = sites->site_of(sites->context, pfn);
	if (!site)
		return 0;
	id = ledger_pool(hunt->ledger, POOL_SITE, site);
	if (!holding_of(hunt, id)->kind)
		name_site(hunt, id, site);
	ledger_claim(hunt->ledger, id, pfn);
	return 0;
}

int hold_sites(struct hunt *hunt)
{
	return hunt->census->options->sites ? ledger_each_block(hunt->ledger, claim_block, hunt) :
					      0;
}
