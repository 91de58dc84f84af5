/* SPDX-License-Identifier: MIT */
/* Names for anonymous mappings. They come from the kernel's metadata, never from their contents. */
#pragma once

#include "account/decode/containers.h"
#include "account/decode/vma.h"
#include "base/names.h"
#include "machine/machine.h"

/* For the mappings of one address space. Empty when zeroed. */
struct vma_namer {
	struct reader *reader;
	const struct vma *end;		  /* of its list */
	struct addresses thread_pointers; /* ascending, and without the main thread's */
	bool has_arenas;
};

/* Returns 0 or -ENOMEM. */
int vma_namer_init(struct vma_namer *namer, struct reader *reader, const struct vmas *vmas,
		   const struct task *const *threads, size_t thread_count);
void vma_namer_destroy(struct vma_namer *namer);

/* `vma` is in that list, and so is the one after it. NULL for a file, or if nothing names it. */
const char *vma_name(const struct vma_namer *namer, const struct vma *vma, struct names *names);
