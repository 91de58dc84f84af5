// SPDX-License-Identifier: MIT
/* A tab lists columns that only some of its types of row have, so a misspelt one would not show. */
#include "testing.h"

#include <string.h>

#include "tui/tab.h"

static void test_every_column_of_a_tab_exists(UNUSED void **state)
{
	const struct {
		const struct tab *tab;
		const struct row_type *of_census, *of_tick;
	} tabs[] = {
		{ &cgroup_tab, &cgroup_rows, &tick_cgroup_rows },
		{ &process_tab, &process_rows, &tick_process_rows },
		{ &holding_tab, &holding_rows, &holding_rows },
		{ &slab_tab, &allocator_rows, &allocator_rows },
		{ &why_tab, &why_rows, &why_rows },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tabs); i++)
		for (const char *const *name = tabs[i].tab->columns; *name; name++)
			if (strcmp(*name, GROWTH) != 0 && strcmp(*name, TREND) != 0 &&
			    !column_find(tabs[i].of_census, *name) &&
			    !column_find(tabs[i].of_tick, *name))
				fail_msg("%s has no column %s", tabs[i].tab->title, *name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_column_of_a_tab_exists),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
