/* SPDX-License-Identifier: MIT */
/* Makes a table no wider than the terminal. */
#pragma once

#include "output/format/style.h"

struct libscols_table;

/*
 * Hides columns from the right until the last has room to be read, and then cuts the middle out of
 * its longer cells. The first three and the one named `kept` stay. Returns 0 or -ENOMEM.
 */
int table_fit(struct libscols_table *table, const struct style *style, const char *kept);
