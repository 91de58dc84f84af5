// SPDX-License-Identifier: MIT
/* `memacct leaks`: the code that allocated what is still there. */
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "cli/command.h"
#include "cli/write_result.h"
#include "sinks/output_file.h"
#include "base/interrupt.h"
#include "collect/kernel_sites.h"
#include "cli/commands/leaks_child.h"
#include "cli/commands/leaks_window.h"
#include "cli/option_rules.h"
#include "cli/filter_check.h"
#include "collect/user_sites.h"

#define DEFAULT_DURATION_NS (10 * NS_PER_S)
#define TERSE_SITES 10
#define KIND(name) (1U << SITE_##name)
#define KERNEL_KINDS (KIND(PAGES) | KIND(SLAB) | KIND(VMALLOC) | KIND(PERCPU))
#define USER_KINDS (KIND(USER) | KIND(HEAP))

_Static_assert(KIND(PAGES) == LEAK_PAGES && KIND(SLAB) == LEAK_SLAB &&
		       KIND(VMALLOC) == LEAK_VMALLOC && KIND(PERCPU) == LEAK_PERCPU,
	       "a set of kinds serves as a scope");

struct tracers {
	unsigned int kinds;
	struct collector *collector;
	struct kernel_sites *kernel;
	struct user_sites *user;
};

static int choose_kinds(const struct options *options, unsigned int *kinds)
{
	const bool has_process = options->operand_count || options->query.filter.pid;

	*kinds = options->cache ? KIND(SLAB) : KERNEL_KINDS | (has_process ? KIND(USER) : 0);
	if (options->kinds)
		*kinds = options->kinds;
	if (options->query.filter.more_pids)
		return log_error(ERR_USAGE, "leaks follows one --pid; --cgroup takes in more");
	if (*kinds & USER_KINDS && !has_process)
		return log_error(ERR_USAGE, "--kind %s needs --pid or a command",
				 *kinds & KIND(USER) ? "user" : "heap");
	if (options->cache && *kinds != KIND(SLAB))
		return log_error(ERR_USAGE, "--cache lists only slab; leave out --kind");
	if (options->given & OPTION(ALL_PAGES) && !(*kinds & KIND(PAGES)))
		return log_error(ERR_USAGE, "--all-pages needs the kind pages");
	return 0;
}

static int64_t window_duration_ns(const struct options *options)
{
	return options->duration_ns || options->operand_count ? options->duration_ns :
								DEFAULT_DURATION_NS;
}

static int check_interval(const struct options *options)
{
	const int64_t duration_ns = window_duration_ns(options);

	if (duration_ns && options->interval_ns > duration_ns / 2)
		return log_error(ERR_USAGE,
				 "--interval must fit twice into the --duration, which is %g s",
				 (double)duration_ns / NS_PER_S);
	return 0;
}

/* Opening it changes nothing, and only what is open can be asked whether it is a terminal. */
static int check_destination(const struct options *options)
{
	AUTO(output_file_close) struct output_file *output = NULL;
	struct stat status;
	int err = output_file_check(options->output);

	if (err || options->format != FORMAT_PPROF)
		return err;
	if (options->output && stat(options->output, &status) == 0 && !S_ISCHR(status.st_mode))
		return 0;
	err = output_file_open(options->output, &output);
	if (!err && isatty(output_file_fd(output)))
		return log_error(ERR_USAGE, "pprof is not for a terminal; add -o FILE.pb.gz");
	return err;
}

static bool data_needs_stdout(const struct options *options)
{
	const char *path = options->output;

	return options->format != FORMAT_TEXT &&
	       (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
}

static int tracers_start(struct tracers *tracers, const struct options *options, int64_t child_pid)
{
	const struct filter *filter = &options->query.filter;
	const bool kernel = tracers->kinds & KERNEL_KINDS, user = tracers->kinds & USER_KINDS;
	const int64_t share_bytes =
		value_part(options->max_memory_bytes, 0, kernel && user ? 2 : 1);
	const struct collector_config config = { .max_memory_bytes = options->max_memory_bytes };
	struct leak_scope scope = {
		.kinds = tracers->kinds & KERNEL_KINDS,
		.exact = options->given & OPTION(EXACT),
		.all_pages = options->given & OPTION(ALL_PAGES),
		.cache = options->cache,
		.cgroup = filter->cgroup,
		.pid = filter->pid,
		.max_memory_bytes = share_bytes,
	};
	const struct user_scope user_scope = {
		.pid = (pid_t)(filter->pid ? filter->pid : child_pid),
		.command = child_pid && !filter->pid ? options->operands[0] : NULL,
		.pages = tracers->kinds & KIND(USER),
		.heap = tracers->kinds & KIND(HEAP),
		.exact = scope.exact,
		.max_memory_bytes = share_bytes,
	};
	int err = collector_open(&config, &tracers->collector);

	if (!err && !collector_can_trace(tracers->collector))
		err = log_error(ERR_UNSUPPORTED,
				"leaks needs the tracers, and those need Linux 6.1 or later");
	/* The kernel's tracer comes last, or it would list the tables of the other. */
	if (!err && user)
		err = user_sites_start(tracers->collector, &user_scope, &tracers->user);
	if (!err && user)
		scope.neighbour = user_sites_as_neighbour(tracers->user);
	if (!err && kernel)
		err = kernel_sites_start(tracers->collector, &scope, &tracers->kernel);
	return err;
}

static void tracers_stop(struct tracers *tracers)
{
	kernel_sites_stop(&tracers->kernel);
	user_sites_stop(&tracers->user);
	collector_close(&tracers->collector);
}

/* Replaces `latest`, which is empty before the first look. */
static int look(struct tracers *tracers, double seconds, bool is_last, struct site_list *latest)
{
	AUTO(site_list_free) struct site_list before = *latest;
	int err = 0;

	*latest = (struct site_list){
		.time_ns = clock_now_ns(CLOCK_REALTIME),
		.kinds = tracers->kinds,
		.trace.events = { UNKNOWN, UNKNOWN, UNKNOWN,
				  UNKNOWN }, /* until a tracer counts them */
	};
	if (tracers->kernel)
		err = kernel_sites_collect(tracers->kernel, latest);
	if (is_last)
		kernel_sites_stop(&tracers->kernel);
	if (!err && tracers->user)
		err = user_sites_collect(tracers->user, is_last, latest);
	if (err)
		return err;
	latest->trace.seconds = seconds;
	site_list_finish(latest);
	err = before.time_ns ? site_list_follow(latest, &before) : 0;
	return err ? log_errno(err, "cannot compare the sites") : 0;
}

static void announce(const struct leaks_window *window, const struct child *child)
{
	const double seconds = (double)window->duration_ns / NS_PER_S;

	if (!child->outcome.pid)
		log_message("tracing for %g s; Ctrl-C reports early", seconds);
	else if (window->duration_ns)
		log_message("tracing until %s ends, for at most %g s; Ctrl-C reports early",
			    child->name, seconds);
	else
		log_message("tracing until %s ends; Ctrl-C reports early", child->name);
}

static int trace(const struct options *options, unsigned int kinds, struct child *child,
		 struct site_list *list)
{
	AUTO(tracers_stop) struct tracers tracers = { .kinds = kinds };
	AUTO(fd_close) int signals = interrupt_open_fd();
	struct leaks_window window = {
		.duration_ns = window_duration_ns(options),
		.interval_ns = options->interval_ns,
		.end_fds = { signals, child->pidfd },
		/* It would overwrite what a command prints. */
		.shows_progress = !child->outcome.pid && isatty(STDERR_FILENO),
	};
	int err;

	if (signals < 0)
		return log_errno(signals, "cannot wait for signals");
	err = tracers_start(&tracers, options, child->outcome.pid);
	if (err)
		return err;
	leaks_window_open(&window);
	announce(&window, child);
	if (child->outcome.pid)
		err = child_release(child);
	for (bool last = false; !err && !last;) {
		last = leaks_window_wait(&window);
		if (child->outcome.pid)
			child_check(child);
		err = look(&tracers, leaks_window_seconds(&window), last, list);
	}
	return err;
}

static size_t site_limit(const struct options *options)
{
	if (options->query.top)
		return options->query.top;
	return options->format == FORMAT_TEXT && !(options->given & OPTION(VERBOSE)) ? TERSE_SITES :
										       0;
}

static int render(FILE *out, const struct style *style, const void *result,
		  const struct options *options)
{
	static int (*const writers[FORMAT_COUNT])(FILE * out, const struct leaks_view *view) = {
		[FORMAT_TEXT] = leaks_write_text,     [FORMAT_JSON] = leaks_write_json,
		[FORMAT_FOLDED] = leaks_write_folded, [FORMAT_PPROF] = leaks_write_pprof,
		[FORMAT_SVG] = leaks_write_svg,
	};
	AUTO(selection_free) struct selection sites = { 0 };
	struct leaks_view view = *(const struct leaks_view *)result;
	int err = selection_fill(&sites, &site_rows, &view.list->sites.any, NULL);

	if (err)
		return err;
	selection_rank(&sites, options->query.sort, site_limit(options));
	view.sites = &sites;
	view.style = style;
	view.verbose = options->given & OPTION(VERBOSE);
	return writers[options->format](out, &view);
}

/* Text and JSON have a place for these; the other formats do not. */
static void log_remarks(const struct site_list *list, const struct command_outcome *command)
{
	if (command && command->exit_status > 0)
		log_message("%s exited with status %" PRId64, command->name, command->exit_status);
	if (command && command->signal > 0)
		log_message("%s was ended by signal %" PRId64, command->name, command->signal);
	if (list->trace.lost)
		log_message("%" PRId64 " events could not be recorded", list->trace.lost);
	ARRAY_FOR_EACH(sentence, &list->blind_spots)
		log_message("blind spot: %s", *sentence);
}

static int run(const struct options *options)
{
	AUTO(interrupt_release) struct interrupt interrupt = { 0 };
	AUTO(child_end) struct child child = CHILD_NONE;
	AUTO(site_list_free) struct site_list list = { 0 };
	const struct command_outcome *command = options->operand_count ? &child.outcome : NULL;
	unsigned int kinds;
	int err;

	if (choose_kinds(options, &kinds) || check_interval(options) ||
	    options_check_sort(options, &site_rows))
		return ERR_USAGE;
	err = check_destination(options);
	if (!err)
		err = filter_check(&options->query.filter);
	if (err)
		return err;
	interrupt_hold(&interrupt);
	if (command)
		err = child_start(&child, options->operands, data_needs_stdout(options));
	if (!err)
		err = trace(options, kinds, &child, &list);
	if (err)
		return err;
	child_end(&child);
	interrupt_release(&interrupt);
	if (options->format != FORMAT_TEXT && options->format != FORMAT_JSON)
		log_remarks(&list, command);
	return write_result(options, render,
			    &(struct leaks_view){ .list = &list, .command = command });
}

const struct command leaks_command = {
	.name = "leaks",
	.summary = "Find the code that allocated what is still there",
	.operands = "[-- COMMAND...]",
	.max_operands = SIZE_MAX,
	.operand_kind = VALUE_COMMAND,
	.options = OPTION(TERSE) | OPTION(VERBOSE) | OPTION(PID) | OPTION(CGROUP) | OPTION(SORT) |
		   OPTION(TOP) | OPTION(FORMAT) | OPTION(BYTES) | OPTION(OUTPUT) |
		   OPTION(INTERVAL) | OPTION(DURATION) | OPTION(KIND) | OPTION(CACHE) |
		   OPTION(EXACT) | OPTION(ALL_PAGES) | OPTION(MAX_MEMORY) | OPTION(SOURCE),
	.needs_census = true,
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(FOLDED) | FORMAT(PPROF) | FORMAT(SVG),
	.option_help = {
		[OPTION_VERBOSE] = "Every site, with every frame and owner",
		[OPTION_PID] = "Only this process, and also its own code",
		[OPTION_INTERVAL] = "Look this often, and rank the sites that keep growing",
		[OPTION_DURATION] = "Trace for this long; 10s without a command",
	},
	.columns = &site_rows,
	.examples = "  memacct leaks --duration 1m           What the kernel kept in a minute\n"
		    "  memacct leaks --interval 1s           What keeps growing\n"
		    "  memacct leaks --cache dentry --exact  Every object of one cache\n"
		    "  memacct leaks --pid 812 --kind user   Which functions took its pages\n"
		    "  memacct leaks --pid 812 --kind heap   Which lines keep what they malloc()\n"
		    "  memacct leaks --format svg -o f.svg   A flame graph\n"
		    "  memacct leaks -- ./server --once      While a command runs\n",
	.run = run,
};
