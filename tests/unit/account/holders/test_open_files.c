// SPDX-License-Identifier: MIT
/* A table of descriptors whose memory was freed and used again during the census. */
#include "account/madeup.h"

#include <string.h>
#include <sys/stat.h>

#include "account/holders/files/open_files.h"

#define SLOTS 64
#define STALE_SLOT 3

/* Each is the first word of its object, but for the table's size. */
static bool table_field(void *machine, const char *path, struct kmem_field *out)
{
	*out = (struct kmem_field){ .bytes = sizeof(uint64_t) };
	if (strcmp(path, "fdtable.max_fds") == 0)
		out->offset = sizeof(uint64_t);
	else if (strcmp(path, "files_struct.fdt") != 0 && strcmp(path, "fdtable.fd") != 0)
		return madeup_field(machine, path, out);
	return true;
}

static uint64_t object_of(struct madeup *machine, const uint64_t *words, size_t count)
{
	const uint64_t object = madeup_object(machine, count * sizeof(*words));

	memcpy(madeup_at(machine, object), words, count * sizeof(*words));
	return object;
}

/* How many files are found in a full table that has `word` in one slot. */
static size_t files_found(uint64_t word)
{
	AUTO(madeup_free) struct madeup *machine = madeup_new(LINUX_6_12);
	struct task task = { .pid = 1, .mm = madeup_space(machine) };
	struct machine view = { .geometry = &machine->geometry, .tasks = &machine->tasks };
	AUTO(snapshot_free) struct snapshot *snapshot = snapshot_new();
	struct census census = { .machine = &view, .snapshot = snapshot, .tables_bytes = GIB };
	struct reader reader;
	struct holder_context ctx = { .census = &census, .reader = &reader };
	uint64_t slots[SLOTS], table;
	size_t count;

	for (size_t fd = 0; fd < SLOTS; fd++) {
		slots[fd] = madeup_object(machine, 64);
		madeup_new_file(machine, S_IFCHR);
		madeup_set(machine, slots[fd], "file.f_inode",
			   madeup_get(machine, machine->file, "address_space.host"));
	}
	slots[STALE_SLOT] = word;
	ctx.open_index = open_index_new(&census);
	table = object_of(machine, (uint64_t[]){ object_of(machine, slots, SLOTS), SLOTS }, 2);
	task.files = object_of(machine, &table, 1);
	*(const struct task **)ARRAY_PUSH(&census.threads) = &task;
	machine->kmem.field = table_field;
	assert_int_equal(reader_init(&reader, &machine->kmem, &machine->geometry), 0);
	assert_int_equal(hold_open_files(&ctx), 0);
	count = ctx.open_objects.count;
	open_index_free(&ctx.open_index);
	ARRAY_FREE(&ctx.open_objects);
	ARRAY_FREE(&census.threads);
	reader_destroy(&reader);
	return count;
}

static void test_a_closed_descriptor_is_passed_over(UNUSED void **state)
{
	assert_int_equal(files_found(0), SLOTS - 1);
}

static void test_a_word_that_is_no_kernel_address_ends_the_table(UNUSED void **state)
{
	assert_int_equal(files_found(USER_BASE), STALE_SLOT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_closed_descriptor_is_passed_over),
		cmocka_unit_test(test_a_word_that_is_no_kernel_address_ends_the_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
