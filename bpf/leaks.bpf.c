// SPDX-License-Identifier: MIT
/* Records each allocation with its stack. user/kernel/trace/hooks.c says where each program goes.
 */
#include "bpf/leaks_tables.bpf.h"

#include "bpf/page_moves.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define SLAB_OBJECT_BYTES_MAX (2U << TRACE_PAGE_SHIFT) /* of kmalloc; larger ones are pages */
#define CGROUP_DEPTH_MAX 64

struct css_set___unified {
	struct cgroup *dfl_cgrp;
} RELOCATED;

/* A program never nests in itself on a CPU, so each has a place of its own for its stack. */
enum scratch {
	SCRATCH_PAGE,
	SCRATCH_KMALLOC,
	SCRATCH_CACHE,
	SCRATCH_PERCPU,
	SCRATCHES
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, SCRATCHES);
	__type(key, __u32);
	__type(value, struct leak_stack);
} leak_scratch SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct trace_cpu);
} leak_cpus SEC(".maps");

static __always_inline void count(enum trace_counter counter)
{
	struct trace_cpu *cpu = item_at(&leak_cpus, 0);

	if (cpu)
		cpu->counters[counter]++;
}

/* Who allocates */

#define SET_CPU_FLAG(name, flag, value)                                                            \
	SEC("raw_tp") int name(void)                                                               \
	{                                                                                          \
		struct trace_cpu *cpu = item_at(&leak_cpus, 0);                                    \
                                                                                                   \
		return cpu && (cpu->flag = value);                                                 \
	}

SET_CPU_FLAG(on_softirq_enter, in_softirq, true)
SET_CPU_FLAG(on_softirq_leave, in_softirq, false)
SET_CPU_FLAG(on_hardirq_enter, in_hardirq, true)
SET_CPU_FLAG(on_hardirq_leave, in_hardirq, false)

static __always_inline __u32 pid_of(struct task_struct *task)
{
	return pid_as_we_see_it((__u64)BPF_CORE_READ(task, group_leader, thread_pid));
}

__noinline int is_in_cgroup(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct css_set___unified *set = (void *)BPF_CORE_READ(task, cgroups);
	struct cgroup_subsys_state *css = read_memory_css(task);
	struct cgroup *cgroup =
		scope.cgroup_is_unified ? BPF_CORE_READ(set, dfl_cgrp) : BPF_CORE_READ(css, cgroup);

	for (int level = 0; cgroup && level < CGROUP_DEPTH_MAX; level++) {
		if (BPF_CORE_READ(cgroup, kn, id) == scope.cgroup_id)
			return true;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return false;
}

/* The slot of whoever allocates now, or 0 if they are not followed. */
__noinline __u32 followed_owner(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct trace_cpu *cpu = item_at(&leak_cpus, 0);
	__u32 pid;

	if (!cpu || (cpu->in_softirq | cpu->in_hardirq))
		return scope.pid || scope.cgroup_id ? 0 : OWNER_SLOT_KERNEL;
	pid = pid_of((void *)bpf_get_current_task());
	if (pid == scope.own_pid || (pid && pid == scope.reader_pid) ||
	    (scope.pid && pid != scope.pid) || (scope.cgroup_id && !is_in_cgroup()))
		return 0;
	return task_slot(task);
}

SEC("raw_tp")
int on_exec(void)
{
	struct owner_slot *slot = owner_at(followed_owner());

	if (slot && slot->kind == SLOT_PROCESS)
		bpf_get_current_comm(slot->comm, sizeof(slot->comm));
	return 0;
}

/* Empty if the allocation is not followed. */
static __always_inline union leak_record record_now(void *event, enum scratch scratch)
{
	struct leak_stack *taken = item_at(&leak_scratch, scratch);
	__u32 owner = followed_owner();
	long bytes;

	if (!owner || !taken)
		return (union leak_record){ 0 };
	bytes = bpf_get_stack(event, taken->frames, sizeof(taken->frames), 0);
	taken->depth = (__u64)bytes / sizeof(taken->frames[0]);
	return (union leak_record){
		.stack = bytes > 0 ? stack_id(taken) : LEAK_STACK_LOST,
		.owner = owner,
		.tick = bpf_ktime_get_ns() >> LEAK_TICK_SHIFT,
	};
}

/* Pages. Each has its own record, because blocks are split, and freed in pieces. */

struct block {
	__u64 pfn;
	union leak_record record;
};

static long write_page(__u32 index, struct block *block)
{
	__u64 *place = page_record(block->pfn + index);

	if (!place) {
		if (block->record.word)
			__sync_fetch_and_add(&shared.lost_section, 1);
		return 1;
	}
	if (*place != block->record.word)
		*place = block->record.word;
	block->record.first = false;
	return 0;
}

static __always_inline void record_copy(__u64 to_pfn, __u64 from_pfn)
{
	__u64 *to = page_record(to_pfn), *from = page_record(from_pfn);

	if (to && from)
		*to = *from;
}

static __always_inline __u64 record_adopter(struct mm_struct *mm)
{
	struct task_struct *task = BPF_CORE_READ(mm, owner);

	return task ? process_slot(task) : 0;
}

/* It keeps the stack of whoever made the huge page. */
static __always_inline void record_adopt(__u64 pfn, __u64 adopter)
{
	union leak_record *record = (void *)page_record(pfn);

	if (record && record->stack && adopter)
		record->owner = adopter;
}

static __always_inline __u64 pfn_of(__u64 page)
{
	return (page - settings.vmemmap) / settings.struct_page_bytes;
}

static __always_inline void write_block(__u64 page, __u32 order, union leak_record record)
{
	struct block block = { pfn_of(page), record };

	bpf_loop(1U << order, write_page, &block, 0);
}

SEC("raw_tp")
int on_page_alloc(struct bpf_raw_tracepoint_args *event)
{
	union leak_record record = { 0 };

	if (!event->args[0])
		return 0;
	count(COUNT_PAGE_ALLOC);
	if (scope.shares_pages && event->args[2] & GFP_MOVABLE)
		return 0;
	if (scope.all_pages)
		moves_note_alloc(pfn_of(event->args[0]), event->args[1], event->args[2]);
	if (scope.all_pages || !(event->args[2] & GFP_MOVABLE))
		record = record_now(event, SCRATCH_PAGE);
	record.first = record.word != 0;
	write_block(event->args[0], event->args[1], record);
	return 0;
}

/* Also ends the token of a slab, and with it the records of its objects. */
SEC("raw_tp")
int on_page_free(struct bpf_raw_tracepoint_args *event)
{
	count(COUNT_PAGE_FREE);
	moves_note_free(pfn_of(event->args[0]), event->args[1]);
	write_block(event->args[0], event->args[1], (union leak_record){ 0 });
	return 0;
}

/* Slab, and vmalloc through the objects that describe its areas */

static __always_inline void object_allocated(void *event, enum scratch scratch, __u64 address,
					     __u32 bytes, bool is_area)
{
	struct leak_object object = { .bytes = bytes, .kind = LEAK_OBJECT_SLAB };

	if (address < settings.direct_map) /* NULL, or the pointer to zero bytes */
		return;
	if (page_token(address))
		object_forget(address, true);
	if (is_area) {
		object.kind = LEAK_OBJECT_AREA;
	} else if (!scope.slab) {
		return;
	} else if (!scope.exact && bytes < LEAK_SAMPLE_BYTES) {
		if (bpf_get_prandom_u32() % LEAK_SAMPLE_BYTES >= bytes)
			return;
		object.kind = LEAK_OBJECT_SAMPLE;
	}
	object.record = record_now(event, scratch);
	if (!object.record.word)
		return;
	object.token = page_token_create(address);
	if (!object.token) {
		__sync_fetch_and_add(&shared.lost_section, 1);
		return;
	}
	object_forget(address, true); /* one from an earlier slab in this page */
	object_remember(address, object);
}

__noinline int seek_area_call_site(__u64 call_site)
{
	static const char format[] = "%ps", wanted[] = LEAK_AREA_FUNCTION;
	char name[sizeof(wanted)] = "";

	/* Cut to that length, since compilers add suffixes. */
	bpf_snprintf(name, sizeof(name), format, &call_site, sizeof(call_site));
	if (!bpf_strncmp(name, sizeof(name), wanted))
		leaks.area_call_site = call_site;
	return 0;
}

SEC("raw_tp")
int on_kmalloc(struct bpf_raw_tracepoint_args *event)
{
	__u64 call_site = event->args[0];

	count(COUNT_KMALLOC);
	if (leaks.area_bytes && event->args[2] == leaks.area_bytes)
		seek_area_call_site(call_site);
	if (event->args[3] <= SLAB_OBJECT_BYTES_MAX)
		object_allocated(event, SCRATCH_KMALLOC, event->args[1], event->args[3],
				 call_site == leaks.area_call_site);
	return 0;
}

SEC("raw_tp")
int on_cache_alloc(struct bpf_raw_tracepoint_args *event)
{
	struct kmem_cache *cache = (void *)event->args[2];

	count(COUNT_CACHE_ALLOC);
	object_allocated(event, SCRATCH_CACHE, event->args[1], BPF_CORE_READ(cache, size), false);
	return 0;
}

static __always_inline int object_freed(__u64 address, enum trace_counter counter)
{
	count(counter);
	return page_token(address) ? object_forget(address, false) : 0;
}

SEC("raw_tp")
int on_kfree(struct bpf_raw_tracepoint_args *event)
{
	return object_freed(event->args[1], COUNT_KFREE);
}

SEC("raw_tp")
int on_cache_free(struct bpf_raw_tracepoint_args *event)
{
	return object_freed(event->args[1], COUNT_CACHE_FREE);
}

/* Percpu. An allocation is known by its chunk's address and its offset there. */

SEC("raw_tp")
int on_percpu_alloc(struct bpf_raw_tracepoint_args *event)
{
	__u64 address = event->args[5] + (__u32)event->args[6];
	struct leak_object object = {
		.record = record_now(event, SCRATCH_PERCPU),
		.kind = LEAK_OBJECT_PERCPU,
		.bytes = event->args[3] * scope.cpus,
	};

	object_forget(address, true);
	if (object.record.word)
		object_remember(address, object);
	return 0;
}

SEC("raw_tp")
int on_percpu_free(struct bpf_raw_tracepoint_args *event)
{
	return object_forget(event->args[0] + (__u32)event->args[1], false);
}
