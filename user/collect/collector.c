// SPDX-License-Identifier: MIT
/* Opens a source once, and takes snapshots of it within a budget of memory. */
#include "collect/collector.h"

#include <malloc.h>
#include <sys/sysinfo.h>

#include "account/retake.h"
#include "analysis/findings.h"
#include "analysis/limits.h"
#include "base/cleanup.h"
#include "collect/cmdlines.h"
#include "collect/confinement.h"
#include "collect/flight_recorder.h"
#include "collect/own_memory.h"
#include "collect/source.h"
#include "kernel/cgroup/headroom.h"
#include "kernel/proc/counters.h"
#include "kernel/proc/footprint.h"
#include "kernel/proc/host.h"
#include "kernel/trace/tracer.h"
#include "kernel/types.h"
#include "runtimes/container_index.h"

/* The program, its libraries, the kernel's types and the snapshot, whatever else is dropped. */
#define BASE_BYTES ((int64_t)12 << 20)
#define ASIDE_MIN_BYTES ((int64_t)1 << 20)

#define CANNOT_TRACE                                                                               \
	"The tracers need Linux 6.1 or later, so faults, peaks, allocations and the victims of OOM kills are not traced."

struct collector {
	struct collector_config config;
	struct source *source;
	const struct geometry *geometry; /* the source's */
	struct tracer *tracer;
	struct flight_recorder *flight; /* NULL unless the snapshots are a series */
	struct census_buffers buffers;
	struct container_index containers;
	int64_t tracer_bytes;
	int64_t aside_bytes;	      /* of --max-memory, for a table of the caller's */
	int64_t bpf_bytes;	      /* of all maps and programs */
	const char *tracing_shortage; /* why tracing was dropped, if it was */
};

struct budget {
	int64_t bytes;
	const char *shortage; /* what bounds it */
};

static int64_t fixed_bytes(const struct collector *collector)
{
	return BASE_BYTES + collector->tracer_bytes + collector->source->dump_bytes;
}

/* Of memory that had `left_bytes` after we started, we may take half in all. */
static int64_t half_of(const struct collector *collector, int64_t left_bytes)
{
	return MAX(left_bytes - fixed_bytes(collector), 0) / 2;
}

/* What a census may take: what it holds, and its part of what the machine and our cgroup have left.
 */
static struct budget budget_now(const struct collector *collector)
{
	int64_t available = counters_available_bytes();
	int64_t allowed = collector->config.max_memory_bytes;
	int64_t held = collector->buffers.budget_bytes;
	const struct budget bounds[] = {
		{ held + half_of(collector, available), "Memory is too short" },
		{ held + half_of(collector, headroom_bytes("")),
		  "The memory limit of our own cgroup is too low" },
		{ allowed ? allowed - fixed_bytes(collector) - collector->aside_bytes : INT64_MAX,
		  "--max-memory is too low" },
	};
	struct budget least = bounds[0];

	for (size_t i = 1; i < ARRAY_SIZE(bounds); i++)
		if (bounds[i].bytes < least.bytes)
			least = bounds[i];
	return least;
}

static int start_tracing(struct collector *collector)
{
	int64_t need = tracer_memory_need(collector->geometry, collector->config.trace);
	struct budget budget = budget_now(collector);

	if (need + census_memory_need(collector->geometry) > budget.bytes) {
		collector->tracing_shortage = budget.shortage;
		return 0;
	}
	collector->tracer_bytes = need;
	return tracer_start(collector->geometry, types_btf(collector->source->types),
			    collector->config.trace, &collector->tracer);
}

static int reserve(struct collector *collector)
{
	int err;

	/* Loading BPF leaves much behind. From here on, what is freed waits for the next census. */
	malloc_trim(0);
	mallopt(M_MMAP_MAX, 0);
	mallopt(M_TRIM_THRESHOLD, -1);
	if (!collector_takes_census(collector) ||
	    budget_now(collector).bytes < census_memory_need(collector->geometry))
		return 0;
	err = census_buffers_reserve(&collector->buffers, collector->geometry);
	return err ? log_errno(err, "cannot reserve memory for the census") : 0;
}

static int open_source(const struct collector_config *config, struct source **out)
{
	int err;

	if (config->dump)
		return dump_source_open(config->dump, out);
	if (config->source == CHOOSE_PROC)
		return proc_source_open(out);
	if (config->offers_proc && config->source == CHOOSE_BPF)
		log_set_remedy("; or make do with --source proc");
	err = live_source_open(out);
	log_set_remedy(NULL);
	if (err != ERR_UNSUPPORTED || !config->offers_proc || config->source == CHOOSE_BPF)
		return err;
	log_message("falling back on --source proc, which can tell less");
	return proc_source_open(out);
}

int collector_open(const struct collector_config *config, struct collector **out)
{
	AUTO(collector_close) struct collector *collector = calloc(1, sizeof(*collector));
	int err;

	if (!collector)
		return log_errno(-ENOMEM, "cannot start");
	collector->config = *config;
	if (config->series && config->trace)
		collector->config.trace |= TRACE_EVENTS;
	err = open_source(config, &collector->source);
	if (err)
		return err;
	if (!config->dump)
		confinement_warn();
	collector->containers.runtimes.root = "";
	collector->geometry = &collector->source->geometry;
	if (config->trace && collector_can_trace(collector))
		err = start_tracing(collector);
	else if (config->trace && collector_takes_census(collector))
		log_message("%s", CANNOT_TRACE);
	if (!err && config->series) {
		collector->flight = flight_recorder_new(collector->tracer);
		err = collector->flight ? 0 : log_errno(-ENOMEM, "cannot start");
	}
	if (!err && config->resident)
		err = reserve(collector);
	if (err)
		return err;
	collector->bpf_bytes = footprint_bpf_bytes("/proc/self");
	*out = MOVE(collector);
	return 0;
}

void collector_close(struct collector **variable)
{
	struct collector *collector = *variable;

	if (!collector)
		return;
	flight_recorder_free(&collector->flight);
	tracer_stop(&collector->tracer);
	source_close(&collector->source);
	container_index_free(&collector->containers);
	census_buffers_free(&collector->buffers);
	memory_free(variable);
}

bool collector_takes_census(const struct collector *collector)
{
	return collector->source->kmem;
}

bool collector_can_trace(const struct collector *collector)
{
	return collector_takes_census(collector) && !types_lack_bpf_loop(collector->source->types);
}

const struct geometry *collector_geometry(const struct collector *collector)
{
	return collector->geometry;
}

bool collector_is_tracing(const struct collector *collector)
{
	return collector->tracer;
}

struct tracer *collector_tracer(const struct collector *collector)
{
	return collector->tracer;
}

const uint32_t *collector_limits_neared(const struct collector *collector)
{
	return collector->tracer ? tracer_limits_neared(collector->tracer) : NULL;
}

struct collector_kernel collector_lend_kernel(const struct collector *collector)
{
	const struct budget budget = budget_now(collector);

	return (struct collector_kernel){
		.kmem = collector->source->kmem,
		.geometry = collector->geometry,
		.types = types_btf(collector->source->types),
		.spare_bytes = budget.bytes - collector->buffers.budget_bytes,
		.shortage = budget.shortage,
	};
}

struct ration collector_set_aside(struct collector *collector, int parts)
{
	const int64_t spare_bytes = budget_now(collector).bytes - collector->buffers.budget_bytes -
				    census_memory_need(collector->geometry);

	collector->aside_bytes = MAX(spare_bytes / parts, ASIDE_MIN_BYTES);
	return ration_make(collector->aside_bytes, get_phys_pages() * getpagesize());
}

struct census_job {
	struct collector *collector;
	const struct collector_request *request;
};

static int take_census(void *context, struct snapshot *snapshot, bool *split)
{
	const struct census_job *job = context;
	struct collector *collector = job->collector;
	const struct collector_request *request = job->request;
	const struct budget budget = budget_now(collector);
	const struct census_options options = {
		.verbose = request->verbose,
		.every_file = request->every_file,
		.allocators = request->allocators,
		.deep = request->deep,
		.pid = request->pid,
		.threads = collector->config.threads,
		.files = request->files,
		.sites = collector->tracer ? tracer_page_sites(collector->tracer) : NULL,
		.survey = request->survey,
		.owners = collector->tracer ? tracer_page_owners(collector->tracer) : NULL,
		.buffers = &collector->buffers,
		.budget_bytes = budget.bytes,
		.shortage = budget.shortage,
	};

	snapshot->source = collector->source->type->name;
	return collector->source->type->account(collector->source, &options, snapshot, split);
}

static int list_cgroups(const struct collector *collector, struct traced_cgroups *traced,
			struct snapshot *snapshot)
{
	struct source *source = collector->source;
	int err;

	if (!collector->tracer)
		return source->type->list_cgroups(source, NULL, snapshot);
	err = collector->flight ? flight_recorder_take_peaks(collector->flight, traced) :
				  tracer_read_cgroups(collector->tracer, traced);
	return err ?: source->type->list_cgroups(source, traced, snapshot);
}

/* The census, with `census_bytes`, and the tracers have reported theirs. */
static int describe_ourselves(const struct collector *collector,
			      const struct collector_request *request, int64_t census_bytes,
			      struct snapshot *snapshot)
{
	const struct types *types = collector->source->types;
	const int64_t types_bytes = types ? types_memory_bytes(types) : 0;
	const struct own_memory reported = {
		.in_maps =
			own_memory_total(snapshot) - census_bytes + collector->source->window_bytes,
		.in_heap = census_bytes + types_bytes + request->store_bytes,
		.bpf_bytes = collector->bpf_bytes,
	};
	int err = snapshot_add_self(snapshot, "types", types_bytes);

	if (!err)
		err = snapshot_add_self(snapshot, "window", collector->source->window_bytes);
	if (!err && request->store_bytes)
		err = snapshot_add_self(snapshot, "store", request->store_bytes);
	if (!err)
		err = own_memory_complete(snapshot, &reported);
	if (!err && collector->tracing_shortage)
		err = snapshot_add_shortage(snapshot, "%s for tracing, so nothing was traced.",
					    collector->tracing_shortage);
	if (!err && collector->config.trace && collector_takes_census(collector) &&
	    !collector_can_trace(collector))
		err = snapshot_add_blind_spot(snapshot, CANNOT_TRACE);
	if (!err && request->deep && !collector_takes_census(collector))
		err = snapshot_add_blind_spot(snapshot, "The deep search needs root and BPF.");
	if (!err && snapshot->names.exhausted)
		err = -ENOMEM;
	return err ? log_errno(err, "cannot finish the report") : 0;
}

/* A dump's containers and users were elsewhere, so this machine does not know their names. */
static int add_names(struct collector *collector, const struct collector_request *request,
		     struct snapshot *snapshot)
{
	int err = 0;

	if (!collector->config.dump) {
		host_name_users(snapshot);
		err = container_index_name_snapshot(&collector->containers, snapshot);
	}
	if (!err && request->cmdlines)
		err = cmdlines_add(snapshot, request->cmdlines);
	return err ? log_errno(err, "cannot name the containers and processes") : 0;
}

static int take_snapshot(struct collector *collector, const struct collector_request *request,
			 struct snapshot **out)
{
	AUTO(snapshot_free) struct snapshot *snapshot = NULL;
	AUTO(traced_cgroups_free) struct traced_cgroups traced = { 0 };
	const int64_t window_bytes = collector->source->window_bytes;
	/* A survey of working sets adds up as it goes, so it is not repeated. */
	int err = retake_until_steady(take_census, &(struct census_job){ collector, request },
				      request->survey ? 1 : RETAKE_ATTEMPTS_MAX, &snapshot);
	struct source *source = collector->source;
	int64_t census_bytes;

	if (err)
		return err;
	/* Each further thread has brought its own programs. */
	if (source->window_bytes != window_bytes)
		collector->bpf_bytes = footprint_bpf_bytes("/proc/self");
	census_bytes = own_memory_total(snapshot);
	if (collector->tracer)
		err = tracer_report(collector->tracer, snapshot);
	if (!err)
		err = list_cgroups(collector, &traced, snapshot);
	if (!err && request->allocators)
		err = source->type->list_allocators(source, snapshot);
	if (!err)
		err = source->type->describe_host(source, snapshot);
	if (!err)
		err = collector->flight ?
			      flight_recorder_complete(collector->flight, &traced, snapshot) :
			      source->type->list_recent_kills(source, snapshot);
	if (!err)
		err = add_names(collector, request, snapshot);
	if (!err)
		err = limits_judge(snapshot) ?: findings_add(snapshot);
	if (err)
		return err;
	err = describe_ourselves(collector, request, census_bytes, snapshot);
	if (!err)
		*out = MOVE(snapshot);
	return err;
}

int collector_snapshot(struct collector *collector, const struct collector_request *request,
		       struct snapshot **out)
{
	int err = take_snapshot(collector, request, out);

	if (!collector->config.resident)
		census_buffers_free(&collector->buffers);
	return err;
}
