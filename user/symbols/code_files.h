/* SPDX-License-Identifier: MIT */
/* The files that user stacks run through, and the names of their frames. Nothing here logs. */
#pragma once

#include <linux/types.h>

#include "base/names.h"
#include "bpf/user_leaks_abi.h"

struct code_files;

/* Starts a thread that opens each file announced in the ring, while its process may still live. */
int code_files_start(int ring_fd, struct code_files **out);
void code_files_stop(struct code_files **files);

/* A function, or else "file+0xoffset", kept in `names`. */
const char *code_files_name(struct code_files *files, __u64 frame, struct names *names);
