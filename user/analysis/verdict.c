// SPDX-License-Identifier: MIT
/* The thresholds of the verdict. */
#include "analysis/verdict.h"

#define GIB (INT64_C(1) << 30)
#define SWAP_FULL_PERCENT 90

struct threshold {
	int64_t available_percent;
	int64_t available_max_bytes; /* a few percent of a very large machine is plenty */
	double pressure_percent;
};

static const struct threshold tight_threshold = { 10, 8 * GIB, 1 };
static const struct threshold short_threshold = { 5, 4 * GIB, 10 };

static bool knows_available(const struct system *system)
{
	return system->available != UNKNOWN && system->mem_total != UNKNOWN;
}

static bool available_below(const struct system *system, const struct threshold *threshold)
{
	return knows_available(system) && system->available < threshold->available_max_bytes &&
	       system->available * 100 < system->mem_total * threshold->available_percent;
}

static bool swap_is_full(const struct system *system)
{
	return system->swap_total > 0 && system->swap_used > 0 &&
	       system->swap_used * 100 >= system->swap_total * SWAP_FULL_PERCENT;
}

const char *const verdict_states[VERDICT_LEVELS] = {
	[VERDICT_UNKNOWN] = "unknown",
	[VERDICT_FINE] = STATE_OK,
	[VERDICT_TIGHT] = STATE_TIGHT,
	[VERDICT_SHORT] = STATE_SHORT,
};

static void add_cause(struct verdict *verdict, bool holds, const char *cause)
{
	for (size_t i = 0; i < verdict->cause_count; i++)
		holds &= strcmp(verdict->causes[i], cause) != 0;
	if (holds && verdict->cause_count < VERDICT_CAUSES_MAX)
		verdict->causes[verdict->cause_count++] = cause;
}

static void add_causes(struct verdict *verdict, const struct snapshot *snapshot)
{
	add_cause(verdict, snapshot_panicked_for_memory(snapshot), "panic");
	add_cause(verdict, verdict->little_available, "available");
	add_cause(verdict, verdict->swap_full, LIMIT_SWAP);
	ARRAY_FOR_EACH(limit, &snapshot->limits) {
		const bool is_short = limit_in_state(limit, STATE_SHORT);

		if (!is_short && !limit_in_state(limit, STATE_TIGHT))
			continue;
		verdict->binding_limits++;
		verdict->level = MAX(verdict->level, is_short ? VERDICT_SHORT : VERDICT_TIGHT);
		add_cause(verdict, true, limit->kind);
	}
	add_cause(verdict, verdict->exhausted_nodes, "node");
	add_cause(verdict, verdict->pressure, "pressure");
}

struct verdict verdict_judge(const struct snapshot *snapshot)
{
	const struct system *system = &snapshot->system;
	struct verdict verdict = {
		.little_available = available_below(system, &tight_threshold),
		.pressure = system->pressure >= tight_threshold.pressure_percent,
	};

	verdict.swap_full = verdict.little_available && swap_is_full(system);
	ARRAY_FOR_EACH(node, &snapshot->nodes)
		verdict.exhausted_nodes += node->exhausted;

	if (available_below(system, &short_threshold) || verdict.swap_full ||
	    system->pressure >= short_threshold.pressure_percent || verdict.exhausted_nodes ||
	    snapshot_panicked_for_memory(snapshot))
		verdict.level = VERDICT_SHORT;
	else if (verdict.little_available || verdict.pressure)
		verdict.level = VERDICT_TIGHT;
	else
		verdict.level = knows_available(system) ? VERDICT_FINE : VERDICT_UNKNOWN;
	add_causes(&verdict, snapshot);
	return verdict;
}
