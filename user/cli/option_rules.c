// SPDX-License-Identifier: MIT
/* Defaults and checks that need the whole command line. */
#include "cli/option_rules.h"

#include <string.h>

#include "cli/command.h"
#include "cli/option_words.h"
#include "machine/tracing.h"

unsigned int options_tracers(const struct options *options)
{
	return options->given & OPTION(TRACE) ? options->trace : TRACE_ALL;
}

void options_note_ending(const struct options *options)
{
	const char *dot = options->output ? strrchr(options->output, '.') : NULL;
	struct choices formats = { 0 };

	option_known_words(options->command, OPTION_FORMAT, &formats);
	if (dot && !(options->given & OPTION(FORMAT)) && strcmp(dot, ".text") != 0 &&
	    choices_find(&formats, dot + 1))
		log_message("%s gets text, whatever its name; add --format %s", options->output,
			    dot + 1);
}

enum table options_table(const struct options *options)
{
	if (options->given & OPTION(TABLE))
		return options->table;
	if (options->query.by == BY_CGROUP)
		return TABLE_CGROUPS;
	return options->query.by == BY_PROCESS ? TABLE_PROCESSES : TABLE_GROUPS;
}

int options_check_table(const struct options *options)
{
	const enum table table = options_table(options);

	if (options->given & OPTION(TABLE) && options->format != FORMAT_CSV)
		return log_error(ERR_USAGE, "--table needs --format csv");
	if (options->command->tables)
		return 0;
	if (table == TABLE_GROUPS && options->query.by == BY_PROCESS)
		return log_error(ERR_USAGE, "--table groups needs --by, such as --by comm");
	if (table != TABLE_MAPPINGS && !table_type(table)->order[0] &&
	    options->given & (OPTION(SORT) | OPTION(TOP)))
		return log_error(ERR_USAGE, "--sort and --top do not apply to %s",
				 table_type(table)->name);
	return 0;
}

/* What ps and smem call a column. */
static const char *own_column_name(const char *foreign)
{
	static const char *const names[][2] = {
		{ "pss", "weighted" },
		{ "rss", "resident" },
		{ "uss", "unique" },
		{ "vsz", "virtual" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcasecmp(foreign, names[i][0]) == 0)
			return names[i][1];
	return foreign;
}

int options_check_sort(const struct options *options, const struct row_type *type)
{
	const char *sort = options->query.sort;
	struct choices columns = { 0 };

	if (!sort || column_find(type, sort))
		return 0;
	choices_add_columns(&columns, type);
	return log_error(ERR_USAGE, "--sort: %s have no column '%s'; choose from %s%s", type->name,
			 sort, choices_join(&columns).text,
			 choices_hint(&columns, own_column_name(sort)).text);
}

int options_check_source(const struct options *options)
{
	if (options->from && options->given & OPTION(SOURCE))
		return log_error(ERR_USAGE,
				 "--source is for the running machine; drop it, or --from");
	if (options->source != CHOOSE_PROC)
		return 0;
	if (options->command->needs_census)
		return log_error(ERR_USAGE,
				 "%s needs --source bpf: /proc cannot tell what it shows",
				 options->command->name);
	if (options->given & OPTION(DEEP))
		return log_error(ERR_USAGE, "--deep needs --source bpf");
	if (options->trace)
		return log_error(ERR_USAGE, "--trace needs --source bpf");
	return 0;
}

const struct filter *options_cmdlines(const struct options *options)
{
	return options->given & OPTION(CMDLINE) ? &options->query.filter : NULL;
}

struct collector_config options_collector(const struct options *options, unsigned int tracers)
{
	return (struct collector_config){
		.source = options->source,
		.offers_proc = !options->command->needs_census,
		.trace = tracers,
		.threads = options->threads,
		.max_memory_bytes = options->max_memory_bytes,
	};
}
