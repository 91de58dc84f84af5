// SPDX-License-Identifier: MIT
/* Tells the caches apart by their names, and by who points to them. */
#include "account/holders/deep/caches.h"

#include <string.h>

#include "account/holders/deep/contents.h"
#include "account/holders/mm/slab_scan.h"

static const char *const generic_prefixes[] = {
	"kmalloc", "dma-kmalloc", "radix_tree_node", "maple_node",
	"skbuff_", "bio-",	  "biovec-",	     "sgpool-",
};

entry_id cache_at(const struct caches *caches, uint64_t word)
{
	const struct graph *graph = caches->graph;
	struct target target;

	if (!graph_find(graph, word, &target) || target.block->entry != caches->cache_of_caches)
		return 0;
	for (entry_id id = 1; id < graph->source_count; id++)
		if (graph->sources[id].kind == BLOCK_SLAB &&
		    ledger_entry(graph->ctx->ledger, id)->key == word)
			return id;
	return 0;
}

static void close_core_caches(void *context, uint64_t address, const uint64_t *words, size_t count)
{
	const struct caches *caches = context;

	(void)address;
	for (size_t i = 0; i < count; i++) {
		const entry_id id = cache_at(caches, words[i]);

		caches->passable[id] = caches->generic[id];
	}
}

static bool is_generic(struct holder_context *ctx, uint64_t cache)
{
	const char *name = slab_cache_name(ctx, cache) ?: "";

	for (size_t i = 0; i < ARRAY_SIZE(generic_prefixes); i++)
		if (strncmp(name, generic_prefixes[i], strlen(generic_prefixes[i])) == 0)
			return true;
	return (int32_t)read_field(ctx->reader, cache, "kmem_cache.refcount") > 1;
}

int caches_init(struct caches *caches, struct graph *graph)
{
	struct holder_context *ctx = graph->ctx;

	*caches = (struct caches){
		.graph = graph,
		.cache_of_caches = slab_cache_named(ctx, "kmem_cache"),
		.passable = calloc(graph->source_count, sizeof(*caches->passable)),
		.generic = calloc(graph->source_count, sizeof(*caches->generic)),
	};
	if (!caches->passable || !caches->generic)
		return -ENOMEM;
	for (entry_id id = 1; id < graph->source_count; id++) {
		caches->passable[id] = graph->sources[id].kind == BLOCK_SLAB;
		caches->generic[id] =
			caches->passable[id] && is_generic(ctx, ledger_entry(ctx->ledger, id)->key);
	}
	/* Tasks, files and the like are everyone's. One of the kernel's variables has their cache.
	 */
	visit_image(graph, close_core_caches, caches);
	return 0;
}

void caches_free(struct caches *caches)
{
	free(caches->passable);
	free(caches->generic);
}
