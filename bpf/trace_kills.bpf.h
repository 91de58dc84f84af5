/* SPDX-License-Identifier: MIT */
/* An OOM kill: the victim, who asked for memory, and the limit that was hit. */
#pragma once

#include "bpf/trace_cgroups.bpf.h"

/*
 * No tracepoint passes struct oom_control. It is a local variable of a caller of mark_oom_victim(),
 * a few frames above the tracepoint's arguments, and is known by its `chosen` and its other fields.
 */
#define FRAME_WORDS_SEARCHED 256
#define TOTAL_PAGES_MAX (1ULL << 40)
#define ORDER_OF_SYSRQ (-1)

/* The last one found. memory.oom.group kills more tasks under it. oom_lock guards this too. */
__u64 last_control;
__u64 last_chosen;

struct control_search {
	__u64 stack;
	__u64 victim;
	__u64 leader; /* is the one chosen, unless that was the task which asked */
	__u64 found;
};

static __always_inline enum kill_constraint constraint_of(struct oom_control *control)
{
	const __u64 total = BPF_CORE_READ(control, totalpages);
	const __u32 constraint = BPF_CORE_READ(control, constraint);
	const __s64 zonelist = (__s64)BPF_CORE_READ(control, zonelist);
	const __s64 memcg = (__s64)BPF_CORE_READ(control, memcg);

	if (!total || total > TOTAL_PAGES_MAX || BPF_CORE_READ(control, order) == ORDER_OF_SYSRQ)
		return KILL_UNKNOWN;
	/* Kernel addresses are negative. */
	if (constraint == bpf_core_enum_value(enum oom_constraint, CONSTRAINT_MEMCG))
		return memcg < 0 && !zonelist ? KILL_CGROUP : KILL_UNKNOWN;
	if (memcg || zonelist >= 0)
		return KILL_UNKNOWN;
	if (constraint == bpf_core_enum_value(enum oom_constraint, CONSTRAINT_CPUSET))
		return KILL_CPUSET;
	if (constraint == bpf_core_enum_value(enum oom_constraint, CONSTRAINT_MEMORY_POLICY))
		return KILL_POLICY;
	return constraint == bpf_core_enum_value(enum oom_constraint, CONSTRAINT_NONE) ?
		       KILL_MACHINE :
		       KILL_UNKNOWN;
}

/* Follows no word of the stack: one that is no pointer makes Linux 6.1 warn, or leads to a device.
 */
static long try_word(__u32 index, struct control_search *search)
{
	struct oom_control *control = (void *)(search->stack + index * sizeof(long));
	const __u64 chosen = (__u64)BPF_CORE_READ(control, chosen);

	if (chosen != search->victim && chosen != search->leader &&
	    ((__u64)control != last_control || chosen != last_chosen))
		return 0;
	if (constraint_of(control) == KILL_UNKNOWN)
		return 0;
	last_control = search->found = (__u64)control;
	last_chosen = chosen;
	return 1;
}

static __always_inline struct oom_control *find_control(void *arguments, struct task_struct *victim,
							struct task_struct *leader)
{
	struct control_search search = { read_counter(&arguments), (__u64)victim, (__u64)leader,
					 0 };

	bpf_loop(FRAME_WORDS_SEARCHED, try_word, &search, 0);
	return (void *)search.found;
}

static __always_inline void describe_limit(struct trace_event *event, struct oom_control *control)
{
	struct task_struct *asker = (void *)bpf_get_current_task();
	struct mem_cgroup *memcg = BPF_CORE_READ(control, memcg);
	struct kill_details *kill = &event->kill;
	__u64 max;

	kill->constraint = constraint_of(control);
	event->limit_pages = BPF_CORE_READ(control, totalpages);
	if (kill->constraint == KILL_POLICY)
		kill->nodes = read_counter(BPF_CORE_READ(control, nodemask));
	if (kill->constraint == KILL_CPUSET && bpf_core_field_exists(asker->mems_allowed))
		kill->nodes = read_counter(&asker->mems_allowed);
	if (kill->constraint != KILL_CGROUP)
		return;
	/* totalpages includes the swap that the cgroup may use. */
	max = BPF_CORE_READ(memcg, memory.max);
	event->limit_pages = max < event->limit_pages ? max : event->limit_pages;
	kill->limit_cgroup_id = BPF_CORE_READ(memcg, css.cgroup, kn, id);
	kill->usage = read_counter(&memcg->memory.usage);
	kill->file_lru = file_lru_pages((__u64)memcg);
	kill->anon_lru = anon_lru_pages((__u64)memcg);
}

static __always_inline void victim_event(void *arguments, struct task_struct *task)
{
	struct mm_struct *mm = BPF_CORE_READ(task, mm);
	struct mem_cgroup *memcg = (void *)read_memory_css(BPF_CORE_READ(mm, owner) ?: task);
	struct cgroup *cgroup = nearest_live_cgroup(BPF_CORE_READ(memcg, css.cgroup));
	__u32 kills = read_oom_kills(memcg, bpf_core_field_offset(memcg->memory_events_local));
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);
	struct task_struct *asker = (void *)bpf_get_current_task();
	struct owner_slot *slot = owner_at(cgroup_slot((__u64)cgroup));
	struct trace_event event = { .kind = TRACE_EVENT_OOM_KILL };
	struct oom_control *control;
	__s64 counts[MM_COUNTERS];

	/* A task that is dying anyway is marked too, but only a kill is counted first. */
	if (!slot || slot->oom_kills == kills)
		return;
	slot->oom_kills = kills;
	compat_read_rss(mm, counts);
	event.cgroup_id = BPF_CORE_READ(cgroup, kn, id);
	event.pid = pid_as_we_see_it((__u64)BPF_CORE_READ(leader, thread_pid));
	event.kill.anon = counts[MM_ANONPAGES] > 0 ? counts[MM_ANONPAGES] : 0;
	event.kill.file = counts[MM_FILEPAGES] > 0 ? counts[MM_FILEPAGES] : 0;
	event.kill.shmem = counts[MM_SHMEMPAGES] > 0 ? counts[MM_SHMEMPAGES] : 0;
	event.pages = event.kill.anon + event.kill.file + event.kill.shmem;
	event.kill.uid = BPF_CORE_READ(task, real_cred, uid.val);
	BPF_CORE_READ_STR_INTO(&event.kill.victim_comm, leader, comm);
	BPF_CORE_READ_STR_INTO(&event.kill.asker_comm, asker, group_leader, comm);
	event.kill.asker_pid =
		pid_as_we_see_it((__u64)BPF_CORE_READ(asker, group_leader, thread_pid));
	control = find_control(arguments, task, leader);
	if (control) {
		describe_limit(&event, control);
		event.kill.with_group = last_chosen != (__u64)task && last_chosen != (__u64)leader;
	}
	event_send(&event, NULL);
}
