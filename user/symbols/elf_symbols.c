// SPDX-License-Identifier: MIT
/* Reads segments, symbols and the build id with libelf, never by mapping: the file may shrink. */
#include "symbols/elf_symbols.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/cleanup.h"

#define BUILD_ID_BYTES_MAX 64
#define BUILD_ID_TEXT_BYTES (2 * BUILD_ID_BYTES_MAX + 1)
#define NOTES_BYTES_MAX 4096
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
	char build_id[BUILD_ID_TEXT_BYTES]; /* or "" */
};

int elf_open_regular(int directory, const char *path)
{
	AUTO(fd_close) int handle = openat(directory, path, O_PATH | O_CLOEXEC);
	struct stat status;
	char again[32];
	int fd;

	if (handle < 0 || fstat(handle, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENOEXEC;
	(void)snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

static void elf_close(Elf **elf)
{
	elf_end(*elf);
}

/* libelf allocates for every section at once, and only a 16-bit count of them is bounded. */
static Elf *begin(int fd)
{
	union {
		Elf32_Ehdr narrow;
		Elf64_Ehdr wide;
	} header;

	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.wide.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.wide.e_ident[EI_CLASS] == ELFCLASS32 ?
		    !header.narrow.e_shnum && header.narrow.e_shoff :
		    !header.wide.e_shnum && header.wide.e_shoff)
		return NULL;
	elf_version(EV_CURRENT);
	return elf_begin(fd, ELF_C_READ, NULL);
}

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

static void read_build_id(Elf *elf, char out[BUILD_ID_TEXT_BYTES])
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		Elf_Data *data = section_data(section, SHT_NOTE, NOTES_BYTES_MAX);
		size_t next = 0, name, value;
		GElf_Nhdr note;

		while (data && (next = gelf_getnote(data, next, &note, &name, &value))) {
			const unsigned char *bytes = data->d_buf;

			if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof("GNU") ||
			    memcmp(bytes + name, "GNU", sizeof("GNU")) != 0 ||
			    note.n_descsz > BUILD_ID_BYTES_MAX)
				continue;
			for (size_t i = 0; i < note.n_descsz; i++)
				(void)snprintf(out + 2 * i, 3, "%02x", bytes[value + i]);
			return;
		}
	}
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
	AUTO(elf_close) Elf *elf = begin(fd);
	int err;

	if (!symbols)
		return -ENOMEM;
	if (elf_kind(elf) != ELF_K_ELF)
		return -ENOEXEC;
	read_build_id(elf, symbols->build_id);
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

int elf_symbols_add_debug(struct elf_symbols *symbols, int root)
{
	char path[BUILD_ID_TEXT_BYTES + 64], build_id[BUILD_ID_TEXT_BYTES] = "";
	AUTO(fd_close) int fd = -1;
	AUTO(elf_close) Elf *elf = NULL;

	if (!symbols->build_id[0])
		return -ENOENT;
	(void)snprintf(path, sizeof(path), "usr/lib/debug/.build-id/%.2s/%s.debug",
		       symbols->build_id, symbols->build_id + 2);
	fd = elf_open_regular(root, path);
	elf = fd < 0 ? NULL : begin(fd);
	if (elf)
		read_build_id(elf, build_id);
	return strcmp(build_id, symbols->build_id) != 0 ? -ENOENT : add_functions(symbols, elf);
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
