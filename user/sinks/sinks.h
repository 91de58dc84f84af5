/* SPDX-License-Identifier: MIT */
/* All the sinks of one recorder. One that fails does not hold up the others. */
#pragma once

#include "cli/options.h"

struct sinks;

/*
 * Opens those that the options name; none is wrong usage. Those that make a file or folder wait
 * for sinks_create(), so that a recorder that cannot start leaves nothing. Errors are logged.
 */
int sinks_open(const struct options *options, struct sinks **out);
int sinks_create(struct sinks *sinks, const struct options *options);
void sinks_close(struct sinks **sinks);

/*
 * Returns whether every sink took it. A lasting failure is logged ever more rarely. A sink that
 * would log each attempt is also tried more rarely, unless the report is `important`.
 */
bool sinks_deliver(struct sinks *sinks, const struct snapshot *snapshot, bool important);

int64_t sinks_memory_bytes(const struct sinks *sinks);
