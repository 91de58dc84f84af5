/* SPDX-License-Identifier: MIT */
/* What request and limit a cgroup should have, from its course in a recording. */
#pragma once

#include "model/snapshot.h"

struct spread {
	int64_t median;
	int64_t p95;
	int64_t peak;
};

struct sizing {
	const char *cgroup; /* NULL if no snapshot had it */
	int64_t samples;
	double seconds;
	struct spread unreclaimable; /* with what is swapped out; its peak is an estimate */
	struct spread working_set;
	double throttled_seconds;
	int64_t high_events;
	int64_t oom_kills;
	int64_t present_limit; /* the lower of memory.high and the effective limit */
	bool too_short;
	bool cut_off;
	int64_t cut_off_by; /* the last limit that did; UNKNOWN if no cgroup's did */
	int64_t request;
	int64_t limit;
	const char *reasoning;
};

extern const struct row_type sizing_row;

/* Empty when zeroed. */
struct sizer {
	ARRAY(int64_t) unreclaimable;
	ARRAY(int64_t) working_set;
	struct cgroup last; /* the figures of the last sample */
	int64_t first_ns, last_ns;
	struct sizing result;
};

/*
 * Takes the filter for each snapshot, oldest first. That needs its cgroups and events. Returns 0 or
 * -ENOMEM.
 */
int sizer_add(struct sizer *sizer, const struct filter *filter, struct names *names);
void sizer_finish(struct sizer *sizer, struct names *names);
void sizer_free(struct sizer *sizer);
