/* SPDX-License-Identifier: MIT */
/*
 * The steps of a scan. They are plain C, so that the unit tests run them too. The includer gives
 * scan_view(), which makes SCAN_VIEW_BYTES at an address readable, and scan_repeat(), a loop.
 */
#pragma once

#include "bpf/scan_abi.h"

#define SCAN_DESCRIPTOR_BYTES (SCAN_WORDS * 8ULL)
#define SCAN_STRIDE (SCAN_VIEW_BYTES / SCAN_DESCRIPTOR_BYTES)
#define SCAN_FOLIO_ORDER_MAX 18
#define SCAN_BUDDY_ORDER_MAX 10
#define SCAN_MAPPING_ANON 1ULL
#define SCAN_UNMAPPED 0xffffffffULL
#define SCAN_NEGATIVE 0x80000000ULL

/* What the next descriptors must show to join a run. */
struct scan_pattern {
	__u64 address;
	__u64 left;
	__u64 flag_mask, flags, mapping, type_mask, type, charge;
};

static __always_inline bool scan_differs(const struct scan_pattern *pattern,
					 const volatile __u64 *words, bool anon)
{
	__u64 difference = (words[SCAN_FLAGS] ^ pattern->flags) & pattern->flag_mask;

	if (anon)
		return difference | (~words[SCAN_MAPPING] & SCAN_MAPPING_ANON) |
		       (words[SCAN_TYPE] & SCAN_NEGATIVE);
	return difference | (words[SCAN_MAPPING] ^ pattern->mapping) |
	       ((words[SCAN_TYPE] ^ pattern->type) & pattern->type_mask) |
	       (words[SCAN_CHARGE] ^ pattern->charge);
}

/* Passes up to SCAN_STRIDE descriptors that match. Returns 1 if the run has ended. */
static __always_inline long scan_stride(struct scan_pattern *pattern, bool anon)
{
	const volatile __u64 *words = scan_view(pattern->address);
	const __u64 left = pattern->left;
	__u64 passed;

#pragma GCC unroll 16
	for (passed = 0; passed < SCAN_STRIDE; passed++)
		if (passed == left || scan_differs(pattern, words + passed * SCAN_WORDS, anon))
			break;
	pattern->address += passed * SCAN_DESCRIPTOR_BYTES;
	pattern->left = left - passed;
	return passed < SCAN_STRIDE;
}

static long scan_anon_stride(__attribute__((unused)) __u32 index, void *pattern)
{
	return scan_stride(pattern, true);
}

static long scan_other_stride(__attribute__((unused)) __u32 index, void *pattern)
{
	return scan_stride(pattern, false);
}

/* The run's first descriptor lies at `address`, and `left` more may be read. */
static __always_inline __u64 scan_count_alike(const struct scan_request *request,
					      const __u64 *first, __u64 address, __u64 left)
{
	const bool mapped = !(first[SCAN_TYPE] & SCAN_NEGATIVE);
	const bool anon = first[SCAN_MAPPING] & SCAN_MAPPING_ANON;
	struct scan_pattern pattern = {
		.address = address + SCAN_DESCRIPTOR_BYTES,
		.left = left,
		.flag_mask = anon ? request->anon_flags : request->other_flags,
		.flags = first[SCAN_FLAGS],
		.mapping = first[SCAN_MAPPING],
		.type_mask = mapped ? SCAN_NEGATIVE : SCAN_UNMAPPED,
		.type = first[SCAN_TYPE],
		.charge = first[SCAN_CHARGE],
	};

	if (!anon)
		scan_repeat(SCAN_PAGES_MAX / SCAN_STRIDE, scan_other_stride, &pattern);
	else if (mapped)
		scan_repeat(SCAN_PAGES_MAX / SCAN_STRIDE, scan_anon_stride, &pattern);
	return 1 + left - pattern.left;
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
		pages = scan_block_pages(pfn, run->words[SCAN_PRIVATE], SCAN_BUDDY_ORDER_MAX);
	} else if (run->words[SCAN_FLAGS] & request->run_flags) {
		pages = scan_count_alike(request, run->words, address, request->pages - done - 1);
		run->alike = pages;
	}
	scan->done_pages = done + pages;
	scan->count = count + 1;
	return 0;
}
