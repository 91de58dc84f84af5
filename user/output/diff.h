/* SPDX-License-Identifier: MIT */
/* A diff in each format. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "analysis/diff.h"
#include "output/format/style.h"

/* About one screen, unless the query has a `top` or `all` asks for every row that changed. */
int diff_write_text(FILE *out, const struct style *style, const struct diff *diff, bool all);
int diff_write_json(FILE *out, const struct diff *diff);
