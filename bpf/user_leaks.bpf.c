// SPDX-License-Identifier: MIT
/* Records which user stack made a followed process allocate each of its pages. */
#include "bpf/user/heap.bpf.h"
#include "bpf/user/walk.bpf.h"
#include "vmlinux/iterator.h"

#include "bpf/page_moves.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct space {
	struct user_owner owner;
	__u32 tgid;
};

/* By the address of the mm_struct. Any task may free it, such as a reader of /proc/PID/maps. */
HASH_MAP(spaces, BPF_MAP_TYPE_HASH, USER_PROCESSES_MAX, __u64, struct space);

__u32 our_pid_level;

struct block {
	__u64 pfn;
	struct user_page page;
};

static long block_step(__u32 step, struct block *block)
{
	struct user_page *page = page_at(block->pfn + step);

	if (page && (block->page.stack || (page->stack && !page->no_kernel_stack)))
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

static __always_inline void record_copy(__u64 to_pfn, __u64 from_pfn)
{
	struct user_page *to = page_at(to_pfn), *from = page_at(from_pfn);

	if (to && from && !from->no_kernel_stack)
		*to = *from;
}

static __always_inline __u64 record_adopter(struct mm_struct *mm)
{
	return bpf_map_lookup_elem(&spaces, &mm) ? 1ULL << 32 | time_now() : 0;
}

static __always_inline void record_adopt(__u64 pfn, __u64 adopter)
{
	struct user_page *page = page_at(pfn);

	if (page && adopter)
		*page = (struct user_page){ .stack = USER_STACK_UNATTRIBUTED, .time = adopter };
}

static __always_inline __u32 our_pid(struct task_struct *task)
{
	return BPF_CORE_READ(compat_upid(task->group_leader->thread_pid, our_pid_level), nr);
}

static __always_inline void follow(struct task_struct *task)
{
	struct user_process process = {
		.signal = (__u64)BPF_CORE_READ((struct task_struct___user *)task, signal),
		.pid = our_pid(task),
	};
	__u32 tgid = task->tgid;

	if (bpf_map_update_elem(&followed, &tgid, &process, BPF_ANY))
		count_loss();
}

/* The address space from before an exec can outlast the process, and must not count as its end. */
static __always_inline void leave_space(struct user_process *process)
{
	const struct space *former = bpf_map_lookup_elem(&spaces, &process->space);

	if (former && former->owner.pid == process->pid)
		bpf_map_delete_elem(&spaces, &process->space);
}

static __always_inline void note_space(struct task_struct *task, struct user_process *process)
{
	__u64 mm = (__u64)BPF_CORE_READ(task, mm);
	struct space *known, fresh = { .tgid = task->tgid };

	if (process->space != mm) {
		leave_space(process);
		process->space = mm;
	}
	known = bpf_map_lookup_elem(&spaces, &mm);
	/* After vfork() it is still the parent's. */
	if (known && known->owner.pid != process->pid)
		return;
	describe_owner(task, process->pid, &fresh.owner);
	if (known)
		*known = fresh;
	else if (bpf_map_update_elem(&spaces, &mm, &fresh, BPF_ANY))
		count_loss();
}

/* A process that lives on without its address space is in the middle of an exec. */
static __always_inline bool lives_on(const struct space *space)
{
	const struct user_process *process = bpf_map_lookup_elem(&followed, &space->tgid);
	struct signal_struct *signal = process ? (void *)process->signal : NULL;

	return signal && BPF_CORE_READ(signal, live.counter);
}

/* Returns our number of the running process, or 0 if it is not followed. */
__noinline __u32 note_allocator(void)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct user_process *process = followed_process(task);

	if (!process || !task->mm)
		return 0;
	note_space(task, process);
	if (settings.heap_blocks && process->code_version != code_version_of(task)) {
		process->code_version = code_version_of(task);
		note_heap_owner(process->pid);
	}
	return process->pid;
}

SEC("raw_tp/mm_page_free")
int memacct_user_free(struct bpf_raw_tracepoint_args *context)
{
	moves_note_free(pfn_of(context->args[0]), context->args[1]);
	forget(pfn_of(context->args[0]), context->args[1]);
	return 0;
}

/* The page cache allocates as process memory does. Shmem does not come here. */
SEC("raw_tp/mm_filemap_add_to_page_cache")
int memacct_user_cached(struct bpf_raw_tracepoint_args *context)
{
	__u64 pfn = pfn_of(context->args[0]);
	struct user_page *page = page_at(pfn);

	if (page && page->stack && !page->no_kernel_stack)
		forget(pfn, page->order);
	return 0;
}

SEC("raw_tp/mm_page_alloc")
int memacct_user_alloc(struct bpf_raw_tracepoint_args *context)
{
	struct block block = { .pfn = pfn_of(context->args[0]), .page.order = context->args[1] };
	const struct heap_request *request;
	__u32 pid;

	if (!context->args[0] || (context->args[2] & GFP_HIGH_MOVABLE) != GFP_HIGH_MOVABLE)
		return 0;
	moves_note_alloc(block.pfn, context->args[1], context->args[2]);
	pid = note_allocator();
	if (!pid)
		return 0;
	if (!page_at(block.pfn)) {
		count_loss();
		return 0;
	}
	request = own_request();
	block.page.stack = USER_STACK_UNATTRIBUTED;
	if (settings.page_stacks)
		block.page.stack = current_stack(pid, false,
						 request && request->sp ? request->true_return : 0);
	block.page.time = time_now();
	bpf_loop(1U << context->args[1], block_step, &block, 0);
	return 0;
}

SEC("tp_btf/sched_process_fork")
int memacct_user_fork(__u64 *arguments)
{
	struct task_struct *parent = (void *)arguments[0], *child = (void *)arguments[1];

	if (settings.descendants && child->tgid != parent->tgid && followed_process(parent))
		follow(child);
	return 0;
}

SEC("raw_tp/sched_process_exit")
int memacct_user_exit(void *context __attribute__((unused)))
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_struct___user *more = (void *)task;
	__u32 tgid = task->tgid;

	if (followed_process(task) && !BPF_CORE_READ(more, signal, live.counter))
		bpf_map_delete_elem(&followed, &tgid);
	return 0;
}

/* Taking an address space down begins with its lock: no later event finds the pages mapped. */
SEC("raw_tp/mmap_lock_start_locking")
int memacct_user_teardown(struct bpf_raw_tracepoint_args *context)
{
	__u64 address = context->args[0];
	struct mm_struct___user *mm = (void *)address;
	const struct space *known;
	struct user_owner owner;
	bool is_exec;

	if (BPF_CORE_READ(mm, mm_users.counter) ||
	    !(known = bpf_map_lookup_elem(&spaces, &address)))
		return 0;
	owner = known->owner;
	is_exec = lives_on(known);
	bpf_map_delete_elem(&spaces, &address);
	if (is_exec)
		return 0;
	if (owner.pid == settings.pid &&
	    __sync_val_compare_and_swap(&shared.exit, 0, USER_EXIT_COUNTING))
		return 0;
	__sync_fetch_and_add(&shared.exits_under_way, 1);
	walk_at_exit(mm, &owner);
	__sync_fetch_and_add(&shared.exits_under_way, -1);
	if (owner.pid == settings.pid)
		__sync_lock_test_and_set(&shared.exit, USER_EXIT_COUNTED);
	return 0;
}

SEC("iter/task")
int memacct_user_find(struct iterator_context *context)
{
	struct task_struct *task = context->object, *reader = bpf_get_current_task_btf();
	struct user_process *process;

	our_pid_level = reader->thread_pid->level;
	if (!task || task->flags & PF_KTHREAD || !task->mm || our_pid(task) != settings.pid)
		return 0;
	follow(task);
	process = followed_process(task);
	if (process)
		note_space(task, process);
	shared.found = true;
	return 0;
}

SEC("iter/task")
int memacct_user_count(struct iterator_context *context)
{
	struct task_struct *task = context->object;
	const struct user_process *process;
	struct walk *walk = walk_at(0);
	struct user_owner owner;
	struct mm_struct *mm;

	if (!task || !walk)
		return 0;
	process = followed_process(task);
	mm = task->mm;
	if (!process || !mm || (task->pid != task->tgid && task->group_leader->mm))
		return 0;
	describe_owner(task, process->pid, &owner);
	walk_set_owner(walk, &owner);
	if (!walk_slice(walk, (void *)mm, task->pid))
		return 1; /* the read ends with EAGAIN, and the next begins with this task */
	if (owner.pid == settings.pid)
		shared.found = true;
	return 0;
}
