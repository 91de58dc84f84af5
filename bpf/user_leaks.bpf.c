// SPDX-License-Identifier: MIT
/* Records which user stack made a followed process allocate each of its pages. */
#include "bpf/user_leaks_walk.bpf.h"
#include "vmlinux/iterator.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* From the kernel's number of a process to ours. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, USER_PROCESSES_MAX);
	__type(key, __u32);
	__type(value, __u32);
} followed SEC(".maps");

__u32 our_pid_level;
__u64 first_mm; /* the address space of settings.pid */

struct block {
	__u64 pfn;
	struct user_page page;
};

static long block_step(__u32 step, struct block *block)
{
	struct user_page *page = page_at(block->pfn + step);

	if (page && (page->stack || block->page.stack))
		*page = block->page;
	return 0;
}

static __always_inline __u64 pfn_of(__u64 descriptor)
{
	return (descriptor - settings.vmemmap) / settings.struct_page_bytes;
}

static __always_inline void forget(__u64 pfn, __u32 order)
{
	struct block block = { .pfn = pfn };

	bpf_loop(1U << order, block_step, &block, 0);
}

static __always_inline __u32 *followed_pid(struct task_struct *task)
{
	__u32 tgid = task->tgid;

	return bpf_map_lookup_elem(&followed, &tgid);
}

static __always_inline __u32 our_pid(struct task_struct *task)
{
	return BPF_CORE_READ(compat_upid(task->group_leader->thread_pid, our_pid_level), nr);
}

static __always_inline void follow(struct task_struct *task)
{
	__u32 tgid = task->tgid, pid = our_pid(task);

	if (bpf_map_update_elem(&followed, &tgid, &pid, BPF_ANY))
		__sync_fetch_and_add(&shared.lost_events, 1);
}

static __always_inline void set_owner(struct walk *walk, struct task_struct *task, __u32 pid)
{
	walk->key.pid = pid;
	walk->run.cgroup_id = (*compat_memory_css(task->cgroups))->cgroup->kn->id;
	BPF_CORE_READ_INTO(&walk->run.comm, task, group_leader, comm);
}

/* The last thread to leave may not be the one that takes the address space down. */
static __always_inline void note_first(struct task_struct *task)
{
	struct walk *walk = walk_at(true);

	if (!walk || shared.exit)
		return;
	BPF_CORE_READ_INTO(&first_mm, task, mm);
	set_owner(walk, task, settings.pid);
}

SEC("raw_tp/mm_page_free")
int memacct_user_free(struct bpf_raw_tracepoint_args *context)
{
	forget(pfn_of(context->args[0]), context->args[1]);
	return 0;
}

/* The page cache allocates as process memory does. Shmem does not come here. */
SEC("raw_tp/mm_filemap_add_to_page_cache")
int memacct_user_cached(struct bpf_raw_tracepoint_args *context)
{
	__u64 pfn = pfn_of(context->args[0]);
	struct user_page *page = page_at(pfn);

	if (page && page->stack)
		forget(pfn, page->order);
	return 0;
}

SEC("raw_tp/mm_page_alloc")
int memacct_user_alloc(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct block block = { .pfn = pfn_of(context->args[0]), .page.order = context->args[1] };
	__u32 *pid;

	if (!context->args[0] || (context->args[2] & GFP_HIGH_MOVABLE) != GFP_HIGH_MOVABLE)
		return 0;
	pid = followed_pid(task);
	if (!pid || !task->mm)
		return 0;
	if (*pid == settings.pid)
		note_first(task);
	if (!page_at(block.pfn)) {
		__sync_fetch_and_add(&shared.lost_events, 1);
		return 0;
	}
	block.page.stack = current_stack(context, task, *pid);
	block.page.time = bpf_ktime_get_ns() >> USER_TIME_SHIFT;
	bpf_loop(1U << block.page.order, block_step, &block, 0);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int memacct_user_fork(__u64 *arguments)
{
	struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];

	if (settings.descendants && child->tgid != parent->tgid && followed_pid(parent))
		follow(child);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int memacct_user_exit(void *context __attribute__((unused)))
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_struct___user *more = (void *)task;
	__u32 tgid = task->tgid;

	if (followed_pid(task) && !BPF_CORE_READ(more, signal, live.counter))
		bpf_map_delete_elem(&followed, &tgid);
	return 0;
}

/* Taking an address space down begins with its lock: no later event finds the pages mapped. */
SEC("raw_tp/mmap_lock_start_locking")
int memacct_user_teardown(struct bpf_raw_tracepoint_args *context)
{
	struct mm_struct___user *mm = (void *)context->args[0];
	struct task_struct *task = bpf_get_current_task_btf();
	struct walk *walk;
	__u32 *pid;

	if ((__u64)mm != first_mm || BPF_CORE_READ(mm, mm_users.counter))
		return 0;
	first_mm = 0;
	pid = followed_pid(task);
	if (pid && *pid == settings.pid && !(task->flags & PF_EXITING))
		return 0; /* an exec */
	walk = walk_at(true);
	if (!walk || __sync_val_compare_and_swap(&shared.exit, 0, USER_EXIT_COUNTING))
		return 0;
	walk_at_exit(walk, mm);
	__sync_lock_test_and_set(&shared.exit, USER_EXIT_COUNTED);
	return 0;
}

SEC("iter/task")
int memacct_user_find(struct iterator_context *context)
{
	struct task_struct *task = context->object, *reader = bpf_get_current_task_btf();

	our_pid_level = reader->thread_pid->level;
	if (!task || task->flags & PF_KTHREAD || !task->mm || our_pid(task) != settings.pid)
		return 0;
	note_first(task);
	follow(task);
	shared.found = true;
	return 0;
}

SEC("iter/task")
int memacct_user_count(struct iterator_context *context)
{
	struct task_struct *task = context->object;
	struct walk *walk = walk_at(false);
	struct mm_struct *mm;
	__u32 *pid;

	if (!task || !walk)
		return 0;
	pid = followed_pid(task);
	mm = task->mm;
	if (!pid || !mm || (task->pid != task->tgid && task->group_leader->mm))
		return 0;
	set_owner(walk, task, *pid);
	if (!walk_slice(walk, (void *)mm, task->pid))
		return 1; /* the read ends with EAGAIN, and the next begins with this task */
	if (*pid == settings.pid)
		shared.found = true;
	return 0;
}
