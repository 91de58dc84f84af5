// SPDX-License-Identifier: MIT
/* Growable arrays. */
#include "base/array.h"

#include <string.h>

void *array_push(struct array *array, size_t item_bytes)
{
	if (array->count == array->capacity) {
		size_t capacity = array->capacity ? array->capacity * 2 : 4;
		void *items = reallocarray(array->items, capacity, item_bytes);

		if (!items)
			return NULL;
		array->items = items;
		array->capacity = capacity;
	}
	return memset((char *)array->items + array->count++ * item_bytes, 0, item_bytes);
}

void array_free(struct array *array)
{
	free(array->items);
	*array = (struct array){ 0 };
}

void array_sort(struct array *array, size_t item_bytes, int (*compare)(const void *, const void *))
{
	if (array->count > 1)
		qsort(array->items, array->count, item_bytes, compare);
}
