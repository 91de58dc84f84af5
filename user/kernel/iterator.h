/* SPDX-License-Identifier: MIT */
/* Runs a BPF iterator whose program writes records of one size. Nothing here logs. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct bpf_program;

struct iteration {
	const struct bpf_program *program;
	pid_t thread; /* of a task iterator: only this one, unless it is 0 */
	size_t record_bytes;
	/* Returns 0 or an error that ends the run. NULL if the program writes nothing. */
	int (*visit)(void *context, const void *record);
	void *context;
	int64_t *longest_read_ns; /* may be NULL; is raised to the longest time in one read() */
};

int iterator_run(const struct iteration *iteration);
