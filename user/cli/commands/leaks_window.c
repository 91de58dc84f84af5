// SPDX-License-Identifier: MIT
/* Waiting for the next look, a signal or the command's end. */
#include "cli/commands/leaks_window.h"

#include <poll.h>

#include "base/array.h"
#include "base/clock.h"

#define ERASE_LINE "\r\033[K"

void leaks_window_open(struct leaks_window *window)
{
	window->start_ns = clock_now_ns(CLOCK_MONOTONIC);
}

static int64_t elapsed_ns(const struct leaks_window *window)
{
	return clock_now_ns(CLOCK_MONOTONIC) - window->start_ns;
}

double leaks_window_seconds(const struct leaks_window *window)
{
	return (double)elapsed_ns(window) / NS_PER_S;
}

static void show_progress(const struct leaks_window *window)
{
	(void)fprintf(stderr, ERASE_LINE "%.0f", leaks_window_seconds(window));
	if (window->duration_ns)
		(void)fprintf(stderr, " of %g", (double)window->duration_ns / NS_PER_S);
	(void)fputs(" s traced ", stderr);
}

/* Returns whether something ended the window first. */
static bool sleep_until(const struct leaks_window *window, int64_t due_ns)
{
	struct pollfd ends[] = { { window->end_fds[0], POLLIN, 0 },
				 { window->end_fds[1], POLLIN, 0 } };

	for (;;) {
		const int64_t left_ns = MAX(due_ns - elapsed_ns(window), 0);
		const struct timespec timeout = clock_timespec(MIN(left_ns, NS_PER_S));

		if (ppoll(ends, ARRAY_SIZE(ends), &timeout, NULL) > 0)
			return true;
		if (elapsed_ns(window) >= due_ns)
			return false;
		if (window->shows_progress)
			show_progress(window);
	}
}

bool leaks_window_wait(const struct leaks_window *window)
{
	const int64_t end_ns = window->duration_ns ? window->duration_ns : INT64_MAX;
	const int64_t interval_ns = window->interval_ns;
	int64_t due_ns = end_ns;
	bool cut_short;

	/* A look that took too long skips those that it ran into. */
	if (interval_ns)
		due_ns = MIN((elapsed_ns(window) / interval_ns + 1) * interval_ns, end_ns);
	if (window->shows_progress)
		show_progress(window);
	cut_short = sleep_until(window, due_ns);
	if (window->shows_progress)
		(void)fputs(ERASE_LINE, stderr);
	return cut_short || due_ns == end_ns;
}
