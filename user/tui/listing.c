// SPDX-License-Identifier: MIT
/* Puts entries in the order in which they are shown. */
#include "tui/listing.h"

#include <string.h>

#include "base/cleanup.h"

struct ordering {
	const struct listing *listing;
	const struct arrangement *arrangement;
	const struct column *chosen;
	bool by_growth;
	const struct column *usual[ROW_ORDER_MAX];
	struct entry **siblings; /* the wanted entries, by parent and then by rank */
	size_t count;
};

static char **find_fold(const struct folds *folds, const char *key)
{
	ARRAY_FOR_EACH(folded, &folds->keys)
		if (strcmp(*folded, key) == 0)
			return folded;
	return NULL;
}

int folds_set(struct folds *folds, const char *key, bool folded)
{
	AUTO(memory_free) char *copy = NULL;
	char **slot = find_fold(folds, key);

	if (slot && !folded) {
		free(*slot);
		*slot = folds->keys.items[--folds->keys.count];
	}
	if (slot || !folded)
		return 0;
	copy = strdup(key);
	slot = copy ? ARRAY_PUSH(&folds->keys) : NULL;
	if (!slot)
		return -ENOMEM;
	*slot = MOVE(copy);
	return 0;
}

void folds_free(struct folds *folds)
{
	ARRAY_FOR_EACH(key, &folds->keys)
		free(*key);
	ARRAY_FREE(&folds->keys);
}

int listing_add(struct listing *listing, struct entry entry)
{
	struct entry *added = ARRAY_PUSH(&listing->entries);

	if (!added || listing->names.exhausted)
		return -ENOMEM;
	*added = entry;
	added->growth = UNKNOWN;
	return 0;
}

/* Unknown is last in both directions. */
static int compare_chosen(const struct ordering *ordering, const struct entry *a,
			  const struct entry *b)
{
	const struct column *column = ordering->chosen;
	const int direction = ordering->arrangement->reversed ? -1 : 1;
	int order;

	if (ordering->by_growth) {
		order = COMPARE(b->growth, a->growth);
		return a->growth == UNKNOWN || b->growth == UNKNOWN ? order : direction * order;
	}
	if (!column)
		return 0;
	order = column_compare(column, a->row, b->row);
	if (!column_is_known(column, a->row) || !column_is_known(column, b->row))
		return order;
	return direction * COMPARE(order, 0);
}

static int compare_entries(const void *first, const void *second, void *context)
{
	const struct entry *a = *(struct entry *const *)first, *b = *(struct entry *const *)second;
	const struct ordering *ordering = context;
	int order = COMPARE(a->parent, b->parent) ?: compare_chosen(ordering, a, b);

	for (size_t i = 0; i < ROW_ORDER_MAX && ordering->usual[i] && !order; i++)
		order = column_compare(ordering->usual[i], a->row, b->row);
	return order ?: COMPARE(a, b);
}

static void rank(struct ordering *ordering)
{
	const struct row_type *type = ordering->listing->type;
	const char *sort = ordering->arrangement->sort;

	ordering->chosen = sort ? column_find(type, sort) : NULL;
	ordering->by_growth = sort && !ordering->chosen && strcmp(sort, GROWTH) == 0;
	for (size_t i = 0; i < ROW_ORDER_MAX && type->order[i]; i++)
		ordering->usual[i] = column_named(type, type->order[i]);
	qsort_r(ordering->siblings, ordering->count, sizeof(struct entry *), compare_entries,
		ordering);
}

static void choose(struct listing *listing, struct ordering *ordering)
{
	const char *search = ordering->arrangement->search;

	ARRAY_FOR_EACH(entry, &listing->entries)
		entry->has_children = entry->folded = false;
	for (size_t i = listing->entries.count; i--;) {
		struct entry *entry = &listing->entries.items[i];

		if (!entry->has_children && !strcasestr(entry->label, search) &&
		    !strcasestr(entry->detail, search))
			continue;
		ordering->siblings[ordering->count++] = entry;
		if (entry->parent != NO_ENTRY)
			listing->entries.items[entry->parent].has_children = true;
	}
}

/* Shows the run of siblings that starts at `at`, each with what lies below it. */
static int show_siblings(struct listing *listing, const struct ordering *ordering, size_t at)
{
	const struct arrangement *arrangement = ordering->arrangement;
	int err = 0;

	for (bool last = false; !last && !err; at++) {
		struct entry *entry = ordering->siblings[at];
		const struct entry **slot = ARRAY_PUSH(&listing->shown);

		if (!slot)
			return -ENOMEM;
		*slot = entry;
		last = entry->last = at + 1 == ordering->count ||
				     ordering->siblings[at + 1]->parent != entry->parent;
		entry->folded = entry->has_children && !*arrangement->search &&
				find_fold(&arrangement->folds, entry->key);
		if (entry->has_children && !entry->folded)
			err = show_siblings(listing, ordering, entry->first_child);
	}
	return err;
}

int listing_arrange(struct listing *listing, const struct arrangement *arrangement)
{
	AUTO(memory_free)
	struct entry **siblings = calloc(listing->entries.count + 1, sizeof(struct entry *));
	struct ordering ordering = { listing, arrangement, .siblings = siblings };
	size_t first_root = 0;

	listing->shown.count = 0;
	if (!siblings)
		return -ENOMEM;
	choose(listing, &ordering);
	if (!ordering.count)
		return 0;
	rank(&ordering);
	for (size_t at = ordering.count; at--;)
		if (siblings[at]->parent == NO_ENTRY)
			first_root = at;
		else
			listing->entries.items[siblings[at]->parent].first_child = at;
	return show_siblings(listing, &ordering, first_root);
}

size_t listing_find(const struct listing *listing, const char *key)
{
	for (size_t i = 0; key && i < listing->shown.count; i++)
		if (strcmp(listing->shown.items[i]->key, key) == 0)
			return i;
	return NO_ENTRY;
}

const struct entry *listing_parent(const struct listing *listing, const struct entry *entry)
{
	return entry->parent == NO_ENTRY ? NULL : &listing->entries.items[entry->parent];
}

void listing_free(struct listing *listing)
{
	ARRAY_FREE(&listing->entries);
	ARRAY_FREE(&listing->shown);
	names_free(&listing->names);
	memory_free(&listing->own_rows);
}
