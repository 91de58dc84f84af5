// SPDX-License-Identifier: MIT
/* Finds the named workload, and speaks to the test. */
#include "workload.h"

#include <err.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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

void workload_allow_files(size_t count)
{
	struct rlimit limit;

	workload_check(getrlimit(RLIMIT_NOFILE, &limit) == 0, "getrlimit");
	limit.rlim_cur = count + 64;
	if (limit.rlim_max < limit.rlim_cur)
		limit.rlim_max = limit.rlim_cur;
	workload_check(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
}

void workload_mount(const char *type, const char *folder, const char *options)
{
	workload_check(!unshare(CLONE_NEWNS) &&
			       !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
			       !mount("workload", folder, type, 0, options) && !chdir(folder),
		       "mount");
}

const char *workload_numbered(size_t number)
{
	static char text[24];

	(void)snprintf(text, sizeof(text), "%zu", number);
	return text;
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
