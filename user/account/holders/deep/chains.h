/* SPDX-License-Identifier: MIT */
/*
 * A chain is a way from an owner to an object, told by the caches that it passes. All objects that
 * are reached in the same way share one, so an object needs only its number. Chain 0 is none.
 */
#pragma once

#include "account/holders/holder.h"

/* Where two meet at the same distance, the later kind wins over a built-in driver. */
enum chain_kind {
	CHAIN_DISPUTED, /* owners that have nothing to do with each other */
	CHAIN_KERNEL,	/* its name is a variable's, or NULL */
	CHAIN_BUILT_IN,
	CHAIN_MODULE,
	CHAIN_DEVICE,
};

/* Names are from the snapshot's pool, so equal ones have equal addresses. */
struct chain_owner {
	const char *name;
	uint64_t module; /* its struct module */
	uint64_t kind;
};

struct chain_step {
	const char *start; /* what the chain begins with; only in its first step */
	uint64_t variable; /* instead: one of a module, whose name is costly to look up */
	uint32_t parent;
	entry_id entry;	 /* of the object that it leads to; 0 for a start that is no object */
	uint32_t offset; /* of the pointer in that object */
	uint16_t distance;
	uint8_t hops;
	bool run; /* any number of like objects that point to one another, as in a list or tree */
};

struct chain {
	struct chain_owner owner;
	struct chain_step step;
	/* For a run, a bit for each word of its objects that led on, or to another owner's. */
	uint64_t links;
	uint64_t foreign_links;
	int64_t bytes; /* of its objects, once they are added up */
};

struct chains {
	ARRAY(struct chain) list;
	uint32_t *index; /* open addressing */
	size_t slots;
	size_t most;
	bool full;
};

int chains_init(struct chains *chains, int64_t budget_bytes);
void chains_free(struct chains *chains);

/* Finds or adds one. 0 if there is no room. */
uint32_t chain_of(struct chains *chains, struct chain_owner owner, struct chain_step step);

/* Valid until the next one is added. */
static inline struct chain *chain_at(const struct chains *chains, uint32_t id)
{
	return &chains->list.items[id];
}

/* False if it passes a run that turned out to have several owners, as the kernel's own lists do. */
bool chain_is_sound(const struct chains *chains, uint32_t id);

/* Its steps, parted by " > ". */
const char *chain_text(struct holder_context *ctx, const struct chains *chains, uint32_t id);

/* What the objects of an entry are called in a chain. */
const char *chain_noun(struct holder_context *ctx, entry_id id);
