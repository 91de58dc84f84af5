// SPDX-License-Identifier: MIT
/* The mark step: hands out the address spaces to the threads, each with its accounts and mappings.
 */
#include <inttypes.h>
#include <string.h>

#include "account/budget.h"
#include "account/decode/path.h"
#include "account/decode/rss.h"
#include "account/decode/vma_name.h"
#include "account/walk/marking.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "machine/arch.h"

/* A process can add tables during the walk. Far beyond its count, we are following garbage. */
#define SPARE_TABLES 1024
/* A larger address space is shared among threads. */
#define PART_TABLES 256

/* An address space that is being walked. */
struct visit {
	struct space *space;
	struct space unlisted; /* which `space` points to, if its process has no row */
	struct vmas vmas;
	int64_t counted_bytes;
	uint64_t pages;
	unsigned int parts, parts_begun, parts_ended;
};

/* Spaces are opened one at a time and in order, so accounts have the same numbers in every run. */
struct queue {
	pthread_mutex_t lock; /* guards all of this, and what the census has besides the marks */
	struct census *census;
	struct reader *reader; /* of the thread that has the lock */
	struct ration ration;  /* of mappings, by their virtual size */
	size_t next_space;
	size_t next_group;
	struct space all_unlisted;
	struct visit *open; /* has parts that are not yet begun */
	int err;
};

static struct account *add_account(struct census *census)
{
	return census->accounts.count < MARK_VALUE_MAX ? ARRAY_PUSH(&census->accounts) : NULL;
}

static int note_shared_memory(struct queue *queue, struct space *space, const struct vma *vma)
{
	struct census *census = queue->census;
	struct reader *reader = queue->reader;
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

static int add_mapping(struct queue *queue, struct space *space, const struct vma *vma,
		       const struct vma_namer *namer)
{
	struct census *census = queue->census;
	struct mapping *mapping = ARRAY_PUSH(&space->mappings);
	struct path path;

	if (!mapping || !add_account(census))
		return -ENOMEM;
	census->mapping_count += space->processes.count + 1;
	*mapping = (struct mapping){
		.start = vma->start,
		.type = vma_type(queue->reader, space->mm, vma),
		.file = names_add(&census->snapshot->names,
				  path_of_file(queue->reader, vma->file, &path)),
		.name = vma_name(namer, vma, &census->snapshot->names),
		.usage.virtual = (int64_t)(vma->end - vma->start),
	};
	return note_shared_memory(queue, space, vma);
}

static bool lists_mappings(const struct census *census, const struct space *space)
{
	const int64_t pid = census->options->pid;

	ARRAY_FOR_EACH(index, &space->processes)
		if (!pid || census->snapshot->processes.items[*index].pid == pid)
			return census->options->verbose;
	return false;
}

static bool has_room_for(struct queue *queue, struct space *space, const struct vma *vma)
{
	const int64_t bytes = (int64_t)(vma->end - vma->start);
	const struct census *census = queue->census;
	const size_t used = census->mapping_count * sizeof(struct mapping) +
			    ARRAY_BYTES(&census->accounts) + census->snapshot->names.bytes;

	if (ration_admits(&queue->ration, (int64_t)used, bytes))
		return true;
	space->unlisted_bytes += bytes;
	return false;
}

/*
 * Mappings are read only if they are to be listed, or could hide swapped shared memory. Only the
 * listed ones stay in `vmas`.
 */
static int read_mappings(struct queue *queue, struct space *space, struct vmas *vmas)
{
	struct census *census = queue->census;
	const bool swap_in_use = census->before.swap_total != census->before.swap_free;
	const bool verbose = lists_mappings(census, space);
	AUTO(vma_namer_destroy) struct vma_namer namer = { 0 };
	int err;

	if (!verbose && !swap_in_use)
		return 0;
	err = vmas_read(queue->reader, space->mm, vmas);
	if (!err && verbose)
		err = vma_namer_init(&namer, queue->reader, vmas, space->group->threads,
				     space->group->count);
	ARRAY_FOR_EACH(vma, &vmas->list) {
		size_t account = space->first_account;

		if (!err && verbose && has_room_for(queue, space, vma)) {
			vmas->list.items[space->mappings.count] = *vma;
			account = census->accounts.count;
			err = add_mapping(queue, space, vma, &namer);
		}
		if (!err && swap_in_use && vma->file)
			census->accounts.items[account].swap_pages +=
				vma_swapped_shmem_pages(queue->reader, vma);
	}
	if (!err && verbose && !vmas->complete &&
	    read_field(queue->reader, space->mm, "mm_struct.mm_users"))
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

/* Leaves `parts` 0 if it is gone. */
static int open_space(struct queue *queue, struct visit *visit)
{
	struct reader *reader = queue->reader;
	struct space *space = visit->space;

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
	visit->counted_bytes = rss_counted_bytes(reader, space->mm);
	visit->parts = MAX(MIN((uint64_t)space->table_bytes / PAGE_BYTES / PART_TABLES,
			       queue->census->crew.count),
			   1);
	return read_mappings(queue, space, &visit->vmas);
}

static int open_accounts(struct census *census, struct space *space)
{
	space->first_account = census->accounts.count;
	space->tables = ledger_open(&census->ledger, LINE_KERNEL_PAGE_TABLES);
	return add_account(census) ? 0 : -ENOMEM;
}

/* They share one account, so that the weighted sizes of the listed processes stay right. */
static bool choose_unlisted(struct queue *queue, struct visit *visit)
{
	struct census *census = queue->census;

	while (census->snapshot->lacks_processes && queue->next_group < census->groups.count) {
		const struct thread_group *group = &census->groups.items[queue->next_group++];

		if (queue->next_group == 1) {
			queue->err = open_accounts(census, &queue->all_unlisted);
			census->unlisted_tables = queue->all_unlisted.tables;
		}
		if (group->listed ||
		    group->live->mm == (queue->next_group > 1 ? group[-1].live->mm : 0))
			continue;
		visit->unlisted = space_of_group(queue->reader, group);
		visit->unlisted.first_account = queue->all_unlisted.first_account;
		visit->unlisted.tables = queue->all_unlisted.tables;
		visit->space = &visit->unlisted;
		return true;
	}
	return false;
}

static bool choose_space(struct queue *queue, struct visit *visit)
{
	struct census *census = queue->census;

	if (queue->next_space == census->spaces.count)
		return choose_unlisted(queue, visit);
	visit->space = &census->spaces.items[queue->next_space++];
	queue->err = open_accounts(census, visit->space);
	return true;
}

static void visit_free(struct visit **visit)
{
	if (*visit)
		vmas_free(&(*visit)->vmas);
	memory_free(visit);
}

/* NULL when none is left. */
static struct visit *open_next(struct queue *queue)
{
	while (!queue->err) {
		AUTO(visit_free) struct visit *visit = calloc(1, sizeof(*visit));

		queue->err = visit ? 0 : -ENOMEM;
		if (!visit || !choose_space(queue, visit))
			break;
		queue->err = queue->err ?: open_space(queue, visit);
		if (!queue->err && visit->parts)
			return MOVE(visit);
	}
	return NULL;
}

static void end_part(struct queue *queue, struct visit *visit, uint64_t pages, bool walked)
{
	struct space *space = visit->space;

	visit->pages += pages;
	space->walked |= walked;
	if (++visit->parts_ended < visit->parts)
		return;
	space->resident_bytes =
		rss_best_bytes(visit->counted_bytes, (int64_t)(visit->pages * PAGE_BYTES),
			       queue->census->before.possible_cpus);
	visit_free(&visit);
}

/* Another thread has opened the space, so this one's reader may remember an earlier. */
static bool is_still_there(const struct marking *marking)
{
	prefetch_space(marking->lane->reader, marking->space->mm);
	return space_exists(marking->lane->reader, marking->space);
}

static void mark_spaces(struct lane *lane, void *context)
{
	struct queue *queue = context;

	reader_forget(lane->reader);
	pthread_mutex_lock(&queue->lock);
	for (;;) {
		struct marking marking = { .census = queue->census,
					   .lane = lane,
					   .lock = &queue->lock };
		struct visit *visit;
		bool walked;

		queue->reader = lane->reader;
		visit = queue->open ?: open_next(queue);
		if (!visit)
			break;
		marking.space = visit->space;
		marking.vmas = &visit->vmas;
		marking.parts = visit->parts;
		marking.part = visit->parts_begun++;
		queue->open = visit->parts_begun < visit->parts ? visit : NULL;

		pthread_mutex_unlock(&queue->lock);
		walked = (!marking.part || is_still_there(&marking)) && marking_run(&marking);
		pthread_mutex_lock(&queue->lock);
		end_part(queue, visit, marking.pages, walked);
	}
	pthread_mutex_unlock(&queue->lock);
}

static void equip_lanes(struct census *census, int64_t spare_bytes, struct mark_lock *locks)
{
	const size_t each = spare_bytes / census->crew.count;

	budget_limit_containers(census);
	ARRAY_FOR_EACH(lane, &census->crew) {
		lane->first_mappers.limit_bytes = each / 4;
		lane->later_mappers.limit_bytes = each / 2;
		lane->guard.locks = locks;
		lane->shared = (struct shared_tables){
			.guard = &lane->guard,
			.marks = &census->ledger.marks,
			.geometry = census->machine->geometry,
			.limit_bytes =
				MIN(each / 8, MAX(census->ledger.marks.bytes, TABLES_MIN_BYTES)),
		};
		lane->reader->items_max = census->reader.items_max;
	}
}

int spaces_mark(struct census *census)
{
	const int64_t spare = budget_spare_bytes(census);
	const int64_t mappings_bytes = census->options->verbose ? spare / 6 : 0;
	AUTO(memory_free) struct mark_lock *locks = NULL;
	struct queue queue = {
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.census = census,
		.ration = budget_ration(census,
					mappings_bytes + (int64_t)census->snapshot->names.bytes),
	};

	if (census->crew.count > 1) {
		locks = aligned_alloc(sizeof(*locks), MARK_LOCKS * sizeof(*locks));
		if (!locks)
			return -ENOMEM;
		memset(locks, 0, MARK_LOCKS * sizeof(*locks));
	}
	equip_lanes(census, spare - 2 * mappings_bytes, locks);
	crew_run(&census->crew, mark_spaces, &queue);
	ARRAY_FOR_EACH(lane, &census->crew)
		shared_tables_count(&lane->shared);
	if (queue.err || !queue.ration.refused)
		return queue.err;
	return snapshot_add_shortage(
		census->snapshot,
		"%s to list all mappings: %" PRId64
		" of up to %s each are summed in one row of type rest for each process.",
		census_shortage(census), queue.ration.refused,
		text_size(queue.ration.largest_refused).text);
}
