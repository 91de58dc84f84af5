/* SPDX-License-Identifier: MIT */
/* The helper process that reads the traced programs, and what can be asked of it. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>

#include "bpf/user/abi.h"

#define CODE_PATH_BYTES (USER_PATH_BYTES + USER_NAME_BYTES + 1)
#define CODE_ANSWER_BYTES (64 << 10)

enum code_question {
	CODE_OPEN,  /* while the process lives; the answer is one byte */
	CODE_RULE,  /* a struct unwind_rule */
	CODE_NAMES, /* for each function, innermost first, four strings: name, symbol, file and line
		     */
};

struct code_request {
	enum code_question question;
	bool without_debug;
	uint64_t offset;
	struct user_file file;
};

/* `memory_bytes` points to an int64_t: what it may allocate. */
void code_reader_serve(int socket, void *memory_bytes);

const char *code_path(const struct user_file *seen, char out[CODE_PATH_BYTES]);
