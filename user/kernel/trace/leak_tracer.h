/* SPDX-License-Identifier: MIT */
/* The leak tracer's BPF object: sizing, loading, attaching, and its counters. Errors are logged. */
#pragma once

#include "machine/leak_scope.h"
#include "machine/leak_tables.h"
#include "model/site.h"

struct btf;
struct leak_tracer;

/* `scope->max_memory_bytes` must be set; `shortage` says what bounds it. */
int leak_tracer_start(const struct geometry *geometry, const struct btf *vmlinux,
		      const struct leak_scope *scope, const char *shortage,
		      struct leak_tracer **out);
void leak_tracer_stop(struct leak_tracer **tracer);

const struct leak_tables *leak_tracer_tables(const struct leak_tracer *tracer);

/* Adds its events, losses and blind spots. */
int leak_tracer_report(const struct leak_tracer *tracer, struct site_list *out);
