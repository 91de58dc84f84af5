// SPDX-License-Identifier: MIT
/* The forms of a time that strptime() is asked to read. */
#include "base/calendar.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/quantity.h"

/* Reads the time of day at `at`, on the date that `time` has. */
static bool finish(const char *at, struct tm *time, bool exact, int64_t *ns)
{
	const char *rest = strptime(at, "%H:%M:%S", time);
	int64_t fraction_ns = 0, seconds;
	struct tm zone = { 0 };

	if (!rest && !exact)
		rest = *at ? strptime(at, "%H:%M", time) : at;
	if (rest && *rest == '.')
		for (int64_t unit = NS_PER_S / 10; isdigit((unsigned char)*++rest); unit /= 10)
			fraction_ns += (*rest - '0') * unit;
	if (rest && (exact || *rest))
		rest = strptime(exact || strcmp(rest, " UTC") != 0 ? rest : "Z", "%z", &zone);
	seconds = timegm(time) - zone.tm_gmtoff;
	if (!rest || *rest || seconds < 0 || seconds >= INT64_MAX / NS_PER_S)
		return false;
	*ns = seconds * NS_PER_S + fraction_ns;
	return true;
}

static bool parse_dated(const char *text, bool exact, int64_t *ns)
{
	struct tm time = { 0 };
	const char *at = strptime(text, "%Y-%m-%d", &time);

	return at && (!*at || *at == 'T' || *at == ' ') && finish(at + !!*at, &time, exact, ns);
}

bool calendar_parse_exact(const char *text, int64_t *ns)
{
	return parse_dated(text, true, ns);
}

bool calendar_parse(const char *text, int64_t latest_ns, int64_t *ns)
{
	struct tm second_day = { .tm_year = 70, .tm_mday = 2 }; /* leaves room for any zone */
	int64_t part_ns;

	if (!*text)
		return false;
	if (parse_dated(text, false, ns))
		return true;
	if (finish(text, &second_day, false, &part_ns)) {
		*ns = latest_ns - ((latest_ns - part_ns) % NS_PER_DAY + NS_PER_DAY) % NS_PER_DAY;
		return true;
	}
	if (!isalpha((unsigned char)text[strlen(text) - 1]) || quantity_parse_time(text, &part_ns))
		return false;
	*ns = clock_now_ns(CLOCK_REALTIME) - part_ns;
	return true;
}
