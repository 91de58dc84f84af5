/* SPDX-License-Identifier: MIT */
/* The BPF object that ties a process's pages and heap blocks to user stacks. Errors are logged. */
#pragma once

#include "kernel/trace/user/user_counts.h"
#include "kernel/trace/user/user_stacks.h"
#include "machine/geometry.h"
#include "machine/leak_scope.h"

struct btf;
struct user_tracer;

/* `spare_bytes` is what the machine can give, where the scope sets no lower limit. */
int user_tracer_start(const struct geometry *geometry, const struct btf *vmlinux,
		      const struct user_scope *scope, int64_t spare_bytes,
		      struct user_tracer **out);
void user_tracer_stop(struct user_tracer **tracer);

/* Ends the trace, and gives its tables back. The files and the stacks stay. */
void user_tracer_unload(struct user_tracer *tracer);

struct code_files *user_tracer_files(const struct user_tracer *tracer);
const struct user_stacks *user_tracer_stacks(const struct user_tracer *tracer);
struct leak_neighbour user_tracer_as_neighbour(const struct user_tracer *tracer);

/* `out` starts zeroed, and must be freed even after a failure. */
int user_tracer_count(struct user_tracer *tracer, struct user_counts *out);
