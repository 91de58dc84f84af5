// SPDX-License-Identifier: MIT
/* The string pool. */
#include "base/names.h"

#include <stdio.h>

#include "base/hash.h"
#include "base/text.h"

struct pooled_name {
	UT_hash_handle hh;
	char text[];
};

const char *names_add(struct names *names, const char *raw)
{
	char valid[NAME_MAX_BYTES];
	struct pooled_name *name;
	size_t length;

	if (!raw)
		return NULL;
	length = strlen(text_valid(raw, valid, sizeof(valid)));
	HASH_FIND(hh, names->table, valid, length, name);
	if (name)
		return name->text;

	name = malloc(sizeof(*name) + length + 1);
	if (name) {
		memcpy(name->text, valid, length + 1);
		HASH_ADD_KEYPTR(hh, names->table, name->text, length, name);
		if (HASH_ADDED(name)) {
			names->bytes += sizeof(*name) + length + 1;
			return name->text;
		}
	}
	free(name);
	names->exhausted = true;
	return "";
}

const char *names_vformat(struct names *names, const char *format, va_list args)
{
	char raw[NAME_MAX_BYTES];

	(void)vsnprintf(raw, sizeof(raw), format, args);
	return names_add(names, raw);
}

const char *names_format(struct names *names, const char *format, ...)
{
	const char *name;
	va_list args;

	va_start(args, format);
	name = names_vformat(names, format, args);
	va_end(args);
	return name;
}

void names_free(struct names *names)
{
	HASH_FREE_ALL(names->table);
	*names = (struct names){ 0 };
}
