/* SPDX-License-Identifier: MIT */
/* What memacct can and cannot see on this machine. */
#pragma once

#include "model/column.h"

enum presence {
	PRESENCE_UNTESTED, /* something that the test needs is missing */
	PRESENCE_OK,
	PRESENCE_MISSING,
	PRESENCE_COUNT,
};

extern const char *const presence_names[PRESENCE_COUNT];

/* A feature or a tracepoint. Its strings are literals. */
struct feature {
	const char *name;
	const char *status; /* one of presence_names */
	bool required;	    /* a feature: for any report; a tracepoint: for its tracers */
	const char *hides;  /* when it is missing */
	const char *remedy;
};

struct diagnosis {
	ARRAY(struct feature) features;
	ARRAY(struct feature) tracepoints;
	bool can_report;
};

extern const struct row_type feature_rows;
extern const struct row_type tracepoint_rows;

void diagnosis_free(struct diagnosis *diagnosis);
