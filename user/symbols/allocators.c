// SPDX-License-Identifier: MIT
/* Goes by the symbols' names. */
#include "symbols/allocators.h"

#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

#include "base/cleanup.h"
#include "symbols/elf_symbols.h"

/* With the prefixes and the suffix of the jemalloc that Redis or a Rust program brings along. */
#define PLAIN(names) "?(je_|_rjem_)@(" names ")?(_with_usize)"
#define OPERATOR_OPTIONS "?(St11align_val_t)?(RKSt9nothrow_t)"

static const struct {
	const char *pattern;
	enum heap_call call;
} functions[] = {
	{ PLAIN("free|dallocx|sdallocx|free_sized|free_aligned_sized"), HEAP_FREE },
	{ PLAIN("malloc|valloc|pvalloc|mallocx"), HEAP_SIZE },
	{ PLAIN("calloc"), HEAP_COUNT_SIZE },
	{ PLAIN("memalign|aligned_alloc"), HEAP_ALIGN_SIZE },
	{ PLAIN("realloc|rallocx"), HEAP_RESIZE },
	{ PLAIN("posix_memalign"), HEAP_INTO_POINTER },
	{ "_Zd[la]Pv?(m)" OPERATOR_OPTIONS, HEAP_FREE },
	{ "_Zn[wa]m" OPERATOR_OPTIONS, HEAP_SIZE }, /* last */
};

#define ROW_OF_NEW (ARRAY_SIZE(functions) - 1)

struct search {
	struct allocator_functions *found;
	size_t rows_wanted; /* from the start of the table */
	unsigned int rows;  /* a bit for each of them that was met */
};

/* Spares most symbols the patterns. */
static bool may_match(const char *name)
{
	if (strncmp(name, "_Z", 2) == 0)
		return name[2] == 'n' || name[2] == 'd';
	return strstr(name, "alloc") || strstr(name, "free") || strstr(name, "memalign");
}

static void consider(void *context, const char *name, uint64_t offset)
{
	struct search *search = context;

	for (size_t row = 0; may_match(name) && row < search->rows_wanted; row++) {
		const size_t count = search->found->list.count;
		struct allocator_function *added;

		if (fnmatch(functions[row].pattern, name, FNM_EXTMATCH))
			continue;
		search->rows |= 1U << row;
		if (count && search->found->list.items[count - 1].offset == offset)
			return;
		added = ARRAY_PUSH(&search->found->list);
		if (added)
			*added = (struct allocator_function){ offset, functions[row].call };
	}
}

/* In glibc's case operator new calls malloc(), and needs no probe for exceptions to run into. */
static void note_own_new(void *context, const char *name, uint64_t offset)
{
	struct search *search = context;

	(void)offset;
	if (may_match(name) && !fnmatch(PLAIN("mallocx|tc_malloc|mi_malloc"), name, FNM_EXTMATCH))
		search->rows_wanted = ARRAY_SIZE(functions);
}

static int compare_calls(const void *a, const void *b)
{
	return COMPARE(((const struct allocator_function *)a)->call,
		       ((const struct allocator_function *)b)->call);
}

void allocator_functions_read(int fd, struct allocator_functions *out)
{
	AUTO(elf_symbols_free) struct elf_symbols *symbols = NULL;
	struct search search = { .found = out, .rows_wanted = ROW_OF_NEW };

	if (!elf_symbols_read(fd, &symbols)) {
		elf_symbols_each(symbols, note_own_new, &search);
		elf_symbols_each(symbols, consider, &search);
	}
	out->has_new = search.rows >> ROW_OF_NEW;
	/* libstdc++'s operators only pass the call on. */
	if ((search.rows & 3) != 3)
		ARRAY_FREE(&out->list);
	ARRAY_SORT(&out->list, compare_calls);
}
