// SPDX-License-Identifier: MIT
/* Sizes and loads the programs that follow user stacks, and reads what they count. */
#include "kernel/trace/user_tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/text.h"
#include "kernel/iterator.h"
#include "kernel/trace/programs.h"

#include "user_leaks.skel.h"

#define STACKS_MAX 16384
#define STACKS_MIN 64
#define TALLIES_PER_STACK 2

/* With the kernel's overhead, a stack's tallies and our copies of both. */
#define BYTES_PER_STACK 1536
#define FIXED_BYTES ((int64_t)3 << 20)

#define EXIT_WAIT_MS 2000

struct user_tracer {
	struct user_leaks_bpf *bpf;
	struct programs programs;
	struct code_files *files;
	bool exit_missed;
};

static int configure(struct user_leaks_bpf *bpf, const struct geometry *geometry,
		     int64_t max_memory_bytes)
{
	uint64_t pages = MIN(geometry_end_pfn(geometry), UINT32_MAX);
	int64_t fixed = FIXED_BYTES + (int64_t)(pages * sizeof(struct user_page));
	int64_t stacks = STACKS_MAX;

	if (max_memory_bytes)
		stacks = MIN(stacks, (max_memory_bytes - fixed) / BYTES_PER_STACK);
	if (stacks < STACKS_MIN)
		return log_error(-ENOMEM, "following user stacks needs %s; raise --max-memory",
				 text_size(fixed + (int64_t)STACKS_MIN * BYTES_PER_STACK).text);
	bpf->rodata->settings = (struct user_settings){
		.vmemmap = geometry->vmemmap,
		.struct_page_bytes = geometry->struct_page_bytes,
		.direct_map = geometry->direct_map,
		.entry_pfn_mask = geometry->entries.pfn_mask,
		.entry_resident_bits = geometry->entries.resident_bits,
		.table_levels = geometry->table_levels,
		.stack_limit = stacks,
	};
	bpf_map__set_max_entries(bpf->maps.pages, pages);
	bpf_map__set_max_entries(bpf->maps.stacks, stacks);
	bpf_map__set_max_entries(bpf->maps.tallies, stacks * TALLIES_PER_STACK);
	return 0;
}

static int visit_tasks(struct user_tracer *tracer, const struct bpf_program *program)
{
	int err;

	tracer->bpf->bss->shared.found = false;
	err = iterator_run(&(struct iteration){ .program = program });
	return err ? log_errno(err, "cannot list the tasks") : 0;
}

int user_tracer_start(const struct geometry *geometry, const struct btf *vmlinux, pid_t pid,
		      bool descendants, int64_t max_memory_bytes, struct user_tracer **out)
{
	AUTO(user_tracer_stop) struct user_tracer *tracer = calloc(1, sizeof(*tracer));
	int err;

	if (tracer)
		tracer->bpf = user_leaks_bpf__open();
	if (!tracer || !tracer->bpf)
		return log_errno(-errno, "cannot follow user stacks");
	err = configure(tracer->bpf, geometry, max_memory_bytes);
	if (err)
		return err;
	tracer->bpf->rodata->settings.pid = pid;
	tracer->bpf->rodata->settings.descendants = descendants;

	err = programs_choose(&tracer->programs, &user_stack_hooks, USER_STACKS, vmlinux);
	if (!err)
		err = programs_require_essentials(&tracer->programs);
	if (!err)
		err = programs_load(&tracer->programs, tracer->bpf->skeleton, "");
	if (!err)
		err = programs_attach(&tracer->programs);
	if (err)
		return err;
	err = code_files_start(bpf_map__fd(tracer->bpf->maps.new_files), &tracer->files);
	if (err)
		return log_errno(err, "cannot follow user stacks");
	err = visit_tasks(tracer, tracer->bpf->progs.memacct_user_find);
	if (err)
		return err;
	if (!tracer->bpf->bss->shared.found)
		return log_error(-ESRCH, "no process with memory of its own has pid %d", pid);
	*out = MOVE(tracer);
	return 0;
}

void user_tracer_stop(struct user_tracer **tracer)
{
	if (!*tracer)
		return;
	code_files_stop(&(*tracer)->files);
	programs_release(&(*tracer)->programs);
	user_leaks_bpf__destroy((*tracer)->bpf);
	memory_free(tracer);
}

struct code_files *user_tracer_files(const struct user_tracer *tracer)
{
	return tracer->files;
}

static enum user_exit exit_state(const struct user_tracer *tracer)
{
	return __atomic_load_n(&tracer->bpf->bss->shared.exit, __ATOMIC_ACQUIRE);
}

/* Takes this round's tallies out of the map. Those of the exit stay for the next. */
static int take_tallies(struct user_tracer *tracer, struct user_counts *out)
{
	int map = bpf_map__fd(tracer->bpf->maps.tallies);
	struct user_tally_key key;
	bool more = !bpf_map_get_next_key(map, NULL, &key);

	while (more) {
		struct user_count count = { .key = key }, *row;

		more = !bpf_map_get_next_key(map, &count.key, &key);
		if (bpf_map_lookup_elem(map, &count.key, &count.tally) ||
		    (!count.key.at_exit && bpf_map_delete_elem(map, &count.key)))
			return log_errno(-errno, "cannot read the counts of user stacks");
		if (count.key.stack == USER_STACK_LOST) {
			out->lost_pages += (int64_t)count.tally.pages;
			continue;
		}
		row = ARRAY_PUSH(&out->rows);
		if (!row)
			return log_errno(-ENOMEM, "cannot read the counts of user stacks");
		*row = count;
	}
	return 0;
}

static int count_round(struct user_tracer *tracer, struct user_counts *out)
{
	struct user_shared *shared = &tracer->bpf->bss->shared;
	int err;

	shared->round = shared->round % (USER_ROUND_EXIT - 1) + 1;
	shared->untallied_pages = 0;
	err = visit_tasks(tracer, tracer->bpf->progs.memacct_user_count);
	out->rows.count = 0;
	out->lost_pages = (int64_t)(shared->untallied_pages + shared->untallied_exit_pages);
	return err ?: take_tallies(tracer, out);
}

static int read_stacks(const struct user_tracer *tracer, struct user_counts *out)
{
	int map = bpf_map__fd(tracer->bpf->maps.stacks);
	struct user_stack stack;
	__u32 id;

	for (const void *last = NULL; !bpf_map_get_next_key(map, last, &stack); last = &stack) {
		if (bpf_map_lookup_elem(map, &stack, &id))
			return log_errno(-errno, "cannot read the user stacks");
		while (out->stacks.count <= id)
			if (!ARRAY_PUSH(&out->stacks))
				return log_errno(-ENOMEM, "cannot read the user stacks");
		out->stacks.items[id] = stack;
	}
	return 0;
}

static void await_exit(struct user_tracer *tracer)
{
	const struct timespec pause = clock_timespec(NS_PER_MS);

	for (int ms = 0; exit_state(tracer) != USER_EXIT_COUNTED; ms++) {
		if (ms >= EXIT_WAIT_MS && exit_state(tracer) == USER_EXIT_NOT_YET) {
			tracer->exit_missed = true;
			return;
		}
		nanosleep(&pause, NULL);
	}
}

int user_tracer_count(struct user_tracer *tracer, struct user_counts *out)
{
	const struct user_shared *shared = &tracer->bpf->bss->shared;
	bool settled = exit_state(tracer) == USER_EXIT_COUNTED || tracer->exit_missed;
	int err = count_round(tracer, out);

	/* A round that overlaps the exit counts the process twice, or not at all. */
	if (!err && !settled && (!shared->found || exit_state(tracer) != USER_EXIT_NOT_YET)) {
		await_exit(tracer);
		err = count_round(tracer, out);
	}
	out->exit_missed = tracer->exit_missed && exit_state(tracer) != USER_EXIT_COUNTED;
	out->exit_cut_short = shared->exit_cut_short;
	out->lost_events = (int64_t)shared->lost_events + out->exit_cut_short;
	return err								  ?:
		       programs_add_skipped(&tracer->programs, &out->lost_events) ?:
		       read_stacks(tracer, out);
}

void user_counts_free(struct user_counts *counts)
{
	ARRAY_FREE(&counts->rows);
	ARRAY_FREE(&counts->stacks);
}
