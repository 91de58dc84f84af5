/* SPDX-License-Identifier: MIT */
/* The nodes of a `why` tree, for the code that builds one. */
#pragma once

#include "analysis/why.h"

struct why_node why_node_make(enum why_type type, const char *name);

/* Returns the new child, which is valid until its next sibling is added, or NULL. */
struct why_node *why_node_add(struct why_node *parent, enum why_type type, const char *name);

/* From the leaves up: sums, drops what is empty, and sorts. */
void why_node_settle(struct why_node *node);

/* Throughout: keeps `top` children of at least `least_bytes`, and makes one node of the rest. */
void why_node_fold(struct why_node *node, size_t top, int64_t least_bytes);

/*
 * Settles one node, and makes one child of those that come after the first `top` and are under
 * `least_bytes`. Returns whether there were any.
 */
bool why_node_cut(struct why_node *node, size_t top, int64_t least_bytes);

void why_node_release(struct why_node *node);
