/* SPDX-License-Identifier: MIT */
/* What the BPF programs know of x86-64. */
#pragma once

#include "vmlinux/trace.h"

struct pt_regs___x86 {
	unsigned long orig_ax;
	unsigned long ip, sp, bp;
	unsigned long ax, di, si, dx;
} RELOCATED;

#define IN_32_BIT_CALL 0x0002 /* TS_COMPAT */
#define CALL_MMAP 9
#define CALL_32_OLD_MMAP 90
#define CALL_32_MMAP2 192

/* Whether the task entered the kernel through mmap(). */
static __always_inline bool compat_in_mmap_call(struct task_struct *task)
{
	unsigned long call = ((struct pt_regs___x86 *)bpf_task_pt_regs(task))->orig_ax;

	if (task->thread_info.status & IN_32_BIT_CALL)
		return call == CALL_32_OLD_MMAP || call == CALL_32_MMAP2;
	return call == CALL_MMAP;
}

#define ROOT_KERNEL_BITS 1 /* the upper half of a process's root table is the kernel's */
#define ENTRY_PRESENT (1 << 0)
#define ENTRY_HUGE (1 << 7)
#define ENTRY_PROT_NONE (1 << 8)

/* Above the last level. */
static __always_inline bool entry_is_table(__u64 entry)
{
	return (entry & (ENTRY_PRESENT | ENTRY_HUGE)) == ENTRY_PRESENT;
}

static __always_inline bool entry_is_resident(__u64 entry, __u64 resident_bits)
{
	(void)resident_bits;
	return entry & (ENTRY_PRESENT | ENTRY_PROT_NONE);
}

/* Of a resident page: whether any access to it faults. */
static __always_inline bool entry_faults(__u64 entry)
{
	return !(entry & ENTRY_PRESENT);
}

/* An inaccessible page's frame is stored inverted. */
static __always_inline __u64 entry_address_bits(__u64 entry)
{
	return entry & ENTRY_PRESENT ? entry : ~entry;
}

/* What a call pushes. */
#define CALL_PUSHED_BYTES 8

static __always_inline struct user_registers user_registers(void)
{
	struct pt_regs___x86 *saved = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());

	return (struct user_registers){
		saved->ip, saved->sp, saved->bp, 0, { saved->di, saved->si, saved->dx }, saved->ax,
	};
}

/* "add $8,%rsp; ret" follows the call in Python's trampolines, which keep no frame pointer. */
static __always_inline bool is_bare_trampoline(__u64 code_after_call)
{
	return (code_after_call & 0xffffffffff) == 0xc308c48348;
}
