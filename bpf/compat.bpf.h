/* SPDX-License-Identifier: MIT */
/* What differs between kernels and architectures, for the tracers. */
#pragma once

#include "vmlinux/trace.h"

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

/* Before Linux 6.2 ("mm: convert mm's rss stats into percpu_counter") these were atomics. */
struct mm_rss_stat___atomic {
	struct {
		__s64 counter;
	} RELOCATED count[4];
} RELOCATED;

struct mm_struct___atomic {
	struct mm_rss_stat___atomic rss_stat;
} RELOCATED;

/* For an address space that the verifier does not vouch for. A lagging count can be negative. */
static __always_inline void compat_read_rss(struct mm_struct *mm, __s64 counts[MM_COUNTERS])
{
	struct mm_struct___atomic *old = (void *)mm;

	if (bpf_core_field_exists(old->rss_stat.count)) {
		bpf_core_read(counts, MM_COUNTERS * sizeof(*counts), &old->rss_stat);
		return;
	}
	counts[MM_FILEPAGES] = BPF_CORE_READ(mm, rss_stat[MM_FILEPAGES].count);
	counts[MM_ANONPAGES] = BPF_CORE_READ(mm, rss_stat[MM_ANONPAGES].count);
	counts[MM_SWAPENTS] = BPF_CORE_READ(mm, rss_stat[MM_SWAPENTS].count);
	counts[MM_SHMEMPAGES] = BPF_CORE_READ(mm, rss_stat[MM_SHMEMPAGES].count);
}

/* Without what threads or CPUs have not yet folded in. */
static __always_inline __s64 compat_resident_pages(struct mm_struct *mm)
{
	struct mm_struct___atomic *old = (void *)mm;

	if (bpf_core_field_exists(old->rss_stat.count)) {
		__s64 counts[MM_COUNTERS];

		/* That verifier allows no direct load from an array of atomics. */
		compat_read_rss(mm, counts);
		return counts[MM_FILEPAGES] + counts[MM_ANONPAGES] + counts[MM_SHMEMPAGES];
	}
	return mm->rss_stat[MM_FILEPAGES].count + mm->rss_stat[MM_ANONPAGES].count +
	       mm->rss_stat[MM_SHMEMPAGES].count;
}

/* Controllers are numbered by the kernel's configuration. */
static __always_inline struct cgroup_subsys_state **compat_memory_css(struct css_set *set)
{
	struct cgroup_subsys_state **all = (void *)set + bpf_core_field_offset(set->subsys);

	return all + bpf_core_enum_value(enum cgroup_subsys_id, memory_cgrp_id);
}

/* A pid's number at one level of PID namespaces. */
static __always_inline struct upid *compat_upid(struct pid *pid, __u32 level)
{
	__u64 address;

	bpf_probe_read_kernel(&address, sizeof(address), &pid); /* makes it a plain number */
	return (void *)(address + bpf_core_field_offset(pid->numbers) +
			(__u64)level * bpf_core_type_size(struct upid));
}

#define X86_IN_32_BIT_CALL 0x0002 /* TS_COMPAT */
#define X86_64_MMAP 9
#define X86_32_OLD_MMAP 90
#define X86_32_MMAP2 192

/* Whether the task entered the kernel through mmap(). */
static __always_inline bool compat_in_mmap_call(struct task_struct *task)
{
	unsigned long call = ((struct pt_regs *)bpf_task_pt_regs(task))->orig_ax;

	if (task->thread_info.status & X86_IN_32_BIT_CALL)
		return call == X86_32_OLD_MMAP || call == X86_32_MMAP2;
	return call == X86_64_MMAP;
}
