/* SPDX-License-Identifier: MIT */
/* Sites as paths from the root of a flame graph: the kind, the frames outermost first, the cache.
 */
#pragma once

#include "output/leaks/leaks.h"

#define FOLDED_LOST "[lost]"
#define FOLDED_CUT "[cut short]"

struct folded_stack {
	char *path; /* names joined by semicolons, which they lack; fit for a terminal and XML */
	int64_t bytes;
	bool estimated;
};

/* Empty when zeroed. */
struct folded {
	ARRAY(struct folded_stack) stacks;
};

/* In the order of the view, with what was lost as the last stack. Returns 0 or -ENOMEM. */
int folded_fill(struct folded *folded, const struct leaks_view *view);
void folded_free(struct folded *folded);
