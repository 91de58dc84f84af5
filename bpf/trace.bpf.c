// SPDX-License-Identifier: MIT
/* The tracers' programs. user/kernel/trace/hooks.c says which tracepoints each is attached to. */
#include "bpf/trace_kills.bpf.h"
#include "bpf/trace_records.bpf.h"
#include "bpf/trace_sites.bpf.h"

#include "bpf/page_moves.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define PAGE_BYTES (1ULL << TRACE_PAGE_SHIFT)

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct trace_cpu);
} cpus SEC(".maps");

static __always_inline struct trace_cpu *this_cpu(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&cpus, &only);
}

static __always_inline struct trace_cpu *count_event(enum trace_counter counter)
{
	struct trace_cpu *cpu = this_cpu();

	if (cpu)
		cpu->counters[counter]++;
	return cpu;
}

/* Owners */

/* Fires for each thread once it is gone for good, and for the leader last. */
SEC("raw_tp")
int on_task_free(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *task = (void *)event->args[0];
	__u32 tgid = BPF_CORE_READ(task, tgid);
	struct owner_slot *slot;

	if ((__u32)BPF_CORE_READ(task, pid) != tgid || BPF_CORE_READ(task, flags) & PF_KTHREAD)
		return 0;
	/* Made if need be, since it also tells userspace about slots in earlier cgroups. */
	slot = owner_at(process_slot(task));
	if (slot && slot->kind == SLOT_PROCESS)
		slot->ended = true;
	return 0;
}

SEC("raw_tp")
int on_exec(void *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct owner_slot *slot = owner_at(task_slot(task));

	(void)event;
	if (slot && slot->kind == SLOT_PROCESS) {
		bpf_get_current_comm(slot->comm, sizeof(slot->comm));
		slot->mapped_pages = (__s64)task->mm->total_vm;
	}
	return 0;
}

SEC("raw_tp")
int on_cgroup_rmdir(struct bpf_raw_tracepoint_args *event)
{
	struct cgroup_subsys_state *ours = read_memory_css((void *)bpf_get_current_task());
	struct cgroup *cgroup = (void *)event->args[0];
	struct owner_slot *slot;
	__u32 index;

	/* Ids repeat between the hierarchies of cgroup v1. */
	if (BPF_CORE_READ(cgroup, root) != BPF_CORE_READ(ours, cgroup, root))
		return 0;
	index = cgroup_slot((__u64)cgroup);
	slot = owner_at(index);
	if (slot && index != OWNER_SLOT_NOBODY) {
		slot->heir = cgroup_slot((__u64)BPF_CORE_READ(cgroup, self.parent, cgroup));
		__sync_lock_test_and_set(&slot->ended, true);
	}
	return 0;
}

/* Events */

SEC("raw_tp")
int on_cgroup_created(struct bpf_raw_tracepoint_args *event)
{
	struct cgroup *cgroup = (void *)event->args[0];
	__u64 parent_id = BPF_CORE_READ(cgroup, self.parent, cgroup, kn, id);

	__sync_fetch_and_add(&shared.births[parent_id % BIRTH_COUNTERS], 1);
	cgroup_event(cgroup, TRACE_EVENT_CREATED);
	return 0;
}

SEC("raw_tp")
int on_cgroup_removed(struct bpf_raw_tracepoint_args *event)
{
	cgroup_event((void *)event->args[0], TRACE_EVENT_REMOVED);
	return 0;
}

/* Linux 6.9 ("mm: update mark_victim tracepoints fields") and later stable kernels pass the task.
 */
SEC("raw_tp")
int on_oom_victim(struct bpf_raw_tracepoint_args *event)
{
	if (settings.victim_is_task) {
		victim_event(event, (void *)event->args[0]);
	} else {
		struct trace_event kill = { .kind = TRACE_EVENT_OOM_KILL, .pid = event->args[0] };

		event_send(&kill, NULL);
	}
	return 0;
}

/* Interrupts. Neither kind nests in itself, so flags do, and a missed event cannot pile up. */

#define INTERRUPT_PROGRAM(name, flag, value)                                                       \
	SEC("raw_tp")                                                                              \
	int name(void *event)                                                                      \
	{                                                                                          \
		struct trace_cpu *cpu = this_cpu();                                                \
                                                                                                   \
		(void)event;                                                                       \
		if (cpu)                                                                           \
			cpu->flag = value;                                                         \
		return 0;                                                                          \
	}

INTERRUPT_PROGRAM(on_softirq_enter, in_softirq, true)
INTERRUPT_PROGRAM(on_softirq_leave, in_softirq, false)
INTERRUPT_PROGRAM(on_hardirq_enter, in_hardirq, true)
INTERRUPT_PROGRAM(on_hardirq_leave, in_hardirq, false)

/* Counts an allocation, and returns the record for it. */
static __always_inline __u32 allocation_record(enum trace_counter counter)
{
	struct trace_cpu *cpu = count_event(counter);

	if (!cpu || (cpu->in_softirq | cpu->in_hardirq))
		return shared.epoch | kernel_slot();
	return shared.epoch | task_slot(bpf_get_current_task_btf());
}

/* Faults */

static __always_inline void count_fault(void)
{
	struct owner_slot *slot = owner_at(task_slot(bpf_get_current_task_btf()));

	count_event(COUNT_FAULT);
	if (slot)
		__sync_fetch_and_add(&slot->faults, 1);
}

SEC("raw_tp")
int on_fault(void *event)
{
	(void)event;
	count_fault();
	return 0;
}

/* Where there is no tracepoint. Returning 0 drops the sample. */
SEC("perf_event")
int on_fault_event(void *event)
{
	(void)event;
	count_fault();
	return 0;
}

/* The running task's slot, if the event is about its own address space. */
static __always_inline struct owner_slot *slot_of_mm(struct task_struct *task, __u64 mm)
{
	if ((__u64)task->mm != mm || task->flags & PF_KTHREAD)
		return NULL;
	return owner_at(task_slot(task));
}

SEC("raw_tp")
int on_rss_change(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct owner_slot *slot = slot_of_mm(task, event->args[0]);
	__s64 resident;

	if (!slot || slot->kind != SLOT_PROCESS)
		return 0;
	resident = compat_resident_pages(task->mm);
	if (resident > slot->peak_pages)
		slot->peak_pages = resident;
	return 0;
}

/* Mappings. Every change to an address space takes its lock for writing, and mmap() does once. */

SEC("raw_tp")
int on_mmap_lock(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	volatile __u64 *args = event->args;
	struct owner_slot *slot;

	/* The arguments end in: for writing, succeeded. */
	if (!args[2])
		return 0;
	if (settings.mmap_lock_has_path) {
		if (!args[3])
			return 0;
		barrier(); /* one load through a computed offset would not pass the verifier */
	} else if (!args[1]) {
		return 0;
	}
	slot = slot_of_mm(task, args[0]);
	if (!slot)
		return 0;
	slot->vm_writer = task->pid;
	slot->locked_vm_pages = task->mm->total_vm;
	if (compat_in_mmap_call(task)) {
		count_event(COUNT_MMAP);
		__sync_fetch_and_add(&slot->mmaps, 1);
	}
	return 0;
}

/* Read locks count too: munmap() downgrades its lock before it is done. */
SEC("raw_tp")
int on_mmap_unlock(struct bpf_raw_tracepoint_args *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct owner_slot *slot = slot_of_mm(task, event->args[0]);

	if (!slot || slot->vm_writer != (__u32)task->pid || slot->kind != SLOT_PROCESS)
		return 0;
	slot->vm_writer = 0;
	slot->mapped_pages += (__s64)(task->mm->total_vm - slot->locked_vm_pages);
	return 0;
}

/* Pages */

static __always_inline __u64 pfn_of_descriptor(__u64 page)
{
	/* Spares the usual size a division; the verifier drops the other branch. */
	if (settings.struct_page_bytes == 64)
		return (page - settings.vmemmap) / 64;
	return (page - settings.vmemmap) / settings.struct_page_bytes;
}

static __always_inline void record_copy(__u64 to_pfn, __u64 from_pfn)
{
	struct section_records *section = section_of(from_pfn);
	const __u32 owner = section ? *record_in(section, from_pfn) & RECORD_OWNER_MASK : 0;

	records_write(to_pfn, 1, owner ? shared.epoch | owner : 0, 0);
}

static __always_inline __u64 record_adopter(struct mm_struct *mm)
{
	struct task_struct *task = BPF_CORE_READ(mm, owner);

	return task ? shared.epoch | process_slot(task) : 0;
}

static __always_inline void record_adopt(__u64 pfn, __u64 adopter)
{
	records_write(pfn, 1, adopter, 0);
}

SEC("raw_tp")
int on_page_alloc(struct bpf_raw_tracepoint_args *event)
{
	__u32 pages = 1U << event->args[1];
	struct trace_cpu *cpu = this_cpu();
	__u32 record;

	if (!event->args[0] || !cpu)
		return 0;
	record = allocation_record(COUNT_PAGE_ALLOC);
	if (settings.sites && !(event->args[2] & GFP_MOVABLE))
		record |= site_field(event);
	records_write(pfn_of_descriptor(event->args[0]), pages, record, 0);
	moves_note_alloc(pfn_of_descriptor(event->args[0]), event->args[1], event->args[2]);
	cpu->unsampled_pages += pages;
	if (cpu->unsampled_pages >= PEAK_SAMPLE_PAGES) {
		cpu->unsampled_pages = 0;
		sample_peaks();
	}
	return 0;
}

/* Also ends the records of slab objects that were freed without an event. */
SEC("raw_tp")
int on_page_free(struct bpf_raw_tracepoint_args *event)
{
	count_event(COUNT_PAGE_FREE);
	moves_note_free(pfn_of_descriptor(event->args[0]), event->args[1]);
	records_write(pfn_of_descriptor(event->args[0]), 1U << event->args[1], 0, 0);
	return 0;
}

/* Slab */

/* The first page that starts at or after an address. */
static __always_inline __u64 next_pfn(__u64 address)
{
	return (address - settings.direct_map + PAGE_BYTES - 1) >> TRACE_PAGE_SHIFT;
}

/* How many pages start within an object. For most it is none, and they cost nothing further. */
static __always_inline __u32 sample_points(__u64 object, __u64 bytes)
{
	if (object < settings.direct_map) /* NULL, or the pointer to zero bytes */
		return 0;
	return next_pfn(object + bytes) - next_pfn(object);
}

static __always_inline __u32 offset_field(__u64 object)
{
	return (object % PAGE_BYTES / 8) << RECORD_OFFSET_SHIFT;
}

/* Taking over the page's record is what keeps a slab page from counting beside its objects. */
static __always_inline void object_allocated(__u64 object, __u64 bytes, enum trace_counter counter)
{
	__u32 points = sample_points(object, bytes);
	__u32 span = points < RECORD_SPAN_MAX ? points : RECORD_SPAN_MAX;

	if (points)
		records_write(next_pfn(object), points, allocation_record(counter) | RECORD_SLAB,
			      offset_field(object) | span << RECORD_SPAN_SHIFT);
}

SEC("raw_tp")
int on_kmalloc(struct bpf_raw_tracepoint_args *event)
{
	object_allocated(event->args[1], event->args[3], COUNT_KMALLOC);
	return 0;
}

/* Not tp_btf, which would need no cast: 6.12 and earlier deny it the object's address. */
SEC("raw_tp")
int on_cache_alloc(struct bpf_raw_tracepoint_args *event)
{
	struct kmem_cache *cache = (void *)event->args[2];

	object_allocated(event->args[1], compat_object_bytes(cache, settings.has_cast),
			 COUNT_CACHE_ALLOC);
	return 0;
}

/* An object longer than a span keeps the rest of its records until its pages are freed. */
static __always_inline void object_freed(__u64 object, enum trace_counter counter)
{
	__u64 pfn = next_pfn(object);
	struct section_records *section = section_of(pfn);
	__u32 record, span;

	if (object < settings.direct_map || !section)
		return;
	record = *record_in(section, pfn);
	span = record >> RECORD_SPAN_SHIFT & RECORD_SPAN_MAX;
	if ((record & (RECORD_SLAB | RECORD_OFFSET_MASK)) == (RECORD_SLAB | offset_field(object)) &&
	    span) {
		count_event(counter);
		records_write(pfn, span, 0, 0);
	}
}

SEC("raw_tp")
int on_kfree(struct bpf_raw_tracepoint_args *event)
{
	object_freed(event->args[1], COUNT_KFREE);
	return 0;
}

SEC("raw_tp")
int on_cache_free(struct bpf_raw_tracepoint_args *event)
{
	object_freed(event->args[1], COUNT_CACHE_FREE);
	return 0;
}
