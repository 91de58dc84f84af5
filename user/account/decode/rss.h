/* SPDX-License-Identifier: MIT */
/* The resident size of an address space by the kernel's own counters. */
#pragma once

#include "account/decode/reader.h"

/* With hugetlb pages. UNKNOWN if this kernel keeps the counters in a form that we do not know. */
int64_t rss_counted_bytes(struct reader *reader, uint64_t mm);

/*
 * The counters lag by a batch for each CPU. A count of page-table entries is exact, but includes
 * the zero page, which takes no RAM. So the entries stand unless the counters rule them out.
 */
int64_t rss_best_bytes(int64_t counted_bytes, int64_t walked_bytes, int64_t cpus);
