// SPDX-License-Identifier: MIT
/* Turns the list of threads into processes and address spaces. */
#include "account/budget.h"
#include "account/cgroup_name.h"
#include "account/decode/path.h"
#include "account/decode/rss.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "machine/arch.h"

/* What a listed process costs: its row, its space and its account, then two holdings as well. */
#define PROCESS_BYTES 1024
#define PROCESS_WITH_HOLDINGS_BYTES 2176

static int compare_threads(const void *a, const void *b)
{
	const struct task *left = *(const struct task *const *)a;
	const struct task *right = *(const struct task *const *)b;

	/* The listing has the leader first, as a rule, and that order is kept. */
	return left->pid != right->pid ? COMPARE(left->pid, right->pid) : COMPARE(left, right);
}

static int group_threads(struct census *census)
{
	struct thread_group *group = NULL;

	ARRAY_FOR_EACH(task, &census->machine->tasks->list) {
		const struct task **slot = ARRAY_PUSH(&census->threads);

		if (!slot)
			return -ENOMEM;
		*slot = task;
	}
	ARRAY_SORT(&census->threads, compare_threads);

	ARRAY_FOR_EACH(thread, &census->threads) {
		if (!group || group->live->pid != (*thread)->pid) {
			group = ARRAY_PUSH(&census->groups);
			if (!group)
				return -ENOMEM;
			*group = (struct thread_group){ .threads = thread, .live = *thread };
		}
		group->count++;
		/* The leader may have ended long before the rest. */
		if (!group->live->mm)
			group->live = *thread;
	}
	return 0;
}

uint64_t *threads_read(struct census *census, const char *path)
{
	uint64_t *values = calloc(census->threads.count + 1, sizeof(*values));

	if (!values)
		return NULL;
	for (size_t i = 0; i < census->threads.count; i++)
		values[i] = census->threads.items[i]->address;
	read_fields(&census->reader, values, census->threads.count, path);
	return values;
}

uint64_t *groups_read_spaces(struct census *census, const char *path)
{
	uint64_t *values = calloc(census->groups.count + 1, sizeof(*values));

	if (!values)
		return NULL;
	for (size_t i = 0; i < census->groups.count; i++)
		values[i] = census->groups.items[i].live->mm;
	read_fields(&census->reader, values, census->groups.count, path);
	return values;
}

/* By address space, and there the listed ones first. */
static int compare_groups(const void *a, const void *b)
{
	const struct thread_group *first = a, *second = b;
	const struct task *left = first->live, *right = second->live;

	if (left->mm != right->mm)
		return COMPARE(left->mm, right->mm);
	return COMPARE(second->listed, first->listed) ?: COMPARE(left->pid, right->pid);
}

static int add_process(struct census *census, struct thread_group *group)
{
	struct snapshot *snapshot = census->snapshot;
	const struct task *task = group->live;
	struct process *process = ARRAY_PUSH(&snapshot->processes);
	uint64_t exe = read_field(&census->reader, task->mm, "mm_struct.exe_file");
	struct path path;

	if (!process)
		return -ENOMEM;
	*process = (struct process){
		.pid = task->pid,
		.start_time = task->start_time,
		.comm = names_add(&snapshot->names, task->comm),
		.exe = names_add(&snapshot->names, path_of_file(&census->reader, exe, &path)),
		.uid = task->uid,
		.ppid = task->ppid,
		.held = UNKNOWN,
		.cgroup = cgroup_name_of_task(census, task),
	};
	for (size_t i = 0; i < group->count; i++)
		process->threads += !group->threads[i]->zombie;
	group->process = snapshot->processes.count - 1;
	return 0;
}

struct space space_of_group(struct reader *reader, const struct thread_group *group)
{
	struct space space = {
		.mm = group->live->mm,
		.group = group,
		.serial = read_field(reader, group->live->mm, SPACE_SERIAL),
	};

	if (!SPACE_SERIAL_IS_FIXED) {
		space.thread = group->live->address;
		space.thread_start = read_field(reader, space.thread, "task_struct.start_time");
	}
	return space;
}

static int add_to_space(struct census *census, const struct thread_group *group)
{
	const size_t count = census->spaces.count;
	struct space *space = count ? &census->spaces.items[count - 1] : NULL;
	uint32_t *slot;

	if (!space || space->mm != group->live->mm) {
		space = ARRAY_PUSH(&census->spaces);
		if (!space)
			return -ENOMEM;
		*space = space_of_group(&census->reader, group);
	}
	slot = ARRAY_PUSH(&space->processes);
	if (!slot)
		return -ENOMEM;
	*slot = group->process;
	return 0;
}

bool space_exists(struct reader *reader, const struct space *space)
{
	bool same_serial = read_field(reader, space->mm, SPACE_SERIAL) == space->serial;

	if (!read_field(reader, space->mm, "mm_struct.mm_users"))
		return false;
	if (SPACE_SERIAL_IS_FIXED)
		return same_serial;
	return (same_serial && space->serial) ||
	       (read_field(reader, space->thread, "task_struct.mm") == space->mm &&
		read_field(reader, space->thread, "task_struct.start_time") == space->thread_start);
}

/* Every PID namespace has an init, so without one the listing is not whole. */
static int note_withheld_tasks(struct census *census)
{
	if (!census->threads.count || census->threads.items[0]->pid == 1)
		return 0;
	return snapshot_add_blind_spot(
		census->snapshot,
		"This kernel withholds process 1 from BPF: its pages count as process.unseen.");
}

struct sized_group {
	uint64_t rss_bytes;
	struct thread_group *group;
};

/* Unlists all but the `most` largest, and the one that was asked for. */
static int keep_largest(struct census *census, size_t count, size_t most)
{
	AUTO(memory_free) struct sized_group *sized = calloc(count, sizeof(*sized));
	struct array sorted = { sized, 0, count };
	int64_t largest = 0;

	if (!sized)
		return -ENOMEM;
	ARRAY_FOR_EACH(group, &census->groups) {
		const int64_t bytes = group->live->pid == census->options->pid ?
					      INT64_MAX :
					      rss_counted_bytes(&census->reader, group->live->mm);

		if (group->listed)
			sized[sorted.count++] = (struct sized_group){ MAX(bytes, 0), group };
	}
	array_sort_by_first_word(&sorted, sizeof(*sized));
	sized = sorted.items;
	for (size_t i = 0; i < count - most; i++) {
		sized[i].group->listed = false;
		largest = (int64_t)sized[i].rss_bytes;
	}
	census->snapshot->lacks_processes = census->snapshot->partial = true;
	return snapshot_add_shortage(
		census->snapshot,
		"%s to list all processes: %zu with an RSS of up to %s count only in the lines, and in no group.",
		census_shortage(census), count - most, text_size(largest).text);
}

static int choose_listed(struct census *census)
{
	const size_t most =
		budget_spare_bytes(census) / 4 * 3 /
		(census_has_marks(census) ? PROCESS_WITH_HOLDINGS_BYTES : PROCESS_BYTES);
	size_t count = 0;

	/* Kernel threads and zombies have no address space, and get no row. */
	ARRAY_FOR_EACH(group, &census->groups) {
		group->listed = group->live->mm;
		count += group->listed;
	}
	return count > most ? keep_largest(census, count, most) : 0;
}

int processes_list(struct census *census)
{
	int err = group_threads(census) ?: choose_listed(census);

	ARRAY_FOR_EACH(group, &census->groups)
		if (!err && group->listed)
			err = add_process(census, group);

	ARRAY_SORT(&census->groups, compare_groups);
	ARRAY_FOR_EACH(group, &census->groups)
		if (!err && group->listed)
			err = add_to_space(census, group);
	return err ? err : note_withheld_tasks(census);
}
