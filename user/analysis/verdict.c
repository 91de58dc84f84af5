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
	    system->pressure >= short_threshold.pressure_percent || verdict.exhausted_nodes)
		verdict.level = VERDICT_SHORT;
	else if (verdict.little_available || verdict.pressure)
		verdict.level = VERDICT_TIGHT;
	else
		verdict.level = knows_available(system) ? VERDICT_FINE : VERDICT_UNKNOWN;
	return verdict;
}
