// SPDX-License-Identifier: MIT
/* The table of kinds. Add to it, and never rename or remove a kind. */
#include "model/holding_kind.h"

#include <string.h>

const struct kind_info kind_infos[KIND_COUNT] = {
	[KIND_FILE] = { .name = "file", .plural = "cached files" },
	[KIND_TMPFS] = { .name = "tmpfs", .plural = "tmpfs files" },
	[KIND_MEMFD] = { .name = "memfd", .plural = "memfds", .prefix = "memfd", .chosen = true },
	[KIND_SYSV] = { .name = "sysv", .plural = "SysV segments" },
	[KIND_SHMEM] = { .name = "shmem", .plural = "shared memory objects" },
	[KIND_METADATA] = { .name = "metadata" },
	[KIND_FILES] = { .name = "files" },
	[KIND_HUGETLB] = { .name = "hugetlb" },
	[KIND_HUGETLB_FILE] = { .name = "hugetlb_file" },
	[KIND_PIPE] = { .name = "pipe", .plural = "pipes", .prefix = "pipe" },
	[KIND_PAGE_TABLES] = { .name = "page_tables", .together = "page tables" },
	[KIND_STACKS] = { .name = "stacks", .together = "kernel stacks" },
	[KIND_THP_TAIL] = { .name = "thp_tail" },
	[KIND_SLAB] = { .name = "slab", .prefix = "slab cache", .apart = true },
	[KIND_LARGE_KMALLOC] = { .name = "large_kmalloc" },
	[KIND_VMALLOC] = { .name = "vmalloc", .prefix = "vmalloc", .apart = true },
	[KIND_PERCPU] = { .name = "percpu" },
	[KIND_CRASH_KERNEL] = { .name = "crash_kernel" },
	[KIND_MEMMAP] = { .name = "memmap" },
	[KIND_PINNED] = { .name = "pinned" },
	[KIND_SWAP_CACHE] = { .name = "swap_cache" },
	[KIND_SITE] = { .name = "site" },
	[KIND_TRACED] = { .name = "traced" },
	[KIND_CHARGED] = { .name = "charged" },
	[KIND_TRANSIENT] = { .name = "transient" },
	[KIND_BALLOON] = { .name = "balloon" },
	[KIND_POISONED] = { .name = "poisoned" },
	[KIND_COUNTER] = { .name = "counter" },
	[KIND_SOCKET] = { .name = "socket", .plural = "sockets" },
	[KIND_TASK_FRAG] = { .name = "task_frag" },
	[KIND_PAGE_POOL] = { .name = "page_pool" },
	[KIND_SOCKET_TABLES] = { .name = "socket_tables" },
	[KIND_BPF_MAP] = { .name = "bpf_map", .plural = "BPF maps", .prefix = "BPF map" },
	[KIND_BPF_PROGRAM] = { .name = "bpf_program" },
	[KIND_IO_URING] = { .name = "io_uring", .plural = "io_urings", .prefix = "io_uring" },
	[KIND_PERF] = { .name = "perf" },
	[KIND_TRACE] = { .name = "trace" },
	[KIND_DMA_BUF] = { .name = "dma_buf" },
	[KIND_GPU] = { .name = "gpu" },
	[KIND_RAMDISK] = { .name = "ramdisk" },
	[KIND_BLOCK_REQUESTS] = { .name = "block_requests" },
	[KIND_SWIOTLB] = { .name = "swiotlb" },
	[KIND_ZRAM] = { .name = "zram" },
	[KIND_ZSWAP] = { .name = "zswap" },
	[KIND_ZSMALLOC] = { .name = "zsmalloc" },
	[KIND_ZOMBIES] = { .name = "zombies", .plural = "zombies", .counted = true },
	[KIND_THREADS] = { .name = "threads", .plural = "threads", .counted = true },
	[KIND_MAPPINGS] = { .name = "mappings", .plural = "mappings", .counted = true },
	[KIND_TIMERS] = { .name = "timers", .plural = "POSIX timers", .counted = true },
	[KIND_SIGNALS] = { .name = "signals", .plural = "queued signals", .counted = true },
	[KIND_OPEN_FILES] = { .name = "open_files", .plural = "open files", .counted = true },
	[KIND_EPOLL] = { .name = "epoll", .plural = "epoll watches", .counted = true },
	[KIND_INOTIFY] = { .name = "inotify", .plural = "inotify watches", .counted = true },
	[KIND_FANOTIFY] = { .name = "fanotify", .plural = "fanotify marks", .counted = true },
	[KIND_WATCHED_INODES] = { .name = "watched_inodes",
				  .plural = "inodes pinned by watches",
				  .counted = true },
	[KIND_WATCH_EVENTS] = { .name = "watch_events",
				.plural = "unread events of watches",
				.counted = true },
	[KIND_FILE_LOCKS] = { .name = "file_locks", .plural = "file locks", .counted = true },
	[KIND_MOUNTS] = { .name = "mounts", .plural = "mounts", .counted = true },
	[KIND_NAMESPACES] = { .name = "namespaces", .plural = "namespaces", .counted = true },
	[KIND_NET_DEVICES] = { .name = "net_devices",
			       .plural = "network devices",
			       .counted = true },
	[KIND_TMPFS_INODES] = { .name = "tmpfs_inodes",
				.plural = "files on tmpfs",
				.counted = true },
	[KIND_TMPFS_PADDING] = { .name = "tmpfs_padding",
				 .plural = "files' unused ends of huge pages",
				 .counted = true },
	[KIND_MESSAGES] = { .name = "messages",
			    .plural = "messages in IPC queues",
			    .counted = true },
	[KIND_SEMAPHORES] = { .name = "semaphores",
			      .plural = "SysV semaphore sets",
			      .counted = true },
	[KIND_QDISC] = { .name = "qdisc", .plural = "packets in qdiscs", .counted = true },
	[KIND_DEVICE_QUEUE] = { .name = "device_queue",
				.plural = "unread packets of tun and tap devices",
				.counted = true },
	[KIND_NEIGHBOUR_QUEUE] = { .name = "neighbour_queue",
				   .plural = "packets that wait for neighbours",
				   .counted = true },
	[KIND_REASSEMBLY] = { .name = "reassembly", .plural = "IP fragments", .counted = true },
	[KIND_XFS_BUFFERS] = { .name = "xfs_buffers" },
	[KIND_ZFS_ARC] = { .name = "zfs_arc" },
	[KIND_GEM] = { .name = "gem", .plural = "GPU buffers", .counted = true },
	[KIND_KVM] = { .name = "kvm", .plural = "vCPUs of virtual machines", .counted = true },
	[KIND_GUEST_MEMFD] = { .name = "guest_memfd", .plural = "guest_memfds" },
	[KIND_RDMA] = { .name = "rdma", .plural = "RDMA memory regions", .counted = true },
	[KIND_VFIO] = { .name = "vfio" },
	[KIND_FIXED] = { .name = "fixed" },
	[KIND_DRIVER] = { .name = "driver" },
	[KIND_VARIABLE] = { .name = "variable" },
	[KIND_UNREFERENCED] = { .name = "unreferenced" },
	[KIND_REST] = { .name = "rest" },
};

bool kind_is(const char *name, enum holding_kind kind)
{
	const char *wanted = kind_name(kind);

	return name && wanted && (name == wanted || strcmp(name, wanted) == 0);
}

enum holding_kind kind_by_name(const char *name)
{
	/* A census uses the table's own strings, which saves comparing text. */
	for (enum holding_kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
		if (name == kind_name(kind))
			return kind;
	for (enum holding_kind kind = KIND_UNKNOWN + 1; kind < KIND_COUNT; kind++)
		if (kind_is(name, kind))
			return kind;
	return KIND_UNKNOWN;
}
