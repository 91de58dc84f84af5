/* SPDX-License-Identifier: MIT */
/* The allocators in each format. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "output/format/style.h"

/* Rows stay together by kind, and the query's `sort` and `top` apply within each. */
int allocators_write_text(FILE *out, const struct style *style, const struct view *view);
int allocators_write_json(FILE *out, const struct view *view);
int allocators_write_csv(FILE *out, const struct view *view);
