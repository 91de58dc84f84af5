// SPDX-License-Identifier: MIT
/* `memacct why`: the references that keep memory alive, as a tree. */
#include "base/cleanup.h"
#include <ctype.h>

#include "cli/hint.h"
#include "cli/show_snapshot.h"
#include "model/trim.h"
#include "output/why_tree.h"

static const char *subject_of(const struct options *options)
{
	return options->operand_count ? options->operands[0] : NULL;
}

static void offer(const struct options *options, enum option_id id, struct choices *out)
{
	(void)options;
	if (id != OPTION_OPERAND)
		return;
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		choices_add(out, total_names[total], NULL, 0);
	for (enum line line = 0; line < LINE_COUNT; line++)
		choices_add(out, line_infos[line].name, line_infos[line].meaning, 0);
}

static int refuse_subject(const struct options *options)
{
	const char *subject = subject_of(options);
	struct choices subjects = { 0 };

	if (isdigit((unsigned char)*subject))
		return hint_extra_operand(options, subject);
	offer(options, OPTION_OPERAND, &subjects);
	if (choices_nearest(&subjects, subject))
		return log_error(ERR_USAGE, "'%s' is neither a line nor a total%s", subject,
				 choices_hint(&subjects, subject).text);
	log_message("'%s' is neither a line nor a total; choose from", subject);
	for (enum total total = 0; total < TOTAL_COUNT; total++) {
		(void)fprintf(stderr, "  %s\n", total_names[total]);
		for (enum line line = 0; line < LINE_COUNT; line++)
			if (line_infos[line].total == total)
				(void)fprintf(stderr, "    %-20s %s\n", line_infos[line].name,
					      line_infos[line].meaning);
	}
	return ERR_USAGE;
}

static int render(FILE *out, const struct style *style, const struct view *view,
		  const struct options *options)
{
	const struct why_query query = {
		.subject = subject_of(options),
		.filter = view->query.filter,
		.top = view->query.top,
		.whole_processes = !view->snapshot->verbose,
		.brief = options->format == FORMAT_TEXT && !(options->given & OPTION(VERBOSE)),
	};
	AUTO(why_free) struct why *why = NULL;
	int err = why_new(view->snapshot, &query, &why);

	if (err)
		return err;
	if (options->format == FORMAT_JSON)
		return why_write_json(out, view->snapshot, why);
	return why_write_text(out, style, view->snapshot, why);
}

static void explain(const struct options *options, const struct snapshot *snapshot)
{
	if (!snapshot->verbose && why_needs_mappings(why_lines(subject_of(options))))
		log_message(
			"%s has no mappings stored, so each process's mapped memory is one row; "
			"record -v and report -v keep them",
			options->from);
	if (snapshot->trimmed && snapshot->holdings.count > TRIM_ROWS)
		log_message(
			"%s has the holders of only the %d largest holdings; record -v keeps all",
			options->from, TRIM_ROWS);
}

static int run(const struct options *options)
{
	const uint64_t lines = why_lines(subject_of(options));
	const bool verbose = options->given & OPTION(VERBOSE);
	const struct show_request request = {
		.live = { .verbose = verbose || why_needs_mappings(lines),
			  .every_file = verbose,
			  .deep = options->given & OPTION(DEEP) },
		.mappings_optional = !verbose && why_spans_mappings(lines),
		.explain = explain,
	};

	return lines ? show_snapshot(options, &request, render) : refuse_subject(options);
}

const struct command why_command = {
	.name = "why",
	.summary = "Show what keeps memory alive, from cgroup to pages",
	.operands = "[LINE]",
	.max_operands = 1,
	.options = OPTION(TERSE) | OPTION(VERBOSE) | FILTERS | OPTION(CMDLINE) | OPTION(TOP) |
		   OPTION(FORMAT) | OPTION(BYTES) | OPTION(OUTPUT) | OPTION(FROM) |
		   OPTION(MAX_MEMORY) | OPTION(THREADS) | OPTION(SOURCE) | OPTION(DEEP),
	.formats = FORMAT(TEXT) | FORMAT(JSON),
	.option_help = { [OPTION_TOP] = "List only the first N rows under each" },
	.examples = "  memacct why                   All memory that is in use\n"
		    "  memacct why cache.shmem       One line of the report\n"
		    "  memacct why kernel --top 20   One total, with 20 rows under each\n"
		    "  memacct why kernel --deep     With the references from each driver\n"
		    "  memacct why --pid 812         What one process maps and holds\n"
		    "  memacct why --cgroup /db      What fills a cgroup\n",
	.offer = offer,
	.run = run,
};
