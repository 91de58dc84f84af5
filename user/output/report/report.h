/* SPDX-License-Identifier: MIT */
/* The report in each format. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "output/format/json_writer.h"
#include "output/format/style.h"

int report_write_text(FILE *out, const struct style *style, const struct view *view);
int report_write_json(FILE *out, const struct view *view);

/* For other documents made from a snapshot: their start, which names the machine, and its limits.
 */
void report_json_begin(struct json_writer *writer, const struct snapshot *snapshot);
void report_json_blind_spots(struct json_writer *writer, const struct snapshot *snapshot);
