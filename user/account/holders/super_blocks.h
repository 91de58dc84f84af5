/* SPDX-License-Identifier: MIT */
/* Objects that hang off static data, reached without symbols through the kernel's own mounts. */
#pragma once

#include "account/holders/holder.h"

/* The super_block of a file system that exists once, or 0. */
uint64_t super_block_by_magic(struct holder_context *ctx, uint64_t magic);

/* Appends those of a file system that can be mounted many times. */
int collect_super_blocks(struct holder_context *ctx, uint64_t magic, struct addresses *out);

/* Appends every gendisk. */
int collect_disks(struct holder_context *ctx, struct addresses *out);
