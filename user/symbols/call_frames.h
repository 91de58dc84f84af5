/* SPDX-License-Identifier: MIT */
/* Reduces a row of .eh_frame to the rule that BPF can follow. */
#pragma once

#include <elfutils/libdw.h>
#include <linux/types.h>

#include "bpf/user/abi.h"

/* Code that has no row is taken to keep a frame pointer. `information` may be NULL. */
struct unwind_rule call_frames_rule(Dwarf_CFI *information, uint64_t address);
