/* SPDX-License-Identifier: MIT */
/* Turns an address into a frame: a file and an offset, which outlast the process. */
#pragma once

#include "bpf/user/memory.bpf.h"

#define PATH_STEPS_MAX 128
#define FRAME_UNKNOWN ((__u64)USER_FILE_UNKNOWN << USER_OFFSET_BITS)

HASH_MAP(files, BPF_MAP_TYPE_HASH, USER_FILES_MAX, struct user_file_identity, __u32);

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

static long path_step(__u32 step __attribute__((unused)), const __u32 *slot)
{
	struct scratch *scratch = scratch_at(*slot);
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

static __always_inline void describe_generated(struct user_file *out)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pid *pid = task->group_leader->thread_pid;

	out->identity = (struct user_file_identity){
		.inode = task->group_leader->start_boottime,
		.bytes = (__s64)image_of(task),
	};
	out->inner_pid = BPF_CORE_READ(compat_upid(pid, pid->level), nr);
	out->uid = BPF_CORE_READ(task, real_cred, uid.val);
}

/* Userspace hears of a new file at once, so that it can open it while the process lives. */
__noinline __u32 file_id(__u32 slot, __u64 file_address)
{
	struct scratch *scratch = scratch_at(slot);
	struct file *file = (void *)file_address;
	__u32 *known, which = slot;

	if (!scratch)
		return USER_FILE_UNKNOWN;
	scratch->file.inner_pid = 0;
	if (file)
		identify(BPF_CORE_READ(file, f_inode), &scratch->file.identity);
	else
		describe_generated(&scratch->file);
	known = bpf_map_lookup_elem(&files, &scratch->file.identity);
	if (known)
		return *known;
	if (shared.files >= USER_FILES_MAX) {
		count_loss();
		return USER_FILE_UNKNOWN;
	}
	scratch->dentry = (__u64)BPF_CORE_READ(file, f_path.dentry);
	scratch->mount =
		(__u64)BPF_CORE_READ(file, f_path.mnt) - bpf_core_field_offset(struct mount, mnt);
	scratch->file.path_bytes = 0;
	bpf_loop(file ? PATH_STEPS_MAX : 0, path_step, &which, 0);
	scratch->file.message = USER_MESSAGE_FILE;
	scratch->file.id = USER_FILE_FIRST + __sync_fetch_and_add(&shared.files, 1);
	if (bpf_ringbuf_output(&messages, &scratch->file, sizeof(scratch->file), 0)) {
		count_loss();
		return USER_FILE_UNKNOWN;
	}
	bpf_map_update_elem(&files, &scratch->file.identity, &scratch->file.id, BPF_NOEXIST);
	return scratch->file.id;
}

/* 0 if the address is in no code. FRAME_UNKNOWN if another thread is changing the mappings. */
__noinline __u64 frame_at(__u32 slot, __u64 address)
{
	struct scratch *scratch = scratch_at(slot);
	struct mapping mapping = { 0 };
	struct range *range;
	__u64 id = 0;
	long err;

	if (!scratch)
		return 0;
	for (__u32 i = 0; i < RANGES && i < scratch->ranges_seen; i++) {
		range = &scratch->ranges[i];
		if (address - range->start < range->end - range->start)
			return range->frame ? range->frame + address - range->start : 0;
	}
	err = find_mapping(address, &mapping);
	if (err)
		return err == -ERROR_BUSY ? FRAME_UNKNOWN : 0;
	scratch->file.start = mapping.start;
	scratch->file.end = mapping.end;
	if (mapping.flags & VM_EXEC)
		id = !mapping.file && mapping.operations ? USER_FILE_KERNELS :
							   file_id(slot, mapping.file);
	if (id == USER_FILE_UNKNOWN)
		return FRAME_UNKNOWN;
	range = &scratch->ranges[scratch->ranges_seen++ % RANGES];
	*range = (struct range){ mapping.start, mapping.end, 0 };
	if (!id)
		return 0;
	range->frame = id << USER_OFFSET_BITS |
		       (mapping.file ? mapping.offset & USER_OFFSET_MASK :
				       USER_FRAME_GENERATED | (mapping.start & USER_OFFSET_MASK));
	return range->frame + address - range->start;
}
