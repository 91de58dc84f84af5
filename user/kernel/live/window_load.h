/* SPDX-License-Identifier: MIT */
/* Loads the census's BPF programs. */
#pragma once

#include <linux/types.h>

#include "bpf/window_abi.h"
#include "kernel/types.h"
#include "window.skel.h"

/* Errors are logged. */
int window_load(const struct types *types, bool only_reads, struct window_bpf **out);
