/* SPDX-License-Identifier: MIT */
/* The page cache by file, as the sweep meets it. */
#pragma once

#include "account/decode/page.h"

struct census;

enum file_class {
	FILE_DISK,
	FILE_SHMEM,
	FILE_METADATA, /* a block device, or a file system's own inode */
	FILE_GUEST,    /* a guest_memfd, which nothing can reclaim or swap */
};

/* The pages of one file that are on one node and charged to one cgroup. */
struct file_part {
	uint64_t mapping; /* 0 for the small files that made room for others */
	uint64_t memcg_data;
	uint64_t inode;
	uint64_t super;
	uint32_t unmapped_pages;
	uint32_t mapped_pages;
	uint32_t dirty_pages;
	uint16_t node;
	uint8_t class;
	bool deleted;
};

static inline uint64_t file_part_pages(const struct file_part *part)
{
	return (uint64_t)part->unmapped_pages + part->mapped_pages;
}

/* Files come in no order. Looking up many at once lets their cache misses overlap. */
#define FILE_PARTS_WAITING 64

struct file_table {
	struct file_part waiting[FILE_PARTS_WAITING];
	size_t waiting_count;
	ARRAY(struct file_part) parts; /* in the end, by ascending mapping */
	uint32_t *index;	       /* open addressing; places in `parts`, counted from 1 */
	size_t index_slots;
	size_t parts_max;
	/* Not 0 once the table has been full: any file may lack up to this many pages. */
	uint64_t lost_pages_max;
	bool lost_cgroups; /* the merged small files of all cgroups are together */
	bool exhausted;
};

void file_table_init(struct file_table *table, int64_t budget_bytes);
void file_table_free(struct file_table *table);
int64_t file_table_memory_bytes(const struct file_table *table);

/* For each cached folio, whose unmapped pages the sweep has posted to cache.file or cache.shmem. */
void file_table_count(struct census *census, const struct page_info *page, uint32_t node,
		      uint64_t pages, uint64_t mapped_pages);

/* Looks at each file's inode, and moves the pages of what is no ordinary file to their line. */
int file_table_finish(struct census *census);
