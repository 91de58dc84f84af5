// SPDX-License-Identifier: MIT
/* Counts cached pages by file, in bounded memory: when it is full, small files are merged. */
#include "account/file_table.h"

#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>

#include "account/decode/path.h"
#include "account/state.h"
#include "base/cleanup.h"

#define PARTS_MIN 4096
#define PARTS_MAX (1 << 22)
#define FIRST_SLOTS 65536 /* each doubling costs a pass over all parts */
#define SLOTS_PER_PART 4

void file_table_init(struct file_table *table, int64_t budget_bytes)
{
	int64_t fitting = budget_bytes / (int64_t)(2 * sizeof(struct file_part) +
						   SLOTS_PER_PART * sizeof(uint32_t));

	*table = (struct file_table){ .parts_max = MIN(MAX(fitting, PARTS_MIN), PARTS_MAX) };
}

void file_table_free(struct file_table *table)
{
	ARRAY_FREE(&table->parts);
	memory_free(&table->index);
}

int64_t file_table_memory_bytes(const struct file_table *table)
{
	return (int64_t)(table->parts.count * sizeof(struct file_part) +
			 table->index_slots * sizeof(uint32_t));
}

static bool same_part(const struct file_part *a, const struct file_part *b)
{
	return a->mapping == b->mapping && a->memcg_data == b->memcg_data && a->node == b->node &&
	       (a->class == FILE_SHMEM) == (b->class == FILE_SHMEM) &&
	       (a->mapping || (a->class == b->class && a->super == b->super));
}

static size_t first_slot(const struct file_table *table, const struct file_part *part)
{
	return ((part->mapping ^ part->memcg_data >> 3) * 0x9e3779b97f4a7c15ULL) >> 32 &
	       (table->index_slots - 1);
}

static uint32_t *slot_for(const struct file_table *table, const struct file_part *part)
{
	for (size_t slot = first_slot(table, part);; slot++) {
		uint32_t *place = &table->index[slot & (table->index_slots - 1)];

		if (!*place || same_part(&table->parts.items[*place - 1], part))
			return place;
	}
}

static void absorb(struct file_part *into, const struct file_part *part)
{
	into->unmapped_pages += part->unmapped_pages;
	into->mapped_pages += part->mapped_pages;
	into->dirty_pages += part->dirty_pages;
}

/* Indexes the parts anew, and merges those that have become equal. */
static bool rebuild(struct file_table *table, size_t slots)
{
	uint32_t *index = calloc(slots, sizeof(*index));
	size_t kept = 0;

	if (!index)
		return false;
	free(table->index);
	table->index = index;
	table->index_slots = slots;
	ARRAY_FOR_EACH(part, &table->parts) {
		uint32_t *place = slot_for(table, part);

		if (*place) {
			absorb(&table->parts.items[*place - 1], part);
		} else {
			table->parts.items[kept++] = *part;
			*place = kept;
		}
	}
	table->parts.count = kept;
	return true;
}

static bool is_metadata(struct reader *reader, uint64_t inode)
{
	uint64_t mode = read_field(reader, inode, "inode.i_mode");

	if (S_ISREG(mode))
		return read_field(reader, inode, "inode.i_ino") == BTRFS_BTREE_INODE_OBJECTID &&
		       inode_magic(reader, inode) == BTRFS_SUPER_MAGIC;
	return inode && !S_ISDIR(mode) && !S_ISLNK(mode);
}

/* No other anonymous inode has pages in the page cache. */
static bool is_guest_memory(struct reader *reader, uint64_t super)
{
	const uint64_t magic = read_field(reader, super, "super_block.s_magic");

	return magic == GUEST_MEMFD_FS_MAGIC || magic == ANON_INODE_FS_MAGIC;
}

/* A mapping nearly always lies in its inode, which then points at it. That saves a read. */
static void find_inodes(struct reader *reader, const struct file_part *parts, size_t count,
			uint64_t *inodes)
{
	for (size_t i = 0; i < count; i++)
		inodes[i] = field_container(reader, parts[i].inode ? 0 : parts[i].mapping,
					    "inode.i_data");
	reader_prefetch(reader, inodes, count, field_offset(reader, "inode.i_size"));
	for (size_t i = 0; i < count; i++)
		if (inodes[i] &&
		    read_field(reader, inodes[i], "inode.i_mapping") != parts[i].mapping)
			inodes[i] = read_field(reader, parts[i].mapping, "address_space.host");
}

static void classify_batch(struct reader *reader, struct file_part *parts, size_t count)
{
	uint64_t objects[PREFETCH_MAX] = { 0 };

	find_inodes(reader, parts, count, objects);
	for (size_t i = 0; i < count; i++) {
		if (!objects[i])
			continue;
		parts[i].inode = objects[i];
		parts[i].super = read_field(reader, objects[i], "inode.i_sb");
		parts[i].deleted = !read_field(reader, objects[i], "inode.i_nlink");
		if (parts[i].class == FILE_DISK && is_metadata(reader, objects[i]))
			parts[i].class = FILE_METADATA;
		if (parts[i].class != FILE_SHMEM && is_guest_memory(reader, parts[i].super))
			parts[i].class = FILE_GUEST;
	}
}

static void classify(struct census *census)
{
	struct file_table *table = &census->files;

	for (size_t i = 0; i < table->parts.count; i += PREFETCH_MAX)
		classify_batch(&census->reader, table->parts.items + i,
			       MIN(table->parts.count - i, PREFETCH_MAX));
}

static bool merge_small_files(struct census *census)
{
	struct file_table *table = &census->files;
	uint64_t small = 1;
	size_t mergeable = 0;

	classify(census);
	for (; mergeable < table->parts.count / 2; small *= 2) {
		mergeable = 0;
		ARRAY_FOR_EACH(part, &table->parts)
			mergeable += file_part_pages(part) < 2 * small;
	}
	ARRAY_FOR_EACH(part, &table->parts)
		if (file_part_pages(part) < small)
			part->mapping = part->inode = 0;
	table->lost_pages_max += small;
	if (!rebuild(table, table->index_slots))
		return false;
	/* What is left may be a part for each of very many cgroups. */
	if (table->parts.count > table->parts_max * 3 / 4) {
		ARRAY_FOR_EACH(part, &table->parts)
			if (!part->mapping)
				part->memcg_data = 0;
		table->lost_cgroups = true;
		if (!rebuild(table, table->index_slots))
			return false;
	}
	/* Or for each of very many file systems, which cost the kernel far more than us. */
	table->parts_max = MAX(table->parts_max, table->parts.count * 3 / 2);
	return true;
}

static bool insert(struct census *census, const struct file_part *part)
{
	struct file_table *table = &census->files;
	uint32_t *place;

	if (table->parts.count >= table->parts_max && !merge_small_files(census))
		return false;
	if ((!table->index || 2 * table->parts.count >= table->index_slots) &&
	    !rebuild(table, MAX(2 * table->index_slots, FIRST_SLOTS)))
		return false;

	place = slot_for(table, part);
	if (*place) {
		absorb(&table->parts.items[*place - 1], part);
		return true;
	}
	if (!ARRAY_PUSH(&table->parts))
		return false;
	*place = table->parts.count;
	table->parts.items[*place - 1] = *part;
	return true;
}

static void insert_waiting(struct census *census)
{
	struct file_table *table = &census->files;

	for (size_t i = 0; table->index && i < table->waiting_count; i++) {
		const uint32_t place = table->index[first_slot(table, &table->waiting[i])];

		if (place) {
			__builtin_prefetch(&table->parts.items[place - 1].mapping, 1);
			__builtin_prefetch(&table->parts.items[place - 1].class, 1);
		}
	}
	for (size_t i = 0; i < table->waiting_count; i++)
		table->exhausted |= !insert(census, &table->waiting[i]);
	table->waiting_count = 0;
}

void file_table_count(struct census *census, const struct page_info *page, uint32_t node,
		      uint64_t pages, uint64_t mapped_pages)
{
	struct file_table *table = &census->files;
	const struct file_part part = {
		.mapping = page->owner,
		.memcg_data = page->memcg_data,
		.unmapped_pages = pages - mapped_pages,
		.mapped_pages = mapped_pages,
		/* Shared memory is nearly always flagged dirty, but is never written back. */
		.dirty_pages = page->dirty && page->kind == PAGE_FILE ? pages : 0,
		.node = node,
		.class = page->kind == PAGE_SHMEM ? FILE_SHMEM : FILE_DISK,
	};

	census->tallies.cached += (int64_t)(pages * PAGE_BYTES);
	if (table->waiting_count && same_part(&table->waiting[table->waiting_count - 1], &part)) {
		absorb(&table->waiting[table->waiting_count - 1], &part);
		return;
	}
	if (table->waiting_count == FILE_PARTS_WAITING)
		insert_waiting(census);
	table->waiting[table->waiting_count++] = part;
	if (table->index)
		__builtin_prefetch(&table->index[first_slot(table, &part)]);
}

int file_table_finish(struct census *census)
{
	struct file_table *table = &census->files;

	insert_waiting(census);
	ARRAY_SORT_BY_FIRST_WORD(&table->parts);
	classify(census);
	ARRAY_FOR_EACH(part, &table->parts) {
		struct sheet *sheet = ledger_sheet(&census->ledger, part->node);
		int64_t bytes = (int64_t)(part->unmapped_pages * PAGE_BYTES);

		if (part->class == FILE_METADATA || part->class == FILE_GUEST) {
			sheet->lines[LINE_CACHE_FILE] -= bytes;
			sheet->lines[part->class == FILE_GUEST ? LINE_KERNEL_PINNED :
								 LINE_CACHE_BUFFERS] += bytes;
		}
	}
	return table->exhausted ? -ENOMEM : 0;
}
