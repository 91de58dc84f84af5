/* SPDX-License-Identifier: MIT */
/*
 * Keeps holdings of which there can be any number inside the budget. A holder opens an entry,
 * claims the object's memory, and then asks whether it earns a name. When room is short the small
 * ones do not: they are added to one sum for their line, sort and holders.
 */
#pragma once

#include "account/holders/holder.h"

struct sums *sums_new(const struct census *census);
void sums_free(struct sums **sums);

/* Whether there is room for one more row about so many bytes. If not, the report will say so. */
bool sums_admit(struct holder_context *ctx, int64_t bytes);

/* Like ledger_open(), but uses again the entries that earned no name. */
entry_id hold_open(struct holder_context *ctx, enum line line);

/*
 * False if the entry is empty or has gone into a sum; its id is then void. `plural` is a literal
 * such as "pipes". The references must be complete, unless `openers` gives them.
 */
bool holding_earns_name(struct holder_context *ctx, entry_id id, const struct open_object *openers,
			const char *plural);
