/* SPDX-License-Identifier: MIT */
/* The step from one frame to its caller's, which BPF and userspace take alike. */
#pragma once

#include "bpf/user/abi.h"

#define UNWIND_FRAME_BYTES_MAX (8U << 20)

/* The includer's way to read the stack. 0 if it cannot. */
static inline __u64 unwind_word(const void *stack, __u64 address);

static inline __u64 unwind_place(const struct unwind_registers *now, __u64 cfa, __u8 base,
				 __s32 offset)
{
	return (base == UNWIND_SP ? now->sp : base == UNWIND_FP ? now->fp : cfa) + offset;
}

/* Moves to the caller, and returns the return address as unwind_word() gives it, or 0. */
static inline __attribute__((always_inline)) __u64
unwind_step(const struct unwind_rule *rule, struct unwind_registers *now, const void *stack)
{
	__u64 cfa = unwind_place(now, 0, rule->cfa_base, rule->cfa_offset), next = now->lr;

	if (rule->return_base < UNWIND_SAME || cfa - now->sp > UNWIND_FRAME_BYTES_MAX)
		return 0;
	if (rule->cfa_is_stored)
		cfa = unwind_word(stack, cfa);
	if (rule->return_base != UNWIND_SAME)
		next = unwind_word(stack,
				   unwind_place(now, cfa, rule->return_base, rule->return_offset));
	if (rule->fp_base > UNWIND_SAME)
		now->fp =
			unwind_word(stack, unwind_place(now, cfa, rule->fp_base, rule->fp_offset));
	else if (rule->fp_base != UNWIND_SAME)
		now->fp = 0;
	now->sp = cfa;
	now->lr = 0;
	return next;
}
