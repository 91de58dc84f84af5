/* SPDX-License-Identifier: MIT */
/* Rows by the names that people know, for the `label` of a table. */
#pragma once

#include "base/names.h"

#define HTML_EVENT_COLUMNS "at kind comm resident limit constraint pid"

const char *html_process_home(struct names *names, const void *process, const void *unused);
const char *html_cgroup_label(struct names *names, const void *cgroup, const void *unused);
const char *html_event_place(struct names *names, const void *event, const void *unused);
