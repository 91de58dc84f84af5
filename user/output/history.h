/* SPDX-License-Identifier: MIT */
/* A history in each format. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "analysis/history.h"
#include "output/format/style.h"

/* About one screen, unless `all` asks for every snapshot and all that grew. */
int history_write_text(FILE *out, const struct style *style, const struct history *history,
		       bool all);
int history_write_json(FILE *out, const struct history *history);

/* Parts of the text. Each begins with a blank line, and writes nothing if it has nothing to say. */
void history_write_kills(FILE *out, const struct style *style, const struct history *history,
			 bool all);
int history_write_sizing(FILE *out, const struct style *style, const struct sizing *sizing);
