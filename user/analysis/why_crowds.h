/* SPDX-License-Identifier: MIT */
/* Makes one node of the processes of a crowd, and one of what each of them has alike. */
#pragma once

#include "analysis/why.h"

/* The tree must be settled, and is so afterwards. Returns 0 or -ENOMEM. */
int why_join_crowds(struct why *why, int64_t page_size);
