/* SPDX-License-Identifier: MIT */
/* A working set as text and JSON. Each returns 0 or -ENOMEM. */
#pragma once

#include <stdio.h>

#include "model/selection.h"
#include "model/snapshot.h"
#include "model/working_set.h"
#include "output/format/style.h"

struct working_set_view {
	const struct snapshot *snapshot; /* that was taken at the end */
	const struct working_set *set;
	struct selection processes;
};

int working_set_write_text(FILE *out, const struct style *style,
			   const struct working_set_view *view);
int working_set_write_json(FILE *out, const struct working_set_view *view);
