// SPDX-License-Identifier: MIT
/* The report as one JSON document. */
#include "analysis/verdict.h"
#include "base/cleanup.h"
#include "output/format/json_writer.h"
#include "output/report/report.h"
#include "output/report/text_sections.h"

static void write_sizes(struct json_writer *writer, const char *key, const struct sheet_row *rows,
			size_t count)
{
	json_begin_object(writer, key);
	for (size_t i = 0; i < count; i++)
		json_write_integer(writer, rows[i].name, rows[i].bytes);
	json_end_object(writer);
}

static void write_sheet(struct json_writer *writer, const struct sheet *sheet)
{
	struct sheet_rows rows;

	sheet_rows_fill(&rows, sheet);
	write_sizes(writer, total_rows.name, rows.totals, ARRAY_SIZE(rows.totals));
	write_sizes(writer, line_rows.name, rows.lines, ARRAY_SIZE(rows.lines));
}

static void write_rough_lines(struct json_writer *writer, const struct snapshot *snapshot)
{
	json_begin_array(writer, "estimated_lines");
	for (enum line line = 0; line < LINE_COUNT; line++)
		if (snapshot_line_is_rough(snapshot, line))
			json_write_text(writer, NULL, line_infos[line].name);
	json_end_array(writer);
}

static void write_nodes(struct json_writer *writer, const struct snapshot *snapshot)
{
	json_begin_array(writer, node_rows.name);
	ARRAY_FOR_EACH(node, &snapshot->nodes) {
		json_begin_object(writer, NULL);
		json_write_columns(writer, &node_rows, node);
		write_sheet(writer, &node->sheet);
		json_end_object(writer);
	}
	json_end_array(writer);
}

void report_json_begin(struct json_writer *writer, const struct snapshot *snapshot)
{
	json_begin_document(writer, snapshot->time_ns);
	json_write_columns(writer, &origin_row, snapshot);
}

void report_json_blind_spots(struct json_writer *writer, const struct snapshot *snapshot)
{
	json_begin_array(writer, "blind_spots");
	ARRAY_FOR_EACH(sentence, &snapshot->blind_spots)
		json_write_text(writer, NULL, *sentence);
	json_end_array(writer);
}

static void write_self(struct json_writer *writer, const struct snapshot *snapshot)
{
	int64_t total = snapshot->self.count ? 0 : UNKNOWN;

	json_begin_object(writer, "self");
	ARRAY_FOR_EACH(component, &snapshot->self) {
		json_write_integer(writer, component->name, component->bytes);
		total = value_add(total, component->bytes);
	}
	json_write_integer(writer, "total", total);
	json_end_object(writer);
}

static void write_capture(struct json_writer *writer, const struct view *view)
{
	const struct selection *tables = view->tables;
	struct snapshot shown = *view->snapshot;

	shown.partial |= tables[TABLE_PROCESSES].rows.count < shown.processes.count ||
			 tables[TABLE_HOLDINGS].rows.count < shown.holdings.count ||
			 tables[TABLE_CGROUPS].rows.count < shown.cgroups.count;
	json_write_columns(writer, &capture_row, &shown);
}

static void write_verdict(struct json_writer *writer, const struct snapshot *snapshot)
{
	AUTO(memory_free) char *text = text_verdict_sentences(snapshot);
	const struct verdict verdict = verdict_judge(snapshot);

	if (!text)
		writer->err = -ENOMEM;
	json_begin_object(writer, "verdict");
	json_write_text(writer, "state", verdict_states[verdict.level]);
	json_begin_array(writer, "causes");
	for (size_t i = 0; i < verdict.cause_count; i++)
		json_write_text(writer, NULL, verdict.causes[i]);
	json_end_array(writer);
	json_write_text(writer, "text", text);
	json_end_object(writer);
}

int report_write_json(FILE *out, const struct view *view)
{
	const struct snapshot *snapshot = view->snapshot;
	struct json_writer writer = {
		.out = out,
		.indented_levels = 2, /* a line for each row */
		.traced = snapshot->traced,
		.verbose = snapshot->verbose,
	};

	report_json_begin(&writer, snapshot);
	write_capture(&writer, view);
	write_verdict(&writer, snapshot);
	write_sheet(&writer, &snapshot->sheet);
	write_rough_lines(&writer, snapshot);
	json_write_row(&writer, system_row.name, &system_row, &snapshot->system);
	write_nodes(&writer, snapshot);
	if (view->query.by != BY_PROCESS) {
		json_write_text(&writer, "grouped_by", grouping_names[view->query.by]);
		json_write_selection(&writer, &view->tables[TABLE_GROUPS]);
	}
	for (enum table table = TABLE_FIRST_LIST; table < TABLE_REPORT_END; table++)
		json_write_selection(&writer, &view->tables[table]);
	if (snapshot->traced)
		json_write_row(&writer, trace_row.name, &trace_row, &snapshot->trace);
	else
		json_write_text(&writer, trace_row.name, NULL);
	report_json_blind_spots(&writer, snapshot);
	write_self(&writer, snapshot);
	return json_end_document(&writer);
}
