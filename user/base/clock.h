/* SPDX-License-Identifier: MIT */
/* Time in nanoseconds. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_S INT64_C(1000000000)
#define NS_PER_DAY (86400 * NS_PER_S)

static inline int64_t clock_now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline struct timespec clock_timespec(int64_t ns)
{
	return (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
}

static inline void clock_pause(int64_t ns)
{
	const struct timespec time = clock_timespec(ns);

	nanosleep(&time, NULL);
}

struct clock_text {
	char text[48];
};

/* RFC 3339 in UTC, to the millisecond. Use as clock_text(ns).text within one expression. */
static inline struct clock_text clock_text(int64_t epoch_ns)
{
	const time_t seconds = epoch_ns / NS_PER_S;
	struct clock_text out;
	struct tm utc;
	size_t length = strftime(out.text, sizeof(out.text), "%FT%T", gmtime_r(&seconds, &utc));

	(void)snprintf(out.text + length, sizeof(out.text) - length, ".%03dZ",
		       (int)(epoch_ns % NS_PER_S / NS_PER_MS));
	return out;
}
