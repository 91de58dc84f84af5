// SPDX-License-Identifier: MIT
/* Turns the list of threads into processes and address spaces. */
#include "account/cgroup_name.h"
#include "account/path.h"
#include "account/state.h"
#include "model/arch.h"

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

static int compare_groups(const void *a, const void *b)
{
	const struct task *left = ((const struct thread_group *)a)->live;
	const struct task *right = ((const struct thread_group *)b)->live;

	return left->mm != right->mm ? COMPARE(left->mm, right->mm) :
				       COMPARE(left->pid, right->pid);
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
		.held = UNKNOWN,
		.cgroup = cgroup_name_of_task(census, task),
	};
	group->process = snapshot->processes.count - 1;
	return 0;
}

static int add_to_space(struct census *census, const struct thread_group *group)
{
	size_t count = census->spaces.count;
	struct space *space = count && census->spaces.items[count - 1].mm == group->live->mm ?
				      &census->spaces.items[count - 1] :
				      ARRAY_PUSH(&census->spaces);
	uint32_t *slot = space ? ARRAY_PUSH(&space->processes) : NULL;

	if (!slot)
		return -ENOMEM;
	space->mm = group->live->mm;
	space->serial = read_field(&census->reader, space->mm, SPACE_SERIAL);
	if (!SPACE_SERIAL_IS_FIXED) {
		space->thread = group->live->address;
		space->thread_start =
			read_field(&census->reader, space->thread, "task_struct.start_time");
	}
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

int processes_list(struct census *census)
{
	int err = group_threads(census);

	/* Kernel threads and zombies have no address space, and get no row. */
	ARRAY_FOR_EACH(group, &census->groups)
		if (!err && group->live->mm)
			err = add_process(census, group);

	ARRAY_SORT(&census->groups, compare_groups);
	ARRAY_FOR_EACH(group, &census->groups)
		if (!err && group->live->mm)
			err = add_to_space(census, group);
	return err ? err : note_withheld_tasks(census);
}
