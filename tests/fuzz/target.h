/* SPDX-License-Identifier: MIT */
/* A fuzz target hands one input to a parser, and aborts if a promise is broken. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TARGET_INPUT_MAX_BYTES 65536

/* A zero follows the bytes, and the file at `path` holds them too. */
struct input {
	const char *text;
	size_t bytes;
	const char *path;
};

struct target {
	const char *name; /* also of its folder in seeds/ */
	/* Returns whether the parser accepted the input, as it must every seed. */
	bool (*run)(const struct input *input);
	unsigned int short_rounds; /* in the unit test */
};

extern const struct target report_target;
extern const struct target recording_target;
extern const struct target rows_target;
extern const struct target elf_target;
extern const struct target proc_target;
extern const struct target cgroups_target;
extern const struct target options_target;
extern const struct target request_target;
extern const struct target names_target;
extern const struct target dump_target;

/* Up to a NULL. */
extern const struct target *const targets[];

bool target_run(const struct target *target, const uint8_t *data, size_t bytes);

/* How much has been written to standard error for this input. */
size_t target_message_bytes(void);

#define REQUIRE(condition) ((condition) ? (void)0 : target_fail(#condition, __FILE__, __LINE__))

__attribute__((noreturn)) void target_fail(const char *condition, const char *file, int line);

/* Valid UTF-8, without a control character but the newline. */
void require_harmless(const char *text);
