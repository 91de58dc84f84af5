/* SPDX-License-Identifier: MIT */
/*
 * Divides the budget of a census. The marks come first. Each later table may take a part of what
 * is spare when its step begins, so what one step does not need goes to the next.
 */
#pragma once

#include "account/state.h"
#include "base/ration.h"

/* Beside the marks, the tables get this much however low the budget is. */
#define TABLES_MIN_BYTES ((int64_t)4 << 20)

/* What the ledger and the snapshot take, with the rows that the ledger's entries will become. */
int64_t budget_rows_bytes(const struct census *census);

/* What all tables take now, with the room that arrays need to double. */
int64_t budget_used_bytes(const struct census *census);

/* What is left for the steps to come. It is never nothing, so that each of them can say something.
 */
int64_t budget_spare_bytes(const struct census *census);

/* For a table of things in RAM that may grow to `limit_bytes`. */
struct ration budget_ration(const struct census *census, int64_t limit_bytes);

/* Bounds the containers that are read from here on by what is spare. */
void budget_limit_containers(struct census *census);

/* The last step: tells the snapshot and the buffers what is left, and what was needed. */
int budget_close(struct census *census);
