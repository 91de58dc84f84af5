/* SPDX-License-Identifier: MIT */
/* The OOM kills that the kernel's log still has, for a report that was not there to see them. */
#pragma once

#include "model/snapshot.h"

#define KILL_LOG_EVENTS_MAX 8

struct kill_log {
	struct snapshot *snapshot;
	int64_t boot_ns;      /* since the epoch */
	bool shares_our_pids; /* the log has those of the initial namespace */
	/* From the dump that comes before a kill, if it is not rate-limited. */
	struct memory_event pending;
	bool by_hand;
	int64_t last_pid;
	/* Under memory.oom.group: who was chosen, and until when a kill is one of that group. */
	int64_t chosen_pid;
	int64_t group_until_ns;
	struct names names;
};

/* Forgets what the log has said of a kill so far. Call it before the first record. */
void kill_log_begin(struct kill_log *log);

/* Takes the text of one of the kernel's own messages. This and the rest return 0 or -ENOMEM. */
int kill_log_take(struct kill_log *log, const char *text, int64_t uptime_ns);

/* Takes one record of /dev/kmsg, and may change it. */
int kill_log_parse(struct kill_log *log, char *record);

/* Adds the last kills to the snapshot's events; none if the log cannot be read. */
int kill_log_read(struct snapshot *snapshot);
