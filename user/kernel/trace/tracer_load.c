// SPDX-License-Identifier: MIT
/* The tracers' BPF object: sizing, loading, attaching, and its counters. */
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "kernel/trace/shared_map.h"
#include "kernel/trace/tracer_state.h"

#include "trace.skel.h"

_Static_assert(TRACE_PAGE_SHIFT == PAGE_SHIFT && TRACE_SECTION_SHIFT == SECTION_SHIFT,
	       "the programs index pages as the census does");

#define OWNERS_BYTES (OWNER_SLOTS * sizeof(struct owner_slot))

/* What the programs, their types and the small maps take in the kernel, roughly. */
#define PROGRAMS_BYTES (256 << 10)

static size_t section_limit(const struct geometry *geometry)
{
	if (!geometry->ram.count)
		return 0;
	return howmany(geometry->ram.items[geometry->ram.count - 1].end, SECTION_PAGES);
}

int64_t tracer_memory_need(const struct geometry *geometry, unsigned int kinds)
{
	size_t bytes = sizeof(struct tracer) + OWNERS_BYTES + PROGRAMS_BYTES;

	if (kinds & TRACE_ALLOCATORS)
		bytes += geometry_number_sections(geometry, NULL) * sizeof(struct section_records) +
			 section_limit(geometry) * sizeof(__u64);
	if (kinds & TRACE_EVENTS)
		bytes += EVENT_RING_BYTES;
	if (kinds & TRACE_SITES)
		bytes += SITE_SLOTS * sizeof(struct site_slot);
	return kinds ? (int64_t)bytes : 0;
}

static __u32 node_limit(const struct geometry *geometry)
{
	__u32 limit = 0;

	ARRAY_FOR_EACH(range, &geometry->ram)
		limit = MAX(limit, range->node + 1);
	return limit;
}

static int configure(struct tracer *tracer, const struct geometry *geometry,
		     const struct btf *vmlinux)
{
	struct trace_tables *tables = &tracer->tables;
	struct trace_bpf *bpf = tracer->bpf;
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace))
		return log_errno(-errno, "cannot identify our PID namespace: /proc/self/ns/pid");
	bpf->rodata->settings = (struct trace_settings){
		.vmemmap = geometry->vmemmap,
		.struct_page_bytes = geometry->struct_page_bytes,
		.direct_map = geometry->direct_map,
		.entry_pfn_mask = geometry->entries.pfn_mask,
		.pid_namespace = namespace.st_ino,
		.mmap_lock_has_path = hook_arguments(vmlinux, "mmap_lock_acquire_returned") > 3,
		.victim_is_task = hook_arguments(vmlinux, "mark_victim") > 1,
		.nodes = node_limit(geometry),
		.events = !!(tracer->kinds & TRACE_EVENTS),
		.sites = !!(tracer->kinds & TRACE_SITES),
		.has_cast = btf__find_by_name_kind(vmlinux, "bpf_rdonly_cast", BTF_KIND_FUNC) > 0,
	};
	/* The verifier resolves even the maps of code that it then drops. */
	if (!(tracer->kinds & TRACE_SITES))
		bpf_map__set_max_entries(bpf->maps.sites, 1);
	bpf_map__set_autocreate(bpf->maps.events, tracer->kinds & TRACE_EVENTS);

	if (tracer->kinds & TRACE_ALLOCATORS) {
		tables->present_sections = geometry_number_sections(geometry, NULL);
		tables->section_limit = section_limit(geometry);
		bpf_map__set_max_entries(bpf->maps.records, tables->present_sections);
		bpf_map__set_max_entries(bpf->maps.sections, tables->section_limit);
	} else {
		bpf_map__set_autocreate(bpf->maps.records, false);
		bpf_map__set_autocreate(bpf->maps.sections, false);
	}
	return 0;
}

static void *map_memory(const struct bpf_map *map)
{
	void *memory = shared_map_open(map);

	if (!memory)
		log_cause(-errno, "cannot map the tracers' table of %s", bpf_map__name(map));
	return memory;
}

static int map_tables(struct tracer *tracer, const struct geometry *geometry)
{
	struct trace_tables *tables = &tracer->tables;

	tables->shared = &tracer->bpf->bss->shared;
	tables->owners = map_memory(tracer->bpf->maps.owners);
	if (!tables->owners)
		return -ENOMEM;
	tables_prepare(tables);
	if (!(tracer->kinds & TRACE_ALLOCATORS))
		return 0;

	tables->records = map_memory(tracer->bpf->maps.records);
	if (tables->records)
		tables->sections = map_memory(tracer->bpf->maps.sections);
	if (!tables->sections)
		return -ENOMEM;
	geometry_number_sections(geometry, tables->sections);
	if (!(tracer->kinds & TRACE_SITES))
		return 0;

	tables->sites = map_memory(tracer->bpf->maps.sites);
	return tables->sites ? 0 : -ENOMEM;
}

int tracer_load(struct tracer *tracer, const struct geometry *geometry, const struct btf *vmlinux)
{
	int err = programs_choose(&tracer->programs, &trace_hooks, tracer->kinds, vmlinux);

	if (err)
		return err;
	tracer->kinds = tracer->programs.kinds;
	if (!(tracer->kinds & TRACE_PAGES))
		tracer->kinds &= ~TRACE_SITES;
	tracer->bpf = trace_bpf__open();
	if (!tracer->bpf)
		return log_errno(-errno, "cannot open the tracers");
	err = configure(tracer, geometry, vmlinux);
	if (!err)
		err = programs_load(&tracer->programs, tracer->bpf->skeleton,
				    "; --trace none does without them");
	if (!err)
		err = map_tables(tracer, geometry);
	if (!err && tracer->kinds & TRACE_EVENTS)
		err = tracer_open_events(tracer, bpf_map__fd(tracer->bpf->maps.events));
	return err ?: programs_attach(&tracer->programs);
}

void tracer_unload(struct tracer *tracer)
{
	programs_release(&tracer->programs);
	ring_buffer__free(tracer->events);
	if (!tracer->bpf)
		return;
	shared_map_close(tracer->bpf->maps.owners, tracer->tables.owners);
	shared_map_close(tracer->bpf->maps.records, tracer->tables.records);
	shared_map_close(tracer->bpf->maps.sections, tracer->tables.sections);
	shared_map_close(tracer->bpf->maps.sites, tracer->tables.sites);
	trace_bpf__destroy(tracer->bpf);
}

int tracer_read_counters(const struct tracer *tracer, struct trace_summary *out)
{
	const struct trace_shared *shared = tracer->tables.shared;
	AUTO(memory_free) struct trace_cpu *cpus = NULL;
	int cpu_count = libbpf_num_possible_cpus(), err;
	int64_t sums[TRACE_COUNTERS] = { 0 };
	__u32 only = 0;

	if (cpu_count < 0)
		return log_errno(cpu_count, "cannot count the CPUs");
	cpus = calloc(cpu_count, sizeof(*cpus));
	err = cpus ? bpf_map_lookup_elem(bpf_map__fd(tracer->bpf->maps.cpus), &only, cpus) :
		     -ENOMEM;
	if (err)
		return log_errno(err, "cannot read the tracers' counters");
	for (int cpu = 0; cpu < cpu_count; cpu++)
		for (int counter = 0; counter < TRACE_COUNTERS; counter++)
			sums[counter] += (int64_t)cpus[cpu].counters[counter];

	out->events.faults = tracer_figure(tracer, TRACE_FAULTS, sums[COUNT_FAULT]);
	out->events.mmap = tracer_figure(tracer, TRACE_MMAP, sums[COUNT_MMAP]);
	out->events.pages =
		tracer_figure(tracer, TRACE_PAGES, sums[COUNT_PAGE_ALLOC] + sums[COUNT_PAGE_FREE]);
	out->events.slab = tracer_figure(tracer, TRACE_SLAB,
					 sums[COUNT_KMALLOC] + sums[COUNT_KFREE] +
						 sums[COUNT_CACHE_ALLOC] + sums[COUNT_CACHE_FREE]);
	out->lost = (int64_t)(shared->lost_owner + shared->lost_section + shared->lost_event);
	return programs_add_skipped(&tracer->programs, &out->lost);
}
