// SPDX-License-Identifier: MIT
/* `memacct files`: the files that fill the page cache. */
#include <string.h>

#include "cli/command.h"
#include "cli/option_rules.h"
#include "cli/show_snapshot.h"
#include "model/trim.h"
#include "output/format/csv.h"
#include "output/file_list.h"

#define TERSE_ROWS 20

static size_t row_limit(const struct options *options)
{
	if (options->query.top)
		return options->query.top;
	return options->format == FORMAT_TEXT && !(options->given & OPTION(VERBOSE)) ? TERSE_ROWS :
										       SIZE_MAX;
}

/* Naming a file is the costly part. One more than is shown tells whether there are more. */
static size_t files_needed(const struct options *options)
{
	const char *sort = options->query.sort;
	const size_t limit = row_limit(options);

	if (limit == SIZE_MAX || options->given & FILTERS ||
	    (sort && strcmp(sort, file_rows.order[0]) != 0))
		return SIZE_MAX;
	return limit + 1;
}

static int render(FILE *out, const struct style *style, const struct view *view,
		  const struct options *options)
{
	if (options->format == FORMAT_TEXT)
		return files_write_text(out, style, view, row_limit(options));
	if (options->format == FORMAT_JSON)
		return files_write_json(out, view);
	csv_write_rows(out, &view->tables[TABLE_FILES], false);
	return 0;
}

static void explain(const struct options *options, const struct snapshot *snapshot)
{
	if (snapshot->files.count > TRIM_ROWS && snapshot->trimmed)
		log_message("%s has only the %d largest files; record -v keeps all", options->from,
			    TRIM_ROWS);
}

static int run(const struct options *options)
{
	const struct show_request request = {
		.live.files = files_needed(options),
		.explain = explain,
	};
	int err = options_check_sort(options, &file_rows);

	return err ? err : show_snapshot(options, &request, render);
}

const struct command files_command = {
	.name = "files",
	.summary = "List the files that fill the page cache",
	.options = OPTION(TERSE) | OPTION(VERBOSE) | FILTERS | OPTION(SORT) | OPTION(TOP) |
		   OPTION(FORMAT) | OPTION(BYTES) | OPTION(OUTPUT) | OPTION(FROM) |
		   OPTION(MAX_MEMORY) | OPTION(THREADS) | OPTION(SOURCE),
	.needs_census = true,
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
	.option_help = { [OPTION_VERBOSE] = "List every file" },
	.columns = &file_rows,
	.examples = "  memacct files                         The 20 largest\n"
		    "  memacct files --sort dirty            What waits to be written\n"
		    "  memacct files --pid 812               What one process has open or mapped\n"
		    "  memacct files --format csv -o f.csv   All of them, for a spreadsheet\n",
	.run = run,
};
