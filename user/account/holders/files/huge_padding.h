/* SPDX-License-Identifier: MIT */
/* On a tmpfs with huge pages, a small file takes a whole one. The rest of it is padding. */
#pragma once

#include "account/holders/files/file_identity.h"

struct padding {
	uint64_t super;
	entry_id id;
	int64_t file_bytes; /* the lengths of its files */
	const char *option;
};

/* Empty when zeroed. */
struct paddings {
	ARRAY(struct padding) list; /* one for each file system */
};

/* Of a file's unmapped bytes, takes those beyond its end, and returns how many that was. */
int64_t paddings_take(struct paddings *paddings, struct holder_context *ctx,
		      const struct file_part *part, int64_t unmapped, int64_t mapped);

/* Names the holdings. Returns 0 or -ENOMEM. */
int paddings_hold(const struct paddings *paddings, struct file_namer *namer);

void paddings_free(struct paddings *paddings);
