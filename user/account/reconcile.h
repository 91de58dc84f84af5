/* SPDX-License-Identifier: MIT */
/* Holds the tracers' page records against what the sweep finds, and repairs the stale ones. */
#pragma once

#include "model/line.h"
#include "machine/tracing.h"

struct reconciler;

/*
 * One for each sweep. Create it before reading anything that the sweep classifies pages by, free
 * lists included: only records older than this call are repaired.
 */
int reconciler_new(const struct page_owners *owners, struct reconciler **out);
void reconciler_free(struct reconciler **reconciler);

/* For every run of pages that the sweep has put in one line. */
void reconcile_block(struct reconciler *reconciler, uint64_t pfn, uint64_t pages, enum line line);

/* Who allocated the page, if that was traced. */
bool reconcile_owner(struct reconciler *reconciler, uint64_t pfn, struct page_owner *out);

/* After the last block, before tracer_report(). */
void reconcile_finish(struct reconciler *reconciler);
