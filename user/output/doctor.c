// SPDX-License-Identifier: MIT
/* A diagnosis as text and JSON. */
#include "output/doctor.h"

#include <string.h>

#include "base/cleanup.h"
#include "model/row_types.h"
#include "output/format/json_writer.h"
#include "output/report/report.h"
#include "output/format/paragraph.h"

#define STATUS_WIDTH 8

static bool has_status(const struct feature *row, enum presence presence)
{
	return row->status == presence_names[presence];
}

static struct paragraph begin_status(FILE *out, const struct style *style, enum colour colour,
				     enum presence presence)
{
	(void)fprintf(out, "  %s%-*s%s", style_colour(style, colour), STATUS_WIDTH,
		      presence_names[presence], style_colour(style, COLOUR_NONE));
	return (struct paragraph){ out, style, STATUS_WIDTH + 3, STATUS_WIDTH + 2 };
}

static void write_names(FILE *out, const struct style *style, const struct feature *rows,
			size_t count, enum presence presence)
{
	struct paragraph line = { 0 };

	for (const struct feature *row = rows; row < rows + count; row++) {
		if (!has_status(row, presence))
			continue;
		if (!line.out)
			line = begin_status(out, style,
					    presence == PRESENCE_OK ? COLOUR_GOOD : COLOUR_NONE,
					    presence);
		paragraph_phrase(&line, "%s", row->name);
	}
	if (line.out)
		paragraph_end(&line);
}

static void write_title(FILE *out, const struct style *style, const char *title)
{
	(void)fprintf(out, "\n%s%s%s\n", style_colour(style, COLOUR_BOLD), title,
		      style_colour(style, COLOUR_NONE));
}

static void write_section(FILE *out, const struct style *style, const char *title,
			  const struct feature *rows, size_t count)
{
	write_title(out, style, title);
	for (const struct feature *row = rows; row < rows + count; row++) {
		struct paragraph line;

		if (!has_status(row, PRESENCE_MISSING))
			continue;
		line = begin_status(out, style, row->required ? COLOUR_ALARM : COLOUR_WARNING,
				    PRESENCE_MISSING);
		paragraph_words(&line, "%s: %s %s", row->name, row->hides, row->remedy ?: "");
		paragraph_end(&line);
	}
	write_names(out, style, rows, count, PRESENCE_UNTESTED);
	write_names(out, style, rows, count, PRESENCE_OK);
}

static bool explained_already(const struct diagnosis *diagnosis, const char *sentence)
{
	ARRAY_FOR_EACH(row, &diagnosis->features)
		if (strcmp(row->hides, sentence) == 0)
			return true;
	return false;
}

void doctor_write_text(FILE *out, const struct style *style, const struct diagnosis *diagnosis,
		       const struct snapshot *snapshot)
{
	struct paragraph line =
		paragraph_begin(out, style, diagnosis->can_report ? COLOUR_GOOD : COLOUR_ALARM,
				diagnosis->can_report ? "OK:" : "CANNOT REPORT:");
	bool titled = false;

	paragraph_words(&line, "memacct %s on Linux %s.",
			diagnosis->can_report ? "can account for memory" :
						"lacks something that it needs",
			snapshot->kernel_release ?: "?");
	paragraph_end(&line);
	write_section(out, style, "Features", diagnosis->features.items, diagnosis->features.count);
	write_section(out, style, "Tracepoints", diagnosis->tracepoints.items,
		      diagnosis->tracepoints.count);
	ARRAY_FOR_EACH(sentence, &snapshot->blind_spots) {
		if (explained_already(diagnosis, *sentence))
			continue;
		if (!titled)
			write_title(out, style, "Other blind spots of a report taken now");
		titled = true;
		line = paragraph_begin(out, style, COLOUR_NONE, "-");
		paragraph_words(&line, "%s", *sentence);
		paragraph_end(&line);
	}
}

int doctor_write_json(FILE *out, const struct diagnosis *diagnosis, const struct snapshot *snapshot)
{
	AUTO(selection_free) struct selection features = { 0 };
	AUTO(selection_free) struct selection tracepoints = { 0 };
	struct json_writer writer = { .out = out, .indented_levels = 2 };
	static const struct column columns[] = {
		COLUMN(struct diagnosis, can_report, "can_report", FLAG,
		       "nothing required is missing"),
	};
	static const struct row_type verdict = { ROW_LAYOUT(struct diagnosis, columns) };

	if (selection_fill(&features, &feature_rows, &diagnosis->features.any, NULL) ||
	    selection_fill(&tracepoints, &tracepoint_rows, &diagnosis->tracepoints.any, NULL))
		return -ENOMEM;
	json_begin_document(&writer, snapshot->time_ns);
	json_write_columns(&writer, &origin_row, snapshot);
	json_write_columns(&writer, &verdict, diagnosis);
	json_write_selection(&writer, &features);
	json_write_selection(&writer, &tracepoints);
	report_json_blind_spots(&writer, snapshot);
	return json_end_document(&writer);
}
