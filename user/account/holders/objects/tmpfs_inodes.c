// SPDX-License-Identifier: MIT
/*
 * The inodes and names of files on tmpfs and ramfs, by mount, and the names of files that do not
 * exist. Their lists are too long to walk, so the slots of their caches are sampled.
 */
#include <sys/stat.h>

#include "account/holders/files/file_identity.h"
#include "account/holders/mm/slab_scan.h"
#include "account/holders/namespaces/keepers.h"
#include "account/holders/objects/pile.h"

#define SLOTS_SAMPLED_MIN 256
#define SLOTS_SAMPLED_MAX 4096
#define CACHE_BYTES_A_SAMPLE 16384
#define HITS_MIN 8 /* fewer say too little */

/* Ordinary machines have less in these. */
#define SHMEM_CACHE_BYTES_MIN ((int64_t)4 << 20)
#define INODE_CACHE_BYTES_MIN ((int64_t)16 << 20)
#define DENTRY_CACHE_BYTES_MIN ((int64_t)32 << 20)

struct hit {
	uint64_t owner; /* a super_block, or a directory's dentry */
	uint64_t object;
};

struct hits {
	ARRAY(struct hit) list;
	double each; /* how many objects one stands for */
};

static void hits_free(struct hits *hits)
{
	ARRAY_FREE(&hits->list);
}

static int hits_add(struct hits *hits, uint64_t owner, uint64_t object)
{
	struct hit *hit = ARRAY_PUSH(&hits->list);

	if (hit)
		*hit = (struct hit){ owner, object };
	return hit ? 0 : -ENOMEM;
}

/* The hits must be sorted. */
static size_t end_of_owner(const struct hits *hits, size_t first)
{
	size_t end = first;

	while (end < hits->list.count &&
	       hits->list.items[end].owner == hits->list.items[first].owner)
		end++;
	return end;
}

/* Leaves `out` empty if the cache is smaller than that. Returns what one slot stands for. */
static double sample_cache(struct holder_context *ctx, const char *name, int64_t least_bytes,
			   struct addresses *out)
{
	const entry_id cache = slab_cache_named(ctx, name);
	const int64_t bytes = cache ? holding_of(ctx, cache)->bytes : 0;

	if (bytes >= least_bytes &&
	    sample_slab_slots(
		    ctx, cache,
		    MIN(MAX(bytes / CACHE_BYTES_A_SAMPLE, SLOTS_SAMPLED_MIN), SLOTS_SAMPLED_MAX),
		    out))
		ctx->ledger->exhausted = true;
	return (double)out->added / (double)MAX(out->list.count, 1);
}

static uint64_t first_name(struct reader *reader, uint64_t inode)
{
	return field_container(reader, read_field(reader, inode, "inode.i_dentry"),
			       "dentry.d_u.d_alias|dentry.d_alias");
}

static void measure_file(struct footprint *footprint, uint64_t inode)
{
	struct reader *reader = footprint->ctx->reader;

	footprint_add_inode(footprint, inode, 1);
	footprint_add_dentry(footprint, first_name(reader, inode), 1);
	if (S_ISLNK(read_field(reader, inode, "inode.i_mode")))
		footprint_add_field(footprint, inode, "inode.i_link");
}

static void measure_link(struct footprint *footprint, uint64_t dentry)
{
	footprint_add_dentry(footprint, dentry, 1);
}

static int hold_mount(struct holder_context *ctx, const struct hit *hits, size_t count, double each,
		      object_measure measure)
{
	AUTO(addresses_free) struct addresses sample = { .sample_max = PILE_SAMPLE };
	AUTO(file_namer_destroy) struct file_namer namer = { .ctx = ctx };
	AUTO(pile_destroy)
	struct pile pile =
		PILE(ctx, .kind = KIND_TMPFS_INODES, .count = llround((double)count * each));
	int err = 0;

	for (size_t i = 0; i < count && !err; i++)
		err = addresses_add(&sample, hits[i].object);
	footprint_add_sample(&pile.footprint, &sample, pile.count, measure);
	if (err || !pile_is_large(&pile))
		return err;
	pile.key = file_system_device(ctx, hits->owner);
	pile.name = names_format(ctx->names, "files on %s", file_system_name(&namer, hits->owner));
	pile.memcg = slab_memcg_near(ctx, hits[count / 2].object);
	return references_add_mounters(&pile.holders, ctx, hits->owner) ?: pile_hold(&pile);
}

/* Memfds and their like are on a mount of the kernel's own, and count with their open files. */
static int hold_mounts(struct holder_context *ctx, struct hits *hits, object_measure measure)
{
	int err = 0;

	ARRAY_SORT_BY_FIRST_WORD(&hits->list);
	for (size_t first = 0, end; first < hits->list.count && !err; first = end) {
		const struct hit *hit = &hits->list.items[first];

		end = end_of_owner(hits, first);
		if (end - first >= HITS_MIN &&
		    !(read_field(ctx->reader, hit->owner, "super_block.s_flags") & SB_KERNMOUNT))
			err = hold_mount(ctx, hit, end - first, hits->each, measure);
	}
	return err;
}

static int hold_inodes(struct holder_context *ctx, const char *cache, int64_t least_bytes,
		       uint64_t offset)
{
	AUTO(addresses_free) struct addresses slots = { 0 };
	AUTO(hits_free)
	struct hits hits = { .each = sample_cache(ctx, cache, least_bytes, &slots) };
	struct reader *reader = ctx->reader;
	int err = 0;

	ARRAY_FOR_EACH(slot, &slots.list)
		*slot += offset;
	for (size_t i = 0; i < slots.list.count && !err; i++) {
		const uint64_t inode = slots.list.items[i];

		addresses_prefetch(reader, &slots, i, field_offset(reader, "inode.i_data"));
		/* A free inode has no name, and an unlinked one counts with its open file. */
		if (first_name(reader, inode) && inode_is_in_memory(reader, inode) &&
		    read_field(reader, inode, "inode.i_nlink"))
			err = hits_add(&hits, read_field(reader, inode, "inode.i_sb"), inode);
	}
	return err ?: hold_mounts(ctx, &hits, measure_file);
}

int hold_tmpfs_inodes(struct holder_context *ctx)
{
	int err;

	if (!has_field(ctx->reader, "shmem_inode_info"))
		return 0;
	err = hold_inodes(ctx, "shmem_inode_cache", SHMEM_CACHE_BYTES_MIN,
			  field_offset(ctx->reader, "shmem_inode_info.vfs_inode"));
	return err ?: hold_inodes(ctx, "inode_cache", INODE_CACHE_BYTES_MIN, 0);
}

/* A free slot has a negative count, and one that was never used can hold anything. */
static bool is_dentry(struct reader *reader, uint64_t slot)
{
	const uint64_t super = read_field(reader, slot, "dentry.d_sb");
	uint64_t pfn;

	return (int32_t)read_field(reader, slot, "dentry.d_lockref.count") >= 0 &&
	       reader_pfn(reader, super, &pfn) &&
	       read_field(reader, read_field(reader, super, "super_block.s_root"), "dentry.d_sb") ==
		       super;
}

/* The first name of a file is counted with its inode. */
static bool is_further_link(struct reader *reader, uint64_t dentry, uint64_t inode)
{
	const uint64_t magic = read_field(reader, read_field(reader, dentry, "dentry.d_sb"),
					  "super_block.s_magic");

	return magic_is_in_memory(magic) && first_name(reader, inode) != dentry;
}

/* These can be reclaimed, so they stay in their cache's row, and only a finding speaks of them. */
static void note_negative(struct holder_context *ctx, struct hits *hits)
{
	AUTO(mounts_free) struct mounts mounts = { 0 };
	struct negative_dentries *negative = &ctx->census->snapshot->negative_dentries;
	struct path path;

	negative->count = llround((double)hits->list.count * hits->each);
	negative->bytes = negative->count * (int64_t)field_bytes(ctx->reader, "dentry");
	ARRAY_SORT_BY_FIRST_WORD(&hits->list);
	for (size_t first = 0, end; first < hits->list.count; first = end) {
		end = end_of_owner(hits, first);
		if (end - first >= HITS_MIN && end - first > hits->list.count / 2)
			negative->directory = names_add(
				ctx->names,
				mounts_path(ctx, &mounts, hits->list.items[first].owner, &path));
	}
}

int hold_dentries(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses slots = { 0 };
	const double each = sample_cache(ctx, "dentry", DENTRY_CACHE_BYTES_MIN, &slots);
	AUTO(hits_free) struct hits links = { .each = each };
	AUTO(hits_free) struct hits negative = { .each = each };
	struct reader *reader = ctx->reader;
	const uint64_t failures = reader->failures;
	int err = 0;

	for (size_t i = 0; i < slots.list.count && !err; i++) {
		const uint64_t dentry = slots.list.items[i];
		uint64_t inode;

		addresses_prefetch(reader, &slots, i, field_bytes(reader, "dentry"));
		if (!is_dentry(reader, dentry))
			continue;
		inode = read_field(reader, dentry, "dentry.d_inode");
		if (!inode)
			err = hits_add(&negative, read_field(reader, dentry, "dentry.d_parent"),
				       dentry);
		else if (is_further_link(reader, dentry, inode))
			err = hits_add(&links, read_field(reader, dentry, "dentry.d_sb"), dentry);
	}
	reader->failures = failures; /* what an unused slot points to is no loss */
	note_negative(ctx, &negative);
	return err ?: hold_mounts(ctx, &links, measure_link);
}
