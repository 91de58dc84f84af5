/* SPDX-License-Identifier: MIT */
/* A made-up snapshot of a 16 GiB machine with six processes, and everything else a report has. */
#pragma once

#include "analysis/view.h"

/* A formula, markup, quotes, a comma, a newline, a terminal escape and a byte outside UTF-8. */
#define ODD_NAME "=a\",<)\n\033[2J\xff"

struct sample {
	struct snapshot *snapshot;
	struct view *view;
};

/* cmocka's setup and teardown. The state is a struct sample. */
int sample_setup(void **state);
int sample_teardown(void **state);

/* Both change the snapshot. The first leaves it short of memory, and with notes of every kind. */
void sample_add_trouble(struct sample *sample);
void sample_add_trace(struct sample *sample);

/* Adds holdings, two files, and cgroups of which one is near its limit and one is removed. */
void sample_add_holdings(struct sample *sample);

/* Adds one holding, which `pid`, unless it is 0, has as descriptor `fd`. */
struct holding *sample_hold(struct sample *sample, struct holding holding, int64_t pid, int64_t fd);

/* Valid until the next call. */
const struct view *sample_view(struct sample *sample, struct query query);
