// SPDX-License-Identifier: MIT
/* Gets the snapshot that a command shows, and delivers what the command makes of it. */
#include "cli/show_snapshot.h"

#include <sys/sysinfo.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/heap.h"
#include "base/interrupt.h"
#include "cli/command.h"
#include "cli/fail_on.h"
#include "cli/filter_check.h"
#include "cli/option_rules.h"
#include "cli/write_result.h"
#include "kernel/cgroup/headroom.h"
#include "kernel/dump/envelope.h"
#include "model/cgroup_search.h"
#include "model/trim.h"
#include "sinks/output_file.h"
#include "store/store.h"

/* With less free memory, or less room in our cgroup, a half-used huge page is too much to waste. */
#define AMPLE_BYTES ((int64_t)256 << 20)

unsigned int show_tracers(const struct options *options)
{
	if (options->given & OPTION(TRACE))
		return options->trace;
	return options->duration_ns ? TRACE_ALL : 0;
}

static void wait_for_tracers(const struct collector *collector, const struct options *options)
{
	const bool tracing = collector_is_tracing(collector);

	if (!tracing && show_tracers(options)) {
		log_message("cannot trace (see the blind spots); reporting at once");
		return;
	}
	log_message("%s for %g s; Ctrl-C reports early", tracing ? "tracing" : "waiting",
		    (double)options->duration_ns / NS_PER_S);
	if (interrupt_wait(options->duration_ns) && isatty(STDERR_FILENO))
		(void)fputc('\n', stderr); /* after the terminal's ^C */
}

static int take_snapshot(const struct options *options, const struct collector_request *request,
			 struct snapshot **out)
{
	const struct collector_config config = options_collector(options, show_tracers(options));
	AUTO(interrupt_release) struct interrupt interrupt = { 0 };
	AUTO(collector_close) struct collector *collector = NULL;
	struct collector_request filtered = *request;
	int err;

	filtered.pid = filter_only_pid(&options->query.filter);
	filtered.cmdlines = options_cmdlines(options);
	if (!config.trace && !config.max_memory_bytes && headroom_bytes("") >= AMPLE_BYTES &&
	    get_avphys_pages() >= AMPLE_BYTES / getpagesize())
		heap_start_with_huge_pages();
	if (options->duration_ns)
		interrupt_hold(&interrupt);
	err = collector_open(&config, &collector);
	if (err)
		return err;
	if (options->duration_ns)
		wait_for_tracers(collector, options);
	return collector_snapshot(collector, &filtered, out);
}

static int check_stored(const struct options *options, const struct show_request *request,
			const struct snapshot *snapshot)
{
	const char *from = options->from;

	if (request->live.verbose && !snapshot->verbose && !request->mappings_optional)
		return log_error(-ENODATA,
				 "%s has no mappings stored; record -v and report -v keep them",
				 from);
	if (request->live.deep && !snapshot->deep && !envelope_looks_like_dump(from))
		return log_error(-ENODATA, "%s was made without --deep, which cannot be done later",
				 from);
	if (request->sorts_by_trace && !snapshot->traced)
		return log_error(-ENODATA, "%s has no tracing stored, which --sort %s needs", from,
				 options->query.sort);
	if (options->given & FILTERS && !snapshot->processes.count)
		return log_error(-ENODATA, "%s has no processes stored, which the filter needs",
				 from);
	return 0;
}

/* Drops what a census would not have gathered for this request, since it changes the output. */
static void narrow(struct snapshot *snapshot, const struct collector_request *request)
{
	size_t kept = 0;

	snapshot->verbose &= request->verbose;
	if (!snapshot->verbose)
		ARRAY_FOR_EACH(process, &snapshot->processes)
			ARRAY_FREE(&process->mappings);
	ARRAY_FOR_EACH(file, &snapshot->files)
		if (request->files > TRIM_ROWS || !kind_is(file->kind, KIND_REST))
			snapshot->files.items[kept++] = *file;
		else
			references_free(&file->references);
	snapshot->files.count = kept;
}

static enum store_document document_for(const struct collector_request *request)
{
	if (request->allocators)
		return STORE_ALLOCATORS;
	return request->files ? STORE_FILES : STORE_REPORT;
}

int show_check_output(const struct options *options, const char *source)
{
	if (store_is_at(source, options->output))
		return log_error(ERR_USAGE, "-o would overwrite the file that %s reads",
				 options->from ? "--from" : options->command->name);
	return 0;
}

int show_read(const struct options *options, const char *source,
	      const struct collector_request *request, struct snapshot **out)
{
	const struct collector_config config = { .dump = source,
						 .max_memory_bytes = options->max_memory_bytes };
	AUTO(collector_close) struct collector *collector = NULL;
	struct collector_request filtered = *request;
	int err;

	filtered.pid = filter_only_pid(&options->query.filter);
	filtered.cmdlines = options_cmdlines(options);
	if (envelope_looks_like_dump(source))
		err = collector_open(&config, &collector) ?:
			      collector_snapshot(collector, &filtered, out);
	else
		err = store_read(source, options->query.filter.cgroup, document_for(request), out);
	return err ?: show_adopt(options, *out);
}

int show_adopt(const struct options *options, struct snapshot *snapshot)
{
	if (!options_cmdlines(options))
		ARRAY_FOR_EACH(process, &snapshot->processes)
			process->cmdline = NULL;
	return filter_check_unambiguous(&options->query.filter, snapshot);
}

static bool has_cmdlines(const struct snapshot *snapshot)
{
	ARRAY_FOR_EACH(process, &snapshot->processes)
		if (process->cmdline)
			return true;
	return false;
}

static int load_snapshot(const struct options *options, const struct show_request *request,
			 struct snapshot **out)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	int err;

	err = show_check_output(options, options->from) ?:
		      show_read(options, options->from, &request->live, &snapshot);
	if (!err)
		err = check_stored(options, request, snapshot);
	if (err)
		return err;
	if (options->given & OPTION(MAX_MEMORY) && !envelope_looks_like_dump(options->from))
		log_message("--max-memory limits a census, so it does nothing with --from");
	if (options_cmdlines(options) && !has_cmdlines(snapshot))
		log_message(
			"%s has no command lines; record --cmdline and report --cmdline keep them",
			options->from);
	narrow(snapshot, &request->live);
	if (request->explain)
		request->explain(options, snapshot);
	*out = MOVE(snapshot);
	return 0;
}

/* A cgroup without processes is worth a word but no failure: even a removed one can hold memory. */
static int check_matches(const struct view *view)
{
	const struct filter *filter = &view->query.filter;

	if (view->tables[TABLE_PROCESSES].matched)
		return 0;
	if (filter_picks_processes(filter))
		return filter_log_unmatched(filter, "");
	/* The report tells of a cgroup that is gone by its events. */
	if (filter->cgroup && view->tables[TABLE_EVENTS].matched &&
	    !view->tables[TABLE_CGROUPS].matched)
		return 0;
	if (filter->cgroup && view->snapshot->cgroups.count && !view->tables[TABLE_CGROUPS].matched)
		(void)filter_log_no_cgroup(filter->cgroup, "");
	else if (filter->cgroup)
		(void)filter_log_empty_cgroup(filter->cgroup, "");
	return 0;
}

struct rendering {
	const struct view *view;
	renderer render;
};

static int write_view(FILE *out, const struct style *style, const void *result,
		      const struct options *options)
{
	const struct rendering *rendering = result;

	return rendering->render(out, style, rendering->view, options);
}

int show_snapshot(const struct options *options, const struct show_request *request,
		  renderer render)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	AUTO(view_free) struct view *view = NULL;
	int err = output_file_check(options->output);

	if (!err)
		err = options->from ? load_snapshot(options, request, &snapshot) :
				      take_snapshot(options, &request->live, &snapshot);
	if (err)
		return err;
	err = view_new(snapshot, &options->query, &view);
	if (err)
		return log_errno(err, "cannot select the rows");
	err = check_matches(view);
	if (!err)
		err = write_result(options, write_view, &(struct rendering){ view, render });
	/* A script that reads only the first line still wants the status. */
	return err && err != -EPIPE ? err : fail_on_judge(options->fail_on, snapshot);
}
