// SPDX-License-Identifier: MIT
/* Writes every list of a snapshot by its column table. */
#include "store/insert.h"

#include "base/cleanup.h"
#include "base/hash.h"
#include "store/field.h"
#include "store/lists.h"
#include "store/schema.h"

struct inserter {
	struct database *db;
	const struct snapshot *snapshot;
	long long id;
	sqlite3_stmt *find_name;
	sqlite3_stmt *touch_name;
	sqlite3_stmt *add_name;
};

static int64_t name_id(struct inserter *inserter, const char *text)
{
	const int hash = (int)hash_bytes(text, strlen(text));
	sqlite3_stmt *find = inserter->find_name;
	struct database *db = inserter->db;
	int64_t id;
	bool touched;

	sqlite3_bind_int(find, 1, hash);
	sqlite3_bind_text(find, 2, text, -1, SQLITE_STATIC);
	if (!database_step(db, find)) {
		sqlite3_bind_int(inserter->add_name, 1, hash);
		sqlite3_bind_text(inserter->add_name, 2, text, -1, SQLITE_STATIC);
		database_step(db, inserter->add_name);
		return sqlite3_last_insert_rowid(db->handle);
	}
	id = sqlite3_column_int64(find, 0);
	touched = sqlite3_column_int64(find, 1) == inserter->id;
	sqlite3_reset(find);
	if (!touched) {
		sqlite3_bind_int64(inserter->touch_name, 1, id);
		database_step(db, inserter->touch_name);
	}
	return id;
}

static void bind_column(struct inserter *inserter, sqlite3_stmt *insert, int index,
			const struct column *column, const void *row)
{
	if (!column_is_known(column, row) || !column_exists(column, inserter->snapshot->traced))
		sqlite3_bind_null(insert, index);
	else if (column->type == COLUMN_TEXT)
		sqlite3_bind_int64(insert, index,
				   name_id(inserter, COLUMN_FIELD(const char *, column, row)));
	else if (column->type == COLUMN_REAL)
		sqlite3_bind_double(insert, index, COLUMN_FIELD(double, column, row));
	else if (column->type == COLUMN_FLAG)
		sqlite3_bind_int(insert, index, COLUMN_FIELD(bool, column, row));
	else
		sqlite3_bind_int64(insert, index, COLUMN_FIELD(int64_t, column, row));
}

/* Binds from the first parameter on, and runs the statement. */
static void put_row(struct inserter *inserter, sqlite3_stmt *statement, const struct row_type *type,
		    const void *row)
{
	int index = 1;

	ARRAY_FOR_EACH(column, &type->columns)
		if (schema_has_column(column))
			bind_column(inserter, statement, index++, column, row);
	database_step(inserter->db, statement);
}

/* Writes a name, or else a parameter, and a comma for each column. */
static void list_columns(sqlite3_str *sql, const struct row_type *type, bool names)
{
	ARRAY_FOR_EACH(column, &type->columns)
		if (schema_has_column(column))
			sqlite3_str_appendf(sql, names ? "\"%w\", " : "?, ",
					    schema_column_name(column).text);
}

enum keys {
	BY_SNAPSHOT,
	BY_POSITION,
	BY_PARENT
};

/* The keys are the last parameters: the position last, and the parent before it. */
static sqlite3_stmt *prepare_insert(struct inserter *inserter, const char *table,
				    const struct row_type *type, enum keys keys)
{
	static const char *const names[] = { "", ", position", ", parent, position" };
	static const char *const parameters[] = { "", ", ?", ", ?, ?" };
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, "INSERT INTO stored_%s (", table);
	list_columns(sql, type, true);
	sqlite3_str_appendf(sql, "snapshot%s) VALUES (", names[keys]);
	list_columns(sql, type, false);
	sqlite3_str_appendf(sql, "%lld%s)", inserter->id, parameters[keys]);
	return database_prepare_built(inserter->db, sql);
}

static void put_single(struct inserter *inserter, const char *table, const struct row_type *type,
		       const void *row)
{
	AUTO(statement_close)
	sqlite3_stmt *insert = prepare_insert(inserter, table, type, BY_SNAPSHOT);

	put_row(inserter, insert, type, row);
}

static void put_rows(struct inserter *inserter, sqlite3_stmt *insert, const struct row_type *type,
		     const struct array *rows)
{
	for (size_t i = 0; i < rows->count && !inserter->db->err; i++) {
		sqlite3_bind_int64(insert, sqlite3_bind_parameter_count(insert), (int64_t)i);
		put_row(inserter, insert, type, row_at(type, rows, i));
	}
}

static void put_mappings(struct inserter *inserter)
{
	const struct snapshot *snapshot = inserter->snapshot;
	AUTO(statement_close)
	sqlite3_stmt *insert = prepare_insert(inserter, "mappings", &mapping_rows, BY_PARENT);

	ARRAY_FOR_EACH(process, &snapshot->processes) {
		sqlite3_bind_int64(insert, sqlite3_bind_parameter_count(insert) - 1,
				   process - snapshot->processes.items);
		put_rows(inserter, insert, &mapping_rows, &process->mappings.any);
	}
}

/* The references of one row that hold in one way, by processes near each other. */
struct holders {
	struct reference way;
	int64_t first;
	uint64_t mask;
};

/* Returns how many of `groups` it filled from `*next` on, all within one mask's reach. */
static size_t group_holders(const struct snapshot *snapshot, const struct references *references,
			    size_t *next, struct holders groups[SCHEMA_MASK_BITS])
{
	size_t count = 0;

	for (; *next < references->list.count && count < SCHEMA_MASK_BITS; ++*next) {
		const struct reference reference = references_at(references, *next);
		const struct process *process = snapshot_process(snapshot, reference.pid);
		struct holders *group = groups;
		int64_t position;

		if (!process)
			continue;
		position = process - snapshot->processes.items;
		if (count && (position - groups[0].first >= SCHEMA_MASK_BITS ||
			      position < groups[count - 1].first))
			break;
		while (group < groups + count && (group->way.fd != reference.fd ||
						  strcmp(group->way.via, reference.via) != 0))
			group++;
		if (group == groups + count)
			groups[count++] = (struct holders){ reference, position, 0 };
		group->mask |= UINT64_C(1) << (position - group->first);
	}
	return count;
}

static void put_holders(struct inserter *inserter, sqlite3_stmt *insert,
			const struct holders *group)
{
	sqlite3_bind_int64(insert, 2, group->first);
	sqlite3_bind_int64(insert, 3, (int64_t)group->mask);
	sqlite3_bind_int64(insert, 4, name_id(inserter, group->way.via));
	if (group->way.fd == UNKNOWN)
		sqlite3_bind_null(insert, 5);
	else
		sqlite3_bind_int64(insert, 5, group->way.fd);
	database_step(inserter->db, insert);
}

static void put_references(struct inserter *inserter, const struct list *list)
{
	const struct array *rows = list_rows(list, inserter->snapshot);
	AUTO(statement_close)
	sqlite3_stmt *insert = database_prepare(inserter->db,
						"INSERT INTO stored_%s (snapshot, parent, first, "
						"mask, via, fd) VALUES (%lld, ?, ?, ?, ?, ?)",
						list->references, inserter->id);

	for (size_t i = 0; i < rows->count && !inserter->db->err; i++) {
		const struct references *references =
			(const void *)row_children(list->type, row_at(list->type, rows, i));

		sqlite3_bind_int64(insert, 1, (int64_t)i);
		for (size_t next = 0; next < references->list.count;) {
			struct holders groups[SCHEMA_MASK_BITS];
			size_t count = group_holders(inserter->snapshot, references, &next, groups);

			for (size_t j = 0; j < count; j++)
				put_holders(inserter, insert, &groups[j]);
		}
	}
}

static void put_list(struct inserter *inserter, const struct list *list)
{
	AUTO(statement_close)
	sqlite3_stmt *insert = prepare_insert(inserter, list->name, list->type, BY_POSITION);

	put_rows(inserter, insert, list->type, list_rows(list, inserter->snapshot));
	if (list->references)
		put_references(inserter, list);
}

static void put_term(struct inserter *inserter, sqlite3_stmt *insert, const char *name,
		     int64_t bytes)
{
	sqlite3_bind_int64(insert, 1, name_id(inserter, name));
	if (bytes == UNKNOWN)
		sqlite3_bind_null(insert, 2);
	else
		sqlite3_bind_int64(insert, 2, bytes);
	database_step(inserter->db, insert);
}

static void put_sheet(struct inserter *inserter, int node, const struct sheet *sheet)
{
	AUTO(statement_close)
	sqlite3_stmt *insert = database_prepare(
		inserter->db,
		"INSERT INTO stored_lines (snapshot, node, line, bytes) VALUES (%lld, %d, ?, ?)",
		inserter->id, node);

	put_term(inserter, insert, TERM_PHYSICAL, sheet->physical);
	put_term(inserter, insert, TERM_OVER_ACCOUNTED, sheet->over_accounted);
	for (enum line line = 0; line < LINE_COUNT; line++)
		put_term(inserter, insert, line_infos[line].name, sheet->lines[line]);
}

static void put_heading(struct inserter *inserter)
{
	const struct snapshot *snapshot = inserter->snapshot;
	AUTO(statement_close) sqlite3_stmt *update = NULL;
	sqlite3_str *sql = sqlite3_str_new(NULL);

	put_single(inserter, "snapshots", &origin_row, snapshot);
	sqlite3_str_appendall(sql, "UPDATE stored_snapshots SET (");
	list_columns(sql, &capture_row, true);
	sqlite3_str_appendall(sql, "time_ns, verbose) = (");
	list_columns(sql, &capture_row, false);
	sqlite3_str_appendf(sql, "%lld, %d) WHERE snapshot = %lld", (long long)snapshot->time_ns,
			    snapshot->verbose, inserter->id);
	update = database_prepare_built(inserter->db, sql);
	put_row(inserter, update, &capture_row, snapshot);
}

static void inserter_release(struct inserter *inserter)
{
	statement_close(&inserter->find_name);
	statement_close(&inserter->touch_name);
	statement_close(&inserter->add_name);
}

void insert_snapshot(struct database *db, const struct snapshot *snapshot)
{
	const long long id =
		database_integer(db, "SELECT coalesce(max(snapshot), 0) + 1 FROM stored_snapshots");
	AUTO(inserter_release)
	struct inserter inserter = {
		.db = db,
		.snapshot = snapshot,
		.id = id,
		.find_name = database_prepare(
			db, "SELECT id, last_snapshot FROM names WHERE hash = ? AND text = ?"),
		.touch_name = database_prepare(
			db, "UPDATE names SET last_snapshot = %lld WHERE id = ?", id),
		.add_name = database_prepare(
			db, "INSERT INTO names (hash, text, last_snapshot) VALUES (?, ?, %lld)",
			id),
	};

	put_heading(&inserter);
	put_single(&inserter, "system", &system_row, &snapshot->system);
	if (snapshot->traced)
		put_single(&inserter, "trace", &trace_row, &snapshot->trace);
	put_sheet(&inserter, SCHEMA_MACHINE, &snapshot->sheet);
	ARRAY_FOR_EACH(node, &snapshot->nodes)
		put_sheet(&inserter, (int)(node - snapshot->nodes.items), &node->sheet);
	for (enum list_id list = 0; list < LIST_COUNT; list++)
		put_list(&inserter, &lists[list]);
	if (snapshot->verbose)
		put_mappings(&inserter);
}
