// SPDX-License-Identifier: MIT
/* A failure must have a message, text must be harmless, JSON valid, and a report readable. */
#include "offline.h"

#include <json.h>
#include <string.h>

#include "base/cleanup.h"
#include "scratch.h"
#include "store/store.h"
#include "target.h"

#define LINES_PER_INPUT 3

static const struct command_line {
	const struct command *command;
	const char *words[4];
} command_lines[] = {
	{ &report_command, { NULL } },
	{ &report_command, { "-v", "--bytes" } },
	{ &report_command, { "--by=cgroup" } },
	{ &report_command, { "--by=user", "--top=1" } },
	{ &report_command, { "--pid=812" } },
	{ &report_command, { "--format=json", "-v" } },
	{ &report_command, { "--format=json", "--by=comm" } },
	{ &report_command, { "--format=csv", "--table=holdings" } },
	{ &report_command, { "--format=html" } },
	{ &report_command, { "--format=prometheus" } },
	{ &why_command, { NULL } },
	{ &why_command, { "--format=json", "-v" } },
	{ &why_command, { "--cgroup=/db", "cache" } },
	{ &files_command, { NULL } },
	{ &files_command, { "--format=json" } },
	{ &allocators_command, { NULL } },
	{ &allocators_command, { "--format=json" } },
	{ &allocators_command, { "--format=csv" } },
	{ &diff_command, { "-v", "A", "B" } },
	{ &diff_command, { "--format=json", "--by=cgroup", "A", "B" } },
	{ &diff_command, { "--format=html", "A", "B" } },
	{ &history_command, { "-v", "FILE" } },
	{ &history_command, { "--format=json", "FILE" } },
	{ &history_command, { "--format=html", "FILE" } },
};

bool offline_can_run(const struct command *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(command_lines); i++)
		if (command_lines[i].command == command)
			return true;
	return false;
}

static void require_json(const char *text, size_t bytes)
{
	struct json_tokener *parser = json_tokener_new_ex(256);
	struct json_object *document;

	json_tokener_set_flags(parser, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	document = json_tokener_parse_ex(parser, text, (int)bytes);
	REQUIRE(document);
	json_object_put(document);
	json_tokener_free(parser);
}

static void check_output(const struct options *options)
{
	size_t bytes;
	AUTO(memory_free) char *text = file_contents(options->output, &bytes);
	AUTO(snapshot_free) struct snapshot *again = NULL;

	REQUIRE(strlen(text) == bytes);
	if (options->format == FORMAT_TEXT)
		require_harmless(text);
	if (options->format == FORMAT_JSON)
		require_json(text, bytes);
	if (options->format == FORMAT_JSON && options->command == &report_command)
		REQUIRE(store_read(options->output, NULL, STORE_REPORT, &again) == 0);
}

void offline_run(struct options options, const char *source)
{
	const struct scratch_path output = scratch_path("output");
	const size_t message_bytes = target_message_bytes();
	char *files[] = { (char *)source, SOUND_RECORDING };

	options.output = output.text;
	options.given |= OPTION(OUTPUT);
	if (options.command->options & OPTION(FROM)) {
		options.from = source;
		options.given |= OPTION(FROM);
	} else {
		options.operands = files;
	}
	if (options.command->run(&options))
		REQUIRE(target_message_bytes() > message_bytes);
	else
		check_output(&options);
}

void offline_run_some(const char *source, unsigned int choice)
{
	for (int i = 0; i < LINES_PER_INPUT; i++, choice /= ARRAY_SIZE(command_lines)) {
		const struct command_line *line =
			&command_lines[choice % ARRAY_SIZE(command_lines)];
		char *argv[ARRAY_SIZE(line->words) + 2] = { "memacct" };
		struct options options;
		int argc = 1;

		for (size_t j = 0; j < ARRAY_SIZE(line->words) && line->words[j]; j++)
			argv[argc++] = (char *)line->words[j];
		REQUIRE(options_parse(line->command, argc, argv, &options) == 0);
		offline_run(options, source);
	}
}
