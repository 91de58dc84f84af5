// SPDX-License-Identifier: MIT
/* Tells the kinds of open file apart. */
#include "account/holders/files/open_object.h"

#include <linux/magic.h>
#include <linux/major.h>
#include <string.h>
#include <sys/stat.h>

#include "account/decode/path.h"

#define ANON_NAME_BYTES 64
/* Rings and maps are costly to size, and mostly large. */
#define ANON_WEIGHT ((int64_t)1 << 20)

/* An overlay's file caches nothing. Its private data is the file that does, until 6.13. */
static uint64_t file_under_overlay(struct reader *reader, uint64_t file)
{
	uint64_t private = read_field(reader, file, "file.private_data");

	if (has_field(reader, "overlay:ovl_file"))
		return read_field(reader, private, "overlay:ovl_file.realfile");
	/* Only a kernel from before modules had types is sure to be without that struct. */
	return !has_field(reader, "btf.base_btf") || field_bytes(reader, "overlay:ovl_fs") ?
		       private :
		       0;
}

static const char *last_name(struct reader *reader, struct names *names, uint64_t file, int depth)
{
	uint64_t dentry = read_field(reader, file, "file.f_path.dentry");
	char name[ANON_NAME_BYTES];

	for (; depth; depth--)
		dentry = read_field(reader, dentry, "dentry.d_parent");
	read_string(reader, read_field(reader, dentry, "dentry.d_name.name"), name, sizeof(name));
	return names_add(names, name);
}

const char *open_device_name(struct reader *reader, struct names *names,
			     const struct open_object *object, int depth)
{
	return open_device_may_hold_memory(object) ? last_name(reader, names, object->file, depth) :
						     NULL;
}

struct open_object open_object_of(struct reader *reader, struct names *names, uint64_t file)
{
	const uint64_t inode = read_field(reader, file, "file.f_inode");
	const uint64_t mode = read_field(reader, inode, "inode.i_mode");
	const uint64_t magic = inode_magic(reader, inode);
	const char *name = magic == ANON_INODE_FS_MAGIC ? last_name(reader, names, file, 0) :
			   magic == DMA_BUF_MAGIC	? "dmabuf" :
							  NULL;
	struct open_object object = { .key = file, .file = file, .fd_base = -1 };

	if (S_ISCHR(mode)) {
		object.kind = OPEN_DEVICE;
		object.major = read_field(reader, inode, "inode.i_rdev") >> MINORBITS;
	} else if (name && strcmp(name, "[kvm-gmem]") != 0) {
		object.kind = OPEN_ANON;
		object.name = name;
	} else if (magic == NSFS_MAGIC) {
		object.kind = OPEN_NAMESPACE;
		object.key = read_field(reader, inode, "inode.i_private");
	} else if (S_ISFIFO(mode) || magic == SOCKFS_MAGIC) {
		object.kind = S_ISFIFO(mode) ? OPEN_PIPE : OPEN_SOCKET;
		object.key = inode;
	} else {
		if (magic == OVERLAYFS_SUPER_MAGIC && S_ISREG(mode))
			file = file_under_overlay(reader, file);
		object.kind = OPEN_FILE;
		object.key = read_field(reader, file, "file.f_mapping");
	}
	return object;
}

void open_objects_prefetch(struct reader *reader, const uint64_t *files, size_t count)
{
	uint64_t inodes[PREFETCH_MAX] = { 0 };

	reader_prefetch(reader, files, count, field_bytes(reader, "file"));
	for (size_t i = 0; i < count; i++)
		inodes[i] = read_field(reader, files[i], "file.f_inode");
	reader_prefetch(reader, inodes, count, field_offset(reader, "inode.i_size"));
}

static int64_t pipe_weight(struct reader *reader, uint64_t inode)
{
	const uint64_t pipe = read_field(reader, inode, "inode.i_pipe");
	const uint32_t head = read_field(reader, pipe, "pipe_inode_info.head");
	const uint32_t used = head - (uint32_t)read_field(reader, pipe, "pipe_inode_info.tail");

	/* One that was ever written to may have kept a page. */
	return (int64_t)(MAX(used, head != 0) * PAGE_BYTES);
}

static int64_t socket_weight(struct reader *reader, uint64_t inode)
{
	const uint64_t sock =
		read_field(reader, field_container(reader, inode, "socket_alloc.vfs_inode"),
			   "socket_alloc.socket.sk");

	return (int64_t)(read_field(reader, sock, "sock.sk_backlog.rmem_alloc") +
			 read_field(reader, sock, "sock.sk_wmem_queued") +
			 read_field(reader, sock, "sock.sk_receive_queue.qlen") * PAGE_BYTES +
			 read_field(reader, sock, "sock.sk_ack_backlog") * PAGE_BYTES);
}

bool open_device_may_hold_memory(const struct open_object *object)
{
	const unsigned int major = object->major;

	return object->kind == OPEN_DEVICE && major != MEM_MAJOR && major != TTY_MAJOR &&
	       major != TTYAUX_MAJOR &&
	       major - UNIX98_PTY_SLAVE_MAJOR >= (unsigned int)UNIX98_PTY_MAJOR_COUNT;
}

static bool keeps_no_buffers(const char *name)
{
	static const char *const names[] = { "[eventfd]", "[timerfd]", "[signalfd]", "[pidfd]",
					     "[eventpoll]" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

int64_t open_object_weight(struct reader *reader, const struct open_object *object)
{
	switch (object->kind) {
	case OPEN_FILE:
		return (int64_t)((uint32_t)read_field(reader, object->key,
						      "address_space.nrpages") *
				 PAGE_BYTES);
	case OPEN_PIPE:
		return pipe_weight(reader, object->key);
	case OPEN_SOCKET:
		return socket_weight(reader, object->key);
	case OPEN_ANON:
		return keeps_no_buffers(object->name) ? 0 : ANON_WEIGHT;
	case OPEN_NAMESPACE:
		return ANON_WEIGHT;
	case OPEN_DEVICE:
		return open_device_may_hold_memory(object) ? ANON_WEIGHT : 0;
	default:
		return 0;
	}
}
