/* SPDX-License-Identifier: MIT */
/* Snapshots to store, files to store them in, and ways to compare what comes back. */
#pragma once

#include <limits.h>

#include "kernel/fake_root.h"
#include "sample.h"
#include "store/store.h"

/* The sample with a row in every list, mappings and a trace. */
struct snapshot *stored_sample(void);

/* The sample, grown to 500 processes and 1,000 holdings and files. Names differ with `round`. */
struct snapshot *stored_crowd(int round);

/* The report, files and allocators as JSON. To be freed. */
char *stored_json(const struct snapshot *snapshot);
void assert_same_snapshot(const struct snapshot *loaded, const struct snapshot *expected);

struct path {
	char text[PATH_MAX];
};

/* In the folder of a test that runs IN_FAKE_ROOT. */
struct path stored_path(void **state, const char *name);
void stored_write(const char *path, const void *bytes, size_t count);
char *stored_contents(const char *path, size_t *count);
int64_t stored_size(const char *path);

/* Opens the recording, appends and closes. */
void stored_append(const char *path, const struct snapshot *snapshot, bool full);
struct snapshot *stored_load(const char *source);

/* Plain SQL, as a user would run it. Returns the first value, or 0. */
int64_t stored_sql(const char *path, const char *sql);

/* Loading must fail with a message that has `cause` in it. */
void assert_unreadable(const char *source, const char *cause);
