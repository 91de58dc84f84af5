/* SPDX-License-Identifier: MIT */
/*
 * A scan reads struct pages where they lie, and hands over only those that the sweep will ask
 * for: one for each free block, folio, and run of pages that are alike.
 */
#pragma once

/* The layout that a scan can read, in words. The caller compares it with the kernel's. */
#define SCAN_WORDS 8
#define SCAN_FLAGS 0
#define SCAN_MAPPING 3
#define SCAN_PRIVATE 5
#define SCAN_TYPE 6 /* its lower half, which is also the count of mappings less one */
#define SCAN_CHARGE 7

#define SCAN_VIEW_BYTES 1024
#define SCAN_RUNS 768
#define SCAN_PAGES_MAX 32768 /* bounds the time in the kernel */

struct scan_request {
	__u64 address; /* of the struct page of `pfn` */
	__u64 pfn;
	__u64 pages;
	__u64 head_flag;
	__u64 run_flags;   /* a run of several pages has one of these */
	__u64 anon_flags;  /* what mapped anonymous pages must agree in */
	__u64 other_flags; /* likewise for others, which must also share file and cgroup */
	__u32 buddy_mask;
	__u32 buddy_type;
	__u32 order_byte; /* of a folio, counted from its first struct page */
	__u32 buddy_order_max;
};
_Static_assert(sizeof(struct scan_request) == 72, "scan_request layout");

struct scan_run {
	__u32 first; /* counted from the request's `pfn` */
	__u32 alike; /* at least 1 */
	/* The second struct page is there only for a folio. It is zero past the last of the
	 * request.
	 */
	__u64 words[2 * SCAN_WORDS];
};

/* What the next struct pages must show to join a run. */
struct scan_pattern {
	__u64 address, end;
	__u64 passed;
	__u64 flag_mask, flags, owner_mask, mapping, charge, type_mask, type;
};

struct page_scan {
	struct scan_request request;
	struct scan_pattern pattern; /* on the stack, the verifier would follow each value */
	__u64 done_pages;	     /* can exceed the request, by the rest of a block */
	__u64 count;
	struct scan_run runs[SCAN_RUNS];
};
