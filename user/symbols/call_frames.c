// SPDX-License-Identifier: MIT
/* libdw gives each place as a DWARF expression. Compilers use few forms, and others end the stack.
 */
#include "symbols/call_frames.h"

#include <dwarf.h>

#include "base/cleanup.h"

#ifdef __aarch64__
#define REGISTER_FP 29
#define REGISTER_SP 31
#else
#define REGISTER_FP 6
#define REGISTER_SP 7
#endif

struct place {
	enum unwind_base base;
	int64_t offset;
	bool is_stored;
};

static enum unwind_base base_of(uint64_t number)
{
	if (number == REGISTER_SP)
		return UNWIND_SP;
	return number == REGISTER_FP ? UNWIND_FP : UNWIND_UNKNOWN;
}

static struct place evaluate(const Dwarf_Op *operations, size_t count)
{
	struct place place = { .base = UNWIND_UNKNOWN };

	for (const Dwarf_Op *op = operations; op < operations + count; op++) {
		if (op->atom == DW_OP_call_frame_cfa)
			place = (struct place){ .base = UNWIND_CFA };
		else if (op->atom == DW_OP_bregx)
			place = (struct place){ base_of(op->number), (int64_t)op->number2, false };
		else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			place = (struct place){ base_of(op->atom - DW_OP_breg0),
						(int64_t)op->number, false };
		else if (op->atom == DW_OP_plus_uconst && !place.is_stored)
			place.offset = (int64_t)(place.offset + op->number);
		else if (op->atom == DW_OP_deref && !place.is_stored)
			place.is_stored = true;
		else
			return (struct place){ .base = UNWIND_UNKNOWN };
	}
	return place;
}

/* `if_undefined` is the base of a register that the caller no longer has. */
static struct place saved_at(Dwarf_Frame *frame, int number, enum unwind_base if_undefined)
{
	Dwarf_Op room[3], *operations;
	struct place place;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &operations, &count))
		return (struct place){ .base = UNWIND_UNKNOWN };
	if (!count)
		return (struct place){ .base = operations ? if_undefined : UNWIND_SAME };
	place = evaluate(operations, count);
	return place.is_stored || place.offset != (int16_t)place.offset ?
		       (struct place){ .base = UNWIND_UNKNOWN } :
		       place;
}

struct unwind_rule call_frames_rule(Dwarf_CFI *information, uint64_t address)
{
	AUTO(memory_free) Dwarf_Frame *frame = NULL;
	struct place cfa, back, fp;
	Dwarf_Op *operations;
	size_t count;

	if (!information || dwarf_cfi_addrframe(information, address, &frame))
		return unwind_rule_by_habit(0);
	if (dwarf_frame_cfa(frame, &operations, &count))
		return (struct unwind_rule){ 0 };
	cfa = evaluate(operations, count);
	if ((cfa.base != UNWIND_SP && cfa.base != UNWIND_FP) || cfa.offset != (int32_t)cfa.offset)
		return (struct unwind_rule){ 0 };
	back = saved_at(frame, dwarf_frame_info(frame, NULL, NULL, NULL), UNWIND_OUTERMOST);
	fp = saved_at(frame, REGISTER_FP, UNWIND_SAME);
	return (struct unwind_rule){
		.cfa_offset = (int32_t)cfa.offset,
		.return_offset = (int16_t)back.offset,
		.fp_offset = (int16_t)fp.offset,
		.cfa_base = cfa.base,
		.cfa_is_stored = cfa.is_stored,
		.return_base = back.base,
		.fp_base = fp.base,
	};
}
