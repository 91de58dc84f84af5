/* SPDX-License-Identifier: MIT */
/* Gives the processes that pass a filter their command lines. */
#pragma once

#include "kernel/proc/command_lines.h"
#include "model/filter.h"
#include "model/tick.h"

/* Says in a blind spot what it could not read. Returns 0 or -ENOMEM. */
int cmdlines_add(struct snapshot *snapshot, const struct filter *filter);

void cmdlines_add_to_tick(struct command_lines *reader, struct tick *tick,
			  const struct filter *filter);
