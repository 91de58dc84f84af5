// SPDX-License-Identifier: MIT
/* Filtering, sorting and cutting rows of any type. */
#include "model/selection.h"

#include <errno.h>

struct ranking {
	const struct column *columns[1 + ROW_ORDER_MAX];
	size_t count;
};

int selection_add(struct selection *selection, const void *row)
{
	const void **slot = ARRAY_PUSH(&selection->rows);

	if (!slot)
		return -ENOMEM;
	*slot = row;
	selection->matched++;
	return 0;
}

int selection_fill(struct selection *selection, const struct row_type *type,
		   const struct array *source, const struct filter *filter)
{
	selection->type = type;
	for (size_t i = 0; i < source->count; i++) {
		const void *row = row_at(type, source, i);

		if ((!filter || !type->matches || type->matches(row, filter)) &&
		    selection_add(selection, row))
			return -ENOMEM;
	}
	return 0;
}

static int64_t size_or_stand_in(const struct column *const columns[2], const void *row)
{
	return COLUMN_FIELD(int64_t, columns[!column_is_known(columns[0], row)], row);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const char *row_a = *(const void *const *)a, *row_b = *(const void *const *)b;
	const struct ranking *ranking = context;

	for (size_t i = 0; i < ranking->count; i++) {
		const struct column *column = ranking->columns[i];
		int order;

		if (i + 1 < ranking->count && ranking->columns[i + 1]->traits & COLUMN_STAND_IN) {
			order = COMPARE(size_or_stand_in(ranking->columns + i, row_b),
					size_or_stand_in(ranking->columns + i, row_a));
			i++;
		} else {
			order = column_compare(column, row_a, row_b);
		}
		if (order)
			return order;
	}
	return COMPARE(row_a, row_b);
}

void selection_rank(struct selection *selection, const char *sort, size_t top)
{
	const struct row_type *type = selection->type;
	struct ranking ranking = { 0 };

	if (!selection->rows.count || !type->order[0])
		return;
	if (sort && column_find(type, sort))
		ranking.columns[ranking.count++] = column_find(type, sort);
	for (size_t i = 0; i < ROW_ORDER_MAX && type->order[i]; i++)
		ranking.columns[ranking.count++] = column_named(type, type->order[i]);
	qsort_r(selection->rows.items, selection->rows.count, sizeof(*selection->rows.items),
		compare_rows, &ranking);
	if (top)
		selection->rows.count = MIN(selection->rows.count, top);
}

bool selection_knows(const struct selection *selection, const struct column *column)
{
	ARRAY_FOR_EACH(row, &selection->rows)
		if (column_is_known(column, *row))
			return true;
	return false;
}

bool selection_has_requested(const struct selection *selection)
{
	ARRAY_FOR_EACH(column, &selection->type->columns)
		if (column->traits & COLUMN_ON_REQUEST && selection_knows(selection, column))
			return true;
	return false;
}

void selection_free(struct selection *selection)
{
	ARRAY_FREE(&selection->rows);
	selection->matched = 0;
}
