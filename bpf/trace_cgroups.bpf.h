/* SPDX-License-Identifier: MIT */
/* What happens to memory cgroups between two readings of their files: peaks, and events. */
#pragma once

#include "bpf/trace_owners.bpf.h"

#define PEAK_LEVELS_MAX 64

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, EVENT_RING_BYTES);
} events SEC(".maps");

static __always_inline __s64 read_counter(const void *address)
{
	__s64 value = 0;

	bpf_probe_read_kernel(&value, sizeof(value), address);
	return value;
}

static long add_node(__u32 node, __u64 *state)
{
	struct mem_cgroup *root = (void *)state[0];
	void *nodes = (void *)root + bpf_core_field_offset(root->nodeinfo);
	struct mem_cgroup_per_node *part = (void *)read_counter(nodes + node * sizeof(void *));
	struct pglist_data *data = BPF_CORE_READ(part, lruvec.pgdat);
	__s64 *counts = (void *)data + bpf_core_field_offset(data->vm_stat);

	if (!data)
		return 0;
	state[1] += read_counter(counts + bpf_core_enum_value(enum node_stat_item, NR_ANON_MAPPED));
	state[1] += read_counter(counts + bpf_core_enum_value(enum node_stat_item, NR_FILE_PAGES));
	if (bpf_core_enum_value_exists(enum node_stat_item, NR_SWAPCACHE))
		state[1] -= read_counter(counts +
					 bpf_core_enum_value(enum node_stat_item, NR_SWAPCACHE));
	return 0;
}

/* The root's own processes are charged to no counter, so the nodes' counters stand in. */
__noinline int sample_machine(__u64 root)
{
	__u64 state[2] = { root, 0 };

	bpf_loop(settings.nodes, add_node, state, 0);
	if ((__s64)state[1] > shared.machine_peak_pages)
		shared.machine_peak_pages = (__s64)state[1];
	return 0;
}

struct lru_counters {
	__s64 inactive_anon, active_anon, inactive_file, active_file, unevictable;
};

/*
 * The kernel adds up these counters every two seconds, so they can be that stale. Since Linux 6.10
 * a table gives each item its place in memcg_vmstats. The LRU lists come first in it, in the order
 * of enum lru_list, so they have the same places as before.
 */
static __always_inline void read_lru(struct mem_cgroup *memcg, struct lru_counters *out)
{
	bpf_probe_read_kernel(out, sizeof(*out),
			      (void *)BPF_CORE_READ(memcg, vmstats) +
				      bpf_core_field_offset(struct memcg_vmstats, state));
}

/* With tmpfs, and all that is locked. Inlined, these two would overfill the stack at a kill. */
__noinline __s64 anon_lru_pages(__u64 memcg)
{
	struct lru_counters lru;

	read_lru((void *)memcg, &lru);
	return lru.inactive_anon + lru.active_anon + lru.unevictable;
}

__noinline __s64 file_lru_pages(__u64 memcg)
{
	struct lru_counters lru;

	read_lru((void *)memcg, &lru);
	return lru.inactive_file + lru.active_file;
}

/* Page cache fills any limit, and does not count. The two bounds keep a steady cgroup quiet. */
static __always_inline void watch_limit(struct mem_cgroup *memcg, struct owner_slot *slot,
					__s64 needed)
{
	__u64 limit = BPF_CORE_READ(memcg, memory.max), high = BPF_CORE_READ(memcg, memory.high);

	limit = high && high < limit ? high : limit;
	if (needed < (__s64)(limit - limit / 3)) {
		if (slot->near_limit)
			slot->near_limit = 0;
	} else if (needed >= (__s64)(limit - limit / 5) && !slot->near_limit) {
		slot->near_limit = 1;
		__sync_fetch_and_add(&shared.limits_neared, 1);
	}
}

struct climb {
	struct mem_cgroup *memcg;
	__s64 own_anon; /* of the running process; unlike the LRU counters, it is up to date */
};

/* Stale counters take new page cache for needed memory, and miss new anonymous memory. */
static __always_inline void sample_needed(const struct climb *climb, struct owner_slot *slot,
					  __s64 usage)
{
	const __s64 most = usage - file_lru_pages((__u64)climb->memcg);
	__s64 least = anon_lru_pages((__u64)climb->memcg);

	least = least > climb->own_anon ? least : climb->own_anon;
	least = least < usage ? least : usage;
	if (least > slot->needed.least_pages)
		slot->needed.least_pages = least;
	if (most > slot->needed.most_pages)
		slot->needed.most_pages = most;
	watch_limit(climb->memcg, slot, most);
}

static long sample_level(__u32 level, struct climb *climb)
{
	struct mem_cgroup *memcg = climb->memcg, *parent = (void *)BPF_CORE_READ(memcg, css.parent);
	struct cgroup *cgroup = BPF_CORE_READ(memcg, css.cgroup);

	(void)level;
	if (BPF_CORE_READ(cgroup, self.flags) & CSS_ONLINE) {
		struct owner_slot *slot = owner_at(cgroup_slot((__u64)cgroup));
		__s64 usage = read_counter(&memcg->memory.usage);

		if (slot && usage > slot->peak_pages)
			slot->peak_pages = usage;
		if (slot && parent && settings.events)
			sample_needed(climb, slot, usage);
	}
	if (!parent)
		sample_machine((__u64)memcg);
	climb->memcg = parent;
	return !parent;
}

/* Notes the usage of the running task's cgroup and of each one above it. */
static __always_inline void sample_peaks(void)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct climb climb = { (void *)read_memory_css(task), 0 };

	if (settings.events)
		climb.own_anon = compat_anon_pages(BPF_CORE_READ(task, mm));
	bpf_loop(PEAK_LEVELS_MAX, sample_level, &climb, 0);
}

/* Cgroup events leave the last part of the ring to OOM kills. Userspace polls, so none wakes it. */
static __always_inline void event_send(struct trace_event *event, const void *name)
{
	long length =
		name ? bpf_probe_read_kernel_str(event->name, sizeof(event->name), name) - 1 : 0;
	bool crowded = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > EVENT_RING_BYTES / 8 * 7;

	if (event->kind == TRACE_EVENT_OOM_KILL)
		length = sizeof(event->kill);
	length &= sizeof(event->name) - 1; /* after an error the name is all zeros */
	event->boottime_ns = bpf_ktime_get_boot_ns();
	if ((crowded && event->kind != TRACE_EVENT_OOM_KILL) ||
	    bpf_ringbuf_output(&events, event,
			       __builtin_offsetof(struct trace_event, name) + length,
			       BPF_RB_NO_WAKEUP))
		__sync_fetch_and_add(&shared.lost_event, 1);
}

static __always_inline __s64 read_oom_kills(struct mem_cgroup *memcg, __u32 events_offset)
{
	__s64 *counts = (void *)memcg + events_offset;

	return read_counter(counts + bpf_core_enum_value(enum memcg_memory_event, MEMCG_OOM_KILL));
}

/* Silent for a cgroup without the memory controller, and so for other hierarchies. */
static __always_inline void cgroup_event(struct cgroup *cgroup, enum trace_event_kind kind)
{
	struct cgroup_subsys_state **all = (void *)cgroup + bpf_core_field_offset(cgroup->subsys);
	struct mem_cgroup *memcg = (void *)read_counter(
		all + bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id));
	struct trace_event event = { .kind = kind };

	if (!memcg)
		return;
	event.cgroup_id = BPF_CORE_READ(cgroup, kn, id);
	event.parent_id = BPF_CORE_READ(cgroup, self.parent, cgroup, kn, id);
	event.pages = read_counter(&memcg->memory.usage);
	event.highest_pages = BPF_CORE_READ(memcg, memory.watermark);
	event.limit_pages = BPF_CORE_READ(memcg, memory.max);
	event.oom_kills = read_oom_kills(memcg, bpf_core_field_offset(memcg->memory_events));
	event_send(&event, BPF_CORE_READ(cgroup, kn, name));
}
