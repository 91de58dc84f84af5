// SPDX-License-Identifier: MIT
/* The leak tracer's BPF object: sizing, loading, attaching, and its counters. */
#include "kernel/trace/leak_tracer.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "kernel/cgroup/cgroup_paths.h"
#include "kernel/trace/programs.h"
#include "kernel/trace/shared_map.h"

#include "leaks.skel.h"

#define STACKS_MIN 32
#define STACKS_MAX 28672
#define STACKS_BESIDE_USER 8192
#define BUCKETS_MIN 256
#define BUCKETS_USUAL 8192
#define BUCKETS_MAX (1 << 18)

/* RAM for each bucket: room for an object in each KiB, or for the samples of half of RAM. */
#define EXACT_PAGES_PER_BUCKET 4
#define SAMPLED_PAGES_PER_BUCKET 256

/* Checking a record takes about as much again as keeping it. */
#define BUCKET_COST ((int64_t)sizeof(struct leak_bucket) * 3)
#define STACK_COST ((int64_t)sizeof(struct leak_stack) * 2)
#define PROGRAMS_BYTES (256 << 10)
#define MAPPED_TABLES 5

struct mapped_table {
	const struct bpf_map *map;
	void *memory;
};

struct leak_tracer {
	struct leaks_bpf *bpf;
	struct leak_tables tables;
	unsigned int kinds;
	struct programs programs;
	struct mapped_table mappings[MAPPED_TABLES];
	size_t mapping_count;
};

static bool shares_pages(const struct leak_scope *scope)
{
	return scope->neighbour.reader_pid && !scope->all_pages;
}

static int size_tables(struct leak_tracer *tracer, const struct geometry *geometry,
		       const struct leak_scope *scope, const char *shortage)
{
	struct leak_tables *tables = &tracer->tables;
	const size_t sections = geometry_number_sections(geometry, NULL);
	const int64_t least =
		(int64_t)((shares_pages(scope) ? 0 : sections) * sizeof(struct leak_section) +
			  OWNER_SLOTS * sizeof(struct owner_slot)) +
		PROGRAMS_BYTES + STACKS_MIN * STACK_COST + BUCKETS_MIN * BUCKET_COST;
	int64_t spare = scope->max_memory_bytes - least;
	int64_t buckets = (int64_t)geometry_pages(geometry) /
			  (scope->exact ? EXACT_PAGES_PER_BUCKET : SAMPLED_PAGES_PER_BUCKET);

	if (spare < 0)
		return log_error(-ENOMEM, "%s to follow allocations: it takes %" PRId64 " KiB more",
				 shortage, howmany(-spare, 1024));
	tables->stack_count = MIN(shares_pages(scope) ? STACKS_BESIDE_USER : STACKS_MAX,
				  STACKS_MIN + spare / 2 / STACK_COST);
	spare -= ((int64_t)tables->stack_count - STACKS_MIN) * STACK_COST;
	buckets = scope->kinds == LEAK_PAGES ? BUCKETS_MIN : MAX(buckets, BUCKETS_USUAL);
	/* Beside the tracer of user stacks, both must fit where this one does alone. */
	if (shares_pages(scope) && !scope->exact)
		buckets = MIN(buckets, MAX(buckets / 8, BUCKETS_USUAL / 4));
	tables->bucket_count = MIN(MIN(buckets, BUCKETS_MAX), BUCKETS_MIN + spare / BUCKET_COST);
	tables->section_count = howmany(geometry_end_pfn(geometry), SECTION_PAGES);

	bpf_map__set_max_entries(tracer->bpf->maps.leak_places, tables->section_count);
	bpf_map__set_max_entries(tracer->bpf->maps.leak_pages, sections);
	bpf_map__set_max_entries(tracer->bpf->maps.leak_stacks, tables->stack_count);
	bpf_map__set_max_entries(tracer->bpf->maps.leak_objects, tables->bucket_count);
	if (shares_pages(scope) &&
	    (bpf_map__reuse_fd(tracer->bpf->maps.leak_pages, scope->neighbour.pages_map) ||
	     bpf_map__reuse_fd(tracer->bpf->maps.leak_places, scope->neighbour.places_map)))
		return log_errno(-errno, "cannot share the table of pages");
	return 0;
}

static int configure(struct leak_tracer *tracer, const struct geometry *geometry,
		     const struct leak_scope *scope)
{
	struct leaks_bpf__rodata *fixed = tracer->bpf->rodata;
	struct cgroup_place cgroup = { 0 };
	const int cpus = libbpf_num_possible_cpus();
	struct stat namespace;
	int err = scope->cgroup ? cgroup_paths_locate(scope->cgroup, &cgroup) : 0;

	if (err)
		return err;
	if (cpus < 0)
		return log_errno(cpus, "cannot count the CPUs");
	if (scope->pid < 0 || scope->pid >= LEAK_PID_LIMIT)
		return log_error(-ESRCH, "there is no process %" PRId64, scope->pid);
	if (stat("/proc/self/ns/pid", &namespace))
		return log_errno(-errno, "cannot read /proc/self/ns/pid");
	fixed->settings.vmemmap = geometry->vmemmap;
	fixed->settings.struct_page_bytes = geometry->struct_page_bytes;
	fixed->settings.direct_map = geometry->direct_map;
	fixed->settings.entry_pfn_mask = geometry->entries.pfn_mask;
	fixed->settings.pid_namespace = namespace.st_ino;
	fixed->scope = (struct leak_settings){
		.cgroup_id = cgroup.id,
		.cgroup_is_unified = cgroup.unified,
		.own_pid = getpid(),
		.reader_pid = scope->neighbour.reader_pid,
		.shares_pages = shares_pages(scope),
		.pid = scope->pid,
		.all_pages = scope->all_pages,
		.slab = scope->kinds & LEAK_SLAB,
		.exact = scope->exact,
		.stacks = tracer->tables.stack_count,
		.buckets = tracer->tables.bucket_count,
		.cpus = cpus,
	};
	return 0;
}

static void *share(struct leak_tracer *tracer, const struct bpf_map *map)
{
	void *memory = shared_map_open(map);

	if (memory)
		tracer->mappings[tracer->mapping_count++] = (struct mapped_table){ map, memory };
	return memory;
}

static int share_tables(struct leak_tracer *tracer, const struct geometry *geometry)
{
	__u64 *places = share(tracer, tracer->bpf->maps.leak_places);
	struct owner_slot *owners = share(tracer, tracer->bpf->maps.owners);

	tracer->tables.pages = share(tracer, tracer->bpf->maps.leak_pages);
	tracer->tables.stacks = share(tracer, tracer->bpf->maps.leak_stacks);
	tracer->tables.buckets = share(tracer, tracer->bpf->maps.leak_objects);
	if (tracer->mapping_count < MAPPED_TABLES)
		return log_errno(-ENOMEM, "cannot map the tables of allocations");
	geometry_number_sections(geometry, places);
	/* Even keys keep the slots that are set aside from being claimed. */
	for (size_t slot = 0; slot < OWNER_FIRST_SLOT; slot++)
		owners[slot].key = 2;
	tracer->tables.places = places;
	tracer->tables.owners = owners;
	return 0;
}

/* A map that can be mapped lies in vmalloc, so making one shows the programs the call site. */
static void find_areas(struct leak_tracer *tracer, const struct btf *vmlinux)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	const int type = btf__find_by_name_kind(vmlinux, "vm_struct", BTF_KIND_STRUCT);
	volatile struct leak_shared *shared = &tracer->bpf->bss->leaks;
	AUTO(fd_close) int map = -1;

	if (type < 0)
		return;
	shared->area_bytes = btf__type_by_id(vmlinux, type)->size;
	map = bpf_map_create(BPF_MAP_TYPE_ARRAY, NULL, sizeof(__u32), sizeof(__u64), 1, &options);
	shared->area_bytes = 0;
	tracer->tables.follows_areas = map >= 0 && shared->area_call_site;
}

int leak_tracer_start(const struct geometry *geometry, const struct btf *vmlinux,
		      const struct leak_scope *scope, const char *shortage,
		      struct leak_tracer **out)
{
	AUTO(leak_tracer_stop) struct leak_tracer *tracer = calloc(1, sizeof(*tracer));
	int err;

	if (tracer)
		tracer->bpf = leaks_bpf__open();
	if (!tracer || !tracer->bpf)
		return log_errno(-errno, "cannot open the leak tracer");
	tracer->kinds = scope->kinds;
	err = size_tables(tracer, geometry, scope, shortage);
	if (!err)
		err = configure(tracer, geometry, scope);
	if (!err)
		err = programs_choose(
			&tracer->programs, &leak_hooks,
			scope->kinds | (scope->all_pages ? LEAK_HOOKS_OF_ALL_PAGES : 0), vmlinux);
	if (!err)
		err = programs_require_essentials(&tracer->programs);
	if (!err)
		err = programs_load(&tracer->programs, tracer->bpf->skeleton, "");
	if (!err)
		err = share_tables(tracer, geometry);
	if (!err)
		err = programs_attach(&tracer->programs);
	if (err)
		return err;
	if (scope->kinds & LEAK_VMALLOC)
		find_areas(tracer, vmlinux);
	*out = MOVE(tracer);
	return 0;
}

void leak_tracer_stop(struct leak_tracer **variable)
{
	struct leak_tracer *tracer = *variable;

	if (!tracer)
		return;
	programs_release(&tracer->programs);
	for (size_t i = 0; i < tracer->mapping_count; i++)
		shared_map_close(tracer->mappings[i].map, tracer->mappings[i].memory);
	leaks_bpf__destroy(tracer->bpf);
	memory_free(variable);
}

const struct leak_tables *leak_tracer_tables(const struct leak_tracer *tracer)
{
	return &tracer->tables;
}

static void add_events(int64_t *figure, __u64 events)
{
	*figure = (*figure == UNKNOWN ? 0 : *figure) + (int64_t)events;
}

static int count_events(const struct leak_tracer *tracer, struct trace_summary *out)
{
	const int cpu_count = libbpf_num_possible_cpus();
	AUTO(memory_free) struct trace_cpu *cpus = calloc(MAX(cpu_count, 1), sizeof(*cpus));
	const __u32 only = 0;

	if (!cpus || cpu_count < 0 ||
	    bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.leak_cpus), &only, cpus))
		return -errno;
	for (const struct trace_cpu *cpu = cpus; cpu < cpus + cpu_count; cpu++) {
		const __u64 *seen = cpu->counters;

		add_events(&out->events.pages, seen[COUNT_PAGE_ALLOC] + seen[COUNT_PAGE_FREE]);
		add_events(&out->events.slab, seen[COUNT_KMALLOC] + seen[COUNT_KFREE] +
						      seen[COUNT_CACHE_ALLOC] +
						      seen[COUNT_CACHE_FREE]);
	}
	return 0;
}

int leak_tracer_report(const struct leak_tracer *tracer, struct site_list *out)
{
	const struct leaks_bpf__bss *state = tracer->bpf->bss;
	const char *said = "";
	int err = count_events(tracer, &out->trace);

	add_events(&out->trace.lost, state->leaks.lost_objects + state->shared.lost_section +
					     state->shared.lost_owner);
	if (!err && programs_add_skipped(&tracer->programs, &out->trace.lost))
		return -EIO;
	add_events(&out->lost_bytes, state->leaks.lost_object_bytes);
	if (!err && state->leaks.lost_objects)
		err = site_list_add_blind_spot(
			out,
			"The table of objects had no room for %llu of them. They count as lost "
			"bytes, even if they have been freed since.",
			state->leaks.lost_objects);
	if (!err && state->shared.lost_owner)
		err = site_list_add_blind_spot(
			out, "The table of owners was full, so some allocations name no process.");
	if (!err && tracer->kinds & LEAK_VMALLOC && !tracer->tables.follows_areas)
		err = site_list_add_blind_spot(
			out, "This kernel's vmalloc areas cannot be followed, so most are missed.");
	ARRAY_FOR_EACH(hook, &tracer->programs.missing) {
		if (!err && strcmp(said, (*hook)->hides) != 0)
			err = site_list_add_blind_spot(out, "For want of a tracepoint, %s.",
						       (*hook)->hides);
		said = (*hook)->hides;
	}
	return err ? log_errno(err, "cannot read the leak tracer's counters") : 0;
}
