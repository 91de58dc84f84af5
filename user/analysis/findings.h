/* SPDX-License-Identifier: MIT */
/* What stands out in a snapshot, in plain sentences with a remedy. */
#pragma once

#include "model/snapshot.h"

/*
 * Reads the sheet, the holdings and the cgroups, so call it last. Cgroups near their limit come
 * first, then the rest by size. Returns 0, or -ENOMEM after logging it.
 */
int findings_add(struct snapshot *snapshot);

bool finding_id_exists(const char *id);

/* What to do about unaccounted memory in a census, as whole sentences. */
const char *findings_unaccounted_advice(const struct snapshot *snapshot);
