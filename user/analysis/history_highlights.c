// SPDX-License-Identifier: MIT
/* What stands out in a history: the culprit, and the moments that are worth opening. */
#include <string.h>

#include "analysis/diff_table.h"
#include "analysis/history.h"
#include "base/cleanup.h"

static bool is_kind(const struct trend *trend, const char *kind)
{
	return strcmp(trend->kind, kind) == 0;
}

bool history_explains(const struct history *history, const struct trend *outer)
{
	if (!is_kind(outer, "cgroup"))
		return false;
	ARRAY_FOR_EACH(inner, &history->trends)
		if (is_kind(inner, "cgroup") && inner->last == outer->last &&
		    inner->steady >= outer->steady &&
		    cgroup_change_explains(inner->name, inner->growth, outer->name, outer->growth))
			return true;
	return false;
}

/*
 * A line or a cgroup grows because something in it does, which is the better answer. The root is no
 * answer, and page cache grows on every healthy machine.
 */
static int64_t blame_of(const struct trend *trend)
{
	const int64_t growth = trend->steady ? trend->growth : trend->growth / 4;

	if (strcmp(trend->name, "/") == 0 || trend->is_cache)
		return 0;
	return trend->id || trend->pid != UNKNOWN ? growth : growth / 4;
}

const struct trend *history_culprit(const struct history *history)
{
	const struct trend *best = NULL;

	ARRAY_FOR_EACH(trend, &history->trends)
		if (blame_of(trend) > (best ? blame_of(best) : 0) &&
		    !history_explains(history, trend))
			best = trend;
	return best;
}

static int64_t used_bytes(const struct moment *moment)
{
	int64_t bytes = 0;

	for (enum total total = 0; total < TOTAL_COUNT; total++)
		if (total != TOTAL_FREE)
			bytes = value_add(bytes, moment->totals[total]);
	return bytes;
}

/* Of each stretch the fullest, and both sides of an incident. */
static void choose_glimpsed(const struct history *history, bool *chosen)
{
	const struct moment *moments = history->moments.items;
	const size_t count = history->moments.count, stretches = MIN(count, HISTORY_MAX_GLIMPSES);
	size_t incidents = 0;

	for (size_t stretch = 0; stretch < stretches; stretch++) {
		size_t fullest = stretch * count / stretches;

		for (size_t i = fullest; i < (stretch + 1) * count / stretches; i++)
			if (used_bytes(&moments[i]) > used_bytes(&moments[fullest]))
				fullest = i;
		chosen[fullest] = true;
	}
	chosen[0] = chosen[count - 1] = true;
	for (size_t i = count; --i && incidents < HISTORY_MAX_INCIDENTS;) {
		if (!moments[i].kills && !moments[i].rebooted)
			continue;
		chosen[i] = chosen[i - 1] = true;
		incidents++;
	}
}

int history_take_glimpses(struct history *history, history_loader load, void *context)
{
	AUTO(memory_free) bool *chosen = calloc(history->moments.count, sizeof(*chosen));
	int err = 0;

	if (!chosen)
		return -ENOMEM;
	choose_glimpsed(history, chosen);
	for (size_t i = 0; i < history->moments.count && (!err || err == -ESTALE); i++) {
		AUTO(snapshot_free) struct snapshot *snapshot = NULL;

		if (chosen[i])
			err = load(context, i, &snapshot) ?:
				      glimpses_add(&history->glimpses, i, snapshot,
						   &history->query.filter);
	}
	return err == -ESTALE ? 0 : err;
}
