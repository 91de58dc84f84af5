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

/* Without what threads or CPUs have not yet folded in. */
static __always_inline __s64 compat_resident_pages(struct mm_struct *mm)
{
	struct mm_struct___atomic *old = (void *)mm;

	if (bpf_core_field_exists(old->rss_stat.count)) {
		__s64 counts[4];

		/* That verifier allows no direct load from an array of atomics. */
		bpf_core_read(counts, sizeof(counts), &old->rss_stat);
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
