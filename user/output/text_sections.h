/* SPDX-License-Identifier: MIT */
/* The sections of the text report. Those that can fail return 0 or -ENOMEM. */
#pragma once

#include <stdio.h>

#include "model/view.h"
#include "output/style.h"

void text_write_verdict(FILE *out, const struct style *style, const struct snapshot *snapshot);
void text_write_sheet(FILE *out, const struct style *style, const struct sheet *sheet);

/* Each begins with a blank line, and writes nothing if it has nothing to say. */
int text_write_owners(FILE *out, const struct style *style, const struct view *view);
int text_write_trace(FILE *out, const struct style *style, const struct view *view);
int text_write_mappings(FILE *out, const struct style *style, const struct view *view);
