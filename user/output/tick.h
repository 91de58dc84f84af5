/* SPDX-License-Identifier: MIT */
/* One tick of `watch`. The one failure is -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "model/selection.h"
#include "model/tick.h"
#include "output/format/style.h"

struct tick_view {
	const struct tick *tick;
	struct selection cgroups;
	struct selection processes; /* without a type unless they are to be shown */
	struct selection events;
	const char *sort;
};

int tick_write_text(FILE *out, const struct style *style, const struct tick_view *view);

/* One line. */
int tick_write_json(FILE *out, const struct tick_view *view);

/* The rows, each after the tick's own columns. The first tick also writes the headings. */
void tick_write_csv(FILE *out, const struct tick *tick, const struct selection *rows);
