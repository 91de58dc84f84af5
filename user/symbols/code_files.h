/* SPDX-License-Identifier: MIT */
/*
 * The files that user stacks run through: the rules to unwind their frames, and the frames' names.
 * Any thread may call. Nothing here logs.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "bpf/user/abi.h"

struct code_files;

struct code_function {
	const char *name;   /* demangled, or else "file+0xoffset" */
	const char *symbol; /* as it is in the file */
	const char *object; /* the path of the program or library; or NULL */
	const char *file;   /* of the source; or NULL */
	int line;
};

/* Innermost first; all but the last are inlined. */
struct code_functions {
	size_t count;
	const struct code_function *items;
};

/* Reading them may take `memory_bytes`. Returns 0 or a negative errno. */
int code_files_start(int64_t memory_bytes, struct code_files **out);
void code_files_stop(struct code_files **files);

/* The process that reads them. */
pid_t code_files_reader(const struct code_files *files);

/* Opens it at once, while its process may still live. */
void code_files_add(struct code_files *files, const struct user_file *seen);

struct unwind_rule code_files_rule(struct code_files *files, __u64 frame);

/* It has at least one, and lasts as long as `files`. */
struct code_functions code_files_name(struct code_files *files, __u64 frame);

/* The path of the first file that could not be read to the end, or NULL. */
const char *code_files_trouble(struct code_files *files, bool *hung);
