/* SPDX-License-Identifier: MIT */
/*
 * Chooses, loads and attaches the programs of a tracer, from its table in hooks.c. Call the first
 * three functions in their order, and size the maps and set the constants before the second.
 * Errors are logged.
 */
#pragma once

#include "kernel/trace/fault_events.h"
#include "kernel/trace/hooks.h"

struct bpf_object_skeleton;

/* Empty when zeroed. */
struct programs {
	struct bpf_object_skeleton *skeleton;
	unsigned int kinds; /* those asked for, less any that lack an essential hook */
	ARRAY(const struct hook *) used;
	ARRAY(const struct hook *) missing;
	ARRAY(int) links; /* file descriptors */
	struct fault_events fault_events;
	bool with_uprobes; /* they are loaded too, for the caller to attach */
};

/* `kinds` is a set of the table's kinds. */
int programs_choose(struct programs *programs, const struct hook_table *table, unsigned int kinds,
		    const struct btf *vmlinux);

/* Loads those that were chosen, and the iterators. `remedy` ends the message of a failure. */
int programs_load(struct programs *programs, struct bpf_object_skeleton *skeleton,
		  const char *remedy);

int programs_attach(struct programs *programs);

/* Detaches them. Suits any stage, and leaves the skeleton to its owner. */
void programs_release(struct programs *programs);

/* For a tracer that is of no use in part: returns ERR_UNSUPPORTED if an essential hook is missing.
 */
int programs_require_essentials(const struct programs *programs);

bool programs_use(const struct programs *programs, const char *tracepoint);

/* Adds the events that the kernel skipped because their program was running on that CPU. */
int programs_add_skipped(const struct programs *programs, int64_t *lost);
