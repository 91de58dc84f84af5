// SPDX-License-Identifier: MIT
/* Repeats a census that the machine upset, and notes why and at what cost. */
#include "account/retake.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"

static bool checks_agree(const struct snapshot *snapshot)
{
	ARRAY_FOR_EACH(check, &snapshot->checks)
		if (!check->agrees)
			return false;
	return true;
}

/* NULL if nothing did. A huge page is unmapped while it is split, which can upset a check. */
static const char *what_upset(const struct snapshot *snapshot, bool split)
{
	if (snapshot->replugged)
		return RETAKEN_FOR_HOTPLUG;
	return split && !checks_agree(snapshot) ? RETAKEN_FOR_SPLIT : NULL;
}

int retake_until_steady(census_attempt attempt, void *context, int attempts, struct snapshot **out)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	const int64_t began_ns = clock_now_ns(CLOCK_MONOTONIC);
	struct census_effort effort = { 0 };

	for (;;) {
		bool split = false;
		int err;

		snapshot = snapshot_new();
		err = snapshot ? attempt(context, snapshot, &split) :
				 log_errno(-ENOMEM, "cannot take a snapshot");
		if (err)
			return err;
		if (++effort.attempts >= attempts || !what_upset(snapshot, split))
			break;
		effort.retaken_for = what_upset(snapshot, split);
		snapshot_free(&snapshot);
		effort.retaken_seconds =
			(double)(clock_now_ns(CLOCK_MONOTONIC) - began_ns) / NS_PER_S;
	}
	effort.waited_seconds = snapshot->census.waited_seconds;
	snapshot->census = effort;
	if (snapshot->replugged &&
	    snapshot_add_blind_spot(
		    snapshot,
		    "Memory was plugged or unplugged during the census: that much may be on a wrong line."))
		return log_errno(-ENOMEM, "cannot finish the report");
	*out = MOVE(snapshot);
	return 0;
}
