// SPDX-License-Identifier: MIT
/* The option table, through a made-up command. */
#include "cli/options.h"

#include "base/cleanup.h"
#include "cli/command.h"
#include "model/site.h"
#include "machine/tracing.h"
#include "testing.h"

#define ARGUMENTS(...) ((char *[]){ "memacct", __VA_ARGS__, NULL })

static const struct command command = {
	.name = "demo",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.options = ~OPTION(BYTES),
	.formats = FORMAT(TEXT) | FORMAT(JSON),
};

static int parse(char **argv, struct options *options)
{
	int argc = 0;

	while (argv[argc])
		argc++;
	return options_parse(&command, argc, argv, options);
}

static void assert_refused(char **argv, const char *message)
{
	AUTO(capture_close) struct capture log;
	struct options options;
	int err;

	capture_open_stderr(&log);
	err = parse(argv, &options);
	assert_contains(capture_text(&log), message);
	assert_int_equal(err, ERR_USAGE);
}

static void test_values_reach_their_fields(UNUSED void **state)
{
	char **argv = ARGUMENTS("--pid=7", "--cgroup", "/a", "file", "--by=user", "--sort=swap",
				"--top=3", "--format=json", "--table=lines", "-o", "out",
				"--duration=2", "--trace=slab,faults", "--max-memory=1M");
	struct options options;

	assert_int_equal(parse(argv, &options), 0);
	assert_int_equal(options.query.filter.pid, 7);
	assert_string_equal(options.query.filter.cgroup, "/a");
	assert_int_equal(options.query.by, BY_USER);
	assert_string_equal(options.query.sort, "swap");
	assert_int_equal(options.query.top, 3);
	assert_int_equal(options.format, FORMAT_JSON);
	assert_int_equal(options.table, TABLE_LINES);
	assert_string_equal(options.output, "out");
	assert_int_equal(options.duration_ns, 2000000000);
	assert_int_equal(options.trace, TRACE_SLAB | TRACE_FAULTS);
	assert_int_equal(options.max_memory_bytes, MIB);
	assert_int_equal(options.operand_count, 1);
	assert_string_equal(options.operands[0], "file");
}

static void test_the_later_of_terse_and_verbose_wins(UNUSED void **state)
{
	struct options options;

	assert_int_equal(parse(ARGUMENTS("-tv", "file"), &options), 0);
	assert_true(options.given & OPTION(VERBOSE));
	assert_int_equal(parse(ARGUMENTS("-vt", "file"), &options), 0);
	assert_false(options.given & OPTION(VERBOSE));
}

static void test_a_later_kind_replaces_and_a_later_trace_adds(UNUSED void **state)
{
	char **argv =
		ARGUMENTS("--kind=pages", "--kind=slab", "--trace=pages", "--trace=slab", "file");
	struct options options;

	assert_int_equal(parse(argv, &options), 0);
	assert_int_equal(options.kinds, 1U << SITE_SLAB);
	assert_int_equal(options.trace, TRACE_PAGES | TRACE_SLAB);
}

static void test_a_command_takes_only_what_it_chose(UNUSED void **state)
{
	struct options options;

	assert_refused(ARGUMENTS("--bytes"),
		       "memacct: demo takes no --bytes; it is an option of report");
	assert_refused(ARGUMENTS("--format=csv"), "'csv' is not one of text, json\n");
	assert_refused(ARGUMENTS("a", "b"), "unexpected argument 'b'");
	assert_refused(ARGUMENTS("-v"), "demo needs FILE");
	assert_int_equal(parse(ARGUMENTS("--help"), &options), 0);
}

static void test_bad_values_are_named(UNUSED void **state)
{
	assert_refused(ARGUMENTS("--pid"), "requires an argument");
	assert_refused(ARGUMENTS("--pid=x"), "--pid: 'x' is not a whole number");
	assert_refused(ARGUMENTS("--pid=1", "--pid=2"), "--pid can be given only once");
	assert_refused(ARGUMENTS("--top=0"), "--top must be more than 0");
	assert_refused(ARGUMENTS("--cgroup="), "--cgroup: the NAME is empty");
	assert_refused(ARGUMENTS("--duration=1y"), "'1y' is not a time such as 500ms");
	assert_refused(ARGUMENTS("--max-memory=99999999T"), "'99999999T' is too large");
	assert_refused(ARGUMENTS("--trace=slab,"), "'' is not one of faults, mmap");
	assert_refused(ARGUMENTS("--trace=slab,none"), "none cannot be part of a list");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_values_reach_their_fields),
		cmocka_unit_test(test_the_later_of_terse_and_verbose_wins),
		cmocka_unit_test(test_a_later_kind_replaces_and_a_later_trace_adds),
		cmocka_unit_test(test_a_command_takes_only_what_it_chose),
		cmocka_unit_test(test_bad_values_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
