// SPDX-License-Identifier: MIT
/* The tasks of a dump, its BPF objects, and the roots of the census. */
#include "base/cleanup.h"
#include "base/clock.h"
#include "kernel/dump/facts.h"

#define TICKS_PER_S 100 /* USER_HZ */
#define PID_MAX (1 << 22)

/* The second way in, for when the pages of some tasks on the list were left out. */
static int collect_by_pids(struct dump *dump, struct addresses *out)
{
	AUTO(addresses_free) struct addresses pids = { 0 };
	struct reader *reader = &dump->reader;
	int err = collect_xarray(
		reader,
		field_address(reader, dump_symbol(dump, "init_pid_ns"), "pid_namespace.idr.idr_rt"),
		&pids);

	/* PIDTYPE_PID is the first of both arrays. */
	ARRAY_FOR_EACH(pid, &pids.list)
		err = err   ?:
			      addresses_add(out,
					    field_container(reader,
							    read_field(reader, *pid, "pid.tasks"),
							    "task_struct.pid_links"));
	return err;
}

static int collect_by_lists(struct dump *dump, struct addresses *out)
{
	AUTO(addresses_free) struct addresses leaders = { 0 };
	struct reader *reader = &dump->reader;
	int err = collect_list(
		reader, field_address(reader, dump_symbol(dump, "init_task"), "task_struct.tasks"),
		"task_struct.tasks", &leaders);

	ARRAY_FOR_EACH(leader, &leaders.list) {
		const uint64_t signal = read_field(reader, *leader, "task_struct.signal");

		if (!err && signal && out->list.count < PID_MAX)
			err = collect_list(
				reader, field_address(reader, signal, "signal_struct.thread_head"),
				"task_struct.thread_node", out);
	}
	return err;
}

/* False for what a damaged list has led to. */
static bool read_task(struct reader *reader, uint64_t address, struct task *out)
{
	const uint64_t leader = read_field(reader, address, "task_struct.group_leader");
	const uint64_t parent = read_field(reader, leader, "task_struct.real_parent");
	const bool kernel_thread = read_field(reader, address, "task_struct.flags") & PF_KTHREAD;

	*out = (struct task){
		.address = address,
		.mm = kernel_thread ? 0 : read_field(reader, address, "task_struct.mm"),
		.files = read_field(reader, address, "task_struct.files"),
		.nsproxy = read_field(reader, address, "task_struct.nsproxy"),
		.css_set = read_field(reader, address, "task_struct.cgroups"),
		.stack = read_field(reader, address, "task_struct.stack"),
		.zombie = read_field(reader, address, "task_struct.exit_state") == EXIT_ZOMBIE,
		.start_time = (int64_t)(read_field(reader, leader, "task_struct.start_boottime") /
					(NS_PER_S / TICKS_PER_S)),
		.pid = read_field(reader, address, "task_struct.tgid"),
		.ppid = read_field(reader, parent, "task_struct.tgid"),
		.uid = read_field(reader, read_field(reader, address, "task_struct.real_cred"),
				  "cred.uid"),
	};
	read_string(reader, field_address(reader, leader, "task_struct.comm"), out->comm,
		    sizeof(out->comm));
	return out->pid && out->pid <= PID_MAX &&
	       read_field(reader, leader, "task_struct.pid") == out->pid;
}

int dump_list_tasks(struct dump *dump, struct tasks *out)
{
	AUTO(addresses_free) struct addresses found = { 0 };
	struct reader *reader = &dump->reader;
	int err = collect_by_pids(dump, &found) ?: collect_by_lists(dump, &found);

	addresses_make_set(&found);
	/* As in a live listing, a leader comes before its threads. */
	for (int leaders = 1; leaders >= 0; leaders--) {
		ARRAY_FOR_EACH(address, &found.list) {
			struct task task, *added;

			if (err || !read_task(reader, *address, &task) ||
			    (read_field(reader, *address, "task_struct.pid") == task.pid) !=
				    leaders)
				continue;
			added = ARRAY_PUSH(&out->list);
			if (added)
				*added = task;
			err = added ? 0 : -ENOMEM;
		}
	}
	if (err)
		return log_errno(err, "cannot list the tasks");
	return out->list.count ?
		       0 :
		       dump_memory_refuse(&dump->memory, dump->path, "the kernel's tasks");
}

/* The point of view is that of the first process: its namespaces are the machine's. */
struct kernel_roots dump_roots(struct dump *dump, const struct tasks *tasks)
{
	const struct task *first = NULL;

	ARRAY_FOR_EACH(task, &tasks->list)
		if (task->mm && task->nsproxy && (!first || task->pid < first->pid))
			first = task;
	return roots_of_task(&dump->kmem, first ?: tasks->list.items);
}

static bool collect_ids(struct dump *dump, const char *symbol, struct array *out)
{
	const uint64_t ids = dump_symbol(dump, symbol);
	struct addresses found = { 0 };
	const int err = collect_xarray(&dump->reader,
				       field_address(&dump->reader, ids, "idr.idr_rt"), &found);

	*out = found.list.any;
	return ids && !err;
}

bool dump_list_bpf(struct dump *dump, struct bpf_objects *out)
{
	return collect_ids(dump, "map_idr", &out->maps.any) &&
	       collect_ids(dump, "prog_idr", &out->programs.any);
}
