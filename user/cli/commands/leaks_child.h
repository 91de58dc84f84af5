/* SPDX-License-Identifier: MIT */
/* The command that `leaks` runs: a process that waits until the tracers are ready for it. */
#pragma once

#include "output/leaks/leaks.h"

struct child {
	struct command_outcome outcome;
	char name[256];
	int pidfd;   /* polls readable once it has ended */
	int channel; /* releases it, and brings back the error of exec */
};

#define CHILD_NONE                                                                                 \
	{                                                                                          \
		.pidfd = -1, .channel = -1                                                         \
	}

/* Forks. With `to_stderr`, what it prints stays out of our data. Both log their errors. */
int child_start(struct child *child, char *const *argv, bool to_stderr);
int child_release(struct child *child);

/* Fills in the outcome if it has ended. Its pid stays taken until child_end(). */
void child_check(struct child *child);

/* Sends SIGTERM if it still runs, and waits a moment for it. */
void child_end(struct child *child);
