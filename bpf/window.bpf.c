// SPDX-License-Identifier: MIT
/* The census's view of the kernel: bulk copies, names of functions, and lists of roots. */
#include "vmlinux/iterator.h"

#include <bpf/bpf_helpers.h>

#include "bpf/window_abi.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct window_layout layout;
/* A struct that starts with SCAN_VIEW_BYTES of integers; 0 if the kernel has no cast. */
const volatile __u32 view_type;

static void *(*const read_only_cast)(__u64 address, __u32 type) = (void *)WINDOW_CAST_HELPER;

#define scan_view(address) ((const volatile __u64 *)read_only_cast(address, view_type))
static long stride_once(__u32 index, void *unused);
#define scan_strides(scan, times) bpf_loop(times, stride_once, NULL, 0)
#include "bpf/scan.bpf.h"

#define CACHE_LINE_WORDS 8
#define TOUCH_BLOCK_BYTES 512
#define TOUCHED_BYTES_MAX 4096

struct page_scan scan;

__u32 copy_count;
struct window_copy copies[WINDOW_COPIES];
/*
 * The window, then the landing. The verifier bounds offset and size apart, so it wants room for
 * both: the last third is never used.
 */
__u8 window[3 * WINDOW_BYTES] __attribute__((aligned(64)));

__u64 symbol_address;
char symbol_name[WINDOW_SYMBOL_BYTES];

/*
 * The kernel copies word by word, and so waits for each address's translation and each cache line
 * in turn. Loads beforehand have many under way at once: first the ends of every copy.
 */
static long touch_ends(__u32 index, void *unused)
{
	const struct window_copy *copy = &copies[index & (WINDOW_COPIES - 1)];

	(void)unused;
	(void)*scan_view(copy->address & ~7ULL);
	(void)*scan_view((copy->address + copy->bytes - (copy->bytes != 0)) & ~7ULL);
	return 0;
}

/* Then the whole blocks at the start of each. */
static long touch_blocks(__u32 index, void *unused)
{
	const struct window_copy *copy = &copies[index & (WINDOW_COPIES - 1)];
	const __u64 address = copy->address & ~7ULL, bytes = copy->bytes;

	(void)unused;
#pragma unroll
	for (__u64 block = 0; block < TOUCHED_BYTES_MAX; block += TOUCH_BLOCK_BYTES) {
		const volatile __u64 *words;

		if (block + TOUCH_BLOCK_BYTES > bytes)
			break;
		words = scan_view(address + block);
#pragma unroll
		for (__u64 i = 0; i < TOUCH_BLOCK_BYTES / 8; i += CACHE_LINE_WORDS)
			(void)words[i];
	}
	return 0;
}

static __always_inline long copy_one(__u32 index, void *unused)
{
	struct window_copy *copy = &copies[index & (WINDOW_COPIES - 1)];
	__u64 offset = copy->offset & (2 * WINDOW_BYTES - 1);
	__u64 bytes = copy->bytes;

	(void)unused;
	barrier_var(bytes);
	if (bytes > WINDOW_BYTES ||
	    bpf_probe_read_kernel(window + offset, bytes, (const void *)copy->address))
		copy->bytes = 0;
	return 0;
}

SEC(WINDOW_READING)
int memacct_copy(void)
{
	if (view_type) {
		bpf_loop(copy_count, touch_ends, NULL, 0);
		bpf_loop(copy_count, touch_blocks, NULL, 0);
	}
	return bpf_loop(copy_count, copy_one, NULL, 0) < 0;
}

/* For kernels without bpf_loop(), some of which have no syscall programs either. */
SEC("raw_tp")
int memacct_copy_plainly(void)
{
	for (__u32 i = 0; i < WINDOW_COPIES && i < copy_count; i++)
		copy_one(i, NULL);
	return 0;
}

static long stride_once(__u32 index, void *unused)
{
	(void)index;
	(void)unused;
	return scan_stride(&scan.pattern);
}

static long scan_one(__u32 index, void *unused)
{
	(void)index;
	(void)unused;
	return scan_step(&scan);
}

static bool is_readable(__u64 address)
{
	__u64 word;

	return !bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
}

/* A load that faults reads as 0, so the struct pages must be there both before and after. */
SEC(WINDOW_READING)
int memacct_scan(void)
{
	scan.done_pages = scan.count = 0;
	return !view_type || !is_readable(scan.request.address) ||
	       bpf_loop(SCAN_RUNS, scan_one, NULL, 0) < 0 || !is_readable(scan.request.address);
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

/* The kernel refuses this where it hides its addresses. */
SEC("syscall")
int memacct_address(void)
{
	return bpf_kallsyms_lookup_name(symbol_name, sizeof(symbol_name), 0, &symbol_address) != 0;
}

static __u64 word_at(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

static __u32 pid_in_our_namespace(__u64 leader)
{
	__u64 reader = bpf_get_current_task();
	__u32 level = word_at(word_at(reader + layout.thread_pid) + layout.pid_level);
	__u64 pid = word_at(leader + layout.thread_pid);

	/* The parent of a namespace's first process is outside it. */
	if ((__u32)word_at(pid + layout.pid_level) < level)
		return 0;
	return word_at(pid + layout.pid_numbers + (__u64)level * layout.upid_bytes);
}

SEC(WINDOW_LISTING)
int memacct_tasks(struct iterator_context *context)
{
	__u64 task = (__u64)context->object, leader;
	struct window_task out = { .task = task };

	if (!task)
		return 0;
	leader = word_at(task + layout.group_leader);
	if (!(word_at(task + layout.flags) & PF_KTHREAD))
		out.mm = word_at(task + layout.mm);
	out.files = word_at(task + layout.files);
	out.nsproxy = word_at(task + layout.nsproxy);
	out.css_set = word_at(task + layout.css_set);
	out.stack = word_at(task + layout.stack);
	out.start_ns = word_at(leader + layout.start_time);
	out.pid = pid_in_our_namespace(leader);
	out.ppid = pid_in_our_namespace(
		word_at(word_at(leader + layout.real_parent) + layout.group_leader));
	out.exit_state = word_at(task + layout.exit_state);
	out.uid = word_at(word_at(task + layout.cred) + layout.cred_uid);
	bpf_probe_read_kernel_str(out.comm, sizeof(out.comm), (const void *)(leader + layout.comm));
	bpf_seq_write(context->meta->seq, &out, sizeof(out));
	return 0;
}

static int list_object(struct iterator_context *context)
{
	__u64 address = (__u64)context->object;

	if (address)
		bpf_seq_write(context->meta->seq, &address, sizeof(address));
	return 0;
}

SEC(WINDOW_LISTING)
int memacct_maps(struct iterator_context *context)
{
	return list_object(context);
}

SEC(WINDOW_LISTING)
int memacct_progs(struct iterator_context *context)
{
	return list_object(context);
}
