/* SPDX-License-Identifier: MIT */
/*
 * A function without a frame, such as memset() or read(), hides its caller from the chain of frame
 * pointers. Each architecture has its hidden_caller(task, chain): the return address, or 0.
 */
#pragma once

#include "bpf/compat.bpf.h"
#include "vmlinux/user_leaks.h"

/* How far from its entry a function without a frame is believed to run. */
#define LEAF_BYTES 4096

/* 0 if it cannot be read. */
static __always_inline __u64 user_word(__u64 address)
{
	__u64 word;

	bpf_probe_read_user(&word, sizeof(word), (void *)address);
	return word;
}

#ifdef __TARGET_ARCH_arm64
#include "bpf/user_leaks_caller_arm64.bpf.h"
#else
#include "bpf/user_leaks_caller_x86.bpf.h"
#endif
