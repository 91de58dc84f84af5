/* SPDX-License-Identifier: MIT */
/*
 * Reads snapshots back from a recording, a saved JSON report or a folder of them. It needs no
 * privilege, writes nothing to or beside the file, and works while a recorder does. Every error is
 * logged.
 */
#pragma once

#include "model/snapshot.h"

struct store;

/* What is known of a snapshot without loading it. The strings live as long as the store. */
struct store_summary {
	int64_t time_ns;
	const char *host;
	const char *boot_id;
	const char *source;
	const char *trigger;
	struct sheet sheet;
	struct system system;
};

/* The strings stay the snapshot's. */
struct store_summary store_summarise(const struct snapshot *snapshot);

/*
 * Opens "FILE" or "FILE@N", and gives the index from 0 of the snapshot that it names: N counts
 * from 1, or from the end if negative, and the default is the last. In place of N, a time
 * names the nearest snapshot, and "oom" the one that holds the last OOM kill in `cgroup`, which
 * is as the user typed it. `cgroup` and `chosen` may be NULL.
 */
int store_open(const char *source, const char *cgroup, struct store **out, size_t *chosen);
void store_close(struct store **store);

/* At least 1. They are those that the file had when it was opened, in the order of appending. */
size_t store_count(const struct store *store);
/* NULL in a folder, whose reports must be loaded for it. */
const struct store_summary *store_summary(const struct store *store, size_t index);
int64_t store_time(const struct store *store, size_t index); /* may be UNKNOWN in a folder */

/* What calendar_parse() accepts. A time of day is on the last day that has it in the store. */
int64_t store_parse_time(const struct store *store, const char *text);
/* The same for the end of a span, which a time of day does not put before its start. */
int64_t store_parse_end(const struct store *store, const char *text, int64_t since_ns);

/* Whether `source` is "FILE@oom". */
bool store_names_kill(const char *source);

/*
 * The snapshot outlives the store. It has mappings if it is `verbose`, and files and allocators
 * if their lists have rows. Returns -ESTALE if a recorder has pruned it since the opening, and
 * for a report in a folder that cannot be read.
 */
int store_load(struct store *store, size_t index, struct snapshot **out);

/* The same, but of the lists only the events are sure to be there, and the cgroups or limits. */
int store_load_part(struct store *store, size_t index, bool cgroups, struct snapshot **out);

/* The document that a command writes as JSON. A recording stands for all of them. */
enum store_document {
	STORE_REPORT,
	STORE_FILES,
	STORE_ALLOCATORS,
};

/* Opens, loads the chosen snapshot and closes. Fails if it lacks what `document` is made of. */
int store_read(const char *source, const char *cgroup, enum store_document document,
	       struct snapshot **out);

/* Whether writing to `path`, which may be NULL, would destroy the file that `source` names. */
bool store_is_at(const char *source, const char *path);
