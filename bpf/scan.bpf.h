/* SPDX-License-Identifier: MIT */
/*
 * The steps of a scan. They are plain C, so that the unit tests run them too. The includer gives
 * scan_view(), which makes SCAN_VIEW_BYTES at an address readable, and scan_strides(), which
 * repeats scan_stride() until that returns 1.
 */
#pragma once

#include "bpf/scan_abi.h"

#define SCAN_DESCRIPTOR_BYTES (SCAN_WORDS * 8ULL)
#define SCAN_STRIDE (SCAN_VIEW_BYTES / SCAN_DESCRIPTOR_BYTES)
#define SCAN_FOLIO_ORDER_MAX 18
#define SCAN_MAPPING_ANON 1ULL
#define SCAN_UNMAPPED 0xffffffffULL
#define SCAN_NEGATIVE 0x80000000ULL

static __always_inline bool scan_differs(const struct scan_pattern *pattern,
					 const volatile __u64 *words)
{
	return ((words[SCAN_FLAGS] ^ pattern->flags) & pattern->flag_mask) |
	       ((words[SCAN_MAPPING] ^ pattern->mapping) &
		(pattern->owner_mask | SCAN_MAPPING_ANON)) |
	       ((words[SCAN_TYPE] ^ pattern->type) & pattern->type_mask) |
	       ((words[SCAN_CHARGE] ^ pattern->charge) & pattern->owner_mask);
}

/* Passes up to SCAN_STRIDE struct pages that match. Returns 1 if the run has ended. */
static __always_inline long scan_stride(struct scan_pattern *pattern)
{
	const volatile __u64 *words = scan_view(pattern->address);
	volatile __u64 *passed = &pattern->passed;

	/* So few go as runs of their own, which saves a test for each struct page. */
	if (pattern->address + SCAN_VIEW_BYTES > pattern->end)
		return 1;
#pragma GCC unroll 16
	for (__u64 i = 0; i < SCAN_STRIDE; i++) {
		if (scan_differs(pattern, words + i * SCAN_WORDS)) {
			*passed += i;
			return 1;
		}
	}
	*passed += SCAN_STRIDE;
	pattern->address += SCAN_VIEW_BYTES;
	return 0;
}

/* The run's first struct page lies at `address`. Whose a mapped anonymous page is, its mark says.
 */
static __always_inline __u64 scan_count_alike(struct page_scan *scan, const __u64 *first,
					      __u64 address)
{
	const struct scan_request *request = &scan->request;
	const __u64 unmapped = -((first[SCAN_TYPE] & SCAN_NEGATIVE) / SCAN_NEGATIVE);
	const __u64 anon = -(first[SCAN_MAPPING] & SCAN_MAPPING_ANON);

	if (anon & unmapped)
		return 1;
	scan->pattern = (struct scan_pattern){
		.address = address + SCAN_DESCRIPTOR_BYTES,
		.end = request->address + request->pages * SCAN_DESCRIPTOR_BYTES,
		.passed = 1,
		.flag_mask = request->anon_flags | (request->other_flags & ~anon),
		.flags = first[SCAN_FLAGS],
		.owner_mask = ~anon,
		.mapping = first[SCAN_MAPPING],
		.charge = first[SCAN_CHARGE],
		.type_mask = SCAN_NEGATIVE | (SCAN_UNMAPPED & unmapped),
		.type = first[SCAN_TYPE],
	};
	scan_strides(scan, SCAN_PAGES_MAX / SCAN_STRIDE);
	return scan->pattern.passed;
}

/* An order that cannot be, which a race can show, must skip nothing. */
static __always_inline __u64 scan_block_pages(__u64 pfn, __u64 order, __u64 order_max)
{
	return order <= order_max && !(pfn & ((1ULL << order) - 1)) ? 1ULL << order : 1;
}

/* Adds one run. Returns 1 if there was no page left, or no room. */
static __always_inline long scan_step(struct page_scan *scan)
{
	const struct scan_request *request = &scan->request;
	const __u64 done = scan->done_pages, count = scan->count, pfn = request->pfn + done;
	const __u64 address = request->address + done * SCAN_DESCRIPTOR_BYTES;
	const volatile __u64 *words = scan_view(address);
	struct scan_run *run;
	__u64 pages = 1;

	if (done >= request->pages || count >= SCAN_RUNS)
		return 1;
	run = &scan->runs[count];
	run->first = done;
	run->alike = 1;
#pragma GCC unroll 8
	for (int i = 0; i < SCAN_WORDS; i++)
		run->words[i] = words[i];

	if (run->words[SCAN_FLAGS] & request->head_flag) {
		const __u8 *bytes = (const __u8 *)run->words;
		const __u64 readable = -(__u64)(done + 1 < request->pages);

		words = scan_view(address + (SCAN_DESCRIPTOR_BYTES & readable));
#pragma GCC unroll 8
		for (int i = 0; i < SCAN_WORDS; i++)
			run->words[SCAN_WORDS + i] = words[i] & readable;
		pages = scan_block_pages(pfn, bytes[request->order_byte % sizeof(run->words)],
					 SCAN_FOLIO_ORDER_MAX);
	} else if ((run->words[SCAN_TYPE] & request->buddy_mask) == request->buddy_type) {
		pages = scan_block_pages(pfn, run->words[SCAN_PRIVATE], request->buddy_order_max);
	} else if (run->words[SCAN_FLAGS] & request->run_flags) {
		pages = scan_count_alike(scan, run->words, address);
		run->alike = pages;
	}
	scan->done_pages = done + pages;
	scan->count = count + 1;
	return 0;
}
