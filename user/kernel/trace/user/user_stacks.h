/* SPDX-License-Identifier: MIT */
/* Receives the user stacks from BPF, and finishes those that it had no rules for. */
#pragma once

#include "symbols/code_files.h"

struct user_stacks;

struct finished_stack {
	bool is_cut;
	__u16 depth;
	__u64 frames[]; /* leaf first */
};

/* Starts a thread. The first two are the maps' file descriptors. Returns 0 or a negative errno. */
int user_stacks_start(int messages, int rules, struct code_files *files, struct user_stacks **out);
void user_stacks_stop(struct user_stacks **stacks);

/* Ends the thread. The stacks stay. */
void user_stacks_close(struct user_stacks *stacks);

/* Takes in what has been sent so far. */
void user_stacks_catch_up(struct user_stacks *stacks);

/* NULL if it was lost. It lasts as long as `stacks`. */
const struct finished_stack *user_stacks_find(const struct user_stacks *stacks, __u16 id);
