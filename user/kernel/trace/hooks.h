/* SPDX-License-Identifier: MIT */
/* The one table of the tracepoints that memacct attaches to, and which of them a kernel has. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct btf;

struct hook {
	const char *tracepoint;
	const char *program; /* its name in the BPF object */
	unsigned int kinds;  /* the tracers that use it: a set of enum trace_kind */
	bool essential;	     /* without it they stay off */
	int arguments;	     /* the fewest that the program can work with */
	const char *hides;   /* completes "Without it, ..." */
};

/* In the order of attaching: what ends something comes before what begins it. */
extern const struct hook hooks[];
extern const size_t hook_count;

/* Those of bpf/leaks.bpf.c. Their `kinds` are sets of enum leak_kind. */
extern const struct hook leak_hooks[];
extern const size_t leak_hook_count;

/* How many arguments a tracepoint passes, or -ENOENT. */
int hook_arguments(const struct btf *vmlinux, const char *tracepoint);

bool hook_available(const struct btf *vmlinux, const struct hook *hook);
