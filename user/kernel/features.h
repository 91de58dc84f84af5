/* SPDX-License-Identifier: MIT */
/* The one table of what memacct needs from a machine, and what the lack of each thing hides. */
#pragma once

#include "model/diagnosis.h"
#include "model/snapshot.h"

struct types;

/* What only an attempt can show. Zero means that none was made. */
struct trials {
	enum presence btf;
	enum presence bpf;
	enum presence calibration;
	enum presence tracers;
};

/* Probes every feature and tracepoint. `types` may be NULL. Returns 0 or -ENOMEM. */
int features_diagnose(const struct types *types, const struct trials *trials,
		      struct diagnosis *out);

/* Adds a sentence for each missing feature that leaves a gap in this snapshot. Logs errors. */
int features_add_blind_spots(const struct types *types, struct snapshot *snapshot);
