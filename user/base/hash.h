/* SPDX-License-Identifier: MIT */
/* uthash, set up so that a failed allocation is an error and not the end of the process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/minmax.h"

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, bytes, hash) ((hash) = hash_bytes(key, bytes))

/* By words, since most keys are one or two addresses. */
static inline unsigned int hash_bytes(const void *key, size_t bytes)
{
	uint64_t hash = bytes;

	for (size_t done = 0; done < bytes; done += sizeof(hash)) {
		uint64_t word = 0;

		memcpy(&word, (const char *)key + done, MIN(bytes - done, sizeof(word)));
		hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return (unsigned int)hash;
}

#include <uthash.h>

/* Whether the HASH_ADD before it succeeded. If not, the item is still the caller's. */
#define HASH_ADDED(item) ((item)->hh.tbl != NULL)

/* Empties a table whose items came from malloc(). */
#define HASH_FREE_ALL(head)                                                                        \
	do {                                                                                       \
		__auto_type hash_item = (head);                                                    \
		HASH_CLEAR(hh, head);                                                              \
		while (hash_item) {                                                                \
			void *hash_next = hash_item->hh.next;                                      \
			free(hash_item);                                                           \
			hash_item = hash_next;                                                     \
		}                                                                                  \
	} while (0)

/* Scatters numbers that follow one another: the finaliser of SplitMix64. */
static inline uint64_t hash_mix(uint64_t value)
{
	value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
	value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
	return value ^ value >> 31;
}
