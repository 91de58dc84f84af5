/* SPDX-License-Identifier: MIT */
/* The mm_stat file of a zram device. */
#pragma once

#include <stdint.h>

struct zram_stat {
	int64_t original_bytes;
	int64_t compressed_bytes;
	int64_t pool_bytes;
	int64_t same_pages; /* filled with one value, and so not stored */
};

/* `device` is its folder in /sys/block. Returns -ERANGE for impossible figures. Does not log. */
int zram_read_stat(const char *device, struct zram_stat *out);
