/* SPDX-License-Identifier: MIT */
/* A file as one JSON value, however an editor or a shell has encoded it. */
#pragma once

#include <json.h>
#include <stddef.h>

/*
 * Parses `start`, the bytes that were already read, and the rest of `fd`: UTF-8 or UTF-16, with or
 * without a byte order mark. Errors are logged.
 */
int json_file_parse(const char *path, int fd, const void *start, size_t start_bytes,
		    struct json_object **out);
void json_file_free(struct json_object **document);
