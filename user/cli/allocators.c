// SPDX-License-Identifier: MIT
/* `memacct allocators`: how full each of the kernel's allocators is. */
#include "output/allocators.h"
#include "cli/command.h"
#include "cli/source.h"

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
	const struct source_request request = { .live.allocators = true };
	int err = options_check_sort(options, &allocator_rows);

	return err ? err : source_show(options, &request, render);
}

const struct command allocators_command = {
	.name = "allocators",
	.summary = "Show how full each of the kernel's allocators is",
	.options = OPTION(SORT) | OPTION(TOP) | OPTION(FORMAT) | OPTION(BYTES) | OPTION(OUTPUT) |
		   OPTION(FROM) | OPTION(MAX_MEMORY),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
	.columns = &allocator_rows,
	.examples = "  memacct allocators                 The largest of each kind\n"
		    "  memacct allocators --sort unused   Which slab caches are mostly empty?\n"
		    "  memacct allocators --format json   Every row, for a script\n",
	.run = run,
};
