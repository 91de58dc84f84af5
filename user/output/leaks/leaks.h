/* SPDX-License-Identifier: MIT */
/* Allocation sites in every format. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "model/selection.h"
#include "model/site.h"
#include "output/format/style.h"

/* What became of the command that was traced. Both numbers are UNKNOWN while it runs. */
struct command_outcome {
	const char *name; /* valid UTF-8 */
	int64_t pid;
	int64_t exit_status;
	int64_t signal;
};

struct leaks_view {
	const struct site_list *list;
	const struct selection *sites;
	const struct command_outcome *command; /* or NULL */
	const struct style *style;
	bool verbose;
};

int leaks_write_text(FILE *out, const struct leaks_view *view);
int leaks_write_json(FILE *out, const struct leaks_view *view);
int leaks_write_folded(FILE *out, const struct leaks_view *view);
int leaks_write_pprof(FILE *out, const struct leaks_view *view);
int leaks_write_svg(FILE *out, const struct leaks_view *view);
