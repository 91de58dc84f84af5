/* SPDX-License-Identifier: MIT */
/* Points in time, as files have them and as users type them. Times are since the epoch. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CALENDAR_EXAMPLES "2026-01-31 12:00, 12:00 (both UTC) or an age such as 2h"

/* RFC 3339, with a space or a T. */
bool calendar_parse_exact(const char *text, int64_t *ns);

/*
 * The same, where the seconds, the time and the zone, which is then UTC, may be left out; a time
 * alone, which is the last such up to `latest_ns`; or an age, which needs a unit.
 */
bool calendar_parse(const char *text, int64_t latest_ns, int64_t *ns);
