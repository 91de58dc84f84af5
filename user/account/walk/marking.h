/* SPDX-License-Identifier: MIT */
/* Walks one address space, or a part of it, and counts the mappings of its pages in their marks. */
#pragma once

#include <pthread.h>

#include "account/decode/vma.h"
#include "account/state.h"

struct marking {
	struct census *census;
	struct lane *lane;
	pthread_mutex_t *lock; /* guards the census's accounts */
	const struct space *space;
	const struct vmas *vmas; /* those that are listed */
	unsigned int part, parts;
	uint64_t pages; /* the result: how many it met */

	size_t next_vma;
	int64_t tables_left;
	uint32_t swap_account;
	uint64_t swap_pages; /* not yet in that account */
};

/* Set the members up to `parts`, and leave the rest zero. False if the address space is gone. */
bool marking_run(struct marking *marking);
