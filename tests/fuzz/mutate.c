// SPDX-License-Identifier: MIT
/* Puts extreme numbers and odd words in the place of others, and drops or repeats lines. */
#include "mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"

struct subject {
	uint8_t *data;
	size_t bytes;
	size_t room;
	unsigned short random[3];
};

struct span {
	size_t start;
	size_t bytes;
};

static size_t below(struct subject *subject, size_t end)
{
	return (size_t)nrand48(subject->random) % end;
}

/* Near zero, or near a power of two of either sign. */
static int64_t extreme(struct subject *subject)
{
	const uint64_t power = below(subject, 4) ? UINT64_C(1) << below(subject, 64) : 0;
	const uint64_t near = power + below(subject, 3) - 1;

	return (int64_t)(below(subject, 4) ? near : -near);
}

/* The first run of members at or after a random place. */
static struct span find_run(struct subject *subject, int (*is_member)(int))
{
	size_t start = below(subject, subject->bytes), end;

	while (start < subject->bytes && !is_member(subject->data[start]))
		start++;
	for (end = start; end < subject->bytes && is_member(subject->data[end]);)
		end++;
	while (start && is_member(subject->data[start - 1]))
		start--;
	return (struct span){ start, end - start };
}

/* `with` may lie before the span. */
static void replace(struct subject *subject, struct span span, const void *with, size_t bytes)
{
	uint8_t *at = subject->data + span.start;

	if (subject->bytes - span.bytes + bytes > subject->room)
		return;
	memmove(at + bytes, at + span.bytes, subject->bytes - span.start - span.bytes);
	memcpy(at, with, bytes);
	subject->bytes += bytes - span.bytes;
}

static void change_number(struct subject *subject)
{
	char text[32];
	const int bytes = snprintf(text, sizeof(text), "%" PRId64, extreme(subject));

	replace(subject, find_run(subject, isdigit), text, bytes);
}

static int is_in_word(int byte)
{
	return !strchr(" \n\",:[]{}", byte);
}

static void change_word(struct subject *subject)
{
	static const char *const words[] = {
		"",
		"null",
		"true",
		"false",
		"[]",
		"{}",
		"1e308",
		"NaN",
		"/",
		"//",
		"-",
		"%n%s",
		"\033[2J",
		"\\u001b",
		"\xff\xc3",
		"\xe6\x97\xa5",
		"\\",
		"<b>&\\n",
		"0.5",
		"max",
		"99999999999999999999",
	};
	const char *word = words[below(subject, ARRAY_SIZE(words))];

	replace(subject, find_run(subject, is_in_word), word, strlen(word));
}

static void repeat_word(struct subject *subject)
{
	const struct span word = find_run(subject, is_in_word);

	for (size_t count = (size_t)1 << below(subject, 10); count; count--)
		replace(subject, (struct span){ word.start + word.bytes, 0 },
			subject->data + word.start, word.bytes);
}

static void borrow_word(struct subject *subject)
{
	const struct span source = find_run(subject, is_in_word);
	char word[64];
	const size_t bytes = MIN(source.bytes, sizeof(word));

	memcpy(word, subject->data + source.start, bytes);
	replace(subject, find_run(subject, is_in_word), word, bytes);
}

static int is_in_line(int byte)
{
	return byte != '\n';
}

static void drop_or_repeat_line(struct subject *subject)
{
	struct span line = find_run(subject, is_in_line);

	line.bytes += line.start + line.bytes < subject->bytes;
	if (below(subject, 2))
		replace(subject, line, "", 0);
	else
		replace(subject, (struct span){ line.start + line.bytes, 0 },
			subject->data + line.start, line.bytes);
}

static void overwrite_integer(struct subject *subject)
{
	const size_t width = (size_t)1 << below(subject, 4);
	const size_t start = below(subject, subject->bytes) / width * width;
	const int64_t value = extreme(subject);

	memcpy(subject->data + start, &value, MIN(width, subject->bytes - start));
}

static void flip_bit(struct subject *subject)
{
	const size_t at = below(subject, subject->bytes);

	subject->data[at] ^= 1 << below(subject, 8);
}

size_t mutate(uint8_t *data, size_t bytes, size_t room, unsigned int seed)
{
	static void (*const of_text[])(struct subject *) = {
		change_number, change_number, change_number,	   change_word, repeat_word,
		borrow_word,   borrow_word,   drop_or_repeat_line, flip_bit,
	};
	/* A binary file is full of offsets, so its bytes must stay where they are. */
	static void (*const of_binary[])(struct subject *) = { overwrite_integer, flip_bit };
	struct subject subject = { data, bytes, room, { seed, seed >> 16, seed } };

	if (!bytes)
		return 0;
	if (memchr(data, '\0', bytes))
		of_binary[below(&subject, ARRAY_SIZE(of_binary))](&subject);
	else
		of_text[below(&subject, ARRAY_SIZE(of_text))](&subject);
	return subject.bytes;
}
