// SPDX-License-Identifier: MIT
/* Look-ups in a small made-up BTF. */
#include "kernel/fake_root.h"

#include <bpf/btf.h>
#include <limits.h>

#include "base/cleanup.h"
#include "kernel/types.h"

static struct btf *make_btf(void)
{
	struct btf *btf = btf__new_empty();
	int word = btf__add_int(btf, "long", 8, 0), pair, alias, unnamed;

	pair = btf__add_struct(btf, "pair", 16);
	btf__add_field(btf, "first", word, 0, 0);
	btf__add_field(btf, "second", word, 64, 0);
	alias = btf__add_typedef(btf, "pair_t", btf__add_const(btf, pair));
	unnamed = btf__add_union(btf, NULL, 16);
	btf__add_field(btf, "links", alias, 0, 0);
	btf__add_struct(btf, "thing", 8);
	btf__add_field(btf, "unrelated", word, 0, 0);
	btf__add_struct(btf, "thing", 32);
	btf__add_field(btf, "bits", word, 14, 11);
	btf__add_field(btf, NULL, unnamed, 128, 0);
	btf__add_enum(btf, "colour", 4);
	btf__add_enum_value(btf, "NONE", -1);
	btf__add_enum64(btf, NULL, 8, false);
	btf__add_enum64_value(btf, "WIDE", 1ULL << 40);
	return btf;
}

static void write_btf(const struct btf *btf, const char *path, uint32_t cut_bytes)
{
	uint32_t bytes;
	const void *raw = btf__raw_data(btf, &bytes);
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	assert_int_equal(fwrite(raw, bytes - cut_bytes, 1, file), 1);
	assert_int_equal(fclose(file), 0);
}

/* Loads it through a file that lacks its last `cut_bytes`. */
static int load(const char *root, uint32_t cut_bytes, struct types **out)
{
	struct btf *btf = make_btf();
	char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/vmlinux", root);
	write_btf(btf, path, cut_bytes);
	btf__free(btf);
	return types_load_from(path, out);
}

static struct kmem_field assert_field(const struct types *types, const char *path, uint32_t offset,
				      uint32_t bytes)
{
	struct kmem_field field;

	assert_true(types_field(types, path, &field));
	assert_int_equal(field.offset, offset);
	assert_int_equal(field.bytes, bytes);
	return field;
}

static void test_fields(void **state)
{
	AUTO(types_free) struct types *types = NULL;
	struct kmem_field field;

	assert_int_equal(load(*state, 0, &types), 0);
	assert_field(types, "pair", 0, 16);
	assert_field(types, "thing.links", 16, 16);
	assert_field(types, "thing.links.second", 24, 8);
	field = assert_field(types, "thing.bits", 1, 3);
	assert_int_equal(field.bit_offset, 6);
	assert_int_equal(field.bit_count, 11);
	assert_false(types_field(types, "thing.link", &field));
	assert_false(types_field(types, "thing.second", &field));
	assert_false(types_field(types, "pair.first.more", &field));
	assert_false(types_field(types, "colour", &field));
}

static void test_constants(void **state)
{
	AUTO(types_free) struct types *types = NULL;
	int64_t value;

	assert_int_equal(load(*state, 0, &types), 0);
	assert_true(types_constant(types, "colour.NONE", &value) && value == -1);
	assert_true(types_constant(types, ".WIDE", &value) && value == 1024 * GIB);
	assert_false(types_constant(types, "colour.WIDE", &value));
	assert_false(types_constant(types, "colour", &value));
}

/* Replaces the module `disk`, whose struct has a pair of the kernel's at that offset. */
static void load_module(const char *root, uint32_t offset)
{
	struct btf *base = make_btf(), *btf = btf__new_empty_split(base);
	char path[PATH_MAX], fresh[PATH_MAX];

	btf__add_struct(btf, "drive", offset + 16);
	btf__add_field(btf, "heads", btf__find_by_name(base, "pair"), offset * 8, 0);
	btf__add_enum(btf, "speed", 4);
	btf__add_enum_value(btf, "FAST", 7);
	(void)snprintf(fresh, sizeof(fresh), "%s/fresh", root);
	(void)snprintf(path, sizeof(path), "%s/disk", root);
	write_btf(btf, fresh, 0);
	assert_int_equal(rename(fresh, path), 0);
	btf__free(btf);
	btf__free(base);
}

static void test_a_module_is_read_when_named(void **state)
{
	AUTO(types_free) struct types *types = NULL;
	struct kmem_field field;
	int64_t bytes, value;

	load_module(*state, 8);
	assert_int_equal(load(*state, 0, &types), 0);
	bytes = types_memory_bytes(types);
	assert_false(types_field(types, "drive", &field));
	assert_false(types_field(types, "dis:drive", &field));
	assert_field(types, "disk:pair.second", 8, 8);
	assert_field(types, "built_in:pair.second", 8, 8);
	assert_int_equal(types_memory_bytes(types), bytes);

	assert_field(types, "disk:drive.heads.second", 16, 8);
	assert_true(types_constant(types, "disk:speed.FAST", &value) && value == 7);
	assert_false(types_field(types, "disk:speed", &field));
	assert_true(types_memory_bytes(types) > bytes);
}

static void test_modules_come_and_go(void **state)
{
	AUTO(types_free) struct types *types = NULL;
	struct kmem_field field;
	char path[PATH_MAX];

	assert_int_equal(load(*state, 0, &types), 0);
	assert_false(types_field(types, "disk:drive", &field));
	load_module(*state, 8);
	assert_field(types, "disk:drive.heads", 8, 16);
	load_module(*state, 32);
	assert_field(types, "disk:drive.heads", 32, 16);
	(void)snprintf(path, sizeof(path), "%s/disk", (const char *)*state);
	assert_int_equal(unlink(path), 0);
	assert_false(types_field(types, "disk:drive", &field));
}

static void test_a_cut_file_is_refused(void **state)
{
	AUTO(capture_close) struct capture errors;
	struct types *types = NULL;
	int err;

	capture_open_stderr(&errors);
	err = load(*state, 10, &types);
	assert_contains(capture_text(&errors), "CONFIG_DEBUG_INFO_BTF");
	assert_int_equal(err, ERR_UNSUPPORTED);
	assert_null(types);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FAKE_ROOT(test_fields),
		IN_FAKE_ROOT(test_constants),
		IN_FAKE_ROOT(test_a_module_is_read_when_named),
		IN_FAKE_ROOT(test_modules_come_and_go),
		IN_FAKE_ROOT(test_a_cut_file_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
