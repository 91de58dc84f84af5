// SPDX-License-Identifier: MIT
/* The table of holders, and the loop that runs them. */
#include "account/budget.h"
#include "account/holders/files/open_files.h"
#include "account/holders/namespaces/keepers.h"
#include "account/holders/sums.h"
#include "base/stopwatch.h"

struct holder {
	const char *subject; /* completes "Cannot name ..." */
	int (*run)(struct holder_context *ctx);
	bool needs_marks;
};

/* In order: whoever comes first gets a page, and counts come after pages. */
static const struct holder holders[] = {
	{ "vmalloc areas", hold_vmalloc_areas, true },
	{ "open files", hold_open_files, false },
	{ "files in flight", hold_files_in_flight, false },
	{ "files that the kernel keeps open", hold_kernel_files, false },
	{ "the open files that were left out", hold_open_files_shortage, false },
	{ "what keeps namespaces", hold_namespace_keepers, true },
	{ "kernel stacks", hold_stacks, true },
	{ "page tables", hold_page_tables, false },
	{ "pipes", hold_pipes, true },
	{ "sockets", hold_sockets, true },
	{ "packets in qdiscs", hold_qdiscs, true },
	{ "packets in tun and tap devices", hold_device_queues, true },
	{ "packets that wait for neighbours", hold_neighbour_queues, true },
	{ "IP fragments", hold_reassembly, true },
	{ "page pools", hold_page_pools, false },
	{ "io_uring buffers", hold_io_urings, true },
	{ "BPF maps and programs", hold_bpf, true },
	{ "perf buffers", hold_perf_buffers, true },
	{ "trace buffers", hold_trace_buffers, true },
	{ "dma-bufs", hold_dma_bufs, true },
	{ "devices' memory", hold_devices, true },
	{ "XFS's buffers", hold_xfs_buffers, true },
	{ "GPU buffers", hold_gem_buffers, true },
	{ "virtual machines", hold_kvm, true },
	{ "RDMA memory regions", hold_rdma, true },
	{ "the kernel's fixed tables", hold_fixed_tables, true },
	{ "socket hash tables", hold_socket_tables, true },
	{ "the kernel's own mappings", hold_kernel_mappings, true },
	{ "per-CPU BPF maps", hold_bpf_percpu, true },
	{ "pages that changed meanwhile", hold_transient, true },
	{ "VFIO's pins", hold_vfio, true },
	{ "large kmalloc", hold_large_kmalloc, true },
	{ "zombies and threads", hold_tasks, true },
	{ "timers and queued signals", hold_timers_and_signals, true },
	{ "the structures of mappings", hold_mappings, true },
	{ "the structures of open files", hold_file_structs, true },
	{ "watches and locks", hold_watches, true },
	{ "namespaces and mounts", hold_namespaces, true },
	{ "network devices", hold_net_devices, true },
	{ "message queues and semaphores", hold_ipc_objects, true },
	{ "the inodes of tmpfs", hold_tmpfs_inodes, true },
	{ "dentries", hold_dentries, true },
	{ "the code behind kernel pages", hold_sites, true },
	{ "zram and zswap", hold_compressed, false },
	{ "ZFS's ARC", hold_zfs_arc, false },
	{ "GPU memory", hold_gpu_pools, false },
	{ "memory that only a counter shows", hold_by_counters, false },
	{ "drivers' memory and leaks", hold_deep, true },
	{ "slab caches", hold_slab_caches, false },
	{ "huge-page tails", hold_thp_tails, false },
	{ "cached files", hold_cached_files, false },
	{ "the remaining pages", hold_pools, false },
	{ "how full each tmpfs is", note_tmpfs_limits, false },
	{ "what fragments memory", note_fragmentation, false },
	{ "removed cgroups", hold_dead_cgroups, false },
	{ "the smaller holdings", hold_sums, false },
	{ "the allocators", hold_allocators, false },
};

/* Objects come and go under a holder, so a few failed reads mean nothing. */
#define FAILURES_TOLERATED 64

static int run_holder(struct holder_context *ctx, const struct holder *holder)
{
	struct snapshot *snapshot = ctx->census->snapshot;
	struct reader *reader = ctx->reader;
	struct stopwatch watch = stopwatch_start();
	int err;

	reader_forget(reader);
	reader->failures = reader->oversized = 0;
	err = holder->run(ctx);
	stopwatch_lap(&watch, holder->subject);
	if (reader->failures)
		log_debug("%s: %llu failed reads", holder->subject,
			  (unsigned long long)reader->failures);
	if (!err && reader->missing)
		err = snapshot_add_blind_spot(snapshot,
					      "Cannot name %s in full: this kernel has no %s.",
					      holder->subject, reader->missing);
	else if (!err && (reader->failures > FAILURES_TOLERATED || reader->oversized))
		err = snapshot_add_blind_spot(
			snapshot,
			"Cannot name %s in full: some could not be read, kept changing or were too many.",
			holder->subject);
	reader->missing = NULL;
	return err;
}

static void context_destroy(struct holder_context *ctx)
{
	ARRAY_FREE(&ctx->areas);
	open_index_free(&ctx->open_index);
	sums_free(&ctx->sums);
	ARRAY_FREE(&ctx->open_objects);
	ARRAY_FOR_EACH(sample, &ctx->fd_samples)
		addresses_free(&sample->files);
	ARRAY_FREE(&ctx->fd_samples);
	ARRAY_FREE(&ctx->taken);
	ARRAY_FREE(&ctx->gem_files);
	address_set_free(&ctx->shared_buffers);
	addresses_free(&ctx->nets);
	keepers_free(&ctx->keepers);
}

int holders_run(struct census *census)
{
	AUTO(context_destroy)
	struct holder_context ctx = {
		.census = census,
		.roots = &census->machine->roots,
		.reader = &census->reader,
		.ledger = &census->ledger,
		.names = &census->snapshot->names,
		.open_index = open_index_new(census),
		.sums = sums_new(census),
	};
	int err = ctx.open_index && ctx.sums ? 0 : -ENOMEM;

	budget_limit_containers(census);
	for (size_t i = 0; i < ARRAY_SIZE(holders) && !err; i++)
		if (census_has_marks(census) || !holders[i].needs_marks)
			err = run_holder(&ctx, &holders[i]);
	if (!err && !census_has_marks(census))
		err = snapshot_add_shortage(
			census->snapshot,
			"%s to follow references%s: pipes, sockets and pins go unnamed, and vmalloc, stacks, percpu and memmap are estimates.",
			census_shortage(census), census->options->deep ? " or to search deep" : "");
	return err;
}
