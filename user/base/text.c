// SPDX-License-Identifier: MIT
/* Escaping of names, and sizes for people. */
#include "base/text.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

#define ESCAPE_BYTES 4

/* Returns the length of the well-formed UTF-8 sequence at `at`, or 0. */
static size_t decode(const unsigned char *at, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;

	*code = at[0];
	if (at[0] < 0x80)
		return 1;
	if (at[0] < 0xc0 || at[0] >= 0xf8)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3f);
	}
	if (*code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool steers_terminal(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* XML has no way to write these two. */
static bool breaks_xml(uint32_t code)
{
	return code == 0xfffe || code == 0xffff;
}

static char *escape(const char *raw, bool controls, char *out, size_t out_bytes)
{
	const unsigned char *at = (const unsigned char *)raw;
	size_t used = 0;

	while (*at) {
		uint32_t code;
		size_t length = decode(at, &code);
		bool plain = length && !(controls && (steers_terminal(code) || breaks_xml(code)));
		size_t need = plain ? length : ESCAPE_BYTES;

		if (used + need >= out_bytes)
			break;
		if (plain)
			memcpy(out + used, at, length);
		else
			(void)snprintf(out + used, ESCAPE_BYTES + 1, "\\x%02x", *at);
		used += need;
		at += plain ? length : 1;
	}
	out[used] = '\0';
	return out;
}

char *text_valid(const char *raw, char *out, size_t out_bytes)
{
	return escape(raw, false, out, out_bytes);
}

char *text_printable(const char *raw, char *out, size_t out_bytes)
{
	return escape(raw, true, out, out_bytes);
}

struct size_text text_size(int64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double value = bytes < 0 ? -(double)bytes : (double)bytes;
	struct size_text out;
	size_t unit = 0;

	for (; value >= 1023.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	(void)snprintf(out.text, sizeof(out.text), "%s%.*f %s", bytes < 0 ? "-" : "",
		       unit && value < 99.95 ? 1 : 0, value, units[unit]);
	return out;
}
