/* SPDX-License-Identifier: MIT */
/* Which tracers run. */
#pragma once

enum trace_kind {
	TRACE_FAULTS = 1 << 0,
	TRACE_MMAP = 1 << 1,
	TRACE_PAGES = 1 << 2,
	TRACE_SLAB = 1 << 3,
	TRACE_ALL = TRACE_FAULTS | TRACE_MMAP | TRACE_PAGES | TRACE_SLAB,
};
