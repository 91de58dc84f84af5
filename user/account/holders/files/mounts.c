// SPDX-License-Identifier: MIT
/* Picks the mount through which a dentry is best named. */
#include "account/holders/files/mounts.h"

#include "base/hash.h"

/* A host of containers has thousands of bind mounts; the best few will do. */
#define CANDIDATES 16
#define MOUNT_RANKS 4

struct mounted {
	UT_hash_handle hh;
	uint64_t super;
	uint64_t mounts[CANDIDATES];
	size_t count;
};

void mounts_free(struct mounts *mounts)
{
	HASH_FREE_ALL(mounts->by_super);
}

/* Lower is better; MOUNT_RANKS for a mount that is in no namespace. */
static int rank_of(struct holder_context *ctx, uint64_t super, uint64_t mount)
{
	struct reader *reader = ctx->reader;
	uint64_t ours = ctx->roots->mount_namespace;
	uint64_t namespace = read_field(reader, mount, "mount.mnt_ns"), pfn;
	bool whole = read_field(reader, mount, "mount.mnt.mnt_root") ==
		     read_field(reader, super, "super_block.s_root");

	if (!reader_pfn(reader, namespace, &pfn))
		return MOUNT_RANKS;
	return 2 * (namespace != ours) + !whole;
}

int collect_mounts(struct reader *reader, uint64_t super, struct addresses *out)
{
	const uint64_t head = field_address(reader, super, "super_block.s_mounts");

	if (has_field(reader, "mount.mnt_next_for_sb"))
		return collect_chain(reader, read_word(reader, head), "mount.mnt_next_for_sb", out);
	return collect_list(reader, head, "mount.mnt_instance", out);
}

static int list_mounts(struct holder_context *ctx, struct mounted *mounted)
{
	AUTO(addresses_free) struct addresses all = { 0 };
	int err = collect_mounts(ctx->reader, mounted->super, &all);

	for (int rank = 0; rank < MOUNT_RANKS; rank++)
		ARRAY_FOR_EACH(mount, &all.list)
			if (mounted->count < CANDIDATES &&
			    rank_of(ctx, mounted->super, *mount) == rank)
				mounted->mounts[mounted->count++] = *mount;
	return err;
}

static const struct mounted *mounts_of(struct holder_context *ctx, struct mounts *mounts,
				       uint64_t super)
{
	struct mounted *mounted;

	HASH_FIND(hh, mounts->by_super, &super, sizeof(super), mounted);
	if (mounted)
		return mounted;
	mounted = calloc(1, sizeof(*mounted));
	if (mounted) {
		mounted->super = super;
		if (!list_mounts(ctx, mounted))
			HASH_ADD(hh, mounts->by_super, super, sizeof(super), mounted);
		if (HASH_ADDED(mounted))
			return mounted;
	}
	free(mounted);
	ctx->ledger->exhausted = true;
	return NULL;
}

static bool lies_under(struct reader *reader, uint64_t dentry, uint64_t root)
{
	for (int depth = 0; dentry && dentry != root && depth < PATH_BYTES; depth++) {
		uint64_t parent = read_field(reader, dentry, "dentry.d_parent");

		dentry = parent == dentry ? 0 : parent;
	}
	return dentry && dentry == root;
}

const char *mounts_path(struct holder_context *ctx, struct mounts *mounts, uint64_t dentry,
			struct path *out)
{
	struct reader *reader = ctx->reader;
	uint64_t super = read_field(reader, dentry, "dentry.d_sb");
	const struct mounted *mounted = super ? mounts_of(ctx, mounts, super) : NULL;

	for (size_t i = 0; mounted && i < mounted->count; i++)
		if (lies_under(reader, dentry,
			       read_field(reader, mounted->mounts[i], "mount.mnt.mnt_root")))
			return path_of_dentry(reader, dentry, mounted->mounts[i], out);
	return NULL;
}
