// SPDX-License-Identifier: MIT
/* The table of options, and their parsers. */
#include "cli/options.h"

#include <argp.h>
#include <string.h>

#include "base/clock.h"
#include "cli/command.h"
#include "cli/quantity.h"
#include "model/tracing.h"

#define COMMON_OPTIONS (OPTION(DEBUG) | OPTION(HELP) | OPTION(VERSION))
#define FIRST_LONG_KEY 0x100
#define ALL_WORDS (~0U)
#define SHORTEST_INTERVAL_MS 100

static const char *const format_names[FORMAT_COUNT] = {
	[FORMAT_TEXT] = "text",	  [FORMAT_JSON] = "json",
	[FORMAT_CSV] = "csv",	  [FORMAT_PROMETHEUS] = "prometheus",
	[FORMAT_HTML] = "html",	  [FORMAT_FOLDED] = "folded",
	[FORMAT_PPROF] = "pprof", [FORMAT_SVG] = "svg",
};

struct word_list {
	char text[512];
};

static void word_list_add(struct word_list *list, const char *word)
{
	const size_t used = strlen(list->text);

	(void)snprintf(list->text + used, sizeof(list->text) - used, "%s%s", used ? ", " : "",
		       word);
}

/* Returns the index of `text` among the words whose bits are in `allowed`, or ERR_USAGE. */
static int choose(const char *option, const char *text, const char *const *words, int count,
		  unsigned int allowed)
{
	struct word_list choices = { "" };

	for (int i = 0; i < count; i++) {
		if (!(allowed & 1U << i))
			continue;
		if (strcmp(text, words[i]) == 0)
			return i;
		word_list_add(&choices, words[i]);
	}
	return log_error(ERR_USAGE, "--%s: '%s' is not one of %s", option, text, choices.text);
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
	if (options->given & OPTION(PID))
		return refuse_repeat(option);
	return read_count(option, text, &options->query.filter.pid);
}

static int parse_cgroup(struct options *options, const char *option, const char *text)
{
	options->query.filter.cgroup = text;
	return options->given & OPTION(CGROUP) ? refuse_repeat(option) : 0;
}

static int parse_by(struct options *options, const char *option, const char *text)
{
	int by = choose(option, text, grouping_names, BY_COUNT, ALL_WORDS);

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
	int format = choose(option, text, format_names, FORMAT_COUNT, options->command->formats);

	options->format = MAX(format, 0);
	return MIN(format, 0);
}

static int parse_table(struct options *options, const char *option, const char *text)
{
	const char *names[TABLE_REPORT_END];
	const char *const *own = options->command->tables;
	int table = 0;

	if (own) {
		while (own[table])
			table++;
		options->own_table = choose(option, text, own, table, ALL_WORDS);
		return MIN(options->own_table, 0);
	}
	for (table = 0; table < TABLE_REPORT_END; table++)
		names[table] = table_type(table)->name;
	table = choose(option, text, names, TABLE_REPORT_END, ALL_WORDS);
	options->table = MAX(table, 0);
	return MIN(table, 0);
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
	static const char *const names[] = { "faults", "mmap", "pages", "slab", "none" };
	static const unsigned int kinds[] = { TRACE_FAULTS, TRACE_MMAP, TRACE_PAGES, TRACE_SLAB,
					      0 };

	for (const char *at = text;; at++) {
		const size_t length = strcspn(at, ",");
		char word[64];
		int index;

		(void)snprintf(word, sizeof(word), "%.*s", (int)length, at);
		index = choose(option, word, names, ARRAY_SIZE(names), ALL_WORDS);
		if (index < 0)
			return index;
		if (!kinds[index] && strcmp(text, word) != 0)
			return log_error(ERR_USAGE, "--%s: none cannot be part of a list", option);
		options->trace = kinds[index] ? options->trace | kinds[index] : 0;
		at += length;
		if (!*at)
			return 0;
	}
}

static int parse_max_memory(struct options *options, const char *option, const char *text)
{
	return read_size(option, text, &options->max_memory_bytes);
}

#define STORED_IN(member) offsetof(struct options, member)

static const struct option_info {
	const char *name;
	char letter;
	const char *value; /* its name in --help; NULL if there is none */
	int (*parse)(struct options *options, const char *option, const char *text);
	const char *help;
	size_t text_offset; /* where a value that needs no parser goes */
} option_infos[OPTION_END] = {
	[OPTION_TERSE] = { .name = "terse",
			   't',
			   NULL,
			   parse_terse,
			   "About one screen (the default)" },
	[OPTION_VERBOSE] = { .name = "verbose", 'v', NULL, NULL, "Every row, and every mapping" },
	[OPTION_PID] = { .name = "pid", 0, "N", parse_pid, "Only this process" },
	[OPTION_CGROUP] = { .name = "cgroup",
			    0,
			    "PATH",
			    parse_cgroup,
			    "Only this cgroup and those below it" },
	[OPTION_BY] = { .name = "by", 0, "KEY", parse_by, "Sum by process, comm, user or cgroup" },
	[OPTION_SORT] = { .name = "sort",
			  0,
			  "COLUMN",
			  parse_sort,
			  "Order the rows by this column" },
	[OPTION_TOP] = { .name = "top", 0, "N", parse_top, "List only the first N rows" },
	[OPTION_FORMAT] = { .name = "format", 0, "FORMAT", parse_format, NULL },
	[OPTION_TABLE] = { .name = "table",
			   0,
			   "NAME",
			   parse_table,
			   "Which table CSV holds, such as lines or holdings" },
	[OPTION_BYTES] = { .name = "bytes", 0, NULL, NULL, "Show sizes in text as exact bytes" },
	[OPTION_OUTPUT] = { .name = "output",
			    'o',
			    "FILE",
			    NULL,
			    "Write to FILE, which a failed run leaves alone",
			    STORED_IN(output) },
	[OPTION_FROM] = { .name = "from",
			  0,
			  "FILE[@N]",
			  NULL,
			  "Read a recording's last or Nth snapshot, or a JSON report",
			  STORED_IN(from) },
	[OPTION_DB] = { .name = "db",
			0,
			"FILE",
			NULL,
			"Add each report to this recording",
			STORED_IN(db) },
	[OPTION_DIR] = { .name = "dir",
			 0,
			 "DIR",
			 NULL,
			 "Write each report to a file in this folder",
			 STORED_IN(dir) },
	[OPTION_TEXTFILE] = { .name = "textfile",
			      0,
			      "FILE.prom",
			      NULL,
			      "Keep the latest metrics here, for node_exporter",
			      STORED_IN(textfile) },
	[OPTION_LISTEN] = { .name = "listen",
			    0,
			    "[ADDR:]PORT",
			    NULL,
			    "Serve /metrics, on loopback unless ADDR is given",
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
			  "Remove our reports that are older: 7d" },
	[OPTION_MAX_SIZE] = { .name = "max-size",
			      0,
			      "SIZE",
			      parse_max_size,
			      "Remove our oldest reports beyond this size: 1G" },
	[OPTION_INTERVAL] = { .name = "interval",
			      0,
			      "TIME",
			      parse_interval,
			      "How often to look: 100ms or more" },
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
			   "Any of faults,mmap,pages,slab (the default), or none" },
	[OPTION_KIND] = { .name = "kind",
			  0,
			  "LIST",
			  NULL,
			  "Only some of pages,slab,vmalloc,percpu,user",
			  STORED_IN(kind) },
	[OPTION_CACHE] = { .name = "cache",
			   0,
			   "NAME",
			   NULL,
			   "Only objects of this slab cache",
			   STORED_IN(cache) },
	[OPTION_EXACT] = { .name = "exact",
			   0,
			   NULL,
			   NULL,
			   "Follow every slab object, not a sample" },
	[OPTION_ALL_PAGES] = { .name = "all-pages",
			       0,
			       NULL,
			       NULL,
			       "Also list page cache and process pages by kernel stack" },
	[OPTION_METHOD] = { .name = "method",
			    0,
			    "NAME",
			    NULL,
			    "idle or referenced; the default is the best that works",
			    STORED_IN(method) },
	[OPTION_MAX_MEMORY] = { .name = "max-memory",
				0,
				"SIZE",
				parse_max_memory,
				"Limit memacct's own memory: 64M, 1G" },
	[OPTION_DEBUG] = { .name = "debug",
			   0,
			   NULL,
			   NULL,
			   "Show libbpf's and the verifier's messages" },
	[OPTION_HELP] = { .name = "help", 'h', NULL, NULL, "Show this help" },
	[OPTION_VERSION] = { .name = "version", 'V', NULL, NULL, "Show the version" },
};

static int option_key(enum option_id id)
{
	return option_infos[id].letter ? option_infos[id].letter : FIRST_LONG_KEY + (int)id;
}

static int parse_option(struct options *options, enum option_id id, const char *text)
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

static error_t handle_key(int key, char *text, struct argp_state *state)
{
	/* Without this stream argp's hint is dropped, and getopt's message stays. */
	if (key == ARGP_KEY_INIT)
		state->err_stream = NULL;
	for (enum option_id id = 0; id < OPTION_END; id++)
		if (key == option_key(id))
			return parse_option(state->input, id, text) ? EINVAL : 0;
	return ARGP_ERR_UNKNOWN;
}

static const char *option_help(const struct command *command, enum option_id id,
			       struct word_list *formats)
{
	if (command->option_help[id])
		return command->option_help[id];
	if (id != OPTION_FORMAT)
		return option_infos[id].help;
	word_list_add(formats, "text (the default)");
	for (enum format format = FORMAT_TEXT + 1; format < FORMAT_COUNT; format++)
		if (command->formats & 1U << format)
			word_list_add(formats, format_names[format]);
	return formats->text;
}

struct argp_storage {
	struct argp_option options[OPTION_END + 1];
	struct word_list formats;
};

static struct argp command_argp(const struct command *command, struct argp_storage *storage)
{
	struct argp_option *next = storage->options;

	for (enum option_id id = 0; id < OPTION_END; id++)
		if ((command->options | COMMON_OPTIONS) & UINT64_C(1) << id)
			*next++ = (struct argp_option){
				.name = option_infos[id].name,
				.key = option_key(id),
				.arg = option_infos[id].value,
				.doc = option_help(command, id, &storage->formats),
				.group = 1 + (int)id, /* argp sorts within a group */
			};
	*next = (struct argp_option){ 0 };
	return (struct argp){ .options = storage->options, .parser = handle_key };
}

static int check_operands(const struct options *options)
{
	const struct command *command = options->command;

	if (options->given & (OPTION(HELP) | OPTION(VERSION)))
		return 0;
	if (options->operand_count > command->max_operands)
		return log_error(ERR_USAGE, "unexpected argument '%s'",
				 options->operands[command->max_operands]);
	if (options->operand_count < command->min_operands)
		return log_error(ERR_USAGE, "%s needs %s", command->name, command->operands);
	return 0;
}

int options_parse(const struct command *command, int argc, char **argv, struct options *out)
{
	struct argp_storage storage = { 0 };
	const struct argp argp = command_argp(command, &storage);
	struct options options = { .command = command };
	int first_operand = argc, err;

	argv[0] = "memacct"; /* starts getopt's messages */
	err = argp_parse(&argp, argc, argv, ARGP_NO_EXIT | ARGP_NO_HELP, &first_operand, &options);
	if (err)
		return err == EINVAL ? ERR_USAGE : log_errno(-err, "cannot read the options");
	options.operands = argv + first_operand;
	options.operand_count = argc - first_operand;
	err = check_operands(&options);
	if (!err)
		*out = options;
	return err;
}

unsigned int options_tracers(const struct options *options)
{
	return options->given & OPTION(TRACE) ? options->trace : TRACE_ALL;
}

void options_write_help(FILE *out, const struct command *command)
{
	struct argp_storage storage = { 0 };
	const struct argp argp = command_argp(command, &storage);

	argp_help(&argp, out, ARGP_HELP_LONG, "memacct");
}

int options_check_sort(const struct options *options, const struct row_type *type)
{
	const char *sort = options->query.sort;
	struct word_list choices = { "" };

	if (!sort || column_find(type, sort))
		return 0;
	ARRAY_FOR_EACH(column, &type->columns)
		word_list_add(&choices, column->name);
	return log_error(ERR_USAGE, "--sort: %s have no column '%s'; choose from %s", type->name,
			 sort, choices.text);
}
