/* SPDX-License-Identifier: MIT */
/* Tells from their struct pages what the pages were that a dump leaves out. Errors are logged. */
#pragma once

#include "account/decode/page.h"
#include "kernel/dump/dump.h"
#include "model/snapshot.h"

struct dump_gaps {
	struct dump *dump;
	struct geometry geometry; /* borrows the dump's RAM */
	/* Its own, as it is asked in the middle of other readers' work. */
	struct reader reader;
	struct page_layout layout;
	bool has_layout;
	bool is_asking; /* the reader is at work, and must not be entered again */
};

/* From now on, the kernel's pages of zeros read as such even where the dump leaves them out. */
int dump_gaps_init(struct dump_gaps *gaps, struct dump *dump);
void dump_gaps_destroy(struct dump_gaps *gaps);

/* Blind spots for the pages and symbols that were needed and are not there. */
int dump_gaps_note(struct dump_gaps *gaps, const struct geometry *geometry,
		   struct snapshot *snapshot);
