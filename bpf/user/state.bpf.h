/* SPDX-License-Identifier: MIT */
/* What all programs that follow user code need: the processes, the time, and room to work in. */
#pragma once

#include "bpf/compat.bpf.h"
#include "vmlinux/user_leaks.h"

#include "bpf/user/abi.h"

#define RANGES 8
#define COPY_WORDS 32
#define SCRATCH_PROBES 16

const volatile struct user_settings settings;
struct user_shared shared;

#define HASH_MAP(name, kind, entries, key_type, value_type)                                        \
	struct {                                                                                   \
		__uint(type, kind);                                                                \
		__uint(max_entries, entries);                                                      \
		__type(key, key_type);                                                             \
		__type(value, value_type);                                                         \
	} name SEC(".maps")

/* By the kernel's number of the process. */
HASH_MAP(followed, BPF_MAP_TYPE_HASH, USER_PROCESSES_MAX, __u32, struct user_process);

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, USER_RING_BYTES);
} messages SEC(".maps");

/* A mapping that was looked up for this stack. */
struct range {
	__u64 start, end;
	__u64 frame; /* of its start; 0 if it is no code */
};

/* The last page that could not be read at its own address. */
struct detour {
	__u64 page;
	__u64 direct; /* where it is in the direct map; 0 if it is not to be read there either */
};

struct scratch {
	__u64 taken;
	__u64 code_version;
	__u64 pc;   /* of the frame in hand */
	__u64 hash; /* of the words so far */
	__u64 probe_return,
		true_return; /* a uretprobe has put the first in the place of the second */
	__u64 stack_start, stack_end;
	__u64 dentry, mount; /* how far the file's path has been read */
	struct detour detour;
	__u64 ranges_seen;
	struct range ranges[RANGES];
	__u64 copy[COPY_WORDS];
	struct user_file file;
	struct user_stack stack;
};

/* Not one for each CPU, since a uprobe's program can be preempted. Sized at loading. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

static __always_inline struct scratch *scratch_at(__u32 slot)
{
	return bpf_map_lookup_elem(&scratches, &slot);
}

/* Returns a slot beyond the last if all are taken. */
__noinline __u32 scratch_take(void)
{
	for (__u32 probe = 0; probe < SCRATCH_PROBES; probe++) {
		const __u32 slot = (2 * bpf_get_smp_processor_id() + probe) % settings.scratches;
		struct scratch *scratch = scratch_at(slot);

		if (scratch && !__sync_val_compare_and_swap(&scratch->taken, 0, 1))
			return slot;
	}
	return settings.scratches;
}

static __always_inline void count_loss(void)
{
	__sync_fetch_and_add(&shared.lost_events, 1);
}

static __always_inline struct user_process *followed_process(struct task_struct *task)
{
	__u32 tgid = task->tgid;

	return bpf_map_lookup_elem(&followed, &tgid);
}

static __always_inline __u64 hash_on(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 29;
}

static __always_inline __u64 image_of(struct task_struct *task)
{
	struct task_struct___user *more = (void *)task;

	return hash_on(hash_on(task->group_leader->start_boottime, task->tgid),
		       BPF_CORE_READ(more, self_exec_id));
}

/* Addresses mean the same while the process, its program and the size of its code stay the same. */
static __always_inline __u64 code_version_of(struct task_struct *task)
{
	struct mm_struct___user *mm = (void *)task->mm;

	return hash_on(image_of(task), BPF_CORE_READ(mm, exec_vm));
}

static __always_inline void describe_owner(struct task_struct *task, __u32 pid,
					   struct user_owner *out)
{
	out->cgroup_id = (*compat_memory_css(task->cgroups))->cgroup->kn->id;
	out->pid = pid;
	out->image = image_of(task);
	BPF_CORE_READ_INTO(&out->comm, task, group_leader, comm);
}

static __always_inline __u32 time_now(void)
{
	__u64 ticks = (bpf_ktime_get_ns() - settings.start_ns) >> USER_TICK_SHIFT;

	if (ticks > USER_TIME_FINE)
		ticks = USER_TIME_FINE + ((ticks - USER_TIME_FINE) >> USER_TIME_COARSE_SHIFT);
	return ticks >> USER_TIME_BITS ? (1U << USER_TIME_BITS) - 1 : ticks;
}
