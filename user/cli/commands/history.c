// SPDX-License-Identifier: MIT
/* `memacct history`: the snapshots of a recording or a folder, and what grows across them. */
#include "output/history.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "cli/command.h"
#include "cli/write_result.h"
#include "sinks/output_file.h"
#include "cli/option_rules.h"
#include "cli/show_snapshot.h"
#include "cli/filter_check.h"
#include "output/format/csv.h"
#include "output/html/html.h"
#include "store/store.h"

#define REPORT_PATTERN "memacct-*.json"

enum {
	CSV_SNAPSHOTS,
	CSV_GROWTH
};

static const char *const tables[] = {
	[CSV_SNAPSHOTS] = "snapshots", [CSV_GROWTH] = "growth", NULL
};

static int append(struct history *history, size_t index, const struct store_summary *summary)
{
	const struct moment moment = {
		.number = (int64_t)index + 1,
		.time_ns = summary->time_ns,
		.trigger = summary->trigger,
		.boot_id = summary->boot_id,
		.sheet = summary->sheet,
		.available = summary->system.available,
	};

	return history_append(history, &moment);
}

static int load_recorded(void *store, size_t index, struct snapshot **out)
{
	return store_load(store, index, out);
}

static int read_recording(struct history *history, const char *source)
{
	AUTO(store_close) struct store *store = NULL;
	size_t last;
	int err = store_open(source, &store, &last);

	for (size_t i = 0; !err && i <= last; i++)
		err = append(history, i, store_summary(store, i));
	return err ? err : history_rank(history, load_recorded, store);
}

/* The reports that `record --dir` wrote. */
struct folder {
	const char *path;
	struct dirent **entries; /* by name, which is by time */
	size_t count;
	const struct history *history;
};

static void folder_free(struct folder *folder)
{
	for (size_t i = 0; i < folder->count; i++)
		free(folder->entries[i]);
	free(folder->entries);
}

static int is_report(const struct dirent *entry)
{
	return fnmatch(REPORT_PATTERN, entry->d_name, 0) == 0;
}

/* To be freed. NULL without memory. */
static char *report_path(const struct folder *folder, size_t index)
{
	char *path;

	return asprintf(&path, "%s/%s", folder->path, folder->entries[index]->d_name) < 0 ? NULL :
											    path;
}

static int folder_check_output(const struct folder *folder, const struct options *options)
{
	int err = 0;

	for (size_t i = 0; !err && options->output && i < folder->count; i++) {
		AUTO(memory_free) char *path = report_path(folder, i);

		err = path ? show_check_output(options, path) : -ENOMEM;
	}
	return err;
}

static int folder_read(const struct folder *folder, size_t index, struct snapshot **out)
{
	AUTO(memory_free) char *path = report_path(folder, index);
	struct stat status;

	if (!path)
		return -ENOMEM;
	/* A recorder may have pruned it since the listing. */
	if (stat(path, &status) != 0)
		return errno == ENOENT ? log_error(-ESTALE, "%s is no longer there", path) :
					 log_errno(-errno, "cannot read %s", path);
	/* A FIFO would wait for ever. */
	if (!S_ISREG(status.st_mode))
		return log_error(-EINVAL, "%s is not a regular file", path);
	return store_read(path, STORE_REPORT, out);
}

static int load_filed(void *context, size_t index, struct snapshot **out)
{
	const struct folder *folder = context;

	return folder_read(folder, folder->history->moments.items[index].number - 1, out);
}

/* A JSON report has no summary, so only those that the ranking will read are listed. */
static int read_folder(struct history *history, const char *path, const struct options *options)
{
	AUTO(folder_free) struct folder folder = { .path = path, .history = history };
	const int count = scandir(path, &folder.entries, is_report, alphasort);
	size_t steps;
	int err;

	if (count < 0)
		return log_errno(-errno, "cannot list %s", path);
	folder.count = count;
	err = folder_check_output(&folder, options);
	if (err)
		return err;
	steps = MIN(folder.count, HISTORY_MAX_SAMPLED);
	if (steps < folder.count)
		log_message("reading %zu of the %d reports in %s, evenly spread", steps, count,
			    path);
	for (size_t step = 0; step < steps; step++) {
		const size_t index = history_spread(step, steps, folder.count);
		AUTO(snapshot_free) struct snapshot *report = NULL;

		err = folder_read(&folder, index, &report);
		if (!err)
			err = append(history, index,
				     &(struct store_summary){ .time_ns = report->time_ns,
							      .boot_id = report->boot_id,
							      .trigger = report->trigger,
							      .sheet = report->sheet,
							      .system = report->system });
		if (err && err != -ESTALE)
			return err;
	}
	if (!history->moments.count)
		return log_error(-ENOENT,
				 "%s has no reports named " REPORT_PATTERN
				 "; record --dir writes them with --format json",
				 path);
	return history_rank(history, load_filed, &folder);
}

static int write_csv(FILE *out, const struct history *history, const struct options *options)
{
	const bool narrowed = options->given & (OPTION(PID) | OPTION(CGROUP) | OPTION(TOP));
	AUTO(selection_free) struct selection moments = { 0 };
	int err;

	if (options->given & OPTION(TABLE) ? options->own_table == CSV_GROWTH : narrowed) {
		csv_write_rows(out, &history->ranking, false);
		return 0;
	}
	err = selection_fill(&moments, &moment_rows, &history->moments.any, &history->query.filter);
	if (!err)
		csv_write_rows(out, &moments, false);
	return err;
}

static int render(FILE *out, const struct style *style, const void *history,
		  const struct options *options)
{
	if (options->format == FORMAT_TEXT)
		return history_write_text(out, style, history, options->given & OPTION(VERBOSE));
	if (options->format == FORMAT_JSON)
		return history_write_json(out, history);
	if (options->format == FORMAT_HTML)
		return html_write_history(out, history);
	return write_csv(out, history, options);
}

static int check_matches(const struct history *history)
{
	const struct filter *filter = &history->query.filter;

	if (history->matched)
		return 0;
	if (filter->pid)
		return log_error(-ESRCH,
				 "none of the %zu snapshots read has a process with pid %" PRId64
				 "%s",
				 history->sampled.count, filter->pid,
				 filter->cgroup ? " in that cgroup" : "");
	if (filter->cgroup)
		(void)filter_log_no_cgroup(filter->cgroup, " in the snapshots that were read");
	return 0;
}

static int run(const struct options *options)
{
	AUTO(history_delete) struct history *history = history_new(&options->query);
	const char *source = options->operands[0];
	struct stat status;
	int err = options_check_table(options);

	if (!err)
		err = history ? output_file_check(options->output) : -ENOMEM;
	if (!err)
		err = show_check_output(options, source);
	if (!err && stat(source, &status) == 0 && S_ISDIR(status.st_mode))
		err = read_folder(history, source, options);
	else if (!err)
		err = read_recording(history, source);
	if (err)
		return err == -ENOMEM ? log_errno(err, "cannot go through %s", source) : err;
	return check_matches(history) ?: write_result(options, render, history);
}

const struct command history_command = {
	.name = "history",
	.summary = "List a recording's snapshots, and rank what grows across them",
	.operands = "FILE",
	.min_operands = 1,
	.max_operands = 1,
	.operand_kind = VALUE_FILE,
	.options = OPTION(TERSE) | OPTION(VERBOSE) | OPTION(PID) | OPTION(CGROUP) | OPTION(TOP) |
		   OPTION(FORMAT) | OPTION(TABLE) | OPTION(BYTES) | OPTION(OUTPUT),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV) | FORMAT(HTML),
	.tables = tables,
	.option_help = { [OPTION_VERBOSE] = "List every snapshot, and all that grew",
			 [OPTION_TOP] = "Rank only the first N" },
	.examples = "  memacct history night.db                 What grew overnight?\n"
		    "  memacct history night.db@480             The same, up to snapshot 480\n"
		    "  memacct history night.db --cgroup /db    Within one cgroup\n"
		    "  memacct history reports/                 The JSON files of record --dir\n"
		    "  memacct history night.db --format csv    The totals, for a spreadsheet\n",
	.run = run,
};
