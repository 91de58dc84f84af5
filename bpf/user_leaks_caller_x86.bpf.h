/* SPDX-License-Identifier: MIT */
/*
 * On x86-64 the return address is on top of the stack. Any other word there could be stale, so it
 * counts only if it follows a call that leads to the running code. Part of user_leaks_caller.bpf.h.
 */
#pragma once

#define CODE_ENDBR64 0xfa1e0ff3
#define CODE_PUSH_RBP 0x55
#define CODE_BND 0xf2
#define CODE_CALL 0xe8
#define CODE_CALL_THROUGH_SLOT 0x15ff
#define CODE_JUMP_THROUGH_SLOT 0x25ff

static __always_inline __u64 first_instruction(__u64 function)
{
	return function + ((__u32)user_word(function) == CODE_ENDBR64 ? 4 : 0);
}

/* Where a stub of the procedure linkage table leads; 0 for other code. */
static __always_inline __u64 stub_target(__u64 function)
{
	__u64 at = first_instruction(function), code = user_word(at);

	if ((__u8)code == CODE_BND) {
		code >>= 8;
		at++;
	}
	return (__u16)code == CODE_JUMP_THROUGH_SLOT ? user_word(at + 6 + (__s32)(code >> 16)) : 0;
}

__noinline __u64 frameless_caller(__u64 ip, __u64 sp)
{
	__u64 back = user_word(sp), code = user_word(back - sizeof(code));
	__u64 operand = back + (__s32)(code >> 32), entry;

	if ((__u8)(code >> 24) == CODE_CALL)
		entry = stub_target(operand) ?: operand;
	else if ((__u16)(code >> 16) == CODE_CALL_THROUGH_SLOT)
		entry = user_word(operand);
	else
		return 0;
	if ((__u8)user_word(first_instruction(entry)) == CODE_PUSH_RBP)
		return 0;
	/* The C library's routines also jump back, into code that they share. */
	if (entry != operand && entry - ip < LEAF_BYTES)
		return back;
	return ip - entry < LEAF_BYTES ? back : 0;
}

static __always_inline __u64 hidden_caller(struct task_struct *task, const __u64 *chain)
{
	struct pt_regs___x86 *registers = (void *)bpf_task_pt_regs(task);

	return frameless_caller(chain[0], BPF_CORE_READ(registers, sp));
}
