// SPDX-License-Identifier: MIT
/* Feeds json-c a value at a time, with each array's offset in the text in place of its items. */
#include "store/json_file.h"

#include <stdio.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"
#include "base/minmax.h"
#include "store/json_text.h"

#define DEPTH_MAX 32
/* Of one item with the objects inside it. json-c takes up to 900 bytes for each. */
#define MEMBERS_MAX 10000
/* A row takes some 200 bytes even if it is a "{}". A report's densest rows have 36 bytes of text.
 */
#define BYTES_PER_CONTAINER_MIN 16
#define CONTAINERS_ALLOWED 10000
#define PIECE_MAX_BYTES (1 << 30) /* json-c counts in an int */

struct json_file {
	const char *path;
	struct json_text text;
	struct json_tokener *parser;
	struct json_object *root;
};

static size_t line_of(const struct json_file *file, const char *place)
{
	size_t line = 1;

	for (const char *at = file->text.bytes; at < place; at++)
		line += *at == '\n';
	return line;
}

static int refuse_invalid(const struct json_file *file, const char *what, const char *place)
{
	return log_error(-EBADMSG, "%s is not valid JSON: %s in line %zu", file->path, what,
			 line_of(file, place));
}

static const char *after_string(const char *at)
{
	const char ends[] = { *at, '\\', '\0' };

	for (at++; *(at += strcspn(at, ends)) == '\\' && at[1];)
		at += 2;
	return *at ? at + 1 : at;
}

/* json-c allows comments, as it does single quotes. */
static const char *after_comment(const char *at)
{
	const char *end;

	if (at[1] != '*')
		return at[1] == '/' ? strchrnul(at, '\n') : at + 1;
	end = strstr(at + 2, "*/");
	return end ? end + 2 : strchr(at, '\0');
}

static const char *after_blanks(const char *at)
{
	while (*(at += strspn(at, JSON_SPACES)) == '/' && (at[1] == '/' || at[1] == '*'))
		at = after_comment(at);
	return at;
}

/* The next bracket, comma, colon or zero that is not inside a string or a comment. */
static const char *next_mark(const char *at)
{
	for (;;) {
		at += strcspn(at, "{}[],:\"'/");
		if (*at == '"' || *at == '\'')
			at = after_string(at);
		else if (*at == '/')
			at = after_comment(at);
		else
			return at;
	}
}

static int depth_change(char mark)
{
	return (mark == '{' || mark == '[') - (mark == '}' || mark == ']');
}

/* Returns the bracket that closes the one at `at`, or the zero at which the text ends. */
static const char *closing_bracket(const char *at)
{
	for (int depth = 1; depth && *at; depth += depth_change(*at))
		at = next_mark(at + 1);
	return at;
}

/* Once for the whole text, so that what follows can count on balanced brackets. */
static int check_shape(const struct json_file *file)
{
	const char *at = next_mark(file->text.bytes), *const end =
							      file->text.bytes + file->text.count;
	size_t containers = 1;
	char open[DEPTH_MAX] = "{";

	for (int depth = 1; depth; depth += depth_change(*at)) {
		at = next_mark(at + 1);
		if (at == end)
			return json_refuse_truncated(file->path);
		if (!*at || (depth_change(*at) < 0 && (*at == '}') != (open[depth - 1] == '{')))
			return refuse_invalid(file, "unexpected character", at);
		if (depth_change(*at) <= 0)
			continue;
		if (depth == DEPTH_MAX)
			return log_error(-EBADMSG,
					 "%s is no report: it nests deeper than the limit of %d",
					 file->path, DEPTH_MAX);
		open[depth] = *at;
		if (++containers > CONTAINERS_ALLOWED + file->text.count / BYTES_PER_CONTAINER_MIN)
			return log_error(-EBADMSG,
					 "%s is no report: it has more objects and arrays than the "
					 "limit of one in %d bytes",
					 file->path, BYTES_PER_CONTAINER_MIN);
	}
	at = after_blanks(at + 1);
	if (at < end)
		return log_error(-EBADMSG, "%s is not one JSON report: more follows in line %zu",
				 file->path, line_of(file, at));
	return 0;
}

struct parsing {
	struct json_file *file;
	struct json_object *value;
	bool complete;
};

/* `place` is where the piece stands in the text. Nothing but a separator may follow a value. */
static int feed(struct parsing *parsing, const char *piece, size_t bytes, const char *place)
{
	struct json_tokener *parser = parsing->file->parser;
	enum json_tokener_error error;
	size_t used;

	if (parsing->complete || bytes > PIECE_MAX_BYTES)
		return refuse_invalid(parsing->file, "unexpected character", place);
	parsing->value = json_tokener_parse_ex(parser, piece, (int)bytes);
	error = json_tokener_get_error(parser);
	used = MIN(json_tokener_get_parse_end(parser), bytes);
	parsing->complete = error == json_tokener_success;
	if (piece == place)
		place += used;
	if (parsing->complete && used + 1 < bytes)
		return refuse_invalid(parsing->file, "unexpected character", place);
	if (parsing->complete || error == json_tokener_continue)
		return 0;
	return refuse_invalid(parsing->file, json_tokener_error_desc(error), place);
}

static int feed_stand_in(struct parsing *parsing, const char *array)
{
	char stand_in[32];
	const int bytes =
		snprintf(stand_in, sizeof(stand_in), "[%td]", array - parsing->file->text.bytes);

	return feed(parsing, stand_in, bytes, array);
}

/* Parses up to the comma, bracket or zero after a value, and leaves `*cursor` there. */
static int parse_value(struct json_file *file, const char **cursor, struct json_object **out)
{
	struct parsing parsing = { .file = file };
	const char *fed = *cursor, *at = next_mark(fed);
	int depth = 0, members = 0, err = 0;

	json_tokener_reset(file->parser);
	for (; *at && !err && (depth || (*at != ',' && *at != ']')); at = next_mark(at + 1)) {
		if (*at == '[') {
			err = feed(&parsing, fed, at - fed, fed) ?: feed_stand_in(&parsing, at);
			at = closing_bracket(at);
			fed = at + 1;
			continue;
		}
		depth += depth_change(*at);
		if (*at == ':' && ++members > MEMBERS_MAX)
			err = log_error(
				-EBADMSG,
				"%s is no report: an object has more keys than the limit of %d",
				file->path, MEMBERS_MAX);
	}
	/* With the mark after it, which ends a number. */
	if (!err && !parsing.complete)
		err = feed(&parsing, fed, at + 1 - fed, fed);
	if (!err && !parsing.complete)
		err = refuse_invalid(file, "unexpected character", at);
	if (err)
		json_object_put(MOVE(parsing.value));
	*out = parsing.value;
	*cursor = at;
	return err;
}

int json_file_open(const char *path, int fd, const void *start, size_t start_bytes,
		   struct json_file **out)
{
	AUTO(json_file_close) struct json_file *file = calloc(1, sizeof(*file));
	const char *text;
	int err;

	if (file)
		*file = (struct json_file){ .path = path,
					    .parser = json_tokener_new_ex(DEPTH_MAX + 1) };
	if (!file || !file->parser)
		return log_errno(-ENOMEM, "cannot read %s", path);
	err = json_text_read(path, fd, start, start_bytes, &file->text) ?: check_shape(file);
	text = file->text.bytes;
	if (!err)
		err = parse_value(file, &text, &file->root);
	if (!err)
		*out = MOVE(file);
	return err;
}

void json_file_close(struct json_file **file)
{
	if (!*file)
		return;
	json_object_put((*file)->root);
	if ((*file)->parser)
		json_tokener_free((*file)->parser);
	json_text_free(&(*file)->text);
	memory_free(file);
}

struct json_object *json_file_root(const struct json_file *file)
{
	return file->root;
}

struct json_items json_items_of(struct json_file *file, struct json_object *array)
{
	struct json_items items = { .file = file };

	if (array)
		items.next = file->text.bytes + 1 +
			     json_object_get_int64(json_object_array_get_idx(array, 0));
	return items;
}

bool json_items_next(struct json_items *items)
{
	const char *at = items->next;

	json_items_free(items);
	if (!at || *after_blanks(at) == ']')
		return false;
	items->err = parse_value(items->file, &at, &items->item);
	items->next = *at == ',' && !items->err ? at + 1 : NULL;
	return !items->err;
}

void json_items_free(struct json_items *items)
{
	json_object_put(MOVE(items->item));
}
