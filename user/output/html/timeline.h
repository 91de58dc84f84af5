/* SPDX-License-Identifier: MIT */
/* Memory in use over time, stacked by total. */
#pragma once

#include <stdio.h>

#include "analysis/history.h"

void html_write_timeline(FILE *out, const struct history *history);
