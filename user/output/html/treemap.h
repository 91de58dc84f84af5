/* SPDX-License-Identifier: MIT */
/* All RAM as nested parts, which the script draws as a treemap. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"

/* Names what the view selects; the rest is in remainders. Returns 0 or -ENOMEM. */
int html_write_treemap(FILE *out, const struct view *view);
