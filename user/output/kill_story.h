/* SPDX-License-Identifier: MIT */
/* An OOM kill of a recording, on one screen. */
#pragma once

#include <stdio.h>

#include "model/snapshot.h"
#include "output/format/style.h"

struct kill_story {
	const struct memory_event *kill;
	struct snapshot *after; /* has the kill among its events */
	int64_t after_number;
	struct snapshot *before; /* the last of that boot before the kill; NULL if there is none */
	int64_t before_number;
	struct snapshot *earlier; /* likewise, some way before that */
};

/* Returns 0 or -ENOMEM. */
int kill_story_write(FILE *out, const struct style *style, const struct kill_story *story);
