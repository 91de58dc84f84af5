// SPDX-License-Identifier: MIT
/* Gives the counts of user stacks their names, and adds them to the list of sites. */
#include "collect/user_sites.h"

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_reader.h"
#include "kernel/trace/user/heap_probes.h"
#include "kernel/trace/user/user_tracer.h"

struct user_sites {
	struct user_scope scope;
	struct user_tracer *tracer;
	struct cgroup_reader *cgroups; /* NULL without a memory controller */
};

int user_sites_start(struct collector *collector, const struct user_scope *scope,
		     struct user_sites **out)
{
	AUTO(user_sites_stop) struct user_sites *sites = calloc(1, sizeof(*sites));
	const struct collector_kernel kernel = collector_lend_kernel(collector);
	const struct cgroup_reader_config every_cgroup = { .root = "" };
	int err;

	if (!sites || cgroup_reader_open(&every_cgroup, &sites->cgroups) == -ENOMEM)
		return log_errno(-ENOMEM, "cannot follow user stacks");
	sites->scope = *scope;
	err = user_tracer_start(kernel.geometry, kernel.types, scope, kernel.spare_bytes,
				&sites->tracer);
	if (!err)
		*out = MOVE(sites);
	return err;
}

void user_sites_stop(struct user_sites **sites)
{
	if (!*sites)
		return;
	user_tracer_stop(&(*sites)->tracer);
	cgroup_reader_close(&(*sites)->cgroups);
	memory_free(sites);
}

struct leak_neighbour user_sites_as_neighbour(const struct user_sites *sites)
{
	return user_tracer_as_neighbour(sites->tracer);
}

static const char *cgroup_path(const struct user_sites *sites, uint64_t id)
{
	const struct cgroup_node *node =
		sites->cgroups ? cgroup_reader_find(sites->cgroups, id) : NULL;

	return node ? node->row.path : NULL;
}

/* Returns how many there are, which can be more than `out` takes. */
static size_t name_frames(const struct user_sites *sites, const struct finished_stack *stack,
			  struct site_frame out[SITE_MAX_FUNCTIONS])
{
	size_t count = 0;

	for (size_t depth = 0; depth < stack->depth; depth++) {
		const struct code_functions found =
			code_files_name(user_tracer_files(sites->tracer), stack->frames[depth]);

		for (size_t i = 0; i < found.count; i++, count++) {
			const struct code_function *function = &found.items[i];

			if (count < SITE_MAX_FUNCTIONS)
				out[count] = (struct site_frame){
					function->name, function->symbol, function->object,
					function->file, function->line,	  i + 1 < found.count,
				};
		}
	}
	return count;
}

/* `stack` is NULL for pages whose stack is unknown. */
static int add_site(const struct user_sites *sites, const struct user_count *count,
		    const struct finished_stack *stack, struct site_list *out)
{
	const char *stand_in = stack ? "[no user stack]" : "[unattributed]";
	struct site_frame functions[SITE_MAX_FUNCTIONS] = { { .name = stand_in,
							      .symbol = stand_in } };

	return site_list_add(
		out,
		&(struct allocation){
			.kind = count->is_heap ? SITE_HEAP : SITE_USER,
			.bytes = count->bytes,
			.count = llround(count->count),
			.pid = count->owner.pid,
			.comm = count->owner.comm,
			.cgroup = cgroup_path(sites, count->owner.cgroup_id),
			.age_ns = count->age_ns,
			.functions = functions,
			.function_count = stack ? name_frames(sites, stack, functions) ?: 1 : 1,
			.truncated = stack && stack->is_cut,
			.estimated = count->estimated,
		});
}

static int add_heap_blind_spots(const struct user_counts *counts, struct site_list *out)
{
	int err = 0;

	if (!counts->heap_was_called)
		err = site_list_add_blind_spot(
			out,
			"No call of glibc's malloc, jemalloc or tcmalloc was seen. A program with "
			"another allocator needs --kind user.");
	if (!err && counts->unprobed_processes)
		err = site_list_add_blind_spot(
			out,
			"The heap of %u processes is missing: at most %d at a time can be probed.",
			counts->unprobed_processes, HEAP_PROCESSES_MAX);
	if (!err && counts->late_processes)
		err = site_list_add_blind_spot(
			out,
			"Child processes get their probes some milliseconds after they start, so their first blocks are missing. Trace the program itself to see those.");
	if (!err && counts->lost_heap_bytes)
		err = site_list_add_blind_spot(
			out,
			"The table of heap blocks or of stacks was full, so some blocks count as lost, freed or not.");
	return err;
}

static int add_blind_spots(const struct user_sites *sites, const struct user_counts *counts,
			   struct site_list *out)
{
	bool hung;
	const char *trouble = code_files_trouble(user_tracer_files(sites->tracer), &hung);
	int err = sites->scope.heap ? add_heap_blind_spots(counts, out) : 0;

	if (!err && trouble)
		err = site_list_add_blind_spot(
			out,
			hung ? "Reading %s hangs, or its debug file does. Some frames have no line or no name, and stacks may end there." :
			       "Cannot read all of %s, so some frames have no line or no name. It is damaged, or too large for the memory budget.",
			trouble);
	if (!err && counts->lost_page_bytes)
		err = site_list_add_blind_spot(
			out, "The table of user stacks was full, so some pages count as lost.");
	if (!err && counts->exit_missed)
		err = site_list_add_blind_spot(
			out, "The process ended unseen, so what it held at its exit is unknown.");
	if (!err && counts->exit_cut_short)
		err = site_list_add_blind_spot(
			out,
			"At an exit only the lowest %d GiB of a process are walked, so sites are "
			"missing or too small. End the trace while the process runs.",
			USER_EXIT_GIB);
	return err;
}

static int add_count(const struct user_sites *sites, struct user_counts *counts,
		     const struct user_count *count, struct site_list *out)
{
	const struct finished_stack *stack =
		user_stacks_find(user_tracer_stacks(sites->tracer), count->stack);

	if (!count->is_heap)
		out->resident_bytes += count->bytes;
	if (!count->is_heap && !sites->scope.pages)
		return 0;
	if (stack || count->stack == USER_STACK_UNATTRIBUTED)
		return add_site(sites, count, stack, out);
	*(count->is_heap ? &counts->lost_heap_bytes : &counts->lost_page_bytes) += count->bytes;
	return 0;
}

int user_sites_collect(struct user_sites *sites, bool is_last, struct site_list *out)
{
	AUTO(user_counts_free) struct user_counts counts = { 0 };
	int err = user_tracer_count(sites->tracer, &counts);

	if (err)
		return err;
	if (is_last)
		user_tracer_unload(sites->tracer);
	if (sites->cgroups)
		err = cgroup_reader_update(sites->cgroups);
	ARRAY_FOR_EACH(count, &counts.rows)
		err = err ?: add_count(sites, &counts, count, out);
	out->lost_bytes += counts.lost_page_bytes + counts.lost_heap_bytes;
	out->trace.lost += counts.lost_events;
	out->process_ended = counts.ended;
	err = err ?: add_blind_spots(sites, &counts, out);
	return err ? log_errno(err, "cannot list the user stacks") : 0;
}
