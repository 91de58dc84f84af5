/* SPDX-License-Identifier: MIT */
/* Follows the kernel's allocations, and lists the live ones by call stack. Errors are logged. */
#pragma once

#include "collect/collector.h"
#include "machine/leak_scope.h"

struct kernel_sites;
struct site_list;

/* `collector` must outlive it, and so must the strings of `scope`. */
int kernel_sites_start(struct collector *collector, const struct leak_scope *scope,
		       struct kernel_sites **out);
void kernel_sites_stop(struct kernel_sites **sites);

/* Appends the sites that are live now, and adds its losses and blind spots. Repeatable. */
int kernel_sites_collect(struct kernel_sites *sites, struct site_list *out);
