/* SPDX-License-Identifier: MIT */
/* Fills a history from a recording or a folder of reports. */
#pragma once

#include "analysis/history.h"
#include "cli/options.h"

/* Keeps to --since and --until. Errors but -ENOMEM are logged. */
int history_read(struct history *history, const char *source, const struct options *options);
