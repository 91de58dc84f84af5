/* SPDX-License-Identifier: MIT */
/* The text of a JSON file, however an editor or a shell has encoded it. */
#pragma once

#include <stddef.h>

#define JSON_SPACES " \t\r\n"

/* UTF-8, and always followed by a zero. */
struct json_text {
	char *bytes;
	size_t count;
};

/*
 * Takes `start`, the bytes that were already read, and the rest of `fd`: UTF-8 or UTF-16, with or
 * without a byte order mark, compressed or not. Refuses what does not begin with an object. Errors
 * are logged.
 */
int json_text_read(const char *path, int fd, const void *start, size_t start_bytes,
		   struct json_text *out);
void json_text_free(struct json_text *text);

int json_refuse_truncated(const char *path);
