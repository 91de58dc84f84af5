/* SPDX-License-Identifier: MIT */
/* Reading a recording that SQLite could only open by writing to it or beside it. */
#pragma once

#include "store/database.h"

/*
 * Copies `file` and its journal or log to a temporary folder, has SQLite finish or undo the last
 * write there, and opens the result. Nothing of the copy is left by name. Errors are logged.
 */
int private_copy_open(struct database *db, const char *file);
