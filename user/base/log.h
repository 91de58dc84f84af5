/* SPDX-License-Identifier: MIT */
/* Messages for the user, on standard error. Log once, where the cause is known. */
#pragma once

#include <errno.h>
#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* Returned for a missing capability or kernel feature, which becomes exit status 3. */
#define ERR_UNSUPPORTED (-EOPNOTSUPP)
/* Returned for wrong usage, which becomes exit status 2. No system call gives it. */
#define ERR_USAGE (-4096)
/* Likewise for --fail-on, which becomes exit status 4. */
#define ERR_CONDITION_MET (-4098)

void log_set_debug(bool enabled);
bool log_debug_enabled(void);

/* Ends each message that has no errno with these words, until it is called with NULL. */
void log_set_remedy(const char *words);

/* One line each. Control characters are escaped, so names may be passed as they are. */
PRINTF_LIKE(1) void log_message(const char *format, ...);
PRINTF_LIKE(1) void log_debug(const char *format, ...);
PRINTF_LIKE(2) void log_cause(int err, const char *format, ...);

/* Both log and yield `err`, a negative errno; log_errno() appends its description. */
#define log_error(err, ...) (log_message(__VA_ARGS__), (err))
#define log_errno(err, ...)                                                                        \
	({                                                                                         \
		int logged_err = (err);                                                            \
		log_cause(logged_err, __VA_ARGS__);                                                \
		logged_err < 0 ? logged_err : -EIO;                                                \
	})
