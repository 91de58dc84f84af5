/* SPDX-License-Identifier: MIT */
/* The mappings of an address space, read from their tree without the mmap lock. */
#pragma once

#include "account/decode/containers.h"
#include "model/process.h"

struct vma {
	uint64_t start;
	uint64_t end;
	uint64_t flags;
	uint64_t file;
	uint64_t page_offset;
	uint64_t address; /* of the vm_area_struct */
};

struct vmas {
	ARRAY(struct vma) list; /* ascending, without overlaps */
	bool complete;		/* false if the process kept changing them */
};

int vmas_read(struct reader *reader, uint64_t mm, struct vmas *out);

static inline void vmas_free(struct vmas *vmas)
{
	ARRAY_FREE(&vmas->list);
}

/* code, data, heap, stack, shmem, file or io. */
const char *vma_type(struct reader *reader, uint64_t mm, const struct vma *vma);

/* Swapped pages of a shared-memory mapping: its file remembers them, and no page table does. */
uint64_t vma_swapped_shmem_pages(struct reader *reader, const struct vma *vma);

/* Only their addresses: from a maple tree, or before Linux 6.1 from a red-black tree. */
int vmas_collect(struct reader *reader, uint64_t mm, struct addresses *out);
