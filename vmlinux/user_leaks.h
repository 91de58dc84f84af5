/* SPDX-License-Identifier: MIT */
/* What following user stacks reads of the kernel, beyond the tracers' types. */
#pragma once

#include "vmlinux/trace.h"

#define VM_READ 0x00000001
#define VM_EXEC 0x00000004
#define GFP_HIGH_MOVABLE 0x0a /* __GFP_HIGHMEM | __GFP_MOVABLE */
#define MAP_TYPE_LRU_HASH 9
#define ERROR_BUSY 16

typedef struct {
	int counter;
} atomic_t;

struct signal_struct {
	atomic_t live;
} RELOCATED;

struct task_struct___user {
	unsigned int in_execve : 1;
	__u64 self_exec_id;
	struct signal_struct *signal;
} RELOCATED;

struct page {
	atomic_t _mapcount; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
	atomic_t _refcount; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
} RELOCATED;

struct xol_area {
	unsigned long vaddr;
} RELOCATED;

struct uprobes_state {
	struct xol_area *xol_area;
} RELOCATED;

struct mm_struct___user {
	void *pgd;
	atomic_t mm_users;
	unsigned long exec_vm;
	unsigned long start_stack;
	struct uprobes_state uprobes_state;
} RELOCATED;

struct super_block {
	__u32 s_dev;
} RELOCATED;

struct inode {
	struct super_block *i_sb;
	unsigned long i_ino;
	__s64 i_size;
	__s64 i_mtime_sec;
	__u32 i_mtime_nsec;
} RELOCATED;

struct timespec64 {
	__s64 tv_sec;
	long tv_nsec;
} RELOCATED;

/* Before Linux 6.11 the time was one field, and it has had two names. */
struct inode___timespec {
	struct timespec64 i_mtime;
} RELOCATED;

struct inode___private_timespec {
	struct timespec64 __i_mtime; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
} RELOCATED;

struct qstr {
	const unsigned char *name;
} RELOCATED;

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
} RELOCATED;

struct vfsmount {
	struct dentry *mnt_root;
} RELOCATED;

struct mount {
	struct mount *mnt_parent;
	struct dentry *mnt_mountpoint;
	struct vfsmount mnt;
} RELOCATED;

struct path {
	struct vfsmount *mnt;
	struct dentry *dentry;
} RELOCATED;

struct file {
	struct path f_path;
	struct inode *f_inode;
} RELOCATED;

struct vm_area_struct {
	unsigned long vm_start;
	unsigned long vm_end;
	unsigned long vm_flags;
	unsigned long vm_pgoff;
	struct file *vm_file;
	const void *vm_ops;
} RELOCATED;
