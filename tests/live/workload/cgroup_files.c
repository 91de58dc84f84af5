// SPDX-License-Identifier: MIT
/* The least that a tick must do, as a peer for its cost. */
#include "workload.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* read_files PATTERN...: keeps the matching files open, and reads them all at each step. */
WORKLOAD(read_files)
{
	struct rlimit limit;
	glob_t found = { 0 };
	char text[8192];
	int *fds;

	for (char **pattern = argv; *pattern; pattern++)
		workload_check(!glob(*pattern, pattern == argv ? 0 : GLOB_APPEND, NULL, &found),
			       *pattern);
	limit.rlim_cur = limit.rlim_max = found.gl_pathc + 16;
	workload_check(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit");
	fds = calloc(found.gl_pathc + 1, sizeof(*fds));
	workload_check(fds, "calloc");
	for (size_t i = 0; i < found.gl_pathc; i++)
		fds[i] = open(found.gl_pathv[i], O_RDONLY);
	for (;;) {
		for (size_t i = 0; i < found.gl_pathc; i++)
			workload_check(pread(fds[i], text, sizeof(text), 0) > 0, found.gl_pathv[i]);
		workload_pause();
	}
}
