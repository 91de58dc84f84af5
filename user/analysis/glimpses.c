// SPDX-License-Identifier: MIT
/* Keeps the largest rows of each table, and recognises them as a diff does. */
#include "analysis/glimpses.h"

#include "analysis/diff_table.h"
#include "base/cleanup.h"
#include "base/hash.h"
#include "model/cgroup_label.h"

#define ROWS_MAX 12

struct thing_key {
	UT_hash_handle hh;
	const char *key; /* pooled */
	size_t thing;
};

struct looking {
	struct glimpses *glimpses;
	const struct view *view;
	const struct diff_table *compared;
	const void *largest[ROWS_MAX + 2]; /* one more tells the floor, and the last is spare */
	size_t count;
};

/* Pods, containers and whatever else has processes: their ancestors would only repeat them. */
static bool is_workload(const struct view *view, const struct cgroup *cgroup)
{
	const struct cgroup_levels levels = cgroup_named_levels(cgroup->path, &cgroup->named);
	const size_t end = levels.pod_end ?: levels.container_end;

	if (!cgroup->path || !cgroup->path[0] || !cgroup->path[1])
		return false;
	if (end)
		return !cgroup->path[end] ||
		       filter_names_cgroup(view->query.filter.cgroup ?: "/", cgroup->path);
	return cgroup->dead ||
	       filter_matches_home(&(struct filter){ .snapshot = view->snapshot }, cgroup->path);
}

static void rank(struct looking *looking, const void *row)
{
	int64_t (*const bytes_of)(const void *) = looking->compared->followed_bytes;
	size_t at = looking->count;

	if (bytes_of(row) <= 0 ||
	    (at > ROWS_MAX && bytes_of(row) <= bytes_of(looking->largest[at - 1])) ||
	    (looking->compared->table == TABLE_CGROUPS && !is_workload(looking->view, row)))
		return;
	for (; at && bytes_of(looking->largest[at - 1]) < bytes_of(row); at--)
		looking->largest[at] = looking->largest[at - 1];
	looking->largest[at] = row;
	looking->count = MIN(looking->count + 1, ROWS_MAX + 1);
}

static const struct thing_key *key_of(struct looking *looking, const void *row)
{
	const struct diff_table *compared = looking->compared;
	const struct snapshot *snapshot = looking->view->snapshot;
	struct glimpses *glimpses = looking->glimpses;
	const char *lasting = compared->key(&glimpses->names, row, true);
	const char *key = names_format(&glimpses->names, "%s %s %s", compared->noun,
				       lasting && compared->table != TABLE_HOLDINGS ? "" :
				       snapshot->boot_id			    ?:
										      "",
				       compared->key(&glimpses->names, row, false));
	struct thing_key *known;
	struct thing *thing;

	HASH_FIND_PTR(glimpses->keys, &key, known);
	if (known)
		return known;
	thing = ARRAY_PUSH(&glimpses->things);
	known = thing ? calloc(1, sizeof(*known)) : NULL;
	if (!known)
		return NULL;
	*thing = (struct thing){ compared->noun,
				 diff_table_label(compared, &glimpses->names, snapshot, row) };
	*known = (struct thing_key){ .key = key, .thing = glimpses->things.count - 1 };
	HASH_ADD_PTR(glimpses->keys, key, known);
	if (!HASH_ADDED(known))
		memory_free(&known);
	return known;
}

static int add_table(struct glimpse *glimpse, struct looking *looking)
{
	const struct diff_table *compared = looking->compared;
	const struct selection *rows = &looking->view->tables[compared->table];
	const struct snapshot *snapshot = looking->view->snapshot;
	const struct column *figure = column_named(rows->type, compared->figure);
	int64_t *floor = &glimpse->floors[compared->table];

	ARRAY_FOR_EACH(row, &rows->rows) {
		rank(looking, *row);
		if (!column_is_known(figure, *row))
			*floor = UNKNOWN;
	}
	if (snapshot->partial)
		*floor = UNKNOWN;
	if (looking->count > ROWS_MAX && *floor != UNKNOWN)
		*floor = compared->followed_bytes(looking->largest[ROWS_MAX]);
	for (size_t i = 0; i < MIN(looking->count, ROWS_MAX); i++) {
		const void *row = looking->largest[i];
		const struct thing_key *key = key_of(looking, row);
		struct glimpse_row *added = key ? ARRAY_PUSH(&glimpse->rows) : NULL;

		if (!added)
			return -ENOMEM;
		*added = (struct glimpse_row){ key->thing, compared->followed_bytes(row),
					       column_is_estimate(rows->type, figure, row) };
	}
	return 0;
}

static bool has_no_telling_name(const struct holding *holding)
{
	return holding->references.list.count &&
	       (kind_is(holding->kind, KIND_PIPE) || kind_is(holding->kind, KIND_SOCKET));
}

static int compare_holders(const void *a, const void *b)
{
	const struct holding *first = *(const void *const *)a, *second = *(const void *const *)b;
	const int order = COMPARE(has_no_telling_name(first), has_no_telling_name(second));

	if (order || !has_no_telling_name(first))
		return order ?: COMPARE(first, second);
	return strcmp(first->kind, second->kind) ?:
						   COMPARE(first->references.list.items[0].pid,
							   second->references.list.items[0].pid);
}

/* A holder's pipes are one row in every glimpse, however many it has, and so are its sockets. */
static int sum_by_holder(struct selection *holdings, struct holding **sums, struct names *names)
{
	const void **rows = holdings->rows.items, *first = NULL;
	struct holding *sum = NULL;
	size_t kept = 0;

	ARRAY_SORT(&holdings->rows, compare_holders);
	ARRAY_FOR_EACH(row, &holdings->rows) {
		const struct holding *holding = *row;

		if (!has_no_telling_name(holding)) {
			rows[kept++] = holding;
		} else if (sum && !compare_holders(&first, row)) {
			sum->bytes = value_add(sum->bytes, holding->bytes);
			sum->estimated |= holding->estimated;
		} else {
			sum = sum ? sum + 1 :
				    (*sums = calloc(holdings->rows.count - kept, sizeof(*sum)));
			if (!sum)
				return -ENOMEM;
			*sum = *holding;
			sum->name = kind_infos[kind_by_name(holding->kind)].plural;
			sum->id = names_format(names, "%s of %lld", sum->name,
					       (long long)holding->references.list.items[0].pid);
			sum->line = "";
			first = holding;
			rows[kept++] = sum;
		}
	}
	holdings->rows.count = kept;
	return 0;
}

int glimpses_add(struct glimpses *glimpses, size_t moment, const struct snapshot *snapshot,
		 const struct filter *filter)
{
	struct glimpse *glimpse = ARRAY_PUSH(&glimpses->list);
	AUTO(memory_free) struct holding *sums = NULL;
	AUTO(view_free) struct view *view = NULL;
	int err =
		glimpse ? view_new(snapshot, &(struct query){ .filter = *filter }, &view) : -ENOMEM;

	if (err)
		return err;
	*glimpse = (struct glimpse){ .moment = moment };
	err = sum_by_holder(&view->tables[TABLE_HOLDINGS], &sums, &glimpses->names);
	ARRAY_FOR_EACH(compared, &diff_tables)
		if (!err && compared->noun &&
		    (!filter_is_set(filter) || table_type(compared->table)->matches))
			err = add_table(glimpse, &(struct looking){ .glimpses = glimpses,
								    .view = view,
								    .compared = compared });
	return err ?: glimpses->names.exhausted ? -ENOMEM : 0;
}

void glimpses_free(struct glimpses *glimpses)
{
	ARRAY_FOR_EACH(glimpse, &glimpses->list)
		ARRAY_FREE(&glimpse->rows);
	ARRAY_FREE(&glimpses->list);
	ARRAY_FREE(&glimpses->things);
	HASH_FREE_ALL(glimpses->keys);
	names_free(&glimpses->names);
}
