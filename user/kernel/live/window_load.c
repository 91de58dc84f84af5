// SPDX-License-Identifier: MIT
/*
 * For a CO-RE relocation or an iterator's target, libbpf reads the kernel's BTF a second time,
 * which costs as much as the census of a small machine. So this object, unlike the tracers, gets
 * its offsets and targets from the BTF that we have already.
 */
#include "kernel/live/window_load.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "kernel/live/calibrate.h"
#include "kernel/live/privilege.h"

struct targets {
	const struct types *types;
	struct window_bpf *bpf;
	int cast; /* the id of bpf_rdonly_cast, or 0 to do without */
	bool only_reads;
};

static int aim_iterator(struct bpf_program *program, struct bpf_prog_load_opts *options,
			long cookie)
{
	const struct targets *targets = (const struct targets *)cookie;
	const char *name = program == targets->bpf->progs.memacct_tasks ? "bpf_iter_task" :
			   program == targets->bpf->progs.memacct_maps	? "bpf_iter_bpf_map" :
									  "bpf_iter_bpf_prog";
	int id = types_function(targets->types, name);

	options->attach_prog_fd = 0;
	options->attach_btf_id = id;
	return id ? 0 : -ENOENT;
}

static int aim_casts(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	const struct targets *targets = (const struct targets *)cookie;
	const size_t count = bpf_program__insn_cnt(program);
	AUTO(memory_free) struct bpf_insn *code = calloc(count, sizeof(*code));

	if (!code)
		return -ENOMEM;
	options->prog_flags |= BPF_F_SLEEPABLE;
	memcpy(code, bpf_program__insns(program), count * sizeof(*code));
	/* Without the cast, the verifier finds these calls unreachable. */
	for (struct bpf_insn *call = code; targets->cast && call < code + count; call++) {
		if (call->code == (BPF_JMP | BPF_CALL) && !call->src_reg &&
		    call->imm == WINDOW_CAST_HELPER) {
			call->src_reg = BPF_PSEUDO_KFUNC_CALL;
			call->imm = targets->cast;
		}
	}
	return bpf_program__set_insns(program, code, count);
}

static int fill_layout(const struct types *types, struct window_layout *layout)
{
	const struct {
		const char *path;
		__u32 *value;
	} fields[] = {
		{ "task_struct.flags", &layout->flags },
		{ "task_struct.mm", &layout->mm },
		{ "task_struct.files", &layout->files },
		{ "task_struct.nsproxy", &layout->nsproxy },
		{ "task_struct.cgroups", &layout->css_set },
		{ "task_struct.stack", &layout->stack },
		{ "task_struct.group_leader", &layout->group_leader },
		{ "task_struct.thread_pid", &layout->thread_pid },
		{ "task_struct.start_boottime", &layout->start_time },
		{ "task_struct.real_cred", &layout->cred },
		{ "task_struct.comm", &layout->comm },
		{ "task_struct.real_parent", &layout->real_parent },
		{ "task_struct.exit_state", &layout->exit_state },
		{ "cred.uid", &layout->cred_uid },
		{ "pid.level", &layout->pid_level },
		{ "pid.numbers", &layout->pid_numbers },
		{ "upid", &layout->upid_bytes },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		struct kmem_field field;

		if (!types_field(types, fields[i].path, &field))
			return calibration_refuse(fields[i].path);
		*fields[i].value = strchr(fields[i].path, '.') ? field.offset : field.bytes;
	}
	return 0;
}

static void choose_programs(struct window_bpf *bpf, bool plain)
{
	bpf_program__set_autoload(bpf->progs.memacct_copy_plainly, plain);
	bpf_program__set_autoload(bpf->progs.memacct_copy, !plain);
	bpf_program__set_autoload(bpf->progs.memacct_scan, !plain);
	bpf_program__set_autoload(bpf->progs.memacct_symbol, !plain);
	bpf_program__set_autoload(bpf->progs.memacct_address, !plain);
}

static bool reads_memory(const struct window_bpf *bpf, const struct bpf_program *program)
{
	return program == bpf->progs.memacct_copy || program == bpf->progs.memacct_scan ||
	       program == bpf->progs.memacct_copy_plainly;
}

static int open_and_load(struct targets *targets)
{
	struct bpf_program *program;
	int err;

	targets->bpf = window_bpf__open();
	if (!targets->bpf)
		return privilege_explain_load_failure(-errno);
	err = fill_layout(targets->types, &targets->bpf->rodata->layout);
	if (err)
		return err;
	choose_programs(targets->bpf, types_lack_bpf_loop(targets->types));
	bpf_object__for_each_program(program, targets->bpf->obj)
		if (targets->only_reads && !reads_memory(targets->bpf, program))
			bpf_program__set_autoload(program, false);
	if (targets->cast)
		targets->bpf->rodata->view_type =
			types_plain_struct(targets->types, SCAN_VIEW_BYTES);
	/* Any file descriptor makes libbpf leave the target to us; aim_iterator() takes it away
	 * again.
	 */
	bpf_object__for_each_program(program, targets->bpf->obj)
		if (bpf_program__type(program) == BPF_PROG_TYPE_TRACING)
			bpf_program__set_attach_target(program, STDERR_FILENO, NULL);
	err = window_bpf__load(targets->bpf);
	if (!err || !targets->cast)
		return err ? privilege_explain_load_failure(err) : 0;

	/* The cast only saves time. */
	log_debug("loading the window again, without direct loads");
	window_bpf__destroy(targets->bpf);
	targets->cast = 0;
	return open_and_load(targets);
}

/* libbpf 1.1 keeps a pointer to its list of handlers after freeing it, so never empty that. */
static int keep_a_handler(void)
{
	return libbpf_register_prog_handler("memacct/unused", BPF_PROG_TYPE_UNSPEC, 0, NULL);
}

static int add_handler(const char *section, enum bpf_prog_type type, enum bpf_attach_type attach,
		       libbpf_prog_prepare_load_fn_t aim, const struct targets *targets)
{
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .cookie = (long)targets,
		    .prog_prepare_load_fn = aim);

	return libbpf_register_prog_handler(section, type, attach, &options);
}

int window_load(const struct types *types, bool only_reads, struct window_bpf **out)
{
	struct targets targets = { .types = types,
				   .cast = types_function(types, "bpf_rdonly_cast"),
				   .only_reads = only_reads };
	const int kept = keep_a_handler();
	const int listing = add_handler(WINDOW_LISTING, BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER,
					aim_iterator, &targets);
	const int reading =
		add_handler(WINDOW_READING, BPF_PROG_TYPE_SYSCALL, 0, aim_casts, &targets);
	int err = MIN(kept, MIN(listing, reading));

	err = err < 0 ? log_errno(err, "cannot load the BPF programs") : open_and_load(&targets);
	libbpf_unregister_prog_handler(reading);
	libbpf_unregister_prog_handler(listing);
	if (err)
		window_bpf__destroy(targets.bpf);
	else
		*out = targets.bpf;
	return err;
}
