// SPDX-License-Identifier: MIT
/* What each type of BPF map allocates. Every type starts with its struct bpf_map. */
#include "account/holders/drivers/bpf_map.h"

#include <inttypes.h>
#include <string.h>

#include "account/cgroup_name.h"

#define MAP_NAME_BYTES 16

/* A hash spreads evenly, so its first buckets are a fair sample: about 1% off at these limits. */
#define SAMPLE_ELEMENTS 8192
#define SAMPLE_BUCKETS 262144

struct map {
	struct holder_context *ctx;
	entry_id id;
	uint64_t address;
	uint64_t values; /* how many it has room for, or has where they come and go */
};

static uint64_t map_field(const struct map *map, const char *path)
{
	return read_field(map->ctx->reader, map->address, path);
}

static void claim_field(const struct map *map, const char *path)
{
	claim_allocation(map->ctx, map->id, map_field(map, path));
}

/* A further holding of the same map, for a part that is known by a count. */
static entry_id open_estimate(const struct map *map, enum line line, const char *part)
{
	struct holder_context *ctx = map->ctx;
	entry_id id = ledger_open(ctx->ledger, line);
	const struct holding *whole = holding_of(ctx, map->id);
	struct holding *holding = holding_of(ctx, id);

	if (!id)
		return 0;
	*holding = *whole;
	holding->id = names_format(ctx->names, "%s:%s", whole->id, part);
	holding->bytes = 0;
	holding->estimated = true;
	holding->references = (struct references){ 0 };
	if (references_add_all(&holding->references, &whole->references))
		ctx->ledger->exhausted = true;
	return id;
}

/* Takes `count` objects from the slab cache that `example` lies in. */
static void claim_like(struct holder_context *ctx, entry_id id, uint64_t example, uint64_t count)
{
	struct ledger *ledger = ctx->ledger;
	uint64_t pfn, cache;
	entry_id from;

	if (!reader_pfn(ctx->reader, example, &pfn))
		return;
	from = ledger_entry_of(ledger, pfn);
	cache = ledger_entry(ledger, from)->key;
	if (ledger_entry(ledger, from)->pool == POOL_SLAB)
		ledger_move(ledger, from, id,
			    (int64_t)(count * read_field(ctx->reader, cache, "kmem_cache.size")));
}

static int claim_hash_elements(struct map *map)
{
	struct reader *reader = map->ctx->reader;
	AUTO(addresses_free) struct addresses sample = { 0 };
	uint64_t buckets = map_field(map, "bpf_htab.buckets"), seen = 0;
	uint64_t count = map_field(map, "bpf_htab.n_buckets");
	/* Other types are called "bucket" too, so the size comes from its last member. */
	uint64_t stride = roundup(field_offset(reader, "bucket.raw_lock") +
					  field_bytes(reader, "bucket.raw_lock"),
				  sizeof(uint64_t));
	entry_id id = map->id;
	int err = 0;

	for (; seen < MIN(count, SAMPLE_BUCKETS) && sample.list.count < SAMPLE_ELEMENTS && !err;
	     seen++)
		err = collect_list(reader, buckets + seen * stride, "htab_elem.hash_node", &sample);
	addresses_make_set(&sample);
	map->values = seen ? MIN(map->values, sample.list.count * count / seen) : 0;
	if (seen < count)
		id = open_estimate(map, LINE_KERNEL_SLAB, "elements");
	ARRAY_FOR_EACH(element, &sample.list)
		claim_allocation(map->ctx, id, *element);
	if (sample.list.count && map->values > sample.list.count)
		claim_like(map->ctx, id, sample.list.items[0], map->values - sample.list.count);
	return err;
}

static int claim_hash(struct map *map)
{
	claim_field(map, "bpf_htab.buckets");
	claim_field(map, "bpf_htab.elems");
	return map_field(map, "bpf_map.map_flags") & MAP_FLAG_NO_PREALLOC ?
		       claim_hash_elements(map) :
		       0;
}

static int claim_trie(struct map *map)
{
	struct reader *reader = map->ctx->reader;
	AUTO(addresses_free) struct addresses nodes = { 0 };
	/* Each entry brings at most one inner node. */
	uint64_t most = MIN(2 * map_field(map, "lpm_trie.n_entries"), CONTAINER_ITEMS_MAX);
	int err = addresses_add(&nodes, map_field(map, "lpm_trie.root"));

	for (size_t i = 0; i < nodes.list.count && nodes.list.count < most && !err; i++) {
		uint64_t children =
			field_address(reader, nodes.list.items[i], "lpm_trie_node.child");

		addresses_prefetch(reader, &nodes, i, field_bytes(reader, "lpm_trie_node"));
		for (uint64_t side = 0; side < 2 && !err; side++)
			if (read_slot(reader, children, side))
				err = addresses_add(&nodes, read_slot(reader, children, side));
	}
	addresses_make_set(&nodes);
	ARRAY_FOR_EACH(node, &nodes.list)
		claim_allocation(map->ctx, map->id, *node);
	return err;
}

static int claim_ring(struct map *map)
{
	uint64_t ring = map_field(map, "bpf_ringbuf_map.rb");

	claim_buffer(map->ctx, map->id, ring);
	claim_allocation(map->ctx, map->id,
			 read_field(map->ctx->reader, ring, "bpf_ringbuf.pages"));
	return 0;
}

static int claim_arena(struct map *map)
{
	uint64_t area = map_field(map, "bpf_arena.kern_vm");

	claim_buffer(map->ctx, map->id, read_field(map->ctx->reader, area, "vm_struct.addr"));
	return 0;
}

#define TYPE(name) "bpf_map_type.BPF_MAP_TYPE_" #name

/* Names are bpftool's. A type with nothing more is one allocation, or keeps the rest elsewhere. */
static const struct map_type {
	const char *constant;
	const char *name;
	int (*claim)(struct map *map);
	const char *table; /* a second allocation */
	bool percpu;
} map_types[] = {
	{ TYPE(ARRAY), .name = "array" },
	{ TYPE(HASH), "hash", .claim = claim_hash },
	{ TYPE(LRU_HASH), "lru_hash", .claim = claim_hash },
	{ TYPE(HASH_OF_MAPS), "hash_of_maps", .claim = claim_hash },
	{ TYPE(PERCPU_ARRAY), "percpu_array", .percpu = true },
	{ TYPE(PERCPU_HASH), "percpu_hash", claim_hash, .percpu = true },
	{ TYPE(LRU_PERCPU_HASH), "lru_percpu_hash", claim_hash, .percpu = true },
	{ TYPE(LPM_TRIE), "lpm_trie", .claim = claim_trie },
	{ TYPE(RINGBUF), "ringbuf", .claim = claim_ring },
	{ TYPE(USER_RINGBUF), "user_ringbuf", .claim = claim_ring },
	{ TYPE(ARENA), "arena", .claim = claim_arena },
	{ TYPE(STACK_TRACE), "stack_trace", .table = "bpf_stack_map.elems" },
	{ TYPE(SOCKMAP), "sockmap", .table = "bpf_stab.sks" },
	{ TYPE(SOCKHASH), "sockhash", .table = "bpf_shtab.buckets" },
	{ TYPE(DEVMAP), "devmap", .table = "bpf_dtab.netdev_map" },
	{ TYPE(DEVMAP_HASH), "devmap_hash", .table = "bpf_dtab.dev_index_head" },
	{ TYPE(CPUMAP), "cpumap", .table = "bpf_cpu_map.cpu_map" },
	{ TYPE(SK_STORAGE), "sk_storage", .table = "bpf_local_storage_map.buckets" },
	{ TYPE(INODE_STORAGE), "inode_storage", .table = "bpf_local_storage_map.buckets" },
	{ TYPE(TASK_STORAGE), "task_storage", .table = "bpf_local_storage_map.buckets" },
	{ TYPE(CGRP_STORAGE), "cgrp_storage", .table = "bpf_local_storage_map.buckets" },
	{ TYPE(QUEUE), .name = "queue" },
	{ TYPE(STACK), .name = "stack" },
	{ TYPE(BLOOM_FILTER), .name = "bloom_filter" },
	{ TYPE(PROG_ARRAY), .name = "prog_array" },
	{ TYPE(PERF_EVENT_ARRAY), .name = "perf_event_array" },
	{ TYPE(CGROUP_ARRAY), .name = "cgroup_array" },
	{ TYPE(ARRAY_OF_MAPS), .name = "array_of_maps" },
	{ TYPE(XSKMAP), .name = "xskmap" },
	{ TYPE(REUSEPORT_SOCKARRAY), .name = "reuseport_sockarray" },
	{ TYPE(STRUCT_OPS), .name = "struct_ops" },
};

static const struct map_type *type_of(const struct map *map)
{
	static const struct map_type other = { .name = "BPF" };
	int64_t number = (int64_t)map_field(map, "bpf_map.map_type");

	for (size_t i = 0; i < ARRAY_SIZE(map_types); i++)
		if (constant_or(map->ctx->reader, map_types[i].constant, -1) == number)
			return &map_types[i];
	return &other;
}

/* The entry's key keeps the size for hold_bpf_percpu(). */
static void note_percpu_values(const struct map *map)
{
	int64_t cpus = map->ctx->census->after.possible_cpus;
	uint64_t value_bytes = roundup(map_field(map, "bpf_map.value_size"), sizeof(uint64_t));
	entry_id id = open_estimate(map, LINE_KERNEL_PERCPU, "percpu");

	if (cpus != UNKNOWN)
		ledger_entry(map->ctx->ledger, id)->key = map->values * value_bytes * cpus;
}

int bpf_map_claim(struct holder_context *ctx, entry_id id, uint64_t address)
{
	struct reader *reader = ctx->reader;
	struct map map = { ctx, id, address, read_field(reader, address, "bpf_map.max_entries") };
	uint64_t number = map_field(&map, "bpf_map.id");
	const struct map_type *type = type_of(&map);
	char name[MAP_NAME_BYTES];
	int err;

	/* It was freed after it was listed. */
	if (!number || !map_field(&map, "bpf_map.refcnt"))
		return 0;
	read_string(reader, field_address(reader, address, "bpf_map.name"), name, sizeof(name));
	hold_as(ctx, id, KIND_BPF_MAP,
		names_format(ctx->names, "%s (%s map %" PRIu64 ")", name[0] ? name : "unnamed",
			     type->name, number),
		"%" PRIu64, number);
	if (has_field(reader, "bpf_map.objcg"))
		holding_charge(
			ctx->census, holding_of(ctx, id),
			read_field(reader, map_field(&map, "bpf_map.objcg"), "obj_cgroup.memcg"));

	claim_allocation(ctx, id, address);
	if (type->table)
		claim_field(&map, type->table);
	err = type->claim ? type->claim(&map) : 0;
	if (type->percpu)
		note_percpu_values(&map);
	return err;
}

static bool is_percpu_of(const struct entry *entry, enum holding_kind kind)
{
	return entry->line == LINE_KERNEL_PERCPU && kind_is(entry->holding.kind, kind);
}

/* Per-CPU values share pages, so their sizes wait until the per-CPU chunks have been claimed. */
int hold_bpf_percpu(struct holder_context *ctx)
{
	struct ledger *ledger = ctx->ledger;

	for (entry_id from = 1; from < ledger->entries.count; from++) {
		if (!is_percpu_of(ledger_entry(ledger, from), KIND_PERCPU))
			continue;
		for (entry_id to = 1; to < ledger->entries.count; to++) {
			const struct entry *map = ledger_entry(ledger, to);

			if (is_percpu_of(map, KIND_BPF_MAP))
				ledger_move(ledger, from, to,
					    (int64_t)map->key - map->holding.bytes);
		}
	}
	return 0;
}
