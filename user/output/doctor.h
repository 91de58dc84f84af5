/* SPDX-License-Identifier: MIT */
/* A diagnosis in each format. Write errors stay in the stream. */
#pragma once

#include <stdio.h>

#include "model/diagnosis.h"
#include "model/snapshot.h"
#include "output/format/style.h"

/* `snapshot` gives the host's identity, and the blind spots of a trial report. */
void doctor_write_text(FILE *out, const struct style *style, const struct diagnosis *diagnosis,
		       const struct snapshot *snapshot);
/* Returns 0 or -ENOMEM. */
int doctor_write_json(FILE *out, const struct diagnosis *diagnosis,
		      const struct snapshot *snapshot);
