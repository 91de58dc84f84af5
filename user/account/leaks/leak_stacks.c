// SPDX-License-Identifier: MIT
/* Names the functions of a stack, without the tracer's and without those it interrupted. */
#include "account/leaks/leak_stacks.h"

#include "base/hash.h"
#include "machine/arch.h"

#define SYMBOL_BYTES 256

struct known_stack {
	UT_hash_handle hh;
	uint32_t id;
	struct named_stack stack;
};

struct known_function {
	UT_hash_handle hh;
	uint64_t address;
	const char *name;
};

/* Each list holds the starts of names. */
static const char *const tracer_functions[] = { "bpf_prog_",	"bpf_trace_run", "bpf_get_stack",
						"__bpf_trace_", "__traceiter_",	 NULL };
static const char *const interrupt_entries[] = { "handle_softirqs", "__do_softirq",
						 ARCH_INTERRUPT_ENTRIES, NULL };
static const char *const area_functions[] = { LEAK_AREA_FUNCTION, NULL };
static const char *const table_allocators[] = { "__pte_alloc", "__pmd_alloc", "__pud_alloc", NULL };
static const char *const vmalloc_functions[] = { "__vmalloc_node_range", "__vmalloc_area_node",
						 NULL };
static const char *const percpu_functions[] = { "pcpu_alloc", "pcpu_populate_chunk", "pcpu_balance",
						NULL };

static bool is_among(const char *name, const char *const *starts)
{
	for (; *starts; starts++)
		if (strncmp(name, *starts, strlen(*starts)) == 0)
			return true;
	return false;
}

static const char *function_at(struct leak_stacks *stacks, uint64_t address)
{
	struct known_function *function;
	char symbol[SYMBOL_BYTES];
	const char *name;

	HASH_FIND(hh, stacks->functions, &address, sizeof(address), function);
	if (function)
		return function->name;
	/* A return address can lie just past the end of its function. */
	name = stacks->kmem->symbol(stacks->kmem->context, address - 1, symbol, sizeof(symbol)) ?
		       names_add(&stacks->names, symbol) :
		       "[unknown]";
	function = malloc(sizeof(*function));
	if (function) {
		*function = (struct known_function){ .address = address, .name = name };
		HASH_ADD(hh, stacks->functions, address, sizeof(address), function);
		if (!HASH_ADDED(function))
			free(function);
	}
	return name;
}

static enum leak_kind backed_kind(const struct named_stack *stack)
{
	for (size_t i = 0; i < stack->depth && !is_among(stack->frames[i], table_allocators); i++) {
		if (is_among(stack->frames[i], vmalloc_functions))
			return LEAK_VMALLOC;
		if (is_among(stack->frames[i], percpu_functions))
			return LEAK_PERCPU;
	}
	return LEAK_PAGES;
}

void leak_stacks_name_frames(struct leak_stacks *stacks, const uint64_t *addresses, size_t depth,
			     struct named_stack *out)
{
	*out = (struct named_stack){ 0 };
	for (size_t i = 0; i < depth && out->depth < LEAK_FRAMES; i++) {
		const char *name = function_at(stacks, addresses[i]);

		if (!out->depth && is_among(name, tracer_functions))
			continue;
		out->frames[out->depth++] = name;
		if (is_among(name, area_functions))
			out->area_frames = out->depth;
		if (is_among(name, interrupt_entries))
			break;
	}
	out->backs = backed_kind(out);
}

const struct named_stack *leak_stacks_name(struct leak_stacks *stacks, uint32_t id)
{
	const struct leak_stack *raw = leak_stack_of(stacks->tables, id);
	struct known_stack *known;

	if (!raw)
		return NULL;
	HASH_FIND(hh, stacks->known, &id, sizeof(id), known);
	if (known)
		return &known->stack;
	known = calloc(1, sizeof(*known));
	if (known) {
		known->id = id;
		leak_stacks_name_frames(stacks, (const uint64_t *)raw->frames,
					MIN(raw->depth, LEAK_STACK_FRAMES), &known->stack);
		HASH_ADD(hh, stacks->known, id, sizeof(id), known);
		if (HASH_ADDED(known))
			return &known->stack;
	}
	free(known);
	stacks->names.exhausted = true;
	return NULL;
}

void leak_stacks_free(struct leak_stacks *stacks)
{
	HASH_FREE_ALL(stacks->known);
	HASH_FREE_ALL(stacks->functions);
	names_free(&stacks->names);
}
