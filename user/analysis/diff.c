// SPDX-License-Identifier: MIT
/* Pairs the rows of two snapshots, and subtracts them column by column. */
#include "analysis/diff.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "analysis/diff_notes.h"
#include "analysis/diff_rank.h"
#include "analysis/diff_table.h"
#include "model/trim.h"

enum side {
	SIDE_A,
	SIDE_B,
	SIDES
};

static const char *const presence_names[PRESENCE_COUNT] = {
	[PRESENCE_BOTH] = "both",	[PRESENCE_NEW] = "new",
	[PRESENCE_GONE] = "gone",	[PRESENCE_RECREATED] = "recreated",
	[PRESENCE_ENTERED] = "entered", [PRESENCE_LEFT] = "left",
};

static const struct column change_columns[] = {
	COLUMN(struct change, state, "state", TEXT, "both, new, gone, recreated, entered or left"),
	COLUMN(struct change, before, "before", BYTES, "the ranking figure in A"),
	COLUMN(struct change, after, "after", BYTES, "the same in B"),
	COLUMN(struct change, margin, "margin", BYTES, "how far its change can be off"),
	COLUMN(struct change, measure, "measure", TEXT, "what stands in for an unknown figure",
	       .edition = 1),
};

struct keyed_row {
	const char *key; /* pooled, so equal keys are equal pointers */
	const void *row;
};

/* The work on one table. */
struct pairing {
	struct diff *diff;
	const struct diff_table *compared;
	const struct row_type *type; /* the report's */
	const struct column *figure;
	ARRAY(struct keyed_row) sides[SIDES];
	/* By line, the largest holding that a side can have left in its remainder row. */
	int64_t unlisted[SIDES][LINE_COUNT + 1];
	struct names keys;
};

#define FIELD(c_type, column, row) (*(__typeof__(c_type) *)((char *)(row) + (column)->offset))

/* A side that is NULL counts as zero. */
static void subtract_columns(const struct row_type *type, const void *a, const void *b, void *out)
{
	ARRAY_FOR_EACH(column, &type->columns) {
		if (column_is_amount(column))
			FIELD(int64_t, column, out) =
				value_subtract(b ? COLUMN_FIELD(int64_t, column, b) : 0,
					       a ? COLUMN_FIELD(int64_t, column, a) : 0);
		if (column->type == COLUMN_REAL)
			FIELD(double, column, out) = (b ? COLUMN_FIELD(double, column, b) : 0) -
						     (a ? COLUMN_FIELD(double, column, a) : 0);
		if (a && b && column->type == COLUMN_FLAG && strcmp(column->name, "estimated") == 0)
			FIELD(bool, column, out) |= COLUMN_FIELD(bool, column, a);
	}
}

/* For when the counters of B started again from zero. */
static void keep_counts(const struct row_type *type, const void *b, void *out)
{
	ARRAY_FOR_EACH(column, &type->columns)
		if (column->type == COLUMN_TALLY)
			FIELD(int64_t, column, out) = COLUMN_FIELD(int64_t, column, b);
}

static void bound_unlisted(const struct snapshot *snapshot, int64_t bounds[LINE_COUNT + 1])
{
	int64_t smallest = INT64_MAX;

	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		if (!kind_is(holding->kind, KIND_REST))
			smallest = MIN(smallest, holding->bytes);
	ARRAY_FOR_EACH(holding, &snapshot->holdings)
		if (kind_is(holding->kind, KIND_REST))
			bounds[line_by_name(holding->line)] = MIN(smallest, holding->bytes);
}

/* The most that a side can have had of a row that it does not list. */
static int64_t margin_of(struct pairing *pairing, enum side side, const void *row)
{
	const enum table table = pairing->compared->table;
	const struct holding *holding = row;

	if (!pairing->compared->key(&pairing->keys, row, pairing->diff->rebooted))
		return 0;
	if (pairing->diff->views[side]->snapshot->partial)
		return UNKNOWN;
	if (table != TABLE_HOLDINGS || kind_is(holding->kind, KIND_REST))
		return 0;
	return pairing->unlisted[side][line_by_name(holding->line)];
}

static bool was_recreated(const struct pairing *pairing, const void *a, const void *b)
{
	return pairing->compared->table == TABLE_CGROUPS &&
	       (pairing->diff->rebooted ||
		((const struct cgroup *)a)->id != ((const struct cgroup *)b)->id);
}

static struct change change_in(const struct column *figure, const void *a, const void *b)
{
	const int64_t before = a ? COLUMN_FIELD(int64_t, figure, a) : 0;
	const int64_t after = b ? COLUMN_FIELD(int64_t, figure, b) : 0;

	return (struct change){ .before = before,
				.after = after,
				.bytes = value_subtract(after, before) };
}

/* Both sides take the substitute, since a step from one figure to the other is no change. */
static struct change measure(const struct pairing *pairing, const void *a, const void *b)
{
	const char *substitute = pairing->compared->substitute;
	const struct change change = change_in(pairing->figure, a, b);
	struct change other;

	if (change.bytes != UNKNOWN || !substitute)
		return change;
	other = change_in(column_named(pairing->type, substitute), a, b);
	other.measure = substitute;
	return other.bytes != UNKNOWN ? other : change;
}

static struct change change_of(struct pairing *pairing, const void *a, const void *b)
{
	struct change change = measure(pairing, a, b);

	if (a && b) {
		change.presence = was_recreated(pairing, a, b) ? PRESENCE_RECREATED : PRESENCE_BOTH;
	} else if (b) {
		change.margin = margin_of(pairing, SIDE_A, b);
		change.presence = change.margin ? PRESENCE_ENTERED : PRESENCE_NEW;
		change.before = change.margin ? UNKNOWN : 0;
	} else if (a) {
		change.margin = margin_of(pairing, SIDE_B, a);
		change.presence = change.margin ? PRESENCE_LEFT : PRESENCE_GONE;
		change.after = change.margin ? UNKNOWN : 0;
	}
	change.state = presence_names[change.presence];
	return change;
}

static bool passes(const struct pairing *pairing, enum side side, const void *row)
{
	return row && (!pairing->type->matches ||
		       pairing->type->matches(row, &pairing->diff->views[side]->query.filter));
}

/* The filter comes after the pairing, so a process that changed its cgroup is not new. */
static int add_pair(struct pairing *pairing, const void *a, const void *b)
{
	struct diff_rows *table = &pairing->diff->tables[pairing->compared->table];
	const size_t row_bytes = pairing->type->row_bytes;
	const void *shown = b ?: a;
	struct change change;
	char *row;

	if (!shown || (!passes(pairing, SIDE_A, a) && !passes(pairing, SIDE_B, b)))
		return 0;
	row = array_push(&table->rows, table->type.row_bytes);
	if (!row)
		return -ENOMEM;
	change = change_of(pairing, a, b);
	memcpy(row, shown, row_bytes);
	memcpy(row + row_bytes, &change, sizeof(change));
	subtract_columns(pairing->type, a, b, row);
	if (change.presence == PRESENCE_RECREATED)
		keep_counts(pairing->type, shown, row);
	return 0;
}

static int compare_keys(const void *a, const void *b)
{
	return COMPARE((uintptr_t)((const struct keyed_row *)a)->key,
		       (uintptr_t)((const struct keyed_row *)b)->key);
}

static int key_rows(struct pairing *pairing, enum side side, const struct selection *rows)
{
	ARRAY_FOR_EACH(row, &rows->rows) {
		struct keyed_row *keyed = ARRAY_PUSH(&pairing->sides[side]);

		if (!keyed)
			return -ENOMEM;
		keyed->row = *row;
		keyed->key = pairing->compared->key(&pairing->keys, *row, pairing->diff->rebooted);
	}
	ARRAY_SORT(&pairing->sides[side], compare_keys);
	return pairing->keys.exhausted ? -ENOMEM : 0;
}

static int pair_rows(struct pairing *pairing)
{
	const struct keyed_row *a = pairing->sides[SIDE_A].items, *b = pairing->sides[SIDE_B].items;
	size_t left_a = pairing->sides[SIDE_A].count, left_b = pairing->sides[SIDE_B].count;
	int err = 0;

	while (!err && (left_a || left_b)) {
		const int order = !left_b || (left_a && !a->key) ? -1 :
				  !left_a			 ? 1 :
								   compare_keys(a, b);

		err = add_pair(pairing, order <= 0 ? a->row : NULL, order >= 0 ? b->row : NULL);
		if (order <= 0) {
			a++;
			left_a--;
		}
		if (order >= 0) {
			b++;
			left_b--;
		}
	}
	return err;
}

/* A holding that crosses into or out of a remainder row makes that row as uncertain as itself. */
static void mark_uncertain_holdings(struct diff_rows *table)
{
	int64_t crossed[LINE_COUNT + 1] = { 0 };

	for (size_t i = 0; i < table->rows.count; i++) {
		const struct holding *holding = row_at(&table->type, &table->rows, i);
		int64_t *sum = &crossed[line_by_name(holding->line)];

		*sum = value_add(*sum, diff_change(&table->type, holding)->margin);
	}
	for (size_t i = 0; i < table->rows.count; i++) {
		struct holding *holding = (void *)row_at(&table->type, &table->rows, i);
		struct change *change = (void *)diff_change(&table->type, holding);

		if (kind_is(holding->kind, KIND_REST))
			change->margin = crossed[line_by_name(holding->line)];
		holding->estimated |= change->margin != 0;
	}
}

static int extend_type(struct diff_rows *table, const struct row_type *type)
{
	for (size_t i = 0; i < type->columns.count + ARRAY_SIZE(change_columns); i++) {
		struct column *column = ARRAY_PUSH(&table->columns);

		if (!column)
			return -ENOMEM;
		if (i < type->columns.count) {
			*column = type->columns.items[i];
			continue;
		}
		*column = change_columns[i - type->columns.count];
		column->offset += type->row_bytes;
	}
	table->type = *type;
	table->type.row_bytes += sizeof(struct change);
	table->type.columns.items = table->columns.items;
	table->type.columns.count = table->columns.count;
	table->type.matches = NULL;
	if (!type->child_in_terse)
		table->type.child = NULL;
	return 0;
}

static void pairing_free(struct pairing *pairing)
{
	ARRAY_FREE(&pairing->sides[SIDE_A]);
	ARRAY_FREE(&pairing->sides[SIDE_B]);
	names_free(&pairing->keys);
}

/* Totals are the same rows in the same order on both sides, and keep that order. */
static int pair_totals(struct pairing *pairing)
{
	struct view *const *views = pairing->diff->views;
	int err = 0;

	for (size_t i = 0; i < SHEET_TOTAL_ROWS && !err; i++)
		err = add_pair(pairing, &views[SIDE_A]->sheet.totals[i],
			       &views[SIDE_B]->sheet.totals[i]);
	return err;
}

static int compare_table(struct diff *diff, const struct diff_table *compared,
			 struct view *const views[SIDES])
{
	const enum table id = compared->table;
	struct diff_rows *table = &diff->tables[id];
	AUTO(pairing_free)
	struct pairing pairing = {
		.diff = diff,
		.compared = compared,
		.type = table_type(id),
		.figure = column_named(table_type(id), compared->figure),
	};
	int err = extend_type(table, pairing.type);

	if (err)
		return err;
	if (id == TABLE_TOTALS)
		return pair_totals(&pairing) ?:
			       selection_fill(&table->selection, &table->type, &table->rows,
					      &diff->query.filter);
	for (enum side side = 0; side < SIDES && !err; side++) {
		err = key_rows(&pairing, side, &views[side]->tables[id]);
		if (id == TABLE_HOLDINGS)
			bound_unlisted(views[side]->snapshot, pairing.unlisted[side]);
	}
	if (!err)
		err = pair_rows(&pairing);
	if (!err && id == TABLE_HOLDINGS)
		mark_uncertain_holdings(table);
	return err ? err : diff_rank(table, &diff->query);
}

static int compare_tables(struct diff *diff)
{
	const struct query narrowed = { .filter = diff->query.filter, .by = diff->query.by };
	AUTO(view_free) struct view *whole_a = NULL;
	AUTO(view_free) struct view *whole_b = NULL;
	int err = view_new(diff->before, &narrowed, &diff->views[SIDE_A])	 ?:
			  view_new(diff->after, &narrowed, &diff->views[SIDE_B]) ?:
			  view_new(diff->before, &(struct query){ 0 }, &whole_a) ?:
			  view_new(diff->after, &(struct query){ 0 }, &whole_b);
	struct view *const whole[SIDES] = { whole_a, whole_b };

	ARRAY_FOR_EACH(compared, &diff_tables)
		if (!err && (compared->table != TABLE_GROUPS || narrowed.by != BY_PROCESS))
			err = compare_table(diff, compared,
					    compared->table < TABLE_FIRST_LIST ? diff->views :
										 whole);
	return err;
}

/* If one run of the tracers saw both, their clock advanced as the wall clock did. */
static bool traced_together(const struct diff *diff)
{
	const double elapsed = (double)(diff->after->time_ns - diff->before->time_ns) / NS_PER_S;
	const double traced = diff->after->trace.seconds - diff->before->trace.seconds;

	return diff->before->traced && diff->after->traced && !diff->rebooted &&
	       fabs(traced - elapsed) <= fabs(elapsed) / 4;
}

static void compare_machines(struct diff *diff)
{
	const struct snapshot *a = diff->before, *b = diff->after;
	const bool renamed = a->host && b->host && strcmp(a->host, b->host) != 0;

	/* A machine can change its name, and a container has its own, within one boot. */
	diff->rebooted = a->boot_id && b->boot_id ? boots_differ(a->boot_id, b->boot_id) : renamed;
	diff->other_host = diff->rebooted && renamed;
	diff->reversed = b->time_ns < a->time_ns;
	diff->traced = traced_together(diff);

	diff->sheet.physical = value_subtract(b->sheet.physical, a->sheet.physical);
	diff->sheet.over_accounted =
		value_subtract(b->sheet.over_accounted, a->sheet.over_accounted);
	for (enum line line = 0; line < LINE_COUNT; line++)
		diff->sheet.lines[line] =
			value_subtract(b->sheet.lines[line], a->sheet.lines[line]);
	subtract_columns(&system_row, &a->system, &b->system, &diff->system);
	if (diff->rebooted)
		diff->system.oom_kills = UNKNOWN;
}

int diff_new(const struct snapshot *before, const struct snapshot *after, const struct query *query,
	     struct diff **out)
{
	AUTO(diff_free) struct diff *diff = calloc(1, sizeof(*diff));
	int err;

	if (!diff)
		return -ENOMEM;
	diff->before = before;
	diff->after = after;
	diff->query = *query;
	compare_machines(diff);
	err = compare_tables(diff) ?: diff_add_notes(diff);
	if (!err)
		*out = MOVE(diff);
	return err;
}

void diff_free(struct diff **variable)
{
	struct diff *diff = *variable;

	if (!diff)
		return;
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		selection_free(&diff->tables[table].selection);
		ARRAY_FREE(&diff->tables[table].columns);
		array_free(&diff->tables[table].rows);
	}
	view_free(&diff->views[SIDE_A]);
	view_free(&diff->views[SIDE_B]);
	ARRAY_FREE(&diff->notes);
	names_free(&diff->names);
	memory_free(variable);
}
