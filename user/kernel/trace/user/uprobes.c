// SPDX-License-Identifier: MIT
/* libbpf knows links of many uprobes only from 1.3, so those are made by hand. */
#include "kernel/trace/user/uprobes.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

/* include/uapi/linux/bpf.h; from 6.6. */
#define ATTACH_UPROBE_MULTI 48
#define UPROBE_MULTI_RETURN 1

struct bulk_request {
	__u32 program, no_target, attach_type, no_flags;
	__u64 path, offsets, no_counters, cookies;
	__u32 count, flags, pid, pad;
};

static int create_bulk_link(struct bulk_request request)
{
	request.attach_type = ATTACH_UPROBE_MULTI;
	return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));
}

/*
 * Before "bpf: fix multi-uprobe PID filtering logic" (6.10) such a link saw only one thread. That
 * commit also began to refuse a negative pid before looking at the file.
 */
static bool has_bulk_links(void)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = ATTACH_UPROBE_MULTI);
	AUTO(fd_close)
	int program =
		bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "MIT", code, ARRAY_SIZE(code), &options);
	const __u64 offset = 0;
	struct bulk_request folder = {
		.program = program,
		.path = (uintptr_t) "/",
		.offsets = (uintptr_t)&offset,
		.count = 1,
	};

	if (program < 0 || create_bulk_link(folder) >= 0 || errno != EBADF)
		return false;
	folder.pid = -1;
	return create_bulk_link(folder) < 0 && errno == EINVAL;
}

void uprobes_prepare(struct uprobe_programs *programs)
{
	programs->in_bulk = has_bulk_links();
	if (!programs->in_bulk)
		return;
	bpf_program__set_expected_attach_type(programs->on_call, ATTACH_UPROBE_MULTI);
	bpf_program__set_expected_attach_type(programs->on_return, ATTACH_UPROBE_MULTI);
}

struct placement {
	const struct bpf_program *program;
	bool at_return;
	pid_t pid;
	char path[32];
	const struct allocator_function *functions;
	size_t count;
};

static int attach_in_bulk(const struct placement *where, struct uprobe_links *links)
{
	AUTO(memory_free) __u64 *offsets = calloc(2 * where->count + 1, sizeof(*offsets));
	struct uprobe_link *link = offsets ? ARRAY_PUSH(&links->list) : NULL;

	if (!link)
		return -ENOMEM;
	for (size_t i = 0; i < where->count; i++) {
		offsets[i] = where->functions[i].offset;
		offsets[where->count + i] = where->functions[i].call;
	}
	link->bulk = create_bulk_link((struct bulk_request){
		.program = bpf_program__fd(where->program),
		.path = (uintptr_t)where->path,
		.offsets = (uintptr_t)offsets,
		.cookies = (uintptr_t)(offsets + where->count),
		.count = where->count,
		.flags = where->at_return ? UPROBE_MULTI_RETURN : 0,
		.pid = where->pid,
	});
	return link->bulk < 0 ? -errno : 0;
}

static int attach_singly(const struct placement *where, struct uprobe_links *links)
{
	for (size_t i = 0; i < where->count; i++) {
		LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = where->functions[i].call,
			    .retprobe = where->at_return);
		struct uprobe_link *link = ARRAY_PUSH(&links->list);

		if (!link)
			return -ENOMEM;
		link->bulk = -1;
		link->single =
			bpf_program__attach_uprobe_opts(where->program, where->pid, where->path,
							where->functions[i].offset, &options);
		if (!link->single)
			return -errno;
	}
	return 0;
}

/* Returns come first, and of the calls those that free: no block is recorded whose end is missed.
 */
int uprobes_attach(const struct uprobe_programs *programs, pid_t pid, int file,
		   const struct allocator_functions *functions, struct uprobe_links *links)
{
	int (*const attach)(const struct placement *, struct uprobe_links *) =
		programs->in_bulk ? attach_in_bulk : attach_singly;
	struct placement calls = {
		programs->on_call, false, pid, "", functions->list.items, functions->list.count,
	};
	struct placement returns;

	(void)snprintf(calls.path, sizeof(calls.path), "/proc/self/fd/%d", file);
	returns = calls;
	returns.program = programs->on_return;
	returns.at_return = true;
	for (; returns.count && returns.functions->call == HEAP_FREE; returns.count--)
		returns.functions++;
	return attach(&returns, links) ?: attach(&calls, links);
}

void uprobes_detach(struct uprobe_link *link)
{
	bpf_link__destroy(link->single);
	fd_close(&link->bulk);
}
