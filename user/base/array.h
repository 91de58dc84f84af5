/* SPDX-License-Identifier: MIT */
/* Growable arrays that report a failed allocation instead of aborting. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/minmax.h"

#define ARRAY_SIZE(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

struct array {
	void *items;
	size_t count;
	size_t capacity;
};

/* Empty when zeroed. Pushing may move the items. `any` serves code that handles every type. */
#define ARRAY(type)                                                                                \
	union {                                                                                    \
		struct array any;                                                                  \
		struct {                                                                           \
			__typeof__(type) *items;                                                   \
			size_t count;                                                              \
		};                                                                                 \
	}

/* Appends a zeroed item and returns it, or NULL without memory. */
void *array_push(struct array *array, size_t item_bytes);
void array_free(struct array *array);
/* Gives back the room beyond the items. */
void array_shrink(struct array *array, size_t item_bytes);
void array_sort(struct array *array, size_t item_bytes, int (*compare)(const void *, const void *));
/* For items that start with a uint64_t. Takes linear time. */
void array_sort_by_first_word(struct array *array, size_t item_bytes);

#define ARRAY_ITEM_BYTES(array) sizeof(__typeof__(*(array)->items))
#define ARRAY_BYTES(array) ((array)->count * ARRAY_ITEM_BYTES(array))
#define ARRAY_PUSH(array)                                                                          \
	((__typeof__((array)->items))array_push(&(array)->any, ARRAY_ITEM_BYTES(array)))
#define ARRAY_FREE(array) array_free(&(array)->any)
#define ARRAY_SHRINK(array) array_shrink(&(array)->any, ARRAY_ITEM_BYTES(array))
#define ARRAY_SORT(array, compare) array_sort(&(array)->any, ARRAY_ITEM_BYTES(array), compare)
#define ARRAY_SORT_BY_FIRST_WORD(array)                                                            \
	array_sort_by_first_word(&(array)->any, ARRAY_ITEM_BYTES(array))
#define ARRAY_FOR_EACH(item, array)                                                                \
	for (__auto_type item = (array)->items;                                                    \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

/* The result that qsort() wants, for two numbers. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
