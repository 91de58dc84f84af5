/* SPDX-License-Identifier: MIT */
/*
 * A child process for work on other people's files. It can hang on a dead mount, or crash on a
 * crafted file, and memacct still ends on time. Nothing here logs.
 */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* It does not run when zeroed. */
struct helper {
	pid_t pid;
	int socket;
};

/*
 * The child runs `serve` with its end of a socket. Of our other file descriptors it has only
 * `kept`. Returns 0 or a negative errno.
 */
int helper_start(struct helper *helper, void (*serve)(int socket, void *context), void *context,
		 const int *kept, size_t kept_count);

/*
 * Sends a request, and returns the size of the answer. -ETIMEDOUT says that the helper stood still
 * or took too long, and -EPIPE that it died. It is stopped after either.
 */
ssize_t helper_ask(struct helper *helper, const void *request, size_t request_bytes, void *answer,
		   size_t answer_bytes);

/* Kills it, and waits only for a moment. */
void helper_stop(struct helper *helper);
