/* SPDX-License-Identifier: MIT */
/* uthash, set up so that a failed allocation is an error and not the end of the process. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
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
