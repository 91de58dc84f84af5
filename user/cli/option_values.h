/* SPDX-License-Identifier: MIT */
/* The parsers that the table of options names. Each returns 0, or logs and returns ERR_USAGE. */
#pragma once

#include "cli/options.h"

int refuse_repeat(const char *option);
int parse_terse(struct options *options, const char *option, const char *text);
int parse_pid(struct options *options, const char *option, const char *text);
int parse_cgroup(struct options *options, const char *option, const char *text);
int parse_by(struct options *options, const char *option, const char *text);
int parse_sort(struct options *options, const char *option, const char *text);
int parse_top(struct options *options, const char *option, const char *text);
int parse_format(struct options *options, const char *option, const char *text);
int parse_table(struct options *options, const char *option, const char *text);
int parse_from(struct options *options, const char *option, const char *text);
int parse_source(struct options *options, const char *option, const char *text);
int parse_moment(struct options *options, const char *option, const char *text);
int parse_keep(struct options *options, const char *option, const char *text);
int parse_max_size(struct options *options, const char *option, const char *text);
int parse_interval(struct options *options, const char *option, const char *text);
int parse_count(struct options *options, const char *option, const char *text);
int parse_duration(struct options *options, const char *option, const char *text);
int parse_trace(struct options *options, const char *option, const char *text);
int parse_kind(struct options *options, const char *option, const char *text);
int parse_method(struct options *options, const char *option, const char *text);
int parse_max_memory(struct options *options, const char *option, const char *text);
int parse_threads(struct options *options, const char *option, const char *text);
