// SPDX-License-Identifier: MIT
/* Lists of words, and the nearest to a mistyped one. */
#include "cli/choices.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define WORD_MAX 32
#define FAR SIZE_MAX

void choices_add(struct choices *choices, const char *word, const char *help, int value)
{
	if (choices->count < CHOICES_MAX && !choices_find(choices, word))
		choices->items[choices->count++] = (struct choice){ word, help, value };
}

void choices_add_columns(struct choices *choices, const struct row_type *type)
{
	ARRAY_FOR_EACH(column, &type->columns)
		choices_add(choices, column->name, column->help, 0);
}

const struct choice *choices_find(const struct choices *choices, const char *word)
{
	ARRAY_FOR_EACH(choice, choices)
		if (strcmp(choice->word, word) == 0)
			return choice;
	return NULL;
}

static bool alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The fewest letters to add, drop, change or swap with a neighbour. Case does not count. */
static size_t edit_distance(const char *a, const char *b)
{
	const size_t rows = strlen(a), columns = strlen(b);
	size_t cost[WORD_MAX + 1][WORD_MAX + 1];

	if (rows > WORD_MAX || columns > WORD_MAX)
		return FAR;
	for (size_t i = 0; i <= rows; i++) {
		for (size_t j = 0; j <= columns; j++) {
			size_t best = i + j;

			if (i && j)
				best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					   cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

static size_t distance(const char *typed, const char *word)
{
	const size_t length = strlen(typed), edits = edit_distance(typed, word);
	const char *dot = strchr(word, '.');

	if (edits <= (length > 5 ? 2U : length > 2))
		return edits;
	if (length && strncasecmp(word, typed, length) == 0)
		return 1;
	return dot && strcasecmp(dot + 1, typed) == 0 ? 1 : FAR;
}

const char *choices_nearest(const struct choices *choices, const char *typed)
{
	const char *nearest = NULL;
	size_t least = FAR;

	ARRAY_FOR_EACH(choice, choices) {
		const size_t away = distance(typed, choice->word);

		/* Between two that are as near, a guess would mislead half of the time. */
		if (away <= least)
			nearest = away < least ? choice->word : NULL;
		least = MIN(least, away);
	}
	return nearest;
}

struct choices_text choices_join(const struct choices *choices)
{
	struct choices_text out = { "" };

	ARRAY_FOR_EACH(choice, choices) {
		const size_t used = strlen(out.text);

		(void)snprintf(out.text + used, sizeof(out.text) - used, "%s%s", used ? ", " : "",
			       choice->word);
	}
	return out;
}

struct choices_text choices_hint(const struct choices *choices, const char *typed)
{
	const char *nearest = choices_nearest(choices, typed);
	struct choices_text out = { "" };

	if (nearest)
		(void)snprintf(out.text, sizeof(out.text), "; did you mean %s?", nearest);
	return out;
}
