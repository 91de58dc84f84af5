/* SPDX-License-Identifier: MIT */
/* Which code allocated a kernel page, as far as that was traced. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct page_sites {
	void *context;
	/* 0 if it is not known. */
	uint32_t (*site_of)(void *context, uint64_t pfn);
	/* The site's return addresses, leaf first. `depth` is 0 while they are being written. */
	const uint64_t *(*stack_of)(void *context, uint32_t site, size_t *depth);
};
