/* SPDX-License-Identifier: MIT */
/* Lets SIGINT and SIGTERM end a wait instead of the program. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Not held when zeroed. */
struct interrupt {
	bool held;
	sigset_t previous_mask;
};

/* From here on the two signals are kept for interrupt_wait(). */
void interrupt_hold(struct interrupt *interrupt);

/* Sleeps, and returns whether a signal cut the sleep short. */
bool interrupt_wait(int64_t ns);

/* A file descriptor that polls readable once a held signal has come, or a negative errno. */
int interrupt_open_fd(void);

/* Forgets signals that came in the meantime: sudo and timeout deliver one Ctrl-C twice. */
void interrupt_release(struct interrupt *interrupt);
