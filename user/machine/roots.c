// SPDX-License-Identifier: MIT
/* Follows one task to the roots of the census. */
#include "machine/machine.h"

/* A mem_cgroup starts with its cgroup_subsys_state, to which the css_set points. */
static uint64_t memcg_of(const struct kmem *kmem, uint64_t css_set)
{
	struct kmem_field states;
	uint64_t memcg = 0;
	int64_t id;

	if (css_set && kmem->constant(kmem->context, "cgroup_subsys_id.memory_cgrp_id", &id) &&
	    kmem_find_field(kmem, "css_set.subsys", &states))
		kmem_copy(kmem, css_set + states.offset + id * sizeof(memcg), &memcg,
			  sizeof(memcg));
	return memcg;
}

struct kernel_roots roots_of_task(const struct kmem *kmem, const struct task *task)
{
	const uint64_t program = kmem_follow(kmem, task->mm, "mm_struct.exe_file");
	const uint64_t cgroups = kmem_follow(kmem, task->nsproxy, "nsproxy.cgroup_ns");

	return (struct kernel_roots){
		.memcg = memcg_of(kmem, task->css_set),
		.super_block =
			kmem_follow(kmem, kmem_follow(kmem, program, "file.f_inode"), "inode.i_sb"),
		.task_stack = task->stack,
		.pid = kmem_follow(kmem, task->address, "task_struct.thread_pid"),
		.mount_namespace = kmem_follow(kmem, task->nsproxy, "nsproxy.mnt_ns"),
		.net_namespace = kmem_follow(kmem, task->nsproxy, "nsproxy.net_ns"),
		.ipc_namespace = kmem_follow(kmem, task->nsproxy, "nsproxy.ipc_ns"),
		.cgroup_root = kmem_follow(kmem, cgroups, "cgroup_namespace.root_cset"),
	};
}
