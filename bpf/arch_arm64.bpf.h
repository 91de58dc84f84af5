/* SPDX-License-Identifier: MIT */
/* What the BPF programs know of arm64. */
#pragma once

#include "vmlinux/trace.h"

struct pt_regs___arm64 {
	__u64 regs[31];
	__u64 sp, pc, pstate;
	__s32 syscallno;
} RELOCATED;

#define STATE_32_BIT 0x10 /* PSR_MODE32_BIT */
#define CALL_MMAP 222
#define CALL_32_MMAP2 192

/* Whether the task entered the kernel through mmap(). */
static __always_inline bool compat_in_mmap_call(struct task_struct *task)
{
	struct pt_regs___arm64 *registers = (void *)bpf_task_pt_regs(task);

	return registers->syscallno ==
	       (BPF_CORE_READ(registers, pstate) & STATE_32_BIT ? CALL_32_MMAP2 : CALL_MMAP);
}

#define ROOT_KERNEL_BITS 0 /* all of a process's root table is its own */
#define ENTRY_PRESENT (1 << 0)
#define ENTRY_NOT_BLOCK (1 << 1)
#define ENTRY_ACCESSED (1 << 10)

/* Above the last level. */
static __always_inline bool entry_is_table(__u64 entry)
{
	return (entry & ENTRY_PRESENT) && (entry & ENTRY_NOT_BLOCK);
}

static __always_inline bool entry_is_resident(__u64 entry, __u64 resident_bits)
{
	return entry & (ENTRY_PRESENT | resident_bits);
}

/* Of a resident page: whether any access faults. Before ARMv8.1 it takes a fault to set PTE_AF. */
static __always_inline bool entry_faults(__u64 entry)
{
	return !(entry & ENTRY_PRESENT) || !(entry & ENTRY_ACCESSED);
}

static __always_inline __u64 entry_address_bits(__u64 entry)
{
	return entry;
}

#define CALL_PUSHED_BYTES 0

static __always_inline struct user_registers user_registers(void)
{
	struct pt_regs___arm64 *saved = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	struct user_registers out;

	BPF_CORE_READ_INTO(&out.pc, saved, pc);
	BPF_CORE_READ_INTO(&out.sp, saved, sp);
	BPF_CORE_READ_INTO(&out.fp, saved, regs[29]);
	BPF_CORE_READ_INTO(&out.lr, saved, regs[30]);
	BPF_CORE_READ_INTO(&out.arguments, saved, regs);
	out.result = out.arguments[0];
	return out;
}

/* Python's trampolines keep a frame pointer here. */
static __always_inline bool is_bare_trampoline(__u64 code_after_call)
{
	(void)code_after_call;
	return false;
}
