// SPDX-License-Identifier: MIT
/* The ELF reader, on small files that the tests lay out themselves. */
#include "kernel/fake_root.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "symbols/debug_file.h"
#include "symbols/elf_file.h"
#include "symbols/elf_symbols.h"

/* The code lies at this offset in the file, and at another address. */
#define OFFSET 0x1000
#define ADDRESS 0x403000
#define NAMES "\0first\0__second\0second\0data"
#define DEBUG_FILE "usr/lib/debug/.build-id/ab/cdef01.debug"

enum {
	SYMBOLS = 1,
	STRINGS,
	NOTE,
	SECTIONS
};

struct image {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Sym symbols[5];
	struct {
		Elf64_Nhdr header;
		char owner[4];
		unsigned char id[4];
	} note;
	char names[sizeof(NAMES)];
	Elf64_Shdr sections[SECTIONS];
};

#define SECTION(type, member)                                                                      \
	.sh_type = (type), .sh_offset = offsetof(struct image, member),                            \
	.sh_size = sizeof(((struct image *)0)->member)

/* `table` is the type of its symbol table; SHT_NULL makes it stripped. */
static struct image image_with(uint32_t table)
{
	return (struct image){
		.header = { .e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB,
					 EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_version = EV_CURRENT,
			    .e_phoff = offsetof(struct image, segment),
			    .e_shoff = offsetof(struct image, sections),
			    .e_phentsize = sizeof(Elf64_Phdr),
			    .e_phnum = 1,
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = SECTIONS },
		.segment = { PT_LOAD, PF_X, OFFSET, ADDRESS, .p_filesz = 0x100 },
		.symbols = { { 0 },
			     { 16, STT_FUNC, 0, 1, ADDRESS + 0x20, 0x10 },
			     { 7, STT_FUNC, 0, 1, ADDRESS + 0x20, 0x10 },
			     { 1, STT_FUNC, 0, 1, ADDRESS, 0x10 },
			     { 23, STT_OBJECT, 0, 1, ADDRESS + 0x40, 0x10 } },
		.note = { { 4, 4, NT_GNU_BUILD_ID }, "GNU", { 0xab, 0xcd, 0xef, 0x01 } },
		.names = NAMES,
		.sections = { [SYMBOLS] = { SECTION(table, symbols), .sh_link = STRINGS },
			      [STRINGS] = { SECTION(SHT_STRTAB, names) },
			      [NOTE] = { SECTION(SHT_NOTE, note), .sh_addralign = 4 } },
	};
}

static int read_image(const struct image *image, size_t bytes, struct elf_symbols **out)
{
	AUTO(fd_close) int fd = memfd_create("image", 0);

	assert_int_equal(write(fd, image, bytes), bytes);
	return elf_symbols_read(fd, out);
}

static void assert_functions(uint32_t table)
{
	AUTO(elf_symbols_free) struct elf_symbols *symbols = NULL;
	const struct image image = image_with(table);

	assert_int_equal(read_image(&image, sizeof(image), &symbols), 0);
	assert_string_equal(elf_symbols_find(symbols, OFFSET), "first");
	assert_string_equal(elf_symbols_find(symbols, OFFSET + 0xf), "first");
	assert_string_equal(elf_symbols_find(symbols, OFFSET + 0x20), "second");
	assert_null(elf_symbols_find(symbols, OFFSET - 1));
	assert_null(elf_symbols_find(symbols, OFFSET + 0x10));
	assert_null(elf_symbols_find(symbols, OFFSET + 0x40));
	assert_null(elf_symbols_find(symbols, ADDRESS));
}

static void test_either_table_names_the_function_that_covers_an_offset(void **state UNUSED)
{
	assert_functions(SHT_SYMTAB);
	assert_functions(SHT_DYNSYM);
}

static void write_debug_file(const char *path, int root, const struct image *image)
{
	AUTO(fd_close) int fd = -1;

	fake_file(path, "", DEBUG_FILE);
	fd = openat(root, DEBUG_FILE, O_WRONLY);
	assert_int_equal(write(fd, image, sizeof(*image)), sizeof(*image));
}

static void test_a_debug_file_counts_only_with_the_same_build_id(void **state)
{
	AUTO(elf_symbols_free) struct elf_symbols *symbols = NULL;
	AUTO(fd_close) int root = open(*state, O_PATH);
	struct image stripped = image_with(SHT_NULL), debug = image_with(SHT_SYMTAB);
	AUTO(elf_close) Elf *elf = NULL;
	AUTO(fd_close) int fd = -1;

	assert_int_equal(read_image(&stripped, sizeof(stripped), &symbols), 0);
	elf = elf_memory((char *)&stripped, sizeof(stripped));
	assert_int_equal(debug_file_open(elf, "/program", root), -ENOENT);
	debug.segment.p_filesz = 0;
	debug.note.id[3]++;
	write_debug_file(*state, root, &debug);
	assert_int_equal(debug_file_open(elf, "/program", root), -ENOENT);
	assert_null(elf_symbols_find(symbols, OFFSET));

	debug.note.id[3]--;
	write_debug_file(*state, root, &debug);
	fd = debug_file_open(elf, "/program", root);
	assert_int_equal(elf_symbols_add(symbols, fd), 0);
	assert_string_equal(elf_symbols_find(symbols, OFFSET), "first");
}

static void test_only_regular_files_are_opened(void **state)
{
	AUTO(fd_close) int root = open(*state, O_PATH);

	assert_int_equal(mkfifoat(root, "fifo", 0600), 0);
	assert_int_equal(elf_open_regular(root, "fifo"), -ENOEXEC);
	assert_int_equal(elf_open_regular(root, "/dev/null"), -ENOEXEC);
	assert_int_equal(elf_open_regular(root, "."), -ENOEXEC);
	assert_int_equal(elf_open_regular(root, "missing"), -ENOENT);
}

static void test_a_truncated_file_names_nothing(void **state UNUSED)
{
	const struct image image = image_with(SHT_SYMTAB);

	for (size_t bytes = 0; bytes < sizeof(image); bytes++) {
		AUTO(elf_symbols_free) struct elf_symbols *symbols = NULL;
		int err = read_image(&image, bytes, &symbols);

		if (err)
			assert_int_equal(err, -ENOEXEC);
		else
			assert_null(elf_symbols_find(symbols, OFFSET));
	}
}

/* The sanitizers judge the rest. */
static void test_any_damaged_byte_is_read_or_refused(void **state UNUSED)
{
	for (size_t bit = 0; bit < sizeof(struct image) * CHAR_BIT; bit++) {
		AUTO(elf_symbols_free) struct elf_symbols *symbols = NULL;
		struct image image = image_with(SHT_SYMTAB);
		int err;

		((unsigned char *)&image)[bit / CHAR_BIT] ^= 1U << bit % CHAR_BIT;
		err = read_image(&image, sizeof(image), &symbols);
		if (err)
			assert_int_equal(err, -ENOEXEC);
		else
			assert_in_range(strlen(elf_symbols_find(symbols, OFFSET) ?: "none"), 1,
					sizeof(image));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_either_table_names_the_function_that_covers_an_offset),
		IN_FAKE_ROOT(test_a_debug_file_counts_only_with_the_same_build_id),
		IN_FAKE_ROOT(test_only_regular_files_are_opened),
		cmocka_unit_test(test_a_truncated_file_names_nothing),
		cmocka_unit_test(test_any_damaged_byte_is_read_or_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
