/* SPDX-License-Identifier: MIT */
/* Tunes the C library's heap. */
#pragma once

/* For a short run, whose first touches of small pages would take a tenth of its time. */
void heap_start_with_huge_pages(void);
