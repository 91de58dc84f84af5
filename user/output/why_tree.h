/* SPDX-License-Identifier: MIT */
/* The tree of `memacct why` in each format. Write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "analysis/why.h"
#include "output/format/style.h"

/* What a node's row says, not yet made safe to print: "fd 5 -> /dev/shm/x (deleted)". */
const char *why_label(struct names *names, const struct style *style, const struct why_node *node);

/* Both return 0 or -ENOMEM. */
int why_write_text(FILE *out, const struct style *style, const struct snapshot *snapshot,
		   const struct why *why);
int why_write_json(FILE *out, const struct snapshot *snapshot, const struct why *why);
