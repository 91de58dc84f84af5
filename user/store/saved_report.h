/* SPDX-License-Identifier: MIT */
/* A snapshot from the JSON that a command wrote. */
#pragma once

#include "store/json_file.h"
#include "store/store.h"

/* Fills a new snapshot, which is not yet validated. Errors are logged. */
int saved_report_load(const char *path, struct json_file *file, enum store_document document,
		      struct snapshot *snapshot);
