// SPDX-License-Identifier: MIT
/* The idle bitmap, with a plain file in its place. */
#include "kernel/proc/idle_pages.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "tests/unit/testing.h"

static int open_bitmap(const uint64_t *words, size_t bytes, struct idle_pages *pages)
{
	int fd = memfd_create("bitmap", 0);
	char path[32];

	assert_int_equal(write(fd, words, bytes), bytes);
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_int_equal(idle_pages_open(path, pages), 0);
	return fd;
}

static void test_only_the_marked_frames_are_written(void **state)
{
	AUTO(idle_pages_close) struct idle_pages pages = { .fd = -1 };
	uint64_t words[3] = { 0 };
	AUTO(fd_close) int fd = open_bitmap(words, sizeof(words), &pages);

	(void)state;
	idle_pages_mark(&pages, 1);
	idle_pages_mark(&pages, 63);
	idle_pages_mark(&pages, 130);
	assert_int_equal(idle_pages_finish(&pages), 0);
	assert_int_equal(pread(fd, words, sizeof(words), 0), sizeof(words));
	assert_int_equal(words[0], 0x8000000000000002);
	assert_int_equal(words[1], 0);
	assert_int_equal(words[2], 4);
}

static void test_a_cleared_bit_is_a_touch(void **state)
{
	AUTO(idle_pages_close) struct idle_pages pages = { .fd = -1 };
	const uint64_t words[2] = { 2, 1 };

	(void)state;
	close(open_bitmap(words, sizeof(words), &pages));
	assert_true(idle_pages_touched(&pages, 0));
	assert_false(idle_pages_touched(&pages, 1));
	assert_false(idle_pages_touched(&pages, 64));
	assert_true(idle_pages_touched(&pages, 65));
	assert_int_equal(idle_pages_finish(&pages), 0);
}

static void test_the_last_word_that_the_kernel_withholds_counts_as_touched(UNUSED void **state)
{
	AUTO(idle_pages_close) struct idle_pages pages = { .fd = -1 };

	close(open_bitmap((uint64_t[]){ UINT64_MAX }, sizeof(uint64_t), &pages));
	assert_true(idle_pages_touched(&pages, 64));
	assert_int_equal(idle_pages_finish(&pages), 0);
}

static void test_a_word_is_read_once_in_a_round(UNUSED void **state)
{
	AUTO(idle_pages_close) struct idle_pages pages = { .fd = -1 };
	const uint64_t idle[2] = { UINT64_MAX, UINT64_MAX }, touched[2] = { 0 };
	AUTO(fd_close) int fd = open_bitmap(idle, sizeof(idle), &pages);

	assert_false(idle_pages_touched(&pages, 1) || idle_pages_touched(&pages, 64));
	assert_int_equal(pwrite(fd, touched, sizeof(touched), 0), sizeof(touched));
	assert_false(idle_pages_touched(&pages, 2));
	assert_int_equal(idle_pages_finish(&pages), 0);
	assert_true(idle_pages_touched(&pages, 2));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_only_the_marked_frames_are_written),
		cmocka_unit_test(test_a_cleared_bit_is_a_touch),
		cmocka_unit_test(test_the_last_word_that_the_kernel_withholds_counts_as_touched),
		cmocka_unit_test(test_a_word_is_read_once_in_a_round),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
