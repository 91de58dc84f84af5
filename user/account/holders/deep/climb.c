// SPDX-License-Identifier: MIT
/* A search by distance, in which a pointer costs more the less it looks like ownership. */
#include "account/holders/deep/climb.h"

#include "account/holders/deep/contents.h"

#define WORD sizeof(uint64_t)

#define COST_START 1 /* to an object's start, or to a struct page */
#define COST_PAGE_LIST 2
#define COST_INTERIOR 3
#define DEPTH 8
/* Runs come after all else, so that they take only what no owner is near to. */
#define RUN_DISTANCE (DEPTH + 1)
#define DISTANCE_MAX (RUN_DISTANCE + 3)
/* Further from one of the kernel's variables, an object is only known not to be a driver's. */
#define VARIABLE_HOPS 3
/* So near to a device, an object is its own whatever its driver. */
#define DEVICE_REACH 2
#define OWN_CACHE_REACH 4
#define LINK_OFFSET_MAX 2048
#define DEPENDENCY_DEPTH 3
#define DEPENDENCIES_MAX 64

int climb_init(struct climb *climb, struct graph *graph, const struct caches *caches,
	       int64_t budget_bytes)
{
	*climb = (struct climb){
		.graph = graph,
		.labels = calloc(graph->object_count + 1, sizeof(*climb->labels)),
		.caches = caches,
		.cache_labels = calloc(graph->source_count, sizeof(*climb->cache_labels)),
	};
	return climb->labels && climb->cache_labels ? chains_init(&climb->chains, budget_bytes) :
						      -ENOMEM;
}

void climb_destroy(struct climb *climb)
{
	chains_free(&climb->chains);
	memory_free(&climb->labels);
	memory_free(&climb->cache_labels);
}

static bool module_uses(struct reader *reader, uint64_t user, uint64_t used, int depth)
{
	AUTO(addresses_free) struct addresses uses = { 0 };

	if (!depth || !has_field(reader, "module.target_list") ||
	    collect_list_start(reader, field_address(reader, user, "module.target_list"),
			       "module_use.target_list", DEPENDENCIES_MAX, &uses))
		return false;
	ARRAY_FOR_EACH(use, &uses.list) {
		const uint64_t target = read_field(reader, *use, "module_use.target");

		if (target == used || module_uses(reader, target, used, depth - 1))
			return true;
	}
	return false;
}

uint64_t module_that_depends(struct reader *reader, uint64_t first, uint64_t second)
{
	if (!first || !second)
		return 0;
	if (first == second || module_uses(reader, first, second, DEPENDENCY_DEPTH))
		return first;
	return module_uses(reader, second, first, DEPENDENCY_DEPTH) ? second : 0;
}

/* Of two chains of one length, that of the more particular owner; 0 if they disagree. */
static uint32_t settle(struct climb *climb, uint32_t held, uint32_t offered)
{
	const struct chain_owner *old = &chain_at(&climb->chains, held)->owner;
	const struct chain_owner *new = &chain_at(&climb->chains, offered)->owner;
	uint64_t user;

	if (old->kind == new->kind && (old->name == new->name || old->kind == CHAIN_KERNEL))
		return old->name ? held : offered;
	if (MIN(old->kind, new->kind) == CHAIN_BUILT_IN && old->kind != new->kind)
		return old->kind > new->kind ? held : offered;
	user = module_that_depends(climb->graph->ctx->reader, old->module, new->module);
	if (!user)
		return 0;
	return user == old->module ? held : offered;
}

static uint32_t settle_or_dispute(struct climb *climb, uint32_t held, uint32_t offered)
{
	const struct chain_step step = { .distance =
						 chain_at(&climb->chains, held)->step.distance };

	return settle(climb, held, offered) ?:
		       chain_of(&climb->chains, (struct chain_owner){ .kind = CHAIN_DISPUTED },
				step);
}

static void label(struct climb *climb, const struct target *target, uint32_t offered)
{
	uint32_t *held = &climb->labels[target->object];
	const unsigned int distance = chain_at(&climb->chains, offered)->step.distance;
	const unsigned int nearest = chain_at(&climb->chains, *held)->step.distance;

	if (!offered || (*held && nearest < distance))
		return;
	if (*held && nearest == distance)
		offered = settle_or_dispute(climb, *held, offered);
	*held = offered;
	climb->graph->flags[target->object] &= ~OBJECT_BY_STRUCT_PAGE;
	climb->graph->flags[target->object] |= target->struct_page ? OBJECT_BY_STRUCT_PAGE : 0;
	if (climb->level && distance == climb->level)
		graph_enqueue(climb->graph, target->block, target->object);
	else
		target->block->levels |= 1U << distance;
}

static bool can_enter(const struct climb *climb, const struct target *target)
{
	return (target->block->kind != BLOCK_SLAB ||
		climb->caches->passable[target->block->entry]) &&
	       !(climb->graph->flags[target->object] & OBJECT_FREE);
}

void climb_start_at(struct climb *climb, const struct target *target, struct chain_owner owner,
		    const char *start, unsigned int distance)
{
	struct chain_step step = { .start = start };

	if (!can_enter(climb, target))
		return;
	if (distance)
		step = (struct chain_step){ .parent = chain_of(&climb->chains, owner, step) };
	if (distance && !step.parent)
		return;
	step.entry = target->block->entry;
	step.distance = step.hops = distance;
	label(climb, target, chain_of(&climb->chains, owner, step));
}

/* `address` is where the pointer lies. 0 if it is not followed. */
static unsigned int cost_of(struct climb *climb, uint64_t address, uint64_t word,
			    const struct target *target)
{
	struct holder_context *ctx = climb->graph->ctx;

	if (target->offset < WORD)
		return COST_START;
	if (!target->struct_page)
		return target->block->kind != BLOCK_AREA || target->offset < PAGE_BYTES ?
			       COST_INTERIOR :
			       0;
	return target->offset == ctx->census->layout.link &&
			       (read_word(ctx->reader, word + WORD) == address ||
				read_word(ctx->reader, word) == address - WORD) ?
		       COST_PAGE_LIST :
		       0;
}

static bool stays_with_driver(const struct climb *climb, const struct target *target)
{
	const struct climb *drivers = climb->within;
	const struct chain_owner *from =
		&chain_at(&drivers->chains, drivers->labels[climb->from_object])->owner;
	const struct chain_owner *to =
		&chain_at(&drivers->chains, drivers->labels[target->object])->owner;

	return to->kind >= CHAIN_BUILT_IN &&
	       (from->kind < CHAIN_BUILT_IN || from->name == to->name ||
		module_that_depends(climb->graph->ctx->reader, from->module, to->module));
}

static void follow_run(struct climb *climb, uint64_t address, const struct target *target)
{
	const uint64_t link = 1ULL << (address - climb->from_address) / WORD % 64;
	const uint32_t held = climb->labels[target->object];

	if (!held || chain_at(&climb->chains, held)->step.distance > RUN_DISTANCE) {
		chain_at(&climb->chains, climb->from)->links |= link;
		label(climb, target, climb->from);
	} else if (held != climb->from &&
		   chain_at(&climb->chains, held)->owner.kind != CHAIN_DISPUTED &&
		   !settle(climb, held, climb->from)) {
		chain_at(&climb->chains, climb->from)->foreign_links |= link;
	}
}

static void follow(struct climb *climb, uint64_t address, uint64_t word,
		   const struct target *target)
{
	const struct chain *from = chain_at(&climb->chains, climb->from);
	const uint32_t held = climb->labels[target->object];
	struct chain_owner owner = from->owner;
	struct chain_step step = {
		.parent = climb->from,
		.entry = target->block->entry,
		.offset = MIN(target->offset - target->offset % WORD, LINK_OFFSET_MAX),
		.hops = from->step.hops + 1,
	};
	const bool is_like =
		step.entry == from->step.entry && step.offset < LINK_OFFSET_MAX &&
		(step.offset == from->step.offset ||
		 (!from->step.run && address - climb->from_address - step.offset <= WORD));
	unsigned int cost;

	if ((held && chain_at(&climb->chains, held)->step.distance <= from->step.distance &&
	     !(is_like && from->step.run)) ||
	    !(cost = cost_of(climb, address, word, target)))
		return;
	if (is_like && from->step.run) {
		follow_run(climb, address, target);
		return;
	}
	/* The kernel's variables lead everywhere, so a driver at the same depth is nearer. */
	step.distance =
		from->step.distance + cost + (owner.kind == CHAIN_KERNEL && from->step.entry);
	if (step.distance > DEPTH && from->step.distance <= DEPTH) {
		if (!is_like && (target->block->kind != BLOCK_PAGES || cost != COST_START))
			return;
		step.run = is_like && (target->block->kind == BLOCK_SLAB || cost != COST_START);
		step.distance = RUN_DISTANCE + !step.run;
	}
	if (step.distance > DISTANCE_MAX ||
	    (climb->within && step.distance > DEVICE_REACH && !stays_with_driver(climb, target)))
		return;
	step.hops -= is_like;
	if (owner.kind == CHAIN_KERNEL && (step.hops > VARIABLE_HOPS || cost == COST_INTERIOR))
		owner.name = NULL;
	if (!owner.name)
		step.parent = step.hops = 0;
	label(climb, target, chain_of(&climb->chains, owner, step));
}

/* A cache that a driver has made for itself names all its objects, at the next level. */
static void follow_to_cache(struct climb *climb, uint64_t word)
{
	const struct chain from = *chain_at(&climb->chains, climb->from);
	const entry_id cache = cache_at(climb->caches, word);
	uint32_t *held = &climb->cache_labels[cache];
	uint32_t offered;

	if (!cache || !climb->caches->passable[cache] || climb->caches->generic[cache] ||
	    from.owner.kind < CHAIN_BUILT_IN || from.step.distance >= OWN_CACHE_REACH ||
	    (*held && chain_at(&climb->chains, *held)->step.distance <= from.step.distance))
		return;
	offered = chain_of(&climb->chains, from.owner,
			   (struct chain_step){ .parent = climb->from,
						.entry = cache,
						.distance = from.step.distance + 1 });
	*held = *held && offered ? settle_or_dispute(climb, *held, offered) : offered;
}

static void follow_word(struct climb *climb, uint64_t address, uint64_t word)
{
	struct target target;

	if (!graph_find(climb->graph, word, &target) || target.object == climb->from_object)
		return;
	if (can_enter(climb, &target))
		follow(climb, address, word, &target);
	else if (target.block->entry == climb->caches->cache_of_caches)
		follow_to_cache(climb, word);
}

void climb_start_from(struct climb *climb, uint64_t address, uint64_t word,
		      struct chain_owner owner)
{
	const struct chain_step start = { .start = owner.module ? NULL : owner.name,
					  .variable = owner.module ? address : 0 };

	climb->from = chain_of(&climb->chains, owner, start);
	climb->from_object = UINT32_MAX;
	if (climb->from)
		follow_word(climb, address, word);
}

static void follow_words(void *context, uint64_t address, const uint64_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (is_kernel_word(words[i]))
			follow_word(context, address + i * WORD, words[i]);
}

static void expand(void *context, struct block *block, uint32_t object)
{
	struct climb *climb = context;
	struct graph *graph = climb->graph;

	climb->from = climb->labels[object];
	climb->from_object = object;
	climb->from_address = object_address(graph, block, object);
	if (block->kind == BLOCK_AREA &&
	    !entry_may_have_pointers(ledger_entry(graph->ctx->ledger, block->entry)))
		return;
	if (!(graph->flags[object] & OBJECT_BY_STRUCT_PAGE))
		visit_object(graph, block, object, follow_words, climb);
	if (block->kind != BLOCK_PAGES)
		return;
	climb->from_address =
		geometry_struct_page(graph->ctx->reader->geometry, block_pfn(graph, block));
	visit_struct_page(graph, block, follow_words, climb);
}

static void enqueue_level(struct climb *climb, struct block *block)
{
	const uint32_t end = block->first + block_objects(climb->graph, block);

	block->levels &= ~(1U << climb->level);
	for (uint32_t object = block->first; object < end; object++)
		if (climb->labels[object] &&
		    chain_at(&climb->chains, climb->labels[object])->step.distance == climb->level)
			graph_enqueue(climb->graph, block, object);
}

static void label_own_cache(struct climb *climb, struct block *block)
{
	const uint32_t chain = climb->cache_labels[block->entry];
	struct target target = { .block = block, .object = block->first };

	if (!chain || chain_at(&climb->chains, chain)->step.distance != climb->level)
		return;
	for (; target.object < block->first + block_objects(climb->graph, block); target.object++)
		if (can_enter(climb, &target))
			label(climb, &target, chain);
}

/* Only the first page of such a block is pointed to. */
static void label_tails(struct climb *climb)
{
	ARRAY_FOR_EACH(block, &climb->graph->blocks)
		if (block->first && climb->graph->flags[block->first] & OBJECT_TAIL &&
		    !climb->labels[block->first])
			climb->labels[block->first] = climb->labels[block->first - 1];
}

void climb_run(struct climb *climb)
{
	for (climb->level = 0; climb->level <= DISTANCE_MAX; climb->level++) {
		ARRAY_FOR_EACH(block, &climb->graph->blocks) {
			label_own_cache(climb, block);
			if (block->levels >> climb->level & 1)
				enqueue_level(climb, block);
		}
		graph_drain(climb->graph, expand, climb);
	}
	label_tails(climb);
}

const struct chain *climb_result(const struct climb *climb, uint32_t id)
{
	const struct chain *chain = chain_at(&climb->chains, id);

	return chain->owner.name && chain_is_sound(&climb->chains, id) ? chain : NULL;
}
