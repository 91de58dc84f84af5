/* SPDX-License-Identifier: MIT */
/* What every page has: its frame, and the one way in which text gets into it. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/log.h"

/*
 * Copies `markup`, whose only conversions are %s and %ld, the latter for an int64_t. Whatever its
 * bytes, a string stays text in an element and in a quoted attribute. NULL is "?".
 */
PRINTF_LIKE(2) void html_print(FILE *out, const char *markup, ...);

/* `kind` is "report" or the like. The subtitle goes between this and html_end_header(). */
void html_begin_page(FILE *out, const char *kind, const char *host);
void html_end_header(FILE *out);
void html_end_page(FILE *out);

/* `hint` may be NULL. The script links to every section from the top of the page. */
void html_begin_section(FILE *out, const char *id, const char *heading, const char *hint);
void html_end_section(FILE *out);

/* One of the large figures in a <dl class=figures>. */
void html_write_figure(FILE *out, const char *label, const char *value, const char *remark);

/* "2026-01-31 23:59:59 UTC" */
struct clock_text html_time(int64_t epoch_ns);
