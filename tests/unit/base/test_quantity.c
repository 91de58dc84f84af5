// SPDX-License-Identifier: MIT
/* Numbers, times and sizes. */
#include "base/quantity.h"

#include <errno.h>

#include "base/array.h"
#include "testing.h"

#define MS INT64_C(1000000)

/* A negative `expected` is an error, which must leave the result alone. */
static void check(int (*parse)(const char *, int64_t *), const char *text, int64_t expected)
{
	int64_t value = -1;
	int err = parse(text, &value);

	if (err != MIN(expected, 0) || value != MAX(expected, -1))
		fail_msg("'%s' gave %lld, error %d", text, (long long)value, err);
}

static void test_times(UNUSED void **state)
{
	check(quantity_parse_time, "500ms", 500 * MS);
	check(quantity_parse_time, "2", 2000 * MS);
	check(quantity_parse_time, "2s", 2000 * MS);
	check(quantity_parse_time, ".1", 100 * MS);
	check(quantity_parse_time, "5m", 300000 * MS);
	check(quantity_parse_time, "1.5h", 5400000 * MS);
	check(quantity_parse_time, "7d", 604800000 * MS);
	check(quantity_parse_time, "5M", -EINVAL);
	check(quantity_parse_time, "1m30s", 90000 * MS);
	check(quantity_parse_time, "1h 30min", 5400000 * MS);
	check(quantity_parse_time, "10min", 600000 * MS);
	check(quantity_parse_time, "1w", 604800000 * MS);
	check(quantity_parse_time, "7days", 604800000 * MS);
	check(quantity_parse_time, "2 hours", 7200000 * MS);
	check(quantity_parse_time, "1h30", -EINVAL);
	check(quantity_parse_time, "106751d106751d", -ERANGE);
	check(quantity_parse_time, "106752d", -ERANGE);
}

static void test_sizes(UNUSED void **state)
{
	check(quantity_parse_size, "4096", 4096);
	check(quantity_parse_size, "10B", 10);
	check(quantity_parse_size, "64k", 64 * KIB);
	check(quantity_parse_size, "256Mi", 256 * MIB);
	check(quantity_parse_size, "256MB", 256 * MIB);
	check(quantity_parse_size, "1.5 GiB", 1536 * MIB);
	check(quantity_parse_size, "2T", 2048 * GIB);
	check(quantity_parse_size, "1iB", -EINVAL);
	check(quantity_parse_size, "1MM", -EINVAL);
	check(quantity_parse_size, "8388608T", -ERANGE);
}

static void test_counts(UNUSED void **state)
{
	check(quantity_parse_count, "010", 10);
	check(quantity_parse_count, "1.5", -EINVAL);
	check(quantity_parse_count, "1k", -EINVAL);
	check(quantity_parse_count, "9223372036854775808", -ERANGE);
}

static void test_what_only_strtod_calls_a_number_is_refused(UNUSED void **state)
{
	static const char *const texts[] = {
		"", "-1", " 1", ".", "s", "nan", "inf", "0x10", "1e3"
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		check(quantity_parse_count, texts[i], -EINVAL);
		check(quantity_parse_time, texts[i], -EINVAL);
		check(quantity_parse_size, texts[i], -EINVAL);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_times),
		cmocka_unit_test(test_sizes),
		cmocka_unit_test(test_counts),
		cmocka_unit_test(test_what_only_strtod_calls_a_number_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
