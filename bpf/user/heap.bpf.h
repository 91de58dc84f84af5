/* SPDX-License-Identifier: MIT */
/* The programs on an allocator's functions, which keep a sample of the live blocks. */
#pragma once

#include "bpf/user/unwind.bpf.h"

/* Blocks are sampled more thinly with each sixteenth of the table that fills. */
#define SAMPLE_SHIFT_MIN 9
#define SAMPLE_STEPS 16
/* A call from further down the stack is taken for a new one, after a longjmp. */
#define NESTED_BYTES_MAX 4096

/* The call of the allocator that a thread is in. */
struct heap_request {
	__u64 sp; /* after the return; 0 outside a call */
	__u64 true_return;
	__u64 bytes;
	__u64 into; /* where posix_memalign() stores the block */
};

/* All are sized at loading. */
HASH_MAP(heap_requests, MAP_TYPE_LRU_HASH, 1, __u32, struct heap_request);
HASH_MAP(heap_owners, BPF_MAP_TYPE_HASH, 1, __u32, struct user_owner);
HASH_MAP(heap_blocks, BPF_MAP_TYPE_HASH, 1, struct heap_key, struct heap_block);

static __always_inline struct heap_request *own_request(void)
{
	__u32 thread = bpf_get_current_pid_tgid();

	return settings.heap_blocks ? bpf_map_lookup_elem(&heap_requests, &thread) : NULL;
}

static __always_inline void forget_block(struct task_struct *task, __u32 pid, __u64 address)
{
	struct heap_key key = { address, pid, image_of(task) };

	/* A lookup takes no lock, and most blocks are not in the sample. */
	if (bpf_map_lookup_elem(&heap_blocks, &key) && !bpf_map_delete_elem(&heap_blocks, &key))
		__sync_fetch_and_add(&shared.heap_blocks, -1);
}

SEC("uprobe")
int on_heap_call(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct user_process *process = followed_process(task);
	const __u64 call = bpf_get_attach_cookie(context);
	const struct user_registers now = user_registers();
	struct heap_request fresh = { .sp = now.sp + CALL_PUSHED_BYTES }, *open = own_request();
	__u32 thread = task->pid;

	if (!process)
		return 0;
	if (call == HEAP_FREE || call == HEAP_RESIZE)
		forget_block(task, process->pid, now.arguments[0]);
	if (call == HEAP_FREE ||
	    (open && open->sp > fresh.sp && open->sp - fresh.sp < NESTED_BYTES_MAX))
		return 0;
	/* After a tail call, the return address has been replaced already. */
	if (open && open->sp == fresh.sp)
		fresh.true_return = open->true_return;
	else
		fresh.true_return = CALL_PUSHED_BYTES ? user_word(now.sp) : now.lr;
	fresh.bytes = call == HEAP_SIZE ? now.arguments[0] : now.arguments[1];
	if (call == HEAP_COUNT_SIZE)
		fresh.bytes *= now.arguments[0];
	if (call == HEAP_INTO_POINTER) {
		fresh.into = now.arguments[0];
		fresh.bytes = now.arguments[2];
	}
	if (open)
		*open = fresh;
	else if (bpf_map_update_elem(&heap_requests, &thread, &fresh, BPF_ANY))
		count_loss();
	return 0;
}

/* 0 if the block is not in the sample. */
static __always_inline __u64 sample_weight(struct heap_block *block)
{
	if (settings.heap_exact)
		return block->bytes;
	block->sample_shift = SAMPLE_SHIFT_MIN + (__u64)shared.heap_blocks * SAMPLE_STEPS /
							 settings.heap_blocks % (SAMPLE_STEPS + 1);
	if (block->bytes >> block->sample_shift)
		return block->bytes;
	return bpf_get_prandom_u32() % (1U << block->sample_shift) < block->bytes ?
		       1ULL << block->sample_shift :
		       0;
}

__noinline int note_heap_owner(__u32 pid)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct user_owner *known, fresh;
	__u32 key = pid;

	describe_owner(task, pid, &fresh);
	known = bpf_map_lookup_elem(&heap_owners, &key);
	if (known)
		*known = fresh;
	return known || !bpf_map_update_elem(&heap_owners, &key, &fresh, BPF_ANY);
}

/* The block that the call gave, or 0 if it failed or was made by the allocator itself. */
__noinline __u64 end_request(void)
{
	const struct user_registers now = user_registers();
	struct heap_request *request = own_request();

	if (!request || request->sp != now.sp)
		return 0;
	request->sp = 0;
	if (request->into)
		return (__u32)now.result ? 0 : user_word(request->into);
	return now.result;
}

SEC("uretprobe")
int on_heap_return(void *context __attribute__((unused)))
{
	struct task_struct *task = bpf_get_current_task_btf();
	const struct user_process *process = followed_process(task);
	const struct heap_request *request = own_request();
	struct heap_key key = { .address = end_request() };
	struct heap_block block = { 0 };
	__u64 weight;

	if (!process || !request || !key.address)
		return 0;
	/* It is still there if it was freed in a way that has no probe. */
	forget_block(task, process->pid, key.address);
	block.bytes = request->bytes;
	weight = sample_weight(&block);
	if (!weight)
		return 0;
	key.pid = process->pid;
	key.image = image_of(task);
	block.time = time_now();
	block.stack = current_stack(key.pid, true, 0);
	if (note_heap_owner(key.pid) &&
	    !bpf_map_update_elem(&heap_blocks, &key, &block, BPF_NOEXIST))
		__sync_fetch_and_add(&shared.heap_blocks, 1);
	else
		__sync_fetch_and_add(&shared.heap_lost_bytes, weight);
	return 0;
}
