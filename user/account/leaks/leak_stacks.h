/* SPDX-License-Identifier: MIT */
/* Names the functions of the leak tracer's stacks. */
#pragma once

#include "base/names.h"
#include "machine/kmem.h"
#include "machine/leak_scope.h"
#include "machine/leak_tables.h"

struct named_stack {
	enum leak_kind backs; /* what pages allocated here are: plain, or another allocator's */
	size_t depth;
	size_t area_frames; /* the first so many only allocate what describes a vmalloc area */
	const char *frames[LEAK_FRAMES]; /* leaf first */
};

/* Set the first two, and zero the rest. Each stack is named once. */
struct leak_stacks {
	const struct kmem *kmem;
	const struct leak_tables *tables;
	struct known_stack *known;
	struct known_function *functions;
	struct names names; /* `exhausted` stands for any failed allocation */
};

/* NULL if the stack was lost. */
const struct named_stack *leak_stacks_name(struct leak_stacks *stacks, uint32_t id);

/* Names a stack from elsewhere, for which `tables` need not be set. */
void leak_stacks_name_frames(struct leak_stacks *stacks, const uint64_t *addresses, size_t depth,
			     struct named_stack *out);
void leak_stacks_free(struct leak_stacks *stacks);
