// SPDX-License-Identifier: MIT
/* A process that gets stuck with its mmap lock, and a file system that can be made to hang. */
#include "workload.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define MESSAGE_BYTES ((size_t)128 << 10)

static void *write_to(void *region)
{
	workload_touch(region, PAGE_BYTES);
	return NULL;
}

/*
 * stuck_lock BYTES PATH: holds that much anonymous memory. Once PATH's file system is frozen, the
 * first step leaves a thread in a write fault, and the second asks for the lock behind it.
 */
WORKLOAD(stuck_lock)
{
	int fd = open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0600);
	pthread_t thread;
	char *shared;

	workload_check(fd >= 0 && !ftruncate(fd, PAGE_BYTES), argv[1]);
	workload_map_touched(workload_number(argv[0]));
	shared = workload_map(PAGE_BYTES, MAP_SHARED, fd);
	workload_pause();
	workload_check(!pthread_create(&thread, NULL, write_to, shared), "pthread_create");
	workload_pause();
	workload_check(!mprotect(shared, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC),
		       "mprotect");
}

struct server {
	int device;
	int file; /* what every name in the root leads to */
	int root;
	uint64_t request;
};

static void reply(const struct server *server, int error, const void *body, size_t bytes)
{
	struct fuse_out_header header = { sizeof(header) + bytes, -error, server->request };
	const struct iovec parts[] = { { &header, sizeof(header) }, { (void *)body, bytes } };

	/* ENOENT: the caller has given up. */
	workload_check(writev(server->device, parts, 2) >= 0 || errno == ENOENT, "reply");
}

static struct fuse_attr attributes(int fd)
{
	struct stat status;

	workload_check(!fstat(fd, &status), "fstat");
	return (struct fuse_attr){
		.ino = status.st_ino, .size = status.st_size, .mode = status.st_mode, .nlink = 1
	};
}

/* No answer is valid for any time, so whoever asks about a name or a file asks the server. */
static void answer(struct server *server, const struct fuse_in_header *header)
{
	static char data[MESSAGE_BYTES];
	int fd = header->nodeid == FUSE_ROOT_ID ? server->root : server->file;
	const struct fuse_read_in *range = (const void *)(header + 1);
	ssize_t bytes;

	server->request = header->unique;
	switch (header->opcode) {
	case FUSE_INIT:
		reply(server, 0,
		      &(struct fuse_init_out){
			      .major = 7, .minor = 31, .max_readahead = MESSAGE_BYTES },
		      sizeof(struct fuse_init_out));
		break;
	case FUSE_LOOKUP:
		reply(server, 0,
		      &(struct fuse_entry_out){ .nodeid = FUSE_ROOT_ID + 1,
						.attr = attributes(server->file) },
		      sizeof(struct fuse_entry_out));
		break;
	case FUSE_GETATTR:
		reply(server, 0, &(struct fuse_attr_out){ .attr = attributes(fd) },
		      sizeof(struct fuse_attr_out));
		break;
	case FUSE_OPEN:
		reply(server, 0, &(struct fuse_open_out){ .open_flags = FOPEN_KEEP_CACHE },
		      sizeof(struct fuse_open_out));
		break;
	case FUSE_READ:
		bytes = pread(fd, data, range->size, (off_t)range->offset);
		workload_check(bytes >= 0, "pread");
		reply(server, 0, data, bytes);
		break;
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		break;
	default:
		reply(server, ENOSYS, NULL, 0);
	}
}

/* fuse_server FOLDER FILE: once nudged, serves FILE under any name. SIGSTOP makes it hang. */
WORKLOAD(fuse_server)
{
	static uint64_t message[MESSAGE_BYTES / sizeof(uint64_t)];
	struct server server = {
		.device = open("/dev/fuse", O_RDWR),
		.root = open(argv[0], O_PATH),
		.file = open(argv[1], O_RDONLY),
	};
	char options[128];

	if (server.device < 0)
		workload_unsupported("FUSE");
	(void)snprintf(options, sizeof(options),
		       "fd=%d,rootmode=40000,user_id=0,group_id=0,max_read=%zu", server.device,
		       MESSAGE_BYTES);
	workload_check(!mount("hanging", argv[0], "fuse", 0, options), "mount");
	workload_pause();
	while (read(server.device, message, sizeof(message)) > 0)
		answer(&server, (const void *)message);
}

/* half_mapped BYTES PATH: the file is open and all of it cached, and its first half mapped. */
WORKLOAD(half_mapped)
{
	size_t bytes = workload_number(argv[0]);
	int fd = open(argv[1], O_RDONLY);
	char *region;

	workload_check(fd >= 0, argv[1]);
	region = workload_map(bytes, MAP_PRIVATE, fd);
	workload_read(region, bytes);
	workload_check(!munmap(region + bytes / 2, bytes / 2), "munmap");
}
