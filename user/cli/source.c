// SPDX-License-Identifier: MIT
/* Gets the snapshot that a command shows, and delivers what the command makes of it. */
#include "cli/source.h"

#include <inttypes.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/destination.h"
#include "cli/interrupt.h"

unsigned int source_tracers(const struct options *options)
{
	if (options->given & OPTION(TRACE))
		return options->trace;
	return options->duration_ns ? TRACE_ALL : 0;
}

static void wait_for_tracers(const struct collector *collector, const struct options *options)
{
	const bool tracing = collector_is_tracing(collector);

	if (!tracing && source_tracers(options)) {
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
	const struct collector_config config = {
		.trace = source_tracers(options),
		.max_memory_bytes = options->max_memory_bytes,
	};
	AUTO(interrupt_release) struct interrupt interrupt = { 0 };
	AUTO(collector_close) struct collector *collector = NULL;
	int err;

	if (options->duration_ns)
		interrupt_hold(&interrupt);
	err = collector_open(&config, &collector);
	if (err)
		return err;
	if (options->duration_ns)
		wait_for_tracers(collector, options);
	return collector_snapshot(collector, request, out);
}

/* A cgroup without processes is worth a word but no failure: it can still hold memory. */
static int check_matches(const struct view *view)
{
	const struct filter *filter = &view->query.filter;

	if (view->tables[TABLE_PROCESSES].matched)
		return 0;
	if (filter->pid)
		return log_error(-ESRCH,
				 "no process%s%s has pid %" PRId64
				 "; threads and kernel threads are not listed",
				 filter->cgroup ? " in cgroup " : "",
				 filter->cgroup ? filter->cgroup : "", filter->pid);
	if (filter->cgroup)
		log_message("no process is in cgroup %s; memacct --by cgroup lists the paths",
			    filter->cgroup);
	return 0;
}

static int deliver(const struct view *view, const struct options *options, renderer render)
{
	AUTO(destination_close) struct destination *destination = NULL;
	int err = destination_open(options->output, &destination);
	struct style style;

	if (err)
		return err;
	style = style_detect(destination_fd(destination));
	style.exact_bytes = options->given & OPTION(BYTES);
	err = render(destination_stream(destination), &style, view, options);
	if (err)
		return log_errno(err, "cannot format the output");
	return destination_commit(destination);
}

int source_show(const struct options *options, const struct collector_request *request,
		renderer render)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	AUTO(view_free) struct view *view = NULL;
	int err = destination_check(options->output);

	if (!err)
		err = take_snapshot(options, request, &snapshot);
	if (err)
		return err;
	err = view_new(snapshot, &options->query, &view);
	if (err)
		return log_errno(err, "cannot select the rows");
	err = check_matches(view);
	return err ? err : deliver(view, options, render);
}
