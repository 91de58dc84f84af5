// SPDX-License-Identifier: MIT
/* Lists the processes with the kernel's counters of their memory, and takes none of their locks. */
#include "bpf/compat.bpf.h"
#include "vmlinux/iterator.h"

#include "bpf/process_rss_abi.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("iter/task")
int memacct_process_rss(struct iterator_context *context)
{
	struct task_struct *task = context->object, *reader = bpf_get_current_task_btf(), *leader;
	struct process_rss out = { 0 };
	__s64 counts[MM_COUNTERS];
	struct mm_struct *mm;

	if (!task || task->flags & PF_KTHREAD)
		return 0;
	mm = task->mm;
	leader = task->group_leader;
	if (!mm || (task->pid != task->tgid && leader->mm))
		return 0;
	compat_read_rss(mm, counts);
	out.anon_pages = counts[MM_ANONPAGES];
	out.file_pages = counts[MM_FILEPAGES];
	out.shmem_pages = counts[MM_SHMEMPAGES];
	out.swap_pages = counts[MM_SWAPENTS];
	out.virtual_pages = (__s64)mm->total_vm;
	out.start_boottime_ns = leader->start_boottime;
	out.cgroup_id = (*compat_memory_css(task->cgroups))->cgroup->kn->id;
	out.pid = BPF_CORE_READ(compat_upid(leader->thread_pid, reader->thread_pid->level), nr);
	out.uid = task->real_cred->uid.val;
	BPF_CORE_READ_INTO(&out.comm, leader, comm);
	/* An exit or exec meanwhile may have freed what was read. */
	if (BPF_CORE_READ(task, mm) == mm)
		bpf_seq_write(context->meta->seq, &out, sizeof(out));
	return 0;
}
