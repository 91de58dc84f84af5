// SPDX-License-Identifier: MIT
/* The page cache and the hugetlb pool, by file. Small files are summed by file system and cgroup.
 */
#include <inttypes.h>

#include "account/cgroup_name.h"
#include "account/holders/files/file_identity.h"
#include "account/holders/files/huge_padding.h"
#include "account/holders/files/open_files.h"
#include "account/holders/sums.h"
#include "base/hash.h"
#include "base/text.h"
#include "model/trim.h"

/* A file that no one holds gets a holding from this size, or from this part of RAM if larger. */
#define NAMED_BYTES_MIN ((int64_t)256 << 10)
#define NAMED_PART_OF_RAM 16384
/* However small, this many files are named for each removed cgroup that they pin. */
#define NAMED_PINS 4

struct file {
	const struct file_part *largest; /* of its parts */
	int64_t unmapped;
	int64_t mapped;
	int64_t dirty;
};

struct small_key {
	uint64_t super;
	uint64_t memcg;
	uint64_t class;
};

struct small_files {
	UT_hash_handle hh;
	struct small_key key;
	entry_id id;
	size_t named_pins;
};

struct listing {
	struct file_namer namer;
	ARRAY(struct file) files;
	struct small_files *small;
	struct paddings paddings;
	int64_t named_bytes_min;
	struct file unlisted; /* those that were asked for, but found no room */
};

static const enum line class_lines[] = {
	[FILE_DISK] = LINE_CACHE_FILE,
	[FILE_SHMEM] = LINE_CACHE_SHMEM,
	[FILE_METADATA] = LINE_CACHE_BUFFERS,
	[FILE_GUEST] = LINE_KERNEL_PINNED,
};

static void listing_destroy(struct listing *listing)
{
	file_namer_destroy(&listing->namer);
	ARRAY_FREE(&listing->files);
	HASH_FREE_ALL(listing->small);
	paddings_free(&listing->paddings);
}

static int gather_files(const struct file_table *table, struct listing *listing)
{
	struct file *file = NULL;

	ARRAY_FOR_EACH(part, &table->parts) {
		if (!file || !part->mapping || file->largest->mapping != part->mapping) {
			file = ARRAY_PUSH(&listing->files);
			if (!file)
				return -ENOMEM;
			file->largest = part;
		}
		if (file_part_pages(part) > file_part_pages(file->largest))
			file->largest = part;
		file->unmapped += (int64_t)(part->unmapped_pages * PAGE_BYTES);
		file->mapped += (int64_t)(part->mapped_pages * PAGE_BYTES);
		file->dirty += (int64_t)(part->dirty_pages * PAGE_BYTES);
	}
	return 0;
}

static int compare_files(const void *a, const void *b)
{
	const struct file *left = a, *right = b;

	return COMPARE(right->unmapped + right->mapped, left->unmapped + left->mapped);
}

static void name_file(struct file_namer *namer, entry_id id, uint64_t mapping,
		      enum holding_kind kind)
{
	struct holder_context *ctx = namer->ctx;
	enum line line = ledger_entry(ctx->ledger, id)->line;
	uint64_t inode = read_field(ctx->reader, mapping, "address_space.host");
	struct cached_file file = { 0 };

	file_identify(namer, mapping, line == LINE_CACHE_BUFFERS, &file);
	/* The generation tells apart what shares a number: subvolumes, IPC namespaces, reuse. */
	hold_as(ctx, id, kind ?: kind_by_name(file.kind), file.path, "%s:%" PRIu64 ":%" PRIu64,
		file.device, (uint64_t)file.inode,
		read_field(ctx->reader, inode, "inode.i_generation"));
	holding_of(ctx, id)->deleted = file.deleted;
	if (line == LINE_KERNEL_PINNED) {
		hold_as(ctx, id, KIND_GUEST_MEMFD, "guest_memfd of a virtual machine", "%" PRIu64,
			(uint64_t)file.inode);
		holding_of(ctx, id)->deleted = false;
		holding_of(ctx, id)->in_use = true;
	}
}

static struct small_files *small_files_of(struct listing *listing, const struct file_part *part,
					  uint64_t memcg, int64_t bytes)
{
	struct holder_context *ctx = listing->namer.ctx;
	struct small_key key = { part->super, memcg, part->class };
	struct small_files *small;

	HASH_FIND(hh, listing->small, &key, sizeof(key), small);
	if (small)
		return small;
	if (memcg && !sums_admit(ctx, bytes))
		return small_files_of(listing, part, 0, bytes);
	small = malloc(sizeof(*small));
	if (!small)
		return NULL;
	*small = (struct small_files){ .key = key,
				       .id = ledger_open(ctx->ledger, class_lines[part->class]) };
	HASH_ADD(hh, listing->small, key, sizeof(key), small);
	if (!HASH_ADDED(small)) {
		free(small);
		return NULL;
	}
	hold_as(ctx, small->id, KIND_FILES,
		key.super ? names_format(ctx->names, "small files in %s",
					 file_system_name(&listing->namer, key.super)) :
			    "files that were evicted meanwhile",
		"%s:%" PRId64 ":%u", file_system_device(ctx, key.super),
		MAX(memcg_id(ctx->reader, key.memcg), 0), part->class);
	holding_charge(ctx->census, holding_of(ctx, small->id), key.memcg);
	return small;
}

static int compare_gem_file(const void *mapping, const void *file)
{
	return COMPARE(*(const uint64_t *)mapping, ((const struct gem_file *)file)->mapping);
}

/* Returns whether the file is a GPU buffer that has a holder. */
static bool hold_as_gpu_buffer(struct holder_context *ctx, const struct file *file)
{
	const struct gem_file *gem =
		file->largest->class == FILE_SHMEM && ctx->gem_files.count ?
			bsearch(&file->largest->mapping, ctx->gem_files.items, ctx->gem_files.count,
				sizeof(*gem), compare_gem_file) :
			NULL;

	if (!gem)
		return false;
	holding_of(ctx, gem->id)->bytes += file->unmapped;
	holding_of(ctx, gem->id)->count++;
	ledger_entry(ctx->ledger, gem->id)->memcg_data = file->largest->memcg_data;
	return true;
}

static int hold_unmapped(struct listing *listing, const struct file *file)
{
	struct holder_context *ctx = listing->namer.ctx;
	const struct file_part *part = file->largest;
	const int64_t bytes = file->unmapped - paddings_take(&listing->paddings, ctx, part,
							     file->unmapped, file->mapped);
	bool named = part->inode && (bytes >= listing->named_bytes_min || part->deleted ||
				     open_object_find(ctx, part->mapping));
	const enum line line = class_lines[part->class];
	entry_id id;
	int err;

	if (!named) {
		struct small_files *small = small_files_of(
			listing, part, memcg_of_charge(ctx->reader, part->memcg_data), bytes);

		if (!small)
			return -ENOMEM;
		if (!part->inode || small->named_pins == NAMED_PINS ||
		    !memcg_is_dead(ctx->reader, small->key.memcg)) {
			holding_of(ctx, small->id)->bytes += bytes;
			holding_of(ctx, small->id)->count =
				part->inode ? value_add(holding_of(ctx, small->id)->count, 1) :
					      UNKNOWN;
			return 0;
		}
		small->named_pins++;
	}
	id = hold_open(ctx, line);
	ledger_entry(ctx->ledger, id)->memcg_data = part->memcg_data;
	holding_of(ctx, id)->bytes = bytes;
	holding_of(ctx, id)->estimated = ctx->census->files.lost_pages_max;
	/* Mapping a file that is on a disk does not keep the rest of it in memory. */
	err = file_add_references(&listing->namer, part->mapping,
				  part->deleted || line != LINE_CACHE_FILE,
				  &holding_of(ctx, id)->references);
	/* Pages that a mapping covers are unmapped only because no one has touched them lately. */
	holding_of(ctx, id)->in_use = listing->namer.longest_mapping >= (bytes + file->mapped) / 2;
	if (!err && holding_earns_name(ctx, id, NULL, part->deleted ? "deleted files" : "files"))
		name_file(&listing->namer, id, part->mapping, KIND_UNKNOWN);
	return err;
}

static int list_file(struct listing *listing, const struct file *file)
{
	struct census *census = listing->namer.ctx->census;
	const struct file_part *part = file->largest;
	struct cached_file *row;

	if (!part->inode || !sums_admit(listing->namer.ctx, file->unmapped + file->mapped)) {
		listing->unlisted.unmapped += file->unmapped;
		listing->unlisted.mapped += file->mapped;
		listing->unlisted.dirty += file->dirty;
		return 0;
	}
	row = ARRAY_PUSH(&census->snapshot->files);
	if (!row)
		return -ENOMEM;
	*row = (struct cached_file){
		.cached = file->unmapped + file->mapped,
		.mapped = file->mapped,
		.dirty = file->dirty,
		.cgroup = cgroup_name_of_memcg(census,
					       memcg_of_charge(&census->reader, part->memcg_data)),
		.estimated = census->files.lost_pages_max,
	};
	file_identify(&listing->namer, part->mapping, part->class == FILE_METADATA, row);
	return file_add_references(&listing->namer, part->mapping, true, &row->references) ?:
		       references_pool(&census->snapshot->reference_pool, &row->references);
}

static int list_rest(const struct listing *listing)
{
	struct snapshot *snapshot = listing->namer.ctx->census->snapshot;
	struct cached_file *row = ARRAY_PUSH(&snapshot->files);

	if (!row)
		return -ENOMEM;
	*row = (struct cached_file){
		.path = "smaller files, for which the budget has no rows",
		.kind = kind_name(KIND_REST),
		.inode = UNKNOWN,
		.size = UNKNOWN,
		.cached = listing->unlisted.unmapped + listing->unlisted.mapped,
		.mapped = listing->unlisted.mapped,
		.dirty = listing->unlisted.dirty,
	};
	return 0;
}

static int hold_hugetlb(struct file_namer *namer)
{
	struct holder_context *ctx = namer->ctx;
	int err = 0;

	for (entry_id id = 1; id < ctx->ledger->entries.count && !err; id++) {
		const struct entry *entry = ledger_entry(ctx->ledger, id);

		if (entry->pool != POOL_HUGETLB)
			continue;
		if (!entry->key) {
			hold_as(ctx, id, KIND_HUGETLB, "idle pages of the hugetlb pool", "idle");
			continue;
		}
		name_file(namer, id, entry->key, KIND_HUGETLB_FILE);
		err = file_add_references(namer, entry->key, true,
					  &holding_of(ctx, id)->references);
		holding_of(ctx, id)->in_use =
			namer->longest_mapping >= holding_of(ctx, id)->bytes / 2;
	}
	return err;
}

/* /proc/PID/maps calls a SysV segment "/SYSV0000 (deleted)". Its mappings get the holding's name.
 */
static void name_mappings(struct file_namer *namer)
{
	struct cached_file file = { 0 };
	uint64_t previous = 0;

	ARRAY_SORT_BY_FIRST_WORD(&namer->ctx->census->memory_mappings);
	ARRAY_FOR_EACH(mapping, &namer->ctx->census->memory_mappings) {
		if (mapping->address_space != previous)
			file_identify(namer, mapping->address_space, false, &file);
		previous = mapping->address_space;
		mapping->space->mappings.items[mapping->index].name = file.path;
	}
}

int hold_cached_files(struct holder_context *ctx)
{
	AUTO(listing_destroy) struct listing listing = { 0 };
	struct census *census = ctx->census;
	int err = file_namer_init(&listing.namer, ctx);

	if (!census->options->every_file)
		listing.named_bytes_min =
			MAX(NAMED_BYTES_MIN, (int64_t)(geometry_pages(ctx->reader->geometry) *
						       PAGE_BYTES / NAMED_PART_OF_RAM));
	if (!err)
		err = gather_files(&census->files, &listing);
	if (census->options->files)
		ARRAY_SORT(&listing.files, compare_files);
	ARRAY_FOR_EACH(file, &listing.files) {
		if (!err && file->unmapped && !hold_as_gpu_buffer(ctx, file))
			err = hold_unmapped(&listing, file);
		if (!err && file->largest->class != FILE_GUEST &&
		    (file->largest->inode || !file->largest->mapping) &&
		    census->snapshot->files.count < census->options->files)
			err = list_file(&listing, file);
	}
	if (!err && listing.unlisted.unmapped + listing.unlisted.mapped)
		err = list_rest(&listing);
	if (!err)
		err = hold_hugetlb(&listing.namer) ?:
						     paddings_hold(&listing.paddings, &listing.namer);
	name_mappings(&listing.namer);
	if (!err && census->files.lost_pages_max)
		err = snapshot_add_shortage(
			census->snapshot,
			"%s to tell all cached files apart: each may lack up to %s, which count as small files.",
			census_shortage(census),
			text_size((int64_t)(census->files.lost_pages_max * PAGE_BYTES)).text);
	return err;
}
