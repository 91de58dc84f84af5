/* SPDX-License-Identifier: MIT */
/* Writes a JSON document as it goes, so that no tree of it is ever held in memory. */
#pragma once

#include <stdio.h>

#include "model/selection.h"

#define JSON_SCHEMA 1

/* Set the first four fields and leave the rest zero. Write errors stay in the stream. */
struct json_writer {
	FILE *out;
	unsigned int indented_levels; /* deeper values share a line; 0 gives JSON Lines */
	bool traced;		      /* rows have their traced columns */
	bool verbose;		      /* rows have their children */

	unsigned int depth;
	bool after_value;
	bool requested; /* the present list has its columns that are COLUMN_ON_REQUEST */
	int err;
};

/* Opens a document with its `schema` and `time`. Ending it returns 0 or -ENOMEM. */
void json_begin_document(struct json_writer *writer, int64_t time_ns);
int json_end_document(struct json_writer *writer);

/* In all of these, `key` is NULL for an element of an array. */
void json_begin_object(struct json_writer *writer, const char *key);
void json_end_object(struct json_writer *writer);
void json_begin_array(struct json_writer *writer, const char *key);
void json_end_array(struct json_writer *writer);

/* UNKNOWN and NULL become null. Text must be valid UTF-8. */
void json_write_integer(struct json_writer *writer, const char *key, int64_t value);
void json_write_text(struct json_writer *writer, const char *key, const char *text);

/* A row's columns as members of the open object; as an object; an array of such objects. */
void json_write_columns(struct json_writer *writer, const struct row_type *type, const void *row);
void json_write_row(struct json_writer *writer, const char *key, const struct row_type *type,
		    const void *row);
void json_write_selection(struct json_writer *writer, const struct selection *selection);
