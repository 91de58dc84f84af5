// SPDX-License-Identifier: MIT
/* What the three tracers do alike with their BPF objects. */
#include "kernel/trace/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/log.h"

int programs_choose(struct programs *programs, const struct hook_table *table, unsigned int kinds,
		    const struct btf *vmlinux)
{
	size_t kept = 0;

	programs->kinds = kinds;
	ARRAY_FOR_EACH(hook, table) {
		const struct hook **slot;

		if (!(hook->kinds & kinds))
			continue;
		if (hook_available(vmlinux, hook)) {
			slot = ARRAY_PUSH(&programs->used);
		} else {
			slot = ARRAY_PUSH(&programs->missing);
			programs->kinds &= hook->essential ? ~hook->kinds : ~0U;
		}
		if (!slot)
			return log_errno(-ENOMEM, "cannot start tracing");
		*slot = hook;
	}
	ARRAY_FOR_EACH(hook, &programs->used)
		if ((*hook)->kinds & programs->kinds)
			programs->used.items[kept++] = *hook;
	programs->used.count = kept;
	return 0;
}

int programs_require_essentials(const struct programs *programs)
{
	ARRAY_FOR_EACH(hook, &programs->missing)
		if ((*hook)->essential)
			return log_error(ERR_UNSUPPORTED, "this kernel lacks the tracepoint %s: %s",
					 (*hook)->tracepoint, (*hook)->hides);
	return 0;
}

bool programs_use(const struct programs *programs, const char *tracepoint)
{
	ARRAY_FOR_EACH(hook, &programs->used)
		if (strcmp((*hook)->tracepoint, tracepoint) == 0)
			return true;
	return false;
}

static struct bpf_program *program_of(const struct programs *programs, const struct hook *hook)
{
	return bpf_object__find_program_by_name(*programs->skeleton->obj, hook->program);
}

int programs_load(struct programs *programs, struct bpf_object_skeleton *skeleton,
		  const char *remedy)
{
	struct bpf_program *program;
	int err;

	programs->skeleton = skeleton;
	bpf_object__for_each_program(program, *skeleton->obj)
		bpf_program__set_autoload(
			program, bpf_program__expected_attach_type(program) == BPF_TRACE_ITER ||
					 (programs->with_uprobes &&
					  bpf_program__type(program) == BPF_PROG_TYPE_KPROBE));
	ARRAY_FOR_EACH(hook, &programs->used)
		bpf_program__set_autoload(program_of(programs, *hook), true);
	err = bpf_object__load_skeleton(skeleton);
	if (!err || err == -ENOMEM)
		return err ? log_errno(err, "cannot load the tracers%s", remedy) : 0;
	log_cause(err, "this kernel refuses the tracers; --debug shows why%s", remedy);
	return ERR_UNSUPPORTED;
}

static int attach(struct programs *programs, const struct hook *hook)
{
	const struct bpf_program *program = program_of(programs, hook);
	/* A tp_btf program was given its tracepoint when it was loaded. */
	const bool by_name = bpf_program__type(program) != BPF_PROG_TYPE_TRACING;
	int *link;

	if (strcmp(hook->tracepoint, FAULT_EVENT) == 0)
		return fault_events_open(&programs->fault_events, bpf_program__fd(program));
	link = ARRAY_PUSH(&programs->links);
	if (!link)
		return log_errno(-ENOMEM, "cannot start tracing");
	*link = bpf_raw_tracepoint_open(by_name ? hook->tracepoint : NULL,
					bpf_program__fd(program));
	if (*link < 0)
		return log_errno(*link, "cannot attach to the tracepoint %s", hook->tracepoint);
	return 0;
}

int programs_attach(struct programs *programs)
{
	int err = 0;

	ARRAY_FOR_EACH(hook, &programs->used)
		err = err ?: attach(programs, *hook);
	return err;
}

void programs_release(struct programs *programs)
{
	fault_events_close(&programs->fault_events);
	while (programs->links.count)
		fd_close(&programs->links.items[--programs->links.count]);
	ARRAY_FREE(&programs->links);
	ARRAY_FREE(&programs->used);
	ARRAY_FREE(&programs->missing);
}

int programs_add_skipped(const struct programs *programs, int64_t *lost)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, *programs->skeleton->obj) {
		struct bpf_prog_info info = { 0 };
		__u32 info_bytes = sizeof(info);
		int err;

		if (!bpf_program__autoload(program))
			continue;
		err = bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &info_bytes);
		if (err)
			return log_errno(err, "cannot read how many events the tracers missed");
		*lost += (int64_t)info.recursion_misses;
	}
	return 0;
}
