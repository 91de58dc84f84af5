/* SPDX-License-Identifier: MIT */
/* Which holdings make a finding, from what size, and what to do about them. */
#pragma once

#include "model/snapshot.h"

#define MIB (INT64_C(1) << 20)
#define RULE_KINDS_MAX 4
#define RULES_MAX 40

/* Both must be reached. */
struct threshold {
	int64_t permille_of_ram;
	int64_t bytes;
	bool by_one_holder; /* rather than by all together */
};

/* For what a healthy machine has some of. */
extern const struct threshold threshold_excessive;

struct rule {
	const char *id;
	const struct threshold *threshold;
	enum holding_kind kinds[RULE_KINDS_MAX]; /* none stands for any */
	enum line line;	    /* 0, a line of mapped pages, has no holdings and stands for any */
	bool deleted;	    /* only files without a name */
	const char *held;   /* before the holders; by default, "held by" */
	const char *unheld; /* in their place */
	const char *remedy;
};

/* A holding falls under the first rule that fits it. The last one has no id. */
extern const struct rule rules[RULES_MAX];

/* NULL if there is none, as for what is in use. */
const struct rule *rule_of(const struct holding *holding);

bool threshold_is_reached(const struct threshold *threshold, const struct snapshot *snapshot,
			  int64_t bytes);
