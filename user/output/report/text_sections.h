/* SPDX-License-Identifier: MIT */
/* The sections of the text report. Those that can fail return 0 or -ENOMEM. */
#pragma once

#include <stdio.h>

#include "analysis/view.h"
#include "output/format/style.h"

#define TEXT_OVERVIEW_ROWS 5
#define TEXT_MORE_ROWS "(--top N or -v lists more)\n"

/* How many rows the main table has room for. */
size_t text_row_limit(const struct view *view);

/* What follows the name of a file: " (deleted)" or nothing. */
const char *text_deleted_mark(const char *kind, bool deleted);

void text_write_advice(FILE *out, const struct style *style, const char *sentences);
void text_write_blind_spot(FILE *out, const struct style *style, const char *sentence);
/* Writes the first few, or all. */
void text_write_blind_spots(FILE *out, const struct style *style, const struct snapshot *snapshot,
			    bool all);

void text_write_verdict(FILE *out, const struct style *style, const struct snapshot *snapshot);
/* Its first paragraph as one line, to be freed. NULL without memory. */
char *text_verdict_sentences(const struct snapshot *snapshot);
void text_write_sheet(FILE *out, const struct style *style, const struct snapshot *snapshot);

/* Each begins with a blank line, and writes nothing if it has nothing to say. */
void text_write_chosen_cgroup(FILE *out, const struct style *style, const struct view *view);
/* The same without wrapping, for the caller to free. Empty if none is chosen; NULL without memory.
 */
char *text_chosen_cgroup_sentences(const struct view *view);
int text_write_owners(FILE *out, const struct style *style, const struct view *view);
int text_write_cgroups(FILE *out, const struct style *style, const struct view *view);
int text_write_holdings(FILE *out, const struct style *style, const struct view *view);
int text_write_trace(FILE *out, const struct style *style, const struct view *view);
int text_write_mappings(FILE *out, const struct style *style, const struct view *view);

/* Its container or pod, or else its path. */
const char *text_describe_cgroup(struct names *names, const struct cgroup *cgroup);
