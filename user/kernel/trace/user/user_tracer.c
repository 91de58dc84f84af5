// SPDX-License-Identifier: MIT
/* Sizes and loads the programs that follow user stacks, and reads what they count. */
#include "kernel/trace/user/user_tracer.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "bpf/leaks_abi.h"
#include "kernel/iterator.h"
#include "kernel/trace/programs.h"
#include "kernel/trace/shared_map.h"
#include "kernel/trace/user/heap_probes.h"

#include "user_leaks.skel.h"

#define STACKS_MAX 16384
#define STACKS_MIN 64
#define TALLIES_PER_STACK 2
#define SAMPLED_BLOCKS (1 << 17)
#define EXACT_BLOCKS (1 << 22)
#define HEAP_THREADS 8192
#define SCRATCHES_MAX 128

/* With the kernel's overhead, and our copies. */
#define BYTES_PER_STACK 1024
#define BYTES_PER_BLOCK 128
#define FIXED_BYTES ((int64_t)8 << 20)
/* Enough for symbols. Debug information is left out if it does not fit. */
#define READER_BYTES_MIN ((int64_t)4 << 20)

#define EXIT_WAIT_MS 2000

struct user_tracer {
	struct user_leaks_bpf *bpf;
	struct programs programs;
	struct code_files *files;
	struct user_stacks *stacks;
	struct uprobe_programs uprobes;
	struct heap_probes *probes;
	bool exit_missed;
};

static void size_heap(struct user_leaks_bpf *bpf, const struct user_scope *scope,
		      int64_t *spare_bytes)
{
	const int64_t blocks = MIN(scope->exact ? EXACT_BLOCKS : SAMPLED_BLOCKS,
				   *spare_bytes / 2 / BYTES_PER_BLOCK);

	*spare_bytes -= blocks * BYTES_PER_BLOCK;
	bpf->rodata->settings.heap_blocks = blocks;
	bpf->rodata->settings.heap_exact = scope->exact;
	bpf_map__set_max_entries(bpf->maps.heap_blocks, blocks);
	bpf_map__set_max_entries(bpf->maps.heap_owners, USER_PROCESSES_MAX);
	bpf_map__set_max_entries(bpf->maps.heap_requests, HEAP_THREADS);
	if (scope->exact)
		bpf_map__set_map_flags(bpf->maps.heap_blocks, BPF_F_NO_PREALLOC);
}

/* Leaves in `spare_bytes` what remains for reading the programs. */
static int configure(struct user_leaks_bpf *bpf, const struct geometry *geometry,
		     const struct user_scope *scope, int64_t *spare_bytes)
{
	const size_t sections = geometry_number_sections(geometry, NULL);
	const int64_t least = FIXED_BYTES + READER_BYTES_MIN +
			      (int64_t)STACKS_MIN * BYTES_PER_STACK +
			      (int64_t)(sections * sizeof(struct leak_section));
	const int cpus = MAX(libbpf_num_possible_cpus(), 1);
	int64_t stacks;

	if (*spare_bytes < least + (1 << 20))
		return log_error(-ENOMEM, "following user stacks needs %s; %s",
				 text_size(least + (1 << 20)).text,
				 *spare_bytes == scope->max_memory_bytes ? "raise --max-memory" :
									   "memory is too short");
	*spare_bytes -= least;
	stacks = MIN(STACKS_MAX, STACKS_MIN + *spare_bytes / 2 / BYTES_PER_STACK);
	*spare_bytes -= (stacks - STACKS_MIN) * BYTES_PER_STACK;
	bpf->rodata->settings = (struct user_settings){
		.vmemmap = geometry->vmemmap,
		.struct_page_bytes = geometry->struct_page_bytes,
		.direct_map = geometry->direct_map,
		.entry_pfn_mask = geometry->entries.pfn_mask,
		.entry_resident_bits = geometry->entries.resident_bits,
		.start_ns = clock_now_ns(CLOCK_MONOTONIC),
		.table_levels = geometry->table_levels,
		.pid = scope->pid,
		.descendants = scope->command != NULL,
		.stack_limit = stacks,
		.scratches = MIN(2 * cpus + 4, SCRATCHES_MAX),
		.page_stacks = scope->pages,
	};
	if (scope->heap)
		size_heap(bpf, scope, spare_bytes);
	*spare_bytes += READER_BYTES_MIN;
	bpf_map__set_max_entries(bpf->maps.leak_places,
				 howmany(geometry_end_pfn(geometry), SECTION_PAGES));
	bpf_map__set_max_entries(bpf->maps.leak_pages, sections);
	bpf_map__set_max_entries(bpf->maps.scratches, bpf->rodata->settings.scratches);
	bpf_map__set_max_entries(bpf->maps.walks, 1 + cpus);
	bpf_map__set_max_entries(bpf->maps.stacks, stacks);
	bpf_map__set_max_entries(bpf->maps.tallies, stacks * TALLIES_PER_STACK);
	return 0;
}

static int number_sections(struct user_leaks_bpf *bpf, const struct geometry *geometry)
{
	__u64 *places = shared_map_open(bpf->maps.leak_places);

	if (!places)
		return log_errno(-errno, "cannot map the table of pages");
	geometry_number_sections(geometry, places);
	shared_map_close(bpf->maps.leak_places, places);
	return 0;
}

static int visit_tasks(struct user_tracer *tracer, const struct bpf_program *program)
{
	int err;

	tracer->bpf->bss->shared.found = false;
	err = iterator_run(&(struct iteration){ .program = program });
	return err ? log_errno(err, "cannot list the tasks") : 0;
}

static int load(struct user_tracer *tracer, const struct geometry *geometry,
		const struct btf *vmlinux, const struct user_scope *scope)
{
	struct user_leaks_bpf *bpf = tracer->bpf;
	int err = programs_choose(&tracer->programs, &user_stack_hooks, USER_STACKS, vmlinux);

	tracer->programs.with_uprobes = scope->heap;
	tracer->uprobes = (struct uprobe_programs){ bpf->progs.on_heap_call,
						    bpf->progs.on_heap_return, false };
	if (scope->heap)
		uprobes_prepare(&tracer->uprobes);
	err = err ?: programs_require_essentials(&tracer->programs);
	err = err   ?:
		      programs_load(&tracer->programs, bpf->skeleton,
				    scope->heap ? "; --kind heap needs uprobes" : "");
	err = err ?: number_sections(bpf, geometry);
	if (err)
		return err;
	err = user_stacks_start(bpf_map__fd(bpf->maps.messages), bpf_map__fd(bpf->maps.rules),
				tracer->files, &tracer->stacks);
	return err ? log_errno(err, "cannot follow user stacks") :
		     programs_attach(&tracer->programs);
}

int user_tracer_start(const struct geometry *geometry, const struct btf *vmlinux,
		      const struct user_scope *scope, int64_t spare_bytes, struct user_tracer **out)
{
	AUTO(user_tracer_stop) struct user_tracer *tracer = calloc(1, sizeof(*tracer));
	int err;

	if (tracer)
		tracer->bpf = user_leaks_bpf__open();
	if (!tracer || !tracer->bpf)
		return log_errno(-errno, "cannot follow user stacks");
	spare_bytes = MIN(spare_bytes, scope->max_memory_bytes ?: INT64_MAX);
	err = configure(tracer->bpf, geometry, scope, &spare_bytes);
	if (err)
		return err;
	err = code_files_start(spare_bytes, &tracer->files);
	if (err)
		return log_errno(err, "cannot follow user stacks");
	err = load(tracer, geometry, vmlinux, scope) ?:
		      visit_tasks(tracer, tracer->bpf->progs.memacct_user_find);
	if (!err && !tracer->bpf->bss->shared.found)
		return log_error(-ESRCH, "no process with memory of its own has pid %d",
				 scope->pid);
	if (!err && scope->heap)
		err = heap_probes_start(
			&(struct heap_probes_config){
				.programs = tracer->uprobes,
				.followed = bpf_map__fd(tracer->bpf->maps.followed),
				.pid = scope->pid,
				.command = scope->command,
			},
			&tracer->probes);
	if (!err)
		*out = MOVE(tracer);
	return err;
}

void user_tracer_unload(struct user_tracer *tracer)
{
	heap_probes_stop(&tracer->probes);
	programs_release(&tracer->programs);
	if (tracer->stacks)
		user_stacks_close(tracer->stacks);
	user_leaks_bpf__destroy(MOVE(tracer->bpf));
}

void user_tracer_stop(struct user_tracer **tracer)
{
	if (!*tracer)
		return;
	user_tracer_unload(*tracer);
	user_stacks_stop(&(*tracer)->stacks);
	code_files_stop(&(*tracer)->files);
	memory_free(tracer);
}

struct code_files *user_tracer_files(const struct user_tracer *tracer)
{
	return tracer->files;
}

const struct user_stacks *user_tracer_stacks(const struct user_tracer *tracer)
{
	return tracer->stacks;
}

struct leak_neighbour user_tracer_as_neighbour(const struct user_tracer *tracer)
{
	return (struct leak_neighbour){
		.pages_map = bpf_map__fd(tracer->bpf->maps.leak_pages),
		.places_map = bpf_map__fd(tracer->bpf->maps.leak_places),
		.reader_pid = code_files_reader(tracer->files),
	};
}

static enum user_exit exit_state(const struct user_tracer *tracer)
{
	return __atomic_load_n(&tracer->bpf->bss->shared.exit, __ATOMIC_ACQUIRE);
}

static int count_round(struct user_tracer *tracer, struct user_counts *out)
{
	struct user_shared *shared = &tracer->bpf->bss->shared;
	int err;

	shared->round = shared->round % (USER_ROUND_EXIT - 1) + 1;
	shared->untallied_pages = 0;
	err = visit_tasks(tracer, tracer->bpf->progs.memacct_user_count);
	for (int ms = 0;
	     ms < EXIT_WAIT_MS && __atomic_load_n(&shared->exits_under_way, __ATOMIC_ACQUIRE); ms++)
		clock_pause(NS_PER_MS);
	out->rows.count = 0;
	out->elapsed_ns =
		clock_now_ns(CLOCK_MONOTONIC) - (int64_t)tracer->bpf->rodata->settings.start_ns;
	out->lost_page_bytes =
		(int64_t)((shared->untallied_pages + shared->untallied_exit_pages) * PAGE_BYTES);
	return err ?: user_counts_take_pages(out, bpf_map__fd(tracer->bpf->maps.tallies));
}

static int count_heap(const struct user_tracer *tracer, struct user_counts *out)
{
	const struct heap_coverage coverage = heap_probes_coverage(tracer->probes);
	const struct user_leaks_bpf *bpf = tracer->bpf;
	__u32 thread;

	out->lost_heap_bytes = (int64_t)bpf->bss->shared.heap_lost_bytes;
	out->unprobed_processes = coverage.missed;
	out->late_processes = coverage.late;
	out->heap_was_called =
		!bpf_map_get_next_key(bpf_map__fd(bpf->maps.heap_requests), NULL, &thread);
	return user_counts_add_heap(out, bpf_map__fd(bpf->maps.heap_blocks),
				    bpf_map__fd(bpf->maps.heap_owners));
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
	out->ended = tracer->exit_missed || exit_state(tracer) == USER_EXIT_COUNTED;
	out->exit_cut_short = shared->exit_cut_short;
	out->lost_events = (int64_t)shared->lost_events + out->exit_cut_short;
	if (!err && tracer->probes)
		err = count_heap(tracer, out);
	user_stacks_catch_up(tracer->stacks);
	return err ?: programs_add_skipped(&tracer->programs, &out->lost_events);
}
