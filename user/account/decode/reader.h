/* SPDX-License-Identifier: MIT */
/*
 * Reads kernel objects by field name, while the kernel changes them.
 *
 * Nothing here fails loudly. A null object, an unsafe address or a missing field reads as 0, so
 * pointer chains need no checks on the way; the reader notes what went wrong for its caller.
 * Paths are string literals as struct kmem takes them; "a.b|c.d" takes the first that exists.
 */
#pragma once

#include "machine/geometry.h"
#include "machine/kernel_constants.h"
#include "machine/kmem.h"

struct reader {
	const struct kmem *kmem;
	const struct geometry *geometry;
	const char *missing; /* the first path asked for that this kernel lacks */
	uint64_t failures;   /* reads that were refused or failed */
	size_t items_max; /* that one list of addresses may hold; 0: no limit but the walk's own */
	uint64_t oversized;    /* containers that were left at their limit */
	uint64_t wasted_steps; /* along broken lists, since the cache was last forgotten */
	/* Set if some pages are poisoned or unaccepted: struct pages are then asked before a read.
	 */
	const struct page_layout *fragile;
	struct reader_cache *cache;
};

int reader_init(struct reader *reader, const struct kmem *kmem, const struct geometry *geometry);
void reader_destroy(struct reader *reader);
int64_t reader_memory_bytes(void);

/* Reads are cached. This makes the next ones see the kernel afresh. */
void reader_forget(struct reader *reader);

/* Fetches the start of many objects in few system calls. Worth it for up to PREFETCH_MAX. */
#define PREFETCH_MAX 64
void reader_prefetch(struct reader *reader, const uint64_t *objects, size_t count, size_t bytes);

bool has_field(struct reader *reader, const char *path);
uint64_t field_offset(struct reader *reader, const char *path);
/* The size of a field, or of a type. */
uint64_t field_bytes(struct reader *reader, const char *path);
/* The address of an object's field, and of the object around a field. 0 stays 0. */
uint64_t field_address(struct reader *reader, uint64_t object, const char *path);
uint64_t field_container(struct reader *reader, uint64_t field, const char *path);

int64_t constant(struct reader *reader, const char *path);
int64_t constant_or(struct reader *reader, const char *path, int64_t otherwise);

bool read_bytes(struct reader *reader, uint64_t address, void *to, size_t bytes);
uint64_t read_word(struct reader *reader, uint64_t address);
/* Element `index` of an array of pointers. */
uint64_t read_slot(struct reader *reader, uint64_t array, uint64_t index);
/* A field of up to 8 bytes, zero-extended. */
uint64_t read_field(struct reader *reader, uint64_t object, const char *path);
/* Replaces each of any number of objects with its field, in few system calls. */
void read_fields(struct reader *reader, uint64_t *objects, size_t count, const char *path);
/* Always terminates `to`, and returns it. */
char *read_string(struct reader *reader, uint64_t address, char *to, size_t bytes);

/* The PFN behind a kernel address, if it is online RAM. */
bool reader_pfn(struct reader *reader, uint64_t address, uint64_t *pfn);
/* The PFN that a struct page pointer stands for, if it is online RAM. */
bool reader_page_pfn(const struct reader *reader, uint64_t page, uint64_t *pfn);
