/* SPDX-License-Identifier: MIT */
/*
 * The one place where memacct reads the inside of kernel objects. The words go to a visitor that
 * compares them with addresses, and the next read overwrites them.
 */
#pragma once

#include "account/holders/deep/graph.h"

#define COPY_BYTES KMEM_READ_MAX_BYTES
#define SLAB_OBJECTS_MAX (COPY_BYTES / sizeof(uint64_t))

/* `address` is where the first of the words lies. */
typedef void (*words_visitor)(void *context, uint64_t address, const uint64_t *words, size_t count);

/* Whether the kernel keeps its own structures in such a page, and not a user's or a file's data. */
bool page_holds_structures(const struct page_info *page);

/* Not if it holds packets, events or a disk's contents. Entry 0 has what is newer than the sweep.
 */
bool entry_may_have_pointers(const struct entry *entry);

/* The caller vouches for the memory. */
void visit_memory(struct graph *graph, uint64_t address, uint64_t bytes, words_visitor visit,
		  void *context);
/* Leaves out what does not lead to pages of the kernel's own, from the allocator or from boot. */
void visit_mapped(struct graph *graph, uint64_t start, uint64_t end, words_visitor visit,
		  void *context);
void visit_reserved(struct graph *graph, uint64_t start, uint64_t end, words_visitor visit,
		    void *context);
/* The kernel's variables and constants, at their addresses in the direct map. */
void visit_image(struct graph *graph, words_visitor visit, void *context);

/* Must come before its objects are read. False if the block was put to other use meanwhile. */
bool block_open(struct graph *graph, const struct block *block);
void visit_object(struct graph *graph, const struct block *block, uint32_t object,
		  words_visitor visit, void *context);
void visit_struct_page(struct graph *graph, const struct block *block, words_visitor visit,
		       void *context);

enum slot_state {
	SLOT_IN_USE,
	SLOT_FREE,
	SLOT_IN_DOUBT,
};

/* Opens a slab, which need not be in the graph, and gives an enum slot_state for each slot. */
bool slab_read_slots(struct graph *graph, const struct block *slab,
		     uint8_t slots[SLAB_OBJECTS_MAX]);
