// SPDX-License-Identifier: MIT
/* Allocation sites as JSON. */
#include "model/row_types.h"
#include "output/format/json_writer.h"
#include "output/leaks/leaks.h"

static void write_heap(struct json_writer *writer, const struct site_list *list)
{
	if (!(list->kinds & 1U << SITE_HEAP)) {
		json_write_text(writer, "heap", NULL);
		return;
	}
	json_begin_object(writer, "heap");
	json_write_integer(writer, "live", site_list_total(list, SITE_HEAP).bytes);
	json_write_integer(writer, "resident", list->resident_bytes);
	json_end_object(writer);
}

static void write_site(struct json_writer *writer, const struct site *site)
{
	json_begin_object(writer, NULL);
	json_write_columns(writer, &site_rows, site);
	json_begin_array(writer, "pids");
	ARRAY_FOR_EACH(owner, &site->owners)
		if (owner->pid)
			json_write_integer(writer, NULL, owner->pid);
	json_end_array(writer);
	json_begin_array(writer, "owners");
	ARRAY_FOR_EACH(owner, &site->owners) {
		json_begin_object(writer, NULL);
		json_write_integer(writer, "pid", owner->pid ? owner->pid : UNKNOWN);
		json_write_text(writer, "comm", owner->comm);
		json_write_integer(writer, "bytes", owner->bytes);
		json_end_object(writer);
	}
	json_end_array(writer);
	json_begin_array(writer, "stack");
	ARRAY_FOR_EACH(frame, &site->frames)
		if (!(*frame)->inlined)
			json_write_text(writer, NULL, (*frame)->symbol);
	json_end_array(writer);
	json_begin_array(writer, "frames");
	ARRAY_FOR_EACH(frame, &site->frames)
		json_write_row(writer, NULL, &site_frame_rows, *frame);
	json_end_array(writer);
	json_end_object(writer);
}

static void write_command(struct json_writer *writer, const struct command_outcome *command)
{
	if (!command) {
		json_write_text(writer, "command", NULL);
		return;
	}
	json_begin_object(writer, "command");
	json_write_text(writer, "name", command->name);
	json_write_integer(writer, "pid", command->pid);
	json_write_integer(writer, "exit_status", command->exit_status);
	json_write_integer(writer, "signal", command->signal);
	json_end_object(writer);
}

static const struct column ending_columns[] = {
	COLUMN(struct site_list, process_ended, "process_ended", FLAG, "during the trace"),
};

static const struct row_type ending_row = { ROW_LAYOUT(struct site_list, ending_columns) };

int leaks_write_json(FILE *out, const struct leaks_view *view)
{
	struct json_writer writer = { .out = out, .indented_levels = 2 };
	const struct site_list *list = view->list;

	json_begin_document(&writer, list->time_ns);
	write_command(&writer, view->command);
	json_write_columns(&writer, &ending_row, list);
	json_write_integer(&writer, "intervals", list->intervals);

	json_begin_object(&writer, "trace");
	json_write_columns(&writer, &trace_row, &list->trace);
	json_write_integer(&writer, "lost_bytes", list->lost_bytes);
	json_end_object(&writer);

	json_begin_object(&writer, "totals");
	for (enum site_kind kind = 0; kind < SITE_KINDS; kind++)
		json_write_integer(&writer, site_kind_name(kind),
				   site_list_total(list, kind).bytes);
	json_end_object(&writer);
	write_heap(&writer, list);

	json_begin_array(&writer, site_rows.name);
	ARRAY_FOR_EACH(row, &view->sites->rows)
		write_site(&writer, *row);
	json_end_array(&writer);

	json_begin_array(&writer, "blind_spots");
	ARRAY_FOR_EACH(sentence, &list->blind_spots)
		json_write_text(&writer, NULL, *sentence);
	json_end_array(&writer);
	return json_end_document(&writer);
}
