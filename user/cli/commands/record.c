// SPDX-License-Identifier: MIT
/* `memacct record`: a report every interval and at each incident, to any mix of sinks. */
#include <string.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "collect/collector.h"
#include "cli/command.h"
#include "base/interrupt.h"
#include "cli/option_rules.h"
#include "collect/own_memory.h"
#include "cli/commands/record_triggers.h"
#include "sinks/sinks.h"
#include "model/trim.h"
#include "output/format/style.h"

#define DEFAULT_INTERVAL_NS (60 * NS_PER_S)

struct recorder {
	const struct options *options;
	struct triggers *triggers;
	struct sinks_config targets;
	struct sinks *sinks;
	struct collector *collector;
	int64_t reports;
	char own_memory[512]; /* as of the last report */
	size_t shortages;     /* how many things the last report lacked for want of memory */
};

static int check_options(const struct options *options)
{
	if (options->given & OPTION(FORMAT) && !options->dir)
		return log_error(ERR_USAGE, "--format needs --dir");
	if (options->given & (OPTION(KEEP) | OPTION(MAX_SIZE)) && !options->dir && !options->db)
		return log_error(ERR_USAGE, "--keep and --max-size need --db or --dir");
	return 0;
}

static void describe_own_memory(const struct snapshot *snapshot, char *out, size_t out_bytes)
{
	const struct style style = { 0 };

	*out = '\0';
	ARRAY_FOR_EACH(component, &snapshot->self)
		(void)snprintf(out + strlen(out), out_bytes - strlen(out), "%s %s, ",
			       component->name, style_size(&style, component->bytes).text);
	(void)snprintf(out + strlen(out), out_bytes - strlen(out), "total %s",
		       style_size(&style, own_memory_total(snapshot)).text);
}

/* Only when more or fewer things are dropped, so that a lasting shortage does not fill the log. */
static void log_shortages(struct recorder *recorder, const struct snapshot *snapshot)
{
	if (snapshot->shortages.count == recorder->shortages)
		return;
	recorder->shortages = snapshot->shortages.count;
	ARRAY_FOR_EACH(sentence, &snapshot->shortages)
		log_message("%s", *sentence);
	if (!recorder->shortages)
		log_message("there is enough memory for whole reports again");
}

/* Returns -EIO if a sink has missed it. */
static int take_report(struct recorder *recorder, enum trigger trigger)
{
	const struct options *options = recorder->options;
	const bool verbose = options->given & OPTION(VERBOSE);
	const struct collector_request request = {
		.verbose = verbose,
		.every_file = verbose,
		.deep = options->given & OPTION(DEEP),
		.allocators = options->db,
		.files = options->db ? (verbose ? SIZE_MAX : TRIM_ROWS) : 0,
		.cmdlines = options_cmdlines(options),
		.store_bytes = sinks_memory_bytes(recorder->sinks),
	};
	const bool last = ++recorder->reports == options->count;
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	int err = collector_snapshot(recorder->collector, &request, &snapshot);

	if (err)
		return err;
	snapshot->trigger = trigger_name(trigger);
	log_shortages(recorder, snapshot);
	describe_own_memory(snapshot, recorder->own_memory, sizeof(recorder->own_memory));
	if (!sinks_deliver(recorder->sinks, snapshot,
			   last || trigger != TRIGGER_INTERVAL || snapshot_last_kill(snapshot)))
		err = -EIO;
	/* Keeps what this report has used, code included. Without the right to, we do without. */
	(void)mlockall(MCL_CURRENT | MCL_ONFAULT);
	return err;
}

static int record(struct recorder *recorder)
{
	const int64_t count = recorder->options->count ?: INT64_MAX;
	int err = 0;

	while (recorder->reports < count) {
		const int trigger = triggers_wait(recorder->triggers);

		if (trigger < 0)
			return trigger;
		if (trigger == TRIGGER_INTERRUPT)
			return 0;
		if (trigger == TRIGGER_TIME_IS_UP)
			break;
		err = take_report(recorder, trigger);
		/* No later census of this kernel would fare better. */
		if (err == ERR_UNSUPPORTED && recorder->reports == 1)
			return err;
	}
	return err ? log_error(-EIO, "the last report was not delivered everywhere") : 0;
}

static void recorder_release(struct recorder *recorder)
{
	collector_close(&recorder->collector);
	sinks_close(&recorder->sinks);
	triggers_close(&recorder->triggers);
}

static struct sinks_config targets_of(const struct options *options)
{
	return (struct sinks_config){
		.db = options->db,
		.dir = options->dir,
		.textfile = options->textfile,
		.listen = options->listen,
		.statsd = options->statsd,
		.dir_format = options->given & OPTION(FORMAT) ? options->format : FORMAT_JSON,
		.interval_ns = options->interval_ns ?: DEFAULT_INTERVAL_NS,
		.keep_ns = options->keep_ns,
		.max_size_bytes = options->max_size_bytes,
	};
}

static int run(const struct options *options)
{
	const unsigned int tracers = options_tracers(options);
	/* Stacks name the pages that no holder finds, such as a driver's. */
	struct collector_config config =
		options_collector(options, tracers & TRACE_PAGES ? tracers | TRACE_SITES : tracers);
	AUTO(interrupt_release) struct interrupt interrupt = { 0 };
	AUTO(recorder_release)
	struct recorder recorder = { .options = options, .targets = targets_of(options) };
	int err = check_options(options);

	if (err)
		return err;
	config.resident = config.series = true;
	interrupt_hold(&interrupt);
	err = triggers_open(recorder.targets.interval_ns, options->duration_ns, &recorder.triggers);
	if (!err)
		err = sinks_open(&recorder.targets, &recorder.sinks);
	if (!err)
		err = collector_open(&config, &recorder.collector);
	if (!err)
		err = sinks_create(recorder.sinks, &recorder.targets);
	if (err)
		return err;
	triggers_watch_limits(recorder.triggers, collector_limits_neared(recorder.collector));
	err = record(&recorder);
	if (*recorder.own_memory)
		log_message("own memory: %s", recorder.own_memory);
	return err;
}

const struct command record_command = {
	.name = "record",
	.summary = "Write a report each minute, and on pressure, near a limit or after a kill",
	.options = OPTION(VERBOSE) | OPTION(CMDLINE) | OPTION(FORMAT) | OPTION(DB) | OPTION(DIR) |
		   OPTION(TEXTFILE) | OPTION(LISTEN) | OPTION(STATSD) | OPTION(KEEP) |
		   OPTION(MAX_SIZE) | OPTION(INTERVAL) | OPTION(COUNT) | OPTION(DURATION) |
		   OPTION(TRACE) | OPTION(MAX_MEMORY) | OPTION(THREADS) | OPTION(SOURCE) |
		   OPTION(DEEP),
	.formats = FORMAT(TEXT) | FORMAT(JSON) | FORMAT(CSV) | FORMAT(PROMETHEUS) | FORMAT(HTML),
	.option_help = {
		[OPTION_VERBOSE] = "Keep every mapping, holding and file",
		[OPTION_CMDLINE] = "Keep command lines, which can hold secrets",
		[OPTION_FORMAT] = "For --dir: json (the default), text, csv, prometheus, html",
		[OPTION_TEXTFILE] = "Keep the latest metrics in this world-readable file",
		[OPTION_INTERVAL] = "How often to report: 60s by default",
		[OPTION_COUNT] = "End after N reports",
		[OPTION_DURATION] = "End after this long: 5m, 12h",
	},
	.examples = "  memacct record --db night.db --keep 7d      For history, diff and --from\n"
		    "  memacct record --dir reports --max-size 1G  A JSON file a minute\n"
		    "  memacct record --listen 9810                For Prometheus\n"
		    "  kill -USR1 PID                              One more report, now\n",
	.run = run,
};
