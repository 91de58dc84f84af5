// SPDX-License-Identifier: MIT
/* One rule for each kind of limit: when it binds, and the sentence that says so. */
#include "analysis/limits.h"

#include <inttypes.h>

#include "base/text.h"
#include "model/cgroup_label.h"

#define TIGHT_FROM 0.9
#define SHORT_FROM 0.97
#define WAITS_SOME 1 /* percent of the time */
#define WAITS_MUCH 10
#define LARGE_RESERVE 0.2	 /* of MemTotal */
#define FRAGMENTED_BELOW 4	 /* one in so many available pages can be part of a huge page */
#define SPARE_THAT_MATTERS 0.125 /* of RAM */
#define CGROUPS_LISTED_MAX 200

struct judge {
	struct snapshot *snapshot;
	struct names *names;
};

static double share(int64_t part, int64_t whole)
{
	return part > 0 && whole > 0 ? (double)part / (double)whole : 0;
}

static const char *state_by_use(const struct limit *limit)
{
	const double used = share(limit->used, limit->limit);

	return used >= SHORT_FROM ? STATE_SHORT : used >= TIGHT_FROM ? STATE_TIGHT : STATE_OK;
}

static const char *use_text(const struct judge *judge, const struct limit *limit)
{
	return names_format(judge->names, "%s%s of %s", limit->estimated ? "about " : "",
			    text_size(limit->used).text, text_size(limit->limit).text);
}

static bool can_swap(const struct system *system, const struct cgroup *cgroup)
{
	return system->swap_total > 0 &&
	       share(system->swap_used, system->swap_total) < SHORT_FROM && cgroup->swap_limit &&
	       share(cgroup->swap, cgroup->swap_limit) < SHORT_FROM;
}

/* Cache fills any limit, so it counts only when tasks wait for it to be read again. */
static const char *cgroup_state(const struct system *system, const struct cgroup *cgroup,
				int64_t limit)
{
	const double needed = share(cgroup_unreclaimable(cgroup), limit);
	const double waits = share(cgroup->usage, limit) >= TIGHT_FROM ? cgroup->pressure : 0;

	if ((needed >= SHORT_FROM && !can_swap(system, cgroup)) || waits >= WAITS_MUCH)
		return STATE_SHORT;
	return needed >= TIGHT_FROM || waits >= WAITS_SOME ? STATE_TIGHT : STATE_OK;
}

static const char *waits_text(const struct judge *judge, const struct cgroup *cgroup)
{
	if (cgroup->pressure >= WAITS_SOME)
		return names_format(judge->names, ", and waits %.0f%% of the time",
				    cgroup->pressure);
	return "";
}

static void judge_cgroup(const struct judge *judge, const struct cgroup *cgroup,
			 struct limit *limit)
{
	const int64_t bound = cgroup->high != UNKNOWN ? cgroup->high : cgroup->effective_limit;
	const char *what = "is at its memory limit";

	limit->state = cgroup_state(&judge->snapshot->system, cgroup, limit->limit);
	if (limit_is(limit, LIMIT_CGROUP_HIGH))
		what = cgroup->high_events > 0 ? "is throttled at memory.high" :
						 "is near memory.high";
	/* Full swap does no harm until there is more to swap out. */
	if (limit_is(limit, LIMIT_CGROUP_SWAP)) {
		limit->state =
			share(cgroup->usage, bound) >= TIGHT_FROM ? state_by_use(limit) : STATE_OK;
		what = "is at its swap limit";
	}
	if (!limit_in_state(limit, STATE_OK))
		limit->text = names_format(
			judge->names, "%s %s (%s)%s. Raise that, or see memacct why --cgroup.",
			cgroup_capital_title(judge->names, cgroup->path, &cgroup->named), what,
			use_text(judge, limit), waits_text(judge, cgroup));
}

static int add_cgroup_limits(const struct judge *judge, const struct cgroup *cgroup)
{
	struct limit limits[] = {
		{ .kind = LIMIT_CGROUP_MAX, .used = cgroup->usage, .limit = cgroup->limit },
		{ .kind = LIMIT_CGROUP_HIGH, .used = cgroup->usage, .limit = cgroup->high },
		{ .kind = LIMIT_CGROUP_SWAP, .used = cgroup->swap, .limit = cgroup->swap_limit },
	};
	int err = 0;

	for (struct limit *limit = limits; limit < limits + ARRAY_SIZE(limits) && !err; limit++) {
		if (cgroup->dead || limit->limit <= 0 || limit->used == UNKNOWN)
			continue;
		limit->scope = cgroup->path;
		judge_cgroup(judge, cgroup, limit);
		/* The cgroups' own rows have the rest. */
		if (limit->text || judge->snapshot->limits.count < CGROUPS_LISTED_MAX)
			err = snapshot_add_limit(judge->snapshot, *limit);
	}
	return err;
}

/* Reclaimable slab is available too, but blocks that are full of it are not fragmented. */
static bool is_fragmented(const struct snapshot *snapshot, const struct limit *limit)
{
	const int64_t spare =
		MIN(snapshot->system.available, sheet_total(&snapshot->sheet, TOTAL_FREE) +
							snapshot->sheet.lines[LINE_CACHE_FILE]);

	return share(spare, limit->limit) >= SPARE_THAT_MATTERS &&
	       (limit->limit - limit->used) * FRAGMENTED_BELOW < spare;
}

static const char *state_of(const struct snapshot *snapshot, const struct limit *limit)
{
	const struct system *system = &snapshot->system;

	/* The verdict has its own rule for swap. */
	if (limit_is(limit, LIMIT_SWAP))
		return STATE_OK;
	if (limit_is(limit, LIMIT_WATERMARKS))
		return share(system->reserve, system->mem_total) >= LARGE_RESERVE &&
				       system->available < system->reserve ?
			       STATE_TIGHT :
			       STATE_OK;
	if (limit_is(limit, LIMIT_FRAGMENTATION))
		return is_fragmented(snapshot, limit) ? STATE_TIGHT : STATE_OK;
	if (limit->soft_limit && limit->used >= limit->soft_limit &&
	    share(limit->used, limit->limit) < SHORT_FROM)
		return STATE_TIGHT;
	return state_by_use(limit);
}

static const char *explain(const struct judge *judge, const struct limit *limit)
{
	const struct system *system = &judge->snapshot->system;
	const char *use = use_text(judge, limit), *culprit = limit->culprit;
	struct names *names = judge->names;

	if (limit_is(limit, LIMIT_COMMIT))
		return names_format(
			names,
			"Strict overcommit is at its commit limit (%s), past which mmap and fork fail%s%s. Raise vm.overcommit_ratio, or add swap.",
			use, culprit ? "; the process that commits most is " : "", culprit ?: "");
	if (limit_is(limit, LIMIT_MAP_COUNT))
		return names_format(names,
				    "%s has %" PRId64
				    " mappings, and mmap fails at vm.max_map_count, %" PRId64
				    ". Raise that, or restart it.",
				    limit->scope, limit->used, limit->limit);
	if (limit_is(limit, LIMIT_TCP) || limit_is(limit, LIMIT_UDP))
		return names_format(
			names,
			"Sockets have %s that net.ipv4.%s allows, so their buffers shrink and packets are dropped. Raise that, or see memacct why kernel.network.",
			use, limit_is(limit, LIMIT_TCP) ? "tcp_mem" : "udp_mem");
	if (limit_is(limit, LIMIT_TMPFS))
		return names_format(
			names,
			"%s is %sfull (%s); writes then fail, and mapped files give SIGBUS. Delete files, or remount with a larger size.",
			limit->scope, limit_in_state(limit, STATE_SHORT) ? "" : "nearly ", use);
	if (limit_is(limit, LIMIT_TMPFS_INODES))
		return names_format(
			names,
			"%s has %" PRId64 " of the %" PRId64
			" files that it may have. Delete some, or remount with a larger nr_inodes.",
			limit->scope, limit->used, limit->limit);
	if (limit_is(limit, LIMIT_CPUSET))
		return names_format(
			names,
			"A cpuset confines %s to NUMA %s, of which %s is in use. Widen its cpuset.mems.",
			culprit, limit->scope, use);
	if (limit_is(limit, LIMIT_WATERMARKS))
		return names_format(
			names,
			"The kernel keeps %s in reserve, more than is available. Lower vm.min_free_kbytes or vm.watermark_scale_factor.",
			text_size(system->reserve).text);
	return names_format(
		names,
		"RAM is fragmented: only %s can become huge pages, as pages that cannot be moved are scattered over the rest%s%s.",
		text_size(limit->limit - limit->used).text, culprit ? ", mostly of " : "",
		culprit ?: "");
}

static int add_system_limits(struct snapshot *snapshot)
{
	const struct system *system = &snapshot->system;
	const int64_t free_bytes = sheet_total(&snapshot->sheet, TOTAL_FREE);
	int err = snapshot_add_limit(snapshot, (struct limit){ .kind = LIMIT_SWAP,
							       .scope = SCOPE_MACHINE,
							       .used = system->swap_used,
							       .limit = system->swap_total });

	return err   ?:
		       snapshot_add_limit(
			       snapshot,
			       (struct limit){ .kind = LIMIT_WATERMARKS,
					       .scope = SCOPE_MACHINE,
					       .used = value_subtract(
						       system->mem_total,
						       MIN(free_bytes, MAX(system->mem_total, 0))),
					       .limit = value_subtract(system->mem_total,
								       system->reserve) });
}

static int severity(const struct limit *limit)
{
	return 2 * limit_in_state(limit, STATE_SHORT) + limit_in_state(limit, STATE_TIGHT);
}

static int compare_limits(const void *left, const void *right)
{
	const struct limit *a = left, *b = right;
	int order = COMPARE(severity(b), severity(a));

	if (!order && severity(a))
		order = COMPARE(share(b->used, b->limit), share(a->used, a->limit));
	if (!order)
		order = strcmp(a->kind, b->kind);
	return order ?: strcmp(a->scope, b->scope);
}

int limits_judge(struct snapshot *snapshot)
{
	const struct judge judge = { snapshot, &snapshot->names };
	int err = add_system_limits(snapshot);

	ARRAY_FOR_EACH(limit, &snapshot->limits) {
		limit->state = state_of(snapshot, limit);
		if (!limit_in_state(limit, STATE_OK))
			limit->text = explain(&judge, limit);
	}
	ARRAY_FOR_EACH(cgroup, &snapshot->cgroups)
		err = err ?: add_cgroup_limits(&judge, cgroup);
	ARRAY_SORT(&snapshot->limits, compare_limits);
	return err ? log_errno(err, "cannot judge the limits") : 0;
}
