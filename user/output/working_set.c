// SPDX-License-Identifier: MIT
/* Resident against touched memory. */
#include "output/working_set.h"

#include "base/cleanup.h"
#include "output/format/paragraph.h"
#include "output/report/report.h"
#include "output/report/text_sections.h"
#include "output/format/text_table.h"

static int write_mappings(FILE *out, const struct style *style,
			  const struct touched_process *process)
{
	AUTO(selection_free) struct selection mappings = { 0 };
	struct text_layout layout = { .type = &touched_mapping_rows };
	struct paragraph text;

	(void)fputc('\n', out);
	text = paragraph_begin(out, style, COLOUR_BOLD, style_count(process->pid).text);
	paragraph_phrase(&text, "%s", process->comm);
	paragraph_end(&text);
	text_layout_add(&layout, "start type resident working_set file");
	return selection_fill(&mappings, layout.type, &process->mappings.any, &(struct filter){ 0 }) ?:
		       text_table_write(out, style, &layout, &mappings, SIZE_MAX);
}

static void write_charges(FILE *out, const struct style *style, const struct working_set *set)
{
	struct paragraph text = paragraph_begin(out, style, COLOUR_BOLD, "For a limit:");

	paragraph_words(
		&text,
		"the cgroup needs about %s. It is charged %s, mapped or not, and without swap %s of that cannot be reclaimed: anonymous memory, tmpfs and the kernel's.",
		style_size(style, set->needs).text, style_size(style, set->charged).text,
		style_size(style, set->unreclaimable).text);
	paragraph_end(&text);
}

int working_set_write_text(FILE *out, const struct style *style,
			   const struct working_set_view *view)
{
	const struct working_set *set = view->set;
	struct text_layout layout = { .type = &touched_process_rows };
	struct paragraph text = paragraph_begin(out, style, COLOUR_BOLD, "Working set:");
	int err;

	paragraph_words(&text, "%s of %s resident (%s) was touched in %.1f s.",
			style_size(style, set->working_set).text,
			style_size(style, set->resident).text,
			style_share(set->working_set, set->resident).text, set->seconds);
	if (set->processes.count > 1)
		paragraph_words(&text, "Shared pages count once here, and in every row below.");
	paragraph_end(&text);
	if (set->needs > 0)
		write_charges(out, style, set);
	(void)fputc('\n', out);

	text_layout_add(&layout, "pid resident working_set comm");
	text_layout_add_known(&layout, "cmdline", &view->processes);
	err = text_table_write(out, style, &layout, &view->processes, SIZE_MAX);
	for (size_t i = 0; view->snapshot->verbose && i < view->processes.rows.count && !err; i++)
		err = write_mappings(out, style, view->processes.rows.items[i]);

	(void)fputc('\n', out);
	text = paragraph_begin(out, style, COLOUR_BOLD, "Method:");
	paragraph_words(&text, "%s. %s", set->method, set->disturbs);
	paragraph_end(&text);
	text_write_blind_spots(out, style, view->snapshot, true);
	return err;
}

int working_set_write_json(FILE *out, const struct working_set_view *view)
{
	struct json_writer writer = { .out = out,
				      .indented_levels = 2,
				      .verbose = view->snapshot->verbose };

	report_json_begin(&writer, view->snapshot);
	json_write_columns(&writer, &working_set_row, view->set);
	json_write_selection(&writer, &view->processes);
	report_json_blind_spots(&writer, view->snapshot);
	return json_end_document(&writer);
}
