/* SPDX-License-Identifier: MIT */
/* One place that `record` sends its reports to. A new one also needs a row in sinks.c. */
#pragma once

#include "sinks/sinks.h"

struct sink_type {
	const char *option;   /* for messages */
	size_t target_offset; /* of its text in struct sinks_config, which is NULL unless it is
				 wanted */
	bool logs_failures;   /* of deliver(); else the caller does */
	bool creates;	      /* open() leaves a file or folder behind */

	/* `config` outlives the sink. Errors are logged. */
	int (*open)(const struct sinks_config *config, void **out);
	int (*deliver)(void *sink, const struct snapshot *snapshot);
	int64_t (*memory_bytes)(const void *sink); /* may be NULL */
	void (*close)(void *sink);
};

extern const struct sink_type db_sink;
extern const struct sink_type dir_sink;
extern const struct sink_type textfile_sink;
extern const struct sink_type listen_sink;
extern const struct sink_type statsd_sink;
