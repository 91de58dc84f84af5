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

/* Returns 0 for an unknown unit. "M" is none, as systemd takes it for a month. */
static int64_t time_unit_ns(const char *unit, size_t length)
{
	static const struct {
		const char *names;
		int64_t ns;
	} units[] = {
		{ " ms msec ", NS_PER_MS },
		{ " s sec secs second seconds ", NS_PER_S },
		{ " m min mins minute minutes ", 60 * NS_PER_S },
		{ " h hr hrs hour hours ", 3600 * NS_PER_S },
		{ " d day days ", 86400 * NS_PER_S },
		{ " w week weeks ", 604800 * NS_PER_S },
	};
	char word[16];

	(void)snprintf(word, sizeof(word), " %.*s ", (int)length, unit);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strstr(units[i].names, word))
			return units[i].ns;
	return 0;
}

int quantity_parse_time(const char *text, int64_t *ns)
{
	int64_t sum = 0;

	if (!*skip_number(text))
		return scale_number(text, NS_PER_S, ns);
	while (*text) {
		const char *unit = skip_number(text) + (*skip_number(text) == ' ');
		const size_t length = strspn(unit, "abcdefghijklmnopqrstuvwxyz");
		int64_t part;
		int err = scale_number(text, time_unit_ns(unit, length), &part);

		if (err)
			return err;
		if (__builtin_add_overflow(sum, part, &sum))
			return -ERANGE;
		text = unit + length + (unit[length] == ' ' && unit[length + 1]);
	}
	*ns = sum;
	return 0;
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
