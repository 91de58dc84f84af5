// SPDX-License-Identifier: MIT
/* Pages that change between the sweep and the search for their holders. */
#include "account/madeup.h"

#include <string.h>

#include "base/cleanup.h"

#define VICTIM 4096
#define BYSTANDER 4608

struct change {
	enum use before;
	enum use after;
	unsigned int order;
	enum line line; /* of a block that stays as it was before */
	bool mapped_after;
};

static const struct change *pending;

static void change_behind_the_sweep(struct madeup *machine, const struct kmem_read *read)
{
	if (read->address < geometry_struct_page(&machine->geometry, BYSTANDER + HUGE_PAGES))
		return;
	madeup_describe(machine, VICTIM, pending->after, pending->order);
	if (pending->mapped_after)
		madeup_count_mapping(machine, VICTIM, pending->order ? 2 : 1);
	machine->meddle = NULL;
}

static int64_t transient_bytes(const struct snapshot *snapshot)
{
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		if (kind_is(holding->kind, KIND_TRANSIENT))
			return holding->bytes;
	return 0;
}

static void test_what_changed_is_neither_pinned_nor_unaccounted(void **state)
{
	static const struct change changes[] = {
		{ USE_ANON, USE_BUDDY, 0, LINE_KERNEL_PINNED, false },
		{ USE_ANON, USE_BUDDY, HUGE_ORDER, LINE_KERNEL_PINNED, false },
		{ USE_ANON, USE_ANON, 0, LINE_KERNEL_PINNED, true },
		{ USE_ANON, USE_ANON, HUGE_ORDER, LINE_KERNEL_PINNED, true },
		{ USE_TRUNCATED, USE_PERCPU, 0, LINE_KERNEL_PINNED, false },
		{ USE_PLAIN, USE_ANON, 0, LINE_UNACCOUNTED_UNTYPED, true },
		{ USE_COMPOUND, USE_SLAB, 3, LINE_UNACCOUNTED_UNTYPED, false },
		{ USE_CHARGED, USE_BUDDY, 3, LINE_KERNEL_OTHER, false },
	};

	for (pending = changes; pending < changes + ARRAY_SIZE(changes); pending++) {
		AUTO(madeup_free) struct madeup *machine = madeup_new(dialect_of(state));
		int64_t pages[LINE_COUNT] = { [LINE_KERNEL_OTHER] = 1 << pending->order };

		pages[pending->line] += 1 << pending->order;
		madeup_describe(machine, VICTIM, pending->before, pending->order);
		madeup_describe(machine, BYSTANDER, pending->before, pending->order);
		machine->meddle = change_behind_the_sweep;
		assert_sheet(machine, pages);
		assert_int_equal(transient_bytes(machine->snapshot), bytes_of(1 << pending->order));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_EACH_DIALECT(test_what_changed_is_neither_pinned_nor_unaccounted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
