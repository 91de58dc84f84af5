// SPDX-License-Identifier: MIT
/* Very many small things, which make memacct's own tables large. */
#include "workload.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static const char page[PAGE_BYTES];

static int filled_memfd(const char *name, size_t bytes)
{
	const int fd = memfd_create(name, 0);

	for (size_t done = 0; done < bytes; done += sizeof(page))
		workload_check(write(fd, page, sizeof(page)) == sizeof(page), "write");
	return fd;
}

static void open_small(const char *kind)
{
	int ends[2];

	if (strcmp(kind, "memfds") == 0) {
		filled_memfd("small", PAGE_BYTES);
		return;
	}
	workload_check(
		!(strcmp(kind, "pipes") ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)),
		kind);
	workload_check(write(ends[1], page, sizeof(page)) == sizeof(page), "write");
	close(ends[1]);
}

/*
 * inherited KIND COUNT WORKERS BYTES: so many memfds, pipes or sockets of a page each, and after
 * them one memfd of BYTES, whose file descriptor is noted as "fd". The workers inherit them all.
 */
WORKLOAD(inherited)
{
	const size_t count = workload_number(argv[1]), workers = workload_number(argv[2]);

	workload_allow_files(count);
	for (size_t i = 0; i < count; i++)
		open_small(argv[0]);
	workload_note("fd", filled_memfd("large", workload_number(argv[3])));
	for (size_t i = 0; i < workers; i++)
		workload_fork(NULL, NULL, 0);
}

/* mapping_workers COUNT WORKERS: each has so many mappings, of a resident page that all share. */
WORKLOAD(mapping_workers)
{
	const size_t count = workload_number(argv[0]), workers = workload_number(argv[1]);
	char *region = workload_map_touched(count * PAGE_BYTES);

	for (size_t i = 0; i < count; i += 2)
		workload_check(mprotect(region + i * PAGE_BYTES, PAGE_BYTES, PROT_READ) == 0,
			       "mprotect");
	for (size_t i = 0; i < workers; i++)
		workload_fork(NULL, NULL, 0);
}

/* drained COUNT: pipes that were filled once and read to the end. */
WORKLOAD(drained)
{
	static char buffer[16 * PAGE_BYTES];
	const size_t count = workload_number(argv[0]);
	int ends[2];

	workload_allow_files(2 * count);
	for (size_t i = 0; i < count; i++)
		workload_check(!pipe(ends) && write(ends[1], buffer, sizeof(buffer)) > 0 &&
				       read(ends[0], buffer, sizeof(buffer)) > 0,
			       "pipe");
}
