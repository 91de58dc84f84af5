// SPDX-License-Identifier: MIT
/* libFuzzer's entry points. FUZZ_TARGET in the environment chooses the target. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mutate.h"
#include "target.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t bytes, size_t room);

static const struct target *const *chosen = targets;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET") ?: "";

	(void)argc, (void)argv;
	while (*chosen && strcmp((*chosen)->name, name) != 0)
		chosen++;
	if (*chosen)
		return 0;
	(void)fputs("Set FUZZ_TARGET to the name of a folder in tests/fuzz/seeds.\n", stderr);
	exit(2);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned int seed)
{
	return seed % 3 ? mutate(data, bytes, room, seed) : LLVMFuzzerMutate(data, bytes, room);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	target_run(*chosen, data, bytes);
	return 0;
}
