/* SPDX-License-Identifier: MIT */
/*
 * What a number of kernel objects take, by the cache that has each piece. The pieces of a few are
 * looked up, and stand for all. Nothing moves until the footprint is held as a pile.
 */
#pragma once

#include "account/holders/holder.h"

#define FOOTPRINT_SOURCES 48

/* Set `ctx`, and leave the rest zero. */
struct footprint {
	struct holder_context *ctx;
	double scale;	/* how many objects the one being measured stands for; 0 is 1 */
	double objects; /* for a measure that counts only some */
	size_t count;
	struct {
		entry_id from;
		double bytes;
	} sources[FOOTPRINT_SOURCES];
};

/* An allocation, by any address in it. Static data, 0 and what has a holder already add nothing. */
void footprint_add(struct footprint *footprint, uint64_t address);
/* What a field of the object points to. */
void footprint_add_field(struct footprint *footprint, uint64_t object, const char *path);
/* The same, for a field that depends on the kernel's release or configuration. */
void footprint_add_optional(struct footprint *footprint, uint64_t object, const char *path);
/* A part of an allocation that others have too. */
void footprint_add_share(struct footprint *footprint, uint64_t address, double share);
/* So many bytes on each possible CPU. */
void footprint_add_percpu(struct footprint *footprint, uint64_t bytes);
void footprint_add_times(struct footprint *footprint, const struct footprint *each, double times);

/* The dentry with its name, if that is too long to lie in it. */
void footprint_add_dentry(struct footprint *footprint, uint64_t dentry, double share);
void footprint_add_inode(struct footprint *footprint, uint64_t inode, double share);
/* The part of a struct file, and of what it pins, that one file descriptor or mapping keeps. */
void footprint_add_file(struct footprint *footprint, uint64_t file);

/* Adds the pieces of one object. */
typedef void (*object_measure)(struct footprint *footprint, uint64_t object);

/* Measures each object of the sample, as its part of `count`. */
void footprint_add_sample(struct footprint *footprint, const struct addresses *sample,
			  int64_t count, object_measure measure);

int64_t footprint_bytes(const struct footprint *footprint);
