// SPDX-License-Identifier: MIT
/* The linker puts kallsyms first, then the tables of exports with their names, and then BTF. */
#include "kernel/dump/constants.h"

#include <errno.h>
#include <linux/btf.h>

#include "base/hash.h"

#define SEARCHED_BYTES_MAX ((uint64_t)64 << 20)
#define BTF_BYTES_MAX ((uint64_t)64 << 20)
#define NAME_BYTES 128

/* Every kernel exports it. */
#define ANCHOR "\0init_task"

/* Each is the distance from the member itself. */
struct kernel_symbol {
	int32_t value;
	int32_t name;
	int32_t space;
};

size_t constants_btf_bytes(struct dump_memory *memory, uint64_t address)
{
	struct btf_header header;
	uint64_t bytes;

	dump_memory_read(memory, address, &header, sizeof(header));
	bytes = (uint64_t)header.hdr_len + header.str_off + header.str_len;
	if (header.magic != BTF_MAGIC || header.version != BTF_VERSION ||
	    header.hdr_len < sizeof(header) || header.type_off || header.str_off < header.type_len)
		return 0;
	return bytes <= BTF_BYTES_MAX ? bytes : 0;
}

uint64_t constants_find_btf(struct dump_memory *memory, uint64_t start)
{
	uint32_t words[PAGE_BYTES / sizeof(uint32_t)];

	for (uint64_t page = start & -PAGE_BYTES;
	     page - (start & -PAGE_BYTES) < SEARCHED_BYTES_MAX &&
	     dump_memory_read(memory, page, words, sizeof(words));
	     page += PAGE_BYTES)
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (words[i] == (BTF_MAGIC | BTF_VERSION << 16) &&
			    constants_btf_bytes(memory, page + i * sizeof(words[0])))
				return page + i * sizeof(words[0]);
	return 0;
}

/* The last one, as the names of the exports come late. */
static uint64_t find_anchor_name(struct dump_memory *memory, uint64_t start, uint64_t end)
{
	char text[PAGE_BYTES + sizeof(ANCHOR)];
	uint64_t last = 0;

	for (uint64_t at = start; at < end; at += PAGE_BYTES) {
		const char *found = dump_memory_read(memory, at, text, sizeof(text)) ?
					    memmem(text, sizeof(text), ANCHOR, sizeof(ANCHOR)) :
					    NULL;

		last = found ? at + (found - text) + 1 : last;
	}
	return last;
}

static uint64_t find_entry(struct dump_memory *memory, uint64_t start, uint64_t name)
{
	int32_t words[PAGE_BYTES / sizeof(int32_t)];

	for (uint64_t page = name & -PAGE_BYTES; page >= start; page -= PAGE_BYTES) {
		dump_memory_read(memory, page, words, sizeof(words));
		for (size_t i = 0; i < ARRAY_SIZE(words); i++)
			if (words[i] && page + i * sizeof(words[0]) + words[i] == name)
				return page + i * sizeof(words[0]) -
				       offsetof(struct kernel_symbol, name);
	}
	return 0;
}

static char *read_name(struct dump_memory *memory, uint64_t address, char name[NAME_BYTES + 1])
{
	name[NAME_BYTES] = '\0';
	dump_memory_read(memory, address, name, NAME_BYTES);
	return name;
}

/* An entry is one whose name lies after it and before `end`, and begins where another ends. */
static bool read_entry(struct dump_memory *memory, uint64_t at, uint64_t end, struct export *out)
{
	struct kernel_symbol entry;
	char name[NAME_BYTES + 1];

	dump_memory_read(memory, at, &entry, sizeof(entry));
	out->address = at + entry.value;
	out->name = at + offsetof(struct kernel_symbol, name) + entry.name;
	if (entry.name <= 0 || out->name >= end)
		return false;
	read_name(memory, out->name, name);
	out->hash = hash_bytes(name, strlen(name));
	return *name;
}

int exports_find(struct dump_memory *memory, uint64_t start, uint64_t end, struct exports *out)
{
	const uint64_t name =
		end - start <= SEARCHED_BYTES_MAX ? find_anchor_name(memory, start, end) : 0;
	uint64_t at = name ? find_entry(memory, start, name) : 0;
	struct export export;

	while (at > start && read_entry(memory, at - sizeof(struct kernel_symbol), end, &export))
		at -= sizeof(struct kernel_symbol);
	for (; at && read_entry(memory, at, end, &export); at += sizeof(struct kernel_symbol)) {
		struct export *added = ARRAY_PUSH(&out->list);

		if (!added)
			return -ENOMEM;
		*added = export;
	}
	return 0;
}

uint64_t exports_address(const struct exports *exports, struct dump_memory *memory,
			 const char *name)
{
	const uint32_t hash = hash_bytes(name, strlen(name));
	char found[NAME_BYTES + 1];

	ARRAY_FOR_EACH(export, &exports->list)
		if (export->hash == hash &&
		    strcmp(read_name(memory, export->name, found), name) == 0)
			return export->address;
	return 0;
}
