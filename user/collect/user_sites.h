/* SPDX-License-Identifier: MIT */
/* Lists a process's pages and heap blocks by the user stack that made them. Errors are logged. */
#pragma once

#include "collect/collector.h"
#include "machine/leak_scope.h"
#include "model/site.h"

struct user_sites;

int user_sites_start(struct collector *collector, const struct user_scope *scope,
		     struct user_sites **out);
void user_sites_stop(struct user_sites **sites);

struct leak_neighbour user_sites_as_neighbour(const struct user_sites *sites);

/*
 * Adds the sites that are live now, with losses and blind spots. Once a process has exited,
 * its part is what it held just before. The last call ends the trace, which leaves
 * room for debug information.
 */
int user_sites_collect(struct user_sites *sites, bool is_last, struct site_list *out);
