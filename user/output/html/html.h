/* SPDX-License-Identifier: MIT */
/* Self-contained pages. Each returns 0 or -ENOMEM; write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "analysis/diff.h"
#include "analysis/history.h"
#include "analysis/view.h"

int html_write_report(FILE *out, const struct view *view);
int html_write_diff(FILE *out, const struct diff *diff);
int html_write_history(FILE *out, const struct history *history);
