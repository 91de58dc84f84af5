// SPDX-License-Identifier: MIT
/* Reads keys by the column tables. One that is absent is unknown, and one that is new is ignored.
 */
#include "store/saved_report.h"

#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "store/field.h"
#include "store/json_value.h"
#include "store/lists.h"

#define SCHEMA_KNOWN 1 /* the newest that this reader understands */

/* The first failure is logged and kept in `err`. */
struct loader {
	const char *path;
	struct json_file *file;
	struct snapshot *snapshot;
	int err;
};

static void refuse(struct loader *loader, const char *where, const char *key, const char *expected)
{
	if (!loader->err)
		loader->err = log_error(-EBADMSG, "%s is damaged: %s%s%s should be %s",
					loader->path, where, *where ? "." : "", key, expected);
}

static void no_memory(struct loader *loader)
{
	if (!loader->err)
		loader->err = log_errno(-ENOMEM, "cannot load %s", loader->path);
}

/* NULL if it is absent or null, and after refusing another type. */
static struct json_object *member(struct loader *loader, struct json_object *object,
				  const char *key, enum json_type type)
{
	struct json_object *value = json_object_object_get(object, key);

	if (!value || json_object_is_type(value, type))
		return value;
	refuse(loader, "", key, type == json_type_array ? "an array" : "an object");
	return NULL;
}

static bool next_item(struct loader *loader, struct json_items *items)
{
	const bool found = !loader->err && json_items_next(items);

	loader->err = loader->err ?: items->err;
	return found;
}

static void get_columns(struct loader *loader, struct json_object *object,
			const struct row_type *type, void *row)
{
	ARRAY_FOR_EACH(column, &type->columns) {
		struct json_object *value = json_object_object_get(
			column->section ?
				member(loader, object, column->section, json_type_object) :
				object,
			column->name);

		if (value && !json_value_field(value, column, &loader->snapshot->names, row))
			refuse(loader, row == loader->snapshot ? "" : type->name,
			       column_path(column).text, json_value_expected(column));
	}
}

static void get_single(struct loader *loader, struct json_object *object,
		       const struct row_type *type, void *row)
{
	fields_clear(type, row);
	get_columns(loader, object, type, row);
}

static void get_term(struct loader *loader, const char *where, const char *name,
		     struct json_object *value, struct sheet *sheet)
{
	/* Only /proc leaves a line unknown. */
	const bool unknown = !value && snapshot_is_from(loader->snapshot, SOURCE_PROC);
	int64_t bytes = UNKNOWN;

	if ((!unknown && !json_value_integer(value, &bytes)) ||
	    !field_add_to_sheet(sheet, name, bytes))
		refuse(loader, where, name, "a possible number of bytes");
}

/* A line that is absent may be newer than the report, but then its total adds up without it. */
static void check_absent_lines(struct loader *loader, struct json_object *totals,
			       struct json_object *lines, const struct sheet *sheet)
{
	for (enum line line = 0; line < LINE_COUNT; line++) {
		const struct line_info *info = &line_infos[line];
		int64_t bytes;

		if (!json_object_object_get_ex(lines, info->name, NULL) &&
		    (!json_value_integer(json_object_object_get(totals, total_names[info->total]),
					 &bytes) ||
		     bytes != sheet_total(sheet, info->total)))
			refuse(loader, line_rows.name, info->name, "there");
	}
}

static void get_sheet(struct loader *loader, struct json_object *object, struct sheet *sheet)
{
	static const char *const terms[] = { TERM_PHYSICAL, TERM_OVER_ACCOUNTED };
	struct json_object *totals = member(loader, object, total_rows.name, json_type_object);
	struct json_object *lines = member(loader, object, line_rows.name, json_type_object);
	struct json_object_iter line;

	if (!totals || !lines) {
		refuse(loader, "", totals ? line_rows.name : total_rows.name, "there");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(terms); i++)
		get_term(loader, total_rows.name, terms[i],
			 json_object_object_get(totals, terms[i]), sheet);
	json_object_object_foreachC(lines, line)
		get_term(loader, line_rows.name, line.key, line.val, sheet);
	check_absent_lines(loader, totals, lines, sheet);
}

/* Returns whether the object has the list at all. */
static bool get_rows(struct loader *loader, struct json_object *object, const struct row_type *type,
		     struct array *rows)
{
	struct json_object *array = member(loader, object, type->name, json_type_array);
	AUTO(json_items_free) struct json_items items = json_items_of(loader->file, array);

	while (next_item(loader, &items)) {
		struct json_object *item = items.item;
		void *row = fields_push(type, rows);

		if (!row) {
			no_memory(loader);
			break;
		}
		if (!json_object_is_type(item, json_type_object))
			refuse(loader, "", type->name, "an array of objects");
		get_columns(loader, item, type, row);
		if (type == &node_rows)
			get_sheet(loader, item, &((struct node *)row)->sheet);
		if (type->child && get_rows(loader, item, type->child, list_children(type, row)))
			loader->snapshot->verbose |= type->child == &mapping_rows;
	}
	if (type == &reference_rows &&
	    references_pool(&loader->snapshot->reference_pool, (struct references *)rows))
		no_memory(loader);
	return array;
}

static bool get_list(struct loader *loader, struct json_object *root, enum list_id id)
{
	return get_rows(loader, root, lists[id].type, list_rows(&lists[id], loader->snapshot));
}

static void require_list(struct loader *loader, struct json_object *root, enum list_id id)
{
	if (!get_list(loader, root, id))
		refuse(loader, "", lists[id].type->name, "there");
}

static void get_blind_spots(struct loader *loader, struct json_object *root)
{
	const struct row_type *type = lists[LIST_BLIND_SPOTS].type;
	struct json_object *array = member(loader, root, type->name, json_type_array);
	AUTO(json_items_free) struct json_items items = json_items_of(loader->file, array);
	struct snapshot *snapshot = loader->snapshot;

	while (next_item(loader, &items)) {
		void *row = fields_push(type, &snapshot->blind_spots.any);

		if (!row)
			no_memory(loader);
		else if (!json_value_field(items.item, type->columns.items, &snapshot->names, row))
			refuse(loader, "", type->name, "an array of sentences");
	}
}

static void get_self(struct loader *loader, struct json_object *root)
{
	struct json_object *self = member(loader, root, "self", json_type_object);
	struct json_object_iter component;

	if (!self)
		return;
	json_object_object_foreachC(self, component)
	{
		int64_t bytes = UNKNOWN;

		if (component.val && !json_value_integer(component.val, &bytes))
			refuse(loader, "self", component.key, "a number of bytes");
		if (strcmp(component.key, "total") != 0 &&
		    snapshot_add_self(loader->snapshot, component.key, bytes))
			no_memory(loader);
	}
}

static void get_report(struct loader *loader, struct json_object *root)
{
	struct json_object *trace = member(loader, root, trace_row.name, json_type_object);
	struct snapshot *snapshot = loader->snapshot;

	get_single(loader, root, &capture_row, snapshot);
	get_sheet(loader, root, &snapshot->sheet);
	get_single(loader, member(loader, root, system_row.name, json_type_object), &system_row,
		   &snapshot->system);
	get_single(loader, trace, &trace_row, &snapshot->trace);
	snapshot->traced = trace;
	require_list(loader, root, LIST_PROCESSES);
	require_list(loader, root, LIST_HOLDINGS);
	require_list(loader, root, LIST_CGROUPS);
	get_list(loader, root, LIST_NODES);
	get_list(loader, root, LIST_FINDINGS);
	get_list(loader, root, LIST_CHECKS);
	get_list(loader, root, LIST_LIMITS);
	get_list(loader, root, LIST_EVENTS);
	get_self(loader, root);
}

static const struct {
	const char *key; /* that only this document has */
	const char *lack;
} documents[] = {
	[STORE_REPORT] = { "system",
			   "is not a memacct report; save one with: memacct --format json" },
	[STORE_FILES] = { "files", "has no files stored; they are in a recording, and in the JSON "
				   "of memacct files" },
	[STORE_ALLOCATORS] = { "allocators", "has no allocators stored; they are in a recording, "
					     "and in the JSON of memacct allocators" },
};

static int check_kind(const char *path, struct json_object *root, enum store_document document)
{
	struct json_object *value;
	int64_t schema;

	if (!json_object_object_get_ex(root, "schema", &value))
		return log_error(-EBADMSG, "%s is JSON, but not a memacct report: it has no schema",
				 path);
	if (!json_value_integer(value, &schema) || schema < 1)
		return log_error(-EBADMSG, "%s is damaged: schema should be a whole number above 0",
				 path);
	if (schema > SCHEMA_KNOWN)
		return log_error(-EBADMSG,
				 "%s has the newer schema %" PRId64
				 ", and this version knows schema %d; upgrade memacct",
				 path, schema, SCHEMA_KNOWN);
	if (!json_object_object_get(root, documents[document].key))
		return log_error(-ENODATA, "%s %s", path, documents[document].lack);
	return 0;
}

int saved_report_load(const char *path, struct json_file *file, enum store_document document,
		      struct snapshot *snapshot)
{
	struct json_object *root = json_file_root(file);
	struct loader loader = { path, file, snapshot, check_kind(path, root, document) };

	if (!json_value_time(json_object_object_get(root, "time"), &snapshot->time_ns))
		refuse(&loader, "", "time", "like 2026-01-31T12:00:00.000Z");
	get_single(&loader, root, &origin_row, snapshot);
	snapshot->source = snapshot->source ?: SOURCE_BPF;
	get_blind_spots(&loader, root);
	if (document == STORE_REPORT) {
		get_report(&loader, root);
	} else if (document == STORE_FILES) {
		require_list(&loader, root, LIST_FILES);
	} else {
		require_list(&loader, root, LIST_ALLOCATORS);
		require_list(&loader, root, LIST_ALLOCATOR_TOTALS);
		require_list(&loader, root, LIST_FREE_BLOCKS);
	}
	return loader.err;
}
