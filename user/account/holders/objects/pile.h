/* SPDX-License-Identifier: MIT */
/*
 * A pile is a number of small kernel objects of one kind that have the same holders. It becomes
 * a holding with a count, whose bytes leave the rows of their caches. No line changes.
 */
#pragma once

#include "account/holders/objects/footprint.h"

/* A smaller pile stays in its caches' rows. */
#define PILE_BYTES_MIN ((int64_t)256 << 10)
/* Unless all piles of its kind together have this much: then a crowd of small ones is the story. */
#define PILE_CROWD_BYTES ((int64_t)16 << 20)
#define PILE_IN_CROWD_BYTES_MIN ((int64_t)8 << 10)
/* A holder that is costly or rarely needed works only if its cache has this much. */
#define PILE_CACHE_BYTES_MIN ((int64_t)1 << 20)
#define PILE_SAMPLE 64

struct pile {
	enum holding_kind kind;
	const char *name; /* what follows the count; NULL for the kind's plural */
	const char *key;  /* for its id, before its first holder's pid; may be NULL */
	int64_t count;
	/* Where pieces of it lie outside slab: LINE_KERNEL_VMALLOC or LINE_KERNEL_PERCPU. */
	enum line other_line;
	bool in_crowd;
	bool in_use;
	bool deleted;
	uint64_t memcg; /* that is charged; 0 for its first holder's */
	struct references holders;
	struct footprint footprint;
};

#define PILE(context, ...)                                                                         \
	{                                                                                          \
		.footprint.ctx = (context), __VA_ARGS__                                            \
	}

void pile_destroy(struct pile *pile);

/* Whether it would get a holding. Ask before any costly search for its name or holders. */
bool pile_is_large(const struct pile *pile);

/* Each does nothing to a small pile, and returns 0 or -ENOMEM. */
int pile_hold(struct pile *pile);
/* For a pile that one process has. `via` is a literal. */
int pile_hold_for(struct pile *pile, int64_t pid, const char *via);
