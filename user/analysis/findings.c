// SPDX-License-Identifier: MIT
/* The rules of the findings. Their ids are public, and docs/report.md states their thresholds. */
#include "analysis/findings.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "analysis/holding_group.h"
#include "analysis/dead_cgroups.h"

#define MIB (INT64_C(1) << 20)
#define NEAR_LIMIT 0.9
#define MANY_DEAD_CGROUPS 100
#define MAX_NAMED 3 /* of the things that one rule finds */

/* Both must be reached. */
struct threshold {
	int64_t permille_of_ram;
	int64_t bytes;
	bool by_one_holder; /* rather than by all together */
};

/* For what a healthy machine has next to none of, and for what it has some of. */
static const struct threshold abnormal = { 5, 32 * MIB, false };
static const struct threshold excessive = { 10, 128 * MIB, false };
/* Stacks are small: 32 MiB is 2,048 threads, which is many only for one process. */
static const struct threshold many_threads = { 2, 32 * MIB, true };

/* A holding falls under the first rule whose kind, line and name, where given, are its own. */
static const struct rule {
	const char *id;
	const struct threshold *threshold;
	enum holding_kind kind;
	enum line line; /* 0, a line of mapped pages, has no holdings and stands for any */
	const char *name;
	bool deleted;	    /* only files without a name */
	bool attached;	    /* only what some process maps */
	const char *held;   /* before the holders; by default, "held by" */
	const char *unheld; /* in their place */
	const char *remedy;
} rules[] = {
	{ "memfd", &abnormal, .kind = KIND_MEMFD, .held = "unmapped but held open by",
	  .remedy = "It is freed when the last holder closes it or ends." },
	{ "shared_memory", &abnormal, .kind = KIND_SYSV, .attached = true,
	  .held = "unmapped but attached by",
	  .remedy = "It is in use, and is freed only once it is both removed and detached." },
	{ "sysv_detached", &abnormal, .kind = KIND_SYSV, .unheld = "which no process maps",
	  .remedy = "It stays until it is removed: use ipcs -m and ipcrm in its IPC namespace." },
	{ "shared_memory", &abnormal, .kind = KIND_SHMEM, .held = "unmapped but held by",
	  .remedy = "It is freed with its last mapping or descriptor." },
	{ "deleted_file", &abnormal, .deleted = true, .held = "deleted but held open by",
	  .unheld = "deleted but kept by a mount, a loop device or a process that cannot be seen",
	  .remedy = "Have the holder close it, or restart the holder." },
	{ "tmpfs", &excessive, .line = LINE_CACHE_SHMEM, .held = "held open by",
	  .remedy = "Files on tmpfs stay in RAM or swap: delete them, or move them to a disk." },
	{ "unread_pipes", &abnormal, .kind = KIND_PIPE, .held = "unread and held by",
	  .remedy = "Find out why the reader has stalled, or end both sides." },
	{ "unread_sockets", &abnormal, .kind = KIND_SOCKET, .held = "queued and held by",
	  .remedy = "Find the end that does not read (ss -m), or close the sockets." },
	{ "pinned", &abnormal, .line = LINE_KERNEL_PINNED, .held = "pinned by",
	  .remedy = "No process maps these pages; unregister the buffers, or end their holder." },
	{ "thp_tails", &abnormal, .line = LINE_KERNEL_THP_WASTE, .held = "whose rest is mapped by",
	  .remedy =
		  "The kernel splits them only under pressure; turn off transparent huge pages for the program." },
	{ "hugetlb_idle", &abnormal, .line = LINE_KERNEL_HUGETLB_POOL,
	  .remedy = "Nothing else can use the pool; if it is not needed, lower vm.nr_hugepages." },
	{ "dentries", &excessive, .kind = KIND_SLAB, .name = "dentry",
	  .remedy =
		  "The kernel reclaims unused names under pressure; if they keep growing, find what looks up missing files." },
	{ "page_tables", &excessive, .line = LINE_KERNEL_PAGE_TABLES,
	  .remedy = "Sparse or widely shared mappings cause this; map less, or use huge pages." },
	{ "thread_stacks", &many_threads, .line = LINE_KERNEL_STACKS,
	  .remedy = "Look for a leak of threads, or bound the pool." },
	{ "bpf_maps", &excessive, .kind = KIND_BPF_MAP,
	  .remedy = "Lower max_entries, or unload what uses it (bpftool map)." },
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
	return bytes >= threshold->bytes &&
	       bytes >= survey->snapshot->sheet.physical / 1000 * threshold->permille_of_ram;
}

static bool fits(const char *wanted, const char *actual)
{
	return !wanted || (actual && strcmp(wanted, actual) == 0);
}

static bool is_attached(const struct holding *holding)
{
	ARRAY_FOR_EACH(reference, &holding->references.list)
		if (strcmp(reference->via, "mapping") == 0)
			return true;
	return false;
}

static bool falls_under(const struct rule *rule, const struct holding *holding)
{
	return (!rule->kind || kind_is(holding->kind, rule->kind)) &&
	       (!rule->line || fits(line_infos[rule->line].name, holding->line)) &&
	       fits(rule->name, holding->name) && (!rule->deleted || holding->deleted) &&
	       (!rule->attached || is_attached(holding));
}

/* Returns the count of rules if there is none. */
static size_t rule_of(const struct holding *holding)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(rules) && !falls_under(&rules[i], holding))
		i++;
	return i;
}

/* What follows the name of the thing, with its comma. */
static const char *holder_clause(struct survey *survey, const struct rule *rule,
				 const struct holding_group *group)
{
	const char *holders = holding_group_holders(survey->names, survey->snapshot, group);

	if (holding_group_outlives_holder(group))
		return names_format(survey->names, ", detached and left by %s", holders);
	if (holders)
		return names_format(survey->names, ", %s %s", rule->held ? rule->held : "held by",
				    holders);
	if (rule->unheld)
		return names_format(survey->names, ", %s", rule->unheld);
	if (group->cgroup)
		return names_format(survey->names, ", charged to cgroup %s", group->cgroup);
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
	struct portions by_rule[ARRAY_SIZE(rules)] = { 0 };
	int err = 0;

	ARRAY_FOR_EACH(holding, &survey->snapshot->holdings) {
		const size_t rule = rule_of(holding);

		if (!err && rule < ARRAY_SIZE(rules))
			err = portions_add_whole(&by_rule[rule], holding);
	}
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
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
	text = names_format(names, "Cgroup %s is near its limit: it needs %.0f%% of %s",
			    fullest[0]->path, 100 * fullness(fullest[0]),
			    text_size(fullest[0]->limit).text);
	for (size_t i = 1; i < MIN(count, MAX_NAMED); i++)
		text = names_format(names, "%s; %s, %.0f%% of %s", text, fullest[i]->path,
				    100 * fullness(fullest[i]), text_size(fullest[i]->limit).text);
	if (count > MAX_NAMED)
		text = names_format(names, "%s; and %zu more", text, count - MAX_NAMED);
	text = names_format(names,
			    "%s. Raise the limit, or see what fills it with memacct why --cgroup.",
			    text);
	return add_draft(survey, "cgroup_near_limit", INT64_MAX, text);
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
		survey, "dead_cgroups", dead_cgroups.pinned_bytes,
		names_format(
			survey->names,
			"%zu removed cgroups cannot be freed%s. Delete or evict what pins them; memacct --by cgroup --sort dead lists it.",
			dead_cgroups.list.count, pins));
}

static int survey_unaccounted(struct survey *survey)
{
	const int64_t bytes = sheet_total(&survey->snapshot->sheet, TOTAL_UNACCOUNTED);

	if (!reaches(survey, &excessive, bytes))
		return 0;
	return add_draft(
		survey, "unaccounted", bytes,
		names_format(
			survey->names,
			"%s is in use and nothing names it; a driver is the usual cause. If it grows, memacct --duration 1m shows who allocates.",
			text_size(bytes).text));
}

static int compare_drafts(const void *a, const void *b)
{
	const struct draft *first = a, *second = b;

	if (first->weight != second->weight)
		return COMPARE(second->weight, first->weight);
	return strcmp(first->finding.text, second->finding.text);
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
		err = survey_unaccounted(&survey);
	ARRAY_SORT(&survey.drafts, compare_drafts);
	ARRAY_FOR_EACH(draft, &survey.drafts)
		if (!err)
			err = snapshot_add_finding(snapshot, draft->finding.id, "%s",
						   draft->finding.text);
	ARRAY_FREE(&survey.drafts);
	return err ? log_errno(err, "cannot work out the findings") : 0;
}
