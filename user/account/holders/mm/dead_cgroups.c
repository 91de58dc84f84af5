// SPDX-License-Identifier: MIT
/*
 * Lists removed cgroups that still have pages. Their usage counters go stale, because kernel
 * memory passes to the parent without being uncharged, so the pages on their LRU lists count.
 */
#include "account/cgroup_name.h"
#include "account/holders/sums.h"
#include "model/cgroup_identity.h"

#define MEMCGS_MAX ((size_t)1 << 20)
#define DEPTH_MAX 4096
#define LRU_COUNTERS_MAX 128

struct memcg {
	uint64_t address;
	size_t parent; /* its index */
	bool dead;
	int64_t pages;
	int64_t file_pages; /* those that are surely neither anonymous nor shmem */
};

struct memcgs {
	ARRAY(struct memcg) list; /* parents before children */
};

static void memcgs_free(struct memcgs *memcgs)
{
	ARRAY_FREE(&memcgs->list);
}

static int add_memcg(struct reader *reader, struct memcgs *memcgs, uint64_t address, size_t parent)
{
	struct memcg *memcg = ARRAY_PUSH(&memcgs->list);

	if (!memcg)
		return -ENOMEM;
	*memcg = (struct memcg){
		.address = address,
		.parent = parent,
		.dead = memcg_is_dead(reader, address),
	};
	return 0;
}

static int collect_memcgs(struct reader *reader, uint64_t root, struct memcgs *memcgs)
{
	int err = add_memcg(reader, memcgs, root, 0);

	for (size_t i = 0; !err && i < memcgs->list.count && memcgs->list.count < MEMCGS_MAX; i++) {
		AUTO(addresses_free) struct addresses children = { 0 };
		uint64_t parent = memcgs->list.items[i].address;

		err = collect_list(reader,
				   field_address(reader, parent, "cgroup_subsys_state.children"),
				   "cgroup_subsys_state.sibling", &children);
		/* A list that changes under the walk can lead to what is no child. */
		ARRAY_FOR_EACH(child, &children.list)
			if (!err &&
			    read_field(reader, *child, "cgroup_subsys_state.parent") == parent)
				err = add_memcg(reader, memcgs, *child, i);
	}
	return err;
}

/* Returns how many counters the array has. */
static size_t read_counters(struct reader *reader, uint64_t node, const char *path,
			    int64_t counters[LRU_COUNTERS_MAX])
{
	size_t count = MIN(field_bytes(reader, path) / sizeof(*counters), LRU_COUNTERS_MAX);
	const int64_t most = (int64_t)geometry_end_pfn(reader->geometry);

	if (!read_bytes(reader, field_address(reader, node, path), counters,
			count * sizeof(*counters)))
		return 0;
	/* A cgroup that was freed under the walk has something else here. */
	for (size_t i = 0; i < count; i++)
		if (counters[i] > most || counters[i] < -most)
			return 0;
	return count;
}

static void add_pages(struct memcg *memcg, int64_t pages, bool file)
{
	memcg->pages += pages;
	memcg->file_pages += file ? pages : 0;
}

/* `node` is a mem_cgroup_per_node. With the multi-generational LRU, pages are in one or other. */
static void count_node(struct reader *reader, uint64_t node, struct memcg *memcg)
{
	static const char generations[] = "mem_cgroup_per_node.lruvec.lrugen.nr_pages";
	int64_t counters[LRU_COUNTERS_MAX];
	int64_t lists = constant(reader, "lru_list.NR_LRU_LISTS");
	int64_t zones = constant(reader, "zone_type.__MAX_NR_ZONES");
	int64_t count;

	if (lists <= 0 || zones <= 0)
		return;
	/* [zone][list] */
	count = (int64_t)read_counters(reader, node, "mem_cgroup_per_node.lru_zone_size", counters);
	for (int64_t i = 0; i < count; i++)
		add_pages(memcg, counters[i],
			  i % lists == constant(reader, "lru_list.LRU_INACTIVE_FILE") ||
				  i % lists == constant(reader, "lru_list.LRU_ACTIVE_FILE"));
	if (!has_field(reader, generations))
		return;
	/* [generation][anon, file][zone] */
	count = (int64_t)read_counters(reader, node, generations, counters);
	for (int64_t i = 0; i < count; i++)
		add_pages(memcg, counters[i], i / zones % 2);
}

static void count_pages(struct holder_context *ctx, struct memcg *memcg)
{
	struct reader *reader = ctx->reader;
	uint64_t nodes = field_address(reader, memcg->address, "mem_cgroup.nodeinfo");

	ARRAY_FOR_EACH(node, &ctx->census->snapshot->nodes)
		count_node(reader, read_slot(reader, nodes, node->id), memcg);
}

static int add_row(struct holder_context *ctx, const struct memcg *memcg)
{
	struct reader *reader = ctx->reader;
	const char *path = cgroup_name_of_memcg(ctx->census, memcg->address);
	struct cgroup *row;

	if (!path) /* freed meanwhile */
		return 0;
	row = ARRAY_PUSH(&ctx->census->snapshot->cgroups);
	if (!row)
		return -ENOMEM;
	cgroup_identify(row, path, ctx->names);
	cgroup_forget_figures(row);
	row->id = memcg_id(reader, memcg->address);
	row->dead = true;
	row->usage = memcg->pages * (int64_t)PAGE_BYTES;
	row->kernel = row->weighted = 0;
	row->oom_kills = (int64_t)read_slot(
		reader, field_address(reader, memcg->address, "mem_cgroup.memory_events"),
		constant(reader, "memcg_memory_event.MEMCG_OOM_KILL"));
	if (memcg->file_pages == memcg->pages) {
		row->file = row->usage;
		row->anon = row->shmem = 0;
	}
	return 0;
}

static uint64_t root_memcg(struct holder_context *ctx)
{
	uint64_t memcg = ctx->roots->memcg;

	for (int depth = 0; depth < DEPTH_MAX; depth++) {
		uint64_t parent = read_field(ctx->reader, memcg, "cgroup_subsys_state.parent");

		if (!parent)
			return memcg;
		memcg = parent;
	}
	ctx->reader->oversized++;
	return 0;
}

int hold_dead_cgroups(struct holder_context *ctx)
{
	AUTO(memcgs_free) struct memcgs memcgs = { 0 };
	uint64_t root = root_memcg(ctx);
	int err = root ? collect_memcgs(ctx->reader, root, &memcgs) : 0;

	for (size_t i = memcgs.list.count; !err && i-- > 1;) {
		struct memcg *memcg = &memcgs.list.items[i];
		struct memcg *parent = &memcgs.list.items[memcg->parent];

		if (!memcg->dead)
			continue;
		count_pages(ctx, memcg);
		parent->pages += memcg->pages;
		parent->file_pages += memcg->file_pages;
		if (memcg->pages > 0 && sums_admit(ctx, memcg->pages * (int64_t)PAGE_BYTES))
			err = add_row(ctx, memcg);
	}
	return err;
}
