// SPDX-License-Identifier: MIT
/* Punctuation and layout of JSON; json-c encodes the strings. */
#include "output/format/json_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <json.h>
#include <string.h>

#include "base/clock.h"
#include "model/references.h"
#include "model/row_types.h"

/* The pieces are a few bytes long, and this is inlined where fputs() is not. */
static void put(struct json_writer *writer, const char *text)
{
	for (FILE *out = writer->out; *text; text++)
		(void)putc_unlocked(*text, out);
}

static bool is_indented(const struct json_writer *writer)
{
	return writer->depth && writer->depth <= writer->indented_levels;
}

static void break_line(struct json_writer *writer, unsigned int depth)
{
	(void)fprintf(writer->out, "\n%*s", (int)(2 * depth), "");
}

/* Keys are identifiers of our own, which need no escaping. */
static void begin_value(struct json_writer *writer, const char *key)
{
	if (writer->after_value)
		(void)putc_unlocked(',', writer->out);
	if (is_indented(writer))
		break_line(writer, writer->depth);
	if (key) {
		(void)putc_unlocked('"', writer->out);
		put(writer, key);
		put(writer, is_indented(writer) ? "\": " : "\":");
	}
	writer->after_value = true;
}

static void write_encoded(struct json_writer *writer, const char *key, const char *encoded)
{
	begin_value(writer, key);
	put(writer, encoded ? encoded : "null");
}

static void begin_container(struct json_writer *writer, const char *key, const char *bracket)
{
	write_encoded(writer, key, bracket);
	writer->depth++;
	writer->after_value = false;
}

static void end_container(struct json_writer *writer, char bracket)
{
	if (writer->after_value && is_indented(writer))
		break_line(writer, writer->depth - 1);
	(void)putc_unlocked(bracket, writer->out);
	writer->depth--;
	writer->after_value = true;
}

void json_begin_object(struct json_writer *writer, const char *key)
{
	begin_container(writer, key, "{");
}

void json_end_object(struct json_writer *writer)
{
	end_container(writer, '}');
}

void json_begin_array(struct json_writer *writer, const char *key)
{
	begin_container(writer, key, "[");
}

void json_end_array(struct json_writer *writer)
{
	end_container(writer, ']');
}

void json_write_integer(struct json_writer *writer, const char *key, int64_t value)
{
	if (value == UNKNOWN) {
		write_encoded(writer, key, NULL);
		return;
	}
	begin_value(writer, key);
	(void)fprintf(writer->out, "%" PRId64, value);
}

static bool needs_escapes(const char *text)
{
	while ((unsigned char)*text >= ' ' && *text != '"' && *text != '\\')
		text++;
	return *text;
}

static void write_escaped(struct json_writer *writer, const char *key, const char *text)
{
	struct json_object *string = json_object_new_string(text);
	const char *encoded =
		json_object_to_json_string_ext(string, JSON_C_TO_STRING_NOSLASHESCAPE);

	if (!string || !encoded)
		writer->err = -ENOMEM;
	write_encoded(writer, key, encoded);
	json_object_put(string);
}

void json_write_text(struct json_writer *writer, const char *key, const char *text)
{
	if (!text) {
		write_encoded(writer, key, NULL);
	} else if (needs_escapes(text)) {
		write_escaped(writer, key, text);
	} else {
		write_encoded(writer, key, "\"");
		put(writer, text);
		put(writer, "\"");
	}
}

void json_begin_document(struct json_writer *writer, int64_t time_ns)
{
	writer->after_value = false;
	json_begin_object(writer, NULL);
	json_write_integer(writer, "schema", JSON_SCHEMA);
	json_write_text(writer, "time", clock_text(time_ns).text);
}

int json_end_document(struct json_writer *writer)
{
	json_end_object(writer);
	(void)putc_unlocked('\n', writer->out);
	return writer->err;
}

static void change_section(struct json_writer *writer, const char *from, const char *to)
{
	if (from && to && strcmp(from, to) == 0)
		return;
	if (from)
		json_end_object(writer);
	if (to)
		json_begin_object(writer, to);
}

static void write_pids(struct json_writer *writer, const char *key,
		       const struct references *references)
{
	json_begin_array(writer, key);
	ARRAY_FOR_EACH(reference, &references->list)
		json_write_integer(writer, NULL, reference->pid);
	json_end_array(writer);
}

void json_write_columns(struct json_writer *writer, const struct row_type *type, const void *row)
{
	const char *section = NULL;

	ARRAY_FOR_EACH(column, &type->columns) {
		struct column_text storage;
		const char *value;

		if (!column_exists(column, writer->traced) ||
		    (column->traits & COLUMN_ON_REQUEST && !writer->requested))
			continue;
		change_section(writer, section, column->section);
		section = column->section;
		value = column_format(column, row, &storage);
		if (column->type == COLUMN_PIDS)
			write_pids(writer, column->name,
				   &COLUMN_FIELD(struct references, column, row));
		else if (column->type == COLUMN_TEXT || column->type == COLUMN_ADDRESS ||
			 column->type == COLUMN_SERIAL)
			json_write_text(writer, column->name, value);
		else
			write_encoded(writer, column->name, value);
	}
	change_section(writer, section, NULL);
}

static void write_children(struct json_writer *writer, const struct row_type *type,
			   const struct array *children)
{
	json_begin_array(writer, type->name);
	for (size_t i = 0; i < children->count; i++) {
		const void *child = row_at(type, children, i);
		struct reference reference;

		if (type == &reference_rows) {
			reference = references_at((const struct references *)children, i);
			child = &reference;
		}
		json_write_row(writer, NULL, type, child);
	}
	json_end_array(writer);
}

void json_write_row(struct json_writer *writer, const char *key, const struct row_type *type,
		    const void *row)
{
	json_begin_object(writer, key);
	json_write_columns(writer, type, row);
	if (type->child && (writer->verbose || type->child_in_terse))
		write_children(writer, type->child, row_children(type, row));
	json_end_object(writer);
}

void json_write_selection(struct json_writer *writer, const struct selection *selection)
{
	writer->requested = selection_has_requested(selection);
	json_begin_array(writer, selection->type->name);
	ARRAY_FOR_EACH(row, &selection->rows)
		json_write_row(writer, NULL, selection->type, *row);
	json_end_array(writer);
}
