// SPDX-License-Identifier: MIT
/* Conversions that refuse what json-c would round, clamp or guess. */
#include "store/json_value.h"

#include <ctype.h>
#include <string.h>

#include "base/calendar.h"
#include "store/field.h"

bool json_value_integer(struct json_object *value, int64_t *out)
{
	const double real = json_object_get_double(value);

	/* jq keeps numbers as doubles, and writes large ones as 1e+17. */
	if (!json_object_is_type(value, json_type_int) &&
	    !(json_object_is_type(value, json_type_double) && real == floor(real)))
		return false;
	if (real <= -0x1p63 || real > 0x1p63)
		return false;
	*out = real == 0x1p63 && !json_object_is_type(value, json_type_int) ?
		       INT64_MAX :
		       json_object_get_int64(value);
	return true;
}

static const char *string_of(struct json_object *value)
{
	return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

bool json_value_time(struct json_object *value, int64_t *epoch_ns)
{
	return calendar_parse_exact(string_of(value) ?: "", epoch_ns);
}

static bool get_unsigned(struct json_object *value, int base, uint64_t *out)
{
	const char *text = string_of(value);
	char *end;

	if (!text)
		return json_value_integer(value, (int64_t *)out) && (int64_t)*out >= 0;
	errno = 0;
	*out = strtoull(text, &end, base);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

bool json_value_field(struct json_object *value, const struct column *column, struct names *names,
		      void *row)
{
	switch (column->type) {
	case COLUMN_TEXT:
		FIELD(const char *, column, row) = names_add(names, string_of(value));
		return string_of(value) &&
		       strlen(string_of(value)) == (size_t)json_object_get_string_len(value);
	case COLUMN_FLAG:
		FIELD(bool, column, row) = json_object_get_boolean(value);
		return json_object_is_type(value, json_type_boolean);
	case COLUMN_REAL:
		FIELD(double, column, row) = json_object_get_double(value);
		return json_object_is_type(value, json_type_double) ||
		       json_object_is_type(value, json_type_int);
	case COLUMN_ADDRESS:
		return get_unsigned(value, 16, &FIELD(uint64_t, column, row));
	case COLUMN_SERIAL:
		return get_unsigned(value, 10, &FIELD(uint64_t, column, row));
	case COLUMN_PIDS: /* repeats the references */
		return true;
	default:
		return json_value_integer(value, &FIELD(int64_t, column, row));
	}
}

const char *json_value_expected(const struct column *column)
{
	switch (column->type) {
	case COLUMN_TEXT:
		return "text without a NUL";
	case COLUMN_FLAG:
		return "true or false";
	case COLUMN_REAL:
		return "a number";
	case COLUMN_ADDRESS:
		return "an address";
	default:
		return "a 64-bit integer";
	}
}
