// SPDX-License-Identifier: MIT
/* Growable arrays. */
#include "base/array.h"

#include <stdint.h>
#include <string.h>

#define DIGIT_BITS 11
#define DIGITS (1U << DIGIT_BITS)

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

void array_shrink(struct array *array, size_t item_bytes)
{
	/* A copy, as realloc() would leave the short array in front of a hole. */
	void *items = array->count ? malloc(array->count * item_bytes) : NULL;

	if (!items)
		return;
	memcpy(items, array->items, array->count * item_bytes);
	free(array->items);
	array->items = items;
	array->capacity = array->count;
}

void array_sort(struct array *array, size_t item_bytes, int (*compare)(const void *, const void *))
{
	if (array->count > 1)
		qsort(array->items, array->count, item_bytes, compare);
}

static int compare_first_words(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, size_t item_words,
			  int shift)
{
	const uint64_t *const end = from + count * item_words;
	size_t places[DIGITS] = { 0 }, next = 0;

	for (const uint64_t *item = from; item < end; item += item_words)
		places[(*item >> shift) % DIGITS] += item_words;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		next += places[digit];
		places[digit] = next - places[digit];
	}
	for (const uint64_t *item = from; item < end; item += item_words) {
		size_t *place = &places[(*item >> shift) % DIGITS];

		memcpy(to + *place, item, item_words * sizeof(*item));
		*place += item_words;
	}
}

void array_sort_by_first_word(struct array *array, size_t item_bytes)
{
	const size_t item_words = item_bytes / sizeof(uint64_t);
	uint64_t *spare = array->count >= DIGITS ? calloc(array->count, item_bytes) : NULL;
	uint64_t *items = array->items, varying = 0;

	if (!spare) {
		array_sort(array, item_bytes, compare_first_words);
		return;
	}
	for (size_t i = 0; i < array->count; i++)
		varying |= items[i * item_words] ^ items[0];
	while (varying) {
		const int shift = __builtin_ctzll(varying);
		uint64_t *sorted = spare;

		sort_by_digit(items, sorted, array->count, item_words, shift);
		spare = items;
		items = sorted;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	free(spare);
	array->items = items;
	array->capacity = array->count;
}
