// SPDX-License-Identifier: MIT
/* Cached, guarded reads of kernel objects. */
#include "account/decode/reader.h"

#include <errno.h>
#include <string.h>

#include "account/decode/page.h"
#include "base/cleanup.h"
#include "machine/arch.h"

/* A system call costs as much as copying a few KiB, and a line never crosses a page. */
#define LINE_BYTES 512
#define LINES 1024
/* A prefetch shares its system call, so it copies only those parts of a line that it asks for. */
#define PART_BYTES 64
#define PATH_SLOTS 1024

struct known_path {
	const char *path;
	bool exists;
	union {
		struct kmem_field field;
		int64_t constant;
	};
};

struct line_tag {
	uint64_t address;
	uint64_t parts; /* a bit for each that was copied */
};

struct reader_cache {
	struct line_tag tags[LINES];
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
	memset(reader->cache->tags, 0, sizeof(reader->cache->tags));
	reader->wasted_steps = 0;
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

static bool pfn_is_safe(struct reader *reader, uint64_t pfn)
{
	const struct page_layout *layout = reader->fragile;
	uint64_t flags;

	if (!geometry_range(reader->geometry, pfn))
		return false;
	if (!layout)
		return true;
	return read_bytes(reader, geometry_struct_page(reader->geometry, pfn), &flags,
			  sizeof(flags)) &&
	       !(flags & layout->flags.poisoned) && !page_is_unaccepted(reader, layout, pfn);
}

/* Outside the direct map an address can lead to a device, so see where it goes first. */
static bool translate(struct reader *reader, uint64_t address, uint64_t *pfn)
{
	const struct geometry *geometry = reader->geometry;

	*pfn = geometry->root_table_pfn;
	/* In a damaged dump. Reading that table would lead back here. */
	if (*pfn >= geometry_end_pfn(geometry))
		return false;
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

bool reader_pfn(struct reader *reader, uint64_t address, uint64_t *pfn)
{
	const struct geometry *geometry = reader->geometry;

	if (address < geometry->direct_map)
		return false;
	*pfn = (address - geometry->direct_map) >> PAGE_SHIFT;
	if (*pfn >= geometry_end_pfn(geometry) && !translate(reader, address, pfn))
		return false;
	return geometry_range(geometry, *pfn);
}

bool reader_page_pfn(const struct reader *reader, uint64_t page, uint64_t *pfn)
{
	const struct geometry *geometry = reader->geometry;

	if (page < geometry->vmemmap || (page - geometry->vmemmap) % geometry->struct_page_bytes)
		return false;
	*pfn = (page - geometry->vmemmap) / geometry->struct_page_bytes;
	return geometry_range(geometry, *pfn);
}

static bool address_is_safe(struct reader *reader, uint64_t address)
{
	const struct geometry *geometry = reader->geometry;
	uint64_t pfn;

	if (address >= geometry_memmap_start(geometry) &&
	    address < geometry_struct_page(geometry, geometry_end_pfn(geometry)))
		return true;
	return reader_pfn(reader, address, &pfn) && pfn_is_safe(reader, pfn);
}

/* The parts that hold these bytes, which lie within one line. */
static inline uint64_t parts_of(uint64_t address, size_t bytes)
{
	const uint64_t first = address % LINE_BYTES / PART_BYTES;
	const uint64_t last = (address % LINE_BYTES + bytes - 1) / PART_BYTES;

	return (2ULL << last) - (1ULL << first);
}

static inline uint8_t *place_of(struct reader_cache *cache, uint64_t address)
{
	return cache->lines[scatter(address / LINE_BYTES, LINES)] + address % LINE_BYTES;
}

static inline bool is_cached(const struct reader_cache *cache, uint64_t address, size_t bytes)
{
	const struct line_tag *tag = &cache->tags[scatter(address / LINE_BYTES, LINES)];

	return tag->address == address - address % LINE_BYTES &&
	       !(parts_of(address, bytes) & ~tag->parts);
}

/* Each read is of whole parts of one line, into their place. */
static void fetch(struct reader *reader, struct kmem_read *reads, size_t count)
{
	reader->kmem->read(reader->kmem->context, reads, count);
	for (const struct kmem_read *read = reads; read < reads + count; read++) {
		const uint64_t line = read->address - read->address % LINE_BYTES;
		struct line_tag *tag = &reader->cache->tags[scatter(line / LINE_BYTES, LINES)];

		if (tag->address != line || read->failed)
			*tag = (struct line_tag){ .address = line };
		if (!read->failed)
			tag->parts |= parts_of(read->address, read->bytes);
	}
}

static bool fetch_line(struct reader *reader, uint64_t line)
{
	struct kmem_read read = {
		.address = line,
		.to = place_of(reader->cache, line),
		.bytes = LINE_BYTES,
	};

	if (!address_is_safe(reader, line))
		return false;
	fetch(reader, &read, 1);
	return !read.failed;
}

/* The bytes lie within one line. NULL if they cannot be read. */
static inline const uint8_t *bytes_at(struct reader *reader, uint64_t address, size_t bytes)
{
	return is_cached(reader->cache, address, bytes) ||
			       fetch_line(reader, address - address % LINE_BYTES) ?
		       place_of(reader->cache, address) :
		       NULL;
}

void reader_prefetch(struct reader *reader, const uint64_t *objects, size_t count, size_t bytes)
{
	struct kmem_read reads[4 * PREFETCH_MAX];
	size_t wanted = 0;

	for (size_t i = 0; i < count; i++) {
		const uint64_t end = roundup(objects[i] + bytes, PART_BYTES);

		for (uint64_t at = objects[i] - objects[i] % PART_BYTES, span;
		     at && at < end && wanted < ARRAY_SIZE(reads); at += span) {
			span = MIN(end - at, LINE_BYTES - at % LINE_BYTES);
			if (!is_cached(reader->cache, at, span) &&
			    !(wanted && reads[wanted - 1].address == at &&
			      reads[wanted - 1].bytes >= span) &&
			    address_is_safe(reader, at))
				reads[wanted++] = (struct kmem_read){
					.address = at,
					.to = place_of(reader->cache, at),
					.bytes = span,
				};
		}
	}
	fetch(reader, reads, wanted);
}

bool read_bytes(struct reader *reader, uint64_t address, void *to, size_t bytes)
{
	for (size_t done = 0; done < bytes;) {
		const size_t span = MIN(bytes - done, LINE_BYTES - (address + done) % LINE_BYTES);
		const uint8_t *from = bytes_at(reader, address + done, span);

		if (!from) {
			reader->failures += address != 0;
			memset(to, 0, bytes);
			return false;
		}
		memcpy((uint8_t *)to + done, from, span);
		done += span;
	}
	return true;
}

/* Up to 8 bytes, zero-extended. A load of constant size is far cheaper than a copy. */
static inline uint64_t read_value(struct reader *reader, uint64_t address, size_t bytes)
{
	const uint64_t word = address - address % sizeof(uint64_t);
	uint64_t value = 0;

	if (!bytes || address + bytes > word + sizeof(value) ||
	    !is_cached(reader->cache, word, sizeof(value))) {
		read_bytes(reader, address, &value, bytes);
		return value;
	}
	memcpy(&value, place_of(reader->cache, word), sizeof(value));
	return value >> 8 * (address - word) & ~0ULL >> (64 - 8 * bytes);
}

uint64_t read_word(struct reader *reader, uint64_t address)
{
	return read_value(reader, address, sizeof(uint64_t));
}

uint64_t read_slot(struct reader *reader, uint64_t array, uint64_t index)
{
	return array ? read_word(reader, array + index * sizeof(uint64_t)) : 0;
}

uint64_t read_field(struct reader *reader, uint64_t object, const char *path)
{
	const struct known_path *known = require(reader, path, false);
	const struct kmem_field field = known->field;
	uint64_t value;

	if (!object || !known->exists)
		return 0;
	value = read_value(reader, object + field.offset, MIN(field.bytes, sizeof(value)));
	return field.bit_count ? value >> field.bit_offset & ~0ULL >> (64 - field.bit_count) :
				 value;
}

void read_fields(struct reader *reader, uint64_t *objects, size_t count, const char *path)
{
	for (size_t done = 0, batch; done < count; done += batch) {
		uint64_t fields[PREFETCH_MAX];

		batch = MIN(count - done, PREFETCH_MAX);
		for (size_t i = 0; i < batch; i++)
			fields[i] = field_address(reader, objects[done + i], path);
		reader_prefetch(reader, fields, batch,
				MIN(field_bytes(reader, path), sizeof(uint64_t)));
		for (size_t i = done; i < done + batch; i++)
			objects[i] = read_field(reader, objects[i], path);
	}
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
