// SPDX-License-Identifier: MIT
/* Fields that kernels name differently. */
#include "machine/kmem.h"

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

uint64_t kmem_follow(const struct kmem *kmem, uint64_t object, const char *path)
{
	struct kmem_field field;
	uint64_t pointer = 0;

	if (object && kmem_find_field(kmem, path, &field))
		kmem_copy(kmem, object + field.offset, &pointer, sizeof(pointer));
	return pointer;
}
