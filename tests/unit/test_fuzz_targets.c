// SPDX-License-Identifier: MIT
/* The short form of `make fuzz`: each target gets its seeds, and the same mutants in every run. */
#include <glob.h>
#include <string.h>

#include "base/cleanup.h"
#include "testing.h"
#include "tests/fuzz/mutate.h"
#include "tests/fuzz/scratch.h"
#include "tests/fuzz/target.h"

#define TARGETS_MAX 32
#define CHANGES_MAX 3

static bool run_changed(const struct target *target, const char *seed, int changes,
			unsigned short random[3])
{
	static uint8_t data[TARGET_INPUT_MAX_BYTES];
	size_t bytes;
	AUTO(memory_free) char *contents = file_contents(seed, &bytes);

	assert_in_range(bytes, 1, sizeof(data));
	memcpy(data, contents, bytes);
	while (changes--)
		bytes = mutate(data, bytes, sizeof(data), nrand48(random));
	return target_run(target, data, bytes);
}

static void test_target(void **state)
{
	const struct target *target = *state;
	AUTO(globfree) glob_t seeds = { 0 };
	unsigned short random[3] = { 1, 2, 3 };
	unsigned int accepted = 0;
	char pattern[PATH_MAX];

	(void)snprintf(pattern, sizeof(pattern), FIXTURES "/../../fuzz/seeds/%s/*", target->name);
	assert_int_equal(glob(pattern, 0, NULL, &seeds), 0);
	for (size_t i = 0; i < seeds.gl_pathc; i++) {
		if (!run_changed(target, seeds.gl_pathv[i], 0, random))
			fail_msg("the seed %s is refused", seeds.gl_pathv[i]);
		for (size_t round = i; round < target->short_rounds; round += seeds.gl_pathc)
			accepted += run_changed(target, seeds.gl_pathv[i],
						1 + (int)(nrand48(random) % CHANGES_MAX), random);
	}
	/* Otherwise only the first checks of the parser have been tried. */
	assert_true(accepted > target->short_rounds / 20);
}

int main(void)
{
	struct CMUnitTest tests[TARGETS_MAX];
	size_t count = 0;

	for (; targets[count]; count++)
		tests[count] = (struct CMUnitTest){ .name = targets[count]->name,
						    .test_func = test_target,
						    .initial_state = (void *)targets[count] };
	print_message("After a crash its input is in %s\n", scratch_path("input").text);
	return _cmocka_run_group_tests("fuzz targets", tests, count, NULL, NULL);
}
