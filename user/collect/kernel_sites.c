// SPDX-License-Identifier: MIT
/* Wires the leak tracer to the checking of its records, and names what is left. */
#include "collect/kernel_sites.h"

#include "account/leaks/leak_check.h"
#include "base/cleanup.h"
#include "base/clock.h"
#include "kernel/cgroup/cgroup_paths.h"
#include "kernel/trace/leak_tracer.h"
#include "kernel/proc/slabinfo.h"

struct kernel_sites {
	struct leak_scope scope;
	const struct geometry *geometry;
	struct leak_tracer *tracer;
	struct leak_stacks stacks;
};

/* What the records of one slab cache add up to. */
struct cache_total {
	uint64_t address;
	char name[SLAB_NAME_BYTES];
	double objects;
	double share; /* of them that the cache's objects in use allow */
};

struct listing {
	struct leak_check check;
	struct cgroup_paths cgroups;
	ARRAY(struct cache_total) caches;
	int64_t stackless_bytes;
};

static int check_cache_exists(const char *name)
{
	AUTO(slab_usage_free) struct slab_usage usage = { 0 };

	if (slab_usage_read("", &usage) || slab_usage_objects(&usage, name) != UNKNOWN)
		return 0;
	return log_error(-ENOENT,
			 "/proc/slabinfo lists no cache named %s; a merged cache goes by the name "
			 "that is listed there",
			 name);
}

int kernel_sites_start(struct collector *collector, const struct leak_scope *scope,
		       struct kernel_sites **out)
{
	AUTO(kernel_sites_stop) struct kernel_sites *sites = calloc(1, sizeof(*sites));
	struct collector_kernel kernel = collector_lend_kernel(collector);
	int err;

	if (!sites)
		return log_errno(-ENOMEM, "cannot follow allocations");
	err = scope->cache ? check_cache_exists(scope->cache) : 0;
	if (err)
		return err;
	sites->scope = *scope;
	if (scope->cache)
		sites->scope.kinds = LEAK_SLAB;
	sites->scope.max_memory_bytes = kernel.spare_bytes;
	if (scope->max_memory_bytes && scope->max_memory_bytes < kernel.spare_bytes) {
		sites->scope.max_memory_bytes = scope->max_memory_bytes;
		kernel.shortage = "--max-memory is too low";
	}
	err = leak_tracer_start(kernel.geometry, kernel.types, &sites->scope, kernel.shortage,
				&sites->tracer);
	if (err)
		return err;
	sites->geometry = kernel.geometry;
	sites->stacks.kmem = kernel.kmem;
	sites->stacks.tables = leak_tracer_tables(sites->tracer);
	*out = MOVE(sites);
	return 0;
}

void kernel_sites_stop(struct kernel_sites **sites)
{
	if (!*sites)
		return;
	leak_tracer_stop(&(*sites)->tracer);
	leak_stacks_free(&(*sites)->stacks);
	memory_free(sites);
}

static void listing_free(struct listing *listing)
{
	leak_check_free(&listing->check);
	cgroup_paths_free(&listing->cgroups);
	ARRAY_FREE(&listing->caches);
}

static struct cache_total *find_cache(const struct listing *listing, uint64_t address)
{
	ARRAY_FOR_EACH(cache, &listing->caches)
		if (cache->address == address)
			return cache;
	return NULL;
}

static int total_caches(struct listing *listing)
{
	AUTO(slab_usage_free) struct slab_usage usage = { 0 };
	struct reader *reader = &listing->check.reader;

	for (const struct leak_sum *sum = listing->check.sums; sum; sum = sum->hh.next) {
		struct cache_total *cache = find_cache(listing, sum->key.cache);

		if (!sum->key.cache)
			continue;
		if (!cache)
			cache = ARRAY_PUSH(&listing->caches);
		if (!cache)
			return -ENOMEM;
		cache->address = sum->key.cache;
		cache->objects += sum->count;
	}
	/* Without the file, the slabs' own counts are the only cap. */
	if (listing->caches.count && slab_usage_read("", &usage) == -ENOMEM)
		return -ENOMEM;
	ARRAY_FOR_EACH(cache, &listing->caches) {
		int64_t in_use;

		read_string(reader, read_field(reader, cache->address, "kmem_cache.name"),
			    cache->name, sizeof(cache->name));
		in_use = slab_usage_objects(&usage, cache->name);
		cache->share = in_use != UNKNOWN && (double)in_use < cache->objects ?
				       (double)in_use / cache->objects :
				       1;
	}
	return 0;
}

static enum site_kind site_kind_of(enum leak_kind kind)
{
	switch (kind) {
	case LEAK_SLAB:
		return SITE_SLAB;
	case LEAK_VMALLOC:
		return SITE_VMALLOC;
	case LEAK_PERCPU:
		return SITE_PERCPU;
	default:
		return SITE_PAGES;
	}
}

static int list_sum(struct listing *listing, const struct leak_sum *sum, struct site_list *out)
{
	const struct leak_check *check = &listing->check;
	const struct named_stack *stack = leak_stacks_name(check->stacks, sum->key.stack);
	const struct cache_total *cache = find_cache(listing, sum->key.cache);
	const struct owner_slot *owner = &check->tables->owners[sum->key.owner];
	const double share = cache ? cache->share : 1;
	char comm[sizeof(owner->comm) + 1] = "";
	size_t skipped;
	struct allocation allocation = {
		.kind = site_kind_of(sum->key.kind),
		.bytes = llround(sum->bytes * share),
		.count = MAX(llround(sum->count * share), 1),
		.cache = cache ? cache->name : NULL,
		.age_ns = (int64_t)sum->age_ticks << LEAK_TICK_SHIFT,
	};

	if (check->scope->cache && (!cache || strcmp(cache->name, check->scope->cache) != 0))
		return 0;
	if (!stack) {
		listing->stackless_bytes += allocation.bytes;
		return 0;
	}
	skipped = sum->key.kind == LEAK_VMALLOC ? stack->area_frames : 0;
	allocation.frames = stack->frames + skipped;
	allocation.depth = stack->depth - skipped;
	allocation.estimated =
		sum->estimated || share < 1 ||
		(cache && leak_stack_of(check->tables, sum->key.stack)->freed_silently);
	if (owner->kind == SLOT_PROCESS) {
		allocation.pid = owner->pid;
		allocation.comm = memcpy(comm, owner->comm, sizeof(owner->comm));
		owner = &check->tables->owners[owner->heir % OWNER_SLOTS];
	}
	if (owner->kind == SLOT_CGROUP)
		allocation.cgroup = cgroup_paths_find(&listing->cgroups, owner->id);
	return site_list_add(out, &allocation);
}

int kernel_sites_collect(struct kernel_sites *sites, struct site_list *out)
{
	AUTO(listing_free)
	struct listing listing = { .check = {
					   .scope = &sites->scope,
					   .tables = sites->stacks.tables,
					   .stacks = &sites->stacks,
					   .start_tick =
						   clock_now_ns(CLOCK_MONOTONIC) >> LEAK_TICK_SHIFT,
				   } };
	int err = leak_check_run(&listing.check, sites->geometry);

	if (err)
		return err;
	err = total_caches(&listing);
	if (!err)
		err = cgroup_paths_read(&listing.cgroups);
	for (const struct leak_sum *sum = listing.check.sums; sum && !err; sum = sum->hh.next)
		err = list_sum(&listing, sum, out);
	if (!err && listing.stackless_bytes)
		err = site_list_add_blind_spot(
			out, "Some kernel stacks found no room in their table, or could not be "
			     "taken. What they allocated counts as lost bytes.");
	if (err || sites->stacks.names.exhausted)
		return log_errno(-ENOMEM, "cannot list the kernel's allocations");
	out->lost_bytes += listing.stackless_bytes;
	out->trace.repaired += listing.check.stale;
	return leak_tracer_report(sites->tracer, out);
}
