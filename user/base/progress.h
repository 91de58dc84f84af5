/* SPDX-License-Identifier: MIT */
/* One line on a terminal's standard error that tells how a long task is doing. */
#pragma once

#include "base/log.h"

/* Whether progress_show() should be called now. Never in the first moments, or without a terminal.
 */
bool progress_is_due(void);
PRINTF_LIKE(1) void progress_show(const char *format, ...);
/* Takes the line away again, if there is one. */
void progress_clear(void);
