/* SPDX-License-Identifier: MIT */
/*
 * A holder follows references to one kind of object, and claims the pages that those keep. To add
 * one, write its function in a file of its own and give it a row in holders.c.
 *
 * Fields need no checks: if the kernel lacks one, or objects cannot be read, the report gets a
 * blind spot with the row's name. A holder returns 0, or -ENOMEM.
 */
#pragma once

#include "account/decode/containers.h"
#include "account/holders/address_set.h"
#include "account/holders/files/open_object.h"
#include "account/state.h"
#include "base/cleanup.h"

struct vmalloc_area {
	uint64_t start;
	uint64_t end;
	uint64_t caller;
	uint64_t node;		   /* in the kernel's tree */
	entry_id entry;		   /* 0 until a holder claims it */
	struct vmalloc_area *next; /* of those that one entry has claimed */
};

/* A table of many file descriptors or, without an array, the files in a process's unread messages.
 */
struct fd_sample {
	int64_t pid;
	uint64_t array;
	struct addresses files;
};

/* Slab that a holder has taken by count, and that is no longer to be found in its cache's row. */
struct taken_slab {
	entry_id cache;
	const char *cgroup;
	int64_t bytes;
};

/* A GPU buffer that lies in shared memory. */
struct gem_file {
	uint64_t mapping;
	entry_id id;
};

/* What the holders of one census share. */
struct holder_context {
	struct census *census;
	const struct kernel_roots *roots;
	struct reader *reader;
	struct ledger *ledger;
	struct names *names;
	ARRAY(struct vmalloc_area) areas;	/* ascending */
	ARRAY(struct open_object) open_objects; /* in the order of their first openers */
	struct open_index *open_index;
	struct sums *sums;
	ARRAY(struct fd_sample) fd_samples;
	ARRAY(struct taken_slab) taken;
	ARRAY(struct gem_file) gem_files;  /* by mapping */
	int64_t ttm_bytes;		   /* of GPU buffers that have a holder */
	struct address_set shared_buffers; /* that several packets or sockets lead to */
	struct addresses nets;		   /* every struct net */
	struct keepers *keepers;	   /* of namespaces */
};

/* Makes an entry a holding. The id is the kind, a colon and the formatted rest. */
PRINTF_LIKE(5)
void hold_as(struct holder_context *ctx, entry_id id, enum holding_kind kind, const char *name,
	     const char *id_format, ...);

static inline struct holding *holding_of(const struct holder_context *ctx, entry_id id)
{
	return &ledger_entry(ctx->ledger, id)->holding;
}

/* Records that a process keeps the holding. `via` is a literal; `fd` may be UNKNOWN. */
void hold_reference(struct holder_context *ctx, entry_id id, int64_t pid, const char *via,
		    int64_t fd);
/* The same, for every process that has this address space. */
void hold_reference_space(struct holder_context *ctx, entry_id id, uint64_t mm, const char *via);
int references_add_space(struct references *references, const struct holder_context *ctx,
			 uint64_t mm, const char *via);

/* Each takes the whole block, and does nothing if it is mapped, cached or claimed already. */

/* `page` points to a struct page. */
void claim_page(struct holder_context *ctx, entry_id id, uint64_t page);
/* An array of `count` such pointers. */
void claim_pages(struct holder_context *ctx, entry_id id, uint64_t array, uint64_t count);
/* The pages of the first `count` items of a scatterlist. */
void claim_scatterlist(struct holder_context *ctx, entry_id id, uint64_t item, uint64_t count);
/* A table from alloc_pages_exact(), whose pages nothing marks. One in vmalloc keeps its caller. */
void claim_table(struct holder_context *ctx, entry_id id, uint64_t table, uint64_t bytes);
/* Memory from the page allocator or from vmalloc, by any address in it. */
void claim_buffer(struct holder_context *ctx, entry_id id, uint64_t address);
/*
 * Memory from kmalloc, kvmalloc or a cache. What lies in slab goes to a second holding on
 * kernel.slab. Slab objects leave no mark, so the caller must name each only once.
 */
void claim_allocation(struct holder_context *ctx, entry_id id, uint64_t address);

/* The entry on kernel.slab that has the slab objects of the same holding. */
entry_id hold_slab_part(struct holder_context *ctx, entry_id id);

/* The number of a struct pid as we see it, or 0. */
uint32_t pid_in_our_namespace(struct holder_context *ctx, uint64_t pid);

struct vmalloc_area *vmalloc_area_at(const struct holder_context *ctx, uint64_t address);

int hold_vmalloc_areas(struct holder_context *ctx);
int hold_open_files(struct holder_context *ctx);
int hold_files_in_flight(struct holder_context *ctx);
int hold_kernel_files(struct holder_context *ctx);
int hold_open_files_shortage(struct holder_context *ctx);
int hold_namespace_keepers(struct holder_context *ctx);
int hold_stacks(struct holder_context *ctx);
int hold_page_tables(struct holder_context *ctx);
int hold_pipes(struct holder_context *ctx);
int hold_sockets(struct holder_context *ctx);
int hold_qdiscs(struct holder_context *ctx);
int hold_device_queues(struct holder_context *ctx);
int hold_neighbour_queues(struct holder_context *ctx);
int hold_reassembly(struct holder_context *ctx);
int hold_page_pools(struct holder_context *ctx);
int hold_io_urings(struct holder_context *ctx);
int hold_bpf(struct holder_context *ctx);
int hold_perf_buffers(struct holder_context *ctx);
int hold_trace_buffers(struct holder_context *ctx);
int hold_dma_bufs(struct holder_context *ctx);
int hold_devices(struct holder_context *ctx);
int hold_xfs_buffers(struct holder_context *ctx);
int hold_gem_buffers(struct holder_context *ctx);
int hold_kvm(struct holder_context *ctx);
int hold_rdma(struct holder_context *ctx);
int hold_fixed_tables(struct holder_context *ctx);
int hold_socket_tables(struct holder_context *ctx);
int hold_kernel_mappings(struct holder_context *ctx);
int hold_bpf_percpu(struct holder_context *ctx);
int hold_transient(struct holder_context *ctx);
int hold_vfio(struct holder_context *ctx);
int hold_large_kmalloc(struct holder_context *ctx);
int hold_tasks(struct holder_context *ctx);
int hold_timers_and_signals(struct holder_context *ctx);
int hold_mappings(struct holder_context *ctx);
int hold_file_structs(struct holder_context *ctx);
int hold_watches(struct holder_context *ctx);
int hold_namespaces(struct holder_context *ctx);
int hold_net_devices(struct holder_context *ctx);
int hold_ipc_objects(struct holder_context *ctx);
int hold_tmpfs_inodes(struct holder_context *ctx);
int hold_dentries(struct holder_context *ctx);
int hold_sites(struct holder_context *ctx);
int note_tmpfs_limits(struct holder_context *ctx);
int note_fragmentation(struct holder_context *ctx);
int hold_compressed(struct holder_context *ctx);
int hold_zfs_arc(struct holder_context *ctx);
int hold_gpu_pools(struct holder_context *ctx);
int hold_by_counters(struct holder_context *ctx);
int hold_deep(struct holder_context *ctx);
int hold_slab_caches(struct holder_context *ctx);
int hold_thp_tails(struct holder_context *ctx);
int hold_cached_files(struct holder_context *ctx);
int hold_pools(struct holder_context *ctx);
int hold_dead_cgroups(struct holder_context *ctx);
int hold_sums(struct holder_context *ctx);
int hold_allocators(struct holder_context *ctx);
