// SPDX-License-Identifier: MIT
/* Lists the vmalloc areas. Their trees hang off static data, so they are found in their slabs. */
#include "account/holders/mm/slab_scan.h"

#define TREE_DEPTH_MAX 64
#define TREE_ATTEMPTS 3

/* A purge drops a whole tree at once, and leaves its nodes' links as they were. */
static bool is_in_a_tree(struct reader *reader, uint64_t node)
{
	for (int depth = 0; depth < TREE_DEPTH_MAX; depth++) {
		uint64_t parent = read_word(reader, node) & ~RB_COLOUR_BITS;
		uint64_t link =
			field_address(reader, field_container(reader, node, "vmap_area.rb_node"),
				      "vmap_area.list");
		uint64_t next = read_word(reader, link);

		if (next == link || read_field(reader, next, "list_head.prev") != link)
			return false;
		if (!parent)
			return true;
		if (read_field(reader, parent, "rb_node.rb_left") != node &&
		    read_field(reader, parent, "rb_node.rb_right") != node)
			return false;
		node = parent;
	}
	return false;
}

/* The root of a dropped tree passes that test, but its pages are no longer where it says. */
static bool maps_its_pages(struct reader *reader, const struct vmalloc_area *area)
{
	uint64_t vm = read_field(reader, field_container(reader, area->node, "vmap_area.rb_node"),
				 "vmap_area.vm");
	uint64_t last = read_field(reader, vm, "vm_struct.nr_pages"), mapped, listed;

	if (!last--)
		return true;
	return reader_pfn(reader, area->start + last * PAGE_BYTES, &mapped) &&
	       reader_page_pfn(reader,
			       read_slot(reader, read_field(reader, vm, "vm_struct.pages"), last),
			       &listed) &&
	       mapped == listed;
}

/* A freed area keeps its addresses, but its tree node points at itself. */
static bool read_area(struct reader *reader, uint64_t slot, struct vmalloc_area *area)
{
	*area = (struct vmalloc_area){
		.start = read_field(reader, slot, "vmap_area.va_start"),
		.end = read_field(reader, slot, "vmap_area.va_end"),
		.node = field_address(reader, slot, "vmap_area.rb_node"),
	};
	return area->start > reader->geometry->direct_map && area->end > area->start &&
	       (area->start | area->end) % PAGE_BYTES == 0 &&
	       read_word(reader, area->node) != area->node;
}

/* Of up to PREFETCH_MAX slots, those whose vm_struct names the same address. */
static int add_areas(struct holder_context *ctx, const uint64_t *slots, size_t count)
{
	struct reader *reader = ctx->reader;
	struct vmalloc_area found[PREFETCH_MAX];
	uint64_t vms[PREFETCH_MAX], pfn;
	size_t likely = 0;

	reader_prefetch(reader, slots, count, field_bytes(reader, "vmap_area"));
	for (size_t i = 0; i < count; i++) {
		vms[likely] = read_field(reader, slots[i], "vmap_area.vm");
		if (read_area(reader, slots[i], &found[likely]) &&
		    reader_pfn(reader, vms[likely], &pfn))
			likely++;
	}
	reader_prefetch(reader, vms, likely, field_bytes(reader, "vm_struct"));
	for (size_t i = 0; i < likely; i++) {
		struct vmalloc_area *area;

		if (read_field(reader, vms[i], "vm_struct.addr") != found[i].start)
			continue;
		area = ARRAY_PUSH(&ctx->areas);
		if (!area)
			return -ENOMEM;
		*area = found[i];
		area->caller = read_field(reader, vms[i], "vm_struct.caller");
	}
	return 0;
}

static int compare_areas(const void *a, const void *b)
{
	return COMPARE(((const struct vmalloc_area *)a)->start,
		       ((const struct vmalloc_area *)b)->start);
}

/* A live area can fail the test of the tree while that changes, or on older copies of its nodes. */
static bool is_live(struct reader *reader, const struct vmalloc_area *area)
{
	if (!maps_its_pages(reader, area))
		return false;
	for (int left = TREE_ATTEMPTS; !is_in_a_tree(reader, area->node); reader_forget(reader))
		if (!--left)
			return false;
	return true;
}

/* Of areas that overlap, all but one are dead. Only those are put to the test. */
static void drop_dead_areas(struct holder_context *ctx)
{
	struct vmalloc_area *areas = ctx->areas.items;
	uint64_t reached = 0;
	size_t kept = 0;

	for (size_t i = 0; i < ctx->areas.count; i++) {
		bool overlaps = i + 1 < ctx->areas.count && areas[i + 1].start < areas[i].end;

		if (areas[i].start < reached || (overlaps && !is_live(ctx->reader, &areas[i])))
			continue;
		reached = areas[i].end;
		areas[kept++] = areas[i];
	}
	ctx->areas.count = kept;
}

int hold_vmalloc_areas(struct holder_context *ctx)
{
	AUTO(addresses_free) struct addresses slots = { 0 };
	uint64_t bytes = field_bytes(ctx->reader, "vmap_area");
	int err = collect_slab_slots(ctx, "vmap_area", bytes, &slots);

	for (size_t i = 0; i < slots.list.count && !err; i += PREFETCH_MAX)
		err = add_areas(ctx, slots.list.items + i, MIN(slots.list.count - i, PREFETCH_MAX));
	ARRAY_SORT(&ctx->areas, compare_areas);
	drop_dead_areas(ctx);
	if (!err && !ctx->areas.count)
		err = snapshot_add_blind_spot(
			ctx->census->snapshot,
			"No vmalloc area was found: stacks, percpu and BPF count as kernel.vmalloc.");
	return err;
}
