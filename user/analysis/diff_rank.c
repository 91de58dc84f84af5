// SPDX-License-Identifier: MIT
/* Compares changes by their size, whatever their sign. */
#include "analysis/diff_rank.h"

struct ranking {
	const struct row_type *type;
	const struct column *first; /* NULL without --sort */
};

static double magnitude(const struct column *column, const void *row)
{
	return fabs(column->type == COLUMN_REAL ? COLUMN_FIELD(double, column, row) :
						  (double)COLUMN_FIELD(int64_t, column, row));
}

static int compare_changes(const struct column *column, const void *a, const void *b)
{
	if (!column)
		return 0;
	if ((column_is_amount(column) || column->type == COLUMN_REAL) &&
	    column_is_known(column, a) && column_is_known(column, b) &&
	    magnitude(column, a) != magnitude(column, b))
		return COMPARE(magnitude(column, b), magnitude(column, a));
	return column_compare(column, a, b);
}

static int compare_figures(const struct change *a, const struct change *b)
{
	if (a->bytes != UNKNOWN && b->bytes != UNKNOWN && llabs(a->bytes) != llabs(b->bytes))
		return COMPARE(llabs(b->bytes), llabs(a->bytes));
	return COMPARE(b->bytes, a->bytes);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const void *row_a = *(const void *const *)a, *row_b = *(const void *const *)b;
	const struct ranking *ranking = context;
	const struct row_type *type = ranking->type;
	int order = compare_changes(ranking->first, row_a, row_b) ?:
			    compare_figures(diff_change(type, row_a), diff_change(type, row_b));

	/* Keys were paired in the order of their addresses, which must not show. */
	for (size_t i = 0; i < type->columns.count && !order; i++)
		order = column_compare(&type->columns.items[i], row_a, row_b);
	return order;
}

int diff_rank(struct diff_rows *table, const struct query *query)
{
	struct selection *selection = &table->selection;
	struct ranking ranking = {
		.type = &table->type,
		.first = query->sort ? column_find(&table->type, query->sort) : NULL,
	};
	int err = selection_fill(selection, &table->type, &table->rows, &query->filter);

	if (err || !selection->rows.count)
		return err;
	qsort_r(selection->rows.items, selection->rows.count, sizeof(*selection->rows.items),
		compare_rows, &ranking);
	if (query->top && table->type.order[0])
		selection->rows.count = MIN(selection->rows.count, query->top);
	return 0;
}
