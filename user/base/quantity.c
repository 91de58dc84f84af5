// SPDX-License-Identifier: MIT
/* Parsers for a number with a unit. */
#include "base/quantity.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/clock.h"

#define DIGITS "0123456789"

/* The end of digits with an optional fraction; strtod() would take "nan", "0x1" and "1e9" too. */
static const char *skip_number(const char *text)
{
	const char *end = text + strspn(text, DIGITS);

	if (*end == '.' && strspn(end + 1, DIGITS))
		end += 1 + strspn(end + 1, DIGITS);
	return end;
}

static int scale_number(const char *text, int64_t factor, int64_t *out)
{
	long double value;

	if (skip_number(text) == text || !factor)
		return -EINVAL;
	value = roundl(strtold(text, NULL) * (long double)factor);
	if (value >= 0x1p63L)
		return -ERANGE;
	*out = (int64_t)value;
	return 0;
}

int quantity_parse_count(const char *text, int64_t *count)
{
	return scale_number(text, text[strspn(text, DIGITS)] ? 0 : 1, count);
}

/* Returns 0 for an unknown unit. */
static int64_t time_unit_ns(const char *unit)
{
	static const struct {
		const char *name;
		int64_t ns;
	} units[] = {
		{ "", NS_PER_S },	{ "ms", NS_PER_MS },	  { "s", NS_PER_S },
		{ "m", 60 * NS_PER_S }, { "h", 3600 * NS_PER_S }, { "d", 86400 * NS_PER_S },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strcmp(unit, units[i].name) == 0)
			return units[i].ns;
	return 0;
}

int quantity_parse_time(const char *text, int64_t *ns)
{
	return scale_number(text, time_unit_ns(skip_number(text)), ns);
}

/* Returns 0 for an unknown unit. */
static int64_t size_unit_bytes(const char *unit)
{
	static const char prefixes[] = "KMGT";
	int64_t bytes = 1;

	for (int i = 0; prefixes[i]; i++) {
		if (strncasecmp(unit, &prefixes[i], 1) == 0) {
			bytes <<= 10 * (i + 1);
			unit += strncasecmp(unit + 1, "i", 1) == 0 ? 2 : 1;
			break;
		}
	}
	return !*unit || strcasecmp(unit, "B") == 0 ? bytes : 0;
}

int quantity_parse_size(const char *text, int64_t *bytes)
{
	const char *unit = skip_number(text);

	return scale_number(text, size_unit_bytes(unit + (unit[0] == ' ' && unit[1])), bytes);
}
