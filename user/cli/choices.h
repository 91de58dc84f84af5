/* SPDX-License-Identifier: MIT */
/* The words that may stand in one place of a command line, for parsing, hints and completion. */
#pragma once

#include "model/column.h"

#define CHOICES_MAX 128

/* Empty when zeroed. The strings are not copied. */
struct choices {
	struct choice {
		const char *word;
		const char *help; /* may be NULL */
		int value;	  /* what the word stands for */
	} items[CHOICES_MAX];
	size_t count;
};

/* A word that is there already is left as it is. */
void choices_add(struct choices *choices, const char *word, const char *help, int value);
void choices_add_columns(struct choices *choices, const struct row_type *type);

/* NULL if it is not among them. */
const struct choice *choices_find(const struct choices *choices, const char *word);

/* The word that `typed` may be a slip for, or the start or a dotted part of; or NULL. */
const char *choices_nearest(const struct choices *choices, const char *typed);

struct choices_text {
	char text[768];
};

/* "a, b, c" */
struct choices_text choices_join(const struct choices *choices);

/* "; did you mean WORD?", or "" if none is near. */
struct choices_text choices_hint(const struct choices *choices, const char *typed);
