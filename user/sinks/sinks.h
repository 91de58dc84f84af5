/* SPDX-License-Identifier: MIT */
/* All the sinks of one recorder. One that fails does not hold up the others. */
#pragma once

#include "model/snapshot.h"
#include "output/format/format.h"

/* A sink whose target is NULL is not wanted. This and its strings must outlive the sinks. */
struct sinks_config {
	const char *db;
	const char *dir;
	const char *textfile;
	const char *listen;
	const char *statsd;
	enum format dir_format;
	int64_t interval_ns;	/* between reports */
	int64_t keep_ns;	/* 0: no limit */
	int64_t max_size_bytes; /* likewise */
};

struct sinks;

/*
 * Opens those that `config` names; none is wrong usage. Those that make a file or folder wait
 * for sinks_create(), so that a recorder that cannot start leaves nothing. Errors are logged.
 */
int sinks_open(const struct sinks_config *config, struct sinks **out);
int sinks_create(struct sinks *sinks, const struct sinks_config *config);
void sinks_close(struct sinks **sinks);

/*
 * Returns whether every sink took it. A lasting failure is logged ever more rarely. A sink that
 * would log each attempt is also tried more rarely, unless the report is `important`.
 */
bool sinks_deliver(struct sinks *sinks, const struct snapshot *snapshot, bool important);

int64_t sinks_memory_bytes(const struct sinks *sinks);
