// SPDX-License-Identifier: MIT
/* `memacct wss`: forgets which pages were touched, waits, and looks again. */
#include <inttypes.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/collector.h"
#include "cli/command.h"
#include "cli/write_result.h"
#include "sinks/output_file.h"
#include "base/interrupt.h"
#include "cli/option_rules.h"
#include "cli/filter_check.h"
#include "kernel/proc/host.h"
#include "kernel/proc/idle_pages.h"
#include "kernel/proc/referenced.h"
#include "output/format/csv.h"
#include "output/working_set.h"

#define DEFAULT_DURATION_NS (10 * NS_PER_S)

struct measurement {
	const struct options *options;
	struct collector *collector;
	struct idle_pages idle; /* its file descriptor is open if that is the method */
	struct touch_survey survey;
	struct snapshot *snapshot;
	bool flushed;
	int64_t start_time; /* of the --pid, which must still be the same process at the end */
	int64_t started_ns;
};

static void measurement_destroy(struct measurement *measurement)
{
	touch_survey_free(&measurement->survey);
	snapshot_free(&measurement->snapshot);
	idle_pages_close(&measurement->idle);
	collector_close(&measurement->collector);
}

static int check_options(const struct options *options)
{
	if (!(options->given & FILTERS))
		return log_error(ERR_USAGE, "wss needs --pid, --cgroup, --comm or --user");
	return options_check_sort(options, &touched_process_rows);
}

static int choose_method(struct measurement *measurement)
{
	const enum method method = measurement->options->method;
	int err;

	if (method == METHOD_REFERENCED)
		return 0;
	err = idle_pages_open(IDLE_BITMAP, &measurement->idle);
	if (err && method == METHOD_IDLE)
		return log_error(
			ERR_UNSUPPORTED,
			"no idle-page tracking (" IDLE_BITMAP
			": %s); use --method referenced, or a kernel with CONFIG_IDLE_PAGE_TRACKING=y",
			strerror(-err));
	return 0;
}

/* `touched` is used with idle-page tracking only. */
static int survey(struct measurement *measurement, bool (*touched)(void *, uint64_t), bool verbose)
{
	const struct collector_request request = {
		.verbose = verbose,
		.survey = &measurement->survey,
		.cmdlines = options_cmdlines(measurement->options),
	};
	int err;

	touch_survey_free(&measurement->survey);
	snapshot_free(&measurement->snapshot);
	measurement->survey = (struct touch_survey){
		.filter = measurement->options->query.filter,
		.touched = measurement->idle.fd >= 0 ? touched : NULL,
		.context = &measurement->idle,
	};
	err = collector_snapshot(measurement->collector, &request, &measurement->snapshot);
	if (!err && idle_pages_finish(&measurement->idle))
		return log_errno(measurement->idle.err, "cannot use " IDLE_BITMAP);
	return err;
}

static int begin(struct measurement *measurement)
{
	const struct filter *filter = &measurement->options->query.filter;
	const struct working_set *set = &measurement->survey.result;
	int err = survey(measurement, idle_pages_mark, false);

	if (err)
		return err;
	if (!set->processes.count && filter_picks_processes(filter))
		return filter_log_unmatched(filter, "");
	if (!set->processes.count)
		return filter_check_cgroup(filter->cgroup) ?:
			       filter_log_empty_cgroup(filter->cgroup, "");
	measurement->start_time = set->processes.items[0].start_time;
	measurement->started_ns = clock_now_ns(CLOCK_MONOTONIC);
	if (measurement->idle.fd >= 0)
		return 0;

	measurement->flushed = referenced_can_flush();
	ARRAY_FOR_EACH(process, &set->processes) {
		err = referenced_clear(process->pid, measurement->flushed);
		if (err == -ETIMEDOUT)
			return log_error(
				err,
				"process %" PRId64
				" did not give up its mmap lock within %d s; if it is stuck, its threads' /proc/PID/stack says where",
				process->pid, REFERENCED_PATIENCE_S);
		if (err && err != -ESRCH)
			return log_errno(err, "cannot clear the accessed bits of process %" PRId64,
					 process->pid);
	}
	return 0;
}

static void wait_out(const struct measurement *measurement)
{
	const int64_t duration_ns = measurement->options->duration_ns ?: DEFAULT_DURATION_NS;
	const bool terminal = isatty(STDERR_FILENO);
	int64_t left_ns;

	log_message("watching for %g s; Ctrl-C reports early", (double)duration_ns / NS_PER_S);
	while ((left_ns = measurement->started_ns + duration_ns - clock_now_ns(CLOCK_MONOTONIC)) >
	       0) {
		if (terminal)
			(void)fprintf(stderr, "\r%" PRId64 " s left ", howmany(left_ns, NS_PER_S));
		if (interrupt_wait(MIN(left_ns, NS_PER_S)))
			break;
	}
	if (terminal)
		(void)fprintf(stderr, "\r%24s\r", "");
}

/* The census's own blind spots are about holders, which play no part here. */
static int state_limits(struct measurement *measurement)
{
	struct snapshot *snapshot = measurement->snapshot;
	int err = 0;

	snapshot->blind_spots.count = 0;
	if (!measurement->flushed)
		err = snapshot_add_blind_spot(
			snapshot,
			"A page that stays in a CPU's TLB all the while looks untouched: a few hot pages, or huge pages on a CPU that runs nothing else.");
	if (!err && !host_in_initial_namespace(NAMESPACE_PID) && !measurement->survey.filter.pid)
		err = snapshot_add_blind_spot(snapshot,
					      "Processes outside this PID namespace are left out.");
	return err ? log_errno(err, "cannot finish the report") : 0;
}

/* The working set does not tell files from the rest, so all of it may be cache. */
static void add_charges(struct measurement *measurement)
{
	const struct filter *filter = &measurement->options->query.filter;
	const struct cgroup *cgroup =
		filter_picks_processes(filter) ?
			NULL :
			snapshot_cgroup(measurement->snapshot, filter->cgroup);
	struct working_set *set = &measurement->survey.result;

	set->charged = set->unreclaimable = set->needs = UNKNOWN;
	if (!cgroup)
		return;
	set->charged = cgroup->usage;
	set->unreclaimable = cgroup_unreclaimable(cgroup);
	set->needs = value_add(set->unreclaimable, MIN(cgroup_cache(cgroup), set->working_set));
}

static int end(struct measurement *measurement)
{
	struct working_set *set = &measurement->survey.result;
	const int64_t pid = filter_only_pid(&measurement->options->query.filter);
	const bool idle = measurement->idle.fd >= 0;
	int err = survey(measurement, idle_pages_touched,
			 measurement->options->given & OPTION(VERBOSE));

	if (err)
		return err;
	if (pid && (!set->processes.count ||
		    set->processes.items[0].start_time != measurement->start_time))
		return log_error(
			-ESRCH, "process %" PRId64 " ended before its pages could be counted", pid);
	set->seconds = (double)(clock_now_ns(CLOCK_MONOTONIC) - measurement->started_ns) / NS_PER_S;
	set->method = idle ? "idle" : "referenced";
	set->disturbs =
		idle ? "Its pages were marked idle, which affects other users of idle-page tracking but not reclaim." :
		       "Its accessed bits were cleared, so reclaim takes its untouched pages for colder than they were.";
	ARRAY_FOR_EACH(row, &set->processes) {
		const struct process *process = snapshot_process(measurement->snapshot, row->pid);

		row->cmdline = process ? process->cmdline : NULL;
	}
	add_charges(measurement);
	return state_limits(measurement);
}

static int render(FILE *out, const struct style *style, const void *result,
		  const struct options *options)
{
	const struct working_set_view *view = result;

	if (options->format == FORMAT_TEXT)
		return working_set_write_text(out, style, view);
	if (options->format == FORMAT_JSON)
		return working_set_write_json(out, view);
	if (view->snapshot->verbose)
		csv_write_children(out, &view->processes, false);
	else
		csv_write_rows(out, &view->processes, false);
	return 0;
}

static int show(const struct measurement *measurement)
{
	const struct query *query = &measurement->options->query;
	struct working_set_view view = { .snapshot = measurement->snapshot,
					 .set = &measurement->survey.result };
	int err = selection_fill(&view.processes, &touched_process_rows, &view.set->processes.any,
				 &(struct filter){ 0 });

	if (err)
		return log_errno(err, "cannot select the rows");
	selection_rank(&view.processes, query->sort, query->top);
	err = write_result(measurement->options, render, &view);
	selection_free(&view.processes);
	return err;
}

static int run(const struct options *options)
{
	const struct collector_config config = { .threads = options->threads,
						 .max_memory_bytes = options->max_memory_bytes };
	AUTO(interrupt_release) struct interrupt interrupt = { 0 };
	AUTO(measurement_destroy)
	struct measurement measurement = { .options = options, .idle.fd = -1 };
	int err = check_options(options) ?: output_file_check(options->output);

	if (err)
		return err;
	interrupt_hold(&interrupt);
	err = collector_open(&config, &measurement.collector) ?:
		      choose_method(&measurement)	      ?:
								begin(&measurement);
	if (err)
		return err;
	wait_out(&measurement);
	err = end(&measurement);
	interrupt_release(&interrupt);
	return err ? err : show(&measurement);
}

const struct command wss_command = {
	.name = "wss",
	.summary = "Measure how much of their memory processes really use",
	.options = OPTION(TERSE) | OPTION(VERBOSE) | FILTERS | OPTION(CMDLINE) | OPTION(SORT) |
		   OPTION(TOP) | OPTION(FORMAT) | OPTION(BYTES) | OPTION(OUTPUT) |
		   OPTION(DURATION) | OPTION(METHOD) | OPTION(MAX_MEMORY) | OPTION(THREADS) |
		   OPTION(SOURCE),
	.needs_census = true,
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV),
	.option_help = { [OPTION_DURATION] = "Watch for this long: 10s by default" },
	.columns = &touched_process_rows,
	.examples =
		"  memacct wss --pid 812                      What it touches in 10 seconds\n"
		"  memacct wss --pid 812 -v                   The same for each mapping\n"
		"  memacct wss --cgroup /web --duration 5m    How far a limit could come down\n",
	.run = run,
};
