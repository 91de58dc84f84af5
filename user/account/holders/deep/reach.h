/* SPDX-License-Identifier: MIT */
/* Tells leaks as a garbage collector would: by marking all that the kernel's roots lead to. */
#pragma once

#include "account/holders/deep/graph.h"

/*
 * One pass. It sets OBJECT_SOUND on all but the suspects, and gives their size. Returns 0, -ENOMEM,
 * or -ENOENT if the kernel does not tell where its per-CPU variables are.
 */
int reach_mark(struct graph *graph, int64_t *suspect_bytes);
