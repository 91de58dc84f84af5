// SPDX-License-Identifier: MIT
/* `memacct allocators`: how full each of the kernel's allocators is. */
#include "output/allocators.h"
#include "cli/command.h"
#include "cli/option_rules.h"
#include "cli/show_snapshot.h"

static int render(FILE *out, const struct style *style, const struct view *view,
		  const struct options *options)
{
	if (options->format == FORMAT_TEXT)
		return allocators_write_text(out, style, view);
	if (options->format == FORMAT_JSON)
		return allocators_write_json(out, view);
	return allocators_write_csv(out, view);
}

static int run(const struct options *options)
{
	const struct show_request request = { .live.allocators = true };
	struct options chosen = *options;
	int err = options_check_sort(options, &allocator_rows);

	if (options->given & OPTION(VERBOSE) && !options->query.top)
		chosen.query.top = SIZE_MAX;
	return err ? err : show_snapshot(&chosen, &request, render);
}

const struct command allocators_command = {
	.name = "allocators",
	.summary = "Show how full each of the kernel's allocators is",
	.options = OPTION(TERSE) | OPTION(VERBOSE) | OPTION(SORT) | OPTION(TOP) | OPTION(FORMAT) |
		   OPTION(BYTES) | OPTION(OUTPUT) | OPTION(FROM) | OPTION(MAX_MEMORY) |
		   OPTION(THREADS) | OPTION(SOURCE),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
	.option_help = { [OPTION_VERBOSE] = "List every row",
			 [OPTION_TOP] = "List the first N rows of each kind" },
	.columns = &allocator_rows,
	.examples = "  memacct allocators                 The largest of each kind\n"
		    "  memacct allocators --sort unused   Which slab caches are mostly empty?\n"
		    "  memacct allocators --format json   Every row, for a script\n",
	.run = run,
};
