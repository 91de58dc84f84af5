// SPDX-License-Identifier: MIT
/* Word wrapping. */
#include "output/format/paragraph.h"

#include <string.h>

#include "base/cleanup.h"

#define HANGING_INDENT 2

static size_t count_characters(const char *text, size_t bytes)
{
	size_t count = 0;

	for (size_t i = 0; i < bytes; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

/* A piece that is longer than a line stays whole, so that a path can still be copied. */
static void add_piece(struct paragraph *paragraph, const char *text, size_t bytes)
{
	const size_t length = count_characters(text, bytes);

	if (paragraph->column > paragraph->indent &&
	    paragraph->column + 1 + length > paragraph->style->width) {
		(void)fprintf(paragraph->out, "\n%*s", (int)paragraph->indent, "");
		paragraph->column = paragraph->indent;
	} else if (paragraph->column) {
		(void)fputc(' ', paragraph->out);
		paragraph->column++;
	}
	(void)fwrite(text, 1, bytes, paragraph->out);
	paragraph->column += length;
}

__attribute__((format(printf, 3, 0))) static void
add_text(struct paragraph *paragraph, const char *breaks, const char *format, va_list args)
{
	char raw[NAME_MAX_BYTES], safe[STYLE_NAME_BYTES];
	const char *at;

	(void)vsnprintf(raw, sizeof(raw), format, args);
	at = style_name(paragraph->style, raw, safe);
	while (*at) {
		const size_t bytes = strcspn(at, breaks);

		add_piece(paragraph, at, bytes);
		at += bytes + (at[bytes] != '\0');
	}
}

struct paragraph paragraph_begin(FILE *out, const struct style *style, enum colour colour,
				 const char *label)
{
	(void)fprintf(out, "%s%s%s", style_colour(style, colour), label,
		      style_colour(style, COLOUR_NONE));
	return (struct paragraph){ out, style, HANGING_INDENT, strlen(label) };
}

void paragraph_words(struct paragraph *paragraph, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_text(paragraph, " ", format, args);
	va_end(args);
}

void paragraph_phrase(struct paragraph *paragraph, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_text(paragraph, "", format, args);
	va_end(args);
}

void paragraph_end(struct paragraph *paragraph)
{
	(void)fputc('\n', paragraph->out);
	paragraph->column = 0;
}

char *paragraph_unwrapped(paragraph_writer *write, const void *subject)
{
	AUTO(memory_free) char *text = NULL;
	const char *first;
	size_t length;
	FILE *stream = open_memstream(&text, &length);

	if (!stream)
		return NULL;
	write(stream, &(struct style){ .unicode = true, .width = SIZE_MAX }, subject);
	if (fclose(stream))
		return NULL;
	first = text + strspn(text, "\n");
	return strndup(first, strcspn(first, "\n"));
}
