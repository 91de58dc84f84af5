// SPDX-License-Identifier: MIT
/* Reads the values of options. */
#include "cli/option_values.h"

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
int refuse_repeat(const char *option)
{
	return log_error(ERR_USAGE, "--%s can be given only once", option);
}

int parse_terse(struct options *options, const char *option, const char *text)
{
	(void)option, (void)text;
	options->given &= ~OPTION(VERBOSE);
	return 0;
}

int parse_pid(struct options *options, const char *option, const char *text)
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

int parse_cgroup(struct options *options, const char *option, const char *text)
{
	options->query.filter.cgroup = below_cgroup_mount(text);
	return options->given & OPTION(CGROUP) ? refuse_repeat(option) : 0;
}

int parse_by(struct options *options, const char *option, const char *text)
{
	int by = choose(options, option, text);

	options->query.by = MAX(by, 0);
	return MIN(by, 0);
}

int parse_sort(struct options *options, const char *option, const char *text)
{
	(void)option;
	options->query.sort = text;
	return 0;
}

int parse_top(struct options *options, const char *option, const char *text)
{
	int64_t top = 0;
	int err = read_count(option, text, &top);

	options->query.top = top;
	return err;
}

int parse_format(struct options *options, const char *option, const char *text)
{
	int format = choose(options, option, text);

	options->format = MAX(format, 0);
	return MIN(format, 0);
}

int parse_table(struct options *options, const char *option, const char *text)
{
	int table = choose(options, option, text);

	if (options->command->tables)
		options->own_table = MAX(table, 0);
	else
		options->table = MAX(table, 0);
	return MIN(table, 0);
}

int parse_from(struct options *options, const char *option, const char *text)
{
	(void)option;
	if (strcmp(text, "-") == 0)
		options->from = STDIN_PATH;
	return 0;
}

int parse_source(struct options *options, const char *option, const char *text)
{
	int source = choose(options, option, text);

	options->source = MAX(source, 0);
	return MIN(source, 0);
}

int parse_moment(struct options *options, const char *option, const char *text)
{
	int64_t time_ns;

	(void)options;
	if (calendar_parse(text, 0, &time_ns))
		return 0;
	return log_error(ERR_USAGE, "--%s: '%s' is not a time such as " CALENDAR_EXAMPLES, option,
			 text);
}

int parse_keep(struct options *options, const char *option, const char *text)
{
	return read_time(option, text, &options->keep_ns);
}

int parse_max_size(struct options *options, const char *option, const char *text)
{
	return read_size(option, text, &options->max_size_bytes);
}

int parse_interval(struct options *options, const char *option, const char *text)
{
	int err = read_time(option, text, &options->interval_ns);

	if (!err && options->interval_ns < SHORTEST_INTERVAL_MS * NS_PER_MS)
		return log_error(ERR_USAGE, "--%s: '%s' is less than %dms", option, text,
				 SHORTEST_INTERVAL_MS);
	return err;
}

int parse_count(struct options *options, const char *option, const char *text)
{
	return read_count(option, text, &options->count);
}

int parse_duration(struct options *options, const char *option, const char *text)
{
	return read_time(option, text, &options->duration_ns);
}

int parse_trace(struct options *options, const char *option, const char *text)
{
	return choose_list(options, option, text, &options->trace);
}

int parse_kind(struct options *options, const char *option, const char *text)
{
	options->kinds = 0;
	return choose_list(options, option, text, &options->kinds);
}

int parse_method(struct options *options, const char *option, const char *text)
{
	int method = choose(options, option, text);

	options->method = MAX(method, 0);
	return MIN(method, 0);
}

int parse_max_memory(struct options *options, const char *option, const char *text)
{
	return read_size(option, text, &options->max_memory_bytes);
}

int parse_threads(struct options *options, const char *option, const char *text)
{
	int err = read_count(option, text, &options->threads);

	if (!err && options->threads > CENSUS_THREADS_MAX)
		return log_error(ERR_USAGE, "--%s: a census has at most %d", option,
				 CENSUS_THREADS_MAX);
	return err;
}
