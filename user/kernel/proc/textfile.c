// SPDX-License-Identifier: MIT
/* Reading of line-oriented kernel files. */
#include "kernel/proc/textfile.h"

#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/value.h"

int textfile_each_line(const char *path, line_visitor visit, void *context)
{
	AUTO(stream_close) FILE *file = fopen(path, "re");
	AUTO(memory_free) char *line = NULL;
	size_t capacity = 0;
	int result = 0;

	if (!file)
		return -errno;
	while (!result && getline(&line, &capacity, file) >= 0) {
		line[strcspn(line, "\n")] = '\0';
		result = visit(line, context);
	}
	/* Without memory getline() fails, yet leaves no error on the stream. */
	return result || feof(file) ? result : -errno;
}

int textfile_first_line(const char *path, char *out, size_t out_bytes)
{
	AUTO(stream_close) FILE *file = fopen(path, "re");

	if (!file)
		return -errno;
	if (!fgets(out, (int)out_bytes, file))
		return ferror(file) ? -errno : -ENODATA;
	out[strcspn(out, "\n")] = '\0';
	return 0;
}

int64_t textfile_number(const char *path_format, ...)
{
	char path[PATH_MAX], text[32], *end;
	int64_t value;
	va_list args;

	va_start(args, path_format);
	(void)vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	if (textfile_first_line(path, text, sizeof(text)))
		return UNKNOWN;
	value = strtoll(text, &end, 10);
	return end == text ? UNKNOWN : value;
}

bool textfile_split_pair(char *line, const char **key, int64_t *value)
{
	char *name = line + strspn(line, " \t");
	char *colon = strchr(name, ':');
	char *gap = colon ? colon : strrchr(name, ' ');
	char *end;

	if (!gap)
		return false;
	*value = strtoll(gap + 1, &end, 10);
	if (end == gap + 1)
		return false;
	if (strcmp(end, " kB") == 0 && __builtin_mul_overflow(*value, 1024, value))
		return false;
	while (gap > name && gap[-1] == ' ')
		gap--;
	*gap = '\0';
	*key = name;
	return true;
}

struct wanted_pair {
	const char *key;
	int64_t value;
};

static int match_pair(char *line, void *context)
{
	struct wanted_pair *wanted = context;
	const char *key;
	int64_t value;

	if (!textfile_split_pair(line, &key, &value) || strcmp(key, wanted->key) != 0)
		return 0;
	wanted->value = value;
	return 1;
}

int64_t textfile_value(const char *path, const char *key)
{
	struct wanted_pair wanted = { key, UNKNOWN };

	(void)textfile_each_line(path, match_pair, &wanted);
	return value_is_figure(wanted.value) ? wanted.value : UNKNOWN;
}

size_t textfile_split_words(char *line, char *words[TEXTFILE_WORDS_MAX])
{
	size_t count = 0;

	for (char *word; count < TEXTFILE_WORDS_MAX && (word = strsep(&line, " "));)
		if (*word)
			words[count++] = word;
	return count;
}

void textfile_store(const struct keyed_field *fields, size_t count, const char *key, int64_t value,
		    void *record)
{
	if (!value_is_figure(value))
		value = UNKNOWN;
	for (size_t i = 0; i < count; i++)
		if (key[0] == fields[i].key[0] && strcmp(key, fields[i].key) == 0)
			memcpy((char *)record + fields[i].offset, &value, sizeof(value));
}
