// SPDX-License-Identifier: MIT
/* Fields that kernels name differently. */
#include "model/kmem.h"

#include <stdio.h>
#include <string.h>

#define FIELD_PATH_BYTES 128

bool kmem_find_field(const struct kmem *kmem, const char *paths, struct kmem_field *out)
{
	while (*paths) {
		size_t length = strcspn(paths, "|");
		char path[FIELD_PATH_BYTES];

		(void)snprintf(path, sizeof(path), "%.*s", (int)length, paths);
		if (kmem->field(kmem->context, path, out))
			return true;
		paths += length + (paths[length] == '|');
	}
	return false;
}
