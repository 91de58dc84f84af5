/* SPDX-License-Identifier: MIT */
/* The list of `memacct files`. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "output/format/style.h"

/* Writes at most `limit` rows. */
int files_write_text(FILE *out, const struct style *style, const struct view *view, size_t limit);
int files_write_json(FILE *out, const struct view *view);
