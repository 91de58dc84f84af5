// SPDX-License-Identifier: MIT
/* The rules. Their ids are public, and docs/findings.md states their thresholds. */
#include "analysis/finding_rules.h"

const struct threshold threshold_excessive = { 10, 128 * MIB, false };
/* For what a healthy machine has next to none of. */
static const struct threshold abnormal = { 5, 32 * MIB, false };
/* For small objects, which run into the kernel's limits long before they fill RAM. */
static const struct threshold piled_up = { 0, 8 * MIB, false };
static const struct threshold piled_up_by_one = { 0, 8 * MIB, true };
/* An editor or a file manager may well watch ten thousand files. */
static const struct threshold many_watches = { 1, 16 * MIB, false };
/* Stacks are small: 32 MiB is 2,048 threads, which is many only for one process. */
static const struct threshold many_threads = { 2, 32 * MIB, true };

/* A sound machine shows a few hundred KiB. */
static const struct threshold leaked = { 0, 4 * MIB, false };

const struct rule rules[RULES_MAX] = {
	{ "kernel_leak", &leaked, .kinds = { KIND_UNREFERENCED },
	  .remedy = "Nothing points to them, so they are probably leaked, and only a reboot frees "
		    "them. If they grow, memacct leaks --kind pages,slab shows the code that "
		    "allocates them." },
	{ "driver_memory", &threshold_excessive, .kinds = { KIND_DRIVER },
	  .remedy = "Look at that driver's settings for the size of its rings and caches, or stop "
		    "the device; memacct why kernel --deep shows how it holds them." },
	{ "gpu_buffers", &threshold_excessive, .kinds = { KIND_GEM },
	  .remedy = "They go when the holder frees them or ends." },
	{ "tmpfs_huge_pages", &abnormal, .kinds = { KIND_TMPFS_PADDING }, .held = "mounted by",
	  .remedy = "Each file takes a huge page, however small it is. Set that option to never "
		    "(mount -o remount,huge=never), then write the files anew." },
	{ "memfd", &abnormal, .kinds = { KIND_MEMFD }, .held = "unmapped but held open by",
	  .remedy = "It is freed when the last holder closes it or ends." },
	{ "sysv_detached", &abnormal, .kinds = { KIND_SYSV }, .unheld = "which no process maps",
	  .remedy = "It stays until it is removed: use ipcs -m and ipcrm in its IPC namespace." },
	{ "shared_memory", &abnormal, .kinds = { KIND_SHMEM }, .held = "unmapped but held by",
	  .remedy = "It is freed with its last mapping or file descriptor." },
	{ "deleted_file", &abnormal, .deleted = true, .held = "deleted but held open by",
	  .unheld = "deleted but kept by a mount, a loop device or a process that cannot be seen",
	  .remedy = "Have the holder close it, or restart the holder." },
	{ "tmpfs", &threshold_excessive, .line = LINE_CACHE_SHMEM, .held = "held open by",
	  .remedy = "Files on tmpfs stay in RAM or swap: delete them, or move them to a disk." },
	{ "tmpfs_files", &abnormal, .kinds = { KIND_TMPFS_INODES }, .held = "mounted by",
	  .remedy = "That is their inodes and names, which cannot be reclaimed even if the files "
		    "are empty. Delete the files, and bound their number with nr_inodes." },
	{ "unread_pipes", &abnormal, .kinds = { KIND_PIPE }, .held = "unread and held by",
	  .remedy = "Find out why the reader has stalled, or end both sides." },
	{ "unread_sockets", &abnormal, .kinds = { KIND_SOCKET }, .held = "queued and held by",
	  .remedy = "Find the end that does not read (ss -m), or close the sockets. The rings of "
		    "a packet or XDP socket count even when they are empty." },
	{ "qdisc_backlog", &abnormal, .kinds = { KIND_QDISC }, .held = "in the namespace of",
	  .remedy = "In that network namespace, lower the qdisc's limit, or remove it with tc "
		    "qdisc del, which drops the packets." },
	{ "unread_packets", &abnormal, .kinds = { KIND_DEVICE_QUEUE },
	  .remedy = "The holder does not read the device. Restart it, or lower the txqueuelen." },
	{ "unresolved_neighbours", &abnormal, .kinds = { KIND_NEIGHBOUR_QUEUE },
	  .held = "in the namespace of",
	  .remedy =
		  "Those hosts do not answer. Drop the packets with ip neigh flush dev DEVICE, and "
		  "lower net.ipv4.neigh.DEVICE.unres_qlen_bytes." },
	{ "ip_fragments", &abnormal, .kinds = { KIND_REASSEMBLY }, .held = "in the namespace of",
	  .remedy = "Their other parts have not come. They go after net.ipv4.ipfrag_time; lower "
		    "that or ipfrag_high_thresh, or their twins for IPv6." },
	{ "pinned", &abnormal, .line = LINE_KERNEL_PINNED, .held = "pinned by",
	  .remedy = "No process maps these pages; unregister the buffers, or end their holder." },
	{ "thp_tails", &abnormal, .line = LINE_KERNEL_THP_WASTE, .held = "whose rest is mapped by",
	  .remedy = "The kernel splits them only under pressure; turn off transparent huge pages "
		    "for the program." },
	{ "hugetlb_file", &abnormal, .kinds = { KIND_HUGETLB_FILE }, .held = "unmapped but held by",
	  .remedy = "Lowering vm.nr_hugepages does not free a file's pages. Delete it from its "
		    "hugetlbfs, or remove the segment with ipcrm, and have any holder close it." },
	{ "hugetlb_idle", &abnormal, .line = LINE_KERNEL_HUGETLB_POOL,
	  .remedy = "Nothing else can use the pool; if it is not needed, lower vm.nr_hugepages." },
	{ "page_tables", &threshold_excessive, .line = LINE_KERNEL_PAGE_TABLES,
	  .remedy = "Sparse or widely shared mappings cause this; map less, run fewer processes, "
		    "or use huge pages." },
	{ "thread_stacks", &many_threads, .line = LINE_KERNEL_STACKS,
	  .remedy = "Look for a leak of threads, or bound the pool." },
	{ "bpf_maps", &threshold_excessive, .kinds = { KIND_BPF_MAP },
	  .remedy = "Lower max_entries, or unload what uses it (bpftool map)." },
	{ "zombies", &piled_up, .kinds = { KIND_ZOMBIES }, .held = "not waited for by",
	  .remedy = "Killing them does nothing. They go when the parent calls wait() or ends." },
	{ "mappings", &piled_up_by_one, .kinds = { KIND_MAPPINGS },
	  .remedy = "Look for mappings that are never unmapped with memacct -v --pid, or restart "
		    "the holder." },
	{ "open_files", &threshold_excessive, .kinds = { KIND_OPEN_FILES },
	  .remedy = "Look for a leak of file descriptors in /proc/PID/fd, or restart the holder." },
	{ "watches", &many_watches, .kinds = { KIND_INOTIFY, KIND_FANOTIFY, KIND_WATCHED_INODES },
	  .remedy = "A watched inode cannot be reclaimed. Have the holder watch fewer files, or "
		    "end it." },
	{ "unread_events", &abnormal, .kinds = { KIND_WATCH_EVENTS },
	  .remedy = "The holder does not read them; find out why, or end it." },
	{ "kernel_objects", &abnormal,
	  .kinds = { KIND_EPOLL, KIND_TIMERS, KIND_SIGNALS, KIND_FILE_LOCKS },
	  .remedy = "They go when the holder releases them or ends." },
	{ "mounts", &piled_up, .kinds = { KIND_MOUNTS },
	  .remedy =
		  "Look for a mount that repeats in /proc/PID/mountinfo and unmount it. A "
		  "namespace's mounts go with the last process, file or bind mount that keeps it." },
	{ "namespaces", &piled_up, .kinds = { KIND_NAMESPACES },
	  .remedy = "No process runs in them. Remove what keeps them: unmount the bind mounts, as "
		    "ip netns delete does, or have the holder close its files." },
	{ "ipc_objects", &abnormal, .kinds = { KIND_MESSAGES, KIND_SEMAPHORES },
	  .held = "in the namespace of",
	  .remedy = "They outlive their makers. In their IPC namespace, remove them with ipcrm, or "
		    "POSIX queues from /dev/mqueue." },
};

static bool has_kind(const struct rule *rule, enum holding_kind kind)
{
	for (size_t i = 0; i < RULE_KINDS_MAX && rule->kinds[i]; i++)
		if (rule->kinds[i] == kind)
			return true;
	return !rule->kinds[0];
}

const struct rule *rule_of(const struct holding *holding)
{
	const enum holding_kind kind = kind_by_name(holding->kind);
	const enum line line = line_by_name(holding->line);

	for (const struct rule *rule = rules; rule->id && !holding->in_use; rule++)
		if (has_kind(rule, kind) && (!rule->line || rule->line == line) &&
		    (!rule->deleted || holding->deleted))
			return rule;
	return NULL;
}

bool threshold_is_reached(const struct threshold *threshold, const struct snapshot *snapshot,
			  int64_t bytes)
{
	return bytes >= threshold->bytes &&
	       bytes >= snapshot->sheet.physical / 1000 * threshold->permille_of_ram;
}
