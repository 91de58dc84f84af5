/* SPDX-License-Identifier: MIT */
/* The context of an iterator, which is part of the BPF ABI and so needs no relocation. */
#pragma once

#include "vmlinux/base.h"

#define PF_KTHREAD 0x00200000

struct bpf_iter_meta {
	struct seq_file *seq;
};

/* The iterators over tasks, BPF maps and BPF programs share this shape. */
struct iterator_context {
	struct bpf_iter_meta *meta;
	void *object;
};
