// SPDX-License-Identifier: MIT
/* Derives the tables and views of a recording from the column tables. */
#include "store/schema.h"

#include <string.h>

#include "base/cleanup.h"
#include "store/field.h"
#include "store/lists.h"

#define TYPES_MAX 2

/* A table with columns from the model. */
struct table {
	const char *name;
	const char *keys; /* the primary key */
	const struct row_type *types[TYPES_MAX];
	const char *view; /* what its view selects before those columns */
};

static const struct table fixed_tables[] = {
	{ "snapshots",
	  NULL,
	  { &origin_row, &capture_row },
	  "snapshot, strftime('%Y-%m-%dT%H:%M:%fZ', time_ns / 1000000 / 1000.0, 'unixepoch') "
	  "AS time, time_ns, verbose" },
	{ "system", "snapshot", { &system_row }, "snapshot" },
	{ "trace", "snapshot", { &trace_row }, "snapshot" },
	{ "mappings",
	  "snapshot, parent, position",
	  { &mapping_rows },
	  "snapshot, (SELECT pid FROM stored_processes p "
	  "WHERE p.snapshot = t.snapshot AND p.position = t.parent) AS pid" },
};

#define TABLE_COUNT (ARRAY_SIZE(fixed_tables) + LIST_COUNT)

static struct table table_at(size_t index)
{
	const struct list *list;

	if (index < ARRAY_SIZE(fixed_tables))
		return fixed_tables[index];
	list = &lists[index - ARRAY_SIZE(fixed_tables)];
	return (struct table){ list->name,
			       "snapshot, position",
			       { list->type },
			       list->references ? "snapshot, position" : "snapshot" };
}

#define FOR_EACH_COLUMN(column, table)                                                             \
	for (size_t type = 0; type < TYPES_MAX && (table)->types[type]; type++)                    \
		ARRAY_FOR_EACH(column, &(table)->types[type]->columns)                             \
			if (schema_has_column(column))

bool schema_has_column(const struct column *column)
{
	return column->type != COLUMN_PIDS;
}

struct column_text schema_column_name(const struct column *column)
{
	struct column_text name = column_path(column);
	char *dot = strchr(name.text, '.');

	if (dot)
		*dot = '_';
	return name;
}

static const char *sql_type(const struct column *column)
{
	return column->type == COLUMN_REAL ? "REAL" : "INT";
}

static void run_built(struct database *db, sqlite3_str *sql)
{
	AUTO(statement_close) sqlite3_stmt *statement = database_prepare_built(db, sql);

	database_step(db, statement);
}

static void create_table(struct database *db, const struct table *table)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, "CREATE TABLE stored_%s (%s", table->name,
			    table->keys ?:
					  "snapshot INTEGER PRIMARY KEY, time_ns INT, verbose INT");
	FOR_EACH_COLUMN(column, table)
	sqlite3_str_appendf(sql, ", \"%w\" %s", schema_column_name(column).text, sql_type(column));
	if (table->keys)
		sqlite3_str_appendf(sql, ", PRIMARY KEY (%s)) WITHOUT ROWID", table->keys);
	else
		sqlite3_str_appendall(sql, ")");
	run_built(db, sql);
}

static void add_view_column(sqlite3_str *sql, const struct column *column)
{
	const struct column_text name = schema_column_name(column);

	if (column->type == COLUMN_TEXT)
		sqlite3_str_appendf(sql, ", (SELECT text FROM names WHERE id = t.\"%w\") AS",
				    name.text);
	else
		sqlite3_str_appendall(sql, ",");
	sqlite3_str_appendf(sql, " \"%w\"", name.text);
}

/* Newer columns come last, for scripts that read SELECT * by position. */
static void create_view(struct database *db, const struct table *table)
{
	sqlite3_str *sql = sqlite3_str_new(NULL);

	sqlite3_str_appendf(sql, "CREATE VIEW %s AS SELECT %s", table->name, table->view);
	for (unsigned int edition = 0; edition <= COLUMN_EDITION_NEWEST; edition++) {
		FOR_EACH_COLUMN(column, table)
		{
			if (column->edition == edition)
				add_view_column(sql, column);
		}
	}
	sqlite3_str_appendf(sql, " FROM stored_%s t", table->name);
	run_built(db, sql);
}

static void create_references(struct database *db, const char *name)
{
	database_run(db,
		     "CREATE TABLE stored_%s (snapshot, parent, first, mask, via, fd, "
		     "PRIMARY KEY (snapshot, parent, first)) WITHOUT ROWID",
		     name);
	database_run(db,
		     "CREATE VIEW %s AS SELECT r.snapshot, r.parent AS position, p.pid, "
		     "n.text AS via, r.fd FROM stored_%s r JOIN names n ON n.id = r.via "
		     "JOIN stored_processes p ON p.snapshot = r.snapshot AND p.position "
		     "BETWEEN r.first AND r.first + %d AND (r.mask >> (p.position - r.first)) & 1",
		     name, name, SCHEMA_MASK_BITS - 1);
}

static void create_lines(struct database *db)
{
	static const char source[] = "FROM stored_lines l JOIN names n ON n.id = l.line";
	sqlite3_str *totals = sqlite3_str_new(NULL);

	database_run(db, "CREATE TABLE stored_lines (snapshot, node, line, bytes, "
			 "PRIMARY KEY (snapshot, node, line)) WITHOUT ROWID");
	database_run(db,
		     "CREATE VIEW lines AS SELECT snapshot, text AS line, bytes %s "
		     "WHERE node = %d AND instr(text, '.')",
		     source, SCHEMA_MACHINE);
	database_run(db,
		     "CREATE VIEW node_lines AS SELECT l.snapshot, o.id AS node, text AS line, "
		     "bytes %s JOIN stored_nodes o ON o.snapshot = l.snapshot "
		     "AND o.position = l.node WHERE instr(text, '.')",
		     source);
	sqlite3_str_appendall(totals,
			      "CREATE VIEW totals AS SELECT snapshot, "
			      "sum(bytes * (text = '" TERM_PHYSICAL "')) AS " TERM_PHYSICAL);
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		sqlite3_str_appendf(totals, ", sum(bytes * (instr(text, '%s.') = 1)) AS %s",
				    total_names[total], total_names[total]);
	sqlite3_str_appendf(
		totals, ", sum(bytes * (text = '%s')) AS %s %s WHERE node = %d GROUP BY snapshot",
		TERM_OVER_ACCOUNTED, TERM_OVER_ACCOUNTED, source, SCHEMA_MACHINE);
	run_built(db, totals);
}

void schema_create(struct database *db)
{
	database_run(db, "PRAGMA application_id = %d", RECORDING_APPLICATION_ID);
	database_run(db, "PRAGMA user_version = %d", RECORDING_FORMAT);
	/* An index on the text itself would store each name a second time. */
	database_run(db, "CREATE TABLE names (id INTEGER PRIMARY KEY, hash INT, "
			 "last_snapshot INT, text TEXT)");
	database_run(db, "CREATE INDEX names_by_hash ON names (hash)");
	for (size_t i = 0; i < TABLE_COUNT; i++) {
		const struct table table = table_at(i);

		create_table(db, &table);
		create_view(db, &table);
	}
	database_run(db, "CREATE INDEX snapshots_by_time ON stored_snapshots (time_ns)");
	create_lines(db);
	for (enum list_id id = 0; id < LIST_COUNT; id++)
		if (lists[id].references)
			create_references(db, lists[id].references);
}

static bool table_has(struct database *db, const struct table *table, const char *name)
{
	AUTO(statement_close)
	sqlite3_stmt *all = database_prepare(db, "SELECT * FROM stored_%s", table->name);

	for (int i = 0; i < sqlite3_column_count(all); i++)
		if (sqlite3_stricmp(sqlite3_column_name(all, i), name) == 0)
			return true;
	return false;
}

static void upgrade_table(struct database *db, const struct table *table)
{
	bool grown = false;

	FOR_EACH_COLUMN(column, table)
	{
		const struct column_text name = schema_column_name(column);

		if (table_has(db, table, name.text))
			continue;
		database_run(db, "DROP VIEW IF EXISTS %s", table->name);
		database_run(db, "ALTER TABLE stored_%s ADD COLUMN \"%w\" %s", table->name,
			     name.text, sql_type(column));
		grown = true;
	}
	if (grown)
		create_view(db, table);
}

bool schema_lacks_list(struct database *db, const struct list *list)
{
	return list->optional &&
	       !database_integer(db, "SELECT count(*) FROM sqlite_master WHERE name = 'stored_%q'",
				 list->name);
}

void schema_upgrade(struct database *db)
{
	for (enum list_id id = 0; id < LIST_COUNT; id++) {
		const struct table table = table_at(ARRAY_SIZE(fixed_tables) + id);

		if (!schema_lacks_list(db, &lists[id]))
			continue;
		create_table(db, &table);
		create_view(db, &table);
	}
	for (size_t i = 0; i < TABLE_COUNT; i++) {
		const struct table table = table_at(i);

		upgrade_table(db, &table);
	}
}

static void delete_rows(struct database *db, const char *table, long long snapshot)
{
	database_run(db, "DELETE FROM stored_%s WHERE snapshot <= %lld", table, snapshot);
}

void schema_delete_through(struct database *db, int64_t snapshot)
{
	for (size_t i = 0; i < TABLE_COUNT; i++)
		delete_rows(db, table_at(i).name, snapshot);
	for (enum list_id id = 0; id < LIST_COUNT; id++)
		if (lists[id].references)
			delete_rows(db, lists[id].references, snapshot);
	delete_rows(db, "lines", snapshot);
	database_run(db, "DELETE FROM names WHERE last_snapshot <= %lld", (long long)snapshot);
}
