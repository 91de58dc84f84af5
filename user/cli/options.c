// SPDX-License-Identifier: MIT
/* The table of options, and their parsers. */
#include "cli/options.h"

#include <string.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/quantity.h"
#include "cli/command.h"
#include "cli/option_words.h"
#include "machine/machine.h"

#define SHORTEST_INTERVAL_MS 100

/* Returns what the word stands for, or ERR_USAGE. */
static int choose(const struct options *options, const char *option, const char *text)
{
	struct choices known = { 0 }, offered = { 0 };
	const struct choice *choice;

	option_known_words(options->command, option_by_name(option), &known);
	choice = choices_find(&known, text);
	if (choice)
		return choice->value;
	option_offer(options, option_by_name(option), &offered);
	return log_error(ERR_USAGE, "--%s: '%s' is not one of %s%s", option, text,
			 choices_join(&offered).text, choices_hint(&offered, text).text);
}

/* Adds each word's bits to the set. A word without any empties it, and must stand alone. */
static int choose_list(const struct options *options, const char *option, const char *text,
		       unsigned int *set)
{
	for (const char *at = text;; at++) {
		const size_t length = strcspn(at, ",");
		char word[64];
		int bits;

		(void)snprintf(word, sizeof(word), "%.*s", (int)length, at);
		bits = choose(options, option, word);
		if (bits < 0)
			return bits;
		if (!bits && strcmp(text, word) != 0)
			return log_error(ERR_USAGE, "--%s: %s cannot be part of a list", option,
					 word);
		*set = bits ? *set | bits : 0;
		at += length;
		if (!*at)
			return 0;
	}
}

/* Turns the result of a quantity's parser into a message. Zero is of no use to any option. */
static int check_quantity(const char *option, const char *text, int err, int64_t value,
			  const char *expected)
{
	if (err == -ERANGE)
		return log_error(ERR_USAGE, "--%s: '%s' is too large", option, text);
	if (err)
		return log_error(ERR_USAGE, "--%s: '%s' is not %s", option, text, expected);
	if (!value)
		return log_error(ERR_USAGE, "--%s must be more than 0", option);
	return 0;
}

static int read_count(const char *option, const char *text, int64_t *count)
{
	int err = quantity_parse_count(text, count);

	return check_quantity(option, text, err, *count, "a whole number above 0");
}

static int read_time(const char *option, const char *text, int64_t *ns)
{
	int err = quantity_parse_time(text, ns);

	return check_quantity(option, text, err, *ns, "a time such as 500ms, 2s, 5m, 3h or 7d");
}

static int read_size(const char *option, const char *text, int64_t *bytes)
{
	int err = quantity_parse_size(text, bytes);

	return check_quantity(option, text, err, *bytes, "a size such as 4096, 64K, 256M or 1.5G");
}

/* A second value would silently replace the first, where the user may expect both. */
static int refuse_repeat(const char *option)
{
	return log_error(ERR_USAGE, "--%s can be given only once", option);
}

static int parse_terse(struct options *options, const char *option, const char *text)
{
	(void)option, (void)text;
	options->given &= ~OPTION(VERBOSE);
	return 0;
}

static int parse_pid(struct options *options, const char *option, const char *text)
{
	struct filter *filter = &options->query.filter;
	size_t count = 0;
	int err = 0;

	if (options->given & OPTION(PID))
		return refuse_repeat(option);
	do {
		const size_t length = strcspn(text, ", ");
		char word[64];

		if (count == PIDS_MAX)
			return log_error(ERR_USAGE, "--%s takes at most %d pids", option, PIDS_MAX);
		(void)snprintf(word, sizeof(word), "%.*s", (int)length, text);
		err = read_count(option, word,
				 count ? &options->more_pids[count - 1] : &filter->pid);
		count++;
		/* pidof puts spaces between them, and pgrep -d, commas. */
		text += length + strspn(text + length, ", ");
	} while (!err && *text);
	filter->more_pids = count > 1 ? options->more_pids : NULL;
	return err;
}

/* By the text alone, as a stored report may be from a machine with other mounts. */
static const char *below_cgroup_mount(const char *path)
{
	static const char *const mounts[] = { "/sys/fs/cgroup/memory", "/sys/fs/cgroup/unified",
					      "/sys/fs/cgroup" };

	for (size_t i = 0; i < ARRAY_SIZE(mounts); i++) {
		const size_t length = strlen(mounts[i]);

		if (strncmp(path, mounts[i], length) == 0 && (!path[length] || path[length] == '/'))
			return path[length] ? path + length : "/";
	}
	return path;
}

static int parse_cgroup(struct options *options, const char *option, const char *text)
{
	options->query.filter.cgroup = below_cgroup_mount(text);
	return options->given & OPTION(CGROUP) ? refuse_repeat(option) : 0;
}

static int parse_by(struct options *options, const char *option, const char *text)
{
	int by = choose(options, option, text);

	options->query.by = MAX(by, 0);
	return MIN(by, 0);
}

static int parse_sort(struct options *options, const char *option, const char *text)
{
	(void)option;
	options->query.sort = text;
	return 0;
}

static int parse_top(struct options *options, const char *option, const char *text)
{
	int64_t top = 0;
	int err = read_count(option, text, &top);

	options->query.top = top;
	return err;
}

static int parse_format(struct options *options, const char *option, const char *text)
{
	int format = choose(options, option, text);

	options->format = MAX(format, 0);
	return MIN(format, 0);
}

static int parse_table(struct options *options, const char *option, const char *text)
{
	int table = choose(options, option, text);

	if (options->command->tables)
		options->own_table = MAX(table, 0);
	else
		options->table = MAX(table, 0);
	return MIN(table, 0);
}

static int parse_from(struct options *options, const char *option, const char *text)
{
	(void)option;
	if (strcmp(text, "-") == 0)
		options->from = STDIN_PATH;
	return 0;
}

static int parse_source(struct options *options, const char *option, const char *text)
{
	int source = choose(options, option, text);

	options->source = MAX(source, 0);
	return MIN(source, 0);
}

static int parse_moment(struct options *options, const char *option, const char *text)
{
	int64_t time_ns;

	(void)options;
	if (calendar_parse(text, 0, &time_ns))
		return 0;
	return log_error(ERR_USAGE, "--%s: '%s' is not a time such as " CALENDAR_EXAMPLES, option,
			 text);
}

static int parse_keep(struct options *options, const char *option, const char *text)
{
	return read_time(option, text, &options->keep_ns);
}

static int parse_max_size(struct options *options, const char *option, const char *text)
{
	return read_size(option, text, &options->max_size_bytes);
}

static int parse_interval(struct options *options, const char *option, const char *text)
{
	int err = read_time(option, text, &options->interval_ns);

	if (!err && options->interval_ns < SHORTEST_INTERVAL_MS * NS_PER_MS)
		return log_error(ERR_USAGE, "--%s: '%s' is less than %dms", option, text,
				 SHORTEST_INTERVAL_MS);
	return err;
}

static int parse_count(struct options *options, const char *option, const char *text)
{
	return read_count(option, text, &options->count);
}

static int parse_duration(struct options *options, const char *option, const char *text)
{
	return read_time(option, text, &options->duration_ns);
}

static int parse_trace(struct options *options, const char *option, const char *text)
{
	return choose_list(options, option, text, &options->trace);
}

static int parse_kind(struct options *options, const char *option, const char *text)
{
	options->kinds = 0;
	return choose_list(options, option, text, &options->kinds);
}

static int parse_method(struct options *options, const char *option, const char *text)
{
	int method = choose(options, option, text);

	options->method = MAX(method, 0);
	return MIN(method, 0);
}

static int parse_max_memory(struct options *options, const char *option, const char *text)
{
	return read_size(option, text, &options->max_memory_bytes);
}

static int parse_threads(struct options *options, const char *option, const char *text)
{
	int err = read_count(option, text, &options->threads);

	if (!err && options->threads > CENSUS_THREADS_MAX)
		return log_error(ERR_USAGE, "--%s: a census has at most %d", option,
				 CENSUS_THREADS_MAX);
	return err;
}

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
