// SPDX-License-Identifier: MIT
/* The census's view of the kernel: bulk copies, names of functions, and lists of roots. */
#include "vmlinux/task_iter.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/window_abi.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

__u32 copy_count;
struct window_copy copies[WINDOW_COPIES];
/* The verifier bounds offset and size apart, so it wants room for both. The rest is never used. */
__u8 window[2 * WINDOW_BYTES];

__u64 symbol_address;
char symbol_name[WINDOW_SYMBOL_BYTES];

static long copy_one(__u32 index, void *unused)
{
	struct window_copy *copy = &copies[index & (WINDOW_COPIES - 1)];
	__u64 offset = copy->offset & (WINDOW_BYTES - 1);
	__u64 bytes = copy->bytes;

	(void)unused;
	barrier_var(bytes);
	if (bytes > WINDOW_BYTES ||
	    bpf_probe_read_kernel(window + offset, bytes, (const void *)copy->address))
		copy->bytes = 0;
	return 0;
}

SEC("syscall")
int memacct_copy(void)
{
	return bpf_loop(copy_count, copy_one, NULL, 0) < 0;
}

/* Reading /proc/kallsyms for a few dozen names would cost more than the whole census. */
SEC("syscall")
int memacct_symbol(void)
{
	static const char format[] = "%ps";
	__u64 address = symbol_address;

	return bpf_snprintf(symbol_name, sizeof(symbol_name), format, &address, sizeof(address)) <
	       0;
}

static __u32 pid_in_our_namespace(struct task_struct *leader)
{
	struct task_struct *reader = (struct task_struct *)bpf_get_current_task();
	__u32 level = BPF_CORE_READ(reader, thread_pid, level);
	struct pid *pid = BPF_CORE_READ(leader, thread_pid);
	__u32 number = 0;

	bpf_probe_read_kernel(&number, sizeof(number),
			      (char *)pid + bpf_core_field_offset(pid->numbers) +
				      (__u64)level * bpf_core_type_size(struct upid));
	return number;
}

SEC("iter/task")
int memacct_tasks(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task, *leader;
	struct window_task out = { 0 };

	if (!task)
		return 0;
	leader = BPF_CORE_READ(task, group_leader);
	out.task = (__u64)task;
	if (!(BPF_CORE_READ(task, flags) & PF_KTHREAD))
		out.mm = (__u64)BPF_CORE_READ(task, mm);
	out.files = (__u64)BPF_CORE_READ(task, files);
	out.nsproxy = (__u64)BPF_CORE_READ(task, nsproxy);
	out.css_set = (__u64)BPF_CORE_READ(task, cgroups);
	out.stack = (__u64)BPF_CORE_READ(task, stack);
	out.start_ns = BPF_CORE_READ(leader, start_boottime);
	out.pid = pid_in_our_namespace(leader);
	out.uid = BPF_CORE_READ(task, real_cred, uid.val);
	BPF_CORE_READ_STR_INTO(&out.comm, leader, comm);
	bpf_seq_write(context->meta->seq, &out, sizeof(out));
	return 0;
}

static int list_object(struct bpf_iter__object *context)
{
	__u64 address = (__u64)context->object;

	if (address)
		bpf_seq_write(context->meta->seq, &address, sizeof(address));
	return 0;
}

SEC("iter/bpf_map")
int memacct_maps(struct bpf_iter__object *context)
{
	return list_object(context);
}

SEC("iter/bpf_prog")
int memacct_progs(struct bpf_iter__object *context)
{
	return list_object(context);
}
