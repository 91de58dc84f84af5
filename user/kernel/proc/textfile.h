/* SPDX-License-Identifier: MIT */
/* The small text files of /proc, /sys and cgroupfs. Nothing here logs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/log.h"
#include "base/value.h"

/* Gets a line without its newline, and may change it. A result other than 0 ends the reading. */
typedef int (*line_visitor)(char *line, void *context);

int textfile_each_line(const char *path, line_visitor visit, void *context);
int textfile_first_line(const char *path, char *out, size_t out_bytes);

/* The number that a file starts with, or UNKNOWN. */
PRINTF_LIKE(1) int64_t textfile_number(const char *path_format, ...);

/* Reads "key value", "key: value" or "key: value kB", the last as bytes. Cuts `line`. */
bool textfile_split_pair(char *line, const char **key, int64_t *value);

/* The figure on the first such line with that key, or UNKNOWN. */
int64_t textfile_value(const char *path, const char *key);

#define TEXTFILE_WORDS_MAX 32

/* Cuts `line` at spaces, and returns how many words it has. */
size_t textfile_split_words(char *line, char *words[TEXTFILE_WORDS_MAX]);

/* Where the value of a key goes in a struct of int64_t. */
struct keyed_field {
	const char *key;
	size_t offset;
};

/* Stores the value if the key is in the table; an impossible one as UNKNOWN. */
void textfile_store(const struct keyed_field *fields, size_t count, const char *key, int64_t value,
		    void *record);
