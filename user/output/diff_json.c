// SPDX-License-Identifier: MIT
/* A diff as one JSON document. */
#include "base/clock.h"
#include "analysis/diff_table.h"
#include "output/diff.h"
#include "output/report/report.h"

static const struct column pair_columns[] = {
	COLUMN(struct diff, rebooted, "rebooted", FLAG, "A and B are from different boots"),
	COLUMN(struct diff, other_host, "other_host", FLAG, "and from different machines"),
	COLUMN(struct diff, reversed, "reversed", FLAG, "B is older than A"),
};

static const struct row_type pair_row = { .name = "pair", ROW_LAYOUT(struct diff, pair_columns) };

static void write_side(struct json_writer *writer, const char *key, const struct snapshot *snapshot)
{
	json_begin_object(writer, key);
	json_write_text(writer, "time", clock_text(snapshot->time_ns).text);
	json_write_columns(writer, &origin_row, snapshot);
	report_json_blind_spots(writer, snapshot);
	json_end_object(writer);
}

static void write_sizes(struct json_writer *writer, const struct selection *selection)
{
	json_begin_object(writer, selection->type->name);
	ARRAY_FOR_EACH(item, &selection->rows) {
		const struct sheet_row *row = *item;

		json_write_integer(writer, row->name, row->bytes);
	}
	json_end_object(writer);
}

int diff_write_json(FILE *out, const struct diff *diff)
{
	struct json_writer writer = { .out = out, .indented_levels = 2, .traced = diff->traced };

	json_begin_document(&writer, diff->after->time_ns);
	write_side(&writer, "before", diff->before);
	write_side(&writer, "after", diff->after);
	json_write_columns(&writer, &pair_row, diff);
	json_begin_array(&writer, "notes");
	ARRAY_FOR_EACH(note, &diff->notes)
		json_write_text(&writer, NULL, *note);
	json_end_array(&writer);
	json_write_row(&writer, system_row.name, &system_row, &diff->system);
	if (diff->query.by != BY_PROCESS)
		json_write_text(&writer, "grouped_by", grouping_names[diff->query.by]);
	ARRAY_FOR_EACH(compared, &diff_tables) {
		const struct selection *selection = &diff->tables[compared->table].selection;

		if (compared->table == TABLE_TOTALS || compared->table == TABLE_LINES)
			write_sizes(&writer, selection);
		else if (selection->type)
			json_write_selection(&writer, selection);
	}
	return json_end_document(&writer);
}
