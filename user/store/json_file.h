/* SPDX-License-Identifier: MIT */
/*
 * A JSON file whose arrays are parsed one item at a time. json-c's tree of a whole report would
 * take 25 times the size of its text. An array that is never asked for is only checked for balance.
 */
#pragma once

#include <json.h>
#include <stdbool.h>
#include <stddef.h>

struct json_file;

/* The arguments are those of json_text_read(), and `path` must outlive it. Errors are logged. */
int json_file_open(const char *path, int fd, const void *start, size_t start_bytes,
		   struct json_file **out);
void json_file_close(struct json_file **file);

/* In it and in every item, an array is a stand-in that only json_items_of() understands. */
struct json_object *json_file_root(const struct json_file *file);

struct json_items {
	struct json_file *file;
	const char *next;	  /* NULL after the last */
	struct json_object *item; /* NULL for a null */
	int err;		  /* it has been logged */
};

/* `array` may be NULL, and then has no items. */
struct json_items json_items_of(struct json_file *file, struct json_object *array);
/* Replaces `item` with the next. False at the end, and after an error. */
bool json_items_next(struct json_items *items);
void json_items_free(struct json_items *items);
