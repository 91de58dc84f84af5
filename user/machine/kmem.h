/* SPDX-License-Identifier: MIT */
/*
 * All that the accounting knows of a kernel: its memory, types and function names. A running
 * kernel implements it through BPF, and the tests with made-up machines.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bpf/scan_abi.h"

#define KMEM_READ_MAX_BYTES ((size_t)128 * 1024)

struct kmem_read {
	uint64_t address;
	void *to; /* zeroed if the read fails */
	uint32_t bytes;
	bool failed;
};

struct kmem_field {
	uint32_t offset;
	uint32_t bytes;
	uint8_t bit_offset; /* from `offset`; both are 0 unless it is a bit field */
	uint8_t bit_count;
};

struct kmem {
	void *context;
	/* KMEM_READ_MAX_BYTES, or NULL. A read into it saves a copy. The walk and sweep use it. */
	uint8_t *landing;
	/* Copies in the order given. The caller vouches that the addresses are safe to touch. */
	void (*read)(void *context, struct kmem_read *reads, size_t count);
	/* May be absent. Its result is valid until the next scan, and NULL if the memory is not. */
	const struct page_scan *(*scan)(void *context, const struct scan_request *request);
	/*
	 * `path` is "type.member.member", or "type" for the whole of it. Code that may be a module
	 * is named in front, as in "loop:loop_device.lo_number"; its BTF is read only then.
	 */
	bool (*field)(void *context, const char *path, struct kmem_field *out);
	/* `path` is "enum.NAME", or ".NAME" if the enum has no name; likewise with a module. */
	bool (*constant)(void *context, const char *path, int64_t *out);
	/* The function at `address`, followed by " [module]" if it is in one. */
	bool (*symbol)(void *context, uint64_t address, char *name, size_t name_bytes);
	/* Of a symbol of the kernel's image; 0 if the kernel does not tell. May be absent. */
	uint64_t (*address)(void *context, const char *name);
	/*
	 * May be absent. The same memory and types for one more thread, numbered from 0, with a
	 * landing and scans of its own. It lasts as long as this one. NULL if it cannot be had.
	 */
	const struct kmem *(*twin)(void *context, size_t index);
};

/* Takes the first of several paths, parted by "|", that the kernel has. */
bool kmem_find_field(const struct kmem *kmem, const char *paths, struct kmem_field *out);

/* A pointer field. 0 if it is missing or unreadable, and so is every step after that. */
uint64_t kmem_follow(const struct kmem *kmem, uint64_t object, const char *path);

static inline uint64_t kmem_address(const struct kmem *kmem, const char *name)
{
	return kmem->address ? kmem->address(kmem->context, name) : 0;
}

static inline bool kmem_copy(const struct kmem *kmem, uint64_t address, void *to, size_t bytes)
{
	struct kmem_read read = { .address = address, .to = to, .bytes = (uint32_t)bytes };

	kmem->read(kmem->context, &read, 1);
	return !read.failed;
}
