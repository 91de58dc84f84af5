// SPDX-License-Identifier: MIT
/* Names files by their path, and the kernel's nameless ones by what they are. */
#include "account/holders/files/file_identity.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "account/holders/files/open_files.h"

#define SHORT_NAME_BYTES 64
#define ALIASES_TRIED 16

int file_namer_init(struct file_namer *namer, struct holder_context *ctx)
{
	*namer = (struct file_namer){ .ctx = ctx };
	return segments_read(ctx, &namer->segments);
}

void file_namer_destroy(struct file_namer *namer)
{
	mounts_free(&namer->mounts);
	ARRAY_FREE(&namer->segments.list);
}

static const char *device_text(struct holder_context *ctx, uint64_t device)
{
	return names_format(ctx->names, "%" PRIu64 ":%" PRIu64, device >> MINORBITS,
			    device % (1 << MINORBITS));
}

const char *file_system_device(struct holder_context *ctx, uint64_t super)
{
	return device_text(ctx, read_field(ctx->reader, super, "super_block.s_dev"));
}

const char *file_system_name(struct file_namer *namer, uint64_t super)
{
	struct holder_context *ctx = namer->ctx;
	struct reader *reader = ctx->reader;
	char type[SHORT_NAME_BYTES];
	struct path path;
	const char *place = mounts_path(ctx, &namer->mounts,
					read_field(reader, super, "super_block.s_root"), &path);

	read_string(reader,
		    read_field(reader, read_field(reader, super, "super_block.s_type"),
			       "file_system_type.name"),
		    type, sizeof(type));
	if (place)
		return names_format(ctx->names, "%s (%s)", place, type);
	return names_format(ctx->names, "device %s (%s)", file_system_device(ctx, super), type);
}

/* An unlinked name leaves the hash table, but stays an alias while it is open. */
static bool is_linked(struct reader *reader, uint64_t dentry)
{
	return read_field(reader, dentry, "dentry.d_hash.pprev");
}

/* A name that still leads to the inode, or else any that it had. */
static uint64_t best_alias(struct reader *reader, uint64_t inode)
{
	uint64_t link = read_field(reader, inode, "inode.i_dentry"), best = 0;

	for (int tried = 0; link && tried < ALIASES_TRIED; tried++) {
		uint64_t dentry =
			field_container(reader, link, "dentry.d_u.d_alias|dentry.d_alias");

		if (read_field(reader, dentry, "dentry.d_inode") != inode)
			break;
		if (is_linked(reader, dentry))
			return dentry;
		best = best ? best : dentry;
		link = read_word(reader, link);
	}
	return best;
}

static const char *name_segment(struct file_namer *namer, const struct segment *segment,
				const char *key, int64_t id)
{
	char creator[SHORT_NAME_BYTES] = "";

	if (segment && segment->creator)
		(void)snprintf(creator, sizeof(creator), ", created by %u%s", segment->creator,
			       segment->creator_lives ? "" : ", which has ended");
	return names_format(namer->ctx->names, "SysV segment %" PRId64 " (key 0x%.8s%s%s)", id, key,
			    !segment || segment->foreign ? ", in another IPC namespace" : "",
			    creator);
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* Shared memory outside any directory is a root dentry, whose name says where it came from. */
static void name_unlinked_memory(struct file_namer *namer, uint64_t mapping, const char *name,
				 struct cached_file *file)
{
	if (starts_with(name, "/SYSV")) {
		const struct segment *segment = segments_find(&namer->segments, mapping);

		file->kind = kind_name(KIND_SYSV);
		file->deleted = segment && segment->removed;
		file->path = name_segment(namer, segment, name + strlen("/SYSV"), file->inode);
		return;
	}
	file->kind = kind_name(starts_with(name, "/memfd:") ? KIND_MEMFD : KIND_SHMEM);
	file->path = names_format(namer->ctx->names, "%.*s", (int)path_without_deleted(name + 1),
				  name + 1);
	if (strcmp(file->path, "dev/zero") == 0)
		file->path = "shared anonymous memory";
}

static const char *name_metadata(struct file_namer *namer, uint64_t inode)
{
	struct holder_context *ctx = namer->ctx;
	struct reader *reader = ctx->reader;
	uint64_t device, disk;
	char name[SHORT_NAME_BYTES];

	if (!S_ISBLK(read_field(reader, inode, "inode.i_mode")))
		return names_format(
			ctx->names, "metadata of %s",
			file_system_name(namer, read_field(reader, inode, "inode.i_sb")));
	device = field_address(reader, field_container(reader, inode, "bdev_inode.vfs_inode"),
			       "bdev_inode.bdev");
	disk = read_field(reader, device, "block_device.bd_disk");
	read_string(reader, field_address(reader, disk, "gendisk.disk_name"), name, sizeof(name));
	return names_format(ctx->names, "block device %s on %s",
			    device_text(ctx, read_field(reader, inode, "inode.i_rdev")), name);
}

/* Leaves out the note on an unlinked name, but not the same words in a real one. */
static int own_length(struct reader *reader, uint64_t dentry, const char *path)
{
	return (int)(is_linked(reader, dentry) ? strlen(path) : path_without_deleted(path));
}

static const char *name_by_path(struct file_namer *namer, const struct open_object *open,
				uint64_t alias, const struct cached_file *file)
{
	struct holder_context *ctx = namer->ctx;
	struct reader *reader = ctx->reader;
	uint64_t opened = open ? read_field(reader, open->file, "file.f_path.dentry") : 0;
	const char *name;
	struct path path;

	/* The name that it was opened by may be gone, while a hard link lives on. */
	if (open && (is_linked(reader, opened) || !is_linked(reader, alias)) &&
	    (name = path_of_file(reader, open->file, &path)))
		return names_format(ctx->names, "%.*s", own_length(reader, opened, name), name);
	if ((name = mounts_path(ctx, &namer->mounts, alias, &path)))
		return names_format(ctx->names, "%.*s", own_length(reader, alias, name), name);
	if ((name = path_of_dentry(reader, alias, 0, &path)))
		return names_format(ctx->names, "%.*s on unmounted device %s",
				    own_length(reader, alias, name), name, file->device);
	return names_format(ctx->names, "device %s inode %" PRIu64, file->device,
			    (uint64_t)file->inode);
}

void file_identify(struct file_namer *namer, uint64_t mapping, bool metadata,
		   struct cached_file *file)
{
	struct holder_context *ctx = namer->ctx;
	struct reader *reader = ctx->reader;
	uint64_t inode = read_field(reader, mapping, "address_space.host");
	uint64_t super = read_field(reader, inode, "inode.i_sb");
	uint64_t dentry = best_alias(reader, inode);
	bool in_memory = inode_is_in_memory(reader, inode);
	const char *name;
	struct path path;

	file->kind = kind_name(metadata ? KIND_METADATA : in_memory ? KIND_TMPFS : KIND_FILE);
	file->device = file_system_device(ctx, super);
	file->inode = (int64_t)read_field(reader, inode, "inode.i_ino");
	file->size = (int64_t)read_field(reader, inode, "inode.i_size");
	file->deleted = !metadata && inode && !read_field(reader, inode, "inode.i_nlink");
	if (metadata) {
		file->path = name_metadata(namer, inode);
		return;
	}
	if (in_memory && dentry_is_nameless(reader, dentry) &&
	    (name = path_of_dentry(reader, dentry, 0, &path))) {
		name_unlinked_memory(namer, mapping, name, file);
		return;
	}

	file->path = name_by_path(namer, open_object_find(ctx, mapping), dentry, file);
}

int file_add_references(struct file_namer *namer, uint64_t mapping, bool mappers,
			struct references *references)
{
	const struct segment *segment = segments_find(&namer->segments, mapping);
	AUTO(addresses_free) struct addresses vmas = { 0 };
	struct holder_context *ctx = namer->ctx;
	struct reader *reader = ctx->reader;
	int err = references_add_openers(references, ctx, open_object_find(ctx, mapping));

	if (!err && mappers)
		err = collect_rbtree(reader, field_address(reader, mapping, "address_space.i_mmap"),
				     "vm_area_struct.shared.rb", &vmas);
	namer->longest_mapping = 0;
	ARRAY_FOR_EACH(vma, &vmas.list) {
		const int64_t bytes =
			(int64_t)(read_field(reader, *vma, "vm_area_struct.vm_end") -
				  read_field(reader, *vma, "vm_area_struct.vm_start"));

		namer->longest_mapping = MAX(namer->longest_mapping, bytes);
		if (!err)
			err = references_add_space(references, ctx,
						   read_field(reader, *vma, "vm_area_struct.vm_mm"),
						   "mapping");
	}
	/* The creator keeps nothing, and only stands in while no one is attached. */
	if (!err && segment && segment->creator_lives && !references->list.count)
		err = references_add(references, segment->creator, "creator", UNKNOWN);
	return err;
}
