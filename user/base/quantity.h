/* SPDX-License-Identifier: MIT */
/*
 * Numbers, times and sizes as users type them. Each parser returns 0, -EINVAL for text that is
 * not such a quantity, or -ERANGE for one that is too large. None is negative.
 */
#pragma once

#include <stdint.h>

/* Decimal digits and nothing else. */
int quantity_parse_count(const char *text, int64_t *count);

/* "500ms", "2", "1.5s", "10min", "1h30m", "7 days", "1w". */
int quantity_parse_time(const char *text, int64_t *ns);

/* "4096", "64K", "1.5G", "256MiB". Every unit is a power of 1024, in either case. */
int quantity_parse_size(const char *text, int64_t *bytes);
