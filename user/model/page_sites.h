/* SPDX-License-Identifier: MIT */
/* Which code allocated a kernel page, as far as that was traced. */
#pragma once

#include <stdint.h>

#include "base/names.h"
#include "model/leak_scope.h"

struct page_sites {
	void *context;
	/* 0 if it is not known. */
	uint32_t (*site_of)(void *context, uint64_t pfn);
	/* Puts the site's functions, leaf first, into `frames` and `names`; returns how many. */
	size_t (*stack_of)(void *context, uint32_t site, struct names *names,
			   const char *frames[LEAK_FRAMES]);
};
