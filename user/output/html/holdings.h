/* SPDX-License-Identifier: MIT */
/* Groups of holdings as the rows of a table, with their holders by name. */
#pragma once

#include "analysis/holding_group.h"
#include "model/selection.h"

struct html_holding {
	const char *name;
	int64_t bytes;
	const char *holder;
	const char *line;
	const char *kind;
	const char *cgroup;
	const char *state; /* in a diff, as are the next two */
	int64_t before;
	int64_t after;
	bool estimated;
};

/* Set `type.name`, and leave the rest zero. */
struct html_holdings {
	struct row_type type;
	ARRAY(struct html_holding) list;
	struct selection selection;
	struct names names;
};

/* NULL without memory. */
struct html_holding *html_holdings_add(struct html_holdings *holdings,
				       const struct snapshot *snapshot,
				       const struct holding_group *group);

/* After the last, selects the first `top` (0: all) in the order of adding. Returns 0 or -ENOMEM. */
int html_holdings_select(struct html_holdings *holdings, size_t top);
void html_holdings_free(struct html_holdings *holdings);
