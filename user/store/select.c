// SPDX-License-Identifier: MIT
/* Reads columns by name, so that one which the file lacks stays unknown. */
#include "store/select.h"

#include <string.h>

#include "base/cleanup.h"
#include "store/field.h"
#include "store/lists.h"
#include "store/schema.h"
#include "store/validate.h"

#define SNAPSHOTS_MAX 1000000
#define QUERY_COLUMNS_MAX 64

struct selector {
	struct database *db;
	struct names *names;
	long long id;
	sqlite3_stmt *name;
	sqlite3_stmt *lines;
	size_t rows;
};

/* The rows that one table has for a snapshot. */
struct query {
	sqlite3_stmt *statement;
	const struct column *columns[QUERY_COLUMNS_MAX]; /* by index in the result */
};

static struct selector selector_begin(struct database *db, struct names *names)
{
	database_begin(db);
	return (struct selector){
		.db = db,
		.names = names,
		.name = database_prepare(db, "SELECT text FROM names WHERE rowid = ?"),
		.lines = database_prepare(db, "SELECT line, bytes FROM stored_lines "
					      "WHERE snapshot = ? AND node = ?"),
	};
}

static int selector_end(struct selector *selector)
{
	statement_close(&selector->name);
	statement_close(&selector->lines);
	if (selector->names->exhausted)
		database_no_memory(selector->db);
	return database_end(selector->db);
}

static int64_t integer_at(struct selector *selector, sqlite3_stmt *statement, int index)
{
	const int type = sqlite3_column_type(statement, index);

	if (type != SQLITE_INTEGER && type != SQLITE_NULL)
		database_damaged(selector->db, "a value that should be an integer is not");
	return type == SQLITE_INTEGER ? sqlite3_column_int64(statement, index) : UNKNOWN;
}

static const char *name_at(struct selector *selector, sqlite3_stmt *statement, int index)
{
	const char *text = NULL;

	sqlite3_bind_int64(selector->name, 1, integer_at(selector, statement, index));
	if (database_step(selector->db, selector->name))
		text = names_add(selector->names,
				 (const char *)sqlite3_column_text(selector->name, 0));
	sqlite3_reset(selector->name);
	if (!text)
		database_damaged(selector->db, "a name is missing");
	return text ?: "";
}

static void query_close(struct query *query)
{
	statement_close(&query->statement);
}

/* The `keys` come first in the result, and order it. */
static struct query query_open(struct selector *selector, const char *table,
			       const struct row_type *type, const char *keys)
{
	struct query query = {
		.statement = database_prepare(
			selector->db, "SELECT %s, * FROM stored_%s WHERE snapshot = ? ORDER BY %s",
			keys, table, keys),
	};

	for (int i = 0; i < MIN(sqlite3_column_count(query.statement), QUERY_COLUMNS_MAX); i++)
		ARRAY_FOR_EACH(column, &type->columns)
			if (schema_has_column(column) &&
			    sqlite3_stricmp(sqlite3_column_name(query.statement, i),
					    schema_column_name(column).text) == 0)
				query.columns[i] = column;
	sqlite3_bind_int64(query.statement, 1, selector->id);
	return query;
}

static void get_column(struct selector *selector, sqlite3_stmt *statement, int index,
		       const struct column *column, void *row)
{
	const int type = sqlite3_column_type(statement, index);

	if (type == SQLITE_NULL)
		return;
	if (column->type == COLUMN_TEXT)
		FIELD(const char *, column, row) = name_at(selector, statement, index);
	else if (column->type == COLUMN_REAL && (type == SQLITE_FLOAT || type == SQLITE_INTEGER))
		FIELD(double, column, row) = sqlite3_column_double(statement, index);
	else if (column->type == COLUMN_FLAG)
		FIELD(bool, column, row) = integer_at(selector, statement, index) != 0;
	else
		FIELD(int64_t, column, row) = integer_at(selector, statement, index);
}

static void get_row(struct selector *selector, const struct query *query, void *row)
{
	for (int i = 0; i < MIN(sqlite3_column_count(query->statement), QUERY_COLUMNS_MAX); i++)
		if (query->columns[i])
			get_column(selector, query->statement, i, query->columns[i], row);
}

static void *push_row(struct selector *selector, const struct row_type *type, struct array *rows)
{
	void *row = NULL;

	if (++selector->rows > ROWS_MAX)
		database_damaged(selector->db, "a snapshot has more than 20 million rows");
	else
		row = fields_push(type, rows);
	if (!row)
		database_no_memory(selector->db);
	return row;
}

static void add_row(struct selector *selector, const struct query *query,
		    const struct row_type *type, struct array *rows)
{
	void *row = push_row(selector, type, rows);

	if (row)
		get_row(selector, query, row);
}

/* Leaves the query on the snapshot's row, if there is one. */
static bool get_single(struct selector *selector, const struct query *query,
		       const struct row_type *type, void *row)
{
	fields_clear(type, row);
	sqlite3_reset(query->statement);
	sqlite3_bind_int64(query->statement, 1, selector->id);
	if (!database_step(selector->db, query->statement))
		return false;
	get_row(selector, query, row);
	return true;
}

static void get_sheet(struct selector *selector, int64_t node, struct sheet *sheet)
{
	sqlite3_stmt *lines = selector->lines;
	size_t terms = 0;

	sqlite3_bind_int64(lines, 1, selector->id);
	sqlite3_bind_int64(lines, 2, node);
	for (; database_step(selector->db, lines); terms++)
		if (!field_add_to_sheet(sheet, name_at(selector, lines, 0),
					integer_at(selector, lines, 1)))
			database_damaged(selector->db, "a line has an impossible size");
	if (!terms)
		database_damaged(selector->db, "a snapshot has no lines");
}

/* The children of the row at the position that the result starts with. */
static struct array *children_at(struct selector *selector, sqlite3_stmt *statement,
				 const struct row_type *type, const struct array *parents)
{
	const uint64_t position = integer_at(selector, statement, 0);

	if (position < parents->count)
		return list_children(type, row_at(type, parents, position));
	database_damaged(selector->db, "a row belongs to one that is missing");
	return NULL;
}

static void get_mappings(struct selector *selector, struct snapshot *snapshot)
{
	AUTO(query_close)
	struct query query = query_open(selector, "mappings", &mapping_rows, "parent, position");

	while (database_step(selector->db, query.statement)) {
		struct array *mappings = children_at(selector, query.statement, &process_rows,
						     &snapshot->processes.any);

		if (mappings)
			add_row(selector, &query, &mapping_rows, mappings);
	}
}

static void get_holders(struct selector *selector, sqlite3_stmt *statement,
			const struct snapshot *snapshot, struct array *references)
{
	const char *via = name_at(selector, statement, 3);
	const int64_t fd = integer_at(selector, statement, 4);
	uint64_t position = integer_at(selector, statement, 1);
	uint64_t mask = integer_at(selector, statement, 2);

	for (; mask && !selector->db->err; mask >>= 1, position++) {
		struct reference *reference = NULL;

		if (position >= snapshot->processes.count)
			database_damaged(selector->db,
					 "a reference is to a process that is missing");
		else if (mask & 1)
			reference = push_row(selector, &reference_rows, references);
		if (reference)
			*reference = (struct reference){ snapshot->processes.items[position].pid,
							 via, fd };
	}
}

/* A list that the pool had already takes no room, and so does not count against the limit. */
static void pool_holders(struct selector *selector, struct snapshot *snapshot, struct array *list)
{
	const size_t pool_bytes = snapshot->reference_pool.bytes, count = list ? list->count : 0;

	if (count && references_pool(&snapshot->reference_pool, (struct references *)list))
		database_no_memory(selector->db);
	if (snapshot->reference_pool.bytes == pool_bytes)
		selector->rows -= count;
}

static void get_references(struct selector *selector, const struct list *list,
			   struct snapshot *snapshot)
{
	AUTO(statement_close)
	sqlite3_stmt *statement = database_prepare(
		selector->db,
		"SELECT parent, first, mask, via, fd FROM stored_%s WHERE snapshot = %lld "
		"ORDER BY parent",
		list->references, selector->id);
	struct array *unpooled = NULL;

	while (database_step(selector->db, statement)) {
		struct array *references =
			children_at(selector, statement, list->type, list_rows(list, snapshot));

		if (references != unpooled)
			pool_holders(selector, snapshot, unpooled);
		unpooled = references;
		if (references && ((struct references *)references)->pooled)
			database_damaged(selector->db, "the references are out of order");
		else if (references)
			get_holders(selector, statement, snapshot, references);
	}
	pool_holders(selector, snapshot, unpooled);
}

static void get_list(struct selector *selector, const struct list *list, struct snapshot *snapshot)
{
	AUTO(query_close)
	struct query query = query_open(selector, list->name, list->type, "position");
	struct array *rows = list_rows(list, snapshot);

	while (database_step(selector->db, query.statement)) {
		if (integer_at(selector, query.statement, 0) != (int64_t)rows->count)
			database_damaged(selector->db, "a row is missing");
		add_row(selector, &query, list->type, rows);
	}
	if (list->references)
		get_references(selector, list, snapshot);
}

/* The queries for what a summary has, prepared once for all snapshots. */
struct heading {
	struct query origin;
	struct query capture;
	struct query system;
};

static struct heading heading_open(struct selector *selector)
{
	return (struct heading){
		query_open(selector, "snapshots", &origin_row, "time_ns, verbose"),
		query_open(selector, "snapshots", &capture_row, "snapshot"),
		query_open(selector, "system", &system_row, "snapshot"),
	};
}

static void heading_close(struct heading *heading)
{
	query_close(&heading->origin);
	query_close(&heading->capture);
	query_close(&heading->system);
}

static void get_heading(struct selector *selector, const struct heading *heading,
			struct snapshot *snapshot)
{
	struct database *db = selector->db;

	if (!get_single(selector, &heading->origin, &origin_row, snapshot)) {
		db->err = db->err ?:
				    log_error(-ESTALE, "that snapshot has been pruned from %s",
					      db->path);
		return;
	}
	snapshot->source = snapshot->source ?: SOURCE_BPF;
	snapshot->time_ns = integer_at(selector, heading->origin.statement, 0);
	snapshot->verbose = integer_at(selector, heading->origin.statement, 1) > 0;
	get_single(selector, &heading->capture, &capture_row, snapshot);
	get_single(selector, &heading->system, &system_row, &snapshot->system);
	get_sheet(selector, SCHEMA_MACHINE, &snapshot->sheet);
}

static void get_snapshot(struct selector *selector, unsigned int wanted, struct snapshot *snapshot)
{
	AUTO(heading_close) struct heading heading = heading_open(selector);
	AUTO(query_close)
	struct query trace = query_open(selector, "trace", &trace_row, "snapshot");

	get_heading(selector, &heading, snapshot);
	snapshot->traced = get_single(selector, &trace, &trace_row, &snapshot->trace);
	for (enum list_id id = 0; id < LIST_COUNT; id++)
		if (wanted & 1U << id && !schema_lacks_list(selector->db, &lists[id]))
			get_list(selector, &lists[id], snapshot);
	ARRAY_FOR_EACH(node, &snapshot->nodes)
		get_sheet(selector, node - snapshot->nodes.items, &node->sheet);
	if (wanted & 1U << LIST_PROCESSES)
		get_mappings(selector, snapshot);
}

int select_snapshot(struct database *db, int64_t id, unsigned int wanted, struct snapshot *snapshot)
{
	struct selector selector = selector_begin(db, &snapshot->names);

	selector.id = id;
	get_snapshot(&selector, wanted, snapshot);
	return selector_end(&selector);
}

static void get_ids(struct database *db, struct catalogue *catalogue)
{
	AUTO(statement_close)
	sqlite3_stmt *ids =
		database_prepare(db, "SELECT rowid FROM stored_snapshots ORDER BY rowid");

	while (database_step(db, ids)) {
		int64_t *id = ARRAY_PUSH(&catalogue->ids);

		if (!id)
			database_no_memory(db);
		else if (catalogue->ids.count > SNAPSHOTS_MAX)
			db->err = log_error(-EFBIG, "%s has more than the limit of %d snapshots",
					    db->path, SNAPSHOTS_MAX);
		else
			*id = sqlite3_column_int64(ids, 0);
	}
}

static void get_summaries(struct selector *selector, struct catalogue *catalogue)
{
	AUTO(heading_close) struct heading heading = heading_open(selector);
	struct database *db = selector->db;

	for (size_t i = 0; i < catalogue->ids.count && !db->err; i++) {
		struct store_summary *summary = ARRAY_PUSH(&catalogue->summaries);
		struct snapshot snapshot = { 0 };

		if (!summary) {
			database_no_memory(db);
			return;
		}
		selector->id = catalogue->ids.items[i];
		get_heading(selector, &heading, &snapshot);
		if (!db->err)
			db->err = validate_summary(db->path, snapshot.time_ns, &snapshot.system);
		*summary = store_summarise(&snapshot);
	}
}

struct store_summary store_summarise(const struct snapshot *snapshot)
{
	return (struct store_summary){
		.time_ns = snapshot->time_ns,
		.host = snapshot->host,
		.boot_id = snapshot->boot_id,
		.source = snapshot->source,
		.trigger = snapshot->trigger,
		.sheet = snapshot->sheet,
		.system = snapshot->system,
	};
}

int select_catalogue(struct database *db, bool summaries, struct catalogue *catalogue)
{
	struct selector selector = selector_begin(db, &catalogue->names);

	get_ids(db, catalogue);
	if (summaries)
		get_summaries(&selector, catalogue);
	return selector_end(&selector);
}
