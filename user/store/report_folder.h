/* SPDX-License-Identifier: MIT */
/* The JSON reports that `record --dir` wrote, compressed since or not. Errors are logged. */
#pragma once

#include "base/array.h"
#include "base/names.h"

struct filed_report {
	const char *path;
	int64_t time_ns; /* by its name; UNKNOWN if that has none */
};

struct report_folder {
	ARRAY(struct filed_report) reports; /* by name, which is by time */
	struct names names;
};

/* Fails if there are none. */
int report_folder_list(const char *path, struct report_folder *out);
void report_folder_free(struct report_folder *folder);

/* Returns -ESTALE if a recorder has pruned it since the listing. */
int report_folder_check(const struct filed_report *report);
