/* SPDX-License-Identifier: MIT */
/* Puts the heap's two programs on an allocator's functions, for one process. Nothing here logs. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "symbols/allocators.h"

struct bpf_program;
struct bpf_link;

struct uprobe_programs {
	struct bpf_program *on_call, *on_return;
	bool in_bulk; /* one link has all of a file's probes, and so they are quick to remove */
};

/* It has one of the two. */
struct uprobe_link {
	struct bpf_link *single;
	int bulk;
};

/* Empty when zeroed. */
struct uprobe_links {
	ARRAY(struct uprobe_link) list;
};

/* Before the programs are loaded. Sets `in_bulk`. */
void uprobes_prepare(struct uprobe_programs *programs);

/* Returns 0 or a negative errno. What it attached is in `links` either way. */
int uprobes_attach(const struct uprobe_programs *programs, pid_t pid, int file,
		   const struct allocator_functions *functions, struct uprobe_links *links);

/* Waits for RCU. */
void uprobes_detach(struct uprobe_link *link);
