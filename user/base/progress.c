// SPDX-License-Identifier: MIT
/* Rewrites the line in place, a few times a second. */
#include "base/progress.h"

#include <stdarg.h>
#include <unistd.h>

#include "base/clock.h"

#define PAUSE_NS (200 * NS_PER_MS)
#define LINE_BYTES 70 /* with the prefix, it must not wrap */

static int64_t due_ns;
static bool shown;

bool progress_is_due(void)
{
	const int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC_COARSE);
	const bool first = !due_ns;

	if (now_ns < due_ns)
		return false;
	due_ns = now_ns + PAUSE_NS;
	/* The foreground's group is also -1 where there is no terminal. */
	return !first && tcgetpgrp(STDERR_FILENO) == getpgrp();
}

void progress_show(const char *format, ...)
{
	char line[LINE_BYTES];
	va_list args;

	va_start(args, format);
	(void)vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	(void)fprintf(stderr, "\rmemacct: %-*s", LINE_BYTES - 1, line);
	shown = true;
}

void progress_clear(void)
{
	if (shown)
		(void)fprintf(stderr, "\r%*s\r", (int)sizeof("memacct:") + LINE_BYTES - 1, "");
	shown = false;
}
