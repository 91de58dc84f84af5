// SPDX-License-Identifier: MIT
/* The conditions: tight, short, finding and finding=ID,ID. */
#include "cli/fail_on.h"

#include <stdio.h>

#include "analysis/findings.h"
#include "analysis/verdict.h"

#define ANY_FINDING "finding"
#define SOME_FINDINGS ANY_FINDING "="

static const char *listed_ids(const char *condition)
{
	return strncmp(condition, SOME_FINDINGS, strlen(SOME_FINDINGS)) == 0 ?
		       condition + strlen(SOME_FINDINGS) :
		       NULL;
}

/* Copies the first of the ids, and returns the others, or NULL. */
static const char *take_id(const char *ids, char *id, size_t id_bytes)
{
	const size_t length = strcspn(ids, ",");

	(void)snprintf(id, id_bytes, "%.*s", (int)length, ids);
	return ids[length] ? ids + length + 1 : NULL;
}

int fail_on_check(const char *condition)
{
	const char *ids = condition ? listed_ids(condition) : NULL;
	char id[64];

	if (condition && !ids && strcmp(condition, STATE_TIGHT) != 0 &&
	    strcmp(condition, STATE_SHORT) != 0 && strcmp(condition, ANY_FINDING) != 0)
		return log_error(
			ERR_USAGE,
			"--fail-on: '%s' is not one of tight, short, finding or finding=ID,ID",
			condition);
	/* A misspelt id would never fail. */
	while (ids) {
		ids = take_id(ids, id, sizeof(id));
		if (!finding_id_exists(id))
			return log_error(ERR_USAGE, "--fail-on: no finding has the id '%s'", id);
	}
	return 0;
}

static bool asks_for(const char *condition, const char *found)
{
	char id[64];

	for (const char *ids = listed_ids(condition); ids;) {
		ids = take_id(ids, id, sizeof(id));
		if (strcmp(id, found) == 0)
			return true;
	}
	return strcmp(condition, ANY_FINDING) == 0;
}

int fail_on_judge(const char *condition, const struct snapshot *snapshot)
{
	const enum verdict_level level = verdict_judge(snapshot).level;

	if (!condition)
		return 0;
	for (enum verdict_level asked = VERDICT_TIGHT; asked <= level; asked++)
		if (strcmp(condition, verdict_states[asked]) == 0)
			return log_error(ERR_CONDITION_MET, "--fail-on: memory is %s",
					 verdict_states[level]);
	ARRAY_FOR_EACH(finding, &snapshot->findings)
		if (asks_for(condition, finding->id))
			return log_error(ERR_CONDITION_MET, "--fail-on: there is a finding %s",
					 finding->id);
	return 0;
}
