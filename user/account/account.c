// SPDX-License-Identifier: MIT
/* Credits pages to accounts by their marks. */
#include "account/account.h"

void account_add(struct account *to, const struct account *from)
{
	for (int part = 0; part < PART_COUNT; part++)
		to->pages[part] += from->pages[part];
	to->shared_pages += from->shared_pages;
	to->shared_weight += from->shared_weight;
	to->swap_pages += from->swap_pages;
}

uint64_t accounts_confirm(struct account *accounts, uint32_t *marks, uint64_t most,
			  unsigned int parts)
{
	/* The walk that confirms such pages looks for this in their marks. */
	const bool lazy_free = parts & PART_BIT(PART_LAZY_FREE);

	for (uint64_t i = 0; i < most;) {
		const uint64_t end = MIN(i + MARKS_AT_ONCE, most);

		/* Pages of one process tend to lie together. */
		if (end - i == MARKS_AT_ONCE && mark_tag(marks[i]) == MARK_UNIQUE && !lazy_free &&
		    marks_all_equal(marks + i, marks[i])) {
			parts_count(accounts[mark_value(marks[i])].pages, parts, MARKS_AT_ONCE);
			i = end;
		}
		for (; i < end; i++) {
			if (mark_tag(marks[i]) == MARK_UNIQUE) {
				parts_count(accounts[mark_value(marks[i])].pages, parts, 1);
				if (lazy_free)
					marks[i] = mark_confirmed(1, parts);
			} else if (mark_tag(marks[i]) == MARK_SHARED) {
				marks[i] = mark_confirmed(mark_value(marks[i]), parts);
			} else {
				return i;
			}
		}
	}
	return most;
}

void account_add_alike(struct account *account, uint32_t mark, uint64_t pages)
{
	if (mark_tag(mark) != MARK_CONFIRMED)
		return;
	account->shared_pages += pages;
	account->shared_weight += (unsigned __int128)pages * share_weight(mark);
	parts_count(account->pages, mark_parts(mark), pages);
}

void account_add_shares(struct account *account, const uint32_t *marks, uint64_t pages)
{
	for (uint64_t i = 0, alike; i < pages; i += alike) {
		for (alike = 1; i + alike + MARKS_AT_ONCE <= pages &&
				marks_all_equal(marks + i + alike, marks[i]);)
			alike += MARKS_AT_ONCE;
		while (i + alike < pages && marks[i + alike] == marks[i])
			alike++;
		account_add_alike(account, marks[i], alike);
	}
}
