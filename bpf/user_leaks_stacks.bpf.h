/* SPDX-License-Identifier: MIT */
/*
 * Numbers the running task's user stack. Frames are kept as file and offset, so they outlast the
 * process. The whole stack is the key, so two stacks never share a number.
 */
#pragma once

#include "bpf/user_leaks_caller.bpf.h"

#include "bpf/user_leaks_abi.h"

#define PATH_STEPS_MAX 128

const volatile struct user_settings settings;
struct user_shared shared;

/* Addresses mean the same while the process, its program and the size of its code stay the same. */
struct raw_stack {
	__u64 started_ns;
	__u64 execs;
	__u64 code_pages;
	__u64 tgid;
	__u64 hidden_caller; /* belongs after the first address; or 0 */
	__u64 addresses[USER_FRAMES];
};

struct scratch {
	struct raw_stack raw;
	struct user_stack stack;
	struct user_file file;
	__u64 dentry; /* how far the file's path has been read */
	__u64 mount;
	__u64 address; /* of the frame in hand */
	__u64 frame;
	__u64 incomplete;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct scratch);
} scratches SEC(".maps");

/* Only a cache: what it evicts is looked up again. */
struct {
	__uint(type, MAP_TYPE_LRU_HASH);
	__uint(max_entries, 2048);
	__type(key, struct raw_stack);
	__type(value, __u32);
} recent_stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct user_stack);
	__type(value, __u32);
} stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, USER_FILES_MAX);
	__type(key, struct user_file_identity);
	__type(value, __u32);
} files SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 256 << 10);
} new_files SEC(".maps");

static __always_inline struct scratch *own_scratch(void)
{
	__u32 only = 0;

	return bpf_map_lookup_elem(&scratches, &only);
}

static __always_inline void identify(struct inode *inode, struct user_file_identity *out)
{
	struct inode___private_timespec *private = (void *)inode;
	struct inode___timespec *old = (void *)inode;

	out->inode = BPF_CORE_READ(inode, i_ino);
	out->bytes = BPF_CORE_READ(inode, i_size);
	out->device = BPF_CORE_READ(inode, i_sb, s_dev);
	if (bpf_core_field_exists(inode->i_mtime_sec)) {
		out->modified_s = BPF_CORE_READ(inode, i_mtime_sec);
		out->modified_ns = BPF_CORE_READ(inode, i_mtime_nsec);
	} else if (bpf_core_field_exists(old->i_mtime)) {
		out->modified_s = BPF_CORE_READ(old, i_mtime.tv_sec);
		out->modified_ns = BPF_CORE_READ(old, i_mtime.tv_nsec);
	} else {
		out->modified_s = BPF_CORE_READ(private, __i_mtime.tv_sec);
		out->modified_ns = BPF_CORE_READ(private, __i_mtime.tv_nsec);
	}
}

static long path_step(__u32 step __attribute__((unused)), void *unused __attribute__((unused)))
{
	struct scratch *scratch = own_scratch();
	struct dentry *dentry, *parent;
	struct mount *mount;
	long length;
	__u64 used;

	if (!scratch)
		return 1;
	dentry = (void *)scratch->dentry;
	mount = (void *)scratch->mount;
	if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
		scratch->dentry = (__u64)BPF_CORE_READ(mount, mnt_mountpoint);
		scratch->mount = (__u64)BPF_CORE_READ(mount, mnt_parent);
		return scratch->mount == (__u64)mount;
	}
	parent = BPF_CORE_READ(dentry, d_parent);
	scratch->dentry = (__u64)parent;
	used = scratch->file.path_bytes;
	if (used >= USER_PATH_BYTES)
		return 1;
	length = bpf_probe_read_kernel_str(scratch->file.path + used, USER_NAME_BYTES,
					   BPF_CORE_READ(dentry, d_name.name));
	if (length > 0)
		scratch->file.path_bytes += length;
	return length <= 0 || parent == dentry;
}

/* Userspace hears of a new file at once, so that it can open it while the process lives. */
__noinline __u32 file_id(__u64 file_address)
{
	struct scratch *scratch = own_scratch();
	struct file *file = (void *)file_address;
	__u32 *known;

	if (!scratch)
		return USER_FILE_UNKNOWN;
	identify(BPF_CORE_READ(file, f_inode), &scratch->file.identity);
	known = bpf_map_lookup_elem(&files, &scratch->file.identity);
	if (known)
		return *known;
	if (shared.files >= USER_FILES_MAX) {
		__sync_fetch_and_add(&shared.lost_events, 1);
		return USER_FILE_UNKNOWN;
	}
	scratch->dentry = (__u64)BPF_CORE_READ(file, f_path.dentry);
	scratch->mount =
		(__u64)BPF_CORE_READ(file, f_path.mnt) - bpf_core_field_offset(struct mount, mnt);
	scratch->file.path_bytes = 0;
	bpf_loop(PATH_STEPS_MAX, path_step, NULL, 0);
	scratch->file.id = USER_FILE_FIRST + __sync_fetch_and_add(&shared.files, 1);
	if (bpf_ringbuf_output(&new_files, &scratch->file, sizeof(scratch->file), 0)) {
		__sync_fetch_and_add(&shared.lost_events, 1);
		scratch->incomplete = true;
		return USER_FILE_UNKNOWN;
	}
	bpf_map_update_elem(&files, &scratch->file.identity, &scratch->file.id, BPF_NOEXIST);
	return scratch->file.id;
}

static long place_frame(struct task_struct *task __attribute__((unused)),
			struct vm_area_struct *vma, void *unused __attribute__((unused)))
{
	struct scratch *scratch = own_scratch();
	__u64 file = 0, offset;

	if (!scratch || !(vma->vm_flags & VM_EXEC))
		return 0;
	BPF_CORE_READ_INTO(&file, vma, vm_file);
	if (!file) {
		scratch->frame = (__u64)USER_FILE_ANONYMOUS << USER_OFFSET_BITS;
		return 0;
	}
	scratch->file.start = vma->vm_start;
	scratch->file.end = vma->vm_end;
	offset = scratch->address - vma->vm_start + (vma->vm_pgoff << 12);
	scratch->frame = (__u64)file_id(file) << USER_OFFSET_BITS | (offset & USER_OFFSET_MASK);
	return 0;
}

static __always_inline __u64 raw_address(const struct raw_stack *raw, __u64 index)
{
	if (raw->hidden_caller && index == 1)
		return raw->hidden_caller;
	if (raw->hidden_caller && index)
		index--;
	barrier_var(index);
	return raw->addresses[index % USER_FRAMES];
}

/* Without frame pointers the chain leads anywhere: it ends at the first address that is no code. */
static long frame_step(__u32 depth, void *unused __attribute__((unused)))
{
	struct scratch *scratch = own_scratch();
	__u64 index = depth, address;

	barrier_var(index);
	if (!scratch || index >= USER_FRAMES)
		return 1;
	address = raw_address(&scratch->raw, index);
	if (!address)
		return 1;
	/* A return address can lie past the end of the function that made the call. */
	scratch->address = address - (index > 0);
	scratch->frame = 0;
	if (bpf_find_vma(bpf_get_current_task_btf(), scratch->address, place_frame, NULL, 0) ==
	    -ERROR_BUSY) {
		scratch->frame = (__u64)USER_FILE_UNKNOWN << USER_OFFSET_BITS;
		scratch->incomplete = true;
	}
	scratch->stack.frames[index] = scratch->frame;
	return !scratch->frame || scratch->incomplete;
}

static __always_inline __u32 stack_number(const struct user_stack *stack)
{
	__u32 *known = bpf_map_lookup_elem(&stacks, stack), id;

	if (known)
		return *known;
	if (shared.stacks >= settings.stack_limit)
		return USER_STACK_LOST;
	id = USER_STACK_FIRST + __sync_fetch_and_add(&shared.stacks, 1);
	bpf_map_update_elem(&stacks, stack, &id, BPF_NOEXIST);
	known = bpf_map_lookup_elem(&stacks, stack);
	return known ? *known : USER_STACK_LOST;
}

static __always_inline __u32 current_stack(void *context, struct task_struct *task, __u32 pid)
{
	struct task_struct___user *more = (void *)task;
	struct mm_struct___user *mm = (void *)task->mm;
	struct scratch *scratch = own_scratch();
	__u32 *known, id;

	if (!scratch)
		return USER_STACK_LOST;
	scratch->raw.started_ns = task->group_leader->start_boottime;
	scratch->raw.execs = BPF_CORE_READ(more, self_exec_id);
	scratch->raw.code_pages = BPF_CORE_READ(mm, exec_vm);
	scratch->raw.tgid = task->tgid;
	/* During exec the registers belong to a program that is gone. */
	if (BPF_CORE_READ_BITFIELD_PROBED(more, in_execve))
		__builtin_memset(scratch->raw.addresses, 0, sizeof(scratch->raw.addresses));
	else
		bpf_get_stack(context, scratch->raw.addresses, sizeof(scratch->raw.addresses),
			      USER_STACK_FLAG);
	scratch->raw.hidden_caller = hidden_caller(task, scratch->raw.addresses);
	known = bpf_map_lookup_elem(&recent_stacks, &scratch->raw);
	if (known)
		return *known;

	__builtin_memset(&scratch->stack, 0, sizeof(scratch->stack));
	scratch->file.pid = pid;
	scratch->incomplete = false;
	bpf_loop(USER_FRAMES, frame_step, NULL, 0);
	id = stack_number(&scratch->stack);
	if (!scratch->incomplete)
		bpf_map_update_elem(&recent_stacks, &scratch->raw, &id, BPF_ANY);
	return id;
}
