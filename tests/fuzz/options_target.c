// SPDX-License-Identifier: MIT
/* Command lines, a word in each line. Only commands that read a stored snapshot are run. */
#include <fcntl.h>
#include <netdb.h>
#include <string.h>

#include "base/cleanup.h"
#include "cli/complete.h"
#include "sinks/endpoint.h"
#include "cli/hint.h"
#include "offline.h"
#include "scratch.h"
#include "target.h"

#define WORDS_MAX 32

int __real_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
		       struct addrinfo **out);

/* The linker puts this in the place of getaddrinfo(), so that no name server is ever asked. */
int __wrap_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
		       struct addrinfo **out)
{
	struct addrinfo numeric = *hints;

	numeric.ai_flags |= AI_NUMERICHOST;
	return __real_getaddrinfo(host, port, &numeric, out);
}

/* The address is only parsed: nothing is bound or sent. */
static void parse_address(const char *text, const char *default_host)
{
	struct endpoint endpoint;

	if (text && endpoint_parse("--option", text, default_host, &endpoint) == 0)
		REQUIRE(endpoint.address.ss_family == AF_INET ||
			endpoint.address.ss_family == AF_INET6);
}

static void check_quantities(const struct options *options)
{
	const struct {
		uint64_t option;
		int64_t value;
	} quantities[] = {
		{ OPTION(PID), options->query.filter.pid },
		{ OPTION(TOP), (int64_t)options->query.top },
		{ OPTION(KEEP), options->keep_ns },
		{ OPTION(MAX_SIZE), options->max_size_bytes },
		{ OPTION(INTERVAL), options->interval_ns },
		{ OPTION(COUNT), options->count },
		{ OPTION(DURATION), options->duration_ns },
		{ OPTION(MAX_MEMORY), options->max_memory_bytes },
	};

	for (size_t i = 0; i < ARRAY_SIZE(quantities); i++)
		REQUIRE(options->given & quantities[i].option ? quantities[i].value > 0 :
								!quantities[i].value);
}

/* As the shells' scripts ask while the last word is being typed. */
static void complete(int count, char **words)
{
	const struct scratch_path path = scratch_write("offer", "", 0);
	AUTO(fd_close) int file = open(path.text, O_WRONLY | O_CLOEXEC);
	AUTO(fd_close) int real_stdout = dup(STDOUT_FILENO);
	char *argv[WORDS_MAX + 2] = { COMPLETE_COMMAND };

	memcpy(argv + 1, words, count * sizeof(*words));
	REQUIRE(dup2(file, STDOUT_FILENO) >= 0);
	REQUIRE(complete_print(count + 1, argv) == 0);
	REQUIRE(dup2(real_stdout, STDOUT_FILENO) >= 0);
}

static bool run(const struct input *input)
{
	AUTO(memory_free) char *text = strdup(input->text);
	AUTO(memory_free) char *source = NULL;
	char *argv[WORDS_MAX + 1] = { 0 };
	const struct command *command;
	struct options options;
	const char *choice;
	int argc = 0, err;

	for (char *rest = text; argc < WORDS_MAX && rest && *rest;)
		argv[argc++] = strsep(&rest, "\n");
	if (!argc)
		return false;
	complete(1 + (int)(input->bytes % argc), argv);
	command = command_find(argv[0]);
	if (!command) {
		REQUIRE(hint_unknown_command(argv[0]) == ERR_USAGE);
		return false;
	}
	err = options_parse(command, argc, argv, &options);
	if (err) {
		REQUIRE(err == ERR_USAGE && target_message_bytes());
		return false;
	}
	check_quantities(&options);
	parse_address(options.listen, "127.0.0.1");
	parse_address(options.statsd, NULL);
	/* Of FILE@N only the N is kept. A file is no folder, so no slash leads elsewhere. */
	choice = options.from ? strchr(options.from, '@') : NULL;
	if (offline_can_run(command) && !(options.given & (OPTION(HELP) | OPTION(VERSION))) &&
	    asprintf(&source, SOUND_RECORDING "%s", choice ?: "") > 0)
		offline_run(options, source);
	return true;
}

const struct target options_target = { "options", run, 1000 };
