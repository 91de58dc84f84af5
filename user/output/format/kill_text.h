/* SPDX-License-Identifier: MIT */
/* An OOM kill in words. What is not known is left out, and never guessed. */
#pragma once

#include "model/event.h"

/* "dd (812), 98.0 MiB, in cgroup /job" */
const char *kill_victim_text(struct names *names, const struct memory_event *kill);

/* "cgroup /job hit its limit of 100 MiB"; NULL if the constraint is unknown. */
const char *kill_cause_text(struct names *names, const struct memory_event *kill);

/* Both, after a colon. */
const char *kill_text(struct names *names, const struct memory_event *kill);
