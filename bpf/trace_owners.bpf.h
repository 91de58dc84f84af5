/* SPDX-License-Identifier: MIT */
/*
 * Finds the slot that an event is charged to. The table is a plain array, so that no event takes
 * a lock or re-enters the allocator that is being traced.
 */
#pragma once

#include "bpf/compat.bpf.h"
#include "bpf/abi.h"

#define OWNER_PROBES 32
#define REMOVED_ANCESTORS_MAX 16

const volatile struct trace_settings settings;
struct trace_shared shared;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, OWNER_SLOTS);
	__type(key, __u32);
	__type(value, struct owner_slot);
} owners SEC(".maps");

static __always_inline struct owner_slot *owner_at(__u32 index)
{
	return bpf_map_lookup_elem(&owners, &index);
}

static __always_inline __u64 scramble(__u64 value)
{
	value *= 0x9e3779b97f4a7c15;
	return value ^ (value >> 32);
}

/* The start time tells a process from an earlier one with the same pid. */
static __always_inline __u64 process_id(__u64 start_boottime_ns, __u32 tgid)
{
	return scramble(start_boottime_ns) + tgid;
}

/* Keys are odd: 0 is a free slot, and the slots set aside have even keys. */
static __always_inline __u64 process_key(__u64 process, __u64 css_serial)
{
	return scramble(scramble(process) + css_serial) | 1;
}

static __always_inline __u32 probe_index(__u64 key, __u32 probe)
{
	return ((__u32)(key >> 40) + probe * (__u32)key) % OWNER_SLOTS;
}

/*
 * The functions that are not static are verified once for a program, not once for each call.
 * They return a slot's index, or 0.
 */
__noinline __u32 slot_find(__u64 key)
{
	/* A free slot does not end the search: it may have been released since. */
	for (__u32 probe = 0; probe < OWNER_PROBES; probe++) {
		__u32 index = probe_index(key, probe);
		struct owner_slot *slot = owner_at(index);

		if (slot && slot->key == key)
			return index;
	}
	return 0;
}

/* Two CPUs that race for one key get the same slot, and fill it in alike. */
__noinline __u32 slot_claim(__u64 key)
{
	for (__u32 probe = 0; probe < OWNER_PROBES; probe++) {
		__u32 index = probe_index(key, probe);
		struct owner_slot *slot = owner_at(index);

		if (!slot)
			break;
		if (!slot->key && !__sync_val_compare_and_swap(&slot->key, 0, key))
			__sync_fetch_and_add(&shared.claimed_slots, 1);
		if (*(volatile __u64 *)&slot->key == key)
			return index;
	}
	return 0;
}

static __always_inline void slot_publish(struct owner_slot *slot, enum slot_kind kind)
{
	__sync_lock_test_and_set(&slot->kind, kind);
}

/* Never 0. */
__noinline __u32 cgroup_slot(__u64 address)
{
	struct cgroup *cgroup = (void *)address;
	__u64 id = BPF_CORE_READ(cgroup, kn, id), key = scramble(scramble(id)) | 1;
	__u32 index = slot_find(key);
	struct owner_slot *slot;

	if (index)
		return index;
	index = slot_claim(key);
	slot = owner_at(index);
	if (!index || !slot)
		return OWNER_SLOT_NOBODY;
	slot->id = id;
	slot_publish(slot, SLOT_CGROUP);
	return index;
}

static __always_inline struct cgroup_subsys_state *read_memory_css(struct task_struct *task)
{
	struct cgroup_subsys_state *css;

	bpf_probe_read_kernel(&css, sizeof(void *),
			      compat_memory_css(BPF_CORE_READ(task, cgroups)));
	return css;
}

/* An exiting task can sit in a removed cgroup, whose slot nothing would release a second time. */
static __always_inline struct cgroup *nearest_live_cgroup(struct cgroup *cgroup)
{
	for (int level = 0; level < REMOVED_ANCESTORS_MAX; level++) {
		if (BPF_CORE_READ(cgroup, self.flags) & CSS_ONLINE)
			break;
		cgroup = BPF_CORE_READ(cgroup, self.parent, cgroup);
	}
	return cgroup;
}

__noinline __u32 pid_as_we_see_it(__u64 address)
{
	struct pid *pid = (void *)address;
	__u32 deepest = BPF_CORE_READ(pid, level);

	for (__u32 level = 0; level <= MAX_PID_NS_LEVEL && level <= deepest; level++) {
		struct upid *number = compat_upid(pid, level);

		if (BPF_CORE_READ(number, ns, ns.inum) == settings.pid_namespace)
			return BPF_CORE_READ(number, nr);
	}
	return 0;
}

/* Makes the slot of a process in its present cgroup. If the table is full, gives the cgroup's. */
__noinline __u32 process_slot_create(__u64 key, __u64 task_address)
{
	struct task_struct *task = (void *)task_address;
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	struct cgroup_subsys_state *css = read_memory_css(task);
	__u32 heir = cgroup_slot((__u64)nearest_live_cgroup(BPF_CORE_READ(css, cgroup)));
	__u32 index = slot_claim(key);
	struct owner_slot *slot = owner_at(index);

	if (!index || heir == OWNER_SLOT_NOBODY)
		__sync_fetch_and_add(&shared.lost_owner, 1);
	if (!index || !slot)
		return heir;
	slot->start_boottime_ns = BPF_CORE_READ(leader, start_boottime);
	slot->id = process_id(slot->start_boottime_ns, BPF_CORE_READ(task, tgid));
	slot->pid = pid_as_we_see_it((__u64)BPF_CORE_READ(leader, thread_pid));
	slot->heir = heir;
	BPF_CORE_READ_INTO(&slot->comm, leader, comm);
	slot_publish(slot, SLOT_PROCESS);
	return index;
}

/* For any task's process. The slot is made if need be. */
static __always_inline __u32 process_slot(struct task_struct *task)
{
	struct cgroup_subsys_state *css = read_memory_css(task);
	const __u64 key = process_key(process_id(BPF_CORE_READ(task, group_leader, start_boottime),
						 BPF_CORE_READ(task, tgid)),
				      BPF_CORE_READ(css, serial_nr));

	return slot_find(key) ?: process_slot_create(key, (__u64)task);
}

static __always_inline __u32 kernel_slot(void)
{
	return OWNER_SLOT_KERNEL + bpf_get_smp_processor_id() % OWNER_KERNEL_SLOTS;
}

/* The slot of the running task, which the caller knows not to have been interrupted. */
static __always_inline __u32 task_slot(struct task_struct *task)
{
	struct owner_slot *slot;
	__u32 index;
	__u64 key;

	if (task->flags & PF_KTHREAD)
		return kernel_slot();
	key = process_key(process_id(task->group_leader->start_boottime, task->tgid),
			  (*compat_memory_css(task->cgroups))->serial_nr);
	index = probe_index(key, 0);
	slot = owner_at(index);
	if (slot && slot->key == key)
		return index;
	return slot_find(key) ?: process_slot_create(key, bpf_get_current_task());
}
