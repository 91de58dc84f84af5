// SPDX-License-Identifier: MIT
/* Probing for tracepoints, in made-up kernel types. */
#include "testing.h"

#include <bpf/btf.h>
#include <errno.h>

#include "kernel/trace/hooks.h"

static void test_a_hook_needs_its_tracepoint_and_enough_arguments(UNUSED void **state)
{
	struct btf *btf = btf__new_empty();
	int pointer = btf__add_ptr(btf, 0), function = btf__add_func_proto(btf, 0);

	for (int i = 0; i < 3; i++)
		assert_int_equal(btf__add_func_param(btf, NULL, pointer), 0);
	assert_true(btf__add_typedef(btf, "btf_trace_two", btf__add_ptr(btf, function)) > 0);
	assert_true(btf__add_typedef(btf, "btf_trace_odd", pointer) > 0);

	assert_int_equal(hook_arguments(btf, "two"), 2);
	assert_int_equal(hook_arguments(btf, "odd"), -ENOENT);
	assert_true(hook_available(btf, &(struct hook){ .tracepoint = "two", .arguments = 2 }));
	assert_false(hook_available(btf, &(struct hook){ .tracepoint = "two", .arguments = 3 }));
	assert_false(hook_available(btf, &(struct hook){ .tracepoint = "absent" }));
	btf__free(btf);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_hook_needs_its_tracepoint_and_enough_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
