/* SPDX-License-Identifier: MIT */
/* The census: marks from the roots, sweeps every page, and lets holders name the rest. */
#pragma once

#include "account/marks.h"
#include "machine/machine.h"
#include "machine/page_sites.h"
#include "model/snapshot.h"
#include "machine/tracing.h"
#include "model/working_set.h"

/* What outlives a census, for the next to use. Empty when zeroed. */
struct census_buffers {
	struct marks marks;
	int64_t budget_bytes; /* under which every full census so far would have fitted */
};

/* Makes the per-page state resident, and the least of the heap. Returns 0 or a negative errno. */
int census_buffers_reserve(struct census_buffers *buffers, const struct geometry *geometry);
void census_buffers_free(struct census_buffers *buffers);

struct census_options {
	bool verbose;
	bool every_file; /* gets a holding of its own */
	bool allocators;
	bool deep;	/* search kernel memory for the owners of what nothing else names */
	int64_t pid;	/* if not 0, it is always listed, and only its mappings are */
	size_t threads; /* at most; a small budget, or a source that has no twins, allows fewer */
	size_t files;	/* how many of the largest cached files to list */
	/* What the marks and the tables may take. With too little, less is known or listed. */
	int64_t budget_bytes;
	const char *shortage;	     /* what bounds it, as the start of a sentence; may be NULL */
	struct touch_survey *survey; /* NULL unless a working set is wanted */
	const struct page_sites *sites;	  /* NULL unless their stacks are traced */
	const struct page_owners *owners; /* NULL unless pages are traced */
	struct census_buffers *buffers;	  /* NULL: it has its own */
};

/* The budget that a full census of an ordinary load needs. */
int64_t census_memory_need(const struct geometry *geometry);

/* Fills an empty snapshot, but for the host's identity and the trace. Errors are logged. */
int census_take(const struct machine *machine, const struct census_options *options,
		struct snapshot *snapshot);

/* Tries the layout on pages of known kind. Returns NULL, or what was wrong. */
const char *census_prove(const struct kmem *kmem, const struct geometry *geometry,
			 const struct calibration *calibration);
