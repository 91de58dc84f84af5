/* SPDX-License-Identifier: MIT */
/* The running kernel as a struct kmem, and its tasks, through BPF. */
#pragma once

#include "kernel/types.h"
#include "machine/machine.h"

struct window;

/* `types` must outlive the window. Errors are logged. */
int window_open(const struct types *types, struct window **out);
void window_close(struct window **window);

/* The window is kernel memory, where its last copies would hide leaks from a later deep search. */
void window_wipe(struct window *window);

const struct kmem *window_kmem(const struct window *window);
int64_t window_memory_bytes(const struct window *window);

/* Every thread in our PID namespace. */
int window_list_tasks(struct window *window, struct tasks *out);
int window_own_task(struct window *window, struct task *out);

/* Every BPF map and program. Errors are not logged: the census can do without. */
int window_list_bpf(struct window *window, struct bpf_objects *out);
