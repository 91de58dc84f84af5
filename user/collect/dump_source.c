// SPDX-License-Identifier: MIT
/* A kernel crash dump as a source. Nothing in its snapshot is of the machine that reads it. */
#include "base/cleanup.h"
#include "collect/source.h"
#include "kernel/dump/facts.h"
#include "kernel/dump/gaps.h"

struct dump_source {
	struct source source;
	struct dump *dump;
	struct dump_gaps gaps;
	struct counters counters;
	struct tasks tasks;
	struct kernel_roots roots;
	int64_t crash_kernel;
};

static int read_counters(void *dump, struct counters *out)
{
	return dump_read_counters(dump, out);
}

static int account(struct source *source, const struct census_options *options,
		   struct snapshot *snapshot, bool *split)
{
	struct dump_source *own = (struct dump_source *)source;
	AUTO(bpf_objects_free) struct bpf_objects bpf = { 0 };
	const struct machine machine = {
		.kmem = source->kmem,
		.geometry = &source->geometry,
		.roots = own->roots,
		.tasks = &own->tasks,
		.bpf = dump_list_bpf(own->dump, &bpf) ? &bpf : NULL,
		.read_counters = read_counters,
		.context = own->dump,
	};

	*split = false;
	if (options->deep && options->budget_bytes >= 4 * DUMP_MAPPED_BYTES_MAX)
		dump_pages_allow_mapping(own->dump->memory.pages);
	return census_take(&machine, options, snapshot);
}

static int list_cgroups(struct source *source, const struct traced_cgroups *traced,
			struct snapshot *snapshot)
{
	struct dump_source *own = (struct dump_source *)source;

	(void)traced;
	return dump_list_cgroups(own->dump, own->roots.memcg, &own->counters, snapshot);
}

static int list_allocators(struct source *source, struct snapshot *snapshot)
{
	struct dump_source *own = (struct dump_source *)source;

	return dump_list_allocators(own->dump, &own->counters, snapshot);
}

static int describe_host(struct source *source, struct snapshot *snapshot)
{
	struct dump_source *own = (struct dump_source *)source;

	return dump_describe_host(own->dump, &own->tasks, own->crash_kernel, snapshot) ?:
		       dump_gaps_note(&own->gaps, &source->geometry, snapshot);
}

static int list_recent_kills(struct source *source, struct snapshot *snapshot)
{
	return dump_read_log(((struct dump_source *)source)->dump, snapshot);
}

static void close_dump(struct source *source)
{
	struct dump_source *own = (struct dump_source *)source;

	tasks_free(&own->tasks);
	counters_free(&own->counters);
	dump_gaps_destroy(&own->gaps);
	dump_close(&own->dump);
	geometry_free(&source->geometry);
	free(own);
}

static const struct source_type dump_type = {
	.name = SOURCE_DUMP,
	.account = account,
	.list_cgroups = list_cgroups,
	.list_allocators = list_allocators,
	.describe_host = describe_host,
	.list_recent_kills = list_recent_kills,
	.close = close_dump,
};

int dump_source_open(const char *path, struct source **out)
{
	struct dump_source *own = calloc(1, sizeof(*own));
	AUTO(source_close) struct source *source = (struct source *)own;
	int err;

	if (!own)
		return log_errno(-ENOMEM, "cannot start");
	source->type = &dump_type;
	err = dump_open(path, &own->dump) ?: dump_gaps_init(&own->gaps, own->dump);
	if (!err)
		err = dump_read_counters(own->dump, &own->counters);
	if (!err)
		err = dump_read_geometry(own->dump, &own->counters, &source->geometry,
					 &own->crash_kernel);
	if (!err)
		err = dump_list_tasks(own->dump, &own->tasks);
	if (err)
		return err;
	own->roots = dump_roots(own->dump, &own->tasks);
	source->kmem = &own->dump->kmem;
	source->types = own->dump->types;
	source->dump_bytes = dump_memory_bytes(own->dump) + reader_memory_bytes();
	*out = MOVE(source);
	return 0;
}
