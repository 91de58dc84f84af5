// SPDX-License-Identifier: MIT
/* What many open files cost even when they are idle: each has a struct file, and most have more. */
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>

#include "account/decode/path.h"
#include "account/holders/objects/pile.h"

/* A file with so many references adds next to nothing to any one table. */
#define WIDELY_SHARED 64

static uint64_t references_to(struct reader *reader, uint64_t file)
{
	/* From 6.13 the count starts at 0. */
	if (has_field(reader, "file.f_ref"))
		return read_field(reader, file, "file.f_ref") + 1;
	return read_field(reader, file, "file.f_count");
}

/* The others have holders of their own, as BPF maps do, or are unknown. */
static bool owns_private_data(const struct open_object *object)
{
	static const char *const names[] = { "[eventfd]",     "[timerfd]",  "[signalfd]",
					     "[eventpoll]",   "[fanotify]", "inotify",
					     "[userfaultfd]", "[fscontext]" };

	for (size_t i = 0; object->name && i < ARRAY_SIZE(names); i++)
		if (strcmp(object->name, names[i]) == 0)
			return true;
	return false;
}

static void measure_pipe(struct footprint *footprint, uint64_t pipe, double share)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t slots = read_field(reader, pipe, "pipe_inode_info.ring_size");

	footprint_add_share(footprint, pipe, share);
	/* A larger ring is part of the pipe's own holding. */
	if (slots * field_bytes(reader, "pipe_buffer") <= PAGE_BYTES)
		footprint_add_share(footprint, read_field(reader, pipe, "pipe_inode_info.bufs"),
				    share);
}

/* A file of /proc, /sys or cgroupfs keeps the page that it was last read through. */
static void measure_seq_file(struct footprint *footprint, uint64_t file, uint64_t inode,
			     double share)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t magic = inode_magic(reader, inode);
	const uint64_t seq = read_field(reader, file, "file.private_data");

	if ((magic != PROC_SUPER_MAGIC && magic != SYSFS_MAGIC && magic != CGROUP_SUPER_MAGIC &&
	     magic != CGROUP2_SUPER_MAGIC) ||
	    !S_ISREG(read_field(reader, inode, "inode.i_mode")) ||
	    read_field(reader, seq, "seq_file.file") != file)
		return;
	footprint_add_share(footprint, seq, share);
	footprint_add_share(footprint, read_field(reader, seq, "seq_file.buf"), share);
}

static void measure_behind(struct footprint *footprint, uint64_t file, double share)
{
	struct reader *reader = footprint->ctx->reader;
	const struct open_object object = open_object_of(reader, footprint->ctx->names, file);
	const uint64_t dentry = read_field(reader, file, "file.f_path.dentry");
	const uint64_t inode = read_field(reader, file, "file.f_inode");
	const int32_t users = (int32_t)read_field(reader, dentry, "dentry.d_lockref.count");
	const double of_dentry = share / MAX(users, 1);

	/* The names on a tmpfs are its mount's, and a namespace has its own. */
	if (!object.key || object.kind == OPEN_DEVICE || object.kind == OPEN_NAMESPACE ||
	    (inode_is_in_memory(reader, inode) && !dentry_is_nameless(reader, dentry) &&
	     read_field(reader, inode, "inode.i_nlink")))
		return;
	footprint_add_dentry(footprint, dentry, of_dentry);
	if (object.kind != OPEN_ANON) /* those share one inode */
		footprint_add_inode(footprint, inode, of_dentry);
	if (owns_private_data(&object))
		footprint_add_share(footprint, read_field(reader, file, "file.private_data"),
				    share);
	else if (object.kind == OPEN_PIPE)
		measure_pipe(footprint, read_field(reader, inode, "inode.i_pipe"), of_dentry);
	else if (object.kind == OPEN_SOCKET)
		footprint_add_share(
			footprint,
			read_field(reader, field_container(reader, inode, "socket_alloc.vfs_inode"),
				   "socket_alloc.socket.sk"),
			share);
	else if (object.kind == OPEN_FILE)
		measure_seq_file(footprint, file, inode, share);
}

void footprint_add_file(struct footprint *footprint, uint64_t file)
{
	struct reader *reader = footprint->ctx->reader;
	const uint64_t references = references_to(reader, file);

	if (!references || references > INT32_MAX) /* closed meanwhile */
		return;
	footprint_add_share(footprint, file, 1.0 / (double)references);
	if (references >= WIDELY_SHARED)
		return;
	if (has_field(reader, "file.f_security"))
		footprint_add_share(footprint, read_field(reader, file, "file.f_security"),
				    1.0 / (double)references);
	measure_behind(footprint, file, 1.0 / (double)references);
}

int hold_file_structs(struct holder_context *ctx)
{
	size_t all = 0;
	int err = 0;

	ARRAY_FOR_EACH(table, &ctx->fd_samples)
		all += table->files.added;
	ARRAY_FOR_EACH(table, &ctx->fd_samples) {
		AUTO(pile_destroy)
		struct pile pile = PILE(
			ctx, .kind = KIND_OPEN_FILES, .other_line = LINE_KERNEL_VMALLOC,
			.count = (int64_t)table->files.added, .key = table->array ? NULL : "unread",
			.name = table->array ? NULL : "files in unread messages",
			.in_crowd = all * field_bytes(ctx->reader, "file") >= PILE_CROWD_BYTES);

		footprint_add(&pile.footprint, table->array);
		footprint_add_sample(&pile.footprint, &table->files, pile.count,
				     footprint_add_file);
		err = err   ?:
			      pile_hold_for(&pile, table->pid,
					    table->array ? "descriptor" : "unread message");
	}
	return err;
}
