// SPDX-License-Identifier: MIT
/* Finds the objects that belong to modules, and those that variables point to. */
#include "account/holders/deep/contents.h"
#include "account/holders/deep/starts.h"
#include "account/holders/symbols.h"
#include "account/holders/sysfs.h"

#define WORD sizeof(uint64_t)
/* A larger block with one pointer into a module is more likely a table of the kernel's. */
#define START_PAGES_MAX 8
#define SEVERAL_MODULES 1

struct search {
	struct graph *graph;
	const struct caches *caches;
	struct climb *climb;
	const struct modules *modules;
	uint64_t module;       /* whose data is being read, or that the object points into */
	uint64_t image_offset; /* from the direct map to the image's own addresses; 0 if unknown */
};

struct chain_owner module_as_owner(struct holder_context *ctx, uint64_t module)
{
	char name[MODULE_NAME_BYTES];

	return (struct chain_owner){
		.name = names_add(ctx->names, module_name(ctx->reader, module, name)),
		.module = module,
		.kind = CHAIN_MODULE,
	};
}

static uint64_t narrow(struct reader *reader, uint64_t known, uint64_t module)
{
	if (!known)
		return module;
	return (known != SEVERAL_MODULES ? module_that_depends(reader, known, module) : 0) ?:
		       SEVERAL_MODULES;
}

static void look_for_module(void *context, uint64_t address, const uint64_t *words, size_t count)
{
	struct search *search = context;
	struct reader *reader = search->graph->ctx->reader;
	const struct module_range *ranges = search->modules->ranges.items;
	const uint64_t span = ranges[search->modules->ranges.count - 1].end - ranges->start;

	for (size_t i = 0; i < count; i++, address += WORD) {
		const struct module_range *range = words[i] - ranges->start < span ?
							   modules_find(search->modules, words[i]) :
							   NULL;

		/* To be next to something of a module's on a list says nothing. */
		if (range && range->module != search->module &&
		    read_word(reader, words[i] + WORD) != address &&
		    read_word(reader, words[i]) != address - WORD)
			search->module = narrow(reader, search->module, range->module);
	}
}

static void start_if_in_module(struct search *search, struct block *block, uint32_t object)
{
	struct holder_context *ctx = search->graph->ctx;
	struct chain_owner owner;

	search->module = 0;
	visit_object(search->graph, block, object, look_for_module, search);
	if (search->module <= SEVERAL_MODULES)
		return;
	owner = module_as_owner(ctx, search->module);
	climb_start_at(search->climb, &(struct target){ .block = block, .object = object }, owner,
		       names_format(ctx->names, "%s that points into %s",
				    chain_noun(ctx, block->entry), owner.name),
		       0);
}

static entry_id entry_at(const struct graph *graph, uint64_t address)
{
	struct target target;

	return graph_find(graph, address, &target) ? target.block->entry : 0;
}

/* Also notes which objects are free, as those keep their old pointers. */
static void start_at_objects(struct search *search)
{
	struct graph *graph = search->graph;
	struct holder_context *ctx = graph->ctx;
	/* These index everything, and may be merged with any cache. */
	const entry_id kernfs = entry_at(graph, sysfs_root(ctx));
	const entry_id areas = ctx->areas.count ? entry_at(graph, ctx->areas.items->node) : 0;
	uint8_t slots[SLAB_OBJECTS_MAX] = { 0 };

	ARRAY_FOR_EACH(block, &graph->blocks) {
		const bool is_slab = block->kind == BLOCK_SLAB;
		bool exists;

		if (is_slab ? !search->caches->passable[block->entry] :
			      block->kind != BLOCK_PAGES || block->pages > START_PAGES_MAX ||
				      ledger_entry(ctx->ledger, block->entry)->line !=
					      LINE_KERNEL_SLAB)
			continue;
		exists = is_slab ? slab_read_slots(graph, block, slots) : block_open(graph, block);
		for (uint32_t i = 0; i < block_objects(graph, block); i++) {
			if (!exists || (is_slab && slots[i] == SLOT_FREE))
				graph->flags[block->first + i] |= OBJECT_FREE;
			else if ((!is_slab || slots[i] == SLOT_IN_USE ||
				  graph->flags[block->first + i] & OBJECT_REACHED) &&
				 search->modules->ranges.count && block->entry != kernfs &&
				 block->entry != areas)
				start_if_in_module(search, block, block->first + i);
		}
	}
}

/* For a module's data, or with no module for the kernel's. */
static void start_from_variables(void *context, uint64_t address, const uint64_t *words,
				 size_t count)
{
	struct search *search = context;
	struct holder_context *ctx = search->graph->ctx;
	struct target target;

	for (size_t i = 0; i < count; i++, address += WORD) {
		struct chain_owner owner = { .kind = CHAIN_KERNEL };
		const uint64_t own_address = address + (search->module ? 0 : search->image_offset);

		if (!graph_find(search->graph, words[i], &target))
			continue;
		if (search->module)
			owner = module_as_owner(ctx, search->module);
		else
			owner.name = symbol_at(ctx, own_address);
		climb_start_from(search->climb, own_address, words[i], owner);
	}
}

static void start_at_areas(struct search *search)
{
	struct graph *graph = search->graph;
	struct holder_context *ctx = graph->ctx;

	ARRAY_FOR_EACH(block, &graph->blocks) {
		const uint64_t caller =
			block->kind == BLOCK_AREA ? block_area(graph, block)->caller : 0;
		const struct module_range *range =
			caller ? modules_find(search->modules, caller) : NULL;

		if (range)
			climb_start_at(
				search->climb,
				&(struct target){ .block = block, .object = block->first },
				module_as_owner(ctx, range->module),
				names_format(ctx->names, "vmalloc of %s",
					     holding_of(ctx, block->entry)->name ?: "a module"),
				0);
	}
}

/* A device such as /dev/kvm keeps its state behind the open file. */
static void start_at_open_files(struct search *search)
{
	struct holder_context *ctx = search->graph->ctx;

	ARRAY_FOR_EACH(object, &ctx->open_objects) {
		const struct module_range *range;
		struct chain_owner owner;
		struct target target;

		if (object->kind != OPEN_DEVICE && object->kind != OPEN_ANON)
			continue;
		range = modules_find(search->modules,
				     read_field(ctx->reader, object->file, "file.f_op"));
		if (!range ||
		    !graph_find(search->graph,
				read_field(ctx->reader, object->file, "file.private_data"),
				&target))
			continue;
		owner = module_as_owner(ctx, range->module);
		climb_start_at(search->climb, &target, owner,
			       names_format(ctx->names, "an open file of %s", owner.name), 1);
	}
}

void start_at_modules(struct climb *climb, const struct modules *modules)
{
	struct graph *graph = climb->graph;
	struct holder_context *ctx = graph->ctx;
	const uint64_t text = variable_address(ctx, "_stext");
	struct search search = {
		.graph = graph,
		.caches = climb->caches,
		.climb = climb,
		.modules = modules,
	};
	uint64_t pfn;

	if (reader_pfn(ctx->reader, text, &pfn))
		search.image_offset =
			text - text % PAGE_BYTES - geometry_direct(ctx->reader->geometry, pfn);
	start_at_objects(&search);
	ARRAY_FOR_EACH(range, &modules->ranges) {
		search.module = range->module;
		visit_mapped(graph, range->start, range->end, start_from_variables, &search);
	}
	search.module = 0;
	visit_image(graph, start_from_variables, &search);
	start_at_areas(&search);
	start_at_open_files(&search);
}
