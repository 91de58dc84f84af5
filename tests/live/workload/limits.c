// SPDX-License-Identifier: MIT
/* Workloads that run into a limit other than RAM. */
#include "workload.h"

#include <fcntl.h>
#include <linux/mempolicy.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PIECE_BYTES (1 << 20)
#define PIPES_A_ROUND 8

/* committed BYTES: untouched mappings, up to so much or until mmap() fails. */
WORKLOAD(committed)
{
	size_t bytes = 0;

	while (bytes < workload_number(argv[0]) &&
	       mmap(NULL, PIECE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0) != MAP_FAILED)
		bytes += PIECE_BYTES;
	workload_note("bytes", bytes);
	workload_pause();
}

/* grower BYTES: takes so much more at each step. */
WORKLOAD(grower)
{
	for (;;) {
		workload_map_touched(workload_number(argv[0]));
		workload_pause();
	}
}

/* glutton NODES: takes memory until it is killed; only from the nodes of that mask, unless it is 0.
 */
WORKLOAD(glutton)
{
	const unsigned long nodes = workload_number(argv[0]);
	const size_t piece = 32 * (size_t)PIECE_BYTES;

	workload_check(!nodes || !syscall(SYS_set_mempolicy, MPOL_BIND, &nodes, 8 * sizeof(nodes)),
		       "set_mempolicy");
	for (;;) {
		char *region = mmap(NULL, piece, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		workload_check(region != MAP_FAILED, "mmap");
		madvise(region, piece, MADV_HUGEPAGE);
		workload_touch(region, piece);
	}
}

/* scattered BYTES: fills so much with pipe pages, which cannot move, and keeps one in eight. */
WORKLOAD(scattered)
{
	const size_t count = workload_number(argv[0]) / PIECE_BYTES / PIPES_A_ROUND * PIPES_A_ROUND;
	static int pipes[2048][2];
	static const char page[4096];

	workload_check(count <= sizeof(pipes) / sizeof(*pipes), "too many pipes");
	workload_allow_files(2 * count);
	for (size_t first = 0; first < count; first += PIPES_A_ROUND) {
		for (size_t i = first; i < first + PIPES_A_ROUND; i++)
			workload_check(!pipe(pipes[i]) &&
					       fcntl(pipes[i][1], F_SETPIPE_SZ, PIECE_BYTES) > 0,
				       "pipe");
		for (size_t i = 0; i < PIPES_A_ROUND * (PIECE_BYTES / sizeof(page)); i++)
			workload_check(
				write(pipes[first + i % PIPES_A_ROUND][1], page, sizeof(page)) > 0,
				"write");
	}
	for (size_t i = 0; i < count; i++)
		workload_check(i % PIPES_A_ROUND == 0 ||
				       (!close(pipes[i][0]) && !close(pipes[i][1])),
			       "close");
	workload_pause();
}
