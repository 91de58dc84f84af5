/* SPDX-License-Identifier: MIT */
/* Takes over the terminal, and gives it back as it was: on exit, on Ctrl-Z and on a crash. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

#define TERMINAL_MAX_FDS 4

struct terminal;

enum terminal_event {
	TERMINAL_KEYS = 1 << 0, /* there is input for ncurses to read */
	TERMINAL_END = 1 << 1,	/* a signal asked for the end, or the terminal is gone */
};

/* Whether standard input and output are a terminal that can show a full screen. */
bool terminal_is_usable(void);

/*
 * Starts ncurses. Call it before starting threads, which must inherit its signal mask. Messages
 * for the terminal are held back until it is closed. Errors are logged.
 */
int terminal_open(struct terminal **out);
void terminal_close(struct terminal **terminal);

/*
 * Waits for input, a signal, a message or one of `fds`, and sees to resizing and Ctrl-Z.
 * Returns a set of events, which may be empty, or a negative errno.
 */
int terminal_wait(struct terminal *terminal, struct pollfd *fds, size_t count);

/* The message that came last, once; else NULL. Valid until the next wait. */
const char *terminal_take_message(struct terminal *terminal);
