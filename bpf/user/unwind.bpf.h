/* SPDX-License-Identifier: MIT */
/*
 * Unwinds the running task's user stack, and numbers it. The table of rules starts empty. At a
 * frame without one, the stack's pointers to code go to userspace, which unwinds the rest from
 * .eh_frame and adds the rules that it used.
 */
#pragma once

#include "bpf/user/files.bpf.h"
#include "bpf/user/unwind_step.h"

#define RULES_MAX 16384
#define PLACES_MAX 8192
#define RED_ZONE_BYTES 128
#define SEARCHED_BYTES (64 << 10)
#define CODE_ADDRESS_MIN 0x10000

struct place_key {
	__u64 code_version;
	__u64 address;
};

struct place {
	__u64 frame;
	struct unwind_rule rule;
};

/* Both are only caches: what they evict is looked up again. */
HASH_MAP(rules, MAP_TYPE_LRU_HASH, RULES_MAX, __u64, struct unwind_rule);
HASH_MAP(places, MAP_TYPE_LRU_HASH, PLACES_MAX, struct place_key, struct place);

/* From a stack's hash of 64 bits to its number. Sized at loading. */
HASH_MAP(stacks, BPF_MAP_TYPE_HASH, 1, __u64, __u32);

/* Without a signature in its top bits, and as it was before a uretprobe. */
static __always_inline __u64 plain_address(const struct scratch *scratch, __u64 word)
{
	if (!CALL_PUSHED_BYTES)
		word &= (1ULL << (12 + 9 * settings.table_levels)) - 1;
	return word == scratch->probe_return ? scratch->true_return : word;
}

static inline __u64 unwind_word(const void *stack, __u64 address)
{
	__u64 word;

	user_read(&word, sizeof(word), address, (struct detour *)stack);
	return word;
}

/* A return address can lie past the end of the function that made the call. */
static __always_inline __u64 frame_of_return(__u32 slot, __u64 address)
{
	const __u64 frame = frame_at(slot, address - 1);

	return frame & USER_FRAME_GENERATED && is_bare_trampoline(user_word(address)) ?
		       frame | USER_FRAME_BARE :
		       frame;
}

static __always_inline void add_word(struct scratch *scratch, __u64 index, __u64 word)
{
	barrier_var(index);
	if (index < USER_FRAMES + 2 * USER_MARKS_MAX)
		scratch->stack.words[index] = word;
	scratch->hash = hash_on(scratch->hash, word);
}

/* Returns whether the stack has ended. */
__noinline int unwind_frame(__u32 slot)
{
	struct scratch *scratch = scratch_at(slot);
	struct place fresh = { 0 }, *place;
	struct unwind_rule *rule;
	struct place_key key;

	if (!scratch || !scratch->pc)
		return true;
	key = (struct place_key){ scratch->code_version, scratch->pc };
	place = bpf_map_lookup_elem(&places, &key);
	fresh.frame = place ? place->frame : frame_of_return(slot, scratch->pc);
	if (fresh.frame)
		add_word(scratch, scratch->stack.depth++, fresh.frame);
	if (!fresh.frame || fresh.frame == FRAME_UNKNOWN)
		return true;
	if (place) {
		fresh.rule = place->rule;
	} else if (fresh.frame & USER_FRAME_GENERATED) {
		fresh.rule = unwind_rule_by_habit(fresh.frame);
	} else if ((rule = bpf_map_lookup_elem(&rules, &fresh.frame))) {
		fresh.rule = *rule;
	} else {
		scratch->stack.end = USER_END_OPEN;
		return true;
	}
	if (!place)
		bpf_map_update_elem(&places, &key, &fresh, BPF_ANY);
	if (fresh.rule.return_base == UNWIND_OUTERMOST)
		scratch->stack.end = USER_END_WHOLE;
	scratch->pc = plain_address(
		scratch, unwind_step(&fresh.rule, &scratch->stack.registers, &scratch->detour));
	return false;
}

static long frame_step(__u32 step __attribute__((unused)), const __u32 *slot)
{
	return unwind_frame(*slot) ? 1 : 0;
}

static __always_inline bool is_in_stack(const struct scratch *scratch, __u64 address)
{
	return address >= scratch->stack_start && address <= scratch->stack_end;
}

/* Returns whether the search is over. Copies are aligned, so none crosses into another page. */
__noinline int mark_word(__u32 slot, __u32 step)
{
	struct scratch *scratch = scratch_at(slot);
	__u64 address, word, index;

	if (!scratch)
		return true;
	address = scratch->stack_start + step * sizeof(word);
	if (address >= scratch->stack_end || scratch->stack.marks >= USER_MARKS_MAX)
		return true;
	if (!step || address % sizeof(scratch->copy) == 0)
		user_read(scratch->copy, sizeof(scratch->copy),
			  address - address % sizeof(scratch->copy), &scratch->detour);
	word = plain_address(scratch, scratch->copy[address / sizeof(word) % COPY_WORDS]);
	if (!is_in_stack(scratch, word))
		word = word < CODE_ADDRESS_MIN || word >> USER_OFFSET_BITS ?
			       0 :
			       frame_of_return(slot, word);
	if (!word || word == FRAME_UNKNOWN)
		return false;
	index = scratch->stack.depth + 2 * scratch->stack.marks++;
	add_word(scratch, index, address);
	add_word(scratch, index + 1, word);
	return false;
}

static long mark_step(__u32 step, const __u32 *slot)
{
	return mark_word(*slot, step) ? 1 : 0;
}

/* Finds how far the stack reaches, and keeps of the registers only what points to it or to code. */
__noinline int prepare_marks(__u32 slot)
{
	struct mm_struct___user *mm = (void *)bpf_get_current_task_btf()->mm;
	const __u64 arguments = BPF_CORE_READ(mm, start_stack);
	struct scratch *scratch = scratch_at(slot);
	struct mapping mapping = { 0 };
	struct unwind_registers *now;

	if (!scratch)
		return 0;
	now = &scratch->stack.registers;
	find_mapping(now->sp, &mapping);
	scratch->stack_start = (now->sp - RED_ZONE_BYTES) & ~7ULL;
	scratch->stack_end =
		arguments >= now->sp && arguments < mapping.end ? arguments : mapping.end;
	now->fp = is_in_stack(scratch, now->fp) ? now->fp : 0;
	now->lr = now->lr ? frame_of_return(slot, plain_address(scratch, now->lr)) : 0;
	scratch->hash = hash_on(hash_on(hash_on(scratch->hash, now->sp), now->fp), now->lr);
	return 0;
}

__noinline __u32 stack_number(__u32 slot)
{
	struct scratch *scratch = scratch_at(slot);
	__u32 *known, id = USER_STACK_LOST;
	__u64 bytes;

	if (!scratch)
		return id;
	scratch->hash = hash_on(scratch->hash, scratch->stack.end);
	known = bpf_map_lookup_elem(&stacks, &scratch->hash);
	if (known)
		return *known;
	if (shared.stacks >= settings.stack_limit)
		return id;
	id = USER_STACK_FIRST + __sync_fetch_and_add(&shared.stacks, 1);
	scratch->stack.id = id;
	bytes = __builtin_offsetof(struct user_stack, words) +
		(scratch->stack.depth + 2ULL * scratch->stack.marks) * sizeof(__u64);
	barrier_var(bytes);
	if (bytes > sizeof(scratch->stack) ||
	    bpf_ringbuf_output(&messages, &scratch->stack, bytes, 0))
		return USER_STACK_LOST;
	bpf_map_update_elem(&stacks, &scratch->hash, &id, BPF_NOEXIST);
	return id;
}

/*
 * `returned` says that the task has just returned from a call. `true_return` is the address that a
 * uretprobe has replaced on its stack, or 0.
 */
__noinline __u32 begin_stack(__u32 pid, __u32 returned, __u64 true_return)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_struct___user *more = (void *)task;
	struct mm_struct___user *mm = (void *)task->mm;
	const __u32 slot = scratch_take();
	struct scratch *scratch = scratch_at(slot);
	const struct user_registers now = user_registers();

	if (!scratch)
		return slot;
	scratch->code_version = code_version_of(task);
	scratch->file.pid = pid;
	scratch->hash = scratch->ranges_seen = scratch->probe_return = 0;
	scratch->detour = (struct detour){ 0 };
	scratch->true_return = true_return;
	if (true_return && bpf_core_field_exists(mm->uprobes_state.xol_area))
		scratch->probe_return = BPF_CORE_READ(mm, uprobes_state.xol_area, vaddr);
	scratch->stack.message = USER_MESSAGE_STACK;
	scratch->stack.depth = scratch->stack.marks = 0;
	scratch->stack.end = USER_END_CUT;
	scratch->stack.registers = (struct unwind_registers){ now.sp, now.fp, now.lr };
	/* During exec the registers belong to a program that is gone. */
	scratch->pc = BPF_CORE_READ_BITFIELD_PROBED(more, in_execve) ? 0 : now.pc + !returned;
	if (!scratch->pc)
		scratch->stack.end = USER_END_WHOLE;
	return slot;
}

static __always_inline __u32 current_stack(__u32 pid, bool returned, __u64 true_return)
{
	__u32 slot = begin_stack(pid, returned, true_return), id;
	struct scratch *scratch = scratch_at(slot);

	if (!scratch)
		return USER_STACK_LOST;
	bpf_loop(USER_FRAMES, frame_step, &slot, 0);
	if (scratch->stack.end == USER_END_OPEN && shared.stacks < settings.stack_limit) {
		prepare_marks(slot);
		bpf_loop(SEARCHED_BYTES / sizeof(__u64), mark_step, &slot, 0);
		__builtin_memset(scratch->copy, 0, sizeof(scratch->copy));
	}
	id = stack_number(slot);
	__sync_lock_test_and_set(&scratch->taken, 0);
	return id;
}
