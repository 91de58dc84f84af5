// SPDX-License-Identifier: MIT
/* The list of targets, and what is checked after each: the messages and the descriptors. */
#include "target.h"

#include <locale.h>
#include <signal.h>
#include <string.h>
#include <wchar.h>

#include "base/cleanup.h"
#include "scratch.h"

const struct target *const targets[] = {
	&report_target,
	&recording_target,
	&rows_target,
	&elf_target,
	&proc_target,
	&cgroups_target,
	&options_target,
	&request_target,
	&names_target,
	&dump_target,
	NULL,
};

static struct {
	char *text;
	size_t bytes;
} messages;

size_t target_message_bytes(void)
{
	REQUIRE(fflush(stderr) == 0);
	return messages.bytes;
}

void target_fail(const char *condition, const char *file, int line)
{
	if (messages.text && fflush(stderr) == 0)
		dprintf(STDERR_FILENO, "%s", messages.text);
	dprintf(STDERR_FILENO, "%s:%d: not true: %s\n", file, line, condition);
	abort();
}

void require_harmless(const char *text)
{
	mbstate_t state = { 0 };

	for (size_t left = strlen(text), bytes; left; left -= bytes, text += bytes) {
		wchar_t code;

		bytes = mbrtowc(&code, text, left, &state);
		REQUIRE(bytes <= left);
		REQUIRE(code == '\n' || (code >= ' ' && code < 0x7f) || code > 0x9f);
	}
}

static size_t open_descriptors(void)
{
	AUTO(directory_close) DIR *listing = opendir("/proc/self/fd");
	size_t count = 0;

	REQUIRE(listing);
	while (readdir(listing))
		count++;
	return count;
}

bool target_run(const struct target *target, const uint8_t *data, size_t bytes)
{
	AUTO(memory_free) char *text = calloc(bytes + 1, 1);
	const struct scratch_path path = scratch_write("input", data, bytes);
	const size_t descriptors = open_descriptors();
	FILE *real_stderr = stderr, *caught = open_memstream(&messages.text, &messages.bytes);
	bool accepted;

	REQUIRE(text && caught && setlocale(LC_CTYPE, "C.UTF-8"));
	(void)signal(SIGPIPE, SIG_IGN);
	memcpy(text, data, bytes);
	stderr = caught;
	accepted = target->run(&(struct input){ text, bytes, path.text });
	REQUIRE(fflush(caught) == 0);
	require_harmless(messages.text);
	REQUIRE(open_descriptors() == descriptors);
	stderr = real_stderr;
	stream_close(&caught);
	memory_free(&messages.text);
	return accepted;
}
