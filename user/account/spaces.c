// SPDX-License-Identifier: MIT
/* The mark step: walks each address space once, and counts the mappings of every page. */
#include <inttypes.h>

#include "account/budget.h"
#include "account/decode/path.h"
#include "account/decode/rss.h"
#include "account/decode/vma.h"
#include "account/decode/vma_name.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "machine/arch.h"

/* A process can add tables during the walk. Far beyond its count, we are following garbage. */
#define SPARE_TABLES 1024

struct marking {
	struct census *census;
	struct space *space;
	struct ration *ration; /* of mappings, by their virtual size */
	struct vmas vmas;
	size_t next_vma;
	int64_t tables_left;
	uint64_t pages; /* met so far */
};

/* The account for `address`. Lowers `pages` to those that belong to it too. */
static uint32_t account_at(struct marking *marking, uint64_t address, uint64_t *pages)
{
	const struct space *space = marking->space;
	const struct vma *vmas = marking->vmas.list.items, *vma;

	while (marking->next_vma < space->mappings.count && vmas[marking->next_vma].end <= address)
		marking->next_vma++;
	if (marking->next_vma == space->mappings.count)
		return space->first_account;
	vma = &vmas[marking->next_vma];
	if (address < vma->start) {
		*pages = MIN(*pages, howmany(vma->start - address, PAGE_BYTES));
		return space->first_account;
	}
	*pages = MIN(*pages, howmany(vma->end - address, PAGE_BYTES));
	return space->first_account + 1 + marking->next_vma;
}

static void mark_again(struct census *census, uint32_t account, uint64_t pfn, uint32_t *mark)
{
	if (mark_tag(*mark) == MARK_UNIQUE) {
		share_log_add(&census->first_mappers, mark_value(*mark), pfn);
		*mark = mark_make(MARK_SHARED, 1);
	}
	if (mark_tag(*mark) != MARK_SHARED) {
		*mark = mark_make(MARK_UNIQUE, account);
	} else if (mark_value(*mark) < MARK_SHARERS_MAX) {
		share_log_add(&census->later_mappers, account, pfn);
		++*mark;
	}
}

static inline void mark_page(struct census *census, uint32_t account, uint64_t pfn, uint32_t *mark)
{
	if (*mark)
		mark_again(census, account, pfn, mark);
	else
		*mark = mark_make(MARK_UNIQUE, account);
}

static void mark_run(struct census *census, uint32_t account, uint64_t pfn, uint32_t *marks,
		     uint64_t pages)
{
	const uint32_t unique = mark_make(MARK_UNIQUE, account);
	uint64_t i = 0;

	for (; i + MARKS_AT_ONCE <= pages && marks_all_equal(marks + i, 0); i += MARKS_AT_ONCE)
		for (int k = 0; k < MARKS_AT_ONCE; k++)
			marks[i + k] = unique;
	for (; i < pages; i++)
		mark_page(census, account, pfn + i, marks + i);
}

static void visit_pages(void *context, uint64_t address, uint64_t pfn, uint64_t count)
{
	struct marking *marking = context;
	uint32_t *marks = marks_at(&marking->census->ledger.marks, pfn);

	marking->pages += count;
	for (uint64_t i = 0; marks && i < count;) {
		uint64_t pages = count - i;
		const uint32_t account = account_at(marking, address + i * PAGE_BYTES, &pages);

		mark_run(marking->census, account, pfn + i, marks + i, pages);
		i += pages;
	}
}

static void visit_pfns(void *context, uint64_t address, const uint64_t *pfns, uint64_t count)
{
	struct marking *marking = context;
	const struct marks marks = marking->census->ledger.marks;
	uint32_t *places[TABLE_ENTRIES];

	marking->pages += count;
	if (!marks.words)
		return;
	/* PFNs come in no order, so all their marks are asked for before the first is needed. */
	for (uint64_t i = 0; i < count; i++) {
		places[i] = marks_at(&marks, pfns[i]);
		__builtin_prefetch(places[i], 1);
	}
	for (uint64_t i = 0; i < count;) {
		uint64_t pages = count - i;
		const uint32_t account = account_at(marking, address + i * PAGE_BYTES, &pages);

		for (; pages && i < count; pages--, i++)
			mark_page(marking->census, account, pfns[i], places[i]);
	}
}

static void visit_swapped(void *context, uint64_t address)
{
	struct marking *marking = context;
	uint64_t pages = 1;

	marking->census->accounts.items[account_at(marking, address, &pages)].swap_pages++;
}

static enum table_choice visit_table(void *context, uint64_t address, unsigned int level,
				     uint64_t pfn)
{
	struct marking *marking = context;
	uint32_t *mark = marks_at(&marking->census->ledger.marks, pfn);

	(void)address;
	(void)level;
	/* A shared mark must stay: the log refers to it. */
	if (mark && mark_tag(*mark) != MARK_SHARED)
		*mark = mark_make(MARK_HEAD, marking->space->tables);
	return marking->tables_left-- > 0 ? TABLE_ENTER : TABLE_STOP;
}

static struct account *add_account(struct census *census)
{
	return census->accounts.count < MARK_VALUE_MAX ? ARRAY_PUSH(&census->accounts) : NULL;
}

static int note_shared_memory(struct census *census, struct space *space, const struct vma *vma)
{
	struct reader *reader = &census->reader;
	struct memory_mapping *noted;

	if (!vma->file ||
	    !dentry_is_nameless(reader, read_field(reader, vma->file, "file.f_path.dentry")) ||
	    !inode_is_in_memory(reader, read_field(reader, vma->file, "file.f_inode")))
		return 0;
	noted = ARRAY_PUSH(&census->memory_mappings);
	if (!noted)
		return -ENOMEM;
	*noted = (struct memory_mapping){ read_field(reader, vma->file, "file.f_mapping"), space,
					  space->mappings.count - 1 };
	return 0;
}

static int add_mapping(struct census *census, struct space *space, const struct vma *vma,
		       const struct vma_namer *namer)
{
	struct mapping *mapping = ARRAY_PUSH(&space->mappings);
	struct path path;

	if (!mapping || !add_account(census))
		return -ENOMEM;
	census->mapping_count += space->processes.count + 1;
	*mapping = (struct mapping){
		.start = vma->start,
		.type = vma_type(&census->reader, space->mm, vma),
		.file = names_add(&census->snapshot->names,
				  path_of_file(&census->reader, vma->file, &path)),
		.name = vma_name(namer, vma, &census->snapshot->names),
		.usage.virtual = (int64_t)(vma->end - vma->start),
	};
	return note_shared_memory(census, space, vma);
}

static bool lists_mappings(const struct census *census, const struct space *space)
{
	const int64_t pid = census->options->pid;

	ARRAY_FOR_EACH(index, &space->processes)
		if (!pid || census->snapshot->processes.items[*index].pid == pid)
			return census->options->verbose;
	return false;
}

static bool has_room_for(struct marking *marking, const struct vma *vma)
{
	const int64_t bytes = (int64_t)(vma->end - vma->start);
	const struct census *census = marking->census;
	const size_t used = census->mapping_count * sizeof(struct mapping) +
			    ARRAY_BYTES(&census->accounts) + census->snapshot->names.bytes;

	if (ration_admits(marking->ration, (int64_t)used, bytes))
		return true;
	marking->space->unlisted_bytes += bytes;
	return false;
}

/*
 * Mappings are read only if they are to be listed, or could hide swapped shared memory. Only the
 * listed ones stay in `vmas`.
 */
static int read_mappings(struct marking *marking)
{
	struct census *census = marking->census;
	struct space *space = marking->space;
	struct vmas *vmas = &marking->vmas;
	const bool swap_in_use = census->before.swap_total != census->before.swap_free;
	const bool verbose = lists_mappings(census, space);
	AUTO(vma_namer_destroy) struct vma_namer namer = { 0 };
	int err;

	if (!verbose && !swap_in_use)
		return 0;
	err = vmas_read(&census->reader, space->mm, vmas);
	if (!err && verbose)
		err = vma_namer_init(&namer, &census->reader, vmas, space->group->threads,
				     space->group->count);
	ARRAY_FOR_EACH(vma, &vmas->list) {
		size_t account = space->first_account;

		if (!err && verbose && has_room_for(marking, vma)) {
			vmas->list.items[space->mappings.count] = *vma;
			account = census->accounts.count;
			err = add_mapping(census, space, vma, &namer);
		}
		if (!err && swap_in_use && vma->file)
			census->accounts.items[account].swap_pages +=
				vma_swapped_shmem_pages(&census->reader, vma);
	}
	if (!err && verbose && !vmas->complete &&
	    read_field(&census->reader, space->mm, "mm_struct.mm_users"))
		err = snapshot_add_blind_spot(
			census->snapshot,
			"Some processes changed their mappings while these were read, or have too many: their lists of mappings are incomplete, their totals are not.");
	return err;
}

/* Just before its walk, as it may have ended since the last one's. */
static void prefetch_space(struct reader *reader, uint64_t mm)
{
	const uint64_t fields[] = {
		field_address(reader, mm, "mm_struct.mm_users"),
		field_address(reader, mm, "mm_struct.pgd"),
		field_address(reader, mm, "mm_struct.pgtables_bytes"),
		field_address(reader, mm, "mm_struct.total_vm"),
		field_address(reader, mm, "mm_struct.locked_vm"),
		field_address(reader, mm, "mm_struct.map_count"),
		field_address(reader, mm, SPACE_SERIAL),
	};

	reader_prefetch(reader, fields, ARRAY_SIZE(fields), sizeof(uint64_t));
}

static int mark_space(struct census *census, struct space *space, struct ration *ration)
{
	struct reader *reader = &census->reader;
	struct marking marking = { .census = census, .space = space, .ration = ration };
	const struct table_visitor visitor = {
		.context = &marking,
		.table = visit_table,
		.pages = visit_pages,
		.scattered = visit_pfns,
		.swapped = visit_swapped,
	};
	int64_t counted_bytes;
	int err;

	prefetch_space(reader, space->mm);
	if (!space_exists(reader, space))
		return 0;
	space->virtual_bytes =
		(int64_t)(read_field(reader, space->mm, "mm_struct.total_vm") * PAGE_BYTES);
	space->locked_bytes =
		(int64_t)(read_field(reader, space->mm, "mm_struct.locked_vm") * PAGE_BYTES);
	space->map_count = (int64_t)read_field(reader, space->mm, "mm_struct.map_count");
	/* Unlike the walk, this knows of the tables set aside for splitting huge pages. */
	space->table_bytes = (int64_t)read_field(reader, space->mm, "mm_struct.pgtables_bytes");
	/* The count is garbage too if the address space was freed meanwhile. */
	space->tables_max = MIN(2 * (space->table_bytes / (int64_t)PAGE_BYTES) + SPARE_TABLES,
				(int64_t)geometry_end_pfn(reader->geometry));
	marking.tables_left = space->tables_max;
	counted_bytes = rss_counted_bytes(reader, space->mm);

	err = read_mappings(&marking);
	if (!err)
		space->walked = table_walk_user(census->walker, space->mm, &visitor);
	space->resident_bytes = rss_best_bytes(counted_bytes, (int64_t)(marking.pages * PAGE_BYTES),
					       census->before.possible_cpus);
	vmas_free(&marking.vmas);
	return err;
}

static int open_accounts(struct census *census, struct space *space)
{
	space->first_account = census->accounts.count;
	space->tables = ledger_open(&census->ledger, LINE_KERNEL_PAGE_TABLES);
	return add_account(census) ? 0 : -ENOMEM;
}

/* They share one account, so that the weighted sizes of the listed processes stay right. */
static int mark_unlisted(struct census *census)
{
	struct space all = { 0 };
	uint64_t previous = 0;
	int err = open_accounts(census, &all);

	census->unlisted_tables = all.tables;
	ARRAY_FOR_EACH(group, &census->groups) {
		if (!err && !group->listed && group->live->mm != previous) {
			struct space space = space_of_group(&census->reader, group);

			space.first_account = all.first_account;
			space.tables = all.tables;
			err = mark_space(census, &space, NULL);
		}
		previous = group->live->mm;
	}
	return err;
}

int spaces_mark(struct census *census)
{
	int64_t spare = budget_spare_bytes(census);
	const int64_t mappings_bytes = census->options->verbose ? spare / 6 : 0;
	struct ration ration =
		budget_ration(census, mappings_bytes + (int64_t)census->snapshot->names.bytes);
	int err = 0;

	spare -= 2 * mappings_bytes;
	census->first_mappers.limit_bytes = spare / 4;
	census->later_mappers.limit_bytes = spare / 2;
	budget_limit_containers(census);
	reader_forget(&census->reader);
	ARRAY_FOR_EACH(space, &census->spaces)
		err = err ?: open_accounts(census, space) ?: mark_space(census, space, &ration);
	if (!err && census->snapshot->lacks_processes)
		err = mark_unlisted(census);
	if (err || !ration.refused)
		return err;
	return snapshot_add_shortage(
		census->snapshot,
		"%s to list all mappings: %" PRId64
		" of up to %s each are summed in one row of type rest for each process.",
		census_shortage(census), ration.refused, text_size(ration.largest_refused).text);
}
