// SPDX-License-Identifier: MIT
/* Reads segments and symbols with libelf, never by mapping: the file may shrink. */
#include "symbols/elf_symbols.h"

#include <errno.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "symbols/elf_file.h"

#define SEGMENTS_MAX 256

struct function {
	uint64_t start;
	uint64_t bytes;
	const char *name;
};

struct elf_symbols {
	ARRAY(GElf_Phdr) segments;
	ARRAY(struct function) functions; /* ascending; of aliases, the plainest is last */
	ARRAY(char *) name_tables;
};

static Elf_Data *section_data(Elf_Scn *section, uint32_t type, uint64_t bytes_max)
{
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header) || header.sh_type != type ||
	    header.sh_size > bytes_max || header.sh_flags & SHF_COMPRESSED)
		return NULL;
	data = elf_getdata(section, NULL);
	return data && data->d_buf ? data : NULL;
}

/* Reads the first table of that type. */
static int read_functions(struct elf_symbols *symbols, Elf *elf, uint32_t type)
{
	Elf_Data *table, *names;
	Elf_Scn *section = NULL;
	GElf_Shdr header = { 0 };
	GElf_Sym symbol;
	char **copy;

	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, &header) && header.sh_type == type)
			break;
	table = section_data(section, type, ELF_TABLE_BYTES_MAX);
	names = section_data(elf_getscn(elf, header.sh_link), SHT_STRTAB, ELF_TABLE_BYTES_MAX);
	if (!table || !names)
		return 0;
	copy = ARRAY_PUSH(&symbols->name_tables);
	if (copy)
		*copy = calloc(1, names->d_size + 1);
	if (!copy || !*copy)
		return -ENOMEM;
	memcpy(*copy, names->d_buf, names->d_size);

	for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
		struct function *function;

		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
		    !symbol.st_size || symbol.st_name >= names->d_size || !(*copy)[symbol.st_name])
			continue;
		function = ARRAY_PUSH(&symbols->functions);
		if (!function)
			return -ENOMEM;
		*function = (struct function){ symbol.st_value, symbol.st_size,
					       *copy + symbol.st_name };
	}
	return 0;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;
	const size_t enough = 256;

	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return COMPARE(a->name[0] != '_', b->name[0] != '_')			   ?:
		       COMPARE(strnlen(b->name, enough), strnlen(a->name, enough)) ?:
		       strncmp(a->name, b->name, enough);
}

static int add_functions(struct elf_symbols *symbols, Elf *elf)
{
	int err = read_functions(symbols, elf, SHT_SYMTAB) ?:
							     read_functions(symbols, elf, SHT_DYNSYM);

	ARRAY_SORT(&symbols->functions, compare_functions);
	return err;
}

static int read_segments(struct elf_symbols *symbols, Elf *elf)
{
	GElf_Phdr header, *segment;
	size_t count;

	if (elf_getphdrnum(elf, &count) || count > SEGMENTS_MAX)
		return -ENOEXEC;
	for (int i = 0; i < (int)count && gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		segment = ARRAY_PUSH(&symbols->segments);
		if (!segment)
			return -ENOMEM;
		*segment = header;
	}
	return 0;
}

int elf_symbols_read(int fd, struct elf_symbols **out)
{
	AUTO(elf_symbols_free) struct elf_symbols *symbols = calloc(1, sizeof(*symbols));
	AUTO(elf_close) Elf *elf = elf_start(fd, ELF_C_READ);
	int err;

	if (!symbols)
		return -ENOMEM;
	if (elf_kind(elf) != ELF_K_ELF)
		return -ENOEXEC;
	err = read_segments(symbols, elf) ?: add_functions(symbols, elf);
	if (!err)
		*out = MOVE(symbols);
	return err;
}

void elf_symbols_free(struct elf_symbols **symbols)
{
	if (!*symbols)
		return;
	ARRAY_FOR_EACH(table, &(*symbols)->name_tables)
		free(*table);
	ARRAY_FREE(&(*symbols)->name_tables);
	ARRAY_FREE(&(*symbols)->functions);
	ARRAY_FREE(&(*symbols)->segments);
	memory_free(symbols);
}

int elf_symbols_add(struct elf_symbols *symbols, int debug_fd)
{
	AUTO(elf_close) Elf *elf = elf_start(debug_fd, ELF_C_READ);

	return elf ? add_functions(symbols, elf) : -ENOEXEC;
}

static const char *function_at(const struct elf_symbols *symbols, uint64_t address)
{
	const struct function *functions = symbols->functions.items;
	size_t low = 0, high = symbols->functions.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (functions[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - functions[low - 1].start >= functions[low - 1].bytes)
		return NULL;
	return functions[low - 1].name;
}

const char *elf_symbols_find(const struct elf_symbols *symbols, uint64_t offset)
{
	ARRAY_FOR_EACH(segment, &symbols->segments)
		if (offset >= segment->p_offset && offset - segment->p_offset < segment->p_filesz)
			return function_at(symbols, offset - segment->p_offset + segment->p_vaddr);
	return NULL;
}

void elf_symbols_each(const struct elf_symbols *symbols, function_visitor visit, void *context)
{
	ARRAY_FOR_EACH(function, &symbols->functions)
		ARRAY_FOR_EACH(segment, &symbols->segments)
			if (function->start - segment->p_vaddr < segment->p_filesz)
				visit(context, function->name,
				      function->start - segment->p_vaddr + segment->p_offset);
}
