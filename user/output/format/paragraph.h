/* SPDX-License-Identifier: MIT */
/* Running text that is wrapped to the terminal. Everything added is made safe to print. */
#pragma once

#include <stdio.h>

#include "output/format/style.h"

/* Set the first two fields, and the others if the line is already begun. */
struct paragraph {
	FILE *out;
	const struct style *style;
	size_t indent; /* of the lines after the first */
	size_t column;
};

/* Begins a paragraph with a coloured label. Its later lines are indented. */
struct paragraph paragraph_begin(FILE *out, const struct style *style, enum colour colour,
				 const char *label);

/* Both put a space or a line break before the text; a phrase is never broken within. */
PRINTF_LIKE(2) void paragraph_words(struct paragraph *paragraph, const char *format, ...);
PRINTF_LIKE(2) void paragraph_phrase(struct paragraph *paragraph, const char *format, ...);

void paragraph_end(struct paragraph *paragraph);

typedef void paragraph_writer(FILE *out, const struct style *style, const void *subject);

/* The first paragraph that `write` gives, on one line, for the caller to free. NULL without memory.
 */
char *paragraph_unwrapped(paragraph_writer *write, const void *subject);
