/* SPDX-License-Identifier: MIT */
/* The mm_stat file of a zram device. */
#pragma once

#include "survey/allocator_facts.h"

/* `device` is its folder in /sys/block. Returns -ERANGE for impossible figures. Does not log. */
int zram_read_stat(const char *device, struct zram_stat *out);
