/* SPDX-License-Identifier: MIT */
/* What differs between kernels and architectures, for the tracers. */
#pragma once

#include "vmlinux/trace.h"

#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>

struct user_registers {
	__u64 pc, sp, fp, lr;
	__u64 arguments[3];
	__u64 result;
};

#ifdef __TARGET_ARCH_arm64
#include "bpf/arch_arm64.bpf.h"
#else
#include "bpf/arch_x86.bpf.h"
#endif

#define GFP_MOVABLE 0x08 /* of process pages and page cache */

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

/* Likewise; 0 if there is no address space. */
static __always_inline __s64 compat_anon_pages(struct mm_struct *mm)
{
	struct mm_struct___atomic *old = (void *)mm;
	__s64 counts[MM_COUNTERS];

	if (!mm)
		return 0;
	if (!bpf_core_field_exists(old->rss_stat.count))
		return BPF_CORE_READ(mm, rss_stat[MM_ANONPAGES].count);
	compat_read_rss(mm, counts);
	return counts[MM_ANONPAGES];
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

/*
 * Linux 6.2 ("bpf: Add a kfunc for generic type cast"). No call: it only tells the verifier.
 * libbpf declares it too from 1.4, so the types must be the same as there.
 */
extern void *bpf_rdonly_cast(const void *object, __u32 type) __ksym __weak;

/* One load with the cast; without, a helper that takes as long as the rest of a slab program. */
static __always_inline __u32 compat_object_bytes(struct kmem_cache *cache, bool has_cast)
{
	if (!has_cast)
		return BPF_CORE_READ(cache, size);
	cache = bpf_rdonly_cast(cache, bpf_core_type_id_kernel(struct kmem_cache));
	return cache->size;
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
