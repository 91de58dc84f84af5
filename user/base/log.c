// SPDX-License-Identifier: MIT
/* Messages on standard error. */
#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "base/progress.h"
#include "base/text.h"

#define MESSAGE_MAX_BYTES 2048

static bool debug;
static const char *remedy;

void log_set_debug(bool enabled)
{
	debug = enabled;
}

void log_set_remedy(const char *words)
{
	remedy = words;
}

bool log_debug_enabled(void)
{
	return debug;
}

__attribute__((format(printf, 3, 0))) static void emit(int err, const char *ending,
						       const char *format, va_list args)
{
	char message[MESSAGE_MAX_BYTES];
	char safe[TEXT_ESCAPED_BYTES(MESSAGE_MAX_BYTES)];
	char cause[128];
	struct rlimit limit;

	(void)vsnprintf(message, sizeof(message), format, args);
	(void)snprintf(cause, sizeof(cause), "%s", ending ?: "");
	if (err == -EMFILE && !getrlimit(RLIMIT_NOFILE, &limit))
		(void)snprintf(cause, sizeof(cause),
			       ": the limit of %llu open files is too low; raise it with ulimit -n",
			       (unsigned long long)limit.rlim_cur);
	else if (err)
		(void)snprintf(cause, sizeof(cause), ": %s", strerror(-err));
	progress_clear();
	(void)fprintf(stderr, "memacct: %s%s\n", text_printable(message, safe, sizeof(safe)),
		      cause);
}

void log_message(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit(0, remedy, format, args);
	va_end(args);
}

void log_debug(const char *format, ...)
{
	va_list args;

	if (!debug)
		return;
	va_start(args, format);
	emit(0, NULL, format, args);
	va_end(args);
}

void log_cause(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	emit(err, NULL, format, args);
	va_end(args);
}
