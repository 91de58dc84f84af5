// SPDX-License-Identifier: MIT
/* Finds the named workload, and speaks to the test. */
#include "workload.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The linker gathers what WORKLOAD() defines between these two. */
extern const struct workload __start_workloads[], __stop_workloads[];

/* Without stdio's buffers, so that pausing changes nothing that a test measures. */
void workload_pause(void)
{
	static const char ready[] = "ready\n";
	char byte;

	workload_check(write(STDOUT_FILENO, ready, strlen(ready)) > 0, "write");
	if (read(STDIN_FILENO, &byte, 1) != 1)
		_exit(0);
}

void workload_note(const char *key, uint64_t value)
{
	dprintf(STDOUT_FILENO, "%s %" PRIu64 "\n", key, value);
}

void workload_unsupported(const char *feature)
{
	dprintf(STDOUT_FILENO, "unsupported %s\n", feature);
	_exit(1);
}

void workload_check(bool ok, const char *what)
{
	if (!ok)
		err(1, "%s", what);
}

size_t workload_number(const char *argument)
{
	char *end = NULL;
	size_t number = argument ? strtoull(argument, &end, 0) : 0;

	if (end == argument || *end)
		errx(2, "expected a number, not %s", argument ? argument : "nothing");
	return number;
}

int main(int argc, char **argv)
{
	bool wait = argc > 1 && strcmp(argv[1], "--wait") == 0;
	char **words = argv + 1 + wait;

	workload_check(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "PR_SET_PDEATHSIG");
	for (const struct workload *one = __start_workloads; *words && one < __stop_workloads;
	     one++) {
		if (strcmp(one->name, *words) != 0)
			continue;
		if (wait)
			workload_pause();
		one->run(words + 1);
		for (;;)
			workload_pause();
	}
	errx(2, "usage: workload [--wait] NAME ARGUMENT..., with a NAME from tests/live/workload/");
}
