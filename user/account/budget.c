// SPDX-License-Identifier: MIT
/* Adds up what the tables of a census take, and hands out what is left. */
#include "account/budget.h"

/* One item of a container: its address, a copy for sorting, and a row that a holder makes of it. */
#define CONTAINER_ITEM_BYTES 256

int64_t budget_rows_bytes(const struct census *census)
{
	const size_t entries = census->ledger.entries.count;

	return snapshot_memory_bytes(census->snapshot) +
	       (int64_t)(entries * (sizeof(struct entry) + sizeof(struct holding)));
}

int64_t budget_used_bytes(const struct census *census)
{
	const size_t arrays = ARRAY_BYTES(&census->machine->tasks->list) +
			      ARRAY_BYTES(&census->threads) + ARRAY_BYTES(&census->groups) +
			      ARRAY_BYTES(&census->spaces) + ARRAY_BYTES(&census->accounts) +
			      ARRAY_BYTES(&census->memory_mappings) +
			      census->mapping_count * sizeof(struct mapping);

	return crew_memory_bytes(&census->crew).total +
	       2 * ((int64_t)arrays + budget_rows_bytes(census) +
		    file_table_memory_bytes(&census->files));
}

int64_t budget_spare_bytes(const struct census *census)
{
	return MAX(census->tables_bytes - budget_used_bytes(census), census->tables_bytes / 8);
}

struct ration budget_ration(const struct census *census, int64_t limit_bytes)
{
	return ration_make(limit_bytes,
			   (int64_t)(geometry_pages(census->machine->geometry) * PAGE_BYTES));
}

void budget_limit_containers(struct census *census)
{
	census->reader.items_max = budget_spare_bytes(census) / CONTAINER_ITEM_BYTES;
}

/* Undoes the division among the logs and the table of files, and leaves room for them to double. */
static int64_t tables_need(const struct census *census)
{
	const struct crew_bytes used = crew_memory_bytes(&census->crew);
	const int64_t logs = MAX(4 * used.first_mappers, 2 * used.later_mappers);

	return 2 * MAX(MAX(logs, 4 * file_table_memory_bytes(&census->files)),
		       budget_used_bytes(census));
}

int budget_close(struct census *census)
{
	struct census_buffers *buffers = census->options->buffers;
	struct snapshot *snapshot = census->snapshot;
	const int64_t left = MAX(census->tables_bytes - 2 * snapshot_memory_bytes(snapshot),
				 census->tables_bytes / 4);

	snapshot->cgroups_bytes = left / 2;
	snapshot->output_bytes = left / 2;
	snapshot->shortage = census_shortage(census);
	/* What a shortage has cut says nothing about the need, and must not raise the next budget.
	 */
	if (census_has_marks(census) && !snapshot->shortages.count)
		buffers->budget_bytes = MAX(buffers->budget_bytes,
					    (int64_t)buffers->marks.bytes +
						    MIN(MAX(tables_need(census), TABLES_MIN_BYTES),
							census->tables_bytes));
	return 0;
}
