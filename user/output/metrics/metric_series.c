// SPDX-License-Identifier: MIT
/* Chooses rows within the bounds, keeps their labels distinct, and counts the rest. */
#include "output/metrics/metric_series.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/dead_cgroups.h"
#include "analysis/verdict.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "model/cgroup_identity.h"

/* A cgroup this full is listed however small it is, so that an alert on its limit can fire. */
#define TIGHT_PART_OF_LIMIT 0.8
#define LEAST_HOLDER_BYTES (1 << 20)

/* Equal labels share a pointer. NULL if there is no text, or too much. */
static const char *label_of(struct series_set *set, const char *raw)
{
	char text[2 * METRIC_LABEL_MAX_BYTES];

	if (!raw || !*raw ||
	    strlen(text_printable(raw, text, sizeof(text))) > METRIC_LABEL_MAX_BYTES)
		return NULL;
	return names_add(&set->names, text);
}

static struct metric_series *add(struct series_set *set, enum series_list list,
				 struct metric_series series)
{
	struct metric_series *slot = ARRAY_PUSH(&set->lists[list].series);

	if (slot)
		*slot = series;
	set->exhausted |= !slot;
	return slot;
}

static void add_amount(struct series_set *set, enum series_list list, const char *label,
		       int64_t amount)
{
	add(set, list, (struct metric_series){ .labels = { label }, .sum.amount = amount });
}

/*
 * Returns the series of that name, or NULL after counting an omission. Sums share a series; of
 * two rows with one label, only the first gets one.
 */
static struct metric_series *admit(struct series_set *set, enum series_list list, const char *name,
				   const void *row)
{
	const size_t most = list == SERIES_CGROUPS ? METRICS_MAX_CGROUPS : METRICS_MAX_NAMES;
	const bool full = set->lists[list].series.count >= most;
	const char *label = full && row ? NULL : label_of(set, name);
	struct metric_series *same = NULL;

	ARRAY_FOR_EACH(series, &set->lists[list].series) {
		if (!label || same)
			break;
		if (series->labels[0] == label)
			same = series;
	}
	if (same && !row)
		return same;
	if (label && !same && !full)
		return add(set, list, (struct metric_series){ .labels = { label }, .row = row });
	set->lists[list].omitted++;
	return NULL;
}

static void accumulate(struct series_set *set, enum series_list list, const char *name,
		       int64_t amount, bool estimated)
{
	struct metric_series *series = admit(set, list, name, NULL);

	if (!series)
		return;
	series->sum.amount = value_add(series->sum.amount, amount);
	series->sum.estimated = value_add(series->sum.estimated, estimated ? amount : 0);
}

static void add_node(struct series_set *set, const struct node *node)
{
	const char *id = names_format(&set->names, "%" PRId64, node->id);

	if (!admit(set, SERIES_NODES, id, node))
		return;
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		add(set, SERIES_NODE_TOTALS,
		    (struct metric_series){ .labels = { id, total_names[total] },
					    .sum.amount = sheet_total(&node->sheet, total) });
}

static bool is_tight(const struct cgroup *cgroup)
{
	return cgroup->limited && cgroup->limit > 0 &&
	       (double)cgroup->working_set >= TIGHT_PART_OF_LIMIT * (double)cgroup->limit;
}

static int compare_cgroups(const void *left, const void *right)
{
	const struct cgroup *a = *(const struct cgroup *const *)left;
	const struct cgroup *b = *(const struct cgroup *const *)right;

	return COMPARE(is_tight(b), is_tight(a)) ?: COMPARE(b->usage, a->usage) ?: COMPARE(a, b);
}

static void add_cgroup(struct series_set *set, const struct cgroup *cgroup)
{
	struct metric_series *series = admit(set, SERIES_CGROUPS, cgroup->path, cgroup);
	const struct container_names *named = series ? &series->named : NULL;

	if (!series)
		return;
	series->named = (struct container_names){
		label_of(set, cgroup->named.pod_namespace),
		label_of(set, cgroup->named.pod_name),
		label_of(set, cgroup->named.container_name),
		label_of(set, cgroup->named.image),
	};
	if (cgroup->container || cgroup->pod || cgroup->unit || named->container_name)
		add(set, SERIES_IDENTITIES,
		    (struct metric_series){
			    .labels = { series->labels[0], label_of(set, cgroup->container),
					label_of(set, cgroup->pod), label_of(set, cgroup->unit),
					named->pod_namespace, named->pod_name,
					named->container_name, named->image },
			    .sum.amount = 1 });
}

static int compare_labels(const void *left, const void *right)
{
	const struct metric_series *a = left, *b = right;

	return strcmp(a->labels[0], b->labels[0]) ?: strcmp(a->labels[1], b->labels[1]);
}

static int compare_amounts(const void *left, const void *right)
{
	const struct metric_series *a = left, *b = right;

	return COMPARE(b->sum.amount, a->sum.amount) ?: compare_labels(a, b);
}

/* Makes one series of those with the same two labels. */
static void merge(struct series_set *set, enum series_list list)
{
	struct metric_series *all = set->lists[list].series.items;
	size_t kept = 0;

	ARRAY_SORT(&set->lists[list].series, compare_labels);
	ARRAY_FOR_EACH(series, &set->lists[list].series) {
		if (kept && !compare_labels(series, &all[kept - 1]))
			all[kept - 1].sum.amount =
				value_add(all[kept - 1].sum.amount, series->sum.amount);
		else
			all[kept++] = *series;
	}
	set->lists[list].series.count = kept;
}

/* Merges now and then, so that a million holdings do not become as many series first. */
static void add_term(struct series_set *set, enum series_list list, struct metric_series term)
{
	const size_t count = set->lists[list].series.count;

	if (!term.labels[0] || !term.labels[1])
		return;
	if (count >= METRICS_MAX_CGROUP_HOLDINGS && count == set->lists[list].series.any.capacity)
		merge(set, list);
	add(set, list, term);
}

static void keep_largest(struct series_set *set, enum series_list list, size_t most)
{
	size_t count;

	merge(set, list);
	ARRAY_SORT(&set->lists[list].series, compare_amounts);
	count = set->lists[list].series.count;
	while (count && set->lists[list].series.items[count - 1].sum.amount < LEAST_HOLDER_BYTES)
		count--;
	set->lists[list].omitted = (int64_t)(count - MIN(count, most));
	set->lists[list].series.count = MIN(count, most);
}

/* Names that the kernel's own code gives are few, where those of files and processes are not. */
static void add_kernel_holder(struct series_set *set, const struct holding *holding)
{
	const enum line line = holding->line ? line_by_name(holding->line) : LINE_COUNT;
	const char *holder = kind_is(holding->kind, KIND_SLAB) ? holding->name : holding->kind;

	if (line != LINE_COUNT &&
	    (line_infos[line].total == TOTAL_KERNEL || line_infos[line].total == TOTAL_UNACCOUNTED))
		add_term(set, SERIES_KERNEL_HOLDERS,
			 (struct metric_series){
				 .labels = { line_infos[line].name,
					     label_of(set, holding->module ?: holder) },
				 .sum.amount = holding->bytes });
}

/* Under its pod, or outside a pod under its container. */
static void add_cgroup_holding(struct series_set *set, const struct holding *holding)
{
	const struct cgroup_levels levels = cgroup_levels_of(holding->cgroup);
	const size_t length = levels.pod_end ?: levels.container_end;
	const char *id = length ? label_of(set, names_format(&set->names, "%.*s", (int)length,
							     holding->cgroup)) :
				  NULL;

	ARRAY_FOR_EACH(series, &set->lists[SERIES_CGROUPS].series) {
		if (!id)
			return;
		if (series->labels[0] == id)
			add_term(set, SERIES_CGROUP_HOLDINGS,
				 (struct metric_series){
					 .labels = { id, label_of(set, holding->kind) },
					 .sum.amount = holding->bytes,
					 .named = series->named });
	}
}

static void add_holders(struct series_set *set, const struct snapshot *snapshot)
{
	ARRAY_FOR_EACH(holding, &snapshot->holdings) {
		add_kernel_holder(set, holding);
		add_cgroup_holding(set, holding);
	}
	keep_largest(set, SERIES_KERNEL_HOLDERS, METRICS_MAX_NAMES);
	keep_largest(set, SERIES_CGROUP_HOLDINGS, METRICS_MAX_CGROUP_HOLDINGS);
}

/* A dead cgroup shares its path with its successors, so the dead are only counted. */
static void add_cgroups(struct series_set *set, const struct snapshot *snapshot)
{
	ARRAY(const struct cgroup *) live = { 0 };

	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups) {
		const struct cgroup **slot;

		if (cgroup->dead)
			continue;
		slot = ARRAY_PUSH(&live);
		if (slot)
			*slot = cgroup;
		set->exhausted |= !slot;
	}
	ARRAY_SORT(&live, compare_cgroups);
	ARRAY_FOR_EACH(cgroup, &live)
		add_cgroup(set, *cgroup);
	ARRAY_FREE(&live);
}

static void add_summary(struct series_set *set, const struct snapshot *snapshot)
{
	AUTO(dead_cgroups_free) struct dead_cgroups dead_cgroups = { 0 };
	/* Only a census finds removed cgroups. */
	const bool sees_cgroups =
		snapshot->cgroups.count && !snapshot_is_from(snapshot, SOURCE_PROC);

	set->exhausted |= dead_cgroups_fill(&dead_cgroups, snapshot) != 0;
	set->summary = (struct metric_summary){
		.time_seconds = snapshot->time_ns / NS_PER_S,
		.blind_spots = (int64_t)snapshot->blind_spots.count,
		.dead_cgroups = sees_cgroups ? (int64_t)dead_cgroups.list.count : UNKNOWN,
		.dead_cgroup_bytes = sees_cgroups ? dead_cgroups.pinned_bytes : UNKNOWN,
		.self_bytes = snapshot->self.count ? 0 : UNKNOWN,
	};
	ARRAY_FOR_EACH(component, &snapshot->self) {
		set->summary.self_bytes = value_add(set->summary.self_bytes, component->bytes);
		accumulate(set, SERIES_SELF, component->name, component->bytes, false);
	}
	add(set, SERIES_SUMMARY, (struct metric_series){ .row = &set->summary });
}

static void add_verdict(struct series_set *set, const struct snapshot *snapshot)
{
	const struct verdict verdict = verdict_judge(snapshot);

	for (enum verdict_level level = 0; level < VERDICT_LEVELS; level++)
		add_amount(set, SERIES_VERDICT, verdict_states[level], level == verdict.level);
	for (size_t i = 0; i < verdict.cause_count; i++)
		accumulate(set, SERIES_CAUSES, verdict.causes[i], 1, false);
}

/* Scopes come and go, so only the fullest of each kind has a series. */
static void add_limit(struct series_set *set, const struct limit *limit)
{
	struct metric_series *series = limit->used >= 0 && limit->limit > 0 ?
					       admit(set, SERIES_LIMITS, limit->kind, NULL) :
					       NULL;

	if (series)
		series->sum.percent =
			fmax(series->sum.percent, 100 * (double)limit->used / (double)limit->limit);
}

int series_set_fill(struct series_set *set, const struct snapshot *snapshot)
{
	static const char *const bounded[SERIES_LIST_COUNT] = {
		[SERIES_NODES] = "nodes",
		[SERIES_HOLDINGS] = "holdings",
		[SERIES_FINDINGS] = "findings",
		[SERIES_CHECKS] = "checks",
		[SERIES_CGROUPS] = "cgroups",
		[SERIES_SELF] = "self",
		[SERIES_KERNEL_HOLDERS] = "kernel_holders",
		[SERIES_CGROUP_HOLDINGS] = "cgroup_holdings",
	};

	add(set, SERIES_REPORT, (struct metric_series){ .row = snapshot });
	add(set, SERIES_HOST,
	    (struct metric_series){ .labels = { label_of(set, snapshot->kernel_release),
						label_of(set, snapshot->source) },
				    .sum.amount = 1 });
	add_summary(set, snapshot);
	for (enum total total = 0; total < TOTAL_COUNT; total++)
		add_amount(set, SERIES_TOTALS, total_names[total],
			   sheet_total(&snapshot->sheet, total));
	for (enum line line = 0; line < LINE_COUNT; line++)
		add_amount(set, SERIES_LINES, line_infos[line].name, snapshot->sheet.lines[line]);
	ARRAY_FOR_EACH(node, &snapshot->nodes)
		add_node(set, node);
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		accumulate(set, SERIES_HOLDINGS, holding->kind, holding->bytes, holding->estimated);
	ARRAY_FOR_EACH(finding, &snapshot->findings)
		accumulate(set, SERIES_FINDINGS, finding->id, 1, false);
	ARRAY_FOR_EACH(check, &snapshot->checks)
		admit(set, SERIES_CHECKS, check->name, check);
	add_cgroups(set, snapshot);
	add_holders(set, snapshot);
	add_verdict(set, snapshot);
	ARRAY_FOR_EACH(limit, &snapshot->limits)
		add_limit(set, limit);
	ARRAY_FOR_EACH(event, &snapshot->events)
		if (event_is(event, EVENT_OOM_KILL))
			accumulate(set, SERIES_KILLS, event->constraint ?: "unknown", 1, false);
	for (enum series_list list = 0; list < SERIES_LIST_COUNT; list++)
		if (bounded[list])
			add_amount(set, SERIES_OMISSIONS, bounded[list], set->lists[list].omitted);
	return set->exhausted || set->names.exhausted ? -ENOMEM : 0;
}

void series_set_free(struct series_set *set)
{
	for (enum series_list list = 0; list < SERIES_LIST_COUNT; list++)
		ARRAY_FREE(&set->lists[list].series);
	names_free(&set->names);
}
