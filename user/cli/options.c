// SPDX-License-Identifier: MIT
/* The table of options. */
#include "cli/options.h"

#include <string.h>

#include "cli/command.h"
#include "cli/option_values.h"
#include "cli/option_words.h"

#define STORED_IN(member) offsetof(struct options, member)

const struct option_info option_infos[OPTION_END] = {
	[OPTION_TERSE] = { .name = "terse",
			   't',
			   NULL,
			   parse_terse,
			   "About one screen (the default)" },
	[OPTION_VERBOSE] = { .name = "verbose", 'v', NULL, NULL, "Every row, and every mapping" },
	[OPTION_PID] = { .name = "pid",
			 0,
			 "N,...",
			 parse_pid,
			 "Only these processes",
			 .kind = VALUE_PID },
	[OPTION_COMM] = { .name = "comm",
			  0,
			  "NAME,...",
			  NULL,
			  "Only processes of these names or patterns",
			  STORED_IN(query.filter.comm) },
	[OPTION_USER] = { .name = "user",
			  0,
			  "NAME,...",
			  NULL,
			  "Only processes of these users or user ids",
			  STORED_IN(query.filter.user) },
	[OPTION_CGROUP] = { .name = "cgroup",
			    0,
			    "NAME",
			    parse_cgroup,
			    "Only this cgroup's path, container, NAMESPACE/POD or unit",
			    .kind = VALUE_CGROUP },
	[OPTION_CMDLINE] = { .name = "cmdline",
			     0,
			     NULL,
			     NULL,
			     "Show command lines, which can hold secrets" },
	[OPTION_BY] = { .name = "by",
			0,
			"KEY",
			parse_by,
			"Sum by comm, exe, user, cgroup, unit, container, pod or tree" },
	[OPTION_SORT] = { .name = "sort",
			  0,
			  "COLUMN",
			  parse_sort,
			  "Order the rows by this column" },
	[OPTION_TOP] = { .name = "top", 0, "N", parse_top, "List only the first N rows" },
	[OPTION_FORMAT] = { .name = "format", 0, "FORMAT", parse_format, NULL },
	[OPTION_TABLE] = { .name = "table", 0, "NAME", parse_table, NULL },
	[OPTION_BYTES] = { .name = "bytes", 0, NULL, NULL, "Show sizes in text as exact bytes" },
	[OPTION_OUTPUT] = { .name = "output",
			    'o',
			    "FILE",
			    NULL,
			    "Write to FILE, which a failed run leaves alone",
			    STORED_IN(output),
			    VALUE_FILE },
	[OPTION_FROM] = { .name = "from",
			  0,
			  "FILE[@N]",
			  parse_from,
			  "Read a recording (also @TIME, @oom), folder, JSON report or crash dump",
			  STORED_IN(from),
			  VALUE_FILE },
	[OPTION_SOURCE] = { .name = "source",
			    0,
			    "NAME",
			    parse_source,
			    "bpf (the default); proc, which needs no root; or auto" },
	[OPTION_DEEP] = { .name = "deep",
			  0,
			  NULL,
			  NULL,
			  "Search kernel memory for the drivers behind it, and for leaks" },
	[OPTION_SINCE] = { .name = "since",
			   0,
			   "TIME",
			   parse_moment,
			   "Begin at this time in UTC, or age: 03:10, 2h",
			   STORED_IN(since) },
	[OPTION_UNTIL] = { .name = "until",
			   0,
			   "TIME",
			   parse_moment,
			   "End at this time or age",
			   STORED_IN(until) },
	[OPTION_FAIL_ON] = { .name = "fail-on",
			     0,
			     "WHAT",
			     NULL,
			     "Exit with status 4 on tight, short or finding[=ID,...]",
			     STORED_IN(fail_on) },
	[OPTION_DB] = { .name = "db",
			0,
			"FILE",
			NULL,
			"Add each report to this recording",
			STORED_IN(db),
			VALUE_FILE },
	[OPTION_DIR] = { .name = "dir",
			 0,
			 "DIR",
			 NULL,
			 "Write each report to a file in this folder",
			 STORED_IN(dir),
			 VALUE_FOLDER },
	[OPTION_TEXTFILE] = { .name = "textfile",
			      0,
			      "FILE.prom",
			      NULL,
			      "Keep the latest metrics here, for node_exporter",
			      STORED_IN(textfile),
			      VALUE_FILE },
	[OPTION_LISTEN] = { .name = "listen",
			    0,
			    "[ADDR:]PORT",
			    NULL,
			    "Serve /metrics and /healthz, on loopback unless ADDR is given",
			    STORED_IN(listen) },
	[OPTION_STATSD] = { .name = "statsd",
			    0,
			    "ADDR:PORT",
			    NULL,
			    "Send the gauges there, with DogStatsD tags",
			    STORED_IN(statsd) },
	[OPTION_KEEP] = { .name = "keep",
			  0,
			  "TIME",
			  parse_keep,
			  "Remove reports that are older than this: 12h, 7d" },
	[OPTION_MAX_SIZE] = { .name = "max-size",
			      0,
			      "SIZE",
			      parse_max_size,
			      "Remove the oldest reports beyond this size: 1G" },
	[OPTION_INTERVAL] = { .name = "interval",
			      0,
			      "TIME",
			      parse_interval,
			      "How often to look: 1s by default, 100ms at least" },
	[OPTION_COUNT] = { .name = "count", 0, "N", parse_count, "End after looking N times" },
	[OPTION_DURATION] = { .name = "duration",
			      0,
			      "TIME",
			      parse_duration,
			      "Trace for this long: 500ms, 10s, 5m" },
	[OPTION_TRACE] = { .name = "trace",
			   0,
			   "LIST",
			   parse_trace,
			   "Any of faults,mmap,pages,slab (the default), or none",
			   .kind = VALUE_LIST },
	[OPTION_KIND] = { .name = "kind",
			  0,
			  "LIST",
			  parse_kind,
			  "Only some of pages,slab,vmalloc,percpu,user,heap",
			  .kind = VALUE_LIST },
	[OPTION_CACHE] = { .name = "cache",
			   0,
			   "NAME",
			   NULL,
			   "Only objects of this slab cache",
			   STORED_IN(cache),
			   VALUE_CACHE },
	[OPTION_EXACT] = { .name = "exact",
			   0,
			   NULL,
			   NULL,
			   "Follow every slab object and heap block, not a sample" },
	[OPTION_ALL_PAGES] = { .name = "all-pages",
			       0,
			       NULL,
			       NULL,
			       "Also list page cache and process pages by kernel stack" },
	[OPTION_METHOD] = { .name = "method",
			    0,
			    "NAME",
			    parse_method,
			    "idle or referenced; the default is the best that works" },
	[OPTION_MAX_MEMORY] = { .name = "max-memory",
				0,
				"SIZE",
				parse_max_memory,
				"Limit memacct's own memory: 64M, 1G" },
	[OPTION_THREADS] = { .name = "threads",
			     0,
			     "N",
			     parse_threads,
			     "Take the census on N threads; by default as suits the machine" },
	[OPTION_DEBUG] = { .name = "debug",
			   0,
			   NULL,
			   NULL,
			   "Show libbpf's and the verifier's messages" },
	[OPTION_HELP] = { .name = "help", 'h', NULL, NULL, "Show this help" },
	[OPTION_VERSION] = { .name = "version", 'V', NULL, NULL, "Show the version" },
};

enum option_id option_by_name(const char *name)
{
	enum option_id id = 0;

	while (id < OPTION_END && strcmp(option_infos[id].name, name) != 0)
		id++;
	return id;
}

enum option_id option_by_letter(char letter)
{
	enum option_id id = 0;

	while (id < OPTION_END && option_infos[id].letter != letter)
		id++;
	return id;
}

int option_apply(struct options *options, enum option_id id, const char *text)
{
	const struct option_info *info = &option_infos[id];
	int err = 0;

	if (text && !*text)
		return log_error(ERR_USAGE, "--%s: the %s is empty", info->name, info->value);
	if (info->text_offset && options->given & UINT64_C(1) << id)
		return refuse_repeat(info->name);
	if (info->text_offset)
		*(const char **)((char *)options + info->text_offset) = text;
	if (info->parse)
		err = info->parse(options, info->name, text);
	options->given |= UINT64_C(1) << id;
	return err;
}

struct choices_text option_help(const struct command *command, enum option_id id)
{
	const char *help = command->option_help[id] ?: option_infos[id].help;
	struct choices_text out;
	struct choices words = { 0 };

	if (help) {
		(void)snprintf(out.text, sizeof(out.text), "%s", help);
		return out;
	}
	option_offer(&(struct options){ .command = command }, id, &words);
	if (id == OPTION_FORMAT)
		words.items[0].word = "text (the default)";
	(void)snprintf(out.text, sizeof(out.text), "%s%.700s",
		       id == OPTION_TABLE ? "Which table CSV holds: " : "",
		       choices_join(&words).text);
	return out;
}
