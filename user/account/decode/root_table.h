/* SPDX-License-Identifier: MIT */
/* Tells whether a root page table is, at this moment, that of an address space. */
#pragma once

#include "account/decode/reader.h"

/* `struct_page` is a fresh copy for that PFN. Ask before and after copying the table. */
bool root_table_belongs(struct reader *reader, uint64_t pfn, const uint8_t *struct_page,
			uint64_t mm);
