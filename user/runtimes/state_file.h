/* SPDX-License-Identifier: MIT */
/* The JSON files in which container runtimes keep their state. Nothing here logs. */
#pragma once

#include <json.h>
#include <sys/types.h>

#include "base/log.h"

#define STATE_FILE_MAX_BYTES (2 << 20)

/* NULL for a file that is missing, too large or no JSON, as it is while it is being written. */
PRINTF_LIKE(1) struct json_object *state_file_read(const char *path_format, ...);

/*
 * The same for a file that a user controls, at `root` and `path`. It must be theirs, and on a local
 * file system, so that they can neither hold us up nor make us read for them.
 */
struct json_object *state_file_read_as(uid_t owner, const char *root, const char *path);

/* The string under a key, or NULL if there is none or it is empty. `object` may be anything. */
const char *state_text(const struct json_object *object, const char *key);

static inline void state_free(struct json_object **state)
{
	json_object_put(*state);
	*state = NULL;
}
