/* SPDX-License-Identifier: MIT */
/* The kinds of holding. Their names are public, and docs/holdings.md explains each. */
#pragma once

#include <stdbool.h>

enum holding_kind {
	KIND_UNKNOWN, /* none, or one that a later version has stored */
	KIND_FILE,
	KIND_TMPFS,
	KIND_MEMFD,
	KIND_SYSV,
	KIND_SHMEM,
	KIND_METADATA,
	KIND_FILES,
	KIND_HUGETLB,
	KIND_HUGETLB_FILE,
	KIND_PIPE,
	KIND_PAGE_TABLES,
	KIND_STACKS,
	KIND_THP_TAIL,
	KIND_SLAB,
	KIND_LARGE_KMALLOC,
	KIND_VMALLOC,
	KIND_PERCPU,
	KIND_MEMMAP,
	KIND_CRASH_KERNEL,
	KIND_PINNED,
	KIND_SWAP_CACHE,
	KIND_SITE,
	KIND_TRACED,
	KIND_CHARGED,
	KIND_TRANSIENT,
	KIND_BALLOON,
	KIND_POISONED,
	KIND_COUNTER,
	KIND_SOCKET,
	KIND_TASK_FRAG,
	KIND_PAGE_POOL,
	KIND_SOCKET_TABLES,
	KIND_BPF_MAP,
	KIND_BPF_PROGRAM,
	KIND_IO_URING,
	KIND_PERF,
	KIND_TRACE,
	KIND_DMA_BUF,
	KIND_GPU,
	KIND_RAMDISK,
	KIND_BLOCK_REQUESTS,
	KIND_SWIOTLB,
	KIND_ZRAM,
	KIND_ZSWAP,
	KIND_ZSMALLOC,
	KIND_ZOMBIES,
	KIND_THREADS,
	KIND_MAPPINGS,
	KIND_TIMERS,
	KIND_SIGNALS,
	KIND_OPEN_FILES,
	KIND_EPOLL,
	KIND_INOTIFY,
	KIND_FANOTIFY,
	KIND_WATCHED_INODES,
	KIND_WATCH_EVENTS,
	KIND_FILE_LOCKS,
	KIND_MOUNTS,
	KIND_NAMESPACES,
	KIND_NET_DEVICES,
	KIND_TMPFS_INODES,
	KIND_TMPFS_PADDING,
	KIND_MESSAGES,
	KIND_SEMAPHORES,
	KIND_QDISC,
	KIND_DEVICE_QUEUE,
	KIND_NEIGHBOUR_QUEUE,
	KIND_REASSEMBLY,
	KIND_XFS_BUFFERS,
	KIND_ZFS_ARC,
	KIND_GEM,
	KIND_KVM,
	KIND_GUEST_MEMFD,
	KIND_RDMA,
	KIND_VFIO,
	KIND_FIXED,
	KIND_DRIVER,
	KIND_VARIABLE,
	KIND_UNREFERENCED,
	KIND_REST,
	KIND_COUNT,
};

struct kind_info {
	const char *name;
	/* What several of them are called together. Without it, see `apart`. */
	const char *plural;
	const char *together; /* the same, for what has no number */
	const char *prefix;   /* for a name that does not say what it names */
	bool counted; /* each is a number of objects, and its name what follows that number */
	bool chosen;  /* programs choose the names, and reuse them */
	bool apart;   /* never listed together; otherwise those of one process can be */
};

extern const struct kind_info kind_infos[KIND_COUNT];

/* A snapshot has the names, since it may come from a file. `name` may be NULL. */
enum holding_kind kind_by_name(const char *name);
bool kind_is(const char *name, enum holding_kind kind);

static inline const char *kind_name(enum holding_kind kind)
{
	return kind_infos[kind].name;
}
