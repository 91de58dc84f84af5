/* SPDX-License-Identifier: MIT */
/* The one table of the tracepoints that memacct attaches to, and which of them a kernel has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct btf;

struct hook {
	const char *tracepoint;
	const char *program; /* its name in the BPF object */
	unsigned int kinds;  /* the set of those that use it */
	bool essential;	     /* without it they stay off */
	int arguments;	     /* the fewest that the program can work with */
	const char *hides;   /* completes "Without it, ..." */
};

/* In the order of attaching: what ends something comes before what begins it. */
struct hook_table {
	const struct hook *items;
	size_t count;
};

extern const struct hook_table trace_hooks; /* bpf/trace.bpf.c; its kinds are enum trace_kind */
extern const struct hook_table leak_hooks;  /* bpf/leaks.bpf.c; enum leak_kind */
extern const struct hook_table user_stack_hooks; /* bpf/user_leaks.bpf.c; it has one kind */
#define USER_STACKS 1
#define LEAK_HOOKS_OF_ALL_PAGES (1 << 8) /* beside those of enum leak_kind */

/* How many arguments a tracepoint passes, or -ENOENT. */
int hook_arguments(const struct btf *vmlinux, const char *tracepoint);

bool hook_available(const struct btf *vmlinux, const struct hook *hook);
