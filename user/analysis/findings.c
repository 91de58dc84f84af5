// SPDX-License-Identifier: MIT
/* Holds a snapshot against the rules, and puts what stands out into words. */
#include "analysis/findings.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/crowds.h"
#include "analysis/dead_cgroups.h"
#include "analysis/finding_rules.h"
#include "analysis/holding_group.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "model/cgroup_label.h"
#include "model/cgroup_search.h"

#define NEAR_LIMIT 0.9
#define MANY_DEAD_CGROUPS 100
#define MAX_NAMED 3 /* of the things that one rule finds */

/* The findings that are not about holdings, and so have no rule. */
enum {
	NEAR_ITS_LIMIT,
	DEAD_CGROUPS,
	DENTRIES,
	UNACCOUNTED
};

static const char *const own_ids[] = {
	[NEAR_ITS_LIMIT] = "cgroup_near_limit",
	[DEAD_CGROUPS] = "dead_cgroups",
	[DENTRIES] = "dentries",
	[UNACCOUNTED] = "unaccounted",
};

struct draft {
	struct finding finding;
	int64_t weight; /* the heaviest is listed first */
};

struct survey {
	struct snapshot *snapshot;
	struct names *names;
	ARRAY(struct draft) drafts;
};

static int add_draft(struct survey *survey, const char *id, int64_t weight, const char *text)
{
	struct draft *draft = ARRAY_PUSH(&survey->drafts);

	if (!draft)
		return -ENOMEM;
	*draft = (struct draft){ { id, text }, weight };
	return 0;
}

static bool reaches(const struct survey *survey, const struct threshold *threshold, int64_t bytes)
{
	return threshold_is_reached(threshold, survey->snapshot, bytes);
}

/* What follows the name of the thing, with its comma. */
static const char *holder_clause(struct survey *survey, const struct rule *rule,
				 const struct holding_group *group)
{
	const char *holders = holding_group_holders(survey->names, survey->snapshot, group);

	if (holding_group_outlives_holder(group))
		return names_format(
			survey->names, ", %sleft by %s",
			kind_is(group->largest.holding->kind, KIND_SYSV) ? "detached and " : "",
			holders);
	if (holders)
		return names_format(survey->names, ", %s %s", rule->held ? rule->held : "held by",
				    holders);
	if (rule->unheld)
		return names_format(survey->names, ", %s", rule->unheld);
	if (group->cgroup)
		return names_format(
			survey->names, ", charged to %s",
			snapshot_cgroup_title(survey->names, survey->snapshot, group->cgroup));
	return "";
}

/* `total` is told unless it is 0. */
static int describe_group(struct survey *survey, const struct rule *rule,
			  const struct holding_group *group, int64_t total)
{
	struct names *names = survey->names;
	const char *others = "";

	if (total)
		others = names_format(names, "; with others like it, %s", text_size(total).text);
	return add_draft(
		survey, rule->id, MAX(group->bytes, total),
		names_format(names, "%s%s is in %s%s%s. %s", group->estimated ? "About " : "",
			     text_size(group->bytes).text, holding_group_name(names, group),
			     holder_clause(survey, rule, group), others, rule->remedy));
}

/* Mostly the sum decides, as a hundred workers can each hold a little. */
static int apply_rule(struct survey *survey, const struct rule *rule, struct portions *portions)
{
	AUTO(holding_groups_free) struct holding_groups groups = { 0 };
	int64_t total = 0, unnamed;
	size_t named = 0;
	int err;

	ARRAY_FOR_EACH(portion, &portions->list)
		total += portion->bytes;
	if (!reaches(survey, rule->threshold, total))
		return 0;
	err = holding_groups_fill(&groups, portions);
	if (!rule->threshold->by_one_holder)
		holding_groups_join_crowds(&groups, survey->snapshot);
	unnamed = total;
	ARRAY_FOR_EACH(group, &groups.list) {
		if (named == MAX_NAMED || ((named || rule->threshold->by_one_holder) &&
					   !reaches(survey, rule->threshold, group->bytes)))
			break;
		unnamed -= group->bytes;
		named++;
	}
	for (size_t i = 0; i < named && !err; i++)
		err = describe_group(survey, rule, &groups.list.items[i],
				     !i && unnamed > total / 10 ? total : 0);
	return err;
}

static int survey_holdings(struct survey *survey)
{
	struct portions by_rule[RULES_MAX] = { 0 };
	int err = 0;

	ARRAY_FOR_EACH(holding, &survey->snapshot->holdings) {
		const struct rule *rule = rule_of(holding);

		if (!err && rule)
			err = portions_add_whole(&by_rule[rule - rules], holding);
	}
	for (size_t i = 0; rules[i].id; i++) {
		if (!err)
			err = apply_rule(survey, &rules[i], &by_rule[i]);
		portions_free(&by_rule[i]);
	}
	return err;
}

/* By working set, since a cgroup that reads files always fills its limit with cache. */
static double fullness(const struct cgroup *cgroup)
{
	if (cgroup->dead || !cgroup->limited || cgroup->limit <= 0 || cgroup->working_set <= 0)
		return 0;
	return (double)cgroup->working_set / (double)cgroup->limit;
}

/* Keeps the fullest, in order, and returns how many are near their limit. */
static size_t find_fullest(const struct snapshot *snapshot, const struct cgroup *fullest[MAX_NAMED])
{
	size_t count = 0;

	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups) {
		size_t at = MIN(count, MAX_NAMED);

		if (fullness(cgroup) < NEAR_LIMIT)
			continue;
		for (; at && fullness(fullest[at - 1]) < fullness(cgroup); at--)
			if (at < MAX_NAMED)
				fullest[at] = fullest[at - 1];
		if (at < MAX_NAMED)
			fullest[at] = cgroup;
		count++;
	}
	return count;
}

static int survey_limits(struct survey *survey)
{
	const struct cgroup *fullest[MAX_NAMED] = { 0 };
	const size_t count = find_fullest(survey->snapshot, fullest);
	struct names *names = survey->names;
	const char *text;

	if (!count)
		return 0;
	text = names_format(names, "%s is near its limit: it needs %.0f%% of %s",
			    cgroup_capital_title(names, fullest[0]->path, &fullest[0]->named),
			    100 * fullness(fullest[0]), text_size(fullest[0]->limit).text);
	for (size_t i = 1; i < MIN(count, MAX_NAMED); i++)
		text = names_format(names, "%s; %s, %.0f%% of %s", text,
				    cgroup_label(names, fullest[i]->path, &fullest[i]->named),
				    100 * fullness(fullest[i]), text_size(fullest[i]->limit).text);
	if (count > MAX_NAMED)
		text = names_format(names, "%s; and %zu more", text, count - MAX_NAMED);
	text = names_format(names,
			    "%s. Raise the limit, or see what fills it with memacct why --cgroup.",
			    text);
	return add_draft(survey, own_ids[NEAR_ITS_LIMIT], INT64_MAX, text);
}

static int survey_dead_cgroups(struct survey *survey)
{
	AUTO(dead_cgroups_free) struct dead_cgroups dead_cgroups = { 0 };
	int err = dead_cgroups_fill(&dead_cgroups, survey->snapshot);
	const char *pins = "";

	if (err || dead_cgroups.list.count < MANY_DEAD_CGROUPS)
		return err;
	if (dead_cgroups.largest_pin)
		pins = names_format(survey->names, ": %s is still charged to them, as for %s",
				    text_size(dead_cgroups.pinned_bytes).text,
				    dead_cgroups.largest_pin->name);
	return add_draft(
		survey, own_ids[DEAD_CGROUPS], dead_cgroups.pinned_bytes,
		names_format(
			survey->names,
			"%zu removed cgroups cannot be freed%s. Delete or evict what pins them; memacct --by cgroup --sort dead lists it.",
			dead_cgroups.list.count, pins));
}

/* Names of files that exist are a cache like any other. */
static int survey_dentries(struct survey *survey)
{
	const struct negative_dentries *negative = &survey->snapshot->negative_dentries;

	if (!reaches(survey, &threshold_excessive, negative->bytes))
		return 0;
	return add_draft(
		survey, own_ids[DENTRIES], negative->bytes,
		names_format(
			survey->names,
			"About %s of slab cache dentry is %" PRId64
			" names of files that do not exist%s%s. The kernel reclaims them under pressure, or when their directory is removed; if they keep growing, find what looks up missing files.",
			text_size(negative->bytes).text, negative->count,
			negative->directory ? ", mostly in " : "", negative->directory ?: ""));
}

const char *findings_unaccounted_advice(const struct snapshot *snapshot)
{
	if (snapshot_is_from(snapshot, SOURCE_DUMP))
		return snapshot->deep ?
			       "On the running machine, memacct leaks --kind pages shows the code that allocates." :
			       "A driver is the usual cause: add --deep to search the dump for it, and for leaks.";
	if (snapshot->deep)
		return "If it grows, memacct leaks --kind pages shows the code that allocates.";
	return "A driver is the usual cause: memacct --deep searches for it, and for leaks. If it grows, memacct leaks --kind pages shows the code that allocates.";
}

static int survey_unaccounted(struct survey *survey)
{
	const struct sheet *sheet = &survey->snapshot->sheet;
	/* What is leaked has a finding of its own. */
	const int64_t bytes = sheet_total(sheet, TOTAL_UNACCOUNTED) -
			      MAX(sheet->lines[LINE_UNACCOUNTED_UNREFERENCED], 0);

	if (!reaches(survey, &threshold_excessive, bytes))
		return 0;
	if (snapshot_is_from(survey->snapshot, SOURCE_PROC))
		return add_draft(
			survey, own_ids[UNACCOUNTED], bytes,
			names_format(
				survey->names,
				"%s is a remainder that no counter shows: pipes, sockets, pins or a driver. As root, memacct --source bpf names it.",
				text_size(bytes).text));
	return add_draft(survey, own_ids[UNACCOUNTED], bytes,
			 names_format(survey->names, "%s is in use and nothing names it. %s",
				      text_size(bytes).text,
				      findings_unaccounted_advice(survey->snapshot)));
}

static int compare_drafts(const void *a, const void *b)
{
	const struct draft *first = a, *second = b;

	if (first->weight != second->weight)
		return COMPARE(second->weight, first->weight);
	return strcmp(first->finding.text, second->finding.text);
}

bool finding_id_exists(const char *id)
{
	bool exists = false;

	for (size_t i = 0; i < ARRAY_SIZE(own_ids); i++)
		exists |= strcmp(own_ids[i], id) == 0;
	for (const struct rule *rule = rules; rule->id; rule++)
		exists |= strcmp(rule->id, id) == 0;
	return exists;
}

int findings_add(struct snapshot *snapshot)
{
	struct survey survey = { .snapshot = snapshot, .names = &snapshot->names };
	int err = survey_limits(&survey);

	if (!err)
		err = survey_holdings(&survey);
	if (!err)
		err = survey_dead_cgroups(&survey);
	if (!err)
		err = survey_dentries(&survey) ?: survey_unaccounted(&survey);
	ARRAY_SORT(&survey.drafts, compare_drafts);
	ARRAY_FOR_EACH(draft, &survey.drafts)
		if (!err)
			err = snapshot_add_finding(snapshot, draft->finding.id, "%s",
						   draft->finding.text);
	ARRAY_FREE(&survey.drafts);
	return err ? log_errno(err, "cannot work out the findings") : 0;
}
