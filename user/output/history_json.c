// SPDX-License-Identifier: MIT
/* A history as one JSON document. */
#include "output/history.h"
#include "output/report/report.h"

static void write_trend(struct json_writer *writer, const struct history *history,
			const struct trend *trend)
{
	json_begin_object(writer, NULL);
	json_write_columns(writer, &trend_rows, trend);
	json_begin_array(writer, "series");
	for (size_t i = 0; i < history->sampled.count; i++)
		if (history->moments.items[history->sampled.items[i]].sampled)
			json_write_integer(writer, NULL, trend->series[i]);
	json_end_array(writer);
	json_end_object(writer);
}

int history_write_json(FILE *out, const struct history *history)
{
	struct json_writer writer = { .out = out, .indented_levels = 2 };

	report_json_begin(&writer, history->last);
	json_begin_array(&writer, moment_rows.name);
	ARRAY_FOR_EACH(moment, &history->moments)
		json_write_row(&writer, NULL, &moment_rows, moment);
	json_end_array(&writer);
	json_begin_array(&writer, trend_rows.name);
	ARRAY_FOR_EACH(trend, &history->ranking.rows)
		write_trend(&writer, history, *trend);
	json_end_array(&writer);
	json_begin_array(&writer, event_rows.name);
	ARRAY_FOR_EACH(event, &history->events)
		json_write_row(&writer, NULL, &event_rows, event);
	json_end_array(&writer);
	if (history->sizer.result.cgroup)
		json_write_row(&writer, sizing_row.name, &sizing_row, &history->sizer.result);
	else
		json_write_text(&writer, sizing_row.name, NULL);
	return json_end_document(&writer);
}
