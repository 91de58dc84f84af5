/* SPDX-License-Identifier: MIT */
/*
 * On arm64 the return address is in the link register. In a function that has a frame that is
 * stale, so it counts only if it follows a call that leads to the running code, and no frame is
 * set up on the way there. Part of user_leaks_caller.bpf.h.
 */
#pragma once

#define LINK_REGISTER 30
#define CODE_BYTES 4
#define CODE_BTI_C 0xd503245f

#define IS_CALL(code) (((code)&0xfc000000) == 0x94000000)	  /* bl */
#define IS_PAGE_OF_SLOT(code) (((code)&0x9f00001f) == 0x90000010) /* adrp x16 */
#define IS_LOAD_OF_SLOT(code) (((code)&0xffc003ff) == 0xf9400211) /* ldr x17, [x16, #n] */
#define IS_FRAME_SETUP(code) (((code)&0xffc003ff) == 0x910003fd)  /* add x29, sp, #n */

/* Where a stub of the procedure linkage table leads; 0 for other code. */
static __always_inline __u64 stub_target(__u64 function)
{
	__u64 at = function + ((__u32)user_word(function) == CODE_BTI_C ? CODE_BYTES : 0);
	__u64 code = user_word(at), page = (__u32)code, load = code >> 32;
	__s64 pages = (__s64)(page >> 5 << 45) >> 43 | (__s64)(page >> 29 & 3);

	if (!IS_PAGE_OF_SLOT(page) || !IS_LOAD_OF_SLOT(load))
		return 0;
	return user_word((((at >> 12) + pages) << 12) + (load >> 10 & 0xfff) * sizeof(__u64));
}

static long find_frame_setup(__u32 step, __u64 *entry)
{
	if (!IS_FRAME_SETUP(user_word(*entry + (__u64)step * CODE_BYTES)))
		return 0;
	*entry = 0;
	return 1;
}

__noinline __u64 frameless_caller(__u64 ip, __u64 back)
{
	__u64 call = back - CODE_BYTES, code = user_word(call);
	__u64 operand = call + ((__s64)(code << 38) >> 36), entry;

	if (!IS_CALL(code))
		return 0;
	entry = stub_target(operand) ?: operand;
	/* The C library's routines also jump back, into code that they share. */
	if (entry != operand && entry - ip < LEAF_BYTES)
		return back;
	if (ip - entry >= LEAF_BYTES)
		return 0;
	bpf_loop((ip - entry) / CODE_BYTES, find_frame_setup, &entry, 0);
	return entry ? back : 0;
}

static __always_inline __u64 hidden_caller(struct task_struct *task, const __u64 *chain)
{
	struct pt_regs___arm64 *registers = (void *)bpf_task_pt_regs(task);
	__u64 back = BPF_CORE_READ(registers, regs[LINK_REGISTER]);

	return back == chain[1] ? 0 : frameless_caller(chain[0], back);
}
