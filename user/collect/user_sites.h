/* SPDX-License-Identifier: MIT */
/* Lists a process's resident pages by the user stack that faulted them in. Errors are logged. */
#pragma once

#include <sys/types.h>

#include "collect/collector.h"
#include "model/site.h"

struct user_sites;

struct user_sites_config {
	pid_t pid;	  /* with all its threads; a command must still wait before its exec */
	bool descendants; /* also the processes that it starts from now on */
	int64_t max_memory_bytes; /* 0: no limit */
};

int user_sites_start(struct collector *collector, const struct user_sites_config *config,
		     struct user_sites **out);
void user_sites_stop(struct user_sites **sites);

/*
 * Adds the sites that are resident now, with losses and blind spots. Once the process has exited,
 * its part is what it held just before. Repeatable.
 */
int user_sites_collect(struct user_sites *sites, struct site_list *out);
