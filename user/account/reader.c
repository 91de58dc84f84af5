// SPDX-License-Identifier: MIT
/* Cached, guarded reads of kernel objects. */
#include "account/reader.h"

#include <errno.h>
#include <string.h>

#include "account/page.h"
#include "base/cleanup.h"
#include "model/arch.h"

/* A system call costs as much as copying a few KiB, and a line never crosses a page. */
#define LINE_BYTES 512
#define LINES 1024
#define PATH_SLOTS 1024

struct known_path {
	const char *path;
	bool exists;
	union {
		struct kmem_field field;
		int64_t constant;
	};
};

struct reader_cache {
	uint64_t line_addresses[LINES];
	uint8_t lines[LINES][LINE_BYTES];
	struct known_path paths[PATH_SLOTS];
};

int reader_init(struct reader *reader, const struct kmem *kmem, const struct geometry *geometry)
{
	*reader = (struct reader){
		.kmem = kmem,
		.geometry = geometry,
		.cache = calloc(1, sizeof(struct reader_cache)),
	};
	return reader->cache ? 0 : -ENOMEM;
}

void reader_destroy(struct reader *reader)
{
	memory_free(&reader->cache);
}

int64_t reader_memory_bytes(void)
{
	return sizeof(struct reader_cache);
}

void reader_forget(struct reader *reader)
{
	memset(reader->cache->line_addresses, 0, sizeof(reader->cache->line_addresses));
}

static size_t scatter(uint64_t value, size_t slots)
{
	return (value * 0x9e3779b97f4a7c15ULL >> 40) % slots;
}

/* Paths are literals, so their address identifies them. A few hundred exist. */
static const struct known_path *look_up(struct reader *reader, const char *path, bool is_constant)
{
	const struct kmem *kmem = reader->kmem;
	size_t slot = scatter((uintptr_t)path, PATH_SLOTS);
	struct known_path *known = &reader->cache->paths[slot];

	for (int tries = 0; known->path && known->path != path && tries < 16; tries++)
		known = &reader->cache->paths[++slot % PATH_SLOTS];
	if (known->path != path) {
		*known = (struct known_path){ .path = path };
		known->exists = is_constant ?
					kmem->constant(kmem->context, path, &known->constant) :
					kmem_find_field(kmem, path, &known->field);
	}
	return known;
}

static const struct known_path *require(struct reader *reader, const char *path, bool is_constant)
{
	const struct known_path *known = look_up(reader, path, is_constant);

	if (!known->exists && !reader->missing)
		reader->missing = path;
	return known;
}

bool has_field(struct reader *reader, const char *path)
{
	return look_up(reader, path, false)->exists;
}

uint64_t field_offset(struct reader *reader, const char *path)
{
	return require(reader, path, false)->field.offset;
}

uint64_t field_bytes(struct reader *reader, const char *path)
{
	return require(reader, path, false)->field.bytes;
}

uint64_t field_address(struct reader *reader, uint64_t object, const char *path)
{
	const struct known_path *known = require(reader, path, false);

	return object && known->exists ? object + known->field.offset : 0;
}

uint64_t field_container(struct reader *reader, uint64_t field, const char *path)
{
	const struct known_path *known = require(reader, path, false);

	return field && known->exists ? field - known->field.offset : 0;
}

int64_t constant(struct reader *reader, const char *path)
{
	return require(reader, path, true)->constant;
}

int64_t constant_or(struct reader *reader, const char *path, int64_t otherwise)
{
	const struct known_path *known = look_up(reader, path, true);

	return known->exists ? known->constant : otherwise;
}

static bool frame_is_safe(struct reader *reader, uint64_t pfn)
{
	uint64_t address = geometry_descriptor(reader->geometry, pfn);
	uint8_t descriptors[2 * DESCRIPTOR_BYTES_MAX] = { 0 };
	const struct page_layout *layout = reader->fragile;
	struct page page;

	if (!geometry_range(reader->geometry, pfn))
		return false;
	if (!layout)
		return true;
	if (!read_bytes(reader, address, descriptors, layout->descriptor_bytes) ||
	    (read_word(reader, address) & layout->flags.poisoned))
		return false;
	/* Only the first page of an unaccepted block is typed, so the others decide by that one. */
	address = geometry_descriptor(reader->geometry, pfn >> BUDDY_ORDER_MAX << BUDDY_ORDER_MAX);
	read_bytes(reader, address, descriptors, layout->descriptor_bytes);
	page_decode(layout, descriptors, address, &page);
	return page.kind != PAGE_UNACCEPTED;
}

/* Outside the direct map an address can lead to a device, so see where it goes first. */
static bool translate(struct reader *reader, uint64_t address, uint64_t *pfn)
{
	const struct geometry *geometry = reader->geometry;

	*pfn = geometry->root_table_pfn;
	for (unsigned int level = geometry->table_levels; level; level--) {
		uint64_t index = (address >> level_shift(level)) % TABLE_ENTRIES;
		uint64_t entry = read_slot(reader, geometry_direct(geometry, *pfn), index);
		enum entry_kind kind = entry_decode(entry, level, geometry->entries, pfn);

		if (kind == ENTRY_KIND_PAGE) {
			*pfn += (address % (1ULL << level_shift(level))) >> PAGE_SHIFT;
			return true;
		}
		if (kind != ENTRY_KIND_TABLE || !geometry_range(geometry, *pfn))
			break;
	}
	return false;
}

bool reader_frame(struct reader *reader, uint64_t address, uint64_t *pfn)
{
	const struct geometry *geometry = reader->geometry;

	if (address < geometry->direct_map)
		return false;
	*pfn = (address - geometry->direct_map) >> PAGE_SHIFT;
	if (*pfn >= geometry_end_pfn(geometry) && !translate(reader, address, pfn))
		return false;
	return geometry_range(geometry, *pfn);
}

bool reader_page_frame(const struct reader *reader, uint64_t page, uint64_t *pfn)
{
	const struct geometry *geometry = reader->geometry;

	if (page < geometry->vmemmap || (page - geometry->vmemmap) % geometry->descriptor_bytes)
		return false;
	*pfn = (page - geometry->vmemmap) / geometry->descriptor_bytes;
	return geometry_range(geometry, *pfn);
}

static bool address_is_safe(struct reader *reader, uint64_t address)
{
	const struct geometry *geometry = reader->geometry;
	uint64_t pfn;

	if (address >= geometry_memmap_start(geometry) &&
	    address < geometry_descriptor(geometry, geometry_end_pfn(geometry)))
		return true;
	return reader_frame(reader, address, &pfn) && frame_is_safe(reader, pfn);
}

static const uint8_t *line_at(struct reader *reader, uint64_t line)
{
	struct reader_cache *cache = reader->cache;
	size_t slot = scatter(line, LINES);

	if (line && cache->line_addresses[slot] == line)
		return cache->lines[slot];
	if (!address_is_safe(reader, line))
		return NULL;
	cache->line_addresses[slot] =
		kmem_copy(reader->kmem, line, cache->lines[slot], LINE_BYTES) ? line : 0;
	return cache->line_addresses[slot] ? cache->lines[slot] : NULL;
}

void reader_prefetch(struct reader *reader, const uint64_t *objects, size_t count, size_t bytes)
{
	struct reader_cache *cache = reader->cache;
	struct kmem_read reads[4 * PREFETCH_MAX];
	size_t wanted = 0;

	for (size_t i = 0; i < count; i++) {
		for (uint64_t line = objects[i] - objects[i] % LINE_BYTES;
		     line && line < objects[i] + bytes && wanted < ARRAY_SIZE(reads);
		     line += LINE_BYTES) {
			size_t slot = scatter(line, LINES);

			if (cache->line_addresses[slot] != line &&
			    !(wanted && reads[wanted - 1].address == line) &&
			    address_is_safe(reader, line))
				reads[wanted++] = (struct kmem_read){
					.address = line,
					.to = cache->lines[slot],
					.bytes = LINE_BYTES,
				};
		}
	}
	reader->kmem->read(reader->kmem->context, reads, wanted);
	for (size_t i = 0; i < wanted; i++)
		cache->line_addresses[scatter(reads[i].address, LINES)] =
			reads[i].failed ? 0 : reads[i].address;
}

bool read_bytes(struct reader *reader, uint64_t address, void *to, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		size_t skip = (address + done) % LINE_BYTES;
		size_t part = MIN(bytes - done, LINE_BYTES - skip);
		const uint8_t *line = line_at(reader, address + done - skip);

		if (!line) {
			reader->failures += address != 0;
			memset(to, 0, bytes);
			return false;
		}
		memcpy((uint8_t *)to + done, line + skip, part);
		done += part;
	}
	return true;
}

uint64_t read_word(struct reader *reader, uint64_t address)
{
	uint64_t word;

	read_bytes(reader, address, &word, sizeof(word));
	return word;
}

uint64_t read_slot(struct reader *reader, uint64_t array, uint64_t index)
{
	return array ? read_word(reader, array + index * sizeof(uint64_t)) : 0;
}

uint64_t read_field(struct reader *reader, uint64_t object, const char *path)
{
	const struct known_path *known = require(reader, path, false);
	struct kmem_field field = known->field;
	uint64_t value = 0, address = object + field.offset;
	const uint8_t *line;

	if (!object || !known->exists)
		return 0;
	/* A copy of constant size is one load, and nearly every field is a word within a line. */
	line = field.bytes == sizeof(value) && address % sizeof(value) == 0 ?
		       line_at(reader, address - address % LINE_BYTES) :
		       NULL;
	if (line)
		memcpy(&value, line + address % LINE_BYTES, sizeof(value));
	else
		read_bytes(reader, address, &value, MIN(field.bytes, sizeof(value)));
	return field.bit_count ? value >> field.bit_offset & ~0ULL >> (64 - field.bit_count) :
				 value;
}

char *read_string(struct reader *reader, uint64_t address, char *to, size_t bytes)
{
	size_t done = 0;

	/* Line by line: the string may end just before memory that cannot be read. */
	while (done + 1 < bytes) {
		size_t part = MIN(bytes - 1 - done, LINE_BYTES - (address + done) % LINE_BYTES);

		if (!read_bytes(reader, address + done, to + done, part) ||
		    memchr(to + done, '\0', part))
			return to;
		done += part;
	}
	to[done] = '\0';
	return to;
}
