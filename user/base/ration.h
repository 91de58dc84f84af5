/* SPDX-License-Identifier: MIT */
/*
 * Keeps the largest items in a table of bounded size, when they come one by one and in no order.
 * The first half of the table takes everything. From there on, the size that an item needs to get
 * in doubles at even steps. Large things are few, so they still find room when they come last.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Admits everything when zeroed. */
struct ration {
	int64_t limit_bytes; /* of the table */
	int64_t total_size; /* that the sizes of all items can add up to, such as the size of RAM */
	int64_t refused;
	int64_t refused_size;
	int64_t largest_refused;
};

struct ration ration_make(int64_t limit_bytes, int64_t total_size);

/* True while any item would get in, so that its size need not be found out. */
bool ration_is_ample(const struct ration *ration, int64_t used_bytes);

/* Whether a table that takes `used_bytes` has room for an item of that size. Counts a refusal. */
bool ration_admits(struct ration *ration, int64_t used_bytes, int64_t size);
