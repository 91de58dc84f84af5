/* SPDX-License-Identifier: MIT */
/* The time in which `leaks` traces: when to look, when to end, and progress on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Set the first four fields, then call leaks_window_open(). */
struct leaks_window {
	int64_t duration_ns; /* 0: no end of its own */
	int64_t interval_ns; /* 0: one look, at the end */
	int end_fds[2];	     /* either ends the window by polling readable; -1 if unused */
	bool shows_progress;

	int64_t start_ns;
};

void leaks_window_open(struct leaks_window *window);
double leaks_window_seconds(const struct leaks_window *window);

/* Sleeps until the next look is due, and returns whether that is the last. */
bool leaks_window_wait(const struct leaks_window *window);
