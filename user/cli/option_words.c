// SPDX-License-Identifier: MIT
/* The words of each option whose value is one of a few. */
#include "cli/option_words.h"

#include "cli/command.h"
#include "model/site.h"
#include "machine/tracing.h"

static const char *const format_names[FORMAT_COUNT] = {
	[FORMAT_TEXT] = "text",	  [FORMAT_JSON] = "json",
	[FORMAT_CSV] = "csv",	  [FORMAT_PROMETHEUS] = "prometheus",
	[FORMAT_HTML] = "html",	  [FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof", [FORMAT_SVG] = "svg",
};

static void add_tables(const struct command *command, struct choices *out)
{
	for (int table = 0; command->tables && command->tables[table]; table++)
		choices_add(out, command->tables[table], NULL, table);
	for (int table = 0; !command->tables && table < TABLE_REPORT_END; table++)
		choices_add(out, table_type(table)->name, NULL, table);
}

void option_known_words(const struct command *command, enum option_id id, struct choices *out)
{
	switch (id) {
	case OPTION_BY:
		for (int by = 0; by < BY_COUNT; by++)
			choices_add(out, grouping_names[by], NULL, by);
		break;
	case OPTION_SORT:
		if (command->columns)
			choices_add_columns(out, command->columns);
		break;
	case OPTION_FORMAT:
		for (int format = 0; format < FORMAT_COUNT; format++)
			if (command->formats & 1U << format)
				choices_add(out, format_names[format], NULL, format);
		break;
	case OPTION_TABLE:
		add_tables(command, out);
		break;
	case OPTION_TRACE:
		choices_add(out, "faults", NULL, TRACE_FAULTS);
		choices_add(out, "mmap", NULL, TRACE_MMAP);
		choices_add(out, "pages", NULL, TRACE_PAGES);
		choices_add(out, "slab", NULL, TRACE_SLAB);
		choices_add(out, "none", NULL, 0);
		break;
	case OPTION_KIND:
		for (int kind = 0; kind < SITE_KINDS; kind++)
			choices_add(out, site_kind_name(kind), NULL, 1 << kind);
		break;
	case OPTION_SOURCE:
		choices_add(out, SOURCE_BPF, NULL, CHOOSE_BPF);
		choices_add(out, SOURCE_PROC, NULL, CHOOSE_PROC);
		choices_add(out, "auto", NULL, CHOOSE_AUTO);
		break;
	case OPTION_METHOD:
		choices_add(out, "idle", NULL, METHOD_IDLE);
		choices_add(out, "referenced", NULL, METHOD_REFERENCED);
		break;
	default:
		break;
	}
}

void option_offer(const struct options *options, enum option_id id, struct choices *out)
{
	if (options->command->offer)
		options->command->offer(options, id, out);
	if (!out->count)
		option_known_words(options->command, id, out);
}
